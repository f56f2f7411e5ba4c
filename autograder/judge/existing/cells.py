"""Runs the test cells of an nbgrader notebook in the judge.

Each test cell sees the student's notebook as it is after the cells above that test have run.
"""

import ast
import copy
import importlib
import numbers
import re
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import msgspec
from _pytest.assertion.rewrite import rewrite_asserts

from autograder.course.libraries import is_library
from autograder.course.notebook_marks import TEST
from autograder.harness.checking.deferred import StudentModule, current_session
from autograder.harness.checking.proxies import is_proxy
from autograder.harness.checking.session import Session
from autograder.harness.notebook import CELL
from autograder.harness.outline import parse
from autograder.harness.protocol.sources import source_text
from autograder.judge.existing.cell_names import (
    Made,
    NotebookNames,
    SourceCell,
    bound_names,
    reads_of,
)
from autograder.judge.existing.namespace import Namespace

CELLS_FILE = "cells.json"
TEST_FILE = "test_cells.py"
TEST_CODE = """import pytest


@pytest.mark.parametrize("check", {checks!r})
def test_cell(check, cell_tests):
    cell_tests.run(check)
"""
# Code with one of these words may change a global variable in a way that cannot be foreseen.
MAY_REBIND = re.compile(r"\b(globals?|exec|setattr|__main__|patch|vars|locals)\b")
DATA_PACKAGES = ("builtins", "collections", "numpy", "pandas", "datetime")


@dataclass
class Step:
    """One top-level statement of a test cell."""

    code: CodeType
    is_hidden: bool
    binds: set[str]  # the names that it assigns
    gives_score: bool  # it is the last one, and Jupyter would show its value


