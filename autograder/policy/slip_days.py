"""Slip days: late days that cost nothing. Each student spends theirs in the order of deadlines."""

from autograder.course.rules import Rules
from autograder.policy.deadlines import penalty_rate
from autograder.policy.grades import Grade, SlipDays, Topic
from autograder.policy.term import Gradebooks, join_students, unidentified
from autograder.store.records import TOTAL


def carry_slip_days(id: str, books: Gradebooks, policy: dict[str, Rules], allowance: int) -> None:
    """Note on each row of the assignment `id` how many slip days its student still has.

    `books` has that assignment and those before it, in order. One that was not graded is empty.
    """
    unclear = unidentified(books)
    earlier = [_Earlier(other, books[other], unclear) for other in books if other != id]
    own_limit = policy.get(id, Rules()).slip_day_limit(allowance)
    for student in join_students(books):
        if id not in student:
            continue
        balance = SlipDays(most=allowance, least=allowance, limit=own_limit)
        for assignment in earlier:
            grade = student.get(assignment.id)
            limit = policy[assignment.id].slip_day_limit(allowance)
            days_late = _late_days(grade) if grade else 0
            spent = min(days_late or 0, limit)
            doubt = assignment.doubt(grade, is_unidentified=student[id] in unclear)
            spent_at_worst = limit if doubt else spent
            balance.most = max(0, balance.most - spent)
            balance.least = max(0, balance.least - spent_at_worst)
            balance.doubt = balance.doubt or doubt
        student[id].slip_days_before = balance


class _Earlier:
    """An assignment with an earlier deadline, on which students may have spent slip days."""

    def __init__(self, id: str, grades: list[Grade], unidentified_rows: set[Grade]) -> None:
        self.id = id
        self.is_graded = bool(grades)
        maybe_late = [grade for grade in grades if _late_days(grade) != 0]
        self.has_late_work = bool(maybe_late)
        self.has_unidentified_late_work = any(grade in unidentified_rows for grade in maybe_late)

    def doubt(self, grade: Grade | None, is_unidentified: bool) -> str:
        """Return why it is not known how many slip days a student spent here, or "".

        `grade` is the student's row in this assignment, if one was found.
        """
        if not self.is_graded:
            return f"{self.id} is due earlier and has no grades here. Grade it first."
        if grade and _late_days(grade) is None:
            return f"their lateness in {self.id} is under review. Settle that first."
        if grade and grade.work:
            return ""
        if self.has_unidentified_late_work or (is_unidentified and self.has_late_work):
            return (
                f"the kit cannot tell which work in {self.id} is theirs. "
                "Add a roster, or say so with `settle --is`."
            )
        return ""


def spend_slip_days(grade: Grade, percent_per_day: float) -> None:
    """Cover as many late days as the student's slip days allow, and lower the penalty."""
    grade.slip_days_used, grade.slip_days_left = 0, None
    before = grade.slip_days_before
    if before is None:
        return
    wanted = 0 if grade.excused else min(grade.days_late, before.limit)
    used = min(wanted, before.most)
    used_at_worst = min(wanted, before.least)
    if used != used_at_worst:
        grade.doubts[Topic.SLIP_DAYS] = f"It is late, and slip days are unknown: {before.doubt}"
        grade.days_late, grade.penalty_rate = 0, 0
        return
    grade.slip_days_used = used
    if used:
        grade.penalty_rate = penalty_rate(grade.days_late - used, percent_per_day)
    if before.least == before.most and Topic.TIME not in grade.doubts:
        grade.slip_days_left = before.most - used


def refund_slip_days(grade: Grade) -> None:
    """Give back the slip days of work whose total staff have set, since it has no penalty."""
    if grade.slip_days_left is not None:
        grade.slip_days_left += grade.slip_days_used
    grade.slip_days_used = 0


def _late_days(grade: Grade) -> int | None:
    """Return the late days that slip days may cover, or None if they are not known."""
    if grade.excused or TOTAL in grade.marked:
        return 0
    download_failed = bool(grade.enrolled and grade.enrolled.problem)
    return None if Topic.TIME in grade.doubts or download_failed else grade.days_late
