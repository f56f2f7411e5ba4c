"""One student's grade, and what policy needs to know of the work behind it."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import Literal, NamedTuple

from autograder.course.names import listed
from autograder.course.roster import Person
from autograder.intake.layouts import Sender
from autograder.store.pulled import Enrolled
from autograder.store.records import (
    STYLE,
    WHOLE_WORK,
    Attempt,
    Decisions,
    Deduction,
    Mark,
    Participant,
)

Status = Literal["graded", "pending", "review", "missing", "error"]


class Topic(Enum):
    """What a doubt can be about, other than one item or the total.

    A doubt is a reason for review: the grade is held back until a person settles it.
    """

    FILES = auto()
    ATTEMPT = auto()
    PERSON = auto()
    TIME = auto()
    SLIP_DAYS = auto()


@dataclass
class Work:
    """The attempt that counts, with a summary of its result. Whole results are too large."""

    student: str  # the name under which it is stored
    attempt: Attempt
    first_copy: Attempt  # the same files when they first came, which decides about lateness
    time: datetime | None
    decisions: Decisions
    shares: dict[str, float] = field(default_factory=dict)  # by item, from 0 to 1, where known
    unwritten: set[str] = field(default_factory=set)  # the items that the student has not written
    lowest_shares: dict[str, float] = field(default_factory=dict)
    doubts: dict[str | Topic, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)  # of the text for each manual item
    error: str = ""

    @property
    def sender(self) -> Sender:
        return self.attempt.sender

    @property
    def is_empty(self) -> bool:
        return not (self.shares or self.doubts or self.error)

    def version(self, item: str) -> str:
        """Return the version of the work that a mark on this item is about.

        It starts with a letter, so that a spreadsheet does not read it as a number.
        """
        return "v" + self.versions.get(item, self.attempt.version)


@dataclass
class SlipDays:
    """The slip days that a student has before an assignment."""

    most: int
    least: int  # it is less than `most` if earlier lateness is not known
    limit: int  # how many may be spent on this assignment
    doubt: str = ""  # why `least` and `most` differ


class BeforeMarks(NamedTuple):
    """The parts of a grade that marks can change, kept so that it can be scored again."""

    doubts: dict[str | Topic, str]
    days_late: int
    penalty_rate: float


@dataclass(eq=False)
class Grade:
    """One row of the gradebook. A score that is not known is None, never 0."""

    student: str
    person: Person | None = None
    own: Work | None = None  # what they or their team handed in
    work: Work | None = None  # what counts: their own, or a partner's
    team: str = ""  # the name of the team, if the submission bears it
    is_anonymous: bool = False
    is_on_roster: bool = False
    participants: list[Participant] = field(default_factory=list)  # their rows in Moodle
    enrolled: Enrolled | None = None  # what `pull` brought about them
    points: dict[str, float | None] = field(default_factory=dict)
    auto: float | None = None  # of the automatic items whose score is known
    total: float | None = None
    days_late: int = 0  # including those that slip days cover
    slip_days_before: SlipDays | None = None
    slip_days_used: int = 0
    slip_days_left: int | None = None  # after this assignment; None if there are none or unknown
    penalty_taken_by: str = ""  # "Canvas" or "Moodle", if the kit leaves the penalty to it
    penalty_rate: float = 0  # the part of the score that lateness costs
    penalty: float = 0
    fixed_penalty: float | None = None  # the points that an nbgrader course's own rule takes
    marked: set[str] = field(default_factory=set)  # the items whose points a person gave
    comments: list[tuple[str, str]] = field(default_factory=list)  # each with its item first
    deductions: list[Deduction] = field(default_factory=list)  # they are in `points` and `style`
    style: float = 0  # what the deductions from the work as a whole add up to
    line_comments: list[Mark] = field(default_factory=list)
    before_marks: BeforeMarks | None = None
    doubts: dict[str | Topic, str] = field(default_factory=dict)  # for a person to look at
    notes: list[str] = field(default_factory=list)  # for staff; they hold back no grade

    @property
    def work_name(self) -> str:
        """The name of the work that counts. It is the same for partners who share a grade."""
        return self.work.student if self.work else self.student

    @property
    def so_far(self) -> float | None:
        """The known points plus the style, before any late penalty. None if none are known."""
        known = [points for points in self.points.values() if points is not None]
        if not known:
            return None
        earned = round(sum(known) + self.style, 2)
        return max(earned, 0) if self.style else earned

    @property
    def remarks(self) -> list[tuple[str, str]]:
        """All that staff said to the student, as (item, text), for systems that take only text."""
        remarks = []
        for deduction in self.deductions:
            prefix = "Style: " if deduction.item == STYLE else ""
            remarks.append((deduction.item, prefix + deduction.text))
        remarks += self.comments
        for mark in self.line_comments:
            if mark.on_line:
                remarks.append((WHOLE_WORK, f"{mark.on_line.place}: {mark.comment}"))
        return remarks

    @property
    def excused(self) -> bool:
        return any(each.excused for each in (self.person, self.enrolled) if each)

    @property
    def status(self) -> Status:
        if self.total is not None:
            return "graded"
        if self.work and self.work.error:
            return "error"
        if self.doubts:
            return "review"
        return "pending" if self.work else "missing"

    @property
    def reason(self) -> str:
        """The error, or else all doubts and notes, as one text for staff."""
        if self.status == "error" and self.work:
            return self.work.error
        texts = self._doubts_as_texts()
        if self.excused:
            texts.append("Excused.")
        if self.style:
            texts.append(f"Style: {self.style:+g}.")
        texts += self.notes
        # A text may end in a command, which must not run into the next sentence.
        closed = [text if text.endswith((".", "?")) else f"{text}." for text in texts[:-1]]
        return " ".join(closed + texts[-1:])

    def _doubts_as_texts(self) -> list[str]:
        """Return each different doubt once, after the ids of the items that it is about."""
        items_by_text: dict[str, list[str]] = {}
        for topic, text in self.doubts.items():
            items = items_by_text.setdefault(text, [])
            if not isinstance(topic, Topic):
                items.append(topic)
        return [f"{listed(ids)}: {text}" if ids else text for text, ids in items_by_text.items()]

    def needs_mark(self, item: str) -> bool:
        """Return whether an item, the style or the total waits for a person."""
        if self.total is not None or (self.work and self.work.error):
            return False
        is_manual = self.work is not None and item in self.work.versions
        return item in self.doubts or (is_manual and self.points[item] is None)

    def version(self, item: str) -> str:
        """Return the version of the work that a mark on this item is about."""
        return self.work.version(item) if self.work else "none"