class CellTests:
    """The test cells of all the notebooks of one assignment. A check's id is `notebook::cell`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        data = (folder / CELLS_FILE).read_bytes()
        notebooks = msgspec.json.decode(data, type=dict[str, list[SourceCell]])
        self.notebooks = {file: NotebookNames(cells) for file, cells in notebooks.items()}
        self.skips_hidden_tests = False
        self.is_in_hidden_part = False  # whether the latest cell has reached its hidden tests
        self.namespace: Namespace | None = None
        self.left_over: list[Step] = []  # the steps after a failure that later cells need
        self.steps = cache(self._steps)
        self.compiled: dict[int, CodeType] = {}
        self._import_libraries()

    def _import_libraries(self) -> None:
        """Import the tests' libraries, so that their classes are known before values arrive."""
        libraries = set()
        for names in self.notebooks.values():
            libraries |= names.libraries_of_tests()
        for name in libraries:
            if is_library(name):
                with suppress(Exception), warnings.catch_warnings(action="ignore"):
                    importlib.import_module(name)

    def run(self, check: str) -> None:
        """Run one test cell against the current student's notebook."""
        file = check.partition(".ipynb::")[0] + ".ipynb"
        # A test patches a variable of the notebook with `patch("__main__.name")`.
        usual = sys.modules["__main__"]
        sys.modules["__main__"] = StudentModule(file)
        try:
            self._run(file, check.removeprefix(f"{file}::"))
        finally:
            sys.modules["__main__"] = usual

    def _run(self, file: str, id: str) -> None:
        """Run the statements of a test cell one by one, and record any score that it gives."""
        session = current_session()
        names = self.notebooks[file]
        cell = names.tests[id]
        self.is_in_hidden_part = False
        self._finish_failed_cell(session)
        notebook = session.module(file)
        if self.namespace is None or self.namespace.link is not session.link:
            self.namespace = Namespace(session, lambda made, into: self._make(file, made, into))
        namespace = self.namespace
        namespace.changed_by_functions = names.changed_by_functions
        texts = (source_text(session.workspace.files[file]), cell.code)
        namespace.keeps_fetched = not any(MAY_REBIND.search(text) for text in texts)
        namespace.move_to(names.above[id], notebook)
        in_functions, read_by_later_cells = _read_by_student(session, file, id)
        needed = names.read_by_later_tests(cell) | names.read_by_functions | read_by_later_cells
        steps = self.steps(file, id, self.skips_hidden_tests)
        try:
            for position, step in enumerate(steps):
                self.left_over = [later for later in steps[position + 1 :] if later.binds & needed]
                # Student code gets a hidden variable only if the teacher's solution reads it too.
                shared = names.read_by_functions | (set() if step.is_hidden else in_functions)
                namespace.is_shared = shared.__contains__
                self.is_in_hidden_part |= step.is_hidden
                value = self._run_step(step, session, read_by_later_cells)
                if step.gives_score:
                    _note_score(value, cell.points, session)
        finally:
            if needed.intersection(namespace.assigned):
                session.keep_shared_values()
            namespace.fetched = {}

    def _run_step(self, step: Step, session: Session, read_by_later_cells: set[str]) -> Any:
        """Run one statement, and send the variables that the student's later cells read."""
        namespace = self.namespace
        assert namespace is not None
        session.workspace.has_seen_secret |= step.is_hidden
        value = eval(step.code, namespace)
        if step.is_hidden:
            return value
        for name in sorted(step.binds & read_by_later_cells):
            if dict.__contains__(namespace, name) and _can_be_sent(namespace[name]):
                namespace.send(name)
        return value

    def _finish_failed_cell(self, session: Session) -> None:
        """Run the remaining statements of a failed cell that set variables for later tests."""
        steps, self.left_over = self.left_over, []
        if not steps or self.namespace is None or self.namespace.link is not session.link:
            return
        for step in steps:
            with suppress(Exception):
                self._run_step(step, session, set())
            session.require_undecided()
        session.keep_shared_values()
        session.state.unwritten.clear()

    def _make(self, file: str, made: Made, into: dict[str, Any]) -> None:
        """Run one of the teacher's statements here, with `into` as its global variables."""
        if id(made.node) not in self.compiled:
            self.compiled[id(made.node)] = self._compile(file, made.cell, made.node)
        exec(self.compiled[id(made.node)], into)

    def _steps(self, file: str, id: str, skips_hidden_tests: bool) -> list[Step]:
        """Return the compiled statements of a test cell."""
        cell = self.notebooks[file].tests[id]
        text = cell.visible_code if skips_hidden_tests else cell.code
        hidden = set() if skips_hidden_tests else set(cell.hidden_lines)
        body, lines = parse(text), text.split("\n")
        steps = []
        for node in body:
            end = node.end_lineno or node.lineno
            after_it = lines[end - 1].encode()[node.end_col_offset :]  # columns count bytes
            has_semicolon = after_it.lstrip().startswith(b";")
            # Without its hidden part, the last value of such a cell is not its score.
            is_whole = not (skips_hidden_tests and cell.hidden_lines)
            gives_score = isinstance(node, ast.Expr) and node is body[-1] and not has_semicolon
            code = self._compile(file, cell, node, as_value=gives_score)
            is_hidden = not hidden.isdisjoint(range(node.lineno, end + 1))
            steps.append(Step(code, is_hidden, set(bound_names(node)), gives_score and is_whole))
        return steps

    def _compile(
        self, file: str, cell: SourceCell, node: ast.stmt, as_value: bool = False
    ) -> CodeType:
        """Compile one statement. With `as_value`, running it returns its value."""
        place = f"{self.folder / file}, cell {cell.number}"
        if as_value and isinstance(node, ast.Expr):
            return compile(ast.Expression(node.value), place, "eval", dont_inherit=True)
        module = ast.Module([copy.deepcopy(node)], [])
        if any(isinstance(inner, ast.Assert) for inner in ast.walk(node)):
            rewrite_asserts(module, cell.code.encode())  # so that a failure shows both values
        return compile(module, place, "exec", dont_inherit=True)


def _read_by_student(session: Session, file: str, id: str) -> tuple[set[str], set[str]]:
    """Return the names read by the student's functions, and by their cells below a test."""
    in_functions: set[str] = set()
    read_by_later_cells: set[str] = set()
    is_below = False
    for cell in source_text(session.workspace.files[file]).split(f"\n{CELL}"):
        code = cell.partition("\n")[2]
        reads = reads_of(code)
        in_functions |= reads.in_functions
        if is_below:
            read_by_later_cells |= reads.at_top_level
        if f"{TEST}{id}\n" in f"{code}\n":
            is_below = True
    return in_functions, read_by_later_cells


def _can_be_sent(value: Any) -> bool:
    """Return whether a value is of a kind that can always be sent to the student's process."""
    is_data = type(value).__module__.partition(".")[0] in DATA_PACKAGES
    return is_proxy(value) or is_data or isinstance(value, FunctionType)


def _note_score(value: Any, points: float, session: Session) -> None:
    """Record a number at the end of a test cell as the points earned, as nbgrader does."""
    if not isinstance(value, numbers.Real) or isinstance(value, bool) or is_proxy(value):
        return
    if not points:
        return
    if not 0 <= float(value) <= points + 1e-9:
        raise session.refuse(f"the cell ends in a number that is not a score from 0 to {points:g}")
    session.state.credit = min(float(value) / points, 1)
