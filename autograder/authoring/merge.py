"""Joins a teacher's changes to a text with the kit's changes to the same text."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

YOURS, BEFORE, KITS, END = "<<<<<<< yours", "||||||| before", "=======", ">>>>>>> the kit's"
OPEN_CONFLICT = re.compile(r"(?m)^(?:<{7}|\|{7}|>{7})(?: |$)")


class Change(NamedTuple):
    """These lines take the place of `base[start:end]`."""

    start: int
    end: int
    lines: tuple[str, ...]


def merge(base: str, yours: str, kits: str) -> str:
    """Both sets of changes. Where they meet, all three versions stand between conflict marks.

    Unlike in git, changes to neighbouring lines do not conflict: a rubric has one fact a line.
    """
    lines = _lines(base)
    own, new = _changes(lines, _lines(yours)), _changes(lines, _lines(kits))
    merged, position = [], 0
    for group in _groups(sorted(own | new)):
        start, end = group[0].start, max(change.end for change in group)
        before = lines[start:end]
        first, second = (_applied(before, start, side.intersection(group)) for side in (own, new))
        merged += lines[position:start]
        if first == before:
            merged += second
        elif second in (before, first):
            merged += first
        else:
            merged.append(conflict("".join(before), "".join(first), "".join(second)))
        position = end
    return "".join(merged + lines[position:])


def conflict(base: str, yours: str, kits: str) -> str:
    base, yours, kits = ("".join(_lines(text)) for text in (base, yours, kits))
    return f"{YOURS}\n{yours}{BEFORE}\n{base}{KITS}\n{kits}{END}\n"


def _lines(text: str) -> list[str]:
    """Each with a line end, which an editor may have left off the last."""
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _changes(base: list[str], changed: list[str]) -> set[Change]:
    steps = SequenceMatcher(None, base, changed, autojunk=False).get_opcodes()
    return {
        Change(start, end, tuple(changed[first:last]))
        for kind, start, end, first, last in steps
        if kind != "equal"
    }


def _groups(changes: list[Change]) -> list[list[Change]]:
    groups: list[list[Change]] = []
    for change in changes:
        if groups and any(_meet(earlier, change) for earlier in groups[-1]):
            groups[-1].append(change)
        else:
            groups.append([change])
    return groups


def _meet(earlier: Change, later: Change) -> bool:
    """Whether they change the same line, or one adds lines where the other adds or removes some."""
    if later.start != earlier.end:
        return later.start < earlier.end
    is_adding = earlier.start == earlier.end or later.start == later.end
    both_add = earlier.start == later.end
    return both_add or (is_adding and not (earlier.lines and later.lines))


def _applied(lines: list[str], offset: int, changes: set[Change]) -> list[str]:
    lines = lines.copy()
    for change in sorted(changes, reverse=True):
        lines[change.start - offset : change.end - offset] = change.lines
    return lines
