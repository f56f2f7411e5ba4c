"""The trusted process: it holds the checks and the reference, and grades submissions."""

import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from autograder.course import Assignment, Course
from autograder.harness.bans.reviews import ban_reviews
from autograder.harness.checking.hints import read_hints
from autograder.harness.checking.items import FirstPass, Observed, Runner
from autograder.harness.checking.local import LocalLauncher
from autograder.harness.checking.results import ItemResult
from autograder.harness.checking.session import Session
from autograder.harness.checking.suite import Suite
from autograder.harness.checking.workspace import Workspace
from autograder.harness.notebook import written_modules
from autograder.harness.protocol.messages import Error
from autograder.harness.protocol.sources import source_text
from autograder.harness.spec import Item, UsageError, dataset_folder
from autograder.judge.evidence import Evidence
from autograder.judge.leftovers import Leftovers, find_leftovers, is_better, may_lack_something
from autograder.judge.reference_import import import_reference
from autograder.judge.runner import GradingRunner
from autograder.judge.splices import Reference
from autograder.sandbox.libraries import WarmParents

if TYPE_CHECKING:
    from autograder.sandbox.channel import WarmParent

MAX_SEEDS = 8  # for which a judge keeps its checks ready
Graded = tuple[dict[str, ItemResult], list[Error]]


@dataclass(frozen=True)
class Settings:
    """All that another process needs to become this judge."""

    course: Path
    id: str
    seed: str
    sandbox: bool = True
    secrets: tuple[Path, ...] = ()  # to keep from student code, beside the course's own
    waived: tuple[str, ...] = ()
    user: int | None = None  # whom root lets run student code, if Landlock is missing
    max_abi: int = 99
    public_only: bool = False  # hidden checks do not run, and count as passed
    home: Path | None = None  # where an assignment for another tool has been read to

    def assignment(self) -> Assignment:
        return Course(self.course).assignment(self.id, self.home)


class Checks:
    """The checks with the hidden inputs of one seed."""

    def __init__(self, judge: "Judge", seed: str) -> None:
        # The warm parent clears its folder away even if this process is killed.
        self.scratch = tempfile.TemporaryDirectory(dir=judge.launcher.home)
        self.runner = judge._new_runner(seed, Path(self.scratch.name))
        self.suite = self.runner.suite
        self.reference_run: tuple[dict[str, ItemResult], dict[str, Observed]] | None = None

    def close(self) -> None:
        self.suite.close()
        self.scratch.cleanup()


