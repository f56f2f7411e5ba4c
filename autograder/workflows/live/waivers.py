"""Waives checks from the app, and works out beforehand what that would change."""

import copy
from dataclasses import dataclass, replace

import msgspec

from autograder.harness.checking.results import ItemResult
from autograder.harness.notebook import is_notebook
from autograder.policy.grades import Grade
from autograder.store.records import Waiver
from autograder.workflows.live.analysis import Analysis, Check
from autograder.workflows.live.marking import new_entry
from autograder.workflows.live.state import ClassState


@dataclass
class Change:
    """What a waiver would do to one student."""

    before: Grade
    after: Grade
    is_unknown: bool  # an item of theirs is under review, so only a regrade can tell

    @property
    def needs_review(self) -> bool:
        """Whether a score would rise above the mark that a person gave."""
        return bool(self.after.doubts.keys() - self.before.doubts.keys())


def related_checks(analysis: Analysis, check: Check) -> list[Check]:
    """Return the checks that may be waived together with this one: the others of its item.

    If its item has no others, they are those with its name, or that the same students fail.
    """
    others = [other for other in analysis.checks.values() if other is not check]
    in_same_item = [other for other in others if other.item.id == check.item.id]
    if in_same_item:
        return in_same_item
    return [other for other in others if _has_same_name(check, other) or _fail_alike(check, other)]


def counterparts(analysis: Analysis, check: Check) -> list[Check]:
    """Return the hidden checks that test the same as a public one, or the other way round."""
    others = [other for other in related_checks(analysis, check) if other.hidden != check.hidden]
    same_parameters = [other for other in others if _name(other) == _name(check)]
    same_name = [other for other in others if _has_same_name(check, other)]
    same_students = [o for o in others if o.item == check.item and _fail_alike(check, o)]
    return same_parameters or same_name or same_students


def preview_waiver(state: ClassState, checks: list[Check]) -> list[Change]:
    """Return whose scores would change if these checks were waived. No student code runs."""
    items = {check.item.id: check.item for check in checks}
    ids = {check.id for check in checks}
    affected = {name for check in checks for name in check.failing | check.unwritten}
    changes = []
    for grade in state.grades:
        result = state.result(grade) if grade.work_name in affected else None
        if not (grade.work and result):
            continue
        shares = dict(grade.work.shares)
        is_unknown = False
        for id in items.keys() & result.items.keys():
            graded, file = result.items[id], items[id].file
            if graded.review:
                if any(each.id in ids and each.problem for each in graded.outcomes):
                    is_unknown = True
            elif file in result.sources or not is_notebook(file):
                shares[id] = _share_without(graded, ids)
        after = copy.copy(grade)
        after.work = replace(grade.work, shares=shares)
        state.scorer.score(after, state.marks_of(grade))
        if is_unknown or (after.points, after.doubts) != (grade.points, grade.doubts):
            changes.append(Change(grade, after, is_unknown))
    return changes


def waive(state: ClassState, author: str, checks: list[Check]) -> None:
    """Record a waiver. It takes effect with the next regrade."""
    state.store.rulings.add([Waiver(**new_entry(author), checks=tuple(c.id for c in checks))])


def _name(check: Check) -> str:
    return check.id.rpartition("::")[2]


def _has_same_name(check: Check, other: Check) -> bool:
    """Return whether two checks have the same name, apart from their parameters."""
    return _name(check).partition("[")[0] == _name(other).partition("[")[0]


def _fail_alike(check: Check, other: Check) -> bool:
    """Return whether exactly the same students fail two checks."""
    return bool(check.failing) and check.failing == other.failing


def _share_without(graded: ItemResult, waived: set[str]) -> float:
    """Return an item's share of points if these checks were waived.

    As in grading, a waived check earns nothing for work that fails every other check.
    """
    others = [outcome for outcome in graded.outcomes if outcome.id not in waived]
    if others and all(outcome.problem for outcome in others):
        return graded.share
    outcomes = [
        msgspec.structs.replace(each, problem=None, credit=None) if each.id in waived else each
        for each in graded.outcomes
    ]
    return msgspec.structs.replace(graded, outcomes=outcomes).share
