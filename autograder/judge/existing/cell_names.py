"""Works out, from the teacher's notebook, what each name in a test cell stands for.

Imports, helper functions and constants that the teacher gave are made anew in the judge, so a
student cannot change what they do. Everything else is looked up in the student's notebook.
"""

import ast
import copy
import re
import symtable
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import msgspec

from autograder.harness.notebook import with_runs_as_imports
from autograder.harness.outline import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    SCOPES,
    Outline,
    free_names,
    parse,
)
from autograder.harness.protocol.salvage import UNPARSABLE

TOOL_NAME = re.compile(r"(?i)(^|_)(assert|check|test|hash|expected)")


class SourceCell(msgspec.Struct, dict=True):
    """A code cell of the teacher's notebook, as plain Python."""

    number: int
    role: Literal["locked", "open", "answer", "test"]  # a student may edit an open one
    id: str
    code: str
    hidden_lines: list[int] = []
    points: float = 0

    @cached_property
    def visible_code(self) -> str:
        """The code, with empty lines in place of its hidden tests."""
        hidden, lines = set(self.hidden_lines), enumerate(self.code.split("\n"), 1)
        return "\n".join("" if number in hidden else line for number, line in lines)

    @cached_property
    def body(self) -> list[ast.stmt]:
        return parse(with_runs_as_imports(self.code))

    @cached_property
    def binds(self) -> set[str]:
        return {name for node in self.body for name in bound_names(node)}

    @cached_property
    def reads(self) -> set[str]:
        return {name for node in self.body for name in free_names(node)}

    @cached_property
    def changes(self) -> set[str]:
        """What it binds, and what it changes as in `rows.append(row)`. Imports are left out."""
        outline = Outline(self.body)
        return {name for name in outline.about if not outline.is_import(name)}

    @cached_property
    def reads_from_above(self) -> set[str]:
        """The names that it reads before it has bound them itself."""
        names: set[str] = set()
        for node in reversed(self.body):
            names = (names - set(bound_names(node))) | free_names(node)
            if isinstance(node, ast.AugAssign):
                names |= set(bound_names(node))
        return names


class Made(NamedTuple):
    """A statement of the teacher's that the judge runs to get the value of a name."""

    cell: SourceCell
    node: ast.stmt


@dataclass
class Names:
    """The names as they stand above one test cell."""

    made: dict[str, Made] = field(default_factory=dict)  # the judge runs the teacher's statement
    star_imports: list[Made] = field(default_factory=list)
    of_tests: set[str] = field(default_factory=set)  # set last by an earlier test cell
    of_student: set[str] = field(default_factory=set)  # looked up in the student's notebook

    def copy(self) -> "Names":
        return Names(
            dict(self.made), list(self.star_imports), set(self.of_tests), set(self.of_student)
        )


class Reads(NamedTuple):
    """The global names that some code reads."""

    in_functions: frozenset[str]
    at_top_level: frozenset[str]


