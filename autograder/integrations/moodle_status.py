"""Reads the Status column of Moodle's worksheet, which is prose in the teacher's language.

A status has parts: `Submitted for grading - 2 days late - Extension granted until: <date>`.
"""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from autograder.course.dates import has_time_of_day, possible_dates, unit_of_time

State = Literal["submitted", "draft", "reopened", "none", "other"]
# How a status starts. In other languages, the most common one is taken to mean "submitted".
STARTS: dict[State, tuple[str, ...]] = {
    "submitted": ("submitted for grading", "zur bewertung abgegeben", "отправлено для оценивания"),
    "draft": ("draft", "entwurf", "brouillon", "borrador", "bozza", "rascunho", "черновик"),
    "reopened": ("reopened", "erneut geöffnet", "rouvert", "reabiert", "reabert", "возобновлено"),
    "none": ("no submission", "keine abgabe", "нет ответа"),
}
AMOUNT = re.compile(r"(\d{1,4}) ?([^\W\d]+)")
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


@dataclass
class Status:
    """What one cell of the Status column says."""

    start: str = ""  # its first part, which names the state
    is_late: bool = False
    late_by: tuple[timedelta, timedelta] | None = None  # at least, and less than
    extension: datetime | None = None
    unread: str = ""  # a part that seems to hold a date

    @property
    def known_state(self) -> State | None:
        start = self.start.casefold()
        return next((state for state, words in STARTS.items() if start.startswith(words)), None)


def looks_like_date(text: str) -> bool:
    return bool(re.search(r"\d{4}", text)) and has_time_of_day(text)


def read_status(text: str) -> Status:
    start, *parts = re.split(r" - |\n", text)
    status = Status(start.strip())
    for part in parts:
        if looks_like_date(part):
            status.extension = _date_within(part)
            status.unread = "" if status.extension else part
        elif re.search(r"\d", part):
            status.is_late = True
            status.late_by = _duration(part)
    return status


def states(statuses: list[Status], has_time: list[bool]) -> list[State]:
    """Return the state of each row of a worksheet. `has_time` says which rows have a time."""
    rows = list(zip(statuses, has_time, strict=True))
    unknown = Counter(status.start for status, timed in rows if timed and not status.known_state)
    usual = ""  # what "submitted" is called in a language that the kit does not know
    if unknown and all(status.known_state != "submitted" for status in statuses):
        usual = max(unknown, key=lambda start: unknown[start])
    found: list[State] = []
    for status, timed in rows:
        if status.known_state:
            found.append(status.known_state)
        elif not timed:
            found.append("none")
        else:
            found.append("submitted" if status.start == usual else "other")
    return found


def _date_within(part: str) -> datetime | None:
    """Return the date at the end of a phrase. It usually comes after a colon."""
    after_colon = re.split(r": |：", part, maxsplit=1)[-1]
    from_first_digit = re.sub(r"^\D*", "", part)
    for text in (after_colon.strip(), from_first_digit.strip()):
        found = list(possible_dates(text))
        if len(found) == 1:
            return found[0].replace(tzinfo=None)
    return None


def _duration(part: str) -> tuple[timedelta, timedelta] | None:
    """Return the lower and the upper limit of a time such as `2 days 3 hours`.

    Moodle shows the largest unit and the next one, and cuts off the rest.
    """
    total, largest = timedelta(0), timedelta(0)
    for number, word in AMOUNT.findall(part):
        unit = unit_of_time(word)
        if unit is None or unit > DAY:
            return None
        total += int(number) * unit
        largest = max(largest, unit)
    if not total:
        return None
    precision = HOUR if largest == DAY else MINUTE
    return total, total + precision
