"""Compiles a file statement by statement, so that each can fail alone."""

import __future__

import ast
import dis
from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import Any

from autograder.harness.protocol.messages import Error
from autograder.harness.protocol.salvage import UNPARSABLE, salvage
from autograder.harness.protocol.sources import is_notebook

SKIP_HOOK = "__skip_statement__"
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass
class Statement:
    """One top-level statement of a student's file."""

    node: ast.stmt
    file: str
    flags: int  # of the file's `from __future__` imports
    starts_cell: bool = False

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def cannot_hang(self) -> bool:
        return _is_inert(self.node)

    @cached_property
    def code(self) -> CodeType:
        return compile(
            ast.Module([self.node], []), self.file, "exec", self.flags, dont_inherit=True
        )

    @property
    def may_run_again(self) -> bool:
        return self.is_import or isinstance(self.node, DEFINITIONS)

    def run(self, namespace: dict[str, Any]) -> None:
        """Run the statement. A definition whose annotations fail is run again without them.

        So a forgotten `from typing import List` does not lose the function.
        """
        try:
            exec(self.code, namespace)
        except (NameError, TypeError):
            if not isinstance(self.node, DEFINITIONS):
                raise
            flags = self.flags | __future__.annotations.compiler_flag
            exec(compile(ast.Module([self.node], []), self.file, "exec", flags, True), namespace)

    def ends_before(self, line: int, column: int) -> bool:
        return (self.node.end_lineno or 0, self.node.end_col_offset or 0) <= (line, column)


def statements(source: str, file: str) -> tuple[list[Statement], list[Error]]:
    """The statements of a file that can be compiled, and the errors of those that cannot."""
    try:
        found, errors = _as_statements(ast.parse(source, file).body, file), list[Error]()
        for statement in found:
            _ = statement.code  # some errors show only when code is compiled
    except UNPARSABLE:
        body, errors = salvage(source, file)
        found = _as_statements(body, file)
    if is_notebook(file):
        lines, end = source.split("\n"), 0
        for statement in found:
            between = lines[end : statement.line - 1]
            statement.starts_cell = any(line.startswith("# %%") for line in between)
            end = statement.node.end_lineno or end
    return found, errors


def _as_statements(body: list[ast.stmt], file: str) -> list[Statement]:
    futures = (n for n in body if isinstance(n, ast.ImportFrom) and n.module == "__future__")
    is_postponed = any(alias.name == "annotations" for node in futures for alias in node.names)
    flags = __future__.annotations.compiler_flag if is_postponed else 0
    return [Statement(part, file, flags) for node in body for part in _separate(node)]


def with_cell_replaced(
    found: list[Statement], source: str, file: str, first: int, last: int
) -> list[Statement]:
    """Put other code in place of some lines. What they define stays, for later cells to use."""
    above = [s for s in found if s.line < first or (s.line <= last and s.may_run_again)]
    added, _ = statements(source, file)
    for statement in added:
        for node in ast.walk(statement.node):
            if hasattr(node, "lineno"):
                vars(node).update(lineno=last, end_lineno=last, col_offset=0, end_col_offset=0)
        vars(statement).pop("code", None)  # it was compiled with the old line numbers
    return [*above, *added, *(s for s in found if s.line > last)]


def names_in(code: CodeType, operation: str = "") -> set[str]:
    """The names that the code mentions anywhere, or those to which it applies one operation."""
    if operation:
        return {step.argval for step in dis.get_instructions(code) if step.opname == operation}
    inner = (names_in(const) for const in code.co_consts if isinstance(const, CodeType))
    return set(code.co_names).union(*inner)


def _separate(node: ast.stmt) -> list[ast.stmt]:
    """Split `import a, b` in two, and guard the lines of a class, so that each fails alone."""
    if isinstance(node, ast.Import):
        return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
    if isinstance(node, ast.ClassDef):
        node.body = [
            _guard(member) if _may_be_misindented(member) else member for member in node.body
        ]
    return [node]


def _may_be_misindented(member: ast.stmt) -> bool:
    """Whether a line of a class may be a method's line with too little indentation."""
    is_field = isinstance(member, ast.AnnAssign) and isinstance(member.target, ast.Name)
    is_method = isinstance(member, ast.FunctionDef) and _has_annotations(member)
    return not (is_field or is_method or _is_inert(member))


def _has_annotations(function: ast.FunctionDef) -> bool:
    """Whether a function has annotations.

    If so, its error must reach `Statement.run`, which tries again without them.
    """
    return bool(function.returns) or any(argument.annotation for argument in function.args.args)


def _is_inert(node: ast.stmt) -> bool:
    """Whether this is a plain `def` or a string."""
    if isinstance(node, ast.FunctionDef):
        literals = all(isinstance(d, ast.Constant | ast.Dict) for d in node.args.defaults)
        return literals and not node.decorator_list
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _guard(member: ast.stmt) -> ast.stmt:
    """Wrap a line of a class in `try`, so that the class is still defined if the line fails."""
    tree = ast.parse(f"try: pass\nexcept Exception: {SKIP_HOOK}()")
    for node in ast.walk(tree):
        ast.copy_location(node, member)
    guarded = tree.body[0]
    assert isinstance(guarded, ast.Try)
    guarded.body = [member]
    return guarded
