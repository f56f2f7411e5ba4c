"""Merges a teacher's changes to a text with the kit's changes to the same text."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

YOURS, BEFORE, KITS, END = "<<<<<<< yours", "||||||| before", "=======", ">>>>>>> the kit's"
OPEN_CONFLICT = re.compile(r"(?m)^(?:<{7}|\|{7}|>{7})(?: |$)")


class Change(NamedTuple):
    """A replacement of `base[start:end]` by `lines`."""

    start: int
    end: int
    lines: tuple[str, ...]

    @property
    def is_insertion(self) -> bool:
        return self.start == self.end

    @property
    def is_deletion(self) -> bool:
        return not self.lines


def merge(base: str, yours: str, kits: str) -> str:
    """Return `base` with both sets of changes. A conflict shows all three versions, as in git.

    Unlike in git, changes to neighbouring lines do not conflict, because each line of a rubric
    is a separate setting.
    """
    lines = _lines(base)
    your_changes = _changes(lines, _lines(yours))
    kit_changes = _changes(lines, _lines(kits))
    merged, position = [], 0
    for group in _groups(sorted(your_changes | kit_changes)):
        start, end = group[0].start, max(change.end for change in group)
        before = lines[start:end]
        your_lines = _applied(before, start, your_changes.intersection(group))
        kit_lines = _applied(before, start, kit_changes.intersection(group))
        merged += lines[position:start]
        if your_lines == before:
            merged += kit_lines
        elif kit_lines in (before, your_lines):
            merged += your_lines
        else:
            merged.append(conflict("".join(before), "".join(your_lines), "".join(kit_lines)))
        position = end
    return "".join(merged + lines[position:])


def conflict(base: str, yours: str, kits: str) -> str:
    """Return the three versions of a text between conflict markers."""
    base, yours, kits = ("".join(_lines(text)) for text in (base, yours, kits))
    return f"{YOURS}\n{yours}{BEFORE}\n{base}{KITS}\n{kits}{END}\n"


def _lines(text: str) -> list[str]:
    """Split a text into lines that all end in a newline, even if the text does not."""
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _changes(base: list[str], changed: list[str]) -> set[Change]:
    steps = SequenceMatcher(None, base, changed, autojunk=False).get_opcodes()
    return {
        Change(start, end, tuple(changed[first:last]))
        for kind, start, end, first, last in steps
        if kind != "equal"
    }


def _groups(changes: list[Change]) -> list[list[Change]]:
    """Split sorted changes into groups of changes that overlap."""
    groups: list[list[Change]] = []
    for change in changes:
        if groups and any(_overlap(earlier, change) for earlier in groups[-1]):
            groups[-1].append(change)
        else:
            groups.append([change])
    return groups


def _overlap(earlier: Change, later: Change) -> bool:
    """Return whether both change one line, or one inserts where the other inserts or deletes."""
    if later.start != earlier.end:
        return later.start < earlier.end
    if earlier.is_insertion and later.is_insertion:
        return True
    has_insertion = earlier.is_insertion or later.is_insertion
    has_deletion = earlier.is_deletion or later.is_deletion
    return has_insertion and has_deletion


def _applied(lines: list[str], offset: int, changes: set[Change]) -> list[str]:
    lines = lines.copy()
    for change in sorted(changes, reverse=True):
        lines[change.start - offset : change.end - offset] = change.lines
    return lines
