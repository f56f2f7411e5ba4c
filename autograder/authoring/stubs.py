"""Turns the marked reference into what students start from."""

import ast
import re
from typing import NamedTuple

from autograder.authoring.markers import parse, spans, with_standard_markers
from autograder.authoring.sections import without_marks
from autograder.harness.notebook import is_notebook
from autograder.harness.outline import Outline
from autograder.harness.spec import Item, Spec, UsageError, is_code

BLANK_ANSWER = "Your answer here."


class Region(NamedTuple):
    begin: int  # line numbers of the markers
    end: int
    function: ast.FunctionDef | None = None
    item: Item | None = None
    is_prose: bool = False


def regions(source: str, file: str, spec: Spec) -> list[Region]:
    """The marked parts of a reference, each with the function and the item that it belongs to."""
    marked = spans(source, file)
    if not is_code(file):
        return [Region(span.begin, span.end, is_prose=True) for span in marked]
    about = Outline(parse(source, file).body).about
    items = [item for item in spec.all_items if item.file == file and not item.manual]
    found = []
    for begin, end, is_prose, _ in marked:
        touched = [
            (name, node)
            for name, nodes in about.items()
            for node in nodes
            if node.lineno < end and begin < (node.end_lineno or 0)
        ]
        around = (n for _, n in touched if isinstance(n, ast.FunctionDef) and n.lineno <= begin)
        owners = [item for item in items if any(name in item.defines for name, _ in touched)]
        item = owners[0] if owners else items[0] if len(items) == 1 else None
        item = None if item and item.dropped else item
        found.append(Region(begin, end, next(around, None), item, is_prose))
    return found


def kept_after_end(source: str, file: str, spec: Spec) -> list[tuple[Region, list[ast.stmt]]]:
    """The last region of each function in which statements follow it, with those statements."""
    last = {region.function: region for region in regions(source, file, spec)}
    found = []
    for function, region in last.items():
        nodes = ast.walk(function) if function else []
        kept = [node for node in nodes if isinstance(node, ast.stmt) and node.lineno >= region.end]
        if kept:
            found.append((region, kept))
    return found


def with_todos(source: str, file: str, spec: Spec) -> str:
    """The reference, with the points and the test command beside each solution region."""
    source = without_marks(with_standard_markers(source, file))
    lines = source.split("\n")
    found = [region for region in regions(source, file, spec) if not region.is_prose]
    tasks = {r.function or r.begin: r for r in reversed(found) if r.function or is_notebook(file)}
    for region in tasks.values():
        todo = "TODO: write this."
        if item := region.item:
            shared = sum(task.item is item for task in tasks.values()) > 1
            points = f"{item.points:g} bonus points" if item.bonus else f"{item.points:g} points"
            if shared:
                points = f"part of {points}"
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
        if region.is_prose:
            replacement = [f"# {BLANK_ANSWER}" if is_notebook(file) else BLANK_ANSWER]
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
