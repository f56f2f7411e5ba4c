"""How automatic scores, marks and deductions become one student's points and total."""

from collections import defaultdict
from dataclasses import dataclass

from autograder.harness.spec import Spec
from autograder.policy.deadlines import penalty_rate
from autograder.policy.grades import BeforeMarks, Grade, Topic
from autograder.policy.marks import automatic_share, in_force
from autograder.policy.rulings import Rulings
from autograder.policy.slip_days import refund_slip_days, spend_slip_days
from autograder.store.records import DAYS_LATE, STYLE, TOTAL, WHOLE_WORK, Deduction, Mark

MARK_AGAIN = "Mark it in `autograder serve`, or fill in the row that `mark` writes for it."


@dataclass
class Scorer:
    """Computes the grades of one assignment, one student at a time."""

    spec: Spec
    rulings: Rulings
    percent_per_day: float

    def __post_init__(self) -> None:
        self.maxima = {item.id: item.points for item in self.spec.items}
        self.maxima[TOTAL] = sum(self.maxima.values())

    def score(self, grade: Grade, marks: list[Mark]) -> None:
        """Fill in a grade. It can be called again when the marks have changed."""
        self._reset(grade)
        valid = self._marks_in_force(grade, marks)
        for item_id, automatic in grade.points.items():
            if item_id in valid:
                grade.points[item_id] = self._apply_marks(grade, item_id, valid[item_id], automatic)
        unknown = [item for item in self.spec.items if grade.points[item.id] is None]
        if all(item.manual for item in unknown):
            grade.doubts.pop(Topic.FILES, None)  # a person has marked what the kit could not read
        grade.style = self._apply_marks(grade, STYLE, valid.get(STYLE, []), 0) or 0
        if Topic.TIME in grade.doubts:
            self._settle_lateness(grade, valid.get(DAYS_LATE, []))
        spend_slip_days(grade, self.percent_per_day)
        self._set_total(grade, valid.get(TOTAL, []), all_points_are_known=not unknown)

        shown = [mark for mark in marks if mark.comment and mark in valid.get(mark.item, [])]
        grade.comments = list(dict.fromkeys((mark.item, mark.comment) for mark in shown))
        grade.line_comments = line_comments(marks, grade.version(WHOLE_WORK))

    def automatic(self, grade: Grade, item: str) -> float | None:
        """Return the points that the checks gave for an item, or None if they gave none."""
        if grade.work and item in grade.work.shares:
            return round(self.maxima[item] * grade.work.shares[item], 2)
        return None

    def deductions_of(self, mark: Mark) -> list[Deduction]:
        """Return a mark's deductions that are still in the rubric, in the rubric's order."""
        if not mark.deductions:
            return []
        return [each for each in self.rulings.rubric(mark.item) if each.key in mark.deductions]

    def _reset(self, grade: Grade) -> None:
        """Put a grade back to how it was before any marks were applied."""
        if grade.before_marks is None:
            doubts_of_work = grade.work.doubts if grade.work else {}
            doubts = doubts_of_work | grade.doubts
            grade.before_marks = BeforeMarks(doubts, grade.days_late, grade.penalty_rate)
        grade.doubts = dict(grade.before_marks.doubts)
        grade.days_late = grade.before_marks.days_late
        grade.penalty_rate = grade.before_marks.penalty_rate
        grade.marked = set()
        grade.deductions = []
        grade.style = 0
        grade.total = None
        grade.points = {item.id: self.automatic(grade, item.id) for item in self.spec.items}
        grade.auto = grade.so_far

    def _marks_in_force(self, grade: Grade, marks: list[Mark]) -> dict[str, list[Mark]]:
        """Return the marks that count, by item, without comments on lines and dropped items."""
        by_item: dict[str, list[Mark]] = defaultdict(list)
        for mark in marks:
            is_known = mark.item in self.maxima or mark.item in (WHOLE_WORK, STYLE, DAYS_LATE)
            if is_known and not mark.on_line:
                by_item[mark.item].append(mark)
        return {item: in_force(own, grade.version(item)) for item, own in by_item.items()}

    def _set_total(self, grade: Grade, marks: list[Mark], all_points_are_known: bool) -> None:
        """Take the late penalty and set the total. `marks` are those on the total itself."""
        earned = grade.so_far or 0
        if grade.fixed_penalty is not None and earned > 0:
            grade.penalty_rate = min(1, grade.fixed_penalty / earned)
        grade.penalty = round(earned * grade.penalty_rate, 2)
        total = self._apply_marks(grade, TOTAL, marks, round(earned - grade.penalty, 2))
        if TOTAL in grade.marked and TOTAL not in grade.doubts:
            # A total that staff have set is final, so there is no penalty and nothing to review.
            grade.total = total
            grade.penalty = grade.penalty_rate = 0
            grade.doubts = {}
            refund_slip_days(grade)
        elif all_points_are_known and not grade.doubts:
            grade.total = total

    def _settle_lateness(self, grade: Grade, marks: list[Mark]) -> None:
        """Use the number of late days that a person gave."""
        for mark in marks:
            if mark.points is not None and mark.version == grade.version(DAYS_LATE):
                grade.doubts.pop(Topic.TIME, None)
                grade.days_late = int(mark.points)
                grade.penalty_rate = penalty_rate(grade.days_late, self.percent_per_day)

    def _apply_marks(
        self, grade: Grade, item: str, marks: list[Mark], automatic: float | None
    ) -> float | None:
        """Return an item's points after its marks, and record any doubt about them on the grade."""
        keys = {key for mark in marks for key in mark.deductions}
        if not keys.issubset(self.rulings.known_deductions):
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
        agreeing = [mark for mark, _ in given]
        _, points = given[-1]
        if doubt := self._why_outdated(grade, agreeing, points, automatic):
            grade.doubts[item] = doubt
        grade.marked.add(item)
        applied = {each.key: each for mark in agreeing for each in self.deductions_of(mark)}
        grade.deductions += applied.values()
        return points

    def _why_outdated(
        self, grade: Grade, marks: list[Mark], points: float, automatic: float | None
    ) -> str:
        """Return why the marks that gave an item these points may no longer be right, or ""."""
        mark = marks[-1]
        item = mark.item
        if mark.version != grade.version(item):
            advice = "Mark it in `autograder serve`." if item == STYLE else MARK_AGAIN
            return f"The work has changed since it was marked ({mark.place}). {advice}"
        share_then = max(each.automatic or 0 for each in marks)
        share_now = automatic_share(grade.work, item) or 0
        automatic_is_higher = automatic is not None and automatic > points
        if mark.sets_points and share_now > share_then and automatic_is_higher:
            return (
                f"It was marked {points:g} ({mark.place}), and the automatic score has since "
                f"risen to {automatic:g}. {MARK_AGAIN}"
            )
        if mark.points is not None and mark.points > self.maxima[item]:
            return (
                f"It was marked {mark.points:g} ({mark.place}), but is now out of "
                f"{self.maxima[item]:g}. {MARK_AGAIN}"
            )
        return ""

    def _points(self, mark: Mark, automatic: float | None) -> float | None:
        """Return the points that one mark gives, or None if it says nothing about points."""
        deductions = self.deductions_of(mark)
        start = self.maxima[mark.item] if mark.full else mark.points
        if not deductions:
            return start
        if start is None:
            start = automatic
        if start is None:
            return None
        points = round(start + sum(each.points for each in deductions), 2)
        if mark.item == STYLE:
            return points  # it is added to the total, so it may be negative
        return min(max(points, 0), self.maxima[mark.item])


def line_comments(marks: list[Mark], version: str) -> list[Mark]:
    """Return the latest comment on each line of one version. An empty one deletes it."""
    latest = {mark.on_line: mark for mark in marks if mark.on_line and mark.version == version}
    return [latest[line] for line in sorted(latest) if latest[line].comment]
