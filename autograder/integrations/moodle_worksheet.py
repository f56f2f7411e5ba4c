"""Reads Moodle's grading worksheet. Its headers are in the teacher's language, in a fixed order:

Identifier, [name, email and other ids], Status, [three dates], [Group], [Marker], Grade, Maximum,
[workflow state], "can be changed", [time of submission], [online text], time of grade, [comments]
"""

import re
from collections import Counter
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from autograder.course.dates import possible_dates
from autograder.course.names import joined
from autograder.course.roster import EMAILS, IDS, NAMES
from autograder.course.sheets import Row, Sheet, read_sheet
from autograder.harness.spec import UsageError
from autograder.integrations.moodle_status import (
    MINUTE,
    Status,
    looks_like_date,
    read_status,
    states,
)
from autograder.store.records import Clock, Participant

IDENTIFIER = re.compile(r"(?P<word>\D*[^\W\d]\D*)(?P<number>\d+)")
MAXIMUM = re.compile(r"\d+([.,٫]\d+)?")
GRADES = ("grade", "bewertung", "note", "calificación", "оценка")
GROUPS = ("group", "gruppe", "groupe", "grupo", "группа")
SUBMISSION_TIMES = ("last modified submission", "zuletzt geändert abgabe")
STATUSES = ("status", "statut", "estado", "статус")
MIN_COLUMNS = 5
MAX_DEADLINES = 10  # that are kept as candidates for the general one


def is_header(labels: list[str]) -> bool:
    """Return whether a row may be the header. In an unknown language, only its width shows it."""
    return len([label for label in labels if label]) >= MIN_COLUMNS


def read_worksheet(path: Path, sender_names: Collection[str]) -> "Worksheet":
    return Worksheet(read_sheet(path, is_header, "Moodle's columns"), sender_names)


