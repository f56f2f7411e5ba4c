"""Waiving checks from the app, and what that would change."""

import copy
from dataclasses import dataclass, replace

import msgspec

from autograder.harness.checking.results import ItemResult
from autograder.harness.notebook import is_notebook
from autograder.policy.grades import Grade
from autograder.store.records import Waiver
from autograder.workflows.live.marking import new_entry
from autograder.workflows.live.state import ClassState
from autograder.workflows.live.survey import Check, Survey


@dataclass
class Change:
    """What a waiver would do to one student."""

    before: Grade
    after: Grade
    is_unknown: bool  # an item of theirs ended early, so it must be graded again

    @property
    def needs_review(self) -> bool:
        """A score has risen above the mark that a person gave."""
        return bool(self.after.doubts.keys() - self.before.doubts.keys())


def relatives(survey: Survey, check: Check) -> list[Check]:
    """The checks that may be waived together with this one: the others of its item.

    Where each check is an item, they are those with its name, or that the same students fail.
    """
    others = [other for other in survey.checks.values() if other is not check]
    return [other for other in others if other.item.id == check.item.id] or [
        other for other in others if _has_same_name(check, other) or _fail_alike(check, other)
    ]


def twins(survey: Survey, check: Check) -> list[Check]:
    """The checks that test the same thing on the other side, hidden or public."""
    others = [other for other in relatives(survey, check) if other.hidden != check.hidden]
    return (
        [other for other in others if _name(other) == _name(check)]
        or [other for other in others if _has_same_name(check, other)]
        or [other for other in others if other.item == check.item and _fail_alike(check, other)]
    )


def preview_waiver(state: ClassState, checks: list[Check]) -> list[Change]:
    """Whose scores would change if these checks were waived. No code runs."""
    items, ids = {check.item.id: check.item for check in checks}, {check.id for check in checks}
    affected = set().union(*(check.failing | check.unwritten for check in checks))
    changes = []
    for grade in state.grades:
        result = state.result(grade) if grade.work_name in affected else None
        if not (grade.work and result):
            continue
        shares, is_unknown = dict(grade.work.shares), False
        for id in items.keys() & result.items.keys():
            graded, file = result.items[id], items[id].file
            if graded.review:
                is_unknown |= any(each.id in ids and each.problem for each in graded.outcomes)
            elif file in result.sources or not is_notebook(file):
                shares[id] = _share_without(graded, ids)
        after = copy.copy(grade)
        after.work = replace(grade.work, shares=shares)
        state.scorer.score(after, state.marks_of(grade))
        if is_unknown or (after.points, after.doubts) != (grade.points, grade.doubts):
            changes.append(Change(grade, after, is_unknown))
    return changes


def waive(state: ClassState, author: str, checks: list[Check]) -> None:
    """It takes effect with a regrade."""
    state.store.rulings.add([Waiver(**new_entry(author), checks=tuple(c.id for c in checks))])


def _name(check: Check) -> str:
    return check.id.rpartition("::")[2]


def _has_same_name(check: Check, other: Check) -> bool:
    """Whatever their parameters."""
    return _name(check).partition("[")[0] == _name(other).partition("[")[0]


def _fail_alike(check: Check, other: Check) -> bool:
    return bool(check.failing) and check.failing == other.failing


def _share_without(graded: ItemResult, waived: set[str]) -> float:
    """As in grading, a waived check earns nothing for work that fails every other check."""
    others = [outcome for outcome in graded.outcomes if outcome.id not in waived]
    if others and all(outcome.problem for outcome in others):
        return graded.share
    outcomes = [
        msgspec.structs.replace(each, problem=None, credit=None) if each.id in waived else each
        for each in graded.outcomes
    ]
    return msgspec.structs.replace(graded, outcomes=outcomes).share
