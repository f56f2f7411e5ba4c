"""Puts the times of a Moodle worksheet on the course's clock.

The worksheet is in the time zone of the teacher who downloaded it, and does not name that zone.
But it shows when the deadline is on that clock, and the policy says when it is on the course's.
"""

from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from autograder.course.rules import Rules
from autograder.store.records import Attempt, Clock

NO_SHIFT = timedelta(0)
HOUR = timedelta(hours=1)
# The time zones that exist. Any other gap between two deadlines is not caused by a time zone.
FRACTIONAL_OFFSETS = (-9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75)
UTC_OFFSETS = sorted(timedelta(hours=hours) for hours in (*range(-11, 15), *FRACTIONAL_OFFSETS))


class Shift(NamedTuple):
    """How far the worksheet's clock is ahead of the course's."""

    amount: timedelta = NO_SHIFT
    is_certain: bool = True  # if not, the clocks may be the same and the deadlines different
    deadline: datetime | None = None  # the general one, as the worksheet shows it
    has_other_deadline: bool = False  # no time zone makes Moodle's deadline the policy's


def shift_of(clock: Clock | None, rules: Rules) -> Shift:
    """Return how far a worksheet's clock is ahead of the course's."""
    if clock is None:
        return Shift()
    if rules.due is None or rules.worksheet_timezone:
        return Shift(deadline=clock.deadlines[0] if clock.deadlines else None)
    due = rules.due.replace(tzinfo=None, second=0, microsecond=0)
    return _shift(clock, due, rules.due.utcoffset() or NO_SHIFT)


def on_course_clock(time: datetime, clock: Clock | None, rules: Rules) -> datetime:
    """Convert a time from a sheet to the course's time zone.

    `clock` is None unless the sheet is Moodle's worksheet.
    """
    if time.tzinfo or clock is None:
        return rules.local(time)
    if rules.worksheet_timezone:
        return rules.local(time.replace(tzinfo=ZoneInfo(rules.worksheet_timezone)))
    shift = shift_of(clock, rules)
    return rules.local(time - shift.amount if shift.is_certain else time)


def time_of(attempt: Attempt, rules: Rules) -> datetime | None:
    """Return when an attempt was handed in: by `--times`, or else by the download."""
    time = attempt.time or attempt.sender.time
    return on_course_clock(time, attempt.clock, rules) if time else None


def clock_note(clock: Clock, rules: Rules) -> str:
    """Return a note for staff about a worksheet's time zone, or "" if none is needed."""
    shift = shift_of(clock, rules)
    if shift.has_other_deadline:
        return (
            "Moodle's deadline is not the one in policy.toml. The policy's deadline counts, "
            "and the worksheet is read in the policy's time zone. If the worksheet is in another, "
            "set `worksheet_timezone` in policy.toml."
        )
    if shift.amount and shift.is_certain:
        direction = "ahead of" if shift.amount > NO_SHIFT else "behind"
        return (
            f"Judging by the deadline, the worksheet's clock is {abs(shift.amount) / HOUR:g} h "
            f"{direction} the course's. If that is wrong, set `worksheet_timezone` in policy.toml."
        )
    return ""


@cache
def _shift(clock: Clock, due: datetime, course_offset: timedelta) -> Shift:
    """Find the time zone in which the worksheet's deadline is the policy's `due`."""
    shifts = [offset - course_offset for offset in UTC_OFFSETS]
    if clock.deadlines:
        if due in clock.deadlines:
            return Shift(deadline=due)
        general = clock.deadlines[0]
        gap = general - due
        if gap in shifts:
            return Shift(gap, deadline=general)
        return Shift(deadline=general, has_other_deadline=True)

    earliest = clock.earliest or datetime.min
    latest = clock.latest or datetime.max
    possible = [shift for shift in shifts if earliest <= due + shift <= latest]
    if not possible:
        return Shift(has_other_deadline=True)
    # Most zones are whole hours apart, and most teachers are near their course.
    whole_hours = [shift for shift in possible if shift % HOUR == NO_SHIFT]
    best = min(whole_hours or possible, key=abs)
    has_both_limits = clock.earliest is not None and clock.latest is not None
    is_narrow = has_both_limits and max(possible) - min(possible) <= HOUR
    return Shift(best, is_certain=is_narrow or best == NO_SHIFT)