class Worksheet:
    """Moodle's worksheet, with the index of each column, or None for one that it lacks.

    `sender_names` are the names in the zip. They help to find the column of the groups.
    """

    def __init__(self, sheet: Sheet, sender_names: Collection[str]) -> None:
        self.sheet, self.rows = sheet, sheet.rows
        self.identifier = sheet.column("identifier", "id") or 0  # or else the first column
        for row in self.rows:
            if not IDENTIFIER.fullmatch(row.text(self.identifier)):
                raise row.error(
                    "the identifier should look like `Participant 4711`. "
                    "Keep the rows and the order of columns as Moodle wrote them."
                )
        self.is_on_scale = sheet.column("scale", "skala") is not None
        # The grade is found first, and the columns before it by their distance from it.
        self.grade = self._grade_column()
        self.maximum = self._column(("maximum grade", "bestwertung"), self.grade + 1)
        self.group = self._column(GROUPS, self._group_column(sender_names))
        self.status = self._column(STATUSES, self._status_column())
        self.due = self._column(("due date",), self._due_column())
        self.email = self._column(EMAILS, self._email_column())
        second = self.identifier + 1
        has_names = self.status is not None and second < self.status and second != self.email
        self.name = self._column(NAMES, second if has_names else None)
        self.ids = [self.email, *(sheet.column(name) for name in IDS if name != "id")]

        # After the maximum come one or two columns of times. The last is the grade's.
        after_maximum = range(self.grade + 2, len(sheet.header))
        times = [n for n in after_maximum if self._holds_dates(n, blank="-")]
        self.submitted_at = self._column(SUBMISSION_TIMES, times[0] if len(times) > 1 else None)
        self.graded_at = self._column(("last modified grade",), max(times, default=None))
        self.can_change = self._column(("grade can be changed",), times[0] - 1 if times else None)
        last = len(sheet.header) - 1
        has_comments = self.graded_at == last - 1
        self.comments = self._column(("feedback comments",), last if has_comments else None)

    def number(self, row: Row) -> str:
        """Return the participant's number in a row's identifier."""
        return re.findall(r"\d+", row.text(self.identifier))[-1]

    def date(self, row: Row, column: int | None) -> datetime | None:
        """Return the date in a cell, or None if it has none or an ambiguous one."""
        if row.is_blank(column):
            return None
        found = list(possible_dates(row.text(column)))
        return found[0] if len(found) == 1 else None

    def check_times(self) -> None:
        """Raise an error that names the first time of submission that cannot be read."""
        if self.submitted_at is None:
            raise UsageError(
                f"{self.sheet.place} has no column with the times of submission. "
                "Give Moodle's unchanged grading worksheet, or a sheet with `student` and `time`."
            )
        for row in self.rows:
            row.time(self.submitted_at)

    def participants(self) -> list[Participant]:
        """Return what the worksheet says about each student."""
        statuses = [read_status(row.text(self.status)) for row in self.rows]
        has_time = [not row.is_blank(self.submitted_at) for row in self.rows]
        found: dict[str, Participant] = {}
        for row, status, state in zip(self.rows, statuses, states(statuses, has_time), strict=True):
            number, due = self.number(row), self.date(row, self.due)
            if number in found:
                raise row.error(f"{row.text(self.identifier)} is listed twice. Delete one row.")
            unread_due = row.text(self.due) if not due and not row.is_blank(self.due) else ""
            found[number] = Participant(
                number=number,
                word=row.text(self.identifier).removesuffix(number).strip(),
                name=row.text(self.name),
                ids=tuple(row.text(column) for column in self.ids if not row.is_blank(column)),
                group=row.text(self.group),
                state=state,
                status=status.start,
                time=self.date(row, self.submitted_at),
                due=due,
                extension=status.extension,
                unread=status.unread or unread_due,
            )
        participants = list(found.values())
        clock = _clock(participants, statuses)
        for participant in participants:
            participant.clock = clock
        return participants

    def _column(self, headers: tuple[str, ...], otherwise: int | None) -> int | None:
        """Return the column with one of these headers, or else the one found by its place."""
        column = self.sheet.column(*headers)
        return otherwise if column is None else column

    def _values(self, column: int) -> set[str]:
        return {row.text(column) for row in self.rows}

    def _holds_dates(self, column: int, blank: str = "") -> bool:
        values = self._values(column) - {blank}
        return all(looks_like_date(value) and " - " not in value for value in values)

    def _grade_column(self) -> int:
        """Find the grades. They come just before the maximum, which is the same in every row."""
        if (column := self.sheet.column(*GRADES)) is not None:
            return column
        for column in reversed(range(1, len(self.sheet.header))):
            values = self._values(column)
            if len(values) != 1:
                continue
            (value,) = values
            is_scale = "\n" in value  # its options, one to a line
            if is_scale or MAXIMUM.fullmatch(value):
                self.is_on_scale = is_scale
                return column - 1
        raise UsageError(
            f"{self.sheet.place} has no column of grades followed by their maximum. "
            "Download the grading worksheet from Moodle again, and leave its columns as they are."
        )

    def _group_column(self, sender_names: Collection[str]) -> int | None:
        """Find the groups. They come shortly before the grade, and have the submissions' names."""
        names = set(map(joined, sender_names))

        def matches(column: int) -> int:
            return len(names.intersection(map(joined, self._values(column))))

        candidates = range(max(self.identifier + 2, self.grade - 2), self.grade)
        best = max(candidates, key=matches, default=None)
        return best if best and matches(best) > matches(self.identifier + 1) else None

    def _status_column(self) -> int | None:
        """Find the statuses: the last text before the grade, if possible one with several parts."""
        before_grade = range(self.identifier + 1, self.group or self.grade)
        texts = [column for column in before_grade if not self._holds_dates(column)]
        with_parts = [n for n in texts if any(" - " in value for value in self._values(n))]
        return max(with_parts or texts, default=None)

    def _due_column(self) -> int | None:
        """Find the deadlines: the second of three dates, shown only if someone has an override."""
        if self.status is None or self.status + 3 >= self.grade:
            return None
        has_dates = all(map(self._holds_dates, range(self.status + 1, self.status + 4)))
        return self.status + 2 if has_dates else None

    def _email_column(self) -> int | None:
        for column in range(self.identifier + 1, self.status or 0):
            values = self._values(column) - {""}
            if values and all("@" in value for value in values):
                return column
        return None


def _clock(participants: list[Participant], statuses: list[Status]) -> Clock:
    """Return what the worksheet shows about the general deadline, in its own time zone."""
    if deadlines := Counter(each.due for each in participants if each.due and not each.due.tzinfo):
        return Clock(deadlines=tuple(due for due, _ in deadlines.most_common(MAX_DEADLINES)))
    shows_lateness = any(status.is_late for status in statuses)
    # Work that is on time came before the deadline, and late work came after it.
    earliest, latest = [], []
    for participant, status in zip(participants, statuses, strict=True):
        time = participant.time
        if not time or time.tzinfo or status.extension or status.unread:
            continue
        if participant.state != "submitted":
            continue
        if status.late_by:
            least, limit = status.late_by
            earliest.append(time - limit + MINUTE)
            latest.append(time - least + MINUTE)  # the seconds of `time` are cut off
        elif status.is_late:
            latest.append(time)
        elif shows_lateness or status.known_state:
            earliest.append(time)
    return Clock(earliest=max(earliest, default=None), latest=min(latest, default=None))
