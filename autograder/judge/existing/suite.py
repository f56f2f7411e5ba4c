"""A teacher's own tests, as checks. Each judge runs a private copy, in which tests may write."""

import filecmp
import shutil
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest
from gradescope_utils.autograder_utils.files import check_submitted_files
from msgspec.structs import replace

from autograder.course.existing import ExistingAssignment
from autograder.harness.checking import guard
from autograder.harness.checking.check_files import Links
from autograder.harness.checking.checks import Check
from autograder.harness.checking.collection import PytestThread
from autograder.harness.checking.imports import Imports
from autograder.harness.checking.results import Problem
from autograder.harness.checking.session import Session
from autograder.harness.checking.suite import Suite, Verdict, running
from autograder.harness.protocol.sources import is_notebook, source_text
from autograder.harness.spec import UsageError
from autograder.judge.existing.cells import CellTests
from autograder.judge.existing.collection import TestCollection, link_targets, loading_by_path
from autograder.judge.existing.library_uses import LibraryUses
from autograder.judge.existing.set_up import TestSetUp

# On Gradescope the files lie in a fixed folder. Here a test starts in the student's own.
check_submitted_files.__defaults__ = (".",)


class TestSuite(Suite):
    def __init__(self, assignment: ExistingAssignment, scratch: Path) -> None:
        self.assignment = assignment
        self.reading = assignment.reading
        self.folder = scratch.resolve() / "checks"
        self.nodes: dict[str, pytest.Function] = {}  # by the ids of the checks, in pytest's order
        self.aliases = {str(self.folder / p): name for p, name in self.reading.aliases.items()}
        shutil.copytree(assignment.folder / "checks", self.folder)
        self.cells = CellTests(self.folder) if assignment.is_nbgrader else None
        super().__init__(assignment.spec, self.folder, cell_tests=self.cells)

    def prepare(self, session: Session) -> None:
        """Set up a student's session for these tests."""
        workspace = session.workspace
        targets = link_targets(self.assignment, self.folder)
        made = {n: p for n, p in self.collection.made_files.items() if n not in workspace.files}
        workspace.links = Links(targets | made, self.aliases)
        workspace.links.folders = self.collection.made_folders
        workspace.links.is_in_use = True
        workspace.importable = [name for name in self.spec.files if not is_notebook(name)]
        # A file that the student hands in must not take the place of the tests' own.
        for name in workspace.links.targets:
            clashes = (f for f in workspace.files if _is_in(f, name) or _is_in(name, f))
            for file in list(clashes):
                del workspace.files[file]
        session.guard.distrusts_text = True
        session.seeds_each_check = self.cells is None  # a notebook is one program
        self.set_up.prepare(session)

    def run(
        self,
        check: Check,
        session: Session,
        following: Check | None = None,
        hide_debug: bool = False,
    ) -> Verdict:
        marks = vars(check.node.function)  # gradescope-utils keeps a test's score there
        marks.pop("__score__", None)
        try:
            with running, loading_by_path(self.bridge.imports):
                self.collection.activate()
                verdict = super().run(check, session, following, hide_debug)
        except UsageError as error:
            if not self._is_about_the_test(error, check):
                raise
            return Verdict(Problem("unsure", f"This could not be judged: {error}"))
        if "__score__" in marks and check.item.points:
            verdict.credit = _share(marks["__score__"], check.item.points)
        _add_credit(verdict, check, session)
        if verdict.problem:
            verdict.problem.chatter = self.printed.text  # a test often prints what went wrong
        return verdict

    def _after_process_ends(self, session: Session) -> None:
        """Also undo what the tests have written beside themselves. It may be a student's answer."""
        super()._after_process_ends(session)
        self.set_up.forget_process()
        paths, session.guard.changed_paths = session.guard.changed_paths, set()
        own = (Path(path) for path in paths if Path(path).is_relative_to(self.folder))
        if any("__pycache__" not in path.parts for path in own):
            with guard.lifted():
                _make_equal(self.folder, self.assignment.folder / "checks")
            self.is_used_up = True  # they may write files while they are imported, too

    def _is_about_the_test(self, error: UsageError, check: Check) -> bool:
        return check.node.nodeid in str(error) or "@in_sandbox" in str(error)

    def _collection(self, plugins: list[object]) -> PytestThread:
        self.places.labels = dict.fromkeys(self.places.labels, "")
        modules = [name for name in self.spec.files if not is_notebook(name)]
        outlines = {name: self.assignment.outline(name).encode() for name in modules}
        outlines |= {name: self.assignment.given[name] for name in self.reading.stand_ins}
        own = replace(self.spec, given=self.reading.stand_ins)
        own.files = [*modules, *self.reading.written_modules]
        self.bridge.imports = Imports(own, outlines)
        self.bridge.imports.is_forgiving = True
        self.bridge.shares_generators = self.library_uses.uses_generators
        self.set_up = TestSetUp(self.bridge, self.library_uses)
        self.bridge.around_check = self.set_up.around_test
        self.collection = TestCollection(self.assignment, self.folder, self.set_up, plugins)
        return self.collection

    @cached_property
    def library_uses(self) -> LibraryUses:
        return LibraryUses(self._sources(), self.bridge.imports.modules)

    def _sources(self) -> list[str]:
        """The code of each file of tests and helpers, or of each of the teacher's notebooks."""
        if not self.cells:
            return [source_text(path.read_bytes()) for path in self.folder.rglob("*.py")]
        notebooks = self.cells.notebooks.values()
        return ["\n".join(cell.code for cell in names.cells) for names in notebooks]

    def _checks_of(self, nodes: list[pytest.Item]) -> list[Check]:
        cases = Counter[str]()
        for node in nodes:
            assert isinstance(node, pytest.Function)
            id = self._id_of(node)
            if hasattr(node, "callspec") and not self.cells:
                cases[id] += 1
                id = f"{id}[{cases[id] - 1}]"
            self.nodes[id] = node
        tests = self.reading.tests
        return [
            Check(tests[item.id].check, item, item.title, item.secret, 1, found)
            for item in self.spec.automatic
            if (found := self.nodes.get(tests[item.id].check))
        ]

    def _id_of(self, node: pytest.Function) -> str:
        if self.cells:
            return str(node.callspec.params["check"])
        file = node.path.relative_to(self.folder).with_suffix("")
        classes = [parent.name for parent in node.listchain() if isinstance(parent, pytest.Class)]
        return "::".join(["/".join(file.parts[1:]), *classes, node.originalname])


