"""Reads the earlier assignments of the term, to find the slip days that they have left."""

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
    id, allowance = records.assignment.id, read_term(records.assignment.course).slip_days
    if allowance and (due := records.deadlines().first_due):
        carry_slip_days(id, _earlier_books(records, due) | {id: grades}, records.policy, allowance)


def _earlier_books(records: "Records", due: datetime) -> Gradebooks:
    """The lateness in each assignment that is due earlier. Their folders are only read."""
    course, store = records.assignment.course, records.store
    top = store.root.parent if store.root.name == store.assignment_id else course.root / "out"
    found: list[tuple[datetime, str, list[Grade]]] = []
    for id, rules in records.policy.items():
        if id == store.assignment_id or not rules.slip_day_limit(1):
            continue
        other, other_due = None, rules.due
        if (other_store := Store(top / id, id)).has_grades():
            other = type(records)(course.assignment(id), other_store)
            if other.pulled:
                other_due = other.deadlines().first_due
        if other_due and (other_due, id) < (due, store.assignment_id):
            found.append((other_due, id, _lateness(other) if other and other.downloads else []))
    return {id: grades for _, id, grades in sorted(found, key=lambda each: each[:2])}


def _lateness(records: "Records") -> list[Grade]:
    """The rows of a gradebook with their late days. These depend on no result."""
    pairs = (pair for pair in records.counting() if not pair[1].is_empty)
    grades = records.class_list([records.summarise(*pair, None) for pair in pairs])
    scorer = Scorer(records.assignment.spec, records.rulings, records.rules.percent_per_day)
    score_class(grades, records.store.marks.read(), scorer, records.deadlines())
    return grades
