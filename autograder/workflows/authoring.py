"""The workflows that make and test assignments."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course import Assignment, Course
from autograder.course.existing import ExistingAssignment
from autograder.harness.spec import UsageError
from autograder.judge.judge import Settings
from autograder.judge.pool import Pool
from autograder.sandbox import can_sandbox

if TYPE_CHECKING:
    from autograder.authoring.sync import Synced
    from autograder.authoring.verify import Report


def prepare_data(
    course: Course,
    names: list[str],
    source: Path | None,
    report: Callable[[str], None],
    own: Path | None = None,
) -> None:
    """Download or copy the named data sets, and link them into each assignment."""
    from autograder.course.data import prepare
    from autograder.course.own_data import use_own_folder

    if own and (source or len(names) != 1):
        raise UsageError("Name one data set and its folder: autograder data NAME --own DIR")
    try:
        if own:
            report(use_own_folder(course, names[0], own))
        else:
            prepare(course, names, source, report)
    finally:
        for id in course.own_ids():
            course.assignment(id).link_data_everywhere()


def sync(assignment: Assignment, jobs: int | None) -> "Synced":
    """Regenerate the files that are made from the reference."""
    from autograder.authoring.sync import sync

    with Pool(jobs) as pool:
        return sync(assignment, _settings_for_own_code(assignment), pool)


def verify(assignment: Assignment, jobs: int | None, mutants: bool) -> "Iterator[Report]":
    """Test the assignment's checks, and yield a report for each kind of test."""
    from autograder.authoring.verify import Verifier

    settings = _settings_for_own_code(assignment)
    with Pool(jobs) as pool:
        if isinstance(assignment, ExistingAssignment):
            from autograder.authoring.verify_tests import TestsVerifier

            yield from TestsVerifier(assignment, settings, pool).run(mutants)
        else:
            yield from Verifier(assignment, settings, pool).run(mutants)


def prepare_demo(assignment: Assignment) -> tuple[Path, str]:
    """Write a sample class to `submissions` in a new output folder.

    Returns that output folder, and the student whose feedback is best read first.
    """
    from autograder.authoring.sample_class import write_sample_class

    out = assignment.course.root / "out" / "demo" / assignment.id
    shutil.rmtree(out, ignore_errors=True)
    return out, write_sample_class(assignment, out / "submissions")


def _settings_for_own_code(assignment: Assignment) -> Settings:
    """Return the settings for the course's own code. It is trusted, so it needs no sandbox."""
    course = assignment.course
    return Settings(
        course.root, assignment.id, assignment.seed(), can_sandbox(), home=assignment.home
    )