class NotebookNames:
    """Where each name comes from, above each test cell of one notebook."""

    def __init__(self, cells: list[SourceCell]) -> None:
        self.cells = cells
        self.tests = {cell.id: cell for cell in cells if cell.role == "test"}
        others = [cell for cell in cells if cell.role != "test"]
        self.read_by_functions = {n for cell in others for n in reads_of(cell.code).in_functions}
        statements = (statement for cell in others for statement in cell.body)
        nodes = (node for statement in statements for node in ast.walk(statement))
        declared = (node for node in nodes if isinstance(node, ast.Global))
        self.changed_by_functions = {name for node in declared for name in node.names}
        self.readers = Counter(name for cell in others for name in cell.reads)
        self.binders = Counter(name for cell in cells for name in cell.binds)
        self.above: dict[str, Names] = {}
        names = Names()
        for cell in cells:
            if cell.role == "test":
                self.above[cell.id] = names
                names = names.copy()
            for node in cell.body:
                self._note(cell, node, names)

    def names_for_tests(self) -> set[str]:
        """Every word of the tests, and of the teacher's functions that they may call."""
        given = (made.node for names in self.above.values() for made in names.made.values())
        words = {word for cell in self.tests.values() for word in re.findall(r"\w+", cell.code)}
        return words.union(*(free_names(node) for node in set(given)))

    def libraries_of_tests(self) -> set[str]:
        """The modules that the tests import, or whose imports they rely on."""
        test_code = (node for cell in self.tests.values() for node in cell.body)
        statements = [statement for node in test_code for statement in imports_in(node)]
        for id, names in self.above.items():
            made = [names.made[name] for name in self.tests[id].reads & names.made.keys()]
            for each in [*made, *names.star_imports]:
                statements += imports_in(each.node)
        modules = {node.module or "" for node in statements if isinstance(node, ast.ImportFrom)}
        plain = (node for node in statements if isinstance(node, ast.Import))
        return modules | {alias.name for node in plain for alias in node.names}

    def read_by_later_tests(self, test: SourceCell) -> set[str]:
        later = (cell for cell in self.tests.values() if cell.number > test.number)
        return {name for cell in later for name in cell.reads}

    def needed_by(self, id: str, also_reads: dict[str, set[str]]) -> list[SourceCell]:
        """The answer cells that a test builds on, from the last to the first.

        `also_reads` has further names that an answer cell reads, by its id.
        """
        test = self.tests[id]
        wanted, needed = set(test.reads), []
        for cell in reversed(self.cells[: self.cells.index(test)]):
            if wanted & (cell.binds if cell.role == "test" else cell.changes):
                wanted = (wanted - cell.binds) | cell.reads_from_above
                wanted |= also_reads.get(cell.id, set()) - cell.binds
                if cell.role == "answer":
                    needed.append(cell)
        return needed

    def _note(self, cell: SourceCell, node: ast.stmt, names: Names) -> None:
        """Update `names` for one top-level statement."""
        for name in bound_names(node):
            names.made.pop(name, None)
            names.of_tests.discard(name)
            names.of_student.discard(name)
            if cell.role == "test":
                names.of_tests.add(name)
            elif self._is_trusted(name, node, cell):
                names.made[name] = Made(cell, node)
            else:
                names.of_student.add(name)
        for statement in imports_in(node):
            for alias in statement.names:
                single = copy.copy(statement)  # an import of this one name
                single.names = [alias]
                if alias.name == "*":
                    names.star_imports.append(Made(cell, single))
                else:
                    name = alias.asname or alias.name.partition(".")[0]
                    names.of_student.discard(name)
                    names.made[name] = Made(cell, _joined(names.made.get(name), single))

    def _is_trusted(self, name: str, node: ast.stmt, cell: SourceCell) -> bool:
        """Whether a definition is the teacher's, and means the same in the judge."""
        is_tool_of_tests = TOOL_NAME.search(name) and not self.readers[name]
        if cell.role == "answer" or (cell.role == "open" and not is_tool_of_tests):
            return False
        if isinstance(node, FUNCTIONS):
            return not any(isinstance(inner, ast.Global) for inner in ast.walk(node))
        if self.readers[name]:
            return False  # the student's objects may be of this class, or change this value
        if isinstance(node, ast.Assign) and self.binders[name] == 1:
            with suppress(*UNPARSABLE, TypeError):
                ast.literal_eval(node.value)
                return True
        return isinstance(node, ast.ClassDef)


def _joined(earlier: Made | None, statement: ast.Import | ast.ImportFrom) -> ast.stmt:
    """Merge two imports that bind one name, as `import a.b` and `import a.c` both bind `a`."""
    if earlier and isinstance(earlier.node, ast.Import) and isinstance(statement, ast.Import):
        statement.names = [*earlier.node.names, *statement.names]
    return statement


def imports_in(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """The imports of a top-level statement, outside its functions and classes."""
    if isinstance(node, IMPORTS):
        yield node
    elif isinstance(node, ast.stmt) and not isinstance(node, DEFINITIONS):
        for child in ast.iter_child_nodes(node):
            yield from imports_in(child)


def bound_names(node: ast.AST) -> Iterator[str]:
    """The global names that a top-level statement gives a value."""
    if isinstance(node, DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from bound_names(child)


@lru_cache(maxsize=4096)
def reads_of(code: str) -> Reads:
    """The global names that one cell reads. It is cached, since a class shares most cells."""
    try:
        with warnings.catch_warnings(action="ignore"):
            table = symtable.symtable(code, "cell", "exec")
    except UNPARSABLE:
        return Reads(frozenset(), frozenset())
    top = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_referenced()}
    inner, pending = set(), table.get_children()
    while pending:
        scope = pending.pop()
        pending += scope.get_children()
        names = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
        is_comprehension = scope.get_name() in ("listcomp", "setcomp", "dictcomp", "genexpr")
        if is_comprehension and any(scope is child for child in table.get_children()):
            top |= names
        else:
            inner |= names
    return Reads(frozenset(inner), frozenset(top))
