"""The marked reference as the assignment is now set: with its points, and without dropped work."""

import re
from itertools import groupby

from autograder.authoring.dropped import Dropped, Fate, prose_of, read_dropped
from autograder.authoring.markers import spans
from autograder.authoring.sections import PASSAGE, as_dropped, passages, sections, with_points
from autograder.course import Assignment
from autograder.harness.notebook import is_notebook

EMPTY_CELL = re.compile(r"(?m)^# %%.*\n\s*?(?=^# %%|\Z)")


def as_set(assignment: Assignment) -> dict[str, str]:
    """What stubs are made from. Grading uses the whole reference."""
    dropped = read_dropped(assignment)
    found = {}
    for file, source in assignment.reference().items():
        passages(source, assignment.spec, file)
        if dropped.fates:
            found[file] = _without_dropped(file, dropped)
        else:
            found[file] = "\n".join(_with_headings(source.split("\n"), file, dropped))
    return found


def _with_headings(lines: list[str], file: str, dropped: Dropped) -> list[str]:
    """One entry for each line. A dropped item's heading has the notice for students with it."""
    lines = lines.copy()
    for item, first, _ in sections(prose_of(lines, file), dropped.spec, file):
        if item.dropped:
            gap = "\n#\n# " if is_notebook(file) else "\n\n"
            fate = dropped.fates[item.id]
            ending = "\n" if fate is Fate.REMOVED else ""  # the blank line went with the section
            lines[first] = as_dropped(lines[first]) + gap + fate.value + ending
        else:
            lines[first] = with_points(lines[first], item)
    return lines


def _without_dropped(file: str, dropped: Dropped) -> str:
    source = dropped.sources[file]
    lines: list[str | None] = [*_with_headings(source.split("\n"), file, dropped)]
    removed = {number for name, number in dropped.removed_lines() if name == file}
    given = {number for name, number in dropped.given_lines() if name == file}
    for span in spans(source, file):
        inside = range(span.begin + 1, span.end)
        if not (removed | given).isdisjoint(inside):
            _mark_again(lines, inside, removed, given)
            removed |= {span.begin, span.end}
    text = "\n".join(
        line for number, line in enumerate(lines, 1) if number not in removed and line is not None
    )
    gone = [item.id for item in dropped.items(Fate.REMOVED)]
    text = PASSAGE.sub(lambda passage: "" if passage[1] in gone else passage[0], text)
    text = text.rstrip("\n") + "\n"
    return EMPTY_CELL.sub("", text) if is_notebook(file) else text


def _mark_again(lines: list[str | None], inside: range, removed: set[int], given: set[int]) -> None:
    """Put a region's markers around each stretch of it that stays secret."""
    begin, end = lines[inside.start - 2], lines[inside.stop - 1]
    staying = (number for number in inside if number not in removed)
    for is_given, group in groupby(staying, key=given.__contains__):
        if is_given:
            continue
        indices = [number - 1 for number in group]
        texts = [str(lines[index]).strip() for index in indices]
        if any(text and not text.startswith("#") for text in texts):
            lines[indices[0]] = f"{begin}\n{lines[indices[0]]}"
            lines[indices[-1]] = f"{lines[indices[-1]]}\n{end}"
            continue
        for index, text in zip(indices, texts, strict=True):
            if text:  # a comment may be a model answer
                lines[index] = None
