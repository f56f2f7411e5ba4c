"""`autograder grade`: from a download to grades and feedback."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course import Assignment
from autograder.harness.spec import require_library
from autograder.intake.download import open_download
from autograder.judge.pool import Pool
from autograder.policy.grades import Grade
from autograder.policy.marks import GradeFinder
from autograder.reports.feedback import result_of
from autograder.sandbox import require_sandbox
from autograder.store.folder import Store
from autograder.store.records import Mark, Result
from autograder.workflows.downloads import take_in
from autograder.workflows.gradebook import Gradebook, Records, gradebook, publish
from autograder.workflows.judging import Judging, Progress
from autograder.workflows.opening import nbgrader_writer
from autograder.workflows.settle import find_student


@dataclass
class Details:
    """The grade, result and marks of the student who was named with `--student`."""

    grade: Grade
    result: Result | None
    marks: list[Mark]


@dataclass
class Graded:
    """What one run of `grade` has to report."""

    book: Gradebook
    notes: list[str] = field(default_factory=list)  # about this run
    details: Details | None = None


def grade(
    assignment: Assignment,
    store: Store,
    source: Path | None = None,
    *,
    times: Path | None = None,
    student: str = "",
    sandbox: bool = True,
    jobs: int | None = None,
    scheduler: str = "",
    progress: Progress = iter,
) -> Graded:
    """Store a download, if one is given, and grade all work that has no up-to-date result."""
    if scheduler:
        require_library("distributed")
    elif sandbox:
        require_sandbox()
    store.check_owner()
    with ExitStack() as stack:
        opened = None
        if source:  # this refuses a wrong download before the store is touched
            opened = stack.enter_context(open_download(source, assignment, store.root))
        stack.enter_context(store.locked(create=source is not None))
        records = Records(assignment, store)
        # Student code must not be able to read the work or the grades of others.
        private_paths = tuple(path.resolve() for path in (source, store.root) if path)
        judging = Judging(records, private_paths)
        notes = take_in(records, opened, times)
        del opened  # its list of files can be large
        only = find_student(student, records) if student else ""
        with _pool(assignment, jobs, scheduler) as pool:
            works = judging.run(pool, sandbox, progress, only)
        autograde = nbgrader_writer(assignment, store)
        if autograde:
            store.save_lateness(autograde.lateness(records.class_list(works)))
        book = gradebook(records, works)
        publish(records, book)
        if autograde:
            notes += autograde.write(book.grades)
        notes += _reminders(assignment, len(judging.outdated))
        return Graded(book, notes, _details(only, book, store))


def _reminders(assignment: Assignment, outdated_count: int) -> list[str]:
    """Return a note for each reason why the class must be graded again."""
    notes = []
    if outdated_count:
        notes.append(
            f"{outdated_count} other results are out of date. "
            "To update them, grade again without --student."
        )
    if samples := assignment.samples():
        notes.append(
            f"Graded with synthetic sample data for {', '.join(samples)}. For real grades, "
            f"run `autograder data {' '.join(samples)}` and grade again."
        )
    return notes


def _pool(assignment: Assignment, jobs: int | None, scheduler: str) -> Pool:
    if scheduler:
        from autograder.judge.cluster import ClusterPool  # needs Dask, which is optional

        return ClusterPool(scheduler, assignment)
    return Pool(jobs)


def _details(student: str, book: Gradebook, store: Store) -> Details | None:
    """Return the details of a student, or None if no work is stored under that name."""
    found = next((each for each in book.grades if each.own and each.own.student == student), None)
    if found is None:
        return None
    names = GradeFinder(book.grades)
    marks = [mark for mark in store.marks.read() if names.find(mark.student) is found]
    return Details(found, result_of(found, store), marks)
