"""The screens that give one mark to everyone with the same answer."""

from flask import Blueprint, abort, g, request
from flask.typing import ResponseReturnValue

from autograder.harness.spec import UsageError
from autograder.web.context import grade_of, link, name_of, render, with_class
from autograder.web.questions import parts_of
from autograder.web.views.marking import rubric_of, verdict_in_form
from autograder.web.work_view import view_for_item
from autograder.workflows.live.analysis import Group
from autograder.workflows.live.marking import Conflict, Verdict, save_marks
from autograder.workflows.live.state import ClassState

views = Blueprint("groups", __name__)


@views.get("/groups")
@with_class(needs_analysis=True)
def show_all(state: ClassState) -> ResponseReturnValue:
    return render("groups.html", groups=g.analysis.groups.values())


@views.get("/group/<key>")
@with_class(needs_analysis=True)
def show(state: ClassState, key: str) -> ResponseReturnValue:
    if key not in g.analysis.groups:
        abort(404, "This group no longer exists after a regrade. Open Groups again.")
    group: Group = g.analysis.groups[key]
    first, item = group.members[0], group.item
    return render(
        "group.html",
        **rubric_of(state, item),
        group=group,
        members=sorted(group.members, key=name_of),
        grade=first,
        work=view_for_item(state, first, item, None),
        parts=parts_of(state.assignment, item, state.result(first)) if item.manual else [],
        verdict=Verdict(),
        automatic=state.scorer.automatic(first, item.id),
    )


@views.post("/group/<key>")
@with_class(needs_analysis=True)
def save(state: ClassState, key: str) -> ResponseReturnValue:
    if key not in g.analysis.groups:
        raise Conflict("This group has changed with a regrade.")
    seen = {}
    for member in request.form.getlist("member"):
        student_key, _, token = member.partition(" ")
        seen[grade_of(state, student_key)] = token
    verdict = verdict_in_form()
    if not seen:
        raise UsageError("Choose at least one student.")
    if verdict == Verdict():
        raise UsageError("Give points, a deduction or a comment first.")
    is_saved = save_marks(state, g.marker, g.analysis.groups[key].item.id, seen, verdict)
    message = f"Saved for {len(seen)} of the group." if is_saved else "They have this mark already."
    return {"message": message, "can_undo": is_saved, "go": link("groups.show_all")}
