"""The parts of a student's code and values that a page shows."""

import math
import os
import re
from collections.abc import Collection
from typing import NamedTuple

from markupsafe import Markup

from autograder.harness.checking.results import Problem
from autograder.harness.frontends import direction
from autograder.harness.notebook import CELL, is_notebook, place
from autograder.harness.spec import Item

MAX_LINES = 45  # before and after the line of interest
MAX_LINE_LENGTH = 300
QUOTED_CODE = re.compile(r"`([^`\n]{1,200})`")
DOCSTRING = re.compile(r'\s*r?"""')


class Line(NamedTuple):
    """One line of code as a page shows it."""

    number: int | None  # None where lines are left out
    text: str
    marked: bool = False


class Excerpt(NamedTuple):
    """Some lines of a file, with a title that says where they are."""

    title: str
    lines: list[Line]


def isolate(text: str) -> Markup:
    """Return text as HTML in which right-to-left phrases do not reorder the code around them."""
    return Markup(direction.as_html(text))


def with_code(text: str) -> Markup:
    """Return a message as HTML, with the parts between backticks shown as code."""
    html = []
    for index, part in enumerate(QUOTED_CODE.split(text)):
        is_quoted = index % 2 == 1
        html.append(Markup("<code>{}</code>").format(isolate(part)) if is_quoted else isolate(part))
    return Markup().join(html)


def mark_difference(text: str, other: str) -> Markup:
    """Return a value as HTML. In a list, tuple or dict, mark the first difference from `other`."""
    same_length = len(os.path.commonprefix([text, other]))
    if same_length == 0 or text[0] not in "[({":
        return isolate(text)
    start = max(text.rfind(separator, 0, same_length) for separator in " [({") + 1
    rest_of_element = re.split(r"[,\])}]", text[same_length:], maxsplit=1)[0]
    end = same_length + max(len(rest_of_element), 1)
    before, element, after = isolate(text[:start]), isolate(text[start:end]), isolate(text[end:])
    return Markup("{}<mark>{}</mark>{}").format(before, element, after)


def excerpt(item: Item, problem: Problem, sources: dict[str, str]) -> Excerpt | None:
    """Return the function or cell that raised the error, or else the one that the check called."""
    file, error_line = item.file, 0
    if problem.error and problem.error.file in sources:
        file, error_line = problem.error.file, problem.error.line
    lines = sources.get(file, "").split("\n")
    if 0 < error_line <= len(lines):
        centre = error_line
    else:
        centre = _definition_line(lines, _last_called_first(item, problem))
    if not centre:
        return None
    first, last = _cell_at(lines, centre) if is_notebook(file) else _function_at(lines, centre)
    is_cell = is_notebook(file) and lines[first - 2].startswith(CELL)
    offset = first - 1 if is_cell else 0  # the lines of a cell are numbered from 1
    numbers = _without_docstring(lines, first, last, keep=error_line)
    numbers = [number for number in numbers if abs(number - centre) < MAX_LINES]
    title = place(file, error_line or centre, sources[file])
    return Excerpt(title, listing(lines, numbers, {error_line}, offset))


def listing(
    lines: list[str], numbers: list[int], marked: Collection[int], offset: int = 0
) -> list[Line]:
    """Return the lines with these numbers. "…" stands where code is left out between them."""
    shown: list[Line] = []
    previous = 0
    for number in numbers:
        if shown and any(text.strip() for text in lines[previous : number - 1]):
            shown.append(Line(None, "…"))
        shown.append(Line(number - offset, lines[number - 1][:MAX_LINE_LENGTH], number in marked))
        previous = number
    return shown


def _last_called_first(item: Item, problem: Problem) -> list[str]:
    """Return the names that an item defines, beginning with the one that the check used last."""
    words = re.findall(r"\w+", " ".join(problem.calls))
    last_position = {word: position for position, word in enumerate(words)}
    names = [name.rpartition(".")[2] for name in item.defines]
    return sorted(names, key=lambda name: last_position.get(name, -1), reverse=True)


def _definition_line(lines: list[str], names: list[str]) -> int:
    """Return the line that defines the first of these names that is defined at all, or 0."""
    for name in names:
        pattern = re.compile(rf"\s*(def|class) {name}\b|{name}\b[\w, ]*=")
        found = [n for n, line in enumerate(lines, 1) if name in line and pattern.match(line)]
        if found:
            return found[-1]
    return 0


def _cell_at(lines: list[str], line: int) -> tuple[int, int]:
    """Return the first and last line of the notebook cell that holds a line."""
    starts = [number for number, text in enumerate(lines, 1) if text.startswith(CELL)]
    if not starts:
        return _function_at(lines, line)
    own_start = max((start for start in starts if start < line), default=0)
    next_start = min((start for start in starts if start > line), default=len(lines))
    return own_start + 1, next_start - 1


def _function_at(lines: list[str], line: int) -> tuple[int, int]:
    """Return the first and last line of the function that holds a line, or else its neighbours.

    It goes by indentation, because the file may have a syntax error.
    """
    least_indentation = _indentation(lines[line - 1]) + 1  # the line itself may be the `def`
    for number in range(line, 0, -1):
        text = lines[number - 1]
        indentation = _indentation(text)
        if indentation < least_indentation:
            if text.lstrip().startswith("def "):
                return number, max(_end_of_function(lines, number), line)
            least_indentation = indentation
    return max(1, line - 2), min(len(lines), line + 2)


def _end_of_function(lines: list[str], first: int) -> int:
    """Return the last line of code in the function that begins on line `first`."""
    own_indentation = _indentation(lines[first - 1])
    last = first
    for number in range(first + 1, len(lines) + 1):
        indentation = _indentation(lines[number - 1])
        if indentation <= own_indentation:
            break
        if indentation != math.inf:
            last = number
    return last


def _indentation(text: str) -> float:
    """Return a line's indentation. It is infinite for a line that cannot end a block."""
    code = text.lstrip()
    if not code or code.startswith(("#", ")")):
        return math.inf
    return len(text) - len(code)


def _without_docstring(lines: list[str], first: int, last: int, keep: int) -> list[int]:
    """Return the line numbers from `first` to `last`, without docstrings but with line `keep`.

    Students have read the task already, and it would push their own code off the screen.
    """
    numbers = []
    is_open = False  # whether a docstring has begun and not ended
    for number in range(first, last + 1):
        text = lines[number - 1]
        in_docstring = is_open or bool(DOCSTRING.match(text))
        if in_docstring and text.count('"""') % 2 == 1:
            is_open = not is_open
        if not in_docstring or number == keep:
            numbers.append(number)
    return numbers
