"""What is stored of a class that came through the API of Moodle or Canvas."""

from datetime import datetime
from typing import Literal

import msgspec

System = Literal["Moodle", "Canvas"]
State = Literal["submitted", "draft", "reopened", "none"]


class Enrolled(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One student as the LMS listed them."""

    system: System
    user: str  # the LMS's id, which stays the same all term
    name: str
    ids: tuple[str, ...] = ()  # with any email address
    is_anonymous: bool = False
    team: str = ""
    team_id: str = ""
    state: State = "none"  # "reopened": the work is that of an earlier attempt
    attempt: int = 0  # the LMS's number for the attempt that holds the work
    due: datetime | None = None  # their own deadline
    unread: str = ""  # why that deadline could not be read
    is_lateness_waived: bool = False
    excused: bool = False
    # The kit fills in the rest.
    row: str = ""  # their name in the gradebook; it stays, since marks are stored under it
    work: str = ""  # the name under which their own or their team's work is stored
    stamp: str = ""  # a digest of the files and the time that the LMS listed
    problem: str = ""  # why those files are not here
    has_left: bool = False  # the LMS no longer lists them

    @property
    def owner(self) -> str:
        """The id of whoever owns the submission. Partners share it."""
        return f"team {self.team_id}" if self.team_id else f"user {self.user}"

    def as_left(self) -> "Enrolled":
        """Return a copy that records that the student has left the course."""
        return msgspec.structs.replace(self, has_left=True)


class Pulled(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The class as one `pull` found it."""

    system: System
    url: str  # of the assignment's page
    due: datetime | None = None  # the general deadline
    students: list[Enrolled] = []
