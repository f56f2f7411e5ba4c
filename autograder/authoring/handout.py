"""Keeps a handout's README up to date with its rubric and with the course's rules.

The README is edited in place, so each change made here must be reversible. The text of a dropped
item therefore stays in a comment, which is removed only from the students' copy.
"""

import re

from autograder.authoring.dropped import Dropped, Treatment, read_dropped
from autograder.authoring.sections import (
    PASSAGE,
    as_dropped,
    passages,
    sections,
    with_points,
    without_marks,
)
from autograder.course import Assignment, Course
from autograder.files import decode_text
from autograder.harness.spec import Spec, UsageError

RULES_FILE = "rules.md"
RUBRIC = re.compile(r"(?s)<!-- rubric -->.*?<!-- /rubric -->")
RULES = re.compile(r"(?s)<!-- rules -->.*?<!-- /rules -->")
NO_RULES = "<!-- rules -->\n<!-- /rules -->"
HIDDEN = re.compile(r"(?s)<!-- dropped:(.*?):dropped -->")
NOTICE = re.compile(r"(?s)\n<!-- notice -->\n(.*?)\n<!-- /notice -->")
COMMENT_END, ESCAPED_END = "-->", "-- >>"
DELETED = "\0"  # shows where text was deleted; no README holds this character


def readme(assignment: Assignment) -> str:
    """Return the README as `sync` writes it."""
    path = assignment.folder / "README.md"
    text = without_generated_text(decode_text(path.read_bytes()) if path.exists() else "")
    if len(RUBRIC.findall(text)) != 1:
        raise UsageError(f"{path} needs <!-- rubric --> and <!-- /rubric -->, once each.")
    dropped = read_dropped(assignment)
    passages(text, assignment.spec, str(path))  # raises an error if one is badly marked
    text = _with_sections(text, dropped, str(path))
    removed_ids = [item.id for item in dropped.items(Treatment.REMOVED)]

    def hide_if_removed(passage: re.Match[str]) -> str:
        return _hidden(passage[0]) if passage[1] in removed_ids else passage[0]

    text = PASSAGE.sub(hide_if_removed, text)
    table = f"<!-- rubric -->\n{_rubric(assignment.spec)}\n<!-- /rubric -->"
    return _with_rules(RUBRIC.sub(lambda _: table, text), course_rules(assignment.course))


def without_generated_text(text: str) -> str:
    """Return a README as its author wrote it, before `sync` added or hid anything."""
    text = NOTICE.sub("", RULES.sub(NO_RULES, text))
    text = HIDDEN.sub(lambda hidden: hidden[1].replace(ESCAPED_END, COMMENT_END), text)
    return RUBRIC.sub("<!-- rubric -->\n<!-- /rubric -->", text)


def for_students(text: str) -> str:
    """Return a README without the text of dropped items, and without the kit's comments."""
    text = HIDDEN.sub(DELETED, text)
    text = re.sub(f"(?m)^{DELETED}\n", "", text)  # leave no empty line behind
    text = text.replace(DELETED, "")
    text = re.sub(r"(?m)^<!-- /?(?:rubric|rules|notice) -->\n", "", text)
    return re.sub(r"\n{3,}(?=#)", "\n\n", without_marks(text))


def course_rules(course: Course) -> str:
    """Return the text of rules.md, without comments."""
    path = course.root / RULES_FILE
    text = decode_text(path.read_bytes()) if path.exists() else ""
    return re.sub(r"(?s)<!--.*?-->", "", text).strip()


def _with_sections(text: str, dropped: Dropped, file: str) -> str:
    """Update the points in the headings, and put a notice under the heading of a dropped item."""
    lines = text.split("\n")
    for item, first, end in reversed(sections(lines, dropped.spec, file)):
        lines[first] = with_points(lines[first], item)
        if not item.dropped:
            continue
        treatment = dropped.treatments[item.id]
        section = "\n".join(lines[first:end])
        # What `sync` fills in is not part of the item, even if it stands under its heading.
        own_text = re.split(r"(?m)^<!-- (?:rubric|rules) -->", section)[0].rstrip("\n")
        to_hide = own_text if treatment is Treatment.REMOVED else lines[first]
        heading = as_dropped(lines[first])
        notice = f"<!-- notice -->\n{heading}\n\n**{treatment.value}**\n<!-- /notice -->"
        lines[first:end] = [f"{_hidden(to_hide)}\n{notice}{section.removeprefix(to_hide)}"]
    return "\n".join(lines)


def _hidden(text: str) -> str:
    return f"<!-- dropped:{text.replace(COMMENT_END, ESCAPED_END)}:dropped -->"


def _with_rules(text: str, rules: str) -> str:
    if not rules:
        return text
    if not RULES.search(text):
        text = f"{text.rstrip()}\n\n{NO_RULES}\n"
    heading = "" if rules.startswith("#") else "## Course rules\n\n"
    return RULES.sub(lambda _: f"<!-- rules -->\n{heading}{rules}\n<!-- /rules -->", text)


def _rubric(spec: Spec) -> str:
    rows = ["| Item | Task | Points | Check it with |", "|---|---|--:|---|"]
    for item in spec.items:
        how = "Marked by a person" if item.manual else f"`python test.py --test {item.test}`"
        points = f"+{item.points:g}" if item.bonus else f"{item.points:g}"
        rows.append(f"| `{item.id}` | {item.title} | {points} | {how} |")
    return "\n".join([*rows, f"| | **Total** | **{spec.sum_of_items:g}** | |"])
