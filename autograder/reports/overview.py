"""Works out the figures on the class page, and its list of what needs a person."""

from collections import Counter
from functools import cached_property
from statistics import median
from typing import NamedTuple

from autograder.harness.spec import Item, Spec
from autograder.intake.submission import has_staff_advice
from autograder.policy.grades import Grade, Topic
from autograder.reports import explanations
from autograder.reports.rendering import score_state, status_of
from autograder.store.records import STYLE, TOTAL

BINS = 20  # of the histogram


class Case(NamedTuple):
    """One thing about one student that a person must settle."""

    grade: Grade
    reason: str
    action: str  # empty if the reason says what to do


class Overview:
    """The figures about a whole class."""

    def __init__(self, id: str, spec: Spec, grades: list[Grade]) -> None:
        self.id = id
        self.spec = spec
        self.grades = grades
        self.automatic_points = sum(item.points for item in spec.automatic)
        self.by_status: dict[str, list[Grade]] = {}
        for grade in grades:
            self.by_status.setdefault(status_of(grade), []).append(grade)

    def cases(self) -> list[Case]:
        again = f"Fix the cause, then run `autograder grade {self.id}` again."
        errors = self.by_status.get("error", [])
        cases = [Case(grade, grade.reason, again) for grade in errors]
        for grade in self.by_status.get("review", []):
            for topic, text in grade.doubts.items():
                reason = f"{topic}: {text}" if isinstance(topic, str) else text
                cases.append(Case(grade, reason, _action(grade, topic, text)))
        return cases

    def unmarked(self) -> list[tuple[Item, int]]:
        """Return each item that a person must still mark, with how many submissions wait."""
        unfinished = self.by_status.get("pending", []) + self.by_status.get("review", [])
        found = []
        for item in self.spec.items:
            if not item.manual:
                continue
            waiting = {g.work_name for g in unfinished if g.work and g.points[item.id] is None}
            if waiting:
                found.append((item, len(waiting)))
        return found

    def changes(self, grade: Grade) -> list[str]:
        """Describe each step from a student's automatic score to their total, in a few words."""
        changes = []
        for item in self.spec.items:
            points = grade.points[item.id]
            if item.id not in grade.marked or points is None:
                continue
            share = grade.work.shares.get(item.id) if grade.work else None
            if share is None:
                changes.append(f"{item.id} marked {points:g}")
                continue
            automatic = round(item.points * share, 2)
            if automatic != points:
                changes.append(f"{item.id} changed from {automatic:g} to {points:g}")
        for step in explanations.adjustments(grade):
            change = f" ({explanations.signed(step.points)})" if step.points else ""
            changes.append(step.label + change)
        return changes

    @cached_property
    def scores(self) -> list[float]:
        """The automatic scores of the students for whom every part of that score is known."""
        complete = (g for g in self.grades if g.work and not g.work.doubts)
        return [grade.auto for grade in complete if grade.auto is not None]

    def median(self) -> float:
        return round(median(self.scores), 2)

    def histogram(self) -> list[int]:
        counts = [0] * BINS
        for score in self.scores:
            index = int(BINS * score / (self.automatic_points or 1))
            counts[min(index, BINS - 1)] += 1  # full marks belong to the last bin
        return counts

    def difficulty(self, item: Item) -> Counter[str]:
        """Count the students who have full, partial and zero points for an item."""
        if not item.points:  # then only the checks can tell
            shares = (g.work.shares.get(item.id) for g in self.grades if g.work)
            return Counter(score_state(share, 1) for share in shares if share is not None)
        known = (grade.points[item.id] for grade in self.grades)
        return Counter(score_state(points, item.points) for points in known if points is not None)

    def difficulties(self, hardest_first: bool) -> list[tuple[Item, Counter[str]]]:
        rows = [(item, self.difficulty(item)) for item in self.spec.items]
        return sorted(rows, key=lambda row: row[1]["full"]) if hardest_first else rows


def _action(grade: Grade, topic: str | Topic, reason: str) -> str:
    """Return what staff should do about a doubt, or "" if its reason says so already."""
    if has_staff_advice(reason):
        return ""
    is_from_judge = bool(grade.work and grade.work.doubts.get(topic) == reason)
    if isinstance(topic, str) and topic not in (TOTAL, STYLE) and is_from_judge:
        return f"Read their code, and give the points for `{topic}`."
    return ""
