"""Reads `--times`: when work was handed in, which Moodle's and Canvas's zips do not say."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from autograder.course.names import id_key, listed, name_key
from autograder.course.roster import EMAILS, IDS, NAMES, Person, Roster
from autograder.course.sheets import Sheet, read_sheet
from autograder.harness.spec import UsageError
from autograder.integrations import moodle_worksheet
from autograder.integrations.moodle_worksheet import Worksheet
from autograder.policy.attempts import History
from autograder.policy.participants import link_participants
from autograder.policy.people import People
from autograder.store.records import Attempt, Participant

TIMES = ("timestamp", "time", "submitted at", "submitted", "submission time", "date")
MAX_ZONE_DIFFERENCE = timedelta(hours=26)


@dataclass
class TimeRow:
    name: str
    ids: list[str]
    time: datetime | None


def read_times(path: Path, sender_names: Collection[str]) -> list[TimeRow] | Worksheet:
    """Return the rows of a sheet that staff made, or else Moodle's worksheet."""

    def is_header(labels: list[str]) -> bool:
        return any(name in labels for name in TIMES) or moodle_worksheet.is_header(labels)

    needs = "`student` and `time`, or the columns of Moodle's grading worksheet"
    sheet = read_sheet(path, is_header, needs)
    if sheet.column(*TIMES) is not None:
        return _rows(sheet)
    worksheet = Worksheet(sheet, sender_names)
    worksheet.check_times()
    return worksheet


def times_by_student(
    rows: list[TimeRow], attempts: dict[str, Attempt], roster: Roster | None
) -> tuple[dict[str, datetime | None], list[str]]:
    """Return each student's time, or None if their rows disagree, and notes for staff."""
    finder = _Finder(attempts, roster)
    times: dict[str, set[datetime]] = defaultdict(set)
    unplaced = []
    for row in rows:
        if row.time and (student := finder.find(row)):
            times[student].add(row.time)
        elif row.time:
            unplaced.append(row.name or " ".join(row.ids))
    disputed = [student for student, found in times.items() if len(found) > 1]
    notes = []
    if unplaced:
        notes.append(
            f"These rows of --times fit no single submission: {listed(unplaced)}. "
            "Use the names in grades.csv."
        )
    if disputed:
        notes.append(
            f"These have several different times, so none is used: {listed(disputed)}. "
            "Keep one row for each."
        )
    return {student: own.pop() if len(own) == 1 else None for student, own in times.items()}, notes


def apply_worksheet(
    participants: list[Participant],
    attempts: dict[str, Attempt],
    histories: dict[str, History],
    in_download: Collection[str],
) -> int:
    """Give each attempt its time, and return how many have one from this worksheet.

    `in_download` are the students in the download that was given together with the worksheet.
    A time that another attempt in `histories` has already is not used again.
    """
    rows = rows_of(participants, attempts)
    not_downloaded = {student: row for student, row in rows.items() if student not in in_download}
    newer = flag_newer_work(not_downloaded, attempts)
    count = 0
    for student, row in rows.items():
        attempt = attempts[student]
        if student in newer:
            count += 1
            continue
        # The time of a reopened attempt is when it was reopened, unless it has files of its own.
        has_own_files = student in in_download and attempt.sender.system == "moodle"
        if row.state not in ("submitted", "draft") and not has_own_files:
            continue
        arrivals = histories[student].arrivals if student in histories else []
        others = (each.attempt for each in arrivals if each.attempt.id != attempt.id)
        if any(other.clock and other.time == row.time for other in others):
            continue  # an old worksheet's time must not be given to newer work
        attempt.time, attempt.clock, attempt.newer_work = row.time, row.clock, None
        count += 1
    return count


def fits(participants: list[Participant], attempts: dict[str, Attempt]) -> bool:
    """Return whether any row of a worksheet belongs to one of these submissions."""
    return bool(_links(participants, attempts))


def _links(participants: list[Participant], attempts: dict[str, Attempt]) -> dict[str, str]:
    senders = {student: attempt.sender for student, attempt in attempts.items()}
    return link_participants(participants, senders)


