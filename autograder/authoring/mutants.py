"""Mechanical changes to the solution regions: faults that nobody thought to list."""

import ast
import copy
from collections import Counter
from collections.abc import Iterator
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
DROPPABLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Assert, ast.Raise, ast.Continue, ast.Break)


class Mutant(NamedTuple):
    id: str
    line: int
    sources: dict[str, str]
    items: tuple[str, ...]  # those whose checks should notice


def mutants(assignment: Assignment) -> Iterator[Mutant]:
    reference, spec = assignment.reference(), assignment.spec
    seen = Counter[str]()
    for file, source in reference.items():
        if not is_code(file):
            continue
        lines = source.encode().split(b"\n")  # AST columns count bytes
        tree = ast.parse(source)
        skipped = _annotations(tree)
        for region in regions(source, file, spec):
            items = [region.item] if region.item else [i for i in spec.automatic if i.file == file]
            for node in ast.walk(tree):
                if not isinstance(node, ast.expr | ast.stmt) or node in skipped:
                    continue
                if not region.begin < node.lineno < region.end:
                    continue
                first, last = node.lineno - 1, node.end_lineno or node.lineno
                for text in _changes(node):
                    new = lines[first][: node.col_offset] + text.encode()
                    new += lines[last - 1][node.end_col_offset :]
                    old = b" ".join(line.strip() for line in lines[first:last])
                    seen[id := f"{file}: {old.decode()} => {new.decode().strip()}"] += 1
                    changed = b"\n".join([*lines[:first], new, *lines[last:]]).decode()
                    id += f" ({seen[id]})" if seen[id] > 1 else ""
                    sources = reference | {file: changed}
                    yield Mutant(id, node.lineno, sources, tuple(item.id for item in items))


def _annotations(tree: ast.AST) -> set[ast.AST]:
    roots = (getattr(n, field, None) for n in ast.walk(tree) for field in ("annotation", "returns"))
    return {node for root in roots if root for node in ast.walk(root)}


def _changes(node: ast.expr | ast.stmt) -> Iterator[str]:
    def with_(**fields: Any) -> str:
        vars(changed := copy.copy(node)).update(fields)
        return f"({ast.unparse(changed)})" if isinstance(node, ast.expr) else ast.unparse(changed)

    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        yield from (with_(op=swap()) for swap in SWAPS.get(type(node.op), []))
    elif isinstance(node, ast.Compare):
        yield from (with_(ops=[swap(), *node.ops[1:]]) for swap in SWAPS[type(node.ops[0])])
    elif isinstance(node, ast.UnaryOp):
        yield f"({ast.unparse(node.operand)})"
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield repr(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield repr(node.value + 1)
        if node.value == 1:
            yield "0"
    if isinstance(node, DROPPABLE) and not isinstance(getattr(node, "value", None), ast.Constant):
        yield "pass"
