"""Makes mutants: copies of a solution with one small automatic change each."""

import ast
import copy
from collections import Counter
from collections.abc import Callable, Container, Iterator
from typing import Any, NamedTuple

from autograder.authoring.stubs import regions
from autograder.course import Assignment
from autograder.harness.spec import is_code

SWAPS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.BitOr: [ast.BitAnd],
    ast.BitAnd: [ast.BitOr],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
REMOVABLE_STATEMENTS = (
    ast.Assign,
    ast.AugAssign,
    ast.Expr,
    ast.Assert,
    ast.Raise,
    ast.Continue,
    ast.Break,
)


class Mutant(NamedTuple):
    id: str  # "file: old code => new code"
    file: str
    line: int
    sources: dict[str, str]
    items: tuple[str, ...]  # the items whose checks should notice the change


def mutants(assignment: Assignment) -> Iterator[Mutant]:
    """Yield the mutants of the reference's solution regions."""
    reference, spec = assignment.reference(), assignment.spec
    seen = Counter[str]()
    for file in filter(is_code, reference):
        has_dropped = any(item.file == file and not item.manual for item in spec.dropped)
        for region in regions(reference[file], file, spec):
            if has_dropped and not (region.item and region.item.defines):
                continue  # this code may serve only a dropped item, whose checks do not run
            if region.item:
                items = [region.item.id]
            else:
                items = [item.id for item in spec.automatic if item.file == file]
            for id, line, changed in _changed(reference[file], file, region.inner_lines, _changes):
                seen[id] += 1
                if seen[id] > 1:
                    id += f" ({seen[id]})"
                yield Mutant(id, file, line, reference | {file: changed}, tuple(items))


def mutants_with_typos(sources: dict[str, str]) -> Iterator[Mutant]:
    """Yield the mutants of a whole solution, including given code. Some have a mistyped name."""
    for file in filter(is_code, sources):
        lines = range(1, sources[file].count("\n") + 2)
        for id, line, changed in _changed(sources[file], file, lines, _changes_and_typos):
            yield Mutant(id, file, line, sources | {file: changed}, ())


def mutants_of(file: str, source: str, lines: Container[int]) -> Iterator[Mutant]:
    """Yield the mutants of some lines of one file."""
    for id, line, changed in _changed(source, file, lines, _changes):
        yield Mutant(id, file, line, {file: changed}, ())


def _changed(
    source: str,
    file: str,
    numbers: Container[int],
    changes: Callable[[ast.expr | ast.stmt], Iterator[str]],
) -> Iterator[tuple[str, int, str]]:
    """Yield a description, the line and the changed source for each change on these lines."""
    lines = source.encode().split(b"\n")  # AST columns count bytes
    tree = ast.parse(source)
    skipped = _annotations(tree)
    for node in ast.walk(tree):
        if not isinstance(node, ast.expr | ast.stmt) or node in skipped:
            continue
        if node.lineno not in numbers:
            continue
        first, last = node.lineno - 1, node.end_lineno or node.lineno
        for text in changes(node):
            new = lines[first][: node.col_offset] + text.encode()
            new += lines[last - 1][node.end_col_offset :]
            old = b" ".join(line.strip() for line in lines[first:last])
            changed = b"\n".join([*lines[:first], new, *lines[last:]]).decode()
            yield f"{file}: {old.decode()} => {new.decode().strip()}", node.lineno, changed


def _changes_and_typos(node: ast.expr | ast.stmt) -> Iterator[str]:
    yield from _changes(node)
    if isinstance(node, ast.Attribute | ast.Name) and isinstance(node.ctx, ast.Store):
        yield ast.unparse(node) + "x"
    elif isinstance(node, ast.Import | ast.ImportFrom):
        yield "pass"


def _annotations(tree: ast.AST) -> set[ast.AST]:
    """Return all nodes that are part of a type annotation."""
    found: set[ast.AST] = set()
    for node in ast.walk(tree):
        for field in ("annotation", "returns"):
            if annotation := getattr(node, field, None):
                found.update(ast.walk(annotation))
    return found


def _changes(node: ast.expr | ast.stmt) -> Iterator[str]:
    """Yield each piece of code that replaces this node in a mutant."""

    def with_fields(**fields: Any) -> str:
        changed = copy.copy(node)
        vars(changed).update(fields)
        return f"({ast.unparse(changed)})" if isinstance(node, ast.expr) else ast.unparse(changed)

    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        for operator in SWAPS.get(type(node.op), []):
            yield with_fields(op=operator())
    elif isinstance(node, ast.Compare):
        for operator in SWAPS[type(node.ops[0])]:
            yield with_fields(ops=[operator(), *node.ops[1:]])
    elif isinstance(node, ast.UnaryOp):
        yield f"({ast.unparse(node.operand)})"
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield repr(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield repr(node.value + 1)
        if node.value == 1:
            yield "0"
    has_constant_value = isinstance(getattr(node, "value", None), ast.Constant)
    if isinstance(node, REMOVABLE_STATEMENTS) and not has_constant_value:
        yield "pass"
