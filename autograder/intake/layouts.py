"""Tells whose files are whose, from the way each system names them."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal
from zoneinfo import ZoneInfo

import msgspec

from autograder.harness.spec import Spec, UsageError, is_code
from autograder.intake.archives import Entry
from autograder.intake.canvas_names import read_canvas_names
from autograder.intake.clutter import is_hidden

MOODLE = re.compile(
    r"(?P<prefix>(?P<name>.+?)(?:_(?P<number>\d+))?)_assignsubmission_[a-z]+(?:_(?P<file>.*))?",
    re.S,
)
ARCHIVE_SUFFIX = re.compile(r"(?i)(\.tar)?\.(zip|tgz|tar|gz|bz2|xz|rar|7z|py|ipynb)$")
# nbgrader puts these beside each submission.
TIMESTAMP = "timestamp.txt"
SECRET = "submission_secret.txt"


class Sender(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a download says about who handed in a submission, and when."""

    name: str
    system: Literal["", "moodle", "canvas", "gradescope", "nbgrader"] = ""
    number: str = ""  # the system's own id for the student or team
    prefix: str = ""  # how Moodle's feedback zip must name them
    members: tuple[tuple[str, ...], ...] = ()  # of each: name, and any id and email
    time: datetime | None = None
    late: bool = False
    attachment: int = 0  # Canvas numbers uploads in the order in which they arrive
    secret: str = ""  # by which nbgrader lets the student fetch feedback


def deliveries(
    entries: list[Entry], id: str, spec: Spec, is_zip: bool
) -> dict[Sender, list[Entry]]:
    """The entries of a download, grouped by who handed them in."""
    for layout in (
        _moodle(entries),
        _gradescope(entries),
        _nbgrader(entries, id),
        _canvas(entries),
    ):
        if found := list(layout):
            break
    else:
        found = list(_folders(entries, spec, is_zip))
    senders: dict[tuple[str, str], Sender] = {}
    files: dict[tuple[str, str], list[Entry]] = {}
    for sender, entry in found:
        key = (sender.system, sender.number or sender.name)
        if key not in senders or _recency(sender) > _recency(senders[key]):
            senders[key] = sender
        own = files.setdefault(key, [])
        if entry.parts:
            own.append(entry)
    return {senders[key]: own for key, own in files.items()}


def _recency(sender: Sender) -> tuple[int, float]:
    return sender.attachment, sender.time.timestamp() if sender.time else 0


def _within(entry: Entry, depth: int) -> Entry:
    """The entry without the first `depth` folders of its path."""
    return entry._replace(parts=entry.parts[depth:])


def _moodle(entries: list[Entry]) -> Iterator[tuple[Sender, Entry]]:
    """Yield each entry with its sender, or nothing if this is not Moodle's layout."""

    def locate(entry: Entry) -> tuple[int, re.Match[str]] | None:
        for depth, part in enumerate(entry.parts[:3]):
            if match := MOODLE.fullmatch(part):
                return depth, match
        return None

    located = [(entry, locate(entry)) for entry in entries]
    if not any(place for _, place in located):
        return
    for entry, place in located:
        if place:
            depth, match = place
            name, number = match["name"], match["number"] or ""
            parts = entry.parts[depth + 1 :]
            if match["file"]:
                parts = (match["file"], *parts)
            yield Sender(name, "moodle", number, match["prefix"]), entry._replace(parts=parts)
    yield from _added_by_hand(entry for entry, place in located if not place)


def _added_by_hand(entries: Iterator[Entry]) -> Iterator[tuple[Sender, Entry]]:
    """Yield the work that staff added to a download, so that it is not lost."""
    for entry in entries:
        if entry.open and ARCHIVE_SUFFIX.search(entry.parts[-1]) and not is_hidden(entry.parts):
            yield _by_top_name(entry)


def _canvas(entries: list[Entry]) -> Iterator[tuple[Sender, Entry]]:
    """Yield each entry with its sender, or nothing if this is not Canvas's layout."""
    files = [entry for entry in entries if entry.open and not is_hidden(entry.parts)]
    names = [entry.parts[-1] if len(entry.parts) <= 2 else "" for entry in files]
    pairs = list(zip(files, read_canvas_names(names), strict=True))
    folders = [entry.parts[:-1] for entry, name in pairs if name]
    # Canvas's files lie side by side; students' own files with numbers in their names do not.
    if len(folders) <= len(files) / 2 or len(set(folders)) > 1:
        return
    for entry, name in pairs:
        if name:
            sender = Sender(
                name.sender, "canvas", name.user, late=name.late, attachment=name.attachment
            )
            yield sender, entry._replace(parts=(name.file,))
    yield from _added_by_hand(entry for entry, name in pairs if not name)


