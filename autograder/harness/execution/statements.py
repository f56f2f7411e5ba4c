"""Compiles a file statement by statement, so that each can fail alone."""

import __future__

import ast
import dis
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from autograder.harness.outline import DEFINITIONS
from autograder.harness.protocol.messages import Error
from autograder.harness.protocol.salvage import UNPARSABLE, salvage
from autograder.harness.protocol.sources import is_notebook

SKIP_HOOK = "__skip_statement__"
POSTPONE_ANNOTATIONS = __future__.annotations.compiler_flag


class Origin(NamedTuple):
    """The text that some statements were compiled from."""

    source: str
    file: str
    moved_to: int = 0  # if not 0, all of the text counts as being on this line


class Statement(NamedTuple):
    """One top-level statement of a student's file."""

    origin: Origin
    position: int  # among the statements of its origin
    code: CodeType
    line: int
    end: tuple[int, int]  # line and column
    is_import: bool
    is_definition: bool
    cannot_hang: bool
    starts_cell: bool

    @property
    def file(self) -> str:
        return self.origin.file

    @property
    def may_run_again(self) -> bool:
        return self.is_import or self.is_definition

    def run(self, namespace: dict[str, Any]) -> None:
        """Run the statement. A definition whose annotations fail is run again without them.

        So a forgotten `from typing import List` does not lose the function.
        """
        try:
            exec(self.code, namespace)
        except (NameError, TypeError):
            if not self.is_definition:
                raise
            exec(_without_annotations(self.origin)[self.position].code, namespace)

    def ends_before(self, line: int, column: int) -> bool:
        return self.end <= (line, column)


def statements(source: str, file: str) -> tuple[list[Statement], list[Error]]:
    """The statements of a file that can be compiled, and the errors of those that cannot."""
    return _read(Origin(source, file), flags=0)


def with_cell_replaced(
    found: list[Statement], source: str, file: str, first: int, last: int
) -> list[Statement]:
    """Put other code in place of some lines. What they define stays, for later cells to use."""
    above = [s for s in found if s.line < first or (s.line <= last and s.may_run_again)]
    added, _ = _read(Origin(source, file, moved_to=last), flags=0)
    return [*above, *added, *(s for s in found if s.line > last)]


@lru_cache(maxsize=1)  # one missing import usually breaks many definitions
def _without_annotations(origin: Origin) -> list[Statement]:
    return _read(origin, POSTPONE_ANNOTATIONS)[0]


def _read(origin: Origin, flags: int) -> tuple[list[Statement], list[Error]]:
    try:
        return _compiled(ast.parse(origin.source, origin.file).body, origin, flags), []
    except UNPARSABLE:
        body, errors = salvage(origin.source, origin.file)
        return _compiled(body, origin, flags), errors


def _compiled(body: list[ast.stmt], origin: Origin, flags: int) -> list[Statement]:
    """Compile each statement on its own."""
    futures = (n for n in body if isinstance(n, ast.ImportFrom) and n.module == "__future__")
    if any(alias.name == "annotations" for node in futures for alias in node.names):
        flags |= POSTPONE_ANNOTATIONS
    cell_lines = origin.source.split("\n") if is_notebook(origin.file) else []
    found: list[Statement] = []
    previous_end = 0
    for node in (part for whole in body for part in _separate(whole)):
        lines_between = cell_lines[previous_end : node.lineno - 1]
        previous_end = node.end_lineno or previous_end
        if origin.moved_to:
            _move(node, origin.moved_to)
        statement = Statement(
            origin,
            position=len(found),
            code=compile(ast.Module([node], []), origin.file, "exec", flags, dont_inherit=True),
            line=node.lineno,
            end=(node.end_lineno or 0, node.end_col_offset or 0),
            is_import=isinstance(node, ast.Import | ast.ImportFrom),
            is_definition=isinstance(node, DEFINITIONS),
            cannot_hang=_is_inert(node),
            starts_cell=any(line.startswith("# %%") for line in lines_between),
        )
        found.append(statement)
    return found


def _move(statement: ast.stmt, line: int) -> None:
    for node in ast.walk(statement):
        if hasattr(node, "lineno"):
            vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)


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
