"""The records that are stored. A field that is added later needs a default."""

from datetime import datetime
from typing import Literal

import msgspec

from autograder.harness.checking.results import ItemResult
from autograder.harness.protocol.messages import Error
from autograder.intake.layouts import Sender
from autograder.store.pulled import Pulled

VERSION = 2
# What a mark can be about, in place of an item's id.
TOTAL = "total"  # the final score
STYLE = "(style)"  # deductions from the work as a whole
DAYS_LATE = "(days late)"  # the number of days, where the kit cannot tell it
WHOLE_WORK = ""  # no item: a comment on the work as a whole


class Stored(msgspec.Struct, kw_only=True):
    """A record that has a file of its own, with the version of its format."""

    version: int = VERSION


class Clock(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a Moodle worksheet shows of the deadline, on the clock of whoever downloaded it.

    Comparing this with the policy's deadline gives the time zone, which the worksheet omits.
    """

    deadlines: tuple[datetime, ...] = ()  # from its "Due date" column, most common first
    # Without that column, its statuses show that the deadline is between these two times.
    earliest: datetime | None = None
    latest: datetime | None = None


class Participant(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One student as Moodle's worksheet lists them. Its times are on `clock`."""

    number: str
    word: str = ""  # "Participant", in the teacher's language
    name: str = ""  # empty under blind marking
    ids: tuple[str, ...] = ()
    group: str = ""
    state: Literal["submitted", "draft", "reopened", "none", "other"] = "none"
    status: str = ""  # the state in Moodle's words
    time: datetime | None = None
    due: datetime | None = None
    extension: datetime | None = None
    unread: str = ""  # a deadline that could not be read
    clock: Clock = Clock()


class Attempt(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One student's submission as one download showed it."""

    student: str
    id: str  # the same wherever and whenever the same files arrive
    contents: str  # the name under which the files are stored
    version: str  # a digest of the work; marks record it, to notice later changes
    sender: Sender
    is_empty: bool = False
    is_restored: bool = False  # someone put this earlier work back into the same folder
    time: datetime | None = None  # from `--times`; without a zone unless the sheet named one
    clock: Clock | None = None  # if that sheet was Moodle's
    newer_work: datetime | None = None  # when Moodle says that it got other work
    newest_file: datetime | None = None  # the date that the download gives it
    looks_older: str = ""  # a sign that it is older than work which the kit had before it

    @property
    def is_from_version_1(self) -> bool:
        """Whether format version 1 stored it. That kept fewer files, and no text cells."""
        return self.id == self.version


class Download(Stored, kw_only=True):
    """The attempts and the class list that came in one download."""

    number: int
    source: str
    taken: datetime
    newest_file: datetime | None = None
    attempts: list[Attempt] = []
    participants: list[Participant] = []  # the class list as it stood then
    undone: bool = False
    pulled: Pulled | None = None  # the class list, if `pull` made this download


class Pushed(Stored, kw_only=True):
    """What `push` has sent to one student. It is written before sending, and again after."""

    user: str
    attempt: int = 0
    scores: tuple[float | None, ...] = (None,)  # what the LMS may hold if nobody changed it
    page: str = ""  # a digest of the page that arrived
    sending: str = ""  # a digest of a page that may or may not have arrived
    graded_at: int | None = None  # Moodle's time for what the kit saved; None until it is read
    cleared_late: datetime | None = None  # the time of the work whose late status it cleared


class Decisions(Stored, kw_only=True):
    """What staff told `settle`. A choice names the attempts that it is about."""

    student: str
    person: str = ""  # who this really is
    email: str = ""  # from a worksheet that was read by format version 1
    files: dict[str, list[str]] = {}  # by attempt: which of several possible files to grade
    ignored_attempts: list[str] = []
    ignored_until: int | None = None  # the number of the last download when they were ignored
    chosen_attempt: str = ""
    chosen_from: list[str] = []  # the attempts that existed when that one was chosen


class Result(Stored, kw_only=True):
    """What the judge found for one attempt."""

    student: str
    attempt: str
    key: str  # a digest of the rubric and the graded files; code runs again only if it changes
    inputs: dict[str, str] = {}  # a digest of each thing that went into it, by its name
    sandbox: bool = True
    items: dict[str, ItemResult] = {}
    skipped: list[Error] = []
    lowest_shares: dict[str, float] = {}  # where an earlier grading of this work gave less
    sources: dict[str, str] = {}  # the files that were graded
    text_cells: dict[str, str] = {}  # what the student wrote in each notebook that a person marks
    assumed: list[str] = []  # notes on how the submitted files were understood
    paths: dict[str, str] = {}  # for each of the assignment's files, the one that was taken
    unused: list[str] = []  # handed in, but not graded
    review: str = ""  # why nothing could be graded
    needs_file_choice: bool = False  # `settle --file` answers that review
    error: str = ""  # the kit's or the machine's fault

    def shares(self) -> dict[str, float]:
        """Return the part of its points that each item earned, except those under review."""
        return {id: graded.share for id, graded in self.items.items() if not graded.review}


class Entry(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One line of a log: something that a person did. It can be withdrawn, but never deleted."""

    id: str
    author: str
    time: datetime  # when the kit recorded it
    action: str = ""  # the same for all that one step in the app saved; it is undone together
    withdrawn: datetime | None = None
    withdrawn_by: str = ""


class CodeLine(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    """A line of a file as the student handed it in."""

    file: str
    cell: int  # of a notebook, from 1; otherwise 0
    number: int  # within the file or the cell, from 1
    text: str

    @property
    def place(self) -> str:
        cell = f", cell {self.cell}" if self.cell else ""
        return f"{self.file}{cell}, line {self.number}"


class Lateness(msgspec.Struct):
    """The days and the penalty of late work, by an nbgrader course's own deadline and rule."""

    days: int
    penalty: float  # in points


class Mark(Entry, kw_only=True):
    """Points, deductions or a comment that a person gave."""

    student: str
    item: str  # an item's id, TOTAL, STYLE, DAYS_LATE or WHOLE_WORK
    points: float | None = None
    full: bool = False  # in place of `points`: whatever the item is worth
    deductions: tuple[str, ...] = ()  # their keys; they change `points`, or the automatic score
    comment: str = ""
    on_line: CodeLine | None = None  # what the comment is about
    version: str  # of the work that was marked
    automatic: float | None = None  # the automatic share of the points when it was marked
    replaces: bool = False  # it is meant to replace the earlier marks on this item
    sheet: str = ""
    line: int = 0

    @property
    def sets_points(self) -> bool:
        return self.points is not None or self.full

    @property
    def place(self) -> str:
        """Where to find this mark, for a message."""
        return f"{self.sheet}, line {self.line}" if self.sheet else self.author


class Deduction(Entry, kw_only=True, tag="deduction"):
    """A reusable line of the shared rubric. A later entry with the same key changes it."""

    key: str
    item: str  # an item's id, or STYLE
    points: float  # negative to take points away
    comment: str
    is_removed: bool = False

    @property
    def text(self) -> str:
        return f"{self.points:+g}, {self.comment}" if self.points else self.comment


class Waiver(Entry, kw_only=True, tag="waiver"):
    """Checks that count as if `policy.toml` listed them under `waived`."""

    checks: tuple[str, ...]


class PairVerdict(Entry, kw_only=True, tag="pair"):
    """A person's decision about two similar submissions. It changes no grade."""

    works: tuple[str, ...]  # the name and version of each
    students: tuple[str, ...]
    needs_follow_up: bool
    comment: str = ""


class Settlement(Entry, kw_only=True, tag="settlement"):
    """A change of one student's `Decisions`, kept so that it can be undone."""

    summary: str
    before: Decisions
    after: Decisions


# What a marker can save in the app, other than a mark.
Ruling = Deduction | Waiver | PairVerdict | Settlement


class SheetRow(msgspec.Struct):
    """One row of a marking sheet, as it was typed. `student` has not been looked up yet."""

    student: str
    item: str
    points: float | None
    comment: str
    version: str
    replaces: bool
    author: str
    sheet: str  # the file's name, with the tab if it has several
    line: int

    @property
    def is_blank(self) -> bool:
        return self.points is None and not self.comment
