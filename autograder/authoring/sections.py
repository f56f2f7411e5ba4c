"""Finds the parts of a text that belong to a rubric item: its section, and marked passages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from autograder.harness.notebook import is_notebook
from autograder.harness.spec import HOW_TO_DROP, Item, Spec, UsageError, is_code

HEADING = re.compile(r"(#{1,6}) +(.*)")
POINTS = re.compile(r"\+?\b\d+(?:[.,]\d+)? (?:bonus )?points?\b")
ITEM_MARK = re.compile(r" *<!-- *item +(\S+) *-->")
TEST_OPTION = re.compile(r",? *`?(?:python test\.py )?--test (\w+)`?")
PASSAGE = re.compile(r"(?s)<!-- *if +(\w+) *-->(.*?)<!-- */if *-->")
PASSAGE_MARK = re.compile(r"<!-- *(?:if +\w+|/if) *-->")


class Section(NamedTuple):
    """An item's heading and the text below it, as indices of lines."""

    item: Item
    first: int
    end: int  # the first line after it


def sections(lines: list[str], spec: Spec, file: str) -> list[Section]:
    """Return the items' sections. Each ends at the next item, or a heading that is not below it."""
    starts = [(at, level, _item_of(lines[at], spec, file)) for at, level in _headings(lines)]
    found = []
    for index, (first, level, item) in enumerate(starts):
        if not item:
            continue
        end = len(lines)
        for later_first, later_level, later_item in starts[index + 1 :]:
            if later_item or later_level <= level:
                end = later_first
                break
        found.append(Section(item, first, end))
    return found


def headings_without_item(lines: list[str], spec: Spec, file: str) -> list[str]:
    """Return the headings that state points but name no item. `sync` cannot update those."""
    headings = (lines[number] for number, _ in _headings(lines))
    return [line for line in headings if POINTS.search(line) and not _item_of(line, spec, file)]


def with_points(heading: str, item: Item) -> str:
    """Return the heading with the points that the item has now."""
    says_bonus = "bonus" in POINTS.sub("", heading).lower()
    kind = "bonus " if item.bonus and not says_bonus else ""
    unit = "point" if item.points == 1 else "points"
    return POINTS.sub(f"{item.points:g} {kind}{unit}", heading, count=1)


def as_dropped(heading: str) -> str:
    """Return the heading without its points and its test command."""
    heading = TEST_OPTION.sub("", ITEM_MARK.sub("", heading))
    return POINTS.sub("not graded", heading).replace(", marked by a person", "")


def passages(text: str, spec: Spec, file: str) -> list[re.Match[str]]:
    """Find each `<!-- if ID -->...<!-- /if -->`. Raises UsageError if one is badly marked."""
    found = list(PASSAGE.finditer(text))
    if len(PASSAGE_MARK.findall(text)) != 2 * len(found):
        raise UsageError(f"{file}: close each <!-- if ID --> with <!-- /if --> before the next.")
    for match in found:
        if match[1] not in [item.id for item in spec.all_items]:
            raise UsageError(f"{file}: <!-- if {match[1]} --> names no item. {HOW_TO_DROP}")
    return found


def without_marks(text: str) -> str:
    """Remove the `item` and `if` comments. If one is alone on its line, remove the line too."""
    text = re.sub(rf"(?m)^[ \t]*(?:# )?{PASSAGE_MARK.pattern}[ \t]*\n", "", text)
    return ITEM_MARK.sub("", PASSAGE_MARK.sub("", text))


def markdown_lines(lines: list[str], file: str) -> list[str]:
    """Return the lines of a reference file as Markdown, with each line of code left blank."""
    if not is_code(file):
        return lines
    found = []
    in_text_cell = False
    for line in lines:
        if is_notebook(file) and line.startswith("# %%"):
            in_text_cell = "[markdown]" in line
            found.append("")
        elif in_text_cell:
            found.append(re.sub(r"^# ?", "", line))
        else:
            found.append("")
    return found


def _headings(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the index and the level of each heading."""
    in_code_block = False
    for number, line in enumerate(lines):
        if line.startswith("```"):
            in_code_block = not in_code_block
        heading = HEADING.match(line)
        if heading and not in_code_block and "SOLUTION" not in line:
            yield number, len(heading[1])


def _item_of(heading: str, spec: Spec, file: str) -> Item | None:
    named = ITEM_MARK.search(heading)
    if not named and POINTS.search(heading):
        named = TEST_OPTION.search(heading)
    if not named:
        return None
    items = {item.test: item for item in spec.all_items} | {i.id: i for i in spec.all_items}
    if named[1] not in items:
        raise UsageError(f"{file}: the heading `{heading}` names no item. {HOW_TO_DROP}")
    return items[named[1]]
