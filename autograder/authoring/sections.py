"""Finds the parts of a text that belong to a rubric item: its section, and marked passages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from autograder.harness.spec import HOW_TO_DROP, Item, Spec, UsageError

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
    """A section ends at the next item, or at a heading that is not below its own."""
    starts = [(n, level, _item_of(lines[n], spec, file)) for n, level in _headings(lines)]
    found = []
    for index, (first, level, item) in enumerate(starts):
        ends = (n for n, other, owner in starts[index + 1 :] if other <= level or owner)
        if item:
            found.append(Section(item, first, next(ends, len(lines))))
    return found


def loose_headings(lines: list[str], spec: Spec, file: str) -> list[str]:
    """The headings that state points but name no item, so that nothing keeps them right."""
    headings = (lines[number] for number, _ in _headings(lines))
    return [line for line in headings if POINTS.search(line) and not _item_of(line, spec, file)]


def with_points(heading: str, item: Item) -> str:
    """The heading with the points that the item has now."""
    says_bonus = "bonus" in POINTS.sub("", heading).lower()
    kind = "bonus " if item.bonus and not says_bonus else ""
    unit = "point" if item.points == 1 else "points"
    return POINTS.sub(f"{item.points:g} {kind}{unit}", heading, count=1)


def as_dropped(heading: str) -> str:
    """The heading without its points and its test."""
    heading = TEST_OPTION.sub("", ITEM_MARK.sub("", heading))
    return POINTS.sub("not graded", heading).replace(", marked by a person", "")


def passages(text: str, spec: Spec, file: str) -> list[re.Match[str]]:
    """Each `<!-- if ID -->...<!-- /if -->`. Raises UsageError for one that is not well made."""
    found = list(PASSAGE.finditer(text))
    if len(PASSAGE_MARK.findall(text)) != 2 * len(found):
        raise UsageError(f"{file}: close each <!-- if ID --> with <!-- /if --> before the next.")
    for match in found:
        if match[1] not in [item.id for item in spec.all_items]:
            raise UsageError(f"{file}: <!-- if {match[1]} --> names no item. {HOW_TO_DROP}")
    return found


def without_marks(text: str) -> str:
    """The text as students get it. A mark that stands alone on its line takes the line along."""
    text = re.sub(rf"(?m)^[ \t]*(?:# )?{PASSAGE_MARK.pattern}[ \t]*\n", "", text)
    return ITEM_MARK.sub("", PASSAGE_MARK.sub("", text))


def text_cells(lines: list[str]) -> list[str]:
    """A notebook's source line for line, with its text as Markdown and its code left blank."""
    found, is_text = [], False
    for line in lines:
        if line.startswith("# %%"):
            is_text, line = "[markdown]" in line, ""
        found.append(re.sub(r"^# ?", "", line) if is_text else "")
    return found


def _headings(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The index and the level of each heading."""
    in_code_block = False
    for number, line in enumerate(lines):
        in_code_block ^= line.startswith("```")
        if (heading := HEADING.match(line)) and not in_code_block and "SOLUTION" not in line:
            yield number, len(heading[1])


def _item_of(heading: str, spec: Spec, file: str) -> Item | None:
    named = ITEM_MARK.search(heading) or (POINTS.search(heading) and TEST_OPTION.search(heading))
    if not named:
        return None
    items = {item.test: item for item in spec.all_items} | {i.id: i for i in spec.all_items}
    if named[1] not in items:
        raise UsageError(f"{file}: the heading `{heading}` names no item. {HOW_TO_DROP}")
    return items[named[1]]