def _make_equal(copy: Path, original: Path) -> None:
    """Make a folder equal to its original again, without copying the files that are unchanged."""
    copy.mkdir(exist_ok=True)
    for path in list(copy.iterdir()):
        source = original / path.name
        if path.is_dir() and not path.is_symlink():
            if not source.is_dir():
                shutil.rmtree(path)
        elif path.is_symlink() or not source.is_file() or not filecmp.cmp(path, source):
            path.unlink()
    for source in original.iterdir():
        if source.is_dir():
            _make_equal(copy / source.name, source)
        elif not (copy / source.name).exists():
            shutil.copy2(source, copy / source.name)


def _is_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _share(score: Any, points: float) -> float:
    """The share of its points that a test gave itself, or NaN if its score is no number."""
    is_number = isinstance(score, int | float) or type(score).__module__ == "numpy"
    return float(score) / points if is_number else float("nan")


def _add_credit(verdict: Verdict, check: Check, session: Session) -> None:
    """Add a problem to the verdict of a test that gave itself too few points, or no valid score."""
    credit = verdict.credit
    if credit is None or (verdict.problem and verdict.problem.undecided):
        verdict.credit = None
        return
    points = check.item.points
    if not 0 <= credit < float("inf"):
        message = f"The test gave a negative or invalid score. Mark it by hand, out of {points:g}."
        verdict.problem, verdict.credit = Problem("unsure", message), None
    elif credit < 1 - 1e-9 and not verdict.problem:
        verdict.problem = Problem("wrong", f"The test gave {credit * points:g} of {points:g}.")
        verdict.problem.is_private = session.workspace.has_seen_secret
