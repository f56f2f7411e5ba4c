"""The screen for marking one question at a time, with the shared deductions."""

from collections import Counter
from typing import Any, TypeVar

from flask import Blueprint, g, redirect, request
from flask.typing import ResponseReturnValue

from autograder.harness.spec import Item, UsageError
from autograder.policy.grades import Grade
from autograder.store.records import DAYS_LATE, STYLE
from autograder.web.context import (
    all_items,
    grade_of,
    in_order,
    item_of,
    link,
    name_of,
    number_field,
    render,
    text_field,
    with_class,
)
from autograder.web.questions import parts_of, task_of
from autograder.web.work_view import view_for_item
from autograder.workflows.live import marking
from autograder.workflows.live.marking import Verdict
from autograder.workflows.live.state import ClassState

views = Blueprint("marking", __name__)
T = TypeVar("T")


@views.get("/mark/<item>/")
@with_class()
def start(state: ClassState, item: str) -> ResponseReturnValue:
    """Go to the first answer that waits for a mark, or else to the first of all."""
    item_of(state, item)  # it refuses an unknown item
    first = _next_open(state, item, None) or next(iter(in_order(state)), None)
    return redirect(link("marking.show", item=item, grade=first) if first else link("queue.show"))


@views.get("/mark/<item>/<key>")
@with_class()
def show(state: ClassState, item: str, key: str) -> ResponseReturnValue:
    grade = grade_of(state, key)
    shown = item_of(state, item)
    g.session.visit(g.marker, item, grade.work_name)
    work = view_for_item(state, grade, shown, request.args.get("file", type=int))
    result = work.result if work else None
    items = [each for each in all_items(state).values() if each.id != DAYS_LATE or each == shown]
    item_before, item_after = _neighbours(items, shown)
    student_before, student_after = _students_next_to(state, grade)
    return render(
        "mark.html",
        **_mark_panel(state, grade, shown),
        work=work,
        task=task_of(state.assignment, shown) if shown.file else "",
        parts=parts_of(state.assignment, shown, result) if shown.manual else [],
        item_before=item_before,
        item_after=item_after,
        student_before=student_before,
        student_after=student_after,
        group=g.analysis.group_of.get((item, grade.work_name)) if g.analysis else None,
        other_marker=g.session.opened_by_others(g.marker, item).get(grade.work_name),
    )


@views.post("/mark/<item>/<key>")
@with_class()
def save(state: ClassState, item: str, key: str) -> ResponseReturnValue:
    grade = grade_of(state, key)
    shown = item_of(state, item)
    is_saved = marking.save_marks(
        state, g.marker, item, {grade: text_field("seen")}, verdict_in_form()
    )
    message = f"Saved: {name_of(grade)}, {_describe_score(grade, shown)}." if is_saved else ""
    answer: dict[str, Any] = {"message": message, "can_undo": is_saved}
    if text_field("then") == "next":
        return answer | _move_on(state, grade, shown, message)
    if text_field("then") == "back":
        return answer | {"go": link("queue.show")}
    parts = render("mark_update.html", **_mark_panel(state, grade, shown))
    return answer | {"seen": marking.marks_token(state, grade, item), "parts": parts}


@views.post("/next/<item>/<key>")
@with_class()
def skip(state: ClassState, item: str, key: str) -> ResponseReturnValue:
    """Move on without saving, so that only looking at an answer never causes a conflict."""
    return _move_on(state, grade_of(state, key), item_of(state, item), "")


@views.post("/rubric/<item>")
@with_class()
def save_deduction(state: ClassState, item: str) -> ResponseReturnValue:
    item_of(state, item)  # it refuses an unknown item
    points = number_field("points")
    if points is None:
        raise UsageError("Give the points, such as -2. With 0 it is only a comment.")
    if points > 0 and not text_field("points").startswith("+"):
        points = -points  # 2 and -2 both take points away
    key = text_field("key")
    remove = bool(text_field("remove"))
    deduction = marking.save_deduction(
        state,
        g.marker,
        item,
        points,
        " ".join(text_field("comment").split()),
        key=key,
        seen=text_field("seen"),
        remove=remove,
    )
    if not key:
        return {"message": f"Added: {deduction.text}", "refresh": True, "tick": deduction.key}
    done = "Removed" if remove else "Changed"
    message = f"{done} for everyone who has it: {deduction.text}"
    return {"message": message, "refresh": True, "can_undo": True}


def verdict_in_form() -> Verdict:
    """Read a mark from the form that was sent."""
    points = number_field("points")
    is_full = bool(text_field("full")) and points is None
    deductions = tuple(dict.fromkeys(request.form.getlist("deduction")))
    return Verdict(points, is_full, deductions, text_field("comment"))


def rubric_of(state: ClassState, item: Item) -> dict[str, Any]:
    """Return the template's values for an item's deductions, with how many students have each."""
    rubric = state.scorer.rulings.rubric(item.id)
    uses = Counter(deduction.key for grade in state.grades for deduction in grade.deductions)
    return {"item": item, "rubric": rubric, "uses": uses}


def _mark_panel(state: ClassState, grade: Grade, item: Item) -> dict[str, Any]:
    """Return the template's values for the panel in which a mark is given."""
    return rubric_of(state, item) | {
        "grade": grade,
        "verdict": marking.verdict_on(state, grade, item.id),
        "seen": marking.marks_token(state, grade, item.id),
        "marks": state.marks_on(grade, item.id),
        "automatic": state.scorer.automatic(grade, item.id),
        "open_count": state.unmarked_count(item.id),
    }


def _describe_score(grade: Grade, item: Item) -> str:
    if item.id == STYLE:
        return f"style {grade.style:+g}"
    if item.id == DAYS_LATE:
        return f"days late: {grade.days_late}"
    points = grade.points.get(item.id, grade.total)
    return "no points yet" if points is None else f"{points:g} of {item.points:g}"


def _move_on(state: ClassState, grade: Grade, item: Item, message: str) -> dict[str, Any]:
    """Go to the next unmarked answer. Someone who is only reading goes to the next student."""
    if item.manual or text_field("was_open"):
        following = _next_open(state, item.id, grade)
    else:
        _, following = _students_next_to(state, grade)
    if following:
        g.session.visit(g.marker, item.id, following.work_name)
        return {"go": link("marking.show", item=item.id, grade=following)}
    left = state.unmarked_count(item.id)
    ending = f"Skipped or open with other markers: {left}." if left else "None is left."
    return {
        "go": link("queue.show"),
        "message": f"{message} {state.titles[item.id]}: {ending}".strip(),
    }


def _next_open(state: ClassState, item: str, after: Grade | None) -> Grade | None:
    """Return the next student who needs a mark, and whom no other marker has open.

    After the last student, the search continues with the first.
    """
    order = in_order(state)
    taken = set(g.session.opened_by_others(g.marker, item))
    if after and after.work:
        position = order.index(state.teams[after.work_name][0])
        order = order[position + 1 :] + order[:position]
    waiting = (each for each in order if each.needs_mark(item))
    return next((each for each in waiting if each.work_name not in taken), None)


def _students_next_to(state: ClassState, grade: Grade) -> tuple[Grade | None, Grade | None]:
    first_of_team = state.teams[grade.work_name][0]
    return _neighbours(in_order(state), first_of_team)


def _neighbours(row: list[T], current: T) -> tuple[T | None, T | None]:
    """Return what comes before and after `current`, with None where there is nothing."""
    if current not in row:
        return None, None
    position = row.index(current)
    before = row[position - 1] if position > 0 else None
    after = row[position + 1] if position + 1 < len(row) else None
    return before, after
