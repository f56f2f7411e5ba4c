"""Stores a download, and the times at which its work was handed in."""

from pathlib import Path

import msgspec

from autograder.course.names import listed
from autograder.files import digest
from autograder.harness.spec import UsageError, is_code
from autograder.intake.contents import Contents
from autograder.intake.download import OpenDownload
from autograder.intake.layouts import Sender
from autograder.integrations import times
from autograder.integrations.moodle_worksheet import Worksheet
from autograder.policy.attempts import ZIP_DATE_MARGIN, History
from autograder.store.records import Attempt, Download
from autograder.workflows.gradebook import Records
from autograder.workflows.stored_names import stored_names


def take_in(records: Records, opened: OpenDownload | None, times_path: Path | None) -> list[str]:
    """Store what is new, and return notes for staff. If anything is refused, nothing counts."""
    records.deadlines()  # a penalty without a deadline is refused before any code runs
    as_stored = {each.number: msgspec.json.encode(each) for each in records.downloads}
    known = records.histories()
    sheet = None
    if times_path:
        senders = [history.arrivals[-1].attempt.sender for history in known.values()]
        if opened:
            senders += opened.entries
        sheet = times.read_times(times_path, {sender.name for sender in senders})
    download = _add_download(records, opened, known) if opened else None
    is_new = download is not None and download.number not in as_stored
    notes = []
    if isinstance(sheet, Worksheet):
        notes += _add_times_from_moodle(records, sheet, download, is_new)
    elif sheet is not None:
        notes += _add_typed_times(records, sheet, download)
    if download and is_new:
        notes += _check_order(records, download)
    for each in records.downloads:
        if msgspec.json.encode(each) != as_stored.get(each.number):
            records.store.save_download(each)
    if download:
        notes += about_older_work(records, download)
    return notes


def _add_download(records: Records, opened: OpenDownload, known: dict[str, History]) -> Download:
    """Add a download to the records, or find it there if it was given before."""
    download = records.new_download(str(opened.source.resolve()))
    download.newest_file = opened.moodle_date()
    for sender, student in stored_names(list(opened.entries), known).items():
        attempt = new_attempt(records, student, sender, opened.read(sender), known.get(student))
        attempt.newest_file = opened.newest_file(sender)
        if student in known and opened.source.is_dir() and not sender.system:
            attempt.is_restored = _was_put_back(attempt, known[student], download.source)
        download.attempts.append(attempt)
    if not any(attempt.is_restored for attempt in download.attempts):
        for earlier in reversed(records.active_downloads):
            if _is_same(earlier, download):
                # Format version 1 kept no dates.
                earlier.newest_file = earlier.newest_file or download.newest_file
                return earlier
    records.downloads.append(download)
    return download


def new_attempt(
    records: Records, student: str, sender: Sender, contents: Contents, history: History | None
) -> Attempt:
    """Store a submission's files, and return its attempt. Known files keep their earlier id."""
    name = records.store.save_contents(contents)
    work: list[str | bytes] = [*sorted(contents.files.values()), *sorted(contents.data.values())]
    unusable = contents.problems + contents.others
    attempt = Attempt(
        student=student,
        id=name,
        contents=name,
        version=digest(work or unusable)[:10],
        sender=sender,
        is_empty=not work and not unusable,
    )
    earlier = [arrival.attempt for arrival in history.arrivals] if history else []
    if earlier and not sender.number and earlier[-1].sender.number:
        # Work that staff add by hand keeps the numbers by which the LMS knows its student.
        attempt.sender = msgspec.structs.replace(
            earlier[-1].sender, time=sender.time, late=sender.late, attachment=0
        )
    same_work = [other for other in earlier if other.contents == name]
    if not same_work:
        from_version_1 = [old for old in earlier if _is_same_in_version_1(records, old, contents)]
        same_work = from_version_1[-1:]
    for other in same_work:
        other.contents = name
        attempt.id, attempt.version = other.id, other.version
    return attempt


def _is_same_in_version_1(records: Records, old: Attempt, contents: Contents) -> bool:
    """Return whether `old` is this work as format version 1 stored it, with fewer files."""
    if not old.is_from_version_1:
        return False
    stored = records.store.contents(old.contents, with_notebooks=True)
    if not stored.files or stored.notebooks or stored.data:
        return False
    added = contents.files.keys() - stored.files.keys()
    names = {path.rpartition("/")[2] for path in added}
    has_new_work = any(is_code(name) or name in records.assignment.spec.files for name in names)
    return stored.files.items() <= contents.files.items() and not has_new_work


def _was_put_back(attempt: Attempt, history: History, source: str) -> bool:
    """Return whether staff have put a student's earlier work back into the same folder."""
    ids = [each.attempt.id for each in history.arrivals if each.download.source == source]
    return attempt.id in ids and attempt.id != ids[-1]


