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
    earlier = [other for other in books if other != id]
    unclear = unidentified(books)
    late = {other: [g for g in books[other] if _late_days(g) != 0] for other in earlier}
    has_unclear_late = {other: any(g in unclear for g in late[other]) for other in earlier}
    own_limit = policy.get(id, Rules()).slip_day_limit(allowance)
    for student in join_students(books):
        if id not in student:
            continue
        balance = student[id].slip_days_before = SlipDays(allowance, allowance, own_limit)
        for other in earlier:
            grade = student.get(other)
            days, doubt = (_late_days(grade) if grade else 0), ""
            if not books[other]:
                doubt = f"{other} is due earlier and has no grades here. Grade it first."
            elif days is None:
                doubt = f"their lateness in {other} is under review. Settle that first."
            elif not (grade and grade.work) and (
                has_unclear_late[other] or (student[id] in unclear and late[other])
            ):
                doubt = (
                    f"the kit cannot tell which work in {other} is theirs. "
                    "Add a roster, or say so with `settle --is`."
                )
            limit = policy[other].slip_day_limit(allowance)
            spent = min(days or 0, limit)
            balance.most = max(0, balance.most - spent)
            balance.least = max(0, balance.least - (limit if doubt else spent))
            balance.doubt = balance.doubt or doubt


def spend_slip_days(grade: Grade, percent_per_day: float) -> None:
    """Cover as many late days as the student's slip days allow, and lower the penalty."""
    grade.slip_days_used, grade.slip_days_left = 0, None
    if (before := grade.slip_days_before) is None:
        return
    wanted = 0 if grade.excused else min(grade.days_late, before.limit)
    if min(wanted, before.least) != min(wanted, before.most):
        grade.doubts[Topic.SLIP_DAYS] = f"It is late, and slip days are unknown: {before.doubt}"
        grade.days_late, grade.penalty_rate = 0, 0
        return
    grade.slip_days_used = used = min(wanted, before.most)
    if used:
        grade.penalty_rate = penalty_rate(grade.days_late - used, percent_per_day)
    if before.least == before.most and Topic.TIME not in grade.doubts:
        grade.slip_days_left = before.most - used


def refund_slip_days(grade: Grade) -> None:
    """A total that staff have set takes no penalty, so it uses no slip days."""
    if grade.slip_days_left is not None:
        grade.slip_days_left += grade.slip_days_used
    grade.slip_days_used = 0


def _late_days(grade: Grade) -> int | None:
    """The late days of earlier work that slip days may cover. None if they are not known."""
    if grade.excused or TOTAL in grade.marked:
        return 0
    is_not_here = bool(grade.enrolled and grade.enrolled.problem)
    return None if Topic.TIME in grade.doubts or is_not_here else grade.days_late
