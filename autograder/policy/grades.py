"""Turns a stored result and its marks into points and a status. It runs no student code."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from autograder.harness.spec import Spec
from autograder.intake.layouts import Sender
from autograder.policy.marks import TOTAL, Mark
from autograder.policy.roster import Person
from autograder.policy.rules import Rules

Status = Literal["graded", "pending", "review", "missing", "error"]


@dataclass
class Handed:
    """What policy needs of one result, which is too large to hold for a whole class."""

    student: str
    sender: Sender
    time: datetime | None
    shares: dict[str, float]  # of the items that the judge could decide
    doubts: dict[str, str]  # by item, and under "" for the whole
    versions: dict[str, str]
    error: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.shares or self.doubts or self.error)


@dataclass
class Grade:
    """A score that is not known is None, never 0."""

    student: str
    points: dict[str, float | None]
    person: Person | None = None
    own: Handed | None = None
    handed: Handed | None = None  # the work that counts: their own, or a partner's
    auto: float | None = None  # of the automatic items whose score is known
    total: float | None = None
    days_late: int = 0
    penalty: float = 0
    marked: set[str] = field(default_factory=set)
    comments: list[tuple[str, str]] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # what a person must look at, by topic

    @property
    def work(self) -> str:
        return self.handed.student if self.handed else self.student

    @property
    def so_far(self) -> float | None:
        return _sum(self.points) if set(self.points.values()) != {None} else None

    @property
    def excused(self) -> bool:
        return bool(self.person and self.person.excused)

    @property
    def status(self) -> Status:
        if self.total is not None:
            return "graded"
        if self.handed and self.handed.error:
            return "error"
        return "review" if self.doubts else "pending" if self.handed else "missing"

    @property
    def reason(self) -> str:
        if self.status == "error" and self.handed:
            return self.handed.error
        reasons = [f"{k}: {text}" if k in self.points else text for k, text in self.doubts.items()]
        return " ".join(reasons + ["Excused."] * self.excused)


def score(grade: Grade, marks: list[Mark], spec: Spec, rules: Rules, due: datetime | None) -> None:
    handed = grade.handed
    if handed:
        grade.doubts |= handed.doubts
        for item in spec.automatic:
            if item.id in handed.shares:
                grade.points[item.id] = round(item.points * handed.shares[item.id], 2)
        grade.auto = _sum(grade.points) if handed.shares else None
    for item_id in grade.points:
        if (points := _marked(grade, item_id, marks)) is not None:
            grade.points[item_id] = points
    unknown = [item for item in spec.items if grade.points[item.id] is None]
    if not any(not item.manual for item in unknown):
        grade.doubts.pop("", None)  # a person has marked what the kit could not read
    if handed and due and rules.percent_per_day:
        if handed.time:
            grade.days_late = rules.days_late(handed.time, due)
        elif handed.sender.late or handed.sender.system != "canvas":
            how = "It is late by an unknown time" if handed.sender.late else "Its time is unknown"
            grade.doubts["the time"] = f"{how}: give `grade` the times with --times."
    if not unknown and not grade.doubts:
        earned = _sum(grade.points)
        grade.penalty = round(earned * min(1, grade.days_late * rules.percent_per_day / 100), 2)
        grade.total = round(earned - grade.penalty, 2)
    total = _marked(grade, TOTAL, marks)
    if TOTAL in grade.doubts:
        grade.total = None
    elif total is not None:
        grade.total, grade.penalty, grade.doubts = total, 0, {}
    grade.comments = list(dict.fromkeys((m.item, m.comment) for m in marks if m.comment))


def _marked(grade: Grade, item: str, marks: list[Mark]) -> float | None:
    """What staff gave. A mark on the present work replaces any on earlier work."""
    given = [mark for mark in marks if mark.item == item and mark.points is not None]
    if not given:
        return None
    version = grade.handed.versions[item] if grade.handed else "none"
    current = [mark for mark in given if mark.version == version]
    grade.doubts.pop(item, None)
    if len({mark.points for mark in current or given}) > 1:
        both = " and ".join(f"{mark.points:g} ({mark.place})" for mark in current or given)
        grade.doubts[item] = f"The marks disagree: {both}."
        if item in grade.points:
            grade.points[item] = None
        return None
    if not current:
        grade.doubts[item] = f"The work has changed since it was marked ({given[0].place})."
    grade.marked.add(item)
    return (current or given)[0].points


def _sum(points: dict[str, float | None]) -> float:
    return round(sum(score for score in points.values() if score is not None), 2)
