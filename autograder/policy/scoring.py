"""How automatic scores, marks and deductions become one student's points and total."""

from collections import defaultdict
from dataclasses import dataclass

from autograder.harness.spec import Spec
from autograder.policy.deadlines import penalty_rate
from autograder.policy.grades import BeforeMarks, Grade, Topic
from autograder.policy.marks import automatic_share, in_force
from autograder.policy.rulings import Rulings
from autograder.policy.slip_days import refund_slip_days, spend_slip_days
from autograder.store.records import DAYS_LATE, STYLE, TOTAL, Deduction, Mark

MARK_AGAIN = "Mark it in `autograder serve`, or fill in the row that `mark` writes for it."


@dataclass
class Scorer:
    spec: Spec
    rulings: Rulings
    percent_per_day: float

    def __post_init__(self) -> None:
        self.maxima = {item.id: item.points for item in self.spec.items}
        self.maxima[TOTAL] = sum(self.maxima.values())

    def score(self, grade: Grade, marks: list[Mark]) -> None:
        """Fill in a grade. It can be called again when the marks have changed."""
        self._start_afresh(grade)
        by_item: dict[str, list[Mark]] = defaultdict(list)
        for mark in marks:
            is_dropped = mark.item not in self.maxima and mark.item not in ("", STYLE, DAYS_LATE)
            if not mark.on_line and not is_dropped:
                by_item[mark.item].append(mark)
        valid = {item: in_force(own, grade.version(item)) for item, own in by_item.items()}
        for item_id, automatic in grade.points.items():
            if item_id in valid:
                grade.points[item_id] = self._marked(grade, item_id, valid[item_id], automatic)
        unknown = [item for item in self.spec.items if grade.points[item.id] is None]
        if all(item.manual for item in unknown):
            grade.doubts.pop(Topic.FILES, None)  # a person has marked what the kit could not read
        grade.style = self._marked(grade, STYLE, valid.get(STYLE, []), 0) or 0
        if Topic.TIME in grade.doubts:
            self._settle_lateness(grade, valid.get(DAYS_LATE, []))
        spend_slip_days(grade, self.percent_per_day)

        earned = grade.so_far or 0
        if grade.fixed_penalty is not None and earned > 0:
            grade.penalty_rate = min(1, grade.fixed_penalty / earned)
        grade.penalty = round(earned * grade.penalty_rate, 2)
        total: float | None = round(earned - grade.penalty, 2)
        total = self._marked(grade, TOTAL, valid.get(TOTAL, []), total)
        if TOTAL in grade.marked and TOTAL not in grade.doubts:
            grade.total, grade.penalty, grade.penalty_rate, grade.doubts = total, 0, 0, {}
            refund_slip_days(grade)
        elif not unknown and not grade.doubts:
            grade.total = total
        shown = (mark for mark in marks if mark.comment and mark in valid.get(mark.item, []))
        grade.comments = list(dict.fromkeys((mark.item, mark.comment) for mark in shown))
        grade.line_comments = line_comments(marks, grade.version(""))

    def automatic(self, grade: Grade, item: str) -> float | None:
        """The points that the checks gave for an item, if they could decide."""
        if grade.work and item in grade.work.shares:
            return round(self.maxima[item] * grade.work.shares[item], 2)
        return None

    def deductions_of(self, mark: Mark) -> list[Deduction]:
        """In the order of the rubric, and without those that have been removed from it."""
        if not mark.deductions:
            return []
        return [each for each in self.rulings.rubric(mark.item) if each.key in mark.deductions]

    def _start_afresh(self, grade: Grade) -> None:
        if grade.before_marks is None:
            doubts = (grade.work.doubts if grade.work else {}) | grade.doubts
            grade.before_marks = BeforeMarks(doubts, grade.days_late, grade.penalty_rate)
        doubts, grade.days_late, grade.penalty_rate = grade.before_marks
        grade.doubts, grade.marked, grade.deductions = dict(doubts), set(), []
        grade.style, grade.total = 0, None
        grade.points = {item.id: self.automatic(grade, item.id) for item in self.spec.items}
        grade.auto = grade.so_far

    def _settle_lateness(self, grade: Grade, marks: list[Mark]) -> None:
        for mark in marks:
            if mark.points is not None and mark.version == grade.version(DAYS_LATE):
                grade.doubts.pop(Topic.TIME, None)
                grade.days_late = int(mark.points)
                grade.penalty_rate = penalty_rate(grade.days_late, self.percent_per_day)

    def _marked(
        self, grade: Grade, item: str, marks: list[Mark], automatic: float | None
    ) -> float | None:
        """The points for an item, given the marks on it that are in force."""
        if any(set(mark.deductions) - self.rulings.known_deductions for mark in marks):
            grade.doubts[item] = (
                "Its mark has a deduction that is not on record. Restore decisions/marking.jsonl, "
                "or mark it again in `autograder serve`."
            )
            return None
        scores = [(mark, self._points(mark, automatic)) for mark in marks]
        given = [(mark, points) for mark, points in scores if points is not None]
        if not given:
            return automatic
        grade.doubts.pop(item, None)
        if len({points for _, points in given}) > 1:
            both = " and ".join(f"{points:g} ({mark.place})" for mark, points in given)
            grade.doubts[item] = f"The marks disagree: {both}. {MARK_AGAIN}"
            return None
        mark, points = given[-1]
        seen = max(each.automatic or 0 for each, _ in given)
        has_risen = mark.sets_points and (automatic_share(grade.work, item) or 0) > seen
        if mark.version != grade.version(item):
            advice = "Mark it in `autograder serve`." if item == STYLE else MARK_AGAIN
            grade.doubts[item] = (
                f"The work has changed since it was marked ({mark.place}). {advice}"
            )
        elif has_risen and automatic is not None and automatic > points:
            grade.doubts[item] = (
                f"It was marked {points:g} ({mark.place}), and the automatic score has since "
                f"risen to {automatic:g}. {MARK_AGAIN}"
            )
        elif mark.points is not None and mark.points > self.maxima[item]:
            grade.doubts[item] = (
                f"It was marked {mark.points:g} ({mark.place}), but is now out of "
                f"{self.maxima[item]:g}. {MARK_AGAIN}"
            )
        grade.marked.add(item)
        applied = {each.key: each for one, _ in given for each in self.deductions_of(one)}
        grade.deductions += applied.values()
        return points

    def _points(self, mark: Mark, automatic: float | None) -> float | None:
        """What one mark gives. None if it says nothing about points."""
        deductions = self.deductions_of(mark)
        start = self.maxima[mark.item] if mark.full else mark.points
        if not deductions:
            return start
        start = automatic if start is None else start
        if start is None:
            return None
        points = round(start + sum(each.points for each in deductions), 2)
        return points if mark.item == STYLE else min(max(points, 0), self.maxima[mark.item])


def line_comments(marks: list[Mark], version: str) -> list[Mark]:
    """The latest comment on each line of one version of the work. An empty one deletes it."""
    latest = {mark.on_line: mark for mark in marks if mark.on_line and mark.version == version}
    return [latest[line] for line in sorted(latest) if latest[line].comment]
