"""Reads `policy.toml`: a table for each assignment, and one for the term. All is optional."""

from datetime import UTC, datetime, tzinfo
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

import msgspec

from autograder.course import Course
from autograder.harness.spec import UsageError, read_toml

TERM = "term"
Count = Annotated[int, msgspec.Meta(ge=0, le=1000)]


class Term(msgspec.Struct, forbid_unknown_fields=True):
    """The policy across assignments."""

    slip_days: Count = 0  # for each student, for the whole term
    drop_lowest: Count = 0


class Rules(msgspec.Struct, forbid_unknown_fields=True):
    """The policy for one assignment."""

    due: datetime | None = None
    timezone: str = ""
    worksheet_timezone: str = ""  # of the teacher who downloads Moodle's worksheet
    grace_minutes: Annotated[float, msgspec.Meta(ge=0, le=10**6)] = 0
    percent_per_day: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0
    penalty_taken_by: str = ""
    waived: list[str] = []
    fresh_inputs: bool = True  # whether a resubmission is graded on new hidden inputs
    max_slip_days: Count | None = None
    weight: Annotated[float, msgspec.Meta(ge=0, le=10**6)] = 1  # in the term's total
    droppable: bool = True
    published: bool = False  # shows an existing course's tests that wait for the grades
    seconds_per_test: Annotated[float, msgspec.Meta(gt=0, le=10**5)] | None = None

    def __post_init__(self) -> None:
        for name in (self.timezone, self.worksheet_timezone):
            if name:
                _check_zone(name)
        if self.due:
            if not self.due.tzinfo and not self.timezone:
                raise ValueError('`due` needs a timezone, such as timezone = "Europe/Berlin"')
            self.due = self.local(self.due)
        self.penalty_taken_by = self.penalty_taken_by.casefold()
        if self.penalty_taken_by not in ("", "kit", "canvas", "moodle"):
            raise ValueError('`penalty_taken_by` must be "kit", "canvas" or "moodle"')

    @property
    def zone(self) -> tzinfo:
        """The course's time zone."""
        if self.timezone:
            return ZoneInfo(self.timezone)
        return self.due.tzinfo if self.due and self.due.tzinfo else UTC

    @property
    def kit_takes_penalty(self) -> bool:
        return self.percent_per_day > 0 and not self.lms_taking_penalty

    @property
    def lms_taking_penalty(self) -> str:
        """The name of the LMS that takes the late penalty, or "" if none does."""
        return "" if self.penalty_taken_by == "kit" else self.penalty_taken_by.title()

    def slip_day_limit(self, days: int) -> int:
        """Return how many of a student's `days` slip days may be spent on this assignment."""
        if not self.kit_takes_penalty:
            return 0
        return days if self.max_slip_days is None else min(days, self.max_slip_days)

    def local(self, time: datetime) -> datetime:
        """Convert a time to the course's zone. One with no zone is taken to be in it already."""
        return time.astimezone(self.zone) if time.tzinfo else time.replace(tzinfo=self.zone)

    def shown(self, time: datetime) -> str:
        """Format a time for a message. It is in UTC if the policy names no zone."""
        zone = "" if self.due or self.timezone else " UTC"
        return f"{self.local(time):%Y-%m-%d %H:%M}{zone}"


def read_policy(course: Course) -> dict[str, Rules]:
    """Return the rules of each assignment that has some, by its id."""
    policy, _ = _read(course)
    return policy


def read_term(course: Course) -> Term:
    _, term = _read(course)
    return term


def _read(course: Course) -> tuple[dict[str, Rules], Term]:
    """Read and check the whole file. Return the rules by assignment, and those of the term."""
    path = _find(course)
    if path is None:
        return {}, Term()
    policy, term = {}, Term()
    for name, table in read_toml(path, dict[str, Any]).items():
        if not isinstance(table, dict):
            header = TERM if name in Term.__struct_fields__ else "the assignment's id"
            raise UsageError(f"{path}: put `{name}` below a line with {header} in brackets.")
        is_assignment = course.may_have(name)
        if not is_assignment and name != TERM:
            raise UsageError(
                f"{path}: there is no assignment called {name}. Correct the id in the brackets."
            )
        try:
            if is_assignment:
                policy[name] = msgspec.convert(table, Rules)
            else:
                term = msgspec.convert(table, Term)
        except msgspec.ValidationError as error:
            raise UsageError(f"{path}, under [{name}]: {error}") from None
    if term.slip_days:
        _check_slip_days_apply(path, policy)
    return policy, term


def _check_slip_days_apply(path: Path, policy: dict[str, Rules]) -> None:
    for id, rules in policy.items():
        if rules.lms_taking_penalty and rules.max_slip_days != 0:
            raise UsageError(
                f"{path}, under [{id}]: {rules.lms_taking_penalty} knows nothing of slip days. "
                'Write penalty_taken_by = "kit", or max_slip_days = 0.'
            )
    if not any(rules.percent_per_day for rules in policy.values()):
        raise UsageError(
            f"{path}: slip days apply only to assignments with `percent_per_day`. "
            "Set that for an assignment, or remove `slip_days`."
        )


def _find(course: Course) -> Path | None:
    paths = [path for path in course.root.iterdir() if path.name.casefold() == "policy.toml"]
    if len(paths) > 1:
        raise UsageError(f"There are both {paths[0]} and {paths[1]}. Keep only one.")
    if not paths:
        for near in course.root.glob("[Pp]olicy*.toml*"):
            if near.name.casefold() in ("policy.toml.txt", "policy.toml.toml", "policy (1).toml"):
                raise UsageError(f"{near} is not read. Rename it to policy.toml.")
        return None
    return paths[0]


def _check_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        near = get_close_matches(name.title(), available_timezones(), n=1)
        example = near[0] if near else "Europe/Berlin"
        raise ValueError(f'{name!r} is not a time zone. Write it like "{example}"') from None
