"""Says in words how scores follow from checks, marks and deadlines, for students and staff."""

from typing import NamedTuple

from autograder.course.names import counted
from autograder.harness.checking.results import ItemResult, Outcome
from autograder.harness.spec import Item
from autograder.policy.grades import Grade
from autograder.store.records import STYLE, TOTAL


class Adjustment(NamedTuple):
    """One step from the sum of the items to the total."""

    reason: str  # a sentence for the student
    label: str  # a few words for a table
    points: float | None  # None if it changes nothing here


def signed(points: float) -> str:
    """Return a number with its sign, such as +2 or −1.5."""
    return f"{points:+g}".replace("-", "−") if points else "0"


def automatic_points(item: Item, graded: ItemResult) -> float:
    return round(item.points * graded.share, 2)


def passing(outcomes: list[Outcome], noun: str = "check") -> str:
    """Return a phrase such as "4 of 7 checks pass"."""
    count = sum(outcome.problem is None for outcome in outcomes)
    return f"{count} of {counted(len(outcomes), noun)} {'passes' if count == 1 else 'pass'}"


def from_checks(item: Item, graded: ItemResult) -> str:
    """Return the arithmetic that leads from an item's checks to its automatic score."""
    if len(graded.outcomes) < 2 or graded.review:
        return ""
    passed, whole = _weights(graded.outcomes)
    text = _passing_by_weight(graded.outcomes, "check")
    uncapped = round(item.points * passed / whole, 2) if whole else 0
    text += f": {passed:g}/{whole:g} of {counted(item.points, 'point')} is {uncapped:g}."
    if not graded.is_capped:
        return text
    passed, whole = _weights(graded.capping)
    return (
        f"{text} But {_passing_by_weight(graded.capping, 'hidden check')}, and an item earns at "
        "most twice the share of its hidden checks, so that code must work on other inputs too: "
        f"2 × {passed:g}/{whole:g} of {item.points:g} is {automatic_points(item, graded):g}."
    )


def is_total_set(grade: Grade) -> bool:
    """Return whether staff have given a final total, after which nothing more is marked."""
    return TOTAL in grade.marked and grade.total is not None


def sum_of_items(grade: Grade) -> float | None:
    known = [points for points in grade.points.values() if points is not None]
    return round(sum(known), 2) if known else None


def total_so_far(grade: Grade) -> float | None:
    """Return the total, or else the known points minus the known penalty."""
    if grade.total is not None or grade.so_far is None:
        return grade.total
    return round(grade.so_far - grade.penalty, 2)


def adjustments(grade: Grade) -> list[Adjustment]:
    """Return everything that makes the total differ from the sum of the items."""
    steps = []
    style = [each.text for each in grade.deductions if each.item == STYLE]
    if style:
        change = round((grade.so_far or 0) - (sum_of_items(grade) or 0), 2)
        steps.append(Adjustment(f"Style: {'; '.join(style).rstrip('.')}", "style", change))
    if grade.total is not None and is_total_set(grade):
        change = round(grade.total - (grade.so_far or 0), 2)
        reason = "The total was set by the course staff"
        return [*steps, Adjustment(reason, "total set by staff", change)]
    return steps + _lateness(grade)


def _lateness(grade: Grade) -> list[Adjustment]:
    if not grade.days_late and not grade.penalty:
        return []
    label = f"{counted(grade.days_late, 'day')} late" if grade.days_late else "late"
    reason = f"Handed in {label}"
    if grade.slip_days_used:
        slip_days = counted(grade.slip_days_used, "slip day")
        label += f", {slip_days} used"
        reason += f", with {slip_days} used"
    if grade.penalty_rate:
        cost = f"{round(100 * grade.penalty_rate, 2):g}% of the score"
        if grade.fixed_penalty is not None:
            cost = counted(grade.penalty, "point")
        return [Adjustment(f"{reason}, which costs {cost}", label, -grade.penalty)]
    if grade.penalty_taken_by:
        reason += f". {grade.penalty_taken_by} takes any penalty from this score"
        return [Adjustment(reason, label, None)]
    return [Adjustment(f"{reason}, which costs no points", label, 0)]


def _weights(outcomes: list[Outcome]) -> tuple[float, float]:
    """Return the weight of the checks that pass, and the weight of all checks."""
    passed = sum(outcome.weight for outcome in outcomes if outcome.problem is None)
    return passed, sum(outcome.weight for outcome in outcomes)


def _passing_by_weight(outcomes: list[Outcome], noun: str) -> str:
    if all(outcome.weight == 1 for outcome in outcomes):
        return passing(outcomes, noun)
    passed, whole = _weights(outcomes)
    return f"{passing(outcomes, noun)} (by weight, {passed:g} of {whole:g})"
