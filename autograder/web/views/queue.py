"""The queue of all that needs a person, and the forms that settle it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue

from autograder.course.roster import Person
from autograder.harness.spec import Item, UsageError
from autograder.policy.grades import Grade, Topic
from autograder.policy.people import People
from autograder.web.context import (
    all_items,
    grade_of,
    in_order,
    regrade,
    render,
    text_field,
    with_class,
)
from autograder.web.views.pairs import names_in, open_pairs
from autograder.workflows.live.decisions import settle_case
from autograder.workflows.live.state import ClassState

views = Blueprint("queue", __name__)
MAX_SHOWN = 50  # of each kind of case; more appear as these are settled
WAIT_FOR_ANALYSIS = 1.5  # seconds; after that the queue comes without the similar pairs
WAIT_FOR_REGRADE = 20  # seconds; the regrade after the last case keeps the folder locked


@dataclass
class Case:
    """A doubt about whose work it is, which of it counts, or when it came."""

    grade: Grade
    topic: Topic
    reason: str
    files: list[str] = field(default_factory=list)  # to choose from
    guesses: list[Person] = field(default_factory=list)  # who it may be


@views.get("/")
@with_class(before=lambda session: session.start_analysis(WAIT_FOR_ANALYSIS))
def show(state: ClassState) -> ResponseReturnValue:
    manual_items = [item for item in state.spec.items if item.manual]
    cases = _cases(state)
    _add_choices(state, cases[:MAX_SHOWN])
    return render(
        "queue.html",
        written=[(item, state.unmarked_count(item.id)) for item in manual_items],
        reviews=_reviews(state),
        cases=cases,
        errors=[grade for grade in state.in_name_order if grade.status == "error"],
        missing=[each for each in state.grades if each.status == "missing" and not each.excused],
        pairs=open_pairs(state) if g.analysis else {},
        names_in=names_in,
        limit=MAX_SHOWN,
    )


@views.post("/settle/<key>")
@with_class(before=lambda session: session.regrading.wait(WAIT_FOR_REGRADE))
def settle(state: ClassState, key: str) -> ResponseReturnValue:
    grade = grade_of(state, key)
    work = grade.own or grade.work
    if work is None:
        raise UsageError(f"{grade.student} has handed in nothing.")
    choice: dict[str, Any]
    if text_field("ignore"):
        summary, choice = "left out", {"ignore": True}
    elif files := request.form.getlist("file"):
        summary, choice = f"grade {', '.join(files)}", {"files": files}
    elif attempt := request.form.get("attempt", type=int):
        summary, choice = f"attempt {attempt} counts", {"attempt": attempt}
    elif person := text_field("person")[:200]:
        summary, choice = f"is {person}", {"person": person}
    else:
        raise UsageError("Nothing was chosen. Tick a file, or type a name.")
    settle_case(state, g.marker, work.student, text_field("seen"), summary, **choice)
    regrade(state)
    return {"message": f"Settled: {work.student}, {summary}.", "can_undo": True, "refresh": True}


@views.post("/regrade")
@with_class()
def grade_again(state: ClassState) -> ResponseReturnValue:
    regrade(state)
    return {"message": "Grading has started. You can go on marking.", "refresh": True}


@views.get("/status")
@with_class()
def status(state: ClassState) -> ResponseReturnValue:
    return render("status.html")


def _reviews(state: ClassState) -> list[tuple[Grade, str, list[Item]]]:
    """Return each student and reason for a review, with the items that it is about."""
    items = all_items(state)
    without_work = [grade for grade in state.grades if not grade.work]
    reviews: dict[tuple[Grade, str], list[Item]] = defaultdict(list)
    for grade in in_order(state) + without_work:
        for topic, reason in grade.doubts.items():
            if isinstance(topic, str) and grade.needs_mark(topic):
                reviews[grade, reason].append(items[topic])
    return [(grade, reason, own) for (grade, reason), own in reviews.items()]


def _add_choices(state: ClassState, cases: list[Case]) -> None:
    """Fill in the people and files that a marker can choose from in each case."""
    roster = state.records.roster
    people = People(roster.people if roster and cases else [])
    for case in cases:
        grade = case.grade
        if case.topic == Topic.PERSON and grade.own and not grade.person:
            name = grade.own.decisions.person or grade.own.sender.name
            case.guesses = people.find(name) or people.suggestions(name)
        if case.topic == Topic.FILES and grade.work:
            result = state.result(grade)
            if result and result.needs_file_choice:
                case.files = list(state.store.contents(grade.work.attempt.contents).files)


def _cases(state: ClassState) -> list[Case]:
    """Return the doubts that are not about one item. Partners' shared doubt is listed once."""
    cases: dict[tuple[str, Topic, str], Case] = {}
    for grade in state.grades:
        for topic, reason in grade.doubts.items():
            if isinstance(topic, Topic):
                cases.setdefault((grade.work_name, topic, reason), Case(grade, topic, reason))
    return list(cases.values())
