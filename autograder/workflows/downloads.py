"""Takes a download and its times into the store."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from autograder.course.names import id_key, listed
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


def take_in(records: Records, opened: OpenDownload | None, times_path: Path | None) -> list[str]:
    """Store what is new, and return notes for staff. If anything is refused, nothing counts."""
    records.deadlines()  # a penalty without a deadline is refused before any code runs
    before = {each.number: msgspec.json.encode(each) for each in records.downloads}
    known = records.histories()
    sheet = None
    if times_path:
        senders = [history.arrivals[-1].attempt.sender for history in known.values()]
        senders += opened.entries if opened else []
        sheet = times.read_times(times_path, {sender.name for sender in senders})
    download = _add_download(records, opened, known) if opened else None
    is_new = download is not None and download.number not in before
    notes = []
    if sheet is not None:
        notes += _add_times(records, sheet, download, is_new)
    if download and is_new:
        notes += _check_order(records, download)
    for each in records.downloads:
        if msgspec.json.encode(each) != before.get(each.number):
            records.store.save_download(each)
    return notes + (about_older_work(records, download) if download else [])


def _add_download(records: Records, opened: OpenDownload, known: dict[str, History]) -> Download:
    """Add a download to the records, or find it there if it was given before."""
    download = Download(
        number=max((each.number for each in records.downloads), default=0) + 1,
        source=str(opened.source.resolve()),
        taken=datetime.now(UTC),
        newest_file=opened.moodle_date(),
    )
    students = _students(list(opened.entries), known)
    for sender, student in students.items():
        attempt = new_attempt(records, student, sender, opened.read(sender), known.get(student))
        attempt.newest_file = opened.newest_file(sender)
        if student in known and opened.source.is_dir() and not sender.system:
            attempt.is_restored = _was_put_back(attempt, known[student], download.source)
        download.attempts.append(attempt)
    if not any(attempt.is_restored for attempt in download.attempts):
        for earlier in reversed(records.downloads):
            if not earlier.undone and _is_same(earlier, download):
                # Format version 1 kept no dates.
                earlier.newest_file = earlier.newest_file or download.newest_file
                return earlier
    records.downloads.append(download)
    return download


def _students(senders: list[Sender], known: dict[str, History]) -> dict[Sender, str]:
    """The name under which each sender is stored. No two differ only in letter case."""
    last = {student: history.arrivals[-1].attempt.sender for student, history in known.items()}
    by_number = {(s.system, s.number): student for student, s in last.items() if s.number}
    by_name = {sender.name: student for student, sender in last.items() if not sender.number}
    by_key = {id_key(student): student for student in known}
    namesakes = Counter(id_key(sender.name) for sender in senders)
    namesakes.update({id_key(sender.name) for sender in last.values() if sender.number})

    found: dict[Sender, str] = {}
    for sender in senders:
        if student := by_number.get((sender.system, sender.number)):
            found[sender] = student
        elif not sender.number and sender.name in by_name:
            found[sender] = by_name[sender.name]
    used = set(map(id_key, found.values()))
    for sender in senders:
        if sender in found:
            continue
        name = sender.name
        if sender.number and namesakes[id_key(name)] > 1:  # as under blind marking
            name = f"{name} ({sender.number})"
        student, count = by_key.get(id_key(name), name), 1
        while id_key(student) in used or (count > 1 and id_key(student) in by_key):
            count += 1
            student = f"{name} ({count})"
        found[sender] = student
        used.add(id_key(student))
    return found


def new_attempt(
    records: Records, student: str, sender: Sender, contents: Contents, history: History | None
) -> Attempt:
    name = records.store.save_contents(contents)
    work: list[str | bytes] = [*sorted(contents.files.values()), *sorted(contents.data.values())]
    attempt = Attempt(
        student=student,
        id=name,
        contents=name,
        version=digest(work or contents.problems + contents.others)[:10],
        sender=sender,
        is_empty=not (work or contents.problems or contents.others),
    )
    earlier = [arrival.attempt for arrival in history.arrivals] if history else []
    if earlier and not sender.number and earlier[-1].sender.number:
        # Work that staff add by hand keeps the numbers by which the LMS knows its student.
        attempt.sender = msgspec.structs.replace(
            earlier[-1].sender, time=sender.time, late=sender.late, attachment=0
        )
    same = [other for other in earlier if other.contents == name]
    same = same or [other for other in earlier if _is_reread(records, other, contents)][-1:]
    for other in same:
        other.contents = name
        attempt.id, attempt.version = other.id, other.version
    return attempt


def _is_reread(records: Records, old: Attempt, contents: Contents) -> bool:
    """Whether this is an attempt from format version 1 again, which kept fewer of its files."""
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
    """Whether a folder that staff keep has gone back to what it held earlier."""
    ids = [each.attempt.id for each in history.arrivals if each.download.source == source]
    return attempt.id in ids and attempt.id != ids[-1]


def _is_same(one: Download, other: Download) -> bool:
    def key(download: Download) -> set[tuple[str, str, Sender]]:
        return {(attempt.student, attempt.id, attempt.sender) for attempt in download.attempts}

    dates = one.newest_file, other.newest_file
    is_other_date = dates[0] and dates[1] and abs(dates[0] - dates[1]) >= ZIP_DATE_MARGIN
    return not is_other_date and key(one) == key(other)


def _add_times(
    records: Records,
    sheet: list[times.TimeRow] | Worksheet,
    download: Download | None,
    is_new: bool,
) -> list[str]:
    """Times are about the download that they came with, or else about the present work."""
    histories = records.histories()
    attempts = records.latest_attempts()
    given = {attempt.student: attempt for attempt in download.attempts} if download else {}
    active = [each for each in records.downloads if not each.undone]
    notes: list[str] = []
    if isinstance(sheet, Worksheet):
        rows = sheet.participants()
        # In a folder, staff may have mended a file that is still as old as the worksheet says.
        is_folder = download is not None and Path(download.source).is_dir()
        earlier = {} if is_folder else histories
        count = times.apply_worksheet(rows, attempts | given, earlier, given.keys())
        if not times.fits(rows, attempts):
            raise UsageError(
                f"{sheet.sheet.place} names none of the submissions, so nothing was stored. "
                "Is it the worksheet of another assignment?"
            )
        is_correction = download is None or (download is active[-1] and not is_new)
        records.participants = times.merge_participants(records.participants, rows, is_correction)
        active[-1].participants = records.participants
    else:
        attempts |= {history.student: attempt for history, attempt in records.counting()} | given
        found, notes = times.times_by_student(sheet, attempts, records.roster)
        for student, time in found.items():
            # What staff typed may be a correction, so it holds for every copy of the attempt.
            for copy in histories[student].copies(attempts[student].id):
                copy.attempt.time, copy.attempt.clock, copy.attempt.newer_work = time, None, None
        count = sum(time is not None for time in found.values())
    return [f"Took the times of {count} submissions.", *notes]


def _check_order(records: Records, download: Download) -> list[str]:
    """Look for signs of age where new work replaces other work and the LMS does not order them."""
    histories = records.histories()
    replaced_in = _downloads_that_replaced(download, histories)
    unordered = []
    for attempt in download.attempts:
        history = histories[attempt.student]
        if history.counting(records.rules) is not attempt or len(history.copies(attempt.id)) > 1:
            continue
        for other in history.unordered_with(attempt, records.rules):
            if other.download.source == download.source and Path(download.source).is_dir():
                continue  # staff changed their own folder
            unordered.append(attempt.student)
            date, other_date = attempt.newest_file, other.attempt.newest_file
            if date and other_date and date + ZIP_DATE_MARGIN <= other_date:
                attempt.looks_older = "its files have earlier dates"
            elif history.copies(other.attempt.id)[0].download.number in replaced_in:
                attempt.looks_older = "its download has old work of other students"
    if not unordered:
        return []
    return [
        "The LMS does not say whether this download is later than the work that it replaces for: "
        f"{listed(list(dict.fromkeys(unordered)))}. If it is older, run: autograder undo "
        f"{records.assignment.id}"
    ]


def _downloads_that_replaced(download: Download, histories: dict[str, History]) -> set[int]:
    """The numbers of the downloads that brought newer work than this one has for some student."""
    numbers = set()
    for attempt in download.attempts:
        history = histories[attempt.student]
        if not attempt.is_restored and not attempt.is_empty:
            ids = history.attempt_ids
            newer = ids[ids.index(attempt.id) + 1 :]
            numbers |= {history.copies(id)[0].download.number for id in newer}
    return numbers


def about_older_work(records: Records, download: Download) -> list[str]:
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
