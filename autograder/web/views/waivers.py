"""The screens that list failed checks, and waive one after showing what that would change."""

from flask import Blueprint, abort, g, request
from flask.typing import ResponseReturnValue

from autograder.web.context import link, regrade, render, with_class
from autograder.workflows.live.analysis import Check
from autograder.workflows.live.state import ClassState
from autograder.workflows.live.waivers import counterparts, preview_waiver, related_checks, waive

views = Blueprint("waivers", __name__)


@views.get("/checks")
@with_class(needs_analysis=True)
def checks(state: ClassState) -> ResponseReturnValue:
    failed = (check for check in g.analysis.checks.values() if check.failing)
    return render("checks.html", checks=sorted(failed, key=lambda check: -len(check.failing)))


@views.get("/waive")
@with_class(needs_analysis=True)
def preview(state: ClassState) -> ResponseReturnValue:
    """Show what a waiver would change. Until the marker chooses, counterparts are included."""
    chosen = _chosen(request.args.getlist("check"))
    first = chosen[0]
    suggested = counterparts(g.analysis, first)
    if "chosen" not in request.args:
        chosen += suggested
    return render(
        "waive.html",
        first=first,
        chosen=chosen,
        counterparts=suggested,
        others=related_checks(g.analysis, first),
        changes=preview_waiver(state, chosen),
    )


@views.post("/waive")
@with_class(needs_analysis=True)
def confirm(state: ClassState) -> ResponseReturnValue:
    waive(state, g.marker, _chosen(request.form.getlist("check")))
    regrade(state)
    message = "Waived. The class is being graded again, and you can go on marking."
    return {"message": message, "can_undo": True, "go": link("waivers.checks")}


def _chosen(ids: list[str]) -> list[Check]:
    known: dict[str, Check] = g.analysis.checks
    if not ids or set(ids) - known.keys():
        abort(404, "There is no such check.")
    return [known[id] for id in dict.fromkeys(ids)]
