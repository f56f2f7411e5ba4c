"""Saves marks, comments on lines and the shared rubric. Nothing is overwritten unseen."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from autograder.files import digest
from autograder.harness.spec import UsageError
from autograder.policy.grades import Grade, Topic
from autograder.policy.marks import automatic_share
from autograder.store.records import DAYS_LATE, STYLE, TOTAL, CodeLine, Deduction, Mark
from autograder.workflows.live.state import ClassState

MAX_COMMENT = 10_000  # characters
MAX_DAYS_LATE = 1000


class Collision(UsageError):
    """Something was changed after the marker saw it. Nothing has been saved."""

    def __init__(self, message: str, seen: str | None = None) -> None:
        super().__init__(message)
        self.seen = seen  # sent in place of the old value, this saves it all the same


@dataclass(frozen=True)
class Verdict:
    """All that a marker says about one item."""

    points: float | None = None
    full: bool = False
    deductions: tuple[str, ...] = ()
    comment: str = ""


def new_entry(author: str) -> dict[str, Any]:
    """The fields that every new entry of a log starts with."""
    id = secrets.token_hex(6)
    return {"id": id, "action": id, "author": author, "time": datetime.now(UTC)}


def verdict_on(state: ClassState, grade: Grade, item: str) -> Verdict:
    """What the marks on an item say together, as a marker would enter it."""
    marks = state.marks_on(grade, item)
    comment = "\n".join(dict.fromkeys(mark.comment for mark in marks if mark.comment))
    deciding = [mark for mark in marks if mark.sets_points or mark.deductions]
    if not deciding:
        return Verdict(comment=comment)
    mark = deciding[-1]
    deductions = tuple(each.key for each in state.scorer.deductions_of(mark))
    # With no automatic score, a deduction implies full marks as the start. Taking it off
    # leaves the answer unmarked again.
    is_implied = bool(deductions) and state.scorer.automatic(grade, item) is None
    return Verdict(mark.points, mark.full and not is_implied, deductions, comment)


def seen_on(state: ClassState, grade: Grade, item: str) -> str:
    """A digest of all that a new mark on this item would be based on, or would replace."""
    ids = [mark.id for mark in state.marks_on(grade, item)]
    return digest([grade.version(item), str(automatic_share(grade.work, item)), *ids])[:12]


def save_marks(
    state: ClassState, author: str, item: str, seen: dict[Grade, str], verdict: Verdict
) -> bool:
    """Give one verdict to each student in `seen`. Returns whether that changed anything."""
    with state.store.marks.lock:
        state.catch_up()
        _check(state, item, verdict)
        if moved := [grade for grade in seen if seen[grade] != seen_on(state, grade, item)]:
            raise _collision(state, item, moved, is_group=len(seen) > 1)
        entry, marks = new_entry(author), []
        for number, grade in enumerate(seen):
            is_open = item in grade.doubts or (item == DAYS_LATE and Topic.TIME in grade.doubts)
            is_same = verdict == verdict_on(state, grade, item)
            if not is_same or (is_open and state.marks_on(grade, item)):
                own = entry | {"id": f"{entry['id']}-{number}"}
                marks.append(_mark(state, grade, item, verdict, own))
        state.store.marks.add(marks)
        state.catch_up()
    return bool(marks)


def comment_on_line(
    state: ClassState, author: str, grade: Grade, line: CodeLine, comment: str, seen: str
) -> None:
    """`seen` is the id of the comment that was there. An empty comment deletes it."""
    check_comment(comment)
    with state.store.marks.lock:
        state.catch_up()
        before = next((mark for mark in grade.line_comments if mark.on_line == line), None)
        if before and before.id != seen:
            message = f"{before.author} has commented on this line: “{before.comment}”"
            raise Collision(message, before.id)
        if comment != (before.comment if before else ""):
            mark = Mark(
                **new_entry(author),
                student=_stored_name(state, grade),
                item="",
                comment=comment,
                on_line=line,
                version=grade.version(""),
            )
            state.store.marks.add([mark])
            state.catch_up()


def save_deduction(
    state: ClassState,
    author: str,
    item: str,
    points: float,
    comment: str,
    *,
    key: str = "",
    seen: str = "",
    remove: bool = False,
) -> Deduction:
    """Add a line to the rubric. With `key`, change or remove one for everyone who has it."""
    if item in (TOTAL, DAYS_LATE):
        raise UsageError("Deductions go on an item or on style.")
    limit = state.scorer.maxima[TOTAL if item == STYLE else item]
    if abs(points) > limit:
        raise UsageError(f"A deduction here can be at most {limit:g} points.")
    if not comment:
        raise UsageError("Say what the deduction is for. Students will read it.")
    check_comment(comment)
    with state.store.rulings.lock:
        state.catch_up()
        rubric = {each.key: each for each in state.scorer.rulings.rubric(item)}
        if key and key not in rubric:
            raise Collision("Someone has removed this deduction.")
        if key and (now := rubric[key]).id != seen:
            raise Collision(f"{now.author} has changed this deduction to “{now.text}”.", now.id)
        for other in () if key else rubric.values():
            if (other.points, other.comment) == (points, comment):
                return other
        entry = new_entry(author)
        deduction = Deduction(
            **entry,
            key=key or entry["id"],
            item=item,
            points=points,
            comment=comment,
            is_removed=remove,
        )
        state.store.rulings.add([deduction])
        state.catch_up()
    return deduction


def describe(state: ClassState, mark: Mark) -> str:
    """A mark in a few words, for staff."""
    parts = ["full marks"] if mark.full and not mark.deductions else []
    if mark.points is not None:
        parts.append(f"{mark.points:g} {'days' if mark.item == DAYS_LATE else 'points'}")
    parts += [each.text for each in state.scorer.deductions_of(mark)]
    if mark.comment:
        parts.append(f"“{mark.comment}”")
    return "; ".join(parts) or "cleared"


def _mark(
    state: ClassState, grade: Grade, item: str, verdict: Verdict, entry: dict[str, Any]
) -> Mark:
    needs_start = item != STYLE and state.scorer.automatic(grade, item) is None
    is_full = verdict.full or (needs_start and bool(verdict.deductions))
    # The latest mark counts, so a clock that was put back must not make this one look older.
    times = [mark.time + timedelta(microseconds=1) for mark in state.marks_of(grade)]
    return Mark(
        **entry | {"time": max([entry["time"], *times])},
        student=_stored_name(state, grade),
        item=item,
        points=verdict.points,
        full=is_full and verdict.points is None,
        deductions=verdict.deductions,
        comment=verdict.comment,
        version=grade.version(item),
        automatic=automatic_share(grade.work, item),
        replaces=True,
    )


def _stored_name(state: ClassState, grade: Grade) -> str:
    """The submission's name where that is clear, since a row's name can change with the roster."""
    owner = state.names.find(grade.work_name)
    return grade.work_name if owner and owner.work_name == grade.work_name else grade.student


def _check(state: ClassState, item: str, verdict: Verdict) -> None:
    check_comment(verdict.comment)
    points = verdict.points
    if item == STYLE:
        if points is not None or verdict.full:
            raise UsageError("Style has no points of its own. Use a deduction.")
    elif item == DAYS_LATE:
        if verdict.full or (points is not None and points not in range(MAX_DAYS_LATE + 1)):
            raise UsageError(f"Give a whole number of days, from 0 to {MAX_DAYS_LATE}.")
    elif points is not None and not 0 <= points <= state.scorer.maxima[item]:
        raise UsageError(f"Give points from 0 to {state.scorer.maxima[item]:g}, not {points:g}.")
    if set(verdict.deductions) - {each.key for each in state.scorer.rulings.rubric(item)}:
        raise Collision("Someone has removed a deduction that you chose.")


def check_comment(comment: str) -> None:
    if len(comment) > MAX_COMMENT:
        raise UsageError(f"A comment can have at most {MAX_COMMENT:,} characters.")


def _collision(state: ClassState, item: str, moved: list[Grade], is_group: bool) -> Collision:
    marks = [mark for grade in moved for mark in state.marks_on(grade, item)[-1:]]
    if is_group:
        authors = " and ".join(sorted({mark.author for mark in marks})) or "a regrade"
        return Collision(f"{len(moved)} of these have just been changed by {authors}.")
    seen = seen_on(state, moved[0], item)
    if marks and marks[0].version == moved[0].version(item):
        return Collision(f"{marks[0].place} has marked this: {describe(state, marks[0])}.", seen)
    # Marking work that one has not read is not offered.
    return Collision("The work, its automatic score or its mark has changed since you opened it.")
