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
        """Each different attempt once. Staff call them by their numbers in this list, from 1."""
        return list(dict.fromkeys(arrival.attempt.id for arrival in self.arrivals))

    def copies(self, attempt_id: str) -> list[Arrival]:
        return [arrival for arrival in self.arrivals if arrival.attempt.id == attempt_id]

    def counting(self, rules: Rules) -> Attempt | None:
        """The attempt that staff chose, or else the latest. None if staff left all of it out."""
        arrivals = self.copies(self.decisions.chosen_attempt) or self.arrivals
        if self.decisions.ignored_attempts:
            arrivals = [each for each in arrivals if not self._is_left_out(each, rules)]
            if all(arrival.attempt.is_empty for arrival in arrivals):
                return None
        return latest(arrivals, rules).attempt

    def unordered_with(self, attempt: Attempt, rules: Rules) -> list[Arrival]:
        """The student's other work that may be later than this, for all that the LMS says."""
        if self.copies(self.decisions.chosen_attempt):
            return []
        return [
            each
            for each in self.arrivals
            if each.attempt.id != attempt.id and not each.attempt.is_empty
            if not self._is_left_out(each, rules)
            if not _is_earlier(self.copies(each.attempt.id), self.copies(attempt.id), rules)
        ]

    def _is_left_out(self, arrival: Arrival, rules: Rules) -> bool:
        """`--ignore` is about all that had been handed in by then, and nothing after it."""
        ids, until = self.decisions.ignored_attempts, self.decisions.ignored_until
        ignored = [
            each
            for each in self.arrivals
            if each.attempt.id in ids and (until is None or each.download.number <= until)
        ]
        if not ignored:
            return arrival.attempt.id in ids
        if arrival.attempt.id in ids:  # the same files count if they were handed in anew
            return not _was_handed_in_earlier(ignored, [arrival], rules)
        return _is_earlier([arrival], ignored, rules)

    def first_copy(self, attempt: Attempt, rules: Rules) -> Attempt:
        """Handing in the same files again does not make them late, so the earliest copy is used."""
        copies = [arrival.attempt for arrival in self.copies(attempt.id)]
        timed = [(time, copy) for copy in copies if (time := time_of(copy, rules))]
        earliest = min(timed, key=lambda pair: pair[0].timestamp())[1] if timed else attempt
        if earliest.sender.late:
            return next((copy for copy in copies if not copy.sender.late), earliest)
        return earliest

    @property
    def has_new_attempt_since_choice(self) -> bool:
        if not self.copies(self.decisions.chosen_attempt):
            return False
        ids = (each.attempt.id for each in self.arrivals if not each.attempt.is_empty)
        return not set(ids) <= set(self.decisions.chosen_from)


def histories(downloads: list[Download], decisions: dict[str, Decisions]) -> dict[str, History]:
    """The history of each student, without the downloads that were undone."""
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
    """The latest by what the LMS says. Where it says nothing, the work that came last as new."""
    if len(arrivals) == 1:
        return arrivals[0]
    candidates = [each for each in arrivals if not each.attempt.is_empty] or arrivals
    copies: dict[str, list[Arrival]] = {}
    for arrival in candidates:
        id = arrival.attempt.id
        if arrival.attempt.is_restored:
            copies[id] = copies.pop(id, [])  # it moves to the end
        copies.setdefault(id, []).append(arrival)
    groups = list(copies.values())
    unbeaten = [g for g in groups if not any(_is_earlier(g, other, rules) for other in groups)]
    # Different kinds of evidence can contradict each other, and then every attempt is beaten.
    last, *others = (unbeaten or groups)[-1]
    for copy in others:
        if not _is_earlier([copy], [last], rules):
            last = copy
    return last


def _is_earlier(one: list[Arrival], other: list[Arrival], rules: Rules) -> bool:
    """Whether the LMS says that `one` came before `other`, by the best evidence that both have."""
    if (is_earlier := _was_handed_in_earlier(one, other, rules)) is not None:
        return is_earlier
    date, other_date = _zip_date(one), _zip_date(other)
    return bool(date and other_date and date + ZIP_DATE_MARGIN <= other_date)


def _was_handed_in_earlier(one: list[Arrival], other: list[Arrival], rules: Rules) -> bool | None:
    """By the times of submission or Canvas's attachment ids. None if these do not say."""
    first, second = _latest_time(one, rules), _latest_time(other, rules)
    if first and second and first != second:
        return first < second
    first, second = _latest_attachment(one), _latest_attachment(other)
    if first and second and first != second:
        return first < second
    return None


def _latest_time(arrivals: list[Arrival], rules: Rules) -> float:
    times = (time_of(arrival.attempt, rules) for arrival in arrivals)
    return max((time.timestamp() for time in times if time), default=0)


def _latest_attachment(arrivals: list[Arrival]) -> int:
    return max(arrival.attempt.sender.attachment for arrival in arrivals)


def _zip_date(arrivals: list[Arrival]) -> datetime | None:
    return max(filter(None, (each.download.newest_file for each in arrivals)), default=None)


def class_in_moodle(downloads: list[Download]) -> list[Participant]:
    """The rows of the worksheets, as they stood after the last download that was not undone."""
    lists = (each.participants for each in reversed(downloads) if not each.undone)
    return next(filter(None, lists), [])


def last_pull(downloads: list[Download]) -> Pulled | None:
    """The class as the last `pull` that was not undone found it."""
    return next((d.pulled for d in reversed(downloads) if d.pulled and not d.undone), None)
