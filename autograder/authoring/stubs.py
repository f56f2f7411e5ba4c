"""Turns the marked reference into what students start from."""

import ast
import re
from typing import NamedTuple

from autograder.harness.spec import Item, Spec, UsageError

MARKER = re.compile(r"\s*### (BEGIN|END) SOLUTION\s*$")


class Region(NamedTuple):
    begin: int  # line numbers of the markers
    end: int
    function: ast.FunctionDef | None
    item: Item | None


def regions(source: str, file: str, spec: Spec) -> list[Region]:
    lines = enumerate(source.split("\n"), 1)
    markers = [(number, match[1]) for number, line in lines if (match := MARKER.match(line))]
    for index, (number, word) in enumerate(markers):
        if word != ("BEGIN", "END")[index % 2] or index == len(markers) - 1 and word == "BEGIN":
            raise UsageError(f"{file}, line {number}: this {word} SOLUTION has no partner.")
    try:
        body = ast.parse(source).body
    except SyntaxError as error:
        raise UsageError(f"{file}, line {error.lineno}: {error.msg}") from None
    functions = [(node.name, node) for node in body if isinstance(node, ast.FunctionDef)]
    for owner in (node for node in body if isinstance(node, ast.ClassDef)):
        methods = (node for node in owner.body if isinstance(node, ast.FunctionDef))
        functions += [(f"{owner.name}.{method.name}", method) for method in methods]
    items = [item for item in spec.automatic if item.file == file]
    found = []
    for (begin, _), (end, _) in zip(markers[::2], markers[1::2], strict=True):
        around = ((n, f) for n, f in functions if f.lineno < begin <= (f.end_lineno or 0))
        name, function = next(around, ("", None))
        owners = [i for i in items if {name, name.partition(".")[0]} & set(i.defines)]
        item = owners[0] if owners else items[0] if len(items) == 1 else None
        found.append(Region(begin, end, function, item))
    return found


def stub(source: str, file: str, spec: Spec) -> str:
    lines = source.split("\n")
    found = regions(source, file, spec)
    for region in reversed(found):
        indent = lines[region.begin - 1].partition("#")[0]
        function = region.function
        lines[region.begin - 1 : region.end] = [f"{indent}raise NotImplementedError"] * bool(
            function
        )
        if function and region == next(r for r in found if r.function is function):
            shared = len({r.function for r in found if r.function and r.item is region.item}) > 1
            _add_todo(lines, function, _todo(region.item, shared))
    return re.sub(r"\n{3,}(?= )", "\n\n", re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)))


def _todo(item: Item | None, shared: bool) -> str:
    if item is None:
        return "TODO: write this, then run `python test.py`."
    points = f"{'part of ' * shared}{item.points:g} {'bonus ' * item.bonus}points"
    return f"TODO ({points}): write this, then run `python test.py --test {item.test}`."


def _add_todo(lines: list[str], function: ast.FunctionDef, todo: str) -> None:
    first = function.body[0]
    indent = " " * first.col_offset
    if ast.get_docstring(function) is None or first.end_lineno is None:
        raise UsageError(f"{function.name} has a solution region, so it needs a docstring.")
    last = lines[first.end_lineno - 1].removesuffix('"""')
    ending = ["", indent + todo, f'{indent}"""']
    lines[first.end_lineno - 1 : first.end_lineno] = [last, *ending] if last.strip() else ending
