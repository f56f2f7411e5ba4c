"""What `pull` and `push` need of an LMS, whichever it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from autograder.files import digest
from autograder.integrations.api.connection import Connection, Failed
from autograder.store.pulled import Enrolled, System

PAGE_NAME = "feedback.html"
NEW_WORK = "They have just handed in new work. Pull and grade again."
NEW_GRADE = "Someone has just changed their grade. Look at it, then push again."
# Shows a progress bar. It takes a label, the steps and their number, and yields the steps.
Progress = Callable[[str, Iterable[Any], int], Iterable[Any]]


@dataclass(frozen=True)
class File:
    """One file of a submission. What a student typed into the LMS has `text` and no `url`."""

    path: str
    size: int | None  # None if the LMS does not say
    version: str  # it changes whenever the file is replaced
    url: str = ""
    text: bytes = b""

    @classmethod
    def typed(cls, text: str) -> "File":
        """Return a file that holds what a student typed into the LMS."""
        data = text.encode(errors="replace")
        return cls("onlinetext.html", len(data), "", text=data)

    @property
    def key(self) -> str:
        return digest([self.path, str(self.size) if self.url else "", self.version])[:12]

    def did_not_arrive(self, status: int) -> Failed:
        cause = f"status {status}" if status != 200 else "its size is not the one listed"
        return Failed(f"{self.path} did not arrive ({cause}).")


@dataclass(eq=False)
class Snapshot:
    """One student's work and grade in the LMS, at the moment when they were read."""

    student: Enrolled
    files: list[File] = field(default_factory=list)
    time: datetime | None = None
    score: float | None = None  # before any penalty that the LMS takes
    is_visible: bool = True  # whether the student would see a new grade at once
    # Only Moodle has these.
    graded_at: int = 0  # when a person last saved a grade or feedback
    workflow_state: str = ""
    is_earlier_attempt: bool = False  # there is a newer attempt, which is not handed in
    has_earlier_grade: bool = False  # an attempt before the newest one has a grade
    # Only Canvas has these.
    is_late: bool = False  # so its late policy applies
    late_status: str = ""  # as a person or the kit has set it
    is_lateness_edited: bool = False
    deducted: float = 0
    last_page: str | None = None  # the key in the kit's last comment; None if none are listed
    shares_grade: str = ""  # the id of a group whose members all get the same grade

    @property
    def grade_owner(self) -> str:
        """An id that is shared by all students whose grade changes when one of them is graded."""
        return f"team {self.shares_grade}" if self.shares_grade else f"user {self.student.user}"

    @property
    def stamp(self) -> str:
        """A digest that changes whenever the student hands in anything new."""
        if not self.files:
            return ""
        return digest([str(self.time), *sorted(file.key for file in self.files)])[:12]


@dataclass(eq=False)
class Change:
    """What to send to one student."""

    name: str
    snapshot: Snapshot
    score: float | None = None  # None for feedback alone
    page: Path | None = None  # None if the LMS has it already
    key: str = ""  # a digest of the page and the attempt
    excuses: bool = False  # it excuses the student from the assignment
    clears_late: bool = False  # it stops Canvas from taking a second penalty
    releases: bool = False  # it releases the grade in Moodle's marking workflow


class Lms(ABC):
    """One assignment in an LMS. The constructor reads the assignment's settings."""

    system: System
    connection: Connection
    url: str
    title: str
    due: datetime | None
    maximum: float | None  # None if it has no points to scale to
    drops_bonus: bool = False  # it rejects a score above the maximum
    takes_penalty: bool | None = None  # None if it does not say
    has_workflow: bool = False

    @abstractmethod
    def snapshots(self) -> list[Snapshot]:
        """Return the current state of every student in the class."""

    @abstractmethod
    def add_deadlines(self, students: list[Enrolled], progress: Progress) -> None:
        """Fill in these students' own deadlines, where `snapshots` could not."""

    @abstractmethod
    def download(self, file: File, target: IO[bytes], limit: int) -> None:
        """Write a whole file, or raise `Failed`. `limit` is for a file whose size is not listed."""

    @abstractmethod
    def check_can_take(self, grades: bool) -> None:
        """Refuse if the assignment's settings do not suit a push, with or without `grades`."""

    @abstractmethod
    def has_page(self, change: Change) -> bool | None:
        """Return whether the student has this page already, or None if the LMS does not say."""

    @abstractmethod
    def refuse_if_changed(self, change: Change) -> None:
        """Raise `Failed` if the work or the grade has changed since the plan was made."""

    @abstractmethod
    def send(self, change: Change) -> None:
        """Send a change that `refuse_if_changed` has passed."""

    @abstractmethod
    def remarks(self, changes: list[Change]) -> list[str]:
        """Return notes on when students will see these changes, and what else the LMS will do."""