class Judge:
    """Grades the submissions to one assignment, one after the other."""

    def __init__(self, settings: Settings, assignment: Assignment | None = None) -> None:
        self.settings = settings
        self.assignment = assignment = assignment or settings.assignment()
        self.spec = assignment.spec
        self.launcher = _launcher(assignment, settings)
        self.parents: WarmParents | None = None
        if not isinstance(self.launcher, LocalLauncher):
            start = partial(_warm_parent, assignment, settings)
            self.parents = WarmParents(self.spec, self.launcher, start)
        self.reference_module = cache(self._import_reference)
        self.by_seed: dict[str, Checks] = {}  # the one in use is the last
        try:
            self.reference = self._cut_reference()
            self.use_seed(settings.seed)
        except BaseException:
            self.close()
            raise

    def use_seed(self, seed: str) -> None:
        """Grade with other hidden inputs from now on. The libraries stay loaded."""
        self.checks = self.by_seed.pop(seed) if seed in self.by_seed else Checks(self, seed)
        self.by_seed[seed] = self.checks
        self.suite, self.runner = self.checks.suite, self.checks.runner
        self.settings = replace(self.settings, seed=seed)
        if len(self.by_seed) > MAX_SEEDS:
            self.by_seed.pop(next(iter(self.by_seed))).close()

    def grade_student(self, files: dict[str, bytes]) -> Graded:
        """Grade a student's files. Raise an error if the reference fails on this machine too.

        Missing data or a broken library must show as the machine's fault, not as a zero.
        """
        graded = self.grade(files)
        if not all(result.passed for result in graded[0].values()) and self.reference_failure:
            raise RuntimeError(self.reference_failure)
        return graded

    @property
    def reference_run(self) -> tuple[dict[str, ItemResult], dict[str, Observed]]:
        """How the reference does on this machine."""
        if self.checks.reference_run is None:
            self.checks.reference_run = self._run_reference()
        return self.checks.reference_run

    @property
    def reference_failure(self) -> str:
        """Why right work does not pass on this machine, if it does not."""
        for id, result in self.reference_run[0].items():
            if not result.passed:
                cause = next((p.error or p.message for p in result.problems), result.review)
                return f"The reference itself fails {id} here: {cause}"
        return ""

    @cached_property
    def names_for_checks(self) -> dict[str, set[str]]:
        """For each file that checks import, the names that they may ask it for."""
        keys = [*self.reference.stub.definitions, *self.reference.owners]
        files = {item.file for item in self.spec.automatic if item.defines}
        return {file: {key.owner.name for key in keys if key.file == file} for file in files}

    def grade(self, files: dict[str, bytes], only: tuple[str, ...] = ()) -> Graded:
        """Grade these files on every automatic item, or on those in `only`."""
        items = [item for item in self.spec.automatic if item.id in only or not only]
        leftovers = find_leftovers(files, self.names_for_checks)
        results, first = self._grade(files, items, leftovers)
        if leftovers.lines and self._needs_leftovers(files, results, first, leftovers):
            results, first = self._grade(files, items, Leftovers())
        return results, first.skipped

    def _needs_leftovers(
        self,
        files: dict[str, bytes],
        results: dict[str, ItemResult],
        first: FirstPass,
        leftovers: Leftovers,
    ) -> bool:
        """Whether an item does better when every statement of the student's runs."""
        unexplained = {
            id for id, result in results.items() if not (result.passed or result.mistake)
        }
        items = [
            item
            for item in self.spec.automatic
            if item.id in unexplained and may_lack_something(first.results[item.id], leftovers)
        ]
        if not items:
            return False
        session = self._session(files)
        try:
            whole = self.runner.first_pass(session, items).results
        finally:
            session.reset()
        return any(is_better(again, first.results[id]) for id, again in whole.items())

    def _grade(
        self, files: dict[str, bytes], items: list[Item], leftovers: Leftovers
    ) -> tuple[dict[str, ItemResult], FirstPass]:
        session = self._session(files)
        session.workspace.left_out = leftovers.lines
        try:
            first = self.runner.first_pass(session, items)
            results = self._settle(first, session)
        finally:
            session.reset()
        observed = self.runner.observed
        banned = ban_reviews(self.spec, items, session.workspace.files, session.workspace.uses)
        for item in items:
            result = results[item.id]
            result.review = banned.get(item.id) or result.review
            result.review = result.review or self._doubt(item, result, observed[item.id])
        return results, first

    def loses(self, files: dict[str, bytes], only: tuple[str, ...]) -> bool:
        """Whether any check of these items fails; quicker than grading."""
        session = self._session(files)
        try:
            items = (item for item in self.spec.automatic if item.id in only)
            return not all(self.runner.passes(session, item) for item in items)
        finally:
            session.reset()

    def close(self) -> None:
        for checks in self.by_seed.values():
            checks.close()
        if self.parents:
            self.parents.close()
        self.launcher.close()

    def _new_runner(self, seed: str, scratch: Path) -> Runner:
        """Collect the checks for one seed, and apply the waivers."""
        assignment = self.assignment
        suite = Suite(
            assignment.spec,
            assignment.folder / "checks",
            assignment.solution / "checks",
            seeded=lambda name: random.Random(f"{seed}/{name}"),
            reference=self.reference_module,
            dataset=partial(dataset_folder, self.settings.course),
            scratch=scratch,
        )
        ids = [check.id for checks in suite.checks.values() for check in checks]
        waived = set(waived_checks(ids + suite.dropped_ids, self.settings.waived))
        if self.settings.public_only:
            # An item with a waiver is not trusted in retries, so waive only where it must be.
            for id, checks in suite.checks.items():
                suite.checks[id] = [check for check in checks if not check.hidden] or checks
                waived |= {check.id for check in suite.checks[id] if check.hidden}
        return GradingRunner(suite, read_hints(assignment.folder), waived)

    def _cut_reference(self) -> Reference:
        """Read the reference and the stubs, so that parts of them can replace a student's code."""
        assignment = self.assignment
        sources = assignment.reference()
        written = (name for name in sources if (assignment.folder / name).exists())
        stubs = {name: assignment.stub(name) for name in written}
        given = {name: source_text(data) for name, data in assignment.given.items()}
        return Reference(self.spec, sources | given, stubs | given)

    def _run_reference(self) -> tuple[dict[str, ItemResult], dict[str, Observed]]:
        session = self._session(self.assignment.reference_files())
        results, _ = self.runner.run(session, self.spec.automatic)
        return results, self.runner.observed

    def _settle(self, first: FirstPass, session: Session) -> dict[str, ItemResult]:
        return Evidence(self.reference, self.runner, session).settle(first)

    def _doubt(self, item: Item, result: ItemResult, observed: Observed) -> str:
        """A reason for a person to look at this result, or "" if there is none."""
        return self._unlike_reference(item, observed)

    def _session(self, files: dict[str, bytes]) -> Session:
        files = files | written_modules(files)  # to be read for bans, and to place errors in
        launcher = self.parents.for_work(files) if self.parents else self.launcher
        workspace = Workspace(self.spec, files | self.assignment.given, launcher)
        return Session(workspace, self.suite.places)

    def _import_reference(self, name: str) -> ModuleType:
        with self.suite.bridge.outside_the_check():
            return import_reference(self.assignment, name)

    def _unlike_reference(self, item: Item, observed: Observed) -> str:
        """Why passing checks prove less for this work than they do for the reference."""
        answers = sorted(answer for answer in observed.answers if answer.is_given_a_value)
        if not answers and not observed.skipped:
            return ""
        usual = self.reference_run[1][item.id]
        if skipped := observed.skipped - usual.skipped:
            return f"{min(skipped)} skips itself for this work, but not for the reference."
        for answer in answers:
            if answer.place not in {known.place for known in usual.answers}:
                return (
                    f"An object of the student's answered a check itself ({answer.place}), where "
                    "the reference returns plain data. See whether its answer is honest."
                )
        return ""


def _launcher(assignment: Assignment, settings: Settings) -> "WarmParent | LocalLauncher":
    return _warm_parent(assignment, settings) if settings.sandbox else LocalLauncher(assignment)


def _warm_parent(assignment: Assignment, settings: Settings, more: str = "") -> "WarmParent":
    """Start the process that forks sandboxes. `more` is code to run after `warm_up`."""
    from autograder.sandbox.channel import WarmParent  # it needs Linux

    secrets = [*assignment.course.secrets(), *settings.secrets]
    return WarmParent(assignment, secrets, settings.user, settings.max_abi, more)


def waived_checks(ids: list[str], names: tuple[str, ...]) -> Iterator[str]:
    """Yield the ids of the checks that these names waive.

    A name without brackets stands for all the cases of a parametrised check.
    """
    for name in names:
        if not (found := [id for id in ids if name in (id, id.partition("[")[0])]):
            near = ", ".join(get_close_matches(name, ids, cutoff=0))
            raise UsageError(
                f"policy.toml or the marking app waives {name}, but no check has that id. "
                f"Correct or remove the waiver. Nearest: {near}"
            )
        yield from found
