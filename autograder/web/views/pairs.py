"""The screens that show similar submissions side by side, and record what a person decides."""

from flask import Blueprint, abort, g, request
from flask.typing import ResponseReturnValue

from autograder.policy.grades import Grade
from autograder.reports.pairs import compare, texts_of
from autograder.reports.similarity import REFERENCE, Pair
from autograder.web.context import link, name_of, render, text_field, with_class
from autograder.workflows.live.decisions import save_pair_verdicts, verdict_on_pair
from autograder.workflows.live.marking import Conflict
from autograder.workflows.live.state import ClassState

views = Blueprint("pairs", __name__)


@views.get("/pairs")
@with_class(needs_analysis=True)
def show_all(state: ClassState) -> ResponseReturnValue:
    rows = [(key, pair, verdict_on_pair(state, pair)) for key, pair in g.analysis.pairs.items()]
    return render("pair_list.html", rows=rows, names_in=names_in)


@views.get("/pair/<key>")
@with_class(needs_analysis=True)
def show(state: ClassState, key: str) -> ResponseReturnValue:
    if key not in g.analysis.pairs:
        abort(404, "This pair is no longer listed after a regrade. Open the queue again.")
    pair: Pair = g.analysis.pairs[key]
    grades = [_grade(state, name) for name in (pair.first, pair.second)]
    results = [state.result(grade) if grade else None for grade in grades]
    first, second = (texts_of(each) if each else state.assignment.reference() for each in results)
    return render(
        "pair.html",
        key=key,
        pair=pair,
        grades=grades,
        names=names_in(pair),
        comparison=compare(g.analysis.similarity, first, second),
        verdict=verdict_on_pair(state, pair),
        following=_next_open(state, key),
    )


@views.post("/pairs")
@with_class(needs_analysis=True)
def save(state: ClassState) -> ResponseReturnValue:
    keys = request.form.getlist("pair")
    if not keys:
        abort(400, "Choose at least one pair.")
    if set(keys) - g.analysis.pairs.keys():
        raise Conflict("The pairs have changed with a regrade.")
    save_pair_verdicts(
        state,
        g.marker,
        {key: g.analysis.pairs[key] for key in keys},
        seen=text_field("seen"),
        needs_follow_up=bool(text_field("follow_up")),
        comment=text_field("comment"),
    )
    following = _next_open(state, keys[0]) if text_field("then") == "next" else None
    place = link("pairs.show", key=following) if following else link("queue.show")
    return {"message": "Saved. No grade has changed.", "can_undo": True, "go": place}


def open_pairs(state: ClassState) -> dict[str, Pair]:
    """Return the pairs that nobody has decided on."""
    return {key: pair for key, pair in g.analysis.pairs.items() if not verdict_on_pair(state, pair)}


def names_in(pair: Pair) -> list[str]:
    grades = ((name, _grade(g.state, name)) for name in (pair.first, pair.second))
    return [name_of(grade) if grade else name for name, grade in grades]


def _grade(state: ClassState, name: str) -> Grade | None:
    return None if name == REFERENCE else state.finder.find(name)


def _next_open(state: ClassState, key: str) -> str | None:
    """Return the key of the next undecided pair. After the last, it continues with the first."""
    keys = list(g.analysis.pairs)
    waiting = open_pairs(state)
    position = keys.index(key)
    return next((each for each in keys[position + 1 :] + keys[:position] if each in waiting), None)
