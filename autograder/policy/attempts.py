"""Which of a student's attempts counts."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from autograder.course.rules import Rules
from autograder.policy.clocks import time_of
from autograder.store.pulled import Pulled
from autograder.store.records import Attempt, Decisions, Download, Participant

# Dates in zips that are closer than this may only show the order in which the zips were packed.
ZIP_DATE_MARGIN = timedelta(minutes=1)


@dataclass
class Arrival:
    """An attempt together with the download that it came in."""

    attempt: Attempt
    download: Download


@dataclass
class History:
    """All that one student or team has handed in."""

    student: str
    decisions: Decisions
    arrivals: list[Arrival] = field(default_factory=list)  # in the order in which they were given

    @property
    def attempt_ids(self) -> list[str]:
        """The ids of the different attempts. Staff refer to them by their place here, from 1."""
        return list(dict.fromkeys(arrival.attempt.id for arrival in self.arrivals))

    def copies(self, attempt_id: str) -> list[Arrival]:
        """Return each time that the files of this attempt arrived."""
        return [arrival for arrival in self.arrivals if arrival.attempt.id == attempt_id]

    def counting(self, rules: Rules) -> Attempt | None:
        """Return the attempt that counts: the one that staff chose, or else the latest.

        It is None if staff said to ignore all of the work.
        """
        arrivals = self.copies(self.decisions.chosen_attempt) or self.arrivals
        if self.decisions.ignored_attempts:
            arrivals = [each for each in arrivals if not self._is_left_out(each, rules)]
            if all(arrival.attempt.is_empty for arrival in arrivals):
                return None
        return latest(arrivals, rules).attempt

    def unordered_with(self, attempt: Attempt, rules: Rules) -> list[Arrival]:
        """Return the student's other work that is not known to be earlier than this attempt."""
        if self.copies(self.decisions.chosen_attempt):
            return []
        unordered = []
        for other in self.arrivals:
            if other.attempt.id == attempt.id or other.attempt.is_empty:
                continue
            if self._is_left_out(other, rules):
                continue
            if not _is_earlier(self.copies(other.attempt.id), self.copies(attempt.id), rules):
                unordered.append(other)
        return unordered

    def _is_left_out(self, arrival: Arrival, rules: Rules) -> bool:
        """Return whether `settle --ignore` covers this: all work until then, and none after it."""
        ignored_ids = self.decisions.ignored_attempts
        ignored = [each for each in self.arrivals if each.attempt.id in ignored_ids]
        last_download = self.decisions.ignored_until
        if last_download is not None:
            ignored = [each for each in ignored if each.download.number <= last_download]
        has_ignored_files = arrival.attempt.id in ignored_ids
        if not ignored:
            return has_ignored_files
        if has_ignored_files:  # the same files count if they were handed in again later
            return not _was_handed_in_earlier(ignored, [arrival], rules)
        return _is_earlier([arrival], ignored, rules)

    def first_copy(self, attempt: Attempt, rules: Rules) -> Attempt:
        """Return the earliest copy of an attempt. Handing it in again does not make it late."""
        copies = [arrival.attempt for arrival in self.copies(attempt.id)]
        timed = [copy for copy in copies if time_of(copy, rules)]
        earliest = min(timed, key=lambda copy: _timestamp(copy, rules), default=attempt)
        on_time = [copy for copy in copies if not copy.sender.late]
        if earliest.sender.late and on_time:
            return on_time[0]
        return earliest

    @property
    def has_new_attempt_since_choice(self) -> bool:
        if not self.copies(self.decisions.chosen_attempt):
            return False
        ids = [each.attempt.id for each in self.arrivals if not each.attempt.is_empty]
        return any(id not in self.decisions.chosen_from for id in ids)


def histories(downloads: list[Download], decisions: dict[str, Decisions]) -> dict[str, History]:
    """Return the history of each student, without the downloads that were undone."""
    arrivals: dict[str, list[Arrival]] = defaultdict(list)
    for download in downloads:
        if not download.undone:
            for attempt in download.attempts:
                arrivals[attempt.student].append(Arrival(attempt, download))
    return {
        student: History(student, decisions.get(student) or Decisions(student=student), own)
        for student, own in sorted(arrivals.items())
    }


def latest(arrivals: list[Arrival], rules: Rules) -> Arrival:
    """Return the latest arrival by the LMS's data, or else the last one to bring new files."""
    if len(arrivals) == 1:
        return arrivals[0]
    with_files = [each for each in arrivals if not each.attempt.is_empty]
    attempts = _group_by_attempt(with_files or arrivals)

    def has_later_attempt(copies: list[Arrival]) -> bool:
        return any(_is_earlier(copies, other, rules) for other in attempts)

    newest = [copies for copies in attempts if not has_later_attempt(copies)]
    # Different kinds of evidence can contradict each other, and then none is the newest.
    copies = newest[-1] if newest else attempts[-1]
    last = copies[0]
    for copy in copies[1:]:
        if not _is_earlier([copy], [last], rules):
            last = copy
    return last


def _group_by_attempt(arrivals: list[Arrival]) -> list[list[Arrival]]:
    """Return the copies of each attempt, in the order in which the attempts first came."""
    copies: dict[str, list[Arrival]] = {}
    for arrival in arrivals:
        id = arrival.attempt.id
        if arrival.attempt.is_restored:
            copies[id] = copies.pop(id, [])  # restored work counts as new, so it moves to the end
        copies.setdefault(id, []).append(arrival)
    return list(copies.values())


def _is_earlier(one: list[Arrival], other: list[Arrival], rules: Rules) -> bool:
    """Return whether `one` is known to be before `other`, by the best evidence that both have."""
    is_earlier = _was_handed_in_earlier(one, other, rules)
    if is_earlier is not None:
        return is_earlier
    date, other_date = _zip_date(one), _zip_date(other)
    if date is None or other_date is None:
        return False
    return date + ZIP_DATE_MARGIN <= other_date


def _was_handed_in_earlier(one: list[Arrival], other: list[Arrival], rules: Rules) -> bool | None:
    """Compare the times of submission, or else Canvas's attachment ids. None if neither helps."""
    first, second = _latest_time(one, rules), _latest_time(other, rules)
    if first and second and first != second:
        return first < second
    first, second = _latest_attachment(one), _latest_attachment(other)
    if first and second and first != second:
        return first < second
    return None


def _timestamp(attempt: Attempt, rules: Rules) -> float:
    """Return when an attempt was handed in, or 0 if that is not known."""
    time = time_of(attempt, rules)
    return time.timestamp() if time else 0


def _latest_time(arrivals: list[Arrival], rules: Rules) -> float:
    return max(_timestamp(arrival.attempt, rules) for arrival in arrivals)


def _latest_attachment(arrivals: list[Arrival]) -> int:
    return max(arrival.attempt.sender.attachment for arrival in arrivals)


def _zip_date(arrivals: list[Arrival]) -> datetime | None:
    dates = [each.download.newest_file for each in arrivals if each.download.newest_file]
    return max(dates, default=None)


def class_in_moodle(downloads: list[Download]) -> list[Participant]:
    """Return the rows of Moodle's worksheet from the last download that has them."""
    for download in reversed(downloads):
        if download.participants and not download.undone:
            return download.participants
    return []


def last_pull(downloads: list[Download]) -> Pulled | None:
    """Return the class list from the last `pull` that was not undone."""
    for download in reversed(downloads):
        if download.pulled and not download.undone:
            return download.pulled
    return None
