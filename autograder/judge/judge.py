"""The trusted process: it holds the checks and the reference, and grades submissions."""

import importlib
import os
import random
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import ModuleType

from autograder.course import Assignment, Course
from autograder.harness.checks import Suite
from autograder.harness.inert import silence
from autograder.harness.items import ItemResult, Runner, read_hints
from autograder.harness.local import LocalChannel
from autograder.harness.messages import Channel, Error
from autograder.harness.spec import Item, dataset_folder, is_code
from autograder.harness.statements import source_text
from autograder.harness.work import Work
from autograder.judge.banned import banned_use
from autograder.judge.splices import splices_for

Graded = tuple[dict[str, ItemResult], list[Error]]


@dataclass(frozen=True)
class Settings:
    """All that another process needs to become this judge."""

    course: Path
    id: str
    seed: str
    sandbox: bool = True
    secrets: tuple[Path, ...] = ()  # to keep from student code, beside the course's own
    max_abi: int = 99


class Judge:
    def __init__(self, settings: Settings) -> None:
        self.assignment = assignment = Course(settings.course).assignment(settings.id)
        self.spec = spec = assignment.spec
        self.connect: Callable[[], Channel] = partial(LocalChannel, assignment)
        self.parent = None
        self.proven = False  # that right work passes on this machine
        self.scratch = tempfile.TemporaryDirectory(prefix="judge-")
        if settings.sandbox:
            from autograder.sandbox.channel import WarmParent

            secrets = [*assignment.course.secrets(), *settings.secrets]
            self.parent = WarmParent(assignment, secrets, settings.max_abi)
            self.connect = self.parent.connect
        suite = Suite(
            spec,
            assignment.folder / "checks",
            assignment.solution / "checks",
            seeded=lambda name: random.Random(f"{settings.seed}/{name}"),
            reference=cache(partial(import_reference, assignment)),
            dataset=partial(dataset_folder, settings.course),
            scratch=Path(self.scratch.name),
        )
        reference = assignment.reference()
        splices = {i.id: splices_for(i, spec, reference[i.file]) for i in spec.automatic}
        self.runner = Runner(suite, read_hints(assignment.folder), lambda item: splices[item.id])

    def grade_student(self, files: dict[str, bytes]) -> Graded:
        """Missing data or a broken library must show as the machine's fault, not as a zero."""
        graded = self.grade(files)
        if not self.proven and not all(result.passed for result in graded[0].values()):
            reference = {n: s.encode() for n, s in self.assignment.reference().items()}
            for id, result in self.grade(reference)[0].items():
                if not result.passed:
                    cause = next((p.error or p.message for p in result.problems), result.review)
                    raise RuntimeError(f"The reference itself fails {id} here: {cause}")
        self.proven = True
        return graded

    def grade(self, files: dict[str, bytes], only: tuple[str, ...] = ()) -> Graded:
        items = [item for item in self.spec.automatic if item.id in only or not only]
        results, skipped = self.runner.run(self._work(files), items)
        sources = {name: source_text(data) for name, data in files.items() if is_code(name)}
        for item in items:
            results[item.id].review = self._banned(item, sources) or results[item.id].review
        return results, skipped

    def loses(self, files: dict[str, bytes], only: tuple[str, ...]) -> bool:
        """Whether any check of these items fails; quicker than grading."""
        work, suite = self._work(files), self.runner.suite
        try:
            for item in (item for item in self.spec.automatic if item.id in only):
                for check in suite.checks[item.id]:
                    work.begin(item)
                    if suite.run(check, work):
                        return True
            return False
        finally:
            work.reset()

    def timings(self, files: dict[str, bytes]) -> dict[str, float]:
        self.runner.slowest.clear()
        self.grade(files)
        return self.runner.slowest

    def close(self) -> None:
        self.scratch.cleanup()
        if self.parent:
            self.parent.close()

    def _work(self, files: dict[str, bytes]) -> Work:
        return Work(self.spec, files | self.assignment.given, self.connect)

    def _banned(self, item: Item, sources: dict[str, str]) -> str:
        try:
            return banned_use(item, self.spec, sources)
        except RecursionError:
            return "The code is nested too deep to be searched for banned libraries."


def import_reference(assignment: Assignment, name: str) -> ModuleType:
    """A module of the reference, under the conditions that student code has."""
    os.environ.update(assignment.environment())
    exec(assignment.spec.warm_up, {})
    silence("autograder.harness.live")
    folders = [str(assignment.solution), str(assignment.folder)]
    sys.path[:0] = folders
    before = set(sys.modules)
    try:
        return importlib.import_module(name)
    finally:
        del sys.path[: len(folders)]
        # Another assignment may have a module of the same name.
        for loaded in set(sys.modules) - before:
            if str(getattr(sys.modules[loaded], "__file__", "")).startswith(tuple(folders)):
                del sys.modules[loaded]
