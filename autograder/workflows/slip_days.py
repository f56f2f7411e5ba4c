"""Reads the earlier assignments of the term, to find how many slip days each student has left."""

from datetime import datetime
from typing import TYPE_CHECKING

from autograder.course.rules import read_term
from autograder.policy.gradebook import score_class
from autograder.policy.grades import Grade
from autograder.policy.scoring import Scorer
from autograder.policy.slip_days import carry_slip_days
from autograder.policy.term import Gradebooks
from autograder.store.folder import Store

if TYPE_CHECKING:
    from autograder.workflows.gradebook import Records


def add_slip_days(records: "Records", grades: list[Grade]) -> None:
    """Note each student's slip days on their row, before it is scored."""
    id = records.assignment.id
    allowance = read_term(records.assignment.course).slip_days
    due = records.deadlines().first_due if allowance else None
    if due:
        books = _earlier_books(records, due) | {id: grades}
        carry_slip_days(id, books, records.policy, allowance)


def _earlier_books(records: "Records", due: datetime) -> Gradebooks:
    """Return the days late in each assignment that is due earlier, the earliest first."""
    own_id = records.store.assignment_id
    books: dict[tuple[datetime, str], list[Grade]] = {}
    for id, rules in records.policy.items():
        allows_slip_days = rules.slip_day_limit(1) > 0
        if id == own_id or not allows_slip_days:
            continue
        other = _records_of(id, records)
        other_due = other.deadlines().first_due if other and other.pulled else rules.due
        # Assignments with the same deadline are put in the order of their ids.
        if other_due and (other_due, id) < (due, own_id):
            books[other_due, id] = _lateness(other) if other and other.downloads else []
    return {id: books[other_due, id] for other_due, id in sorted(books)}


def _records_of(id: str, records: "Records") -> "Records | None":
    """Read another assignment's records, without changing its folder. None if it has none."""
    from autograder.workflows.gradebook import Records  # that module imports this one

    course, store = records.assignment.course, records.store
    top = store.root.parent if store.root.name == store.assignment_id else course.root / "out"
    other_store = Store(top / id, id)
    return Records(course.assignment(id), other_store) if other_store.has_grades() else None


def _lateness(records: "Records") -> list[Grade]:
    """Return a class list with its days late. No result is read, as they do not depend on it."""
    works = [
        records.summarise(history, attempt, None)
        for history, attempt in records.counting()
        if not attempt.is_empty
    ]
    grades = records.class_list(works)
    scorer = Scorer(records.assignment.spec, records.rulings, records.rules.percent_per_day)
    score_class(grades, records.store.marks.read(), scorer, records.deadlines())
    return grades
