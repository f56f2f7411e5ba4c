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
    """Count the days that have begun since the deadline and its grace period ended.

    A day on which the clocks change is one day, though it has 23 or 25 hours.
    """
    grace = timedelta(minutes=rules.grace_minutes)
    if time.timestamp() <= due.timestamp() + grace.total_seconds():
        return 0
    over = rules.local(time).replace(tzinfo=None) - rules.local(due).replace(tzinfo=None) - grace
    return max(1, math.ceil(over / timedelta(days=1)))


def penalty_rate(days: int, percent_per_day: float) -> float:
    """Return the part of the score that this many late days cost."""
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
                f"policy.toml, under [{id}]: `percent_per_day` needs `due`. Add it, or get the "
                "deadlines from the LMS with `autograder pull`."
            )
        self.general = self.rules.due  # the deadline of those who have none of their own
        own_dues = []
        if pulled:
            self.general = self.rules.due or pulled.due
            own_dues = [student.due for student in pulled.students if student.due]
        self.first_due = self.general or min(own_dues, default=None)
        self.other_dues = [rules.due for other, rules in policy.items() if other != id]
        people = roster.people if roster else []
        self.roster_has_extensions = any(
            self._extended(person, self.first_due).due != self.first_due for person in people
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
        """Return one student's deadline with any extension, or None if they have none."""
        return self._deadline_of(grade).due

    def _count_days(self, team: list[Grade], work: Work) -> None:
        """Set the partners' late days, counted from the latest of their deadlines."""
        rules = self.rules
        deadlines = [self._deadline_of(grade) for grade in team]
        dues = [deadline.due for deadline in deadlines if deadline.due]
        if len(dues) < len(deadlines):  # a partner has no deadline, so the work is not late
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
                grade.notes += self._notes_about_zone(work, due, days)
            if doubt and rules.kit_takes_penalty:
                grade.doubts[Topic.TIME] = doubt

    def _doubt_about_time(self, work: Work, due: datetime, days: int) -> str:
        """Return why it is not known how late the work is, or "" if it is known."""
        sender = work.first_copy.sender
        if work.time is None:
            if sender.system == "canvas" and not sender.late:
                return ""
            what = "It is late by an unknown time" if sender.late else "Its time is unknown"
            return f"{what}. Give `grade` a new worksheet, or a sheet of times, with --times."
        time_in_sheet = work.first_copy.time
        has_zone = self.rules.due or self.rules.timezone or self.rules.worksheet_timezone
        if time_in_sheet and not time_in_sheet.tzinfo and not has_zone:
            return "Its time names no zone. Set `timezone` in policy.toml."
        shift = shift_of(work.first_copy.clock, self.rules)
        if not shift.is_certain and days_late(work.time - shift.amount, due, self.rules) != days:
            return (
                "Moodle and policy.toml disagree about whether it is late. Name the time zone "
                "of whoever downloaded the worksheet: set `worksheet_timezone` in policy.toml."
            )
        return ""

    def _notes_about_zone(self, work: Work, due: datetime, days: int) -> list[str]:
        """Return a note if the late days depend on the kit's guess of a time zone."""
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

    def _deadline_of(self, grade: Grade) -> Deadline:
        """Combine the policy, the LMS and the roster into one student's deadline."""
        student, general = grade.enrolled, self.general
        in_lms = []
        if general:
            in_lms = [self._in_moodle(participant) for participant in grade.participants]
        if student:
            if student.is_lateness_waived:
                return Deadline(None, notes=[f"Its status in {student.system} is not late."])
            own = self._pulled(student)
            if own is None:
                return Deadline(None)
            in_lms.append(own)
            general = general or own
        deadline = self._extended(grade.person, general) if grade.person else Deadline(general)
        if in_lms and deadline.due:
            has_extension = deadline.due != general
            deadline.due = max(deadline.due, *in_lms) if has_extension else max(in_lms)
        deadline.doubt = self._doubt_about_extension(grade) or deadline.doubt
        return deadline

    def _doubt_about_extension(self, grade: Grade) -> str:
        """Return why the student may have an extension that the kit cannot see, or ""."""
        if grade.is_anonymous and self.roster_has_extensions:
            return (
                "It is late, but anonymous, and the roster grants extensions. Grant them in "
                "the LMS instead, or say whose it is with `settle --is`."
            )
        for participant in reversed(grade.participants):
            if participant.unread:
                return (
                    f"It is late unless Moodle's {participant.unread!r} is an extension, which "
                    "the kit cannot read. Download the worksheet in English, or set `total`."
                )
        student = grade.enrolled
        if student and student.unread:
            return (
                f"It is late, unless {student.system} gives them more time. {student.unread} "
                "Then pull again, or set `total`."
            )
        return ""

    def _pulled(self, student: Enrolled) -> datetime | None:
        """Return a student's deadline in the LMS. The policy replaces only the general one."""
        assert self.pulled
        own, general, in_policy = student.due, self.pulled.due, self.rules.due
        if in_policy is None:
            return own
        if own == general:
            return in_policy
        if own and general and own > general:
            # An extension in the LMS must not give less time than the policy does.
            return max(in_policy, own)
        return own

    def _in_moodle(self, participant: Participant) -> datetime:
        """Return the general deadline, unless Moodle's worksheet overrides or extends it."""
        due, clock = self.general, participant.clock
        assert due
        general_in_moodle = shift_of(clock, self.rules).deadline
        if participant.due and participant.due != general_in_moodle:
            override = on_course_clock(participant.due, clock, self.rules)
            # An override that gives more time must not give less than the policy does.
            gives_more_time = general_in_moodle is not None and participant.due > general_in_moodle
            due = max(due, override) if gives_more_time else override
        if participant.extension:
            due = max(due, on_course_clock(participant.extension, clock, self.rules))
        return due

    def _extended(self, person: Person, due: datetime | None) -> Deadline:
        """Return a deadline with the person's extension from the roster."""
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
        passes_another_deadline = any(due < other < date for other in self.other_dues if other)
        if person.extension_is_general and passes_another_deadline:
            doubt = f"The roster's extension to {shown} may be for a later assignment."
            return Deadline(due, f"{doubt} Move it to that assignment's column or {own_column}.")
        return Deadline(date)