def _gradescope(entries: list[Entry]) -> Iterator[tuple[Sender, Entry]]:
    """Yield each entry with its sender, or nothing if this is not Gradescope's layout."""
    indexes = (e for e in entries if e.parts[-1] == "submission_metadata.yml" and len(e.parts) <= 2)
    if not (index := next(indexes, None)):
        return
    import yaml

    try:
        records = yaml.load(index.read(2**29), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        senders = {folder: _submitters(folder, record) for folder, record in records.items()}
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(
            f"{index.path} cannot be read: {error}\nExport the submissions from Gradescope again."
        ) from None
    depth = len(index.parts)
    for entry in entries:
        if len(entry.parts) > depth and not is_hidden(entry.parts[:depth]):
            folder = entry.parts[depth - 1]
            yield senders.get(folder, Sender(folder, "gradescope")), _within(entry, depth)


def _submitters(folder: str, record: dict[str, list[dict[str, object]]]) -> Sender:
    """The student or team in one record of Gradescope's submission_metadata.yml."""
    members = tuple(
        tuple(str(person[key]) for key in (":name", ":sid", ":email") if person.get(key))
        for person in record.get(":submitters") or []
    )
    name = " & ".join(member[0] for member in members) or folder
    number = "+".join(sorted(member[-1] for member in members))  # the folder changes each attempt
    time = _time(str(record.get(":created_at") or ""))
    return Sender(name, "gradescope", number, members=members, time=time)


def _nbgrader(entries: list[Entry], id: str) -> Iterator[tuple[Sender, Entry]]:
    """Yield each entry with its sender, or nothing if this is not nbgrader's layout.

    That is `submitted/<student>/<assignment>/`, given from the course's root or from `submitted`.
    """
    handed_in = [_within(e, 1) for e in entries if e.parts[0] == "submitted" and len(e.parts) > 1]
    entries = [entry for entry in handed_in or entries if not is_hidden(entry.parts[:2])]
    with_timestamp = {e.parts[1] for e in entries if e.parts[2:] == (TIMESTAMP,) and e.open}
    if not with_timestamp and not any(e.parts[1:2] == (id,) for e in handed_in):
        return
    assignments = {id} | with_timestamp
    nested = [entry for entry in entries if len(entry.parts) > 1]
    students_with_folder = {e.parts[0] for e in nested if e.parts[1] in assignments}
    students_with_code = {e.parts[0] for e in nested if is_code(e.path)}
    if not handed_in and students_with_code - students_with_folder:
        return  # one student's own timestamp.txt must not hide the work of the others
    if not any(entry.parts[1] == id for entry in nested):
        found = ", ".join(sorted(with_timestamp))
        raise UsageError(
            f"This is nbgrader's layout, but with no folder named {id}: only {found}. "
            "Check the folder and the id."
        )
    receipts = {
        (entry.parts[0], entry.parts[2]): entry.read(200).decode(errors="replace")
        for entry in entries
        if entry.open and entry.parts[1:] in ((id, TIMESTAMP), (id, SECRET))
    }
    for entry in entries:
        if len(entry.parts) > 1 or not entry.open:
            student = entry.parts[0]
            time = _time(receipts.get((student, TIMESTAMP), ""))
            secret = receipts.get((student, SECRET), "")
            is_work = entry.parts[1:2] == (id,) and entry.parts[2:] not in ((TIMESTAMP,), (SECRET,))
            sender = Sender(student, "nbgrader", time=time, secret=secret)
            # An empty entry still lists the student, as one who has handed in nothing.
            yield sender, _within(entry, 2) if is_work else Entry(())


def _time(text: str) -> datetime | None:
    """Read a time such as `2025-03-03 14:05:09.123456 UTC`. Return None if it is unreadable."""
    stamp, _, zone = text.strip().rpartition(" ")
    try:
        if not zone[:1].isalpha():
            time = datetime.fromisoformat(text.strip())
            return time if time.tzinfo else time.replace(tzinfo=UTC)
        region = UTC if zone in ("Z", "UTC") else ZoneInfo(zone)
        return datetime.fromisoformat(stamp).replace(tzinfo=region).astimezone(UTC)
    except (ValueError, KeyError, OSError):
        return None


def _folders(entries: list[Entry], spec: Spec, is_zip: bool) -> Iterator[tuple[Sender, Entry]]:
    """Yield each entry with its sender, where each student has a folder or a file of their name."""
    is_wrapped = len({entry.parts[0] for entry in entries}) == 1
    if is_zip and is_wrapped and not any(e.path.partition("/")[2] in spec.files for e in entries):
        inside = (_within(entry, 1) for entry in entries if len(entry.parts) > 1)
        entries = [entry for entry in inside if not is_hidden(entry.parts[:1])]
    depths = {len(e.parts) for e in entries if e.parts[-1] in spec.files and is_code(e.path)}
    if depths == {1}:
        raise UsageError("This is one student's work. Put it in a subfolder named after them.")
    for entry in entries:
        if len(entry.parts) > 1 or not entry.open or ARCHIVE_SUFFIX.search(entry.path):
            yield _by_top_name(entry)


def _by_top_name(entry: Entry) -> tuple[Sender, Entry]:
    """The sender that an entry's top folder or file name stands for, and the entry within it."""
    if len(entry.parts) == 1 and (entry.open or entry.is_link):
        return Sender(ARCHIVE_SUFFIX.sub("", entry.path) or entry.path), entry
    return Sender(entry.parts[0]), _within(entry, 1)
