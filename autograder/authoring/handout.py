"""Keeps a handout's README in step with its rubric and with the course's rules.

The README is edited in place, so all that is done to it here can be undone: the text of a dropped
item stays in a comment, which only the students' copy lacks.
"""

import re

from autograder.authoring.dropped import Dropped, Fate, read_dropped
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


def readme(assignment: Assignment) -> str:
    """The README as `sync` writes it."""
    path = assignment.folder / "README.md"
    text = as_written(decode_text(path.read_bytes()) if path.exists() else "")
    if len(RUBRIC.findall(text)) != 1:
        raise UsageError(f"{path} needs <!-- rubric --> and <!-- /rubric -->, once each.")
    dropped = read_dropped(assignment)
    passages(text, assignment.spec, str(path))
    text = _with_sections(text, dropped, str(path))
    gone = [item.id for item in dropped.items(Fate.REMOVED)]
    text = PASSAGE.sub(lambda found: _hidden(found[0]) if found[1] in gone else found[0], text)
    table = f"<!-- rubric -->\n{_rubric(assignment.spec)}\n<!-- /rubric -->"
    return _with_rules(RUBRIC.sub(lambda _: table, text), course_rules(assignment.course))


def as_written(text: str) -> str:
    """A README without what `sync` has put in or hidden."""
    text = NOTICE.sub("", RULES.sub(NO_RULES, text))
    text = HIDDEN.sub(lambda hidden: hidden[1].replace(ESCAPED_END, COMMENT_END), text)
    return RUBRIC.sub("<!-- rubric -->\n<!-- /rubric -->", text)


def for_students(text: str) -> str:
    """A README without the text of dropped items, and without marks."""
    text = re.sub(r"(?m)^\0\n", "", HIDDEN.sub("\0", text)).replace("\0", "")
    text = re.sub(r"(?m)^<!-- /?(?:rubric|rules|notice) -->\n", "", text)
    return re.sub(r"\n{3,}(?=#)", "\n\n", without_marks(text))


def course_rules(course: Course) -> str:
    """What the teacher has written in rules.md, without comments."""
    path = course.root / RULES_FILE
    text = decode_text(path.read_bytes()) if path.exists() else ""
    return re.sub(r"(?s)<!--.*?-->", "", text).strip()


def _with_sections(text: str, dropped: Dropped, file: str) -> str:
    lines = text.split("\n")
    for item, first, end in reversed(sections(lines, dropped.spec, file)):
        lines[first] = with_points(lines[first], item)
        if not item.dropped:
            continue
        fate = dropped.fates[item.id]
        section = "\n".join(lines[first:end])
        # What `sync` fills in is not part of the item, even if it stands under its heading.
        shared = re.search(r"(?m)^<!-- (?:rubric|rules) -->", section)
        own = section[: shared.start() if shared else None].rstrip("\n")
        if fate is not Fate.REMOVED:
            own = lines[first]
        notice = (
            f"<!-- notice -->\n{as_dropped(lines[first])}\n\n**{fate.value}**\n<!-- /notice -->"
        )
        lines[first:end] = [f"{_hidden(own)}\n{notice}{section.removeprefix(own)}"]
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
