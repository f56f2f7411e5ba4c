"""Each student's deadline, and what missing it costs."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from autograder.course.roster import Person, Roster
from autograder.course.rules import Rules
from autograder.harness.spec import UsageError
from autograder.policy.clocks import on_course_clock, shift_of
from autograder.policy.grades import Grade, Topic, Work
from autograder.store.pulled import Enrolled, Pulled
from autograder.store.records import Participant


def days_late(time: datetime, due: datetime, rules: Rules) -> int:
    """Each day that has begun since the grace ran out, counted on the course's clock.

    A day on which the clocks change is one day, though it has 23 or 25 hours.
    """
    grace = timedelta(minutes=rules.grace_minutes)
    if time.timestamp() <= due.timestamp() + grace.total_seconds():
        return 0
    over = rules.local(time).replace(tzinfo=None) - rules.local(due).replace(tzinfo=None) - grace
    return max(1, math.ceil(over / timedelta(days=1)))


def penalty_rate(days: int, percent_per_day: float) -> float:
    """The part of the score that so many late days cost."""
    return min(1, days * percent_per_day / 100)


@dataclass
class Deadline:
    due: datetime | None  # None if the LMS sets this student no deadline
    doubt: str = ""  # why it may be later; this matters only if the work is late
    notes: list[str] = field(default_factory=list)


class Deadlines:
    """Applies one assignment's deadline, with what the roster and the LMS say about it."""

    def __init__(
        self, id: str, policy: dict[str, Rules], roster: Roster | None, pulled: Pulled | None
    ) -> None:
        self.id = id
        self.rules = policy.get(id, Rules())
        self.pulled = pulled
        if self.rules.percent_per_day and not self.rules.due and not pulled:
            raise UsageError(
                f"policy.toml, under [{id}]: `percent_per_day` needs `due`, unless the deadlines "
                "come from `autograder pull`."
            )
        self.general = self.rules.due or (pulled.due if pulled else None)
        own_dues = (each.due for each in (pulled.students if pulled else []) if each.due)
        self.first_due = self.general or min(own_dues, default=None)
        self.other_dues = [rules.due for other, rules in policy.items() if other != id]
        self.roster_has_extensions = any(
            self._extended(person, self.first_due).due != self.first_due
            for person in (roster.people if roster else [])
        )

    def apply(self, team: list[Grade]) -> None:
        """Set the lateness of partners who share one piece of work, and what it costs each."""
        rules = self.rules
        if team[0].work and rules.percent_per_day:
            self._count_days(team, team[0].work)
        for grade in team:
            grade.penalty_taken_by = rules.lms_taking_penalty
            if rules.kit_takes_penalty:
                grade.penalty_rate = penalty_rate(grade.days_late, rules.percent_per_day)

    def due_of(self, grade: Grade) -> datetime | None:
        """One student's own deadline, with any extension. None if they have no deadline."""
        return self._of(grade).due

    def _count_days(self, team: list[Grade], work: Work) -> None:
        """Partners are judged by the latest of their deadlines."""
        rules = self.rules
        deadlines = [self._of(grade) for grade in team]
        dues = [deadline.due for deadline in deadlines if deadline.due]
        if len(dues) < len(deadlines):
            for grade, deadline in zip(team, deadlines, strict=True):
                grade.notes += deadline.notes
            return
        due = max(dues)
        days = days_late(work.time, due, rules) if work.time else 0
        doubt = self._doubt_about_time(work, due, days)
        if days and not doubt:
            doubt = next((deadline.doubt for deadline in deadlines if deadline.doubt), "")
        for grade, deadline in zip(team, deadlines, strict=True):
            grade.days_late = 0 if doubt else days
            grade.notes += deadline.notes
            if self.general and due != self.general:
                grade.notes.append(f"Their deadline is {rules.shown(due)}.")
            elif not doubt:
                grade.notes += self._about_zone(work, due, days)
            if doubt and rules.kit_takes_penalty:
                grade.doubts[Topic.TIME] = doubt

    def _doubt_about_time(self, work: Work, due: datetime, days: int) -> str:
        sender = work.first_copy.sender
        if work.time is None:
            if sender.system == "canvas" and not sender.late:
                return ""
            what = "It is late by an unknown time" if sender.late else "Its time is unknown"
            return f"{what}. Give `grade` a new worksheet, or a sheet of times, with --times."
        typed = work.first_copy.time
        has_zone = self.rules.due or self.rules.timezone or self.rules.worksheet_timezone
        if typed and not typed.tzinfo and not has_zone:
            return "Its time names no zone. Set `timezone` in policy.toml."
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
        student, general = grade.enrolled, self.general
        in_lms = [self._in_moodle(each) for each in grade.participants] if general else []
        if student:
            if student.is_lateness_waived:
                return Deadline(None, notes=[f"Its status in {student.system} is not late."])
            if (own := self._pulled(student)) is None:
                return Deadline(None)
            in_lms.append(own)
            general = general or own
        deadline = self._extended(grade.person, general) if grade.person else Deadline(general)
        if in_lms and deadline.due:
            has_extension = deadline.due != general
            deadline.due = max(deadline.due, *in_lms) if has_extension else max(in_lms)
        if student and student.unread:
            deadline.doubt = (
                f"It is late, unless {student.system} gives them more time. {student.unread} "
                "Then pull again, or set `total`."
            )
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

    def _pulled(self, student: Enrolled) -> datetime | None:
        """The LMS's deadline for a student. The policy's `due` replaces only the general one."""
        assert self.pulled
        own, general, due = student.due, self.pulled.due, self.rules.due
        if due and own == general:
            return due
        # What gives more time in the LMS must not give less than the policy does.
        return max(due, own) if due and own and general and own > general else own

    def _in_moodle(self, participant: Participant) -> datetime:
        """The general deadline, unless Moodle overrides it or extends it."""
        due, clock = self.general, participant.clock
        assert due
        if participant.due and participant.due != (general := shift_of(clock, self.rules).deadline):
            override = on_course_clock(participant.due, clock, self.rules)
            # What gives more time in Moodle must not give less than the policy does.
            due = max(due, override) if general and participant.due > general else override
        if participant.extension:
            due = max(due, on_course_clock(participant.extension, clock, self.rules))
        return due

    def _extended(self, person: Person, due: datetime | None) -> Deadline:
        """A deadline with the roster's extension."""
        if due is None:
            return Deadline(None)
        due, extension = self.rules.local(due), person.extension
        own_column = f"a column called `{self.id} extension`"
        if isinstance(extension, timedelta):
            return Deadline(due + extension)
        if extension is None:
            if not person.unread:
                return Deadline(due)
            doubt = f"It is late, unless the roster's {person.unread} is an extension."
            return Deadline(due, f"{doubt} Put it in {own_column}, or remove that column.")
        date = self.rules.local(extension)
        shown = self.rules.shown(date)
        if date < due:
            note = f"The roster's extension to {shown} ends before the deadline: not used."
            return Deadline(due, notes=[note])
        later_dues = (other for other in self.other_dues if other and due < other < date)
        if person.extension_is_general and any(later_dues):
            doubt = f"The roster's extension to {shown} may be for a later assignment."
            return Deadline(due, f"{doubt} Move it to that assignment's column or {own_column}.")
        return Deadline(date)
