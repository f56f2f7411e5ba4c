"""The reference as it is assigned now: with the current points, and without dropped items."""

import re
from itertools import groupby

from autograder.authoring.dropped import Dropped, Treatment, read_dropped
from autograder.authoring.markers import Span, spans
from autograder.authoring.sections import (
    PASSAGE,
    as_dropped,
    markdown_lines,
    passages,
    sections,
    with_points,
)
from autograder.course import Assignment
from autograder.harness.notebook import is_notebook

EMPTY_CELL = re.compile(r"(?m)^# %%.*\n\s*?(?=^# %%|\Z)")


def assigned_reference(assignment: Assignment) -> dict[str, str]:
    """Return the files from which the stubs are made. Grading uses the whole reference instead."""
    dropped = read_dropped(assignment)
    found = {}
    for file, source in assignment.reference().items():
        passages(source, assignment.spec, file)  # raises an error if one is badly marked
        if dropped.treatments:
            found[file] = _without_dropped(file, dropped)
        else:
            found[file] = "\n".join(_with_current_headings(source.split("\n"), file, dropped))
    return found


def _with_current_headings(lines: list[str], file: str, dropped: Dropped) -> list[str]:
    """Return the lines with each item's heading brought up to date.

    The notice for a dropped item is added to its heading's entry, so no line number changes.
    """
    lines = lines.copy()
    for item, first, _ in sections(markdown_lines(lines, file), dropped.spec, file):
        if item.dropped:
            gap = "\n#\n# " if is_notebook(file) else "\n\n"
            treatment = dropped.treatments[item.id]
            lines[first] = as_dropped(lines[first]) + gap + treatment.value
            if treatment is Treatment.REMOVED:
                lines[first] += "\n"  # replaces the blank line at the end of the removed section
        else:
            lines[first] = with_points(lines[first], item)
    return lines


def _without_dropped(file: str, dropped: Dropped) -> str:
    source = dropped.sources[file]
    lines = dict(enumerate(_with_current_headings(source.split("\n"), file, dropped), 1))
    removed = {number for name, number in dropped.removed_lines() if name == file}
    given = {number for name, number in dropped.given_lines() if name == file}
    for span in spans(source, file):
        if not (removed | given).isdisjoint(range(span.begin + 1, span.end)):
            _move_markers(lines, span, removed, given)
    text = "\n".join(line for number, line in lines.items() if number not in removed)
    removed_ids = [item.id for item in dropped.items(Treatment.REMOVED)]
    text = PASSAGE.sub(lambda passage: "" if passage[1] in removed_ids else passage[0], text)
    text = text.rstrip("\n") + "\n"
    return EMPTY_CELL.sub("", text) if is_notebook(file) else text


def _move_markers(lines: dict[int, str], span: Span, removed: set[int], given: set[int]) -> None:
    """Replace a region's markers by a pair around each part of it that stays secret."""
    begin_marker, end_marker = lines.pop(span.begin), lines.pop(span.end)
    remaining = [number for number in range(span.begin + 1, span.end) if number not in removed]
    for is_given, group in groupby(remaining, key=lambda number: number in given):
        if is_given:
            continue
        numbers = list(group)
        not_blank = [number for number in numbers if lines[number].strip()]
        if all(lines[number].strip().startswith("#") for number in not_blank):
            for number in not_blank:
                del lines[number]  # a comment may be a model answer
        else:
            first, last = numbers[0], numbers[-1]
            lines[first] = f"{begin_marker}\n{lines[first]}"
            lines[last] = f"{lines[last]}\n{end_marker}"
