"""Saves marks, comments on lines and shared deductions, unless someone has just changed them."""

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


class Conflict(UsageError):
    """Raised if something changed after the marker saw it. Nothing has been saved."""

    def __init__(self, message: str, seen: str | None = None) -> None:
        super().__init__(message)
        # If the form is sent again with this token, it is saved. None if that is not offered.
        self.seen = seen


@dataclass(frozen=True)
class Verdict:
    """All that a marker says about one item."""

    points: float | None = None
    full: bool = False
    deductions: tuple[str, ...] = ()
    comment: str = ""


def new_entry(author: str) -> dict[str, Any]:
    """Return the fields that every new entry of a log has."""
    id = secrets.token_hex(6)
    return {"id": id, "action": id, "author": author, "time": datetime.now(UTC)}


def part_of_entry(entry: dict[str, Any], part: str | int) -> dict[str, Any]:
    """Return the fields for one of several entries that are saved, and undone, as one action."""
    return entry | {"id": f"{entry['id']}-{part}"}


def verdict_on(state: ClassState, grade: Grade, item: str) -> Verdict:
    """Return what the marks on an item say together, as a marker would enter it."""
    marks = state.marks_on(grade, item)
    comment = "\n".join(dict.fromkeys(mark.comment for mark in marks if mark.comment))
    deciding = [mark for mark in marks if mark.sets_points or mark.deductions]
    if not deciding:
        return Verdict(comment=comment)
    mark = deciding[-1]
    deductions = tuple(each.key for each in state.scorer.deductions_of(mark))
    # With no automatic score, deductions start from full marks. The form does not show that as
    # ticked, so that removing the last deduction leaves the answer unmarked.
    is_implied = bool(deductions) and state.scorer.automatic(grade, item) is None
    return Verdict(mark.points, mark.full and not is_implied, deductions, comment)


def marks_token(state: ClassState, grade: Grade, item: str) -> str:
    """Return a digest of an item's work, score and marks. Forms send it back, to show changes."""
    ids = [mark.id for mark in state.marks_on(grade, item)]
    return digest([grade.version(item), str(automatic_share(grade.work, item)), *ids])[:12]


def save_marks(
    state: ClassState, author: str, item: str, seen: dict[Grade, str], verdict: Verdict
) -> bool:
    """Give one verdict to some students. Returns whether that changed anything.

    `seen` has the students, each with their `marks_token` from when the marker opened the page.
    """
    with state.store.marks.lock:
        state.catch_up()
        _check_verdict(state, item, verdict)
        changed = [grade for grade in seen if seen[grade] != marks_token(state, grade, item)]
        if changed:
            raise _conflict(state, item, changed, is_group=len(seen) > 1)
        entry = new_entry(author)
        marks = [
            _new_mark(state, grade, item, verdict, part_of_entry(entry, number))
            for number, grade in enumerate(seen)
            if _needs_saving(state, grade, item, verdict)
        ]
        state.store.marks.add(marks)
        state.catch_up()
    return bool(marks)


def comment_on_line(
    state: ClassState, author: str, grade: Grade, line: CodeLine, comment: str, seen: str
) -> None:
    """Save a comment on a line. An empty comment deletes the one that was there.

    `seen` is the id of the comment that the marker saw on that line, if any.
    """
    check_comment(comment)
    with state.store.marks.lock:
        state.catch_up()
        before = next((mark for mark in grade.line_comments if mark.on_line == line), None)
        if before and before.id != seen:
            message = f"{before.author} has commented on this line: “{before.comment}”"
            raise Conflict(message, before.id)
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
    """Add a shared deduction. With `key`, change or remove one for everyone who has it."""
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
        if key:
            _refuse_if_changed(rubric.get(key), seen)
        else:
            for other in rubric.values():
                if other.points == points and other.comment == comment:
                    return other  # it exists already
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
    """Describe a mark in a few words, for staff."""
    parts = ["full marks"] if mark.full and not mark.deductions else []
    if mark.points is not None:
        parts.append(f"{mark.points:g} {'days' if mark.item == DAYS_LATE else 'points'}")
    parts += [each.text for each in state.scorer.deductions_of(mark)]
    if mark.comment:
        parts.append(f"“{mark.comment}”")
    return "; ".join(parts) or "cleared"


def _refuse_if_changed(deduction: Deduction | None, seen: str) -> None:
    if deduction is None:
        raise Conflict("Someone has removed this deduction.")
    if deduction.id != seen:
        message = f"{deduction.author} has changed this deduction to “{deduction.text}”."
        raise Conflict(message, deduction.id)


def _needs_saving(state: ClassState, grade: Grade, item: str, verdict: Verdict) -> bool:
    """Return whether a verdict is new, or confirms a mark that is under review."""
    if verdict != verdict_on(state, grade, item):
        return True
    is_under_review = item in grade.doubts or (item == DAYS_LATE and Topic.TIME in grade.doubts)
    return is_under_review and bool(state.marks_on(grade, item))


def _new_mark(
    state: ClassState, grade: Grade, item: str, verdict: Verdict, entry: dict[str, Any]
) -> Mark:
    has_no_score = item != STYLE and state.scorer.automatic(grade, item) is None
    is_full = verdict.full or (has_no_score and bool(verdict.deductions))
    # The latest mark counts, so a clock that was put back must not make this one look older.
    times = [mark.time + timedelta(microseconds=1) for mark in state.marks_of(grade)]
    entry = entry | {"time": max([entry["time"], *times])}
    return Mark(
        **entry,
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
    """Return the name to store a mark under.

    A student's name can change with the roster, so it is the submission's name if that is unique.
    """
    owner = state.finder.find(grade.work_name)
    return grade.work_name if owner and owner.work_name == grade.work_name else grade.student


def _check_verdict(state: ClassState, item: str, verdict: Verdict) -> None:
    check_comment(verdict.comment)
    points = verdict.points
    if item == STYLE:
        if points is not None or verdict.full:
            raise UsageError("Style has no points of its own. Use a deduction.")
    elif item == DAYS_LATE:
        if verdict.full or (points is not None and points not in range(MAX_DAYS_LATE + 1)):
            raise UsageError(f"Give a whole number of days, from 0 to {MAX_DAYS_LATE}.")
    elif points is not None:
        maximum = state.scorer.maxima[item]
        if points < 0 or points > maximum:
            raise UsageError(f"Give points from 0 to {maximum:g}, not {points:g}.")
    if set(verdict.deductions) - {each.key for each in state.scorer.rulings.rubric(item)}:
        raise Conflict("Someone has removed a deduction that you chose.")


def check_comment(comment: str) -> None:
    if len(comment) > MAX_COMMENT:
        raise UsageError(f"A comment can have at most {MAX_COMMENT:,} characters. Shorten it.")


def _conflict(state: ClassState, item: str, changed: list[Grade], is_group: bool) -> Conflict:
    """Return the error that tells a marker what has changed since they opened the page."""
    marks = []  # the latest of each student
    for grade in changed:
        marks += state.marks_on(grade, item)[-1:]
    if is_group:
        authors = " and ".join(sorted({mark.author for mark in marks})) or "a regrade"
        return Conflict(f"{len(changed)} of these have just been changed by {authors}.")
    seen = marks_token(state, changed[0], item)
    if marks and marks[0].version == changed[0].version(item):
        return Conflict(f"{marks[0].place} has marked this: {describe(state, marks[0])}.", seen)
    # The marker has not read the new work, so saving anyway is not offered.
    return Conflict("The work, its automatic score or its mark has changed since you opened it.")