def _is_same(one: Download, other: Download) -> bool:
    """Return whether two downloads hold the same work, and were made at the same time."""

    def work_in(download: Download) -> set[tuple[str, str, Sender]]:
        return {(attempt.student, attempt.id, attempt.sender) for attempt in download.attempts}

    date, other_date = one.newest_file, other.newest_file
    if date and other_date and abs(date - other_date) >= ZIP_DATE_MARGIN:
        return False
    return work_in(one) == work_in(other)


def _add_times_from_moodle(
    records: Records, worksheet: Worksheet, download: Download | None, is_new: bool
) -> list[str]:
    """Give a worksheet's times to the work in `download`, or else to the latest work."""
    rows = worksheet.participants()
    latest = records.latest_attempts()
    downloaded = _attempts_in(download)
    # In a folder, staff may have corrected a file that is still as old as the worksheet says.
    is_folder = download is not None and Path(download.source).is_dir()
    earlier = {} if is_folder else records.histories()
    count = times.apply_worksheet(rows, latest | downloaded, earlier, downloaded.keys())
    if not times.fits(rows, latest):
        raise UsageError(
            f"{worksheet.sheet.place} names none of the submissions, so nothing was stored. "
            "Is it the worksheet of another assignment?"
        )
    last_download = records.active_downloads[-1]
    is_correction = download is None or (download is last_download and not is_new)
    records.participants = times.merge_participants(records.participants, rows, is_correction)
    last_download.participants = records.participants
    return [f"Took the times of {count} submissions."]


def _add_typed_times(
    records: Records, rows: list[times.TimeRow], download: Download | None
) -> list[str]:
    """Give the times that staff typed to the work in `download`, or else to what counts."""
    histories = records.histories()
    counting = {history.student: attempt for history, attempt in records.counting()}
    attempts = records.latest_attempts() | counting | _attempts_in(download)
    found, notes = times.times_by_student(rows, attempts, records.roster)
    for student, time in found.items():
        # What staff typed may be a correction, so it holds for every copy of the attempt.
        for copy in histories[student].copies(attempts[student].id):
            copy.attempt.time = time
            copy.attempt.clock = None
            copy.attempt.newer_work = None
    with_time = [student for student, time in found.items() if time is not None]
    return [f"Took the times of {len(with_time)} submissions.", *notes]


def _attempts_in(download: Download | None) -> dict[str, Attempt]:
    return {attempt.student: attempt for attempt in download.attempts} if download else {}


def _check_order(records: Records, download: Download) -> list[str]:
    """Flag new work that may be older than the work it replaces, and return a note about it.

    This matters only where the LMS does not say which of the two came first.
    """
    histories = records.histories()
    newer_downloads = _downloads_with_newer_work(download, histories)
    unordered = []
    for attempt in download.attempts:
        history = histories[attempt.student]
        was_seen_before = len(history.copies(attempt.id)) > 1
        if was_seen_before or history.counting(records.rules) is not attempt:
            continue
        for other in history.unordered_with(attempt, records.rules):
            if other.download.source == download.source and Path(download.source).is_dir():
                continue  # staff changed their own folder
            unordered.append(attempt.student)
            date, other_date = attempt.newest_file, other.attempt.newest_file
            if date and other_date and date + ZIP_DATE_MARGIN <= other_date:
                attempt.looks_older = "its files have earlier dates"
            elif history.copies(other.attempt.id)[0].download.number in newer_downloads:
                attempt.looks_older = "its download has old work of other students"
    if not unordered:
        return []
    return [
        "The LMS does not say whether this download is later than the work that it replaces for: "
        f"{listed(list(dict.fromkeys(unordered)))}. If it is older, run: autograder undo "
        f"{records.assignment.id}"
    ]


def _downloads_with_newer_work(download: Download, histories: dict[str, History]) -> set[int]:
    """Return the numbers of the downloads that have newer work than this one for any student."""
    numbers = set()
    for attempt in download.attempts:
        history = histories[attempt.student]
        if not attempt.is_restored and not attempt.is_empty:
            ids = history.attempt_ids
            newer = ids[ids.index(attempt.id) + 1 :]
            numbers |= {history.copies(id)[0].download.number for id in newer}
    return numbers


def about_older_work(records: Records, download: Download) -> list[str]:
    """Return a note about the students whose work in this download does not count, if any."""
    counting = {history.student: attempt.id for history, attempt in records.counting()}
    older = [
        attempt.student
        for attempt in download.attempts
        if not attempt.is_empty and counting.get(attempt.student, attempt.id) != attempt.id
    ]
    if not older:
        return []
    return [
        f"Other work counts instead of what this download has for: {listed(older)}. To see why, "
        f"or to choose, run: autograder settle {records.assignment.id} STUDENT"
    ]
