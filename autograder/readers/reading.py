"""Reads an existing assignment from start to end, and tries its solution to set the limits."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.course import KIT, files_in
from autograder.course.existing import Origin
from autograder.course.libraries import is_library
from autograder.course.names import counted, listed
from autograder.files import digest
from autograder.harness.spec import UsageError
from autograder.judge.existing.survey import survey, try_solution
from autograder.judge.judge import Settings
from autograder.judge.pool import Fault, Job, Pool
from autograder.readers.class_signs import class_signs
from autograder.readers.draft import Draft, files_below, modules_in, read_program, stamps_of
from autograder.readers.folder_of_tests import TestFolder
from autograder.readers.items_of_tests import add_items, usual_visibility
from autograder.readers.nbgrader_assignment import NbgraderAssignment
from autograder.sandbox import can_sandbox

USUAL_SECONDS = 20  # for one test, if there is no solution to time
TRIAL_SECONDS = 300
# A limit is the first of these that is ten times what the solution takes. The steps are wide, so
# that a busier machine chooses the same one.
LIMITS = (5, 20, 100, 500, 3000)
MEMORY_MB = 2048


@dataclass
class Options:
    """What the course's policy says about an assignment's tests."""

    shown: set[str]  # the visibilities whose tests students may see by now
    seconds: float | None = None  # for one test


class Reader:
    """Reads an existing assignment. `key` changes whenever it must be read again."""

    def __init__(self, origin: Origin, id: str, options: Options, is_for_verify: bool) -> None:
        self.id, self.options, self.is_for_verify = id, options, is_for_verify
        self.source: TestFolder | NbgraderAssignment
        if origin.kind == "tests":
            self.source = TestFolder(origin, in_place_is_solution=is_for_verify)
        else:
            self.source = NbgraderAssignment(origin)
        kit = [path.read_bytes() for path in files_in(KIT / "readers", KIT / "judge" / "existing")]
        settings = [repr(origin), repr(sorted(options.shown)), repr(options.seconds)]
        if isinstance(self.source, TestFolder):
            settings.append(usual_visibility(self.source.project))
        self.key = digest([*settings, *kit, *stamps_of(self.source.sources())])

    def read_into(self, home: Path) -> None:
        """Write the assignment into `home`, with its items, limits and notes for the teacher."""
        # The pool reuses a judge for the same folder. The first judge knows no items yet, so it
        # must work in another folder.
        draft = self.source.write(home.with_name(f"{home.name}-draft"), self.id)
        reading, spec = draft.reading, draft.reading.spec
        with Pool(1) as pool:
            if isinstance(self.source, TestFolder):
                found = self._run(pool, draft, survey)
                add_items(draft, found, usual_visibility(self.source.project), self.options.shown)
            draft.home = draft.home.rename(home)
            spec.warm_up, spec.limits.memory_mb = self.source.warm_up(), MEMORY_MB
            self._set_limits(draft, {}, USUAL_SECONDS)
            if self.is_for_verify:  # `verify` runs the solution itself
                self._set_limits(draft, {}, TRIAL_SECONDS)
            elif reading.has_solution and spec.automatic:
                self._try_solution(pool, draft)
        spec.points = round(sum(item.points for item in spec.items), 6)
        reading.notes += _summary(draft)
        reading.key = self.key
        draft.save()

    def _try_solution(self, pool: Pool, draft: Draft) -> None:
        """Run the tests on the solution, to set their time limits and drop those that skip."""
        reading = draft.reading
        self._set_limits(draft, {}, TRIAL_SECONDS)
        trial = self._run(pool, draft, try_solution)
        reading.spec.items = [item for item in reading.spec.items if item.id not in trial.skipped]
        reading.tests = {id: test for id, test in reading.tests.items() if id not in trial.skipped}
        limits = {id: _limit(seconds) for id, seconds in trial.seconds.items()}
        self._set_limits(draft, limits, _limit(trial.loading_seconds))
        if trial.failed:
            reading.notes.append(
                f"Your solution does not pass {listed(trial.failed)}. Work that fails there too "
                f"goes to review. See why with: autograder verify {self.id}"
            )

    def _set_limits(self, draft: Draft, by_item: dict[str, float], otherwise: float) -> None:
        """Set the time limits. A limit in the course's policy overrides both arguments."""
        spec, chosen = draft.reading.spec, self.options.seconds
        spec.limits.cpu_seconds = spec.limits.statement_seconds = chosen or otherwise
        for item in spec.items:
            item.cpu_seconds = chosen or by_item.get(item.id, otherwise)

    def _run(self, pool: Pool, draft: Draft, job: Callable[..., Any]) -> Any:
        """Run a job on the teacher's code. That is trusted, so it runs even without a sandbox."""
        draft.save()
        settings = Settings(draft.home, self.id, "", can_sandbox(), home=draft.home)
        ((_, answer),) = pool.run([Job(None, settings, job, ())])
        if isinstance(answer, Fault):
            raise UsageError(
                f"The tests of {self.id} could not be run: {answer.reason}\n"
                "Check that they run without the kit, in the same Python environment."
            )
        return answer


def note_submissions(origin: Origin, id: str, submissions: Path, out: Path) -> None:
    """Learn from a download which files are the students'."""
    source, path = submissions.resolve(), Path(origin.path)
    if path.is_relative_to(source) and origin.kind == "tests":
        raise UsageError(
            f"The tests lie inside {submissions}. Name a folder that has only the submissions."
        )
    if source.is_relative_to(path.parent) and str(source) not in origin.not_tests:
        origin.not_tests = [*origin.not_tests, str(source)]
    folder = path if path.is_dir() else path.parent
    teachers = [*files_below(folder, [source]).values(), *folder.parent.glob("*.py")]
    programs = [read_program(file) for file in teachers if file.suffix == ".py"]
    modules = {name for name in modules_in(programs) if not is_library(name)}
    likely = sorted({f"{name.rpartition('.')[2]}.py" for name in modules})
    likely += [p.name for p in teachers if p.suffix == ".ipynb"]
    origin.signs = class_signs(submissions, id, out, likely, teachers, origin.signs)


def _limit(seconds: float) -> float:
    """The time limit for a test that takes the solution this long."""
    return next((limit for limit in LIMITS if limit >= 10 * seconds), LIMITS[-1])


def _summary(draft: Draft) -> list[str]:
    """Sentences that tell the teacher what was found."""
    reading, spec = draft.reading, draft.reading.spec
    count = len(spec.automatic)
    line = "There is 1 test" if count == 1 else f"There are {count} tests"
    if hidden := sum(item.secret for item in spec.items):
        line += f" ({hidden} hidden)"
    if manual := len(spec.items) - len(spec.automatic):
        line += f" and {counted(manual, 'answer')} for a person to mark"
    lines = [f"{line}, worth {counted(spec.points, 'point')}."]
    if not reading.has_solution and reading.origin.kind == "tests":
        lines.append("Add --solution DIR, so that a mistake costs points only in its own tests.")
    return lines
