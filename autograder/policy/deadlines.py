"""Each student's deadline, and what missing it costs."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from autograder.course.roster import Person, Roster
from autograder.course.rules import Rules
from autograder.policy.clocks import on_course_clock, shift_of
from autograder.policy.grades import Grade, Topic, Work
from autograder.store.records import Participant

SHOWN = "%Y-%m-%d %H:%M"


def days_late(time: datetime, due: datetime, rules: Rules) -> int:
    """Each day that has begun since the grace ran out, counted on the course's clock.

    A day on which the clocks change is one day, though it has 23 or 25 hours.
    """
    grace = timedelta(minutes=rules.grace_minutes)
    if time.timestamp() <= due.timestamp() + grace.total_seconds():
        return 0
    over = rules.local(time).replace(tzinfo=None) - rules.local(due).replace(tzinfo=None) - grace
    return max(1, math.ceil(over / timedelta(days=1)))


@dataclass
class Deadline:
    due: datetime
    doubt: str = ""  # why it may be later; this matters only if the work is late
    notes: list[str] = field(default_factory=list)


class Deadlines:
    """Applies one assignment's deadline, with what the roster and Moodle say about it."""

    def __init__(self, id: str, policy: dict[str, Rules], roster: Roster | None) -> None:
        self.id = id
        self.rules = policy.get(id, Rules())
        self.other_dues = [rules.due for other, rules in policy.items() if other != id]
        self.roster_has_extensions = any(
            self._extended(person).due != self.rules.due
            for person in (roster.people if roster and self.rules.due else [])
        )

    def apply(self, team: list[Grade]) -> None:
        """Set the lateness of partners who share one piece of work, under their latest deadline."""
        work, rules = team[0].work, self.rules
        if not work or not rules.due or not rules.percent_per_day:
            return
        deadlines = [self._of(grade) for grade in team]
        due = max(deadline.due for deadline in deadlines)
        days = days_late(work.time, due, rules) if work.time else 0
        doubt = self._doubt_about_time(work, due, days)
        if days and not doubt:
            doubt = next((deadline.doubt for deadline in deadlines if deadline.doubt), "")
        for grade, deadline in zip(team, deadlines, strict=True):
            grade.days_late = 0 if doubt else days
            grade.notes += deadline.notes
            if due != rules.due:
                grade.notes.append(f"Their deadline is {due:{SHOWN}}.")
            elif not doubt:
                grade.notes += self._about_zone(work, due, days)
            grade.penalty_taken_by = "" if rules.kit_takes_penalty else "Canvas"
            if rules.kit_takes_penalty:
                grade.penalty_rate = min(1, grade.days_late * rules.percent_per_day / 100)
                if doubt:
                    grade.doubts[Topic.TIME] = doubt

    def _doubt_about_time(self, work: Work, due: datetime, days: int) -> str:
        sender = work.first_copy.sender
        if work.time is None:
            if sender.system == "canvas" and not sender.late:
                return ""
            what = "It is late by an unknown time" if sender.late else "Its time is unknown"
            return f"{what}. Give `grade` a new worksheet, or a sheet of times, with --times."
        shift = shift_of(work.first_copy.clock, self.rules)
        if not shift.is_certain and days_late(work.time - shift.amount, due, self.rules) != days:
            return (
                "Moodle and policy.toml disagree about whether it is late. Name the time zone "
                "of whoever downloaded the worksheet: set `worksheet_timezone` in policy.toml."
            )
        return ""

    def _about_zone(self, work: Work, due: datetime, days: int) -> list[str]:
        """A note if the penalty rests on taking the gap between two deadlines for a time zone."""
        shift = shift_of(work.first_copy.clock, self.rules)
        if not work.time or not shift.is_certain:
            return []
        otherwise = days_late(work.time + shift.amount, due, self.rules)
        if otherwise == days:
            return []
        return [
            f"Days late: {days}, as the worksheet seems to be in another time zone. If it is not, "
            f"they are {otherwise}: set `worksheet_timezone` in policy.toml."
        ]

    def _of(self, grade: Grade) -> Deadline:
        general = self.rules.due
        assert general
        deadline = self._extended(grade.person) if grade.person else Deadline(general)
        if grade.participants:
            in_moodle = max(map(self._in_moodle, grade.participants))
            has_extension = deadline.due != general
            deadline.due = max(deadline.due, in_moodle) if has_extension else in_moodle
        for participant in grade.participants:
            if participant.unread:
                deadline.doubt = (
                    f"It is late unless Moodle's {participant.unread!r} is an extension, which "
                    "the kit cannot read. Download the worksheet in English, or set `total`."
                )
        if grade.is_anonymous and self.roster_has_extensions:
            deadline.doubt = (
                "It is late, but anonymous, and the roster grants extensions. Grant them in "
                "the LMS instead, or say whose it is with `settle --is`."
            )
        return deadline

    def _in_moodle(self, participant: Participant) -> datetime:
        """The general deadline, unless Moodle overrides it or extends it."""
        due, clock = self.rules.due, participant.clock
        assert due
        if participant.due and participant.due != (general := shift_of(clock, self.rules).deadline):
            override = on_course_clock(participant.due, clock, self.rules)
            # What gives more time in Moodle must not give less than the policy does.
            due = max(due, override) if general and participant.due > general else override
        if participant.extension:
            due = max(due, on_course_clock(participant.extension, clock, self.rules))
        return due

    def _extended(self, person: Person) -> Deadline:
        due, extension = self.rules.due, person.extension
        assert due
        own_column = f"a column called `{self.id} extension`"
        if isinstance(extension, timedelta):
            return Deadline(due + extension)
        if extension is None:
            if not person.unread:
                return Deadline(due)
            doubt = f"It is late, unless the roster's {person.unread} is an extension."
            return Deadline(due, f"{doubt} Put it in {own_column}, or remove that column.")
        date = self.rules.local(extension)
        if date < due:
            note = f"The roster's extension to {date:{SHOWN}} ends before the deadline: not used."
            return Deadline(due, notes=[note])
        later_dues = (other for other in self.other_dues if other and due < other < date)
        if person.extension_is_general and any(later_dues):
            doubt = f"The roster's extension to {date:{SHOWN}} may be for a later assignment."
            return Deadline(due, f"{doubt} Move it to that assignment's column or {own_column}.")
        return Deadline(date)
