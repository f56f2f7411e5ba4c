"""The parts of a student's code and values that a page shows."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from markupsafe import Markup

from autograder.harness.checking.results import Problem
from autograder.harness.frontends import direction
from autograder.harness.notebook import CELL, is_notebook, place
from autograder.harness.spec import Item

MAX_LINES = 45
QUOTED_CODE = re.compile(r"`([^`\n]{1,200})`")
DOCSTRING = re.compile(r'\s*r?"""')


class Line(NamedTuple):
    number: int | None  # None where lines are left out
    text: str
    marked: bool = False


class Excerpt(NamedTuple):
    title: str
    lines: list[Line]


def isolate(text: str) -> Markup:
    """Escaped, with each right-to-left phrase kept from reordering the code around it."""
    return Markup(direction.as_html(text))


def with_code(text: str) -> Markup:
    """A message, with what it puts between backticks set as code."""
    parts = [isolate(part) for part in QUOTED_CODE.split(text)]
    parts[1::2] = [Markup("<code>{}</code>").format(part) for part in parts[1::2]]
    return Markup().join(parts)


def against(text: str, other: str) -> Markup:
    """`text`, with the word marked at which it first departs from `other`."""
    same = len(os.path.commonprefix([text, other]))
    if not same or not other or text[0] not in "[({" or text[0] != other[0]:
        return isolate(text)
    start = max(text.rfind(mark, 0, same) for mark in " [({") + 1
    end = same + len(re.split(r"[,\])}]", text[same:], maxsplit=1)[0] or " ")
    parts = map(isolate, (text[:start], text[start:end], text[end:]))
    return Markup("{}<mark>{}</mark>{}").format(*parts)


def excerpt(item: Item, problem: Problem, sources: dict[str, str]) -> Excerpt | None:
    """The function or cell in which the error arose, or else the one that was called."""
    error = problem.error
    file, line = (error.file, error.line) if error and error.file in sources else (item.file, 0)
    lines = sources.get(file, "").split("\n")
    words = re.findall(r"\w+", " ".join(problem.calls))
    latest = {word: position for position, word in enumerate(words)}
    names = sorted((n.rpartition(".")[2] for n in item.defines), key=lambda n: -latest.get(n, -1))
    anchor = line if 0 < line <= len(lines) else _definition(lines, names)
    if not anchor:
        return None
    first, last = _cell(lines, anchor) if is_notebook(file) else _function(lines, anchor)
    offset = first - 1 if is_notebook(file) and lines[first - 2].startswith(CELL) else 0
    numbers = [
        n for n in _without_docstring(lines, first, last, line) if abs(n - anchor) < MAX_LINES
    ]
    title = place(file, line or anchor, sources[file])
    return Excerpt(title, listing(lines, numbers, {line}, offset))


def listing(
    lines: list[str], numbers: list[int], marked: Collection[int], offset: int = 0
) -> list[Line]:
    shown: list[Line] = []
    for before, number in zip([0, *numbers], numbers, strict=False):
        if shown and any(text.strip() for text in lines[before : number - 1]):
            shown.append(Line(None, "…"))
        shown.append(Line(number - offset, lines[number - 1][:300], number in marked))
    return shown


def _definition(lines: list[str], names: list[str]) -> int:
    for name in names:
        pattern = re.compile(rf"\s*(def|class) {name}\b|{name}\b[\w, ]*=")
        found = [n for n, line in enumerate(lines, 1) if name in line and pattern.match(line)]
        if found:
            return found[-1]
    return 0


def _cell(lines: list[str], line: int) -> tuple[int, int]:
    starts = [number for number, text in enumerate(lines, 1) if text.startswith(CELL)]
    if not starts:
        return _function(lines, line)
    end = min((start for start in starts if start > line), default=len(lines))
    return max((start for start in starts if start < line), default=0) + 1, end - 1


def _function(lines: list[str], line: int) -> tuple[int, int]:
    def depth(number: int) -> int:
        text = lines[number - 1]
        is_code = text.strip() and text.lstrip()[0] not in "#)"
        return len(text) - len(text.lstrip()) if is_code else 999

    inner = depth(line) + 1
    for first in range(line, 0, -1):
        if depth(first) < inner and lines[first - 1].lstrip().startswith("def "):
            after = (n for n in range(first + 1, len(lines) + 1) if depth(n) <= depth(first))
            last = next(after, len(lines) + 1) - 1
            while depth(last) == 999 and last > line:
                last -= 1
            return first, max(last, line)
        inner = min(inner, depth(first))
    return max(1, line - 2), min(len(lines), line + 2)


def _without_docstring(lines: list[str], first: int, last: int, keep: int) -> list[int]:
    """Students have read the task already, and it would push their own code off the screen."""
    numbers, inside = [], False
    for number in range(first, last + 1):
        text = lines[number - 1]
        in_docstring = inside or bool(DOCSTRING.match(text))
        inside ^= in_docstring and text.count('"""') % 2 == 1
        if not in_docstring or number == keep:
            numbers.append(number)
    return numbers
