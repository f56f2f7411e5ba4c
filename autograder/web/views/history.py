"""The screen that lists who did what and when, and undoes it."""

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from autograder.store.records import DAYS_LATE, Deduction, Mark, PairVerdict, Settlement, Waiver
from autograder.web.context import (
    hides_names,
    link,
    name_of,
    regrade,
    render,
    text_field,
    with_class,
)
from autograder.workflows.live.history import Step, last_action, set_undone, steps
from autograder.workflows.live.marking import describe
from autograder.workflows.live.state import ClassState

views = Blueprint("history", __name__)
PAGE_SIZE = 100


@views.get("/history")
@with_class()
def show(state: ClassState) -> ResponseReturnValue:
    all_steps = steps(state)
    start = max(0, request.args.get("start", 0, type=int))
    end = start + PAGE_SIZE
    return render(
        "history.html",
        rows=[
            (step[0], _summary(state, step), _address(state, step)) for step in all_steps[start:end]
        ],
        older=end if len(all_steps) > end else None,
    )


@views.post("/undo")
@with_class()
def undo(state: ClassState) -> ResponseReturnValue:
    """Undo the step that the form names, or else the marker's own last one."""
    is_undone = not text_field("restore")
    named = text_field("step")
    step = set_undone(state, g.marker, named or last_action(state, g.marker), is_undone)
    if isinstance(step[0], Settlement | Waiver):
        regrade(state)
    message = f"{'Undone' if is_undone else 'Restored'}: {_summary(state, step)}"
    place = None if named else _address(state, step)
    return {"message": message, "go": place, "refresh": True}


def _summary(state: ClassState, step: Step) -> str:
    """Describe a step in one line."""

    def name(student: str) -> str:
        grade = state.finder.find(student)
        if grade:
            return name_of(grade)
        return "a student" if hides_names() else student

    def title(item: str) -> str:
        return state.titles.get(item, item or "Comment")

    match step[0]:
        case Mark() as mark:
            who = name(mark.student) if len(step) == 1 else f"{len(step)} students"
            what = f"line {mark.on_line.number}" if mark.on_line else title(mark.item)
            return f"{who}, {what}: {describe(state, mark)}"
        case Deduction() as deduction:
            if deduction.is_removed:
                verb = "removed"
            elif deduction.key == deduction.id:
                verb = "added"
            else:
                verb = "changed to"
            return f"{title(deduction.item)}: {verb} {deduction.text}"
        case Waiver() as waiver:
            return f"Waived {', '.join(waiver.checks)}"
        case PairVerdict() as verdict:
            who = " and ".join(map(name, verdict.students))
            if len(step) > 1:
                who = f"{len(step)} pairs"
            said = "follow up" if verdict.needs_follow_up else "no concern"
            return f"{who}: {said}. {verdict.comment}"
        case Settlement() as settlement:
            return f"{name(settlement.after.student)}: {settlement.summary}"
    raise AssertionError(step)


def _address(state: ClassState, step: Step) -> str | None:
    """Return the address of the screen that shows a step, if the step is about one student."""
    mark = step[0]
    if len(step) > 1 or not isinstance(mark, Mark) or mark.item == DAYS_LATE:
        return None
    grade = state.finder.find(mark.student)
    if grade is None or mark.item not in state.titles:
        return None
    return link("marking.show", item=mark.item, grade=grade)