def rows_of(
    participants: list[Participant], attempts: dict[str, Attempt]
) -> dict[str, Participant]:
    """Return, for each submission, a row of the worksheet that has a time."""
    links = _links(participants, attempts)
    return {links[row.number]: row for row in participants if row.time and row.number in links}


def flag_newer_work(rows: dict[str, Participant], attempts: dict[str, Attempt]) -> set[str]:
    """Note on each attempt if Moodle has since got other work, and return those students."""
    gaps = {}
    for student, row in rows.items():
        known = attempts[student].time if attempts[student].clock else None
        if known and row.time and row.state == "submitted":
            gaps[student] = row.time.replace(tzinfo=None) - known.replace(tzinfo=None)
    zone_difference = _zone_difference(list(gaps.values()))
    newer = {student for student, gap in gaps.items() if gap > zone_difference}
    for student in newer:
        attempts[student].newer_work = rows[student].time
    return newer


def _zone_difference(gaps: list[timedelta]) -> timedelta:
    """Return the gap that most times have moved by, as in a worksheet from another time zone."""
    for gap, count in Counter(gaps).items():
        is_majority = count >= 2 and count > len(gaps) / 2
        if is_majority and abs(gap) <= MAX_ZONE_DIFFERENCE:
            return gap
    return timedelta(0)


def merge_participants(
    known: list[Participant], new: list[Participant], is_correction: bool
) -> list[Participant]:
    """Return the class list after another worksheet, which may be older or list only a group.

    Only a correction can take back an extension, since granting one leaves no date in the sheet.
    """
    rows = {row.number: row for row in known}
    is_older = _newest(new) < _newest([rows[row.number] for row in new if row.number in rows])
    for row in new:
        before = rows.get(row.number)
        is_outdated = before is not None and (is_older or _deadline(row) < _deadline(before))
        if is_correction or not is_outdated:
            rows[row.number] = row
    return list(rows.values())


def _newest(participants: list[Participant]) -> datetime:
    times = (row.time.replace(tzinfo=None) for row in participants if row.time)
    return max(times, default=datetime.min)


def _deadline(row: Participant) -> datetime:
    dates = (date.replace(tzinfo=None) for date in (row.due, row.extension) if date)
    return max(dates, default=datetime.min)


def _rows(sheet: Sheet) -> list[TimeRow]:
    name, time = sheet.column(*NAMES), sheet.column(*TIMES)
    ids = [sheet.column(header) for header in (*IDS, *EMAILS)]
    if all(column is None for column in (name, *ids)):
        raise UsageError(f"{sheet.place} needs a column `student`, `id` or `email`.")
    return [
        TimeRow(row.text(name), [row.text(n) for n in ids if not row.is_blank(n)], row.time(time))
        for row in sheet.rows
    ]


class _Finder:
    """Finds the submission that a row means: by its name or number, or through the roster."""

    def __init__(self, attempts: dict[str, Attempt], roster: Roster | None) -> None:
        self.roster = People(roster.people if roster else [])
        self.by_id: dict[str, set[str]] = defaultdict(set)
        self.by_name: dict[str, set[str]] = defaultdict(set)
        self.by_person: dict[Person, set[str]] = defaultdict(set)
        for student, attempt in attempts.items():
            sender = attempt.sender
            member_ids = [id for _name, *ids in sender.members for id in ids]
            for id in (student, sender.number, *member_ids):
                self.by_id[id_key(id)].add(student)
            self.by_name[name_key(sender.name)].add(student)
            people = self.roster.find_sender(sender)
            if len(people) == 1:
                self.by_person[people[0]].add(student)

    def find(self, row: TimeRow) -> str | None:
        people = self.roster.find(row.name, row.ids)
        searches = [self.by_id.get(id_key(key)) for key in (*row.ids, row.name) if key]
        if len(people) == 1:
            searches.append(self.by_person.get(people[0]))
        searches.append(self.by_name.get(name_key(row.name)))
        for found in searches:
            if found:  # the first search that finds anything decides
                return next(iter(found)) if len(found) == 1 else None
        return None
