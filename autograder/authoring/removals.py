"""Checks that every item has had its solution taken out of the handout."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from autograder.authoring.markers import parse, reference_line
from autograder.authoring.sections import HEADING, markdown_lines
from autograder.authoring.stubs import Region, regions
from autograder.harness.notebook import is_notebook
from autograder.harness.outline import Outline, free_names
from autograder.harness.spec import Item, Spec, is_code
from autograder.intake.programs import Program

ADVICE = "Put its solution between `### BEGIN SOLUTION` and `### END SOLUTION`."
NUMBERED = re.compile(r"(?i)(\**)(?:q|question |task |part |exercise |problem )?\d+[a-z]?[.):]")
QUESTION = re.compile(r"(?i)\d|\?|\bquestion\b")  # in a heading; points are digits too


class Part(NamedTuple):
    """A heading or a numbered paragraph, with the text below it."""

    style: str  # its heading marks, or "1." after any stars
    first: int  # line numbers
    last: int


def nothing_removed(file: str, reference: str, stub: str, spec: Spec) -> Iterator[str]:
    """Yield a message for each item of one file whose solution is still in the handout.

    `stub` is the file's text in the handout. For a notebook, it is the code.
    """
    items = [item for item in spec.items if item.file == file]
    written = [item for item in items if _is_written_answer(item)]
    lines = reference.split("\n")
    found = [region for region in regions(reference, file, spec) if not _is_empty(region, lines)]
    if is_code(file):
        coded = [item for item in items if item not in written]
        yield from _unchanged_code(file, reference, stub, coded)
        answers = [region for region in found if _may_be_answer(region, reference, items)]
    else:
        answers = found
        if items and not written and not found:
            yield f"{file}: nothing was removed for {items[0].id}. {ADVICE}"
    if len(answers) < len(written):
        ids = ", ".join(item.id for item in written)
        yield (
            f"{file}: the written items ({ids}) need a solution region each, but there are "
            f"{len(answers)}. Put each model answer, or a marking note, in a region of its own."
        )
    if written and (is_notebook(file) or not is_code(file)):
        yield from _questions_without_region(file, markdown_lines(lines, file), found, written)


def _is_written_answer(item: Item) -> bool:
    defines_code = bool(item.defines) and is_code(item.file)
    return item.manual and not defines_code


def _is_empty(region: Region, lines: list[str]) -> bool:
    return not "".join(_inside(region, lines)).strip(" #")


def _inside(region: Region, lines: list[str]) -> list[str]:
    return lines[region.begin : region.end - 1]


def _unchanged_code(file: str, reference: str, stub: str, items: list[Item]) -> Iterator[str]:
    """Report each item whose statements are all still in the stub. This trusts no marker."""
    whole = Outline(parse(reference, file).body)
    try:
        handed_out = Outline(ast.parse(stub).body)
    except SyntaxError as error:
        yield f"{file}: the stub is not valid Python ({error.msg}). Mark whole statements."
        return
    for item in items:
        if not item.defines and _statements(whole.body) <= _statements(handed_out.body):
            yield f"{file}: nothing was removed for {item.id}. {ADVICE}"
        for name in item.defines:
            nodes = whole.about.get(name, [])
            if nodes and _statements(nodes) <= _statements(handed_out.about.get(name, [])):
                where = reference_line(file, nodes[0].lineno)
                yield f"{where}: nothing was removed from {name}, of the item {item.id}. {ADVICE}"


def _statements(nodes: list[ast.stmt]) -> set[str]:
    """Return the simple statements within some code, without docstrings and imports."""
    found = set()
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        does_nothing = isinstance(node, ast.Import | ast.ImportFrom | ast.Pass)
        is_compound = hasattr(node, "body") or hasattr(node, "cases")
        if isinstance(node, ast.stmt) and not (is_text or does_nothing or is_compound):
            found.add(ast.dump(node))
    return found


def _may_be_answer(region: Region, reference: str, items: list[Item]) -> bool:
    """Return whether a region of a code file can belong to a written item."""
    inside = [line.strip() for line in _inside(region, reference.split("\n")) if line.strip()]
    if region.is_prose or not Program("\n".join(inside)).lines:
        return True
    body = ast.parse(reference).body
    own = [node for node in body if region.overlaps(node)]
    names = Outline(own).about.keys()
    defined_by_items = {name.partition(".")[0] for item in items for name in item.defines}
    if defined_by_items.intersection(names):
        return False
    if not region.function and inside[0].startswith(("#", '"""', "'''")):
        return True
    # Code that a person marks, such as a plot, is code that nothing else needs.
    return not any(names & free_names(node) for node in body if node not in own)


def _questions_without_region(
    file: str, lines: list[str], found: list[Region], items: list[Item]
) -> Iterator[str]:
    """Report each question that has no region, although others in the same style have one.

    One item often has several questions, so counting the regions is not enough.
    """
    item_names = [name.lower() for item in items for name in (item.title, item.id)]
    by_style: dict[str, list[Part]] = defaultdict(list)
    for part in _parts(lines, found):
        by_style[part.style].append(part)
    for style, parts in by_style.items():
        unmarked = [part for part in parts if not _has_region(part, found)]
        marked_count = len(parts) - len(unmarked)
        if style.startswith("#"):
            is_style_of_questions = marked_count > 0
            # With a heading for each item, two regions under one heading do not excuse another.
            has_too_few_regions = len(parts) >= len(items) and marked_count < len(items)
        else:
            is_style_of_questions = marked_count >= len(unmarked)
            has_too_few_regions = False
        for part in unmarked:
            title = lines[part.first - 1].strip("#* ")
            asks_something = has_too_few_regions or QUESTION.search(title)
            is_question = is_style_of_questions and asks_something and not is_notebook(file)
            has_text = "".join(lines[part.first : part.last]).strip()
            if has_text and (is_question or title.lower() in item_names):
                where = reference_line(file, part.first)
                yield f"{where}: nothing was removed under `{title[:60]}`. {ADVICE}"


def _has_region(part: Part, found: list[Region]) -> bool:
    return any(part.first <= region.begin <= part.last for region in found)


def _parts(lines: list[str], found: list[Region]) -> Iterator[Part]:
    """Yield the parts of a text. Each ends where one of the same or a higher level begins."""
    starts: list[tuple[int, str]] = []
    in_code_block = False
    for number, line in enumerate(lines, 1):
        if any(region.begin <= number <= region.end for region in found):
            continue
        if line.startswith("```"):
            in_code_block = not in_code_block
        if in_code_block:
            continue
        heading, numbered = HEADING.match(line), NUMBERED.match(line)
        if heading and "SOLUTION" not in line:
            starts.append((number, heading[1]))
        elif numbered:
            starts.append((number, f"{numbered[1]}1."))
    for index, (first, style) in enumerate(starts):
        later = starts[index + 1 :]
        ends = (number - 1 for number, other in later if _depth(other) <= _depth(style))
        yield Part(style, first, next(ends, len(lines)))


def _depth(style: str) -> int:
    """Return 1 to 6 for a heading. Bold numbers come below those, and plain numbers last."""
    if style.startswith("#"):
        return len(style)
    return 7 if style.startswith("*") else 8
