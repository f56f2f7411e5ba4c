"""Retries failures of a teacher's own tests, where many tests are about the same code.

A failed test is run again with the solution's version of other code, if that code has already cost
points in its own tests. What the test is about is never replaced, and must have been written.
"""

import ast
from functools import cached_property

from autograder.course.existing import ExistingAssignment
from autograder.course.notebook_marks import answers_in, lines_of_answers
from autograder.harness.checking.session import Session
from autograder.harness.outline import parse
from autograder.harness.protocol.messages import Splice
from autograder.harness.protocol.sources import is_notebook, source_text
from autograder.harness.spec import Item
from autograder.judge import misnamed
from autograder.judge.evidence import Evidence
from autograder.judge.existing.cell_names import NotebookNames, reads_of
from autograder.judge.existing.runner import TestRunner
from autograder.judge.findings import Finding
from autograder.judge.program import Key, Program
from autograder.judge.splices import Reference


class TestEvidence(Evidence):
    """`Evidence` for an assignment in which each test is an item."""

    runner: TestRunner

    def __init__(
        self,
        assignment: ExistingAssignment,
        reference: Reference,
        runner: TestRunner,
        session: Session,
    ) -> None:
        super().__init__(reference, runner, session)
        self.assignment = assignment
        self.tests = assignment.reading.tests

    def _in_order(self, findings: list[Finding]) -> list[Finding]:
        """Sort failures so that code which other code builds on comes first."""
        if self.runner.suite.cells:
            return sorted(findings, key=lambda finding: self.runner.order.index(finding.item))
        return sorted(findings, key=lambda finding: len(self._in_solution(finding.item)))

    def _retry(self, finding: Finding) -> None:
        item = finding.item
        is_first = not any(self._shares_code(finding, other) for other in self.charged)
        if self.tests[item.id].refusal:
            return
        needs_evidence = is_first and not finding.is_unwritten and not is_notebook(item.file)
        if needs_evidence and not self.needless.is_undisturbed(item):
            # An earlier failure may have left the process in a bad state.
            again = self.runner.again(self.session, item, finding.own, [])
            if finding.is_improved_by(again):
                finding.own = finding.latest = again
        if not finding.latest.passed:
            self._replace(finding, self.charged)
        if not finding.latest.passed:
            self.charged.append(finding)

    def _replace_later_items(self, finding: Finding) -> None:
        self._replace(finding, [other for other in self.charged if other is not finding])
        if finding.latest.passed:
            self.charged.remove(finding)

    def _doubt(self, finding: Finding, earlier: list[Finding]) -> str:
        kinds = {problem.kind for problem in finding.latest.problems}
        is_missing = "unwritten" in kinds and not is_notebook(finding.item.file)
        return self._misplaced(finding) if is_missing else ""

    def _splices_for(self, items: list[Item]) -> list[Splice]:
        return []  # misnamed work is tried beside the student's own code alone

    def _replace(self, finding: Finding, charged: list[Finding]) -> None:
        """Run a test with right code in place of what it needs from these failed tests."""
        paid = [other.item for other in charged if other.item.points]
        others = [item for item in paid if not self._is_same_code(item, finding.item)]
        if not others or not self.assignment.has_solution:
            return
        if not self._is_written(finding.item):
            return
        splices: dict[Splice, str] = {}
        for other in others:
            for splice in self._replacements(other, finding.item):
                if splice not in finding.splices:
                    splices.setdefault(splice, other.id if splice.cell else splice.name)
        if splices:
            names = [name for name in splices.values() if "_reference_" not in name]
            self._try(finding, list(splices), set(), list(dict.fromkeys(names)))

    def _replacements(self, other: Item, item: Item) -> list[Splice]:
        """The solution's version of what `other` tests, as far as `item` uses that."""
        own_cells, cells = self.tests[item.id].answers, self.tests[other.id].answers
        if is_notebook(item.file) and other.file != item.file:
            return []
        if is_notebook(item.file) and set(own_cells).isdisjoint(cells):
            needed = self._cells_needed(item)
            places = lines_of_answers(self._text(item.file))
            code = answers_in(self.assignment.reference()[item.file])
            return [
                Splice(item.file, id, code[id], cell=places[id]) for id in cells if id in needed
            ]
        if not item.defines:
            return []
        path = self.paths.program.reach(self._uses(item), lambda key: False)
        keys = set(misnamed.keys_of(other)) - set(misnamed.keys_of(item))
        return [splice for key in sorted(keys & path) for splice in self.reference.splices_of(key)]

    def _cells_needed(self, item: Item) -> set[str]:
        """The answer cells above a test that it builds on, in the solution or in this work."""
        assert self.runner.suite.cells
        names: NotebookNames = self.runner.suite.cells.notebooks[item.file]
        written = answers_in(self._text(item.file))
        extra = {id: set().union(*reads_of(code)) for id, code in written.items()}
        return {cell.id for cell in names.needed_by(self.tests[item.id].cell, extra)}

    def _is_written(self, item: Item) -> bool:
        """Whether there is work on all that a test is about. If not, it earns nothing."""
        if is_notebook(item.file):
            written = answers_in(self._text(item.file))
            stubs = answers_in(self.assignment.stub(item.file))
            cells = self.tests[item.id].answers
            if not cells or any(_code(written.get(id, "")) == _code(stubs[id]) for id in cells):
                return False
            return not any(self._is_blank(key) for key in self._without_constructors(item))
        # A class may do without a constructor, and code that was given is no work.
        own = [key for key in misnamed.keys_of(item) if not self._is_blank(key)]
        has_work = any(self.paths.program.code_of(k) != self.starters.code_of(k) for k in own)
        return has_work and set(own).issuperset(self._without_constructors(item))

    @cached_property
    def starters(self) -> Program:
        return Program({name: self.assignment.stub(name) for name in self.spec.files})

    def _without_constructors(self, item: Item) -> list[Key]:
        return [key for key in misnamed.keys_of(item) if key.short != "__init__"]

    def _is_blank(self, key: Key) -> bool:
        """Whether a definition is missing, or does no more than return a constant."""
        program = self.paths.program
        if misnamed.is_missing(key, program):
            return True
        body = getattr(program.function(key), "body", [])
        code = [node for node in body if not _is_docstring(node)]
        does_nothing = all(isinstance(node, ast.Pass) or _returns_a_literal(node) for node in code)
        return bool(body) and does_nothing

    def _is_same_code(self, one: Item, other: Item) -> bool:
        has_same_cells = self.tests[one.id].answers == self.tests[other.id].answers
        return one.file == other.file and one.defines == other.defines and has_same_cells

    def _shares_code(self, one: Finding, other: Finding) -> bool:
        return bool(one.item.defines) and self._is_same_code(one.item, other.item)

    def _uses(self, item: Item) -> list[Key]:
        return [Key(*definition) for definition in self.tests[item.id].uses]

    def _in_solution(self, item: Item) -> set[Key]:
        """All of the solution's code that a test can run."""
        return self.reference.program.reach(self._uses(item), lambda key: False)

    def _text(self, file: str) -> str:
        return source_text(self.session.workspace.files.get(file, b""))


def _code(cell: str) -> list[str]:
    return [ast.dump(node) for node in parse(cell)]


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _returns_a_literal(node: ast.stmt) -> bool:
    has_names = any(isinstance(inner, ast.Name | ast.Attribute) for inner in ast.walk(node))
    return isinstance(node, ast.Return) and not has_names
