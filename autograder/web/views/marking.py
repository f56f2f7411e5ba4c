"""Marking one question at a time, and the shared rubric."""

from typing import Any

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


@views.get("/mark/<item>/")
@with_class()
def start(state: ClassState, item: str) -> ResponseReturnValue:
    """Go to the first answer that waits for a mark, or else to the first of all."""
    item_of(state, item)
    first = _next_open(state, item, None) or next(iter(in_order(state)), None)
    return redirect(link("marking.show", item=item, grade=first) if first else link("queue.show"))


@views.get("/mark/<item>/<key>")
@with_class()
def show(state: ClassState, item: str, key: str) -> ResponseReturnValue:
    grade, shown = grade_of(state, key), item_of(state, item)
    g.desk.visit(g.marker, item, grade.work_name)
    work = view_for_item(state, grade, shown, request.args.get("file", type=int))
    result = work.result if work else None
    items = [each for each in all_items(state).values() if each.id != DAYS_LATE or each == shown]
    return render(
        "mark.html",
        **_panel(state, grade, shown),
        work=work,
        task=task_of(state.assignment, shown) if shown.file else "",
        parts=parts_of(state.assignment, shown, result) if shown.manual else [],
        items=items,
        items_around=_around(items, shown),
        students_around=_around(in_order(state), state.teams[grade.work_name][0]),
        group=g.survey and g.survey.group_of.get((item, grade.work_name)),
        visitor=g.desk.other_visitors(g.marker, item).get(grade.work_name),
    )


@views.post("/mark/<item>/<key>")
@with_class()
def save(state: ClassState, item: str, key: str) -> ResponseReturnValue:
    grade, shown = grade_of(state, key), item_of(state, item)
    is_saved = marking.save_marks(
        state, g.marker, item, {grade: text_field("seen")}, verdict_in_form()
    )
    message = f"Saved: {name_of(grade)}, {_outcome(grade, shown)}." if is_saved else ""
    answer: dict[str, Any] = {"message": message, "can_undo": is_saved}
    if text_field("then") == "next":
        return answer | _move_on(state, grade, shown, message)
    if text_field("then") == "back":
        return answer | {"go": link("queue.show")}
    parts = render("mark_update.html", **_panel(state, grade, shown))
    return answer | {"seen": marking.seen_on(state, grade, item), "parts": parts}


@views.post("/next/<item>/<key>")
@with_class()
def skip(state: ClassState, item: str, key: str) -> ResponseReturnValue:
    """Move on without saving, so that looking at an answer never collides with anyone."""
    return _move_on(state, grade_of(state, key), item_of(state, item), "")


@views.post("/rubric/<item>")
@with_class()
def save_deduction(state: ClassState, item: str) -> ResponseReturnValue:
    item_of(state, item)
    points = number_field("points")
    if points is None:
        raise UsageError("Give the points, such as -2. With 0 it is only a comment.")
    if not text_field("points").startswith("+"):
        points = -abs(points) + 0  # 2 and -2 both take points away
    key, remove = text_field("key"), bool(text_field("remove"))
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
    points = number_field("points")
    is_full = bool(text_field("full")) and points is None
    deductions = tuple(dict.fromkeys(request.form.getlist("deduction")))
    return Verdict(points, is_full, deductions, text_field("comment"))


def rubric_of(state: ClassState, item: Item) -> dict[str, Any]:
    """An item's deductions, and how many students have each."""
    rubric = state.scorer.rulings.rubric(item.id)
    uses = dict.fromkeys((each.key for each in rubric), 0)
    for grade in state.grades if rubric else []:
        for deduction in grade.deductions:
            if deduction.key in uses:
                uses[deduction.key] += 1
    return {"item": item, "rubric": rubric, "uses": uses}


def _panel(state: ClassState, grade: Grade, item: Item) -> dict[str, Any]:
    return rubric_of(state, item) | {
        "grade": grade,
        "verdict": marking.verdict_on(state, grade, item.id),
        "seen": marking.seen_on(state, grade, item.id),
        "marks": state.marks_on(grade, item.id),
        "automatic": state.scorer.automatic(grade, item.id),
        "open_count": sum(each.needs_mark(item.id) for each in state.by_name),
    }


def _outcome(grade: Grade, item: Item) -> str:
    if item.id == STYLE:
        return f"style {grade.style:+g}"
    if item.id == DAYS_LATE:
        return f"days late: {grade.days_late}"
    points = grade.points.get(item.id, grade.total)
    return "no points yet" if points is None else f"{points:g} of {item.points:g}"


def _move_on(state: ClassState, grade: Grade, item: Item, message: str) -> dict[str, Any]:
    """To the next answer that waits. Someone who is only reading goes to the next student."""
    if item.manual or text_field("was_open"):
        following = _next_open(state, item.id, grade)
    else:
        following = _around(in_order(state), state.teams[grade.work_name][0])[1]
    if following:
        g.desk.visit(g.marker, item.id, following.work_name)
        return {"go": link("marking.show", item=item.id, grade=following)}
    left = sum(each.needs_mark(item.id) for each in state.by_name)
    ending = f"Skipped or open with other markers: {left}." if left else "None is left."
    return {
        "go": link("queue.show"),
        "message": f"{message} {state.titles[item.id]}: {ending}".strip(),
    }


def _next_open(state: ClassState, item: str, after: Grade | None) -> Grade | None:
    """It goes round to the start, and passes over what other markers have open."""
    order = in_order(state)
    taken = set(g.desk.other_visitors(g.marker, item))
    if after and after.work:
        position = order.index(state.teams[after.work_name][0])
        order = order[position + 1 :] + order[:position]
    waiting = (each for each in order if each.needs_mark(item))
    return next((each for each in waiting if each.work_name not in taken), None)


def _around(row: list[Any], current: Any) -> tuple[Any, Any]:
    """What comes before and after, or None."""
    if current not in row:
        return None, None
    padded = [None, *row, None]
    position = row.index(current)
    return padded[position], padded[position + 2]
