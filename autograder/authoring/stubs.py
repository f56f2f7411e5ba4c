"""Turns the marked reference into the stubs that students start from."""

import ast
import re
from typing import NamedTuple

from autograder.authoring.markers import parse, spans, with_standard_markers
from autograder.authoring.sections import without_marks
from autograder.harness.notebook import is_notebook
from autograder.harness.outline import Outline
from autograder.harness.spec import Item, Spec, UsageError, is_code

BLANK_ANSWER = "Your answer here."
UNWRITTEN = "raise NotImplementedError"


class Region(NamedTuple):
    """A marked part of the reference, with the function and the item that it belongs to."""

    begin: int  # line numbers of the markers
    end: int
    function: ast.FunctionDef | None = None
    item: Item | None = None
    is_prose: bool = False

    @property
    def inner_lines(self) -> range:
        return range(self.begin + 1, self.end)

    def overlaps(self, statement: ast.stmt) -> bool:
        return statement.lineno < self.end and self.begin < (statement.end_lineno or 0)


def regions(source: str, file: str, spec: Spec) -> list[Region]:
    """Return the solution regions of one file of the reference."""
    marked = [Region(span.begin, span.end, is_prose=span.is_prose) for span in spans(source, file)]
    if not is_code(file):
        return marked
    statements_by_name = Outline(parse(source, file).body).about
    items = [item for item in spec.all_items if item.file == file and not item.manual]
    found = []
    for region in marked:
        names, functions = set(), []
        for name, statements in statements_by_name.items():
            for statement in filter(region.overlaps, statements):
                names.add(name)
                if isinstance(statement, ast.FunctionDef) and statement.lineno <= region.begin:
                    functions.append(statement)
        function = functions[0] if functions else None
        found.append(region._replace(function=function, item=_item_defining(names, items)))
    return found


def _item_defining(names: set[str], items: list[Item]) -> Item | None:
    """Return the first item that defines one of the names, or the only item. Not a dropped one."""
    for item in items:
        if names.intersection(item.defines) or len(items) == 1:
            return None if item.dropped else item
    return None


def kept_after_end(source: str, file: str, spec: Spec) -> list[tuple[Region, list[ast.stmt]]]:
    """Find the functions that have code after their last region. Return that region and code."""
    last_regions = {r.function: r for r in regions(source, file, spec) if r.function}
    found = []
    for function, region in last_regions.items():
        statements = [node for node in ast.walk(function) if isinstance(node, ast.stmt)]
        kept = [statement for statement in statements if statement.lineno >= region.end]
        if kept:
            found.append((region, kept))
    return found


def with_todos(source: str, file: str, spec: Spec) -> str:
    """Return the reference with a TODO line, which states the points, for each task."""
    source = without_marks(with_standard_markers(source, file))
    lines = source.split("\n")
    tasks = _tasks(regions(source, file, spec), file)
    for region in reversed(tasks):  # from the end, so that the line numbers stay right
        todo = _todo(region.item, tasks, file)
        if region.function:
            _add_to_docstring(lines, region.function, todo)
        else:
            lines.insert(region.begin - 1, f"{_indent(lines[region.begin - 1])}# {todo}")
    return "\n".join(lines)


def _tasks(found: list[Region], file: str) -> list[Region]:
    """Return the first region of each function, and a notebook's other regions of code."""
    tasks: list[Region] = []
    for region in found:
        if region.is_prose:
            continue
        if region.function:
            if not any(task.function is region.function for task in tasks):
                tasks.append(region)
        elif is_notebook(file):
            tasks.append(region)
    return tasks


def _todo(item: Item | None, tasks: list[Region], file: str) -> str:
    if item is None:
        return "TODO: write this."
    points = f"{item.points:g} bonus points" if item.bonus else f"{item.points:g} points"
    tasks_of_item = [task for task in tasks if task.item is item]
    if len(tasks_of_item) > 1:
        points = f"part of {points}"
    check = "the check cell" if is_notebook(file) else f"`python test.py --test {item.test}`"
    return f"TODO ({points}): write this, then run {check}."


def stub(source: str, file: str, spec: Spec) -> str:
    """Return one file of the reference with its solutions taken out."""
    source = with_todos(source, file, spec)
    lines = source.split("\n")
    for region in reversed(regions(source, file, spec)):
        if region.is_prose:
            replacement = [f"# {BLANK_ANSWER}" if is_notebook(file) else BLANK_ANSWER]
        elif region.function or is_notebook(file):
            replacement = [_indent(lines[region.begin - 1]) + UNWRITTEN]
        else:
            replacement = []
        lines[region.begin - 1 : region.end] = replacement
    # Leave at most two blank lines in a row, and only one before an indented line.
    text = re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines))
    return re.sub(r"\n{3,}(?= )", "\n\n", text)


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
