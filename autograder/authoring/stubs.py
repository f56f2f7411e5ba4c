"""Turns the marked reference into what students start from."""

import ast
import re
from typing import NamedTuple

from autograder.harness.notebook import is_notebook
from autograder.harness.spec import Item, Spec, UsageError, is_code
from autograder.judge.outline import Outline

MARKER = re.compile(r"\s*### (BEGIN|END) SOLUTION\s*$")


class Region(NamedTuple):
    begin: int  # line numbers of the markers
    end: int
    function: ast.FunctionDef | None = None
    item: Item | None = None


def regions(source: str, file: str, spec: Spec) -> list[Region]:
    lines = enumerate(source.split("\n"), 1)
    markers = [(number, match[1]) for number, line in lines if (match := MARKER.match(line))]
    for index, (number, word) in enumerate(markers):
        if word != ("BEGIN", "END")[index % 2] or index == len(markers) - 1 and word == "BEGIN":
            if word == "BEGIN" and index % 2:
                number = markers[index - 1][0]
            raise UsageError(f"{file}, line {number}: this {word} SOLUTION has no partner.")
    spans = [(begin, end) for (begin, _), (end, _) in zip(markers[::2], markers[1::2], strict=True)]
    if not is_code(file):
        return [Region(*span) for span in spans]
    try:
        about = Outline(ast.parse(source).body).about
    except SyntaxError as error:
        raise UsageError(f"{file}, line {error.lineno}: {error.msg}") from None
    items = [item for item in spec.automatic if item.file == file]
    found = []
    for begin, end in spans:
        touched = [
            (name, node)
            for name, nodes in about.items()
            for node in nodes
            if node.lineno < end and begin <= (node.end_lineno or 0)
        ]
        around = (n for _, n in touched if isinstance(n, ast.FunctionDef) and n.lineno < begin)
        owners = [item for item in items if any(name in item.defines for name, _ in touched)]
        item = owners[0] if owners else items[0] if len(items) == 1 else None
        found.append(Region(begin, end, next(around, None), item))
    return found


def with_todos(source: str, file: str, spec: Spec) -> str:
    """The reference, with the points and the test command beside each solution region."""
    lines = source.split("\n")
    found = regions(source, file, spec)
    tasks = {r.function or r.begin: r for r in reversed(found) if r.function or is_notebook(file)}
    for region in tasks.values():
        todo = "TODO: write this."
        if item := region.item:
            shared = sum(task.item is item for task in tasks.values()) > 1
            points = f"{'part of ' * shared}{item.points:g} {'bonus ' * item.bonus}points"
            command = f"`python test.py --test {item.test}`"
            todo = f"TODO ({points}): write this, then run "
            todo += "the check cell." if is_notebook(file) else f"{command}."
        if region.function:
            _add_to_docstring(lines, region.function, todo)
        else:
            lines.insert(region.begin - 1, f"{_indent(lines[region.begin - 1])}# {todo}")
    return "\n".join(lines)


def stub(source: str, file: str, spec: Spec) -> str:
    source = with_todos(source, file, spec)
    lines = source.split("\n")
    for region in reversed(regions(source, file, spec)):
        replacement = [f"{_indent(lines[region.begin - 1])}raise NotImplementedError"]
        if not is_code(file):
            replacement = ["Your answer here."]
        elif not region.function and not is_notebook(file):
            replacement = []
        lines[region.begin - 1 : region.end] = replacement
    return re.sub(r"\n{3,}(?= )", "\n\n", re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)))


def _indent(marker: str) -> str:
    return marker.partition("#")[0]


def _add_to_docstring(lines: list[str], function: ast.FunctionDef, todo: str) -> None:
    first = function.body[0]
    indent = " " * first.col_offset
    if ast.get_docstring(function) is None or first.end_lineno is None:
        raise UsageError(f"{function.name} has a solution region, so it needs a docstring.")
    last = lines[first.end_lineno - 1].removesuffix('"""')
    ending = ["", indent + todo, f'{indent}"""']
    lines[first.end_lineno - 1 : first.end_lineno] = [last, *ending] if last.strip() else ending
