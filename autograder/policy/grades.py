"""Turns a stored result into points and a status. It runs no student code."""

from dataclasses import dataclass
from typing import Literal

from autograder.harness.spec import Spec
from autograder.results import Result

Status = Literal["graded", "pending", "review", "missing", "error"]


@dataclass
class Grade:
    """A score that is not known is None, never 0."""

    student: str
    status: Status
    points: dict[str, float | None]
    auto: float | None = None  # of the automatic items whose score is known
    total: float | None = None
    reason: str = ""

    @property
    def work(self) -> str:
        return self.student


def grade_of(result: Result, spec: Spec) -> Grade:
    points: dict[str, float | None] = dict.fromkeys(item.id for item in spec.items)
    if result.error or result.review or not result.items:
        status: Status = "error" if result.error else "review" if result.review else "missing"
        return Grade(result.student, status, points, reason=result.error or result.review)
    reasons = []
    for item in spec.automatic:
        graded = result.items[item.id]
        if graded.review:
            reasons.append(f"{item.id}: {graded.review}")
        else:
            points[item.id] = round(item.points * graded.share, 2)
    known = [score for score in points.values() if score is not None]
    auto = round(sum(known), 2) if known else None
    if len(known) == len(points):
        return Grade(result.student, "graded", points, auto, auto)
    status = "review" if reasons else "pending"
    return Grade(result.student, status, points, auto, reason=" ".join(reasons))
