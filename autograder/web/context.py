"""What all views share: the open class, names, addresses and the fields of forms."""

import math
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import abort, current_app, g, request, url_for
from flask.typing import ResponseReturnValue

from autograder.harness.spec import Item, UsageError
from autograder.policy.grades import Grade
from autograder.store.records import TOTAL
from autograder.workflows.live.decisions import was_sandboxed
from autograder.workflows.live.session import MarkingSession
from autograder.workflows.live.state import OTHER_ITEMS, ClassState, key_of

View = Callable[..., ResponseReturnValue]
# The last sentence of a reason, where it says what to type. The app has a form for that.
COMMAND = re.compile(r"(?s)(?<=[.?]) [^.?]*autograder (settle |serve`).*")
OTHER_POINTS_AND_MINUSES = str.maketrans({",": ".", "٫": ".", "−": "-", "–": "-"})


def with_class(
    *, needs_analysis: bool = False, before: Callable[[MarkingSession], None] | None = None
) -> Callable[[View], View]:
    """Decorate a view, so that it gets the up-to-date class as its first argument.

    The class is locked while the view runs. So that other markers need not wait, slow steps run
    before it is locked: the function `before`, and making `g.analysis` if the view needs that.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapped(name: str, **arguments: Any) -> ResponseReturnValue:
            session: MarkingSession | None = current_app.extensions["sessions"].get(name)
            if session is None:
                abort(404, f"There is no class called {name}.")
            g.name, g.session = name, session
            if request.method == "POST":
                session.has_changes = True
            if before:
                before(session)
            while True:  # it repeats only if the results changed during the analysis
                analysis = session.analysis() if needs_analysis else None
                with session.current() as state:
                    if analysis is None or analysis.state is state:
                        g.state, g.analysis = state, session.known_analysis
                        return view(state, **arguments)

        return wrapped

    return decorate


def render(template: str, **values: Any) -> str:
    return current_app.extensions["templates"].get_template(template).render(**values)


def link(view: str, **values: Any) -> str:
    """Return the address of a view in the open class. A `grade` becomes that student's key."""
    if grade := values.pop("grade", None):
        values["key"] = key_of(grade)
    return url_for(view, name=g.name, **values)


def hides_names() -> bool:
    return request.cookies.get("hide-names") == "yes"


def name_of(grade: Grade) -> str:
    return f"Student {key_of(grade)[:5]}" if hides_names() else grade.student


def without_commands(reason: str) -> str:
    """Remove the advice to type a command from the end of a reason."""
    return COMMAND.sub("", reason)


def in_order(state: ClassState) -> list[Grade]:
    """Return one student for each work. If names are hidden, the order does not reveal them."""
    return state.shuffled if hides_names() else state.in_name_order


def grade_of(state: ClassState, key: str) -> Grade:
    if key not in state.by_key:
        abort(404, "This student is no longer listed under that name. Look under Students.")
    return state.by_key[key]


def all_items(state: ClassState) -> dict[str, Item]:
    """Return all that can be marked, by id: the rubric's items, style, total and days late."""
    others = [
        Item(id, title, state.spec.points if id == TOTAL else 0)
        for id, title in OTHER_ITEMS.items()
    ]
    return {item.id: item for item in [*state.spec.items, *others]}


def item_of(state: ClassState, id: str) -> Item:
    items = all_items(state)
    if id not in items:
        abort(404, f"The rubric has no item {id}.")
    return items[id]


def regrade(state: ClassState) -> None:
    g.session.regrading.start(sandbox=was_sandboxed(state))


def text_field(name: str) -> str:
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def number_field(name: str) -> float | None:
    """Read a number from the form, or None if the field is empty.

    A decimal comma is accepted, and so are the digits of other scripts.
    """
    text = text_field(name)
    if not text:
        return None
    try:
        number = float(text.translate(OTHER_POINTS_AND_MINUSES))
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or "_" in text:
        raise UsageError(f"{text[:20]!r} is not a number. Write it like 2 or 1.5.")
    return round(number, 2) or 0.0  # never -0.0
