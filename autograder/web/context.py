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
from autograder.workflows.live.desk import Desk
from autograder.workflows.live.state import OTHER_ITEMS, ClassState, key_of

View = Callable[..., ResponseReturnValue]
# The last sentence of a reason, where it says what to type. The app has a form for that.
COMMAND = re.compile(r"(?s)(?<=[.?]) [^.?]*autograder (settle |serve`).*")


def with_class(
    *, survey: bool = False, first: Callable[[Desk], None] | None = None
) -> Callable[[View], View]:
    """Give a view the class, up to date and to itself, as its first argument.

    What is slow comes first, so that other markers do not wait for it: making `g.survey`, and
    calling `first`.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapped(name: str, **arguments: Any) -> ResponseReturnValue:
            desk: Desk | None = current_app.extensions["desks"].get(name)
            if desk is None:
                abort(404, f"There is no class called {name}.")
            g.name, g.desk = name, desk
            desk.has_changes |= request.method == "POST"
            if first:
                first(desk)
            while True:
                made = desk.survey() if survey else None
                with desk.current() as state:
                    if made is None or made.state is state:
                        g.state, g.survey = state, desk.known_survey
                        return view(state, **arguments)

        return wrapped

    return decorate


def render(template: str, **values: Any) -> str:
    return current_app.extensions["templates"].get_template(template).render(**values)


def link(view: str, **values: Any) -> str:
    """An address within the open class. A `grade` is given by its key."""
    if grade := values.pop("grade", None):
        values["key"] = key_of(grade)
    return url_for(view, name=g.name, **values)


def hides_names() -> bool:
    return request.cookies.get("hide-names") == "yes"


def name_of(grade: Grade) -> str:
    return f"Student {key_of(grade)[:5]}" if hides_names() else grade.student


def without_commands(reason: str) -> str:
    return COMMAND.sub("", reason)


def in_order(state: ClassState) -> list[Grade]:
    """One student for each work. With hidden names, the order says nothing about them."""
    return state.shuffled if hides_names() else state.by_name


def grade_of(state: ClassState, key: str) -> Grade:
    if key not in state.by_key:
        abort(404, "This student is no longer listed under that name.")
    return state.by_key[key]


def all_items(state: ClassState) -> dict[str, Item]:
    """All that can be marked, by id."""
    others = [
        Item(id, title, state.spec.points if id == TOTAL else 0)
        for id, title in OTHER_ITEMS.items()
    ]
    return {item.id: item for item in [*state.spec.items, *others]}


def item_of(state: ClassState, id: str) -> Item:
    return all_items(state).get(id) or abort(404, f"The rubric has no item {id}.")


def regrade(state: ClassState) -> None:
    g.desk.regrading.start(sandbox=was_sandboxed(state))


def text_field(name: str) -> str:
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def number_field(name: str) -> float | None:
    """None if it is empty. A decimal comma is read, and so are the digits of other scripts."""
    if not (text := text_field(name)):
        return None
    try:
        number = float(text.translate(str.maketrans(",٫−–", "..--")))
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or "_" in text:
        raise UsageError(f"{text[:20]!r} is not a number. Write it like 2 or 1.5.")
    return round(number, 2) + 0  # adding turns -0 into 0
