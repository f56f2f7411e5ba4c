"""`policy.toml`: deadlines and waived checks, one table per assignment. All of it is optional."""

import math
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec

from autograder.course import Assignment
from autograder.harness.spec import UsageError, read_toml


class Rules(msgspec.Struct, forbid_unknown_fields=True):
    due: datetime | None = None
    timezone: str = ""
    grace_minutes: Annotated[float, msgspec.Meta(ge=0)] = 0
    percent_per_day: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0
    waived: list[str] = []

    def __post_init__(self) -> None:
        if self.due and not self.due.tzinfo:
            if not self.timezone:
                raise ValueError('`due` needs a timezone, such as timezone = "Europe/Berlin"')
            self.due = self.due.replace(tzinfo=self.zone)
        if self.percent_per_day and not self.due:
            raise ValueError("`percent_per_day` needs `due`")

    @property
    def zone(self) -> tzinfo:
        """In which times that name no zone are read."""
        try:
            return ZoneInfo(self.timezone) if self.timezone else self.due and self.due.tzinfo or UTC
        except (KeyError, OSError):
            raise ValueError(f"{self.timezone!r} is no time zone, as Europe/Berlin is") from None

    def days_late(self, time: datetime, due: datetime) -> int:
        """Each day that has begun since the grace ran out."""
        over = time - due.astimezone(UTC) - timedelta(minutes=self.grace_minutes)
        return max(0, math.ceil(over / timedelta(days=1)))


def read_rules(assignment: Assignment) -> Rules:
    path = assignment.course.root / "policy.toml"
    tables = read_toml(path, dict[str, Rules]) if path.exists() else {}
    if unknown := tables.keys() - set(assignment.course.ids()):
        raise UsageError(f"{path}: there is no assignment called {min(unknown)}.")
    return tables.get(assignment.id, Rules())
