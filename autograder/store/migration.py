"""Converts an output folder of format version 1.

Its attempts and decisions move to `version-1/`, unchanged. Its results and marking sheets can be
read as they are.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from autograder.files import digest
from autograder.intake.contents import Contents
from autograder.intake.layouts import SECRET, Sender
from autograder.store.json_files import load, load_all
from autograder.store.records import Attempt, Decisions, Download, Mark, Stored

ORIGINALS = "version-1"
UNFINISHED = "version-1.converting"  # their folder's name until all new records are saved


class OldAttempt(msgspec.Struct):
    sender: Sender
    source: str
    files: dict[str, str] = {}
    others: list[str] = []
    problems: list[str] = []

    @property
    def version(self) -> str:
        """The id that format version 1 gave to this attempt."""
        parts = sorted(self.files.values()) if self.files else self.problems + self.others
        return digest(parts)[:10]


class OldHistory(Stored, kw_only=True):
    student: str
    attempts: list[OldAttempt] = []  # the last one counts


class OldDecisions(Stored, kw_only=True):
    student: str
    files: list[str] = []
    person: str = ""
    ignored: bool = False
    email: str = ""
    times: dict[str, datetime] = {}  # by version of the work
    first_seen: dict[str, str] = {}  # for "<item> <points>" typed without a version


@dataclass
class Converted:
    downloads: list[Download] = field(default_factory=list)
    decisions: list[Decisions] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)


def from_version_1(root: Path, save_contents: Callable[[Contents], str]) -> Converted | None:
    """Return the folder's records in version 2, or None if it holds none of version 1."""
    originals = root / UNFINISHED
    _move_originals(root, originals)
    if not originals.exists():
        return None
    decided = {old.student: old for old in load_all(originals / "decisions", OldDecisions)}
    converted = Converted()
    attempt_ids: dict[str, list[str]] = {}  # by student
    # Version 1 did not record the order of downloads, but it can be seen in the files' dates.
    dates = {path: path.stat().st_mtime for path in sorted(originals.glob("attempts/*.json"))}
    for path in sorted(dates, key=lambda path: dates[path]):
        if history := load(path, OldHistory):
            old = decided.get(history.student) or OldDecisions(student=history.student)
            attempt_ids[history.student] = [attempt.version for attempt in history.attempts]
            attempts = _attempts(history, old, save_contents)
            _add_in_order(attempts, converted.downloads, datetime.fromtimestamp(dates[path], UTC))
    for number, download in enumerate(converted.downloads, 1):
        download.number = number
    for old in decided.values():
        converted.decisions.append(_decisions(old, attempt_ids.get(old.student, [])))
        converted.marks += _marks(old)
    return converted


def finish(root: Path) -> None:
    """Mark the conversion as complete. Call it once the converted records are saved."""
    (root / UNFINISHED).replace(root / ORIGINALS)


def _move_originals(root: Path, originals: Path) -> None:
    """Move the files of version 1 into the folder `originals`.

    Every file is read first, so that nothing is moved if one is damaged or too new.
    """
    shapes: dict[str, type[Stored]] = {"attempts": OldHistory, "decisions": OldDecisions}
    old = []
    for folder, shape in shapes.items():
        for path in root.glob(f"{folder}/*.json"):
            is_version_1 = load(path, Stored) == Stored(version=1)
            if is_version_1:
                load(path, shape)  # raises an error if it is damaged
                old.append(path)
    for path in old:
        target = originals / path.relative_to(root)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    if (root / "attempts").exists():  # any other files in it are kept too
        originals.mkdir(exist_ok=True)
        (root / "attempts").replace(originals / "leftovers")
    (root / ".unfinished").unlink(missing_ok=True)


def _attempts(
    history: OldHistory, decided: OldDecisions, save_contents: Callable[[Contents], str]
) -> list[tuple[str, Attempt]]:
    """Convert a student's attempts. Return each with the path of its download."""
    found: list[tuple[str, Attempt]] = []
    for old in history.attempts:
        files, sender = dict(old.files), old.sender
        if sender.system == "nbgrader":
            sender = msgspec.structs.replace(sender, secret=files.pop(SECRET, ""))
        attempt = Attempt(
            student=history.student,
            id=old.version,
            contents=save_contents(Contents(files=files, others=old.others, problems=old.problems)),
            version=old.version,
            sender=sender,
            is_empty=not (old.files or old.others or old.problems),
            is_restored=any(earlier.id == old.version for _, earlier in found),
            time=decided.times.get(old.version),
        )
        found.append((old.source, attempt))
    return found


def _add_in_order(
    attempts: list[tuple[str, Attempt]], downloads: list[Download], taken: datetime
) -> None:
    """Put each of a student's attempts into a download from its source, keeping their order."""
    start = 0  # the downloads before this index are too early for the next attempt
    for position, (source, attempt) in enumerate(attempts):
        index = _find_download(downloads, {source}, start)
        if index == len(downloads):
            # A new download goes before those that this student's later attempts came in.
            later_sources = {path for path, _ in attempts[position + 1 :]}
            index = _find_download(downloads, later_sources, start)
            downloads.insert(index, Download(number=0, source=source, taken=taken))
        downloads[index].attempts.append(attempt)
        start = index + 1


def _find_download(downloads: list[Download], sources: set[str], start: int) -> int:
    """Return the first index from `start` with one of these sources, or else the list's length."""
    for index in range(start, len(downloads)):
        if downloads[index].source in sources:
            return index
    return len(downloads)


def _decisions(old: OldDecisions, attempt_ids: list[str]) -> Decisions:
    return Decisions(
        student=old.student,
        person=old.person,
        email=old.email,
        files={attempt_ids[-1]: old.files} if old.files and attempt_ids else {},
        ignored_attempts=attempt_ids if old.ignored else [],
    )


def _marks(old: OldDecisions) -> list[Mark]:
    """Return a withdrawn mark for each mark that was typed without a version.

    When a sheet shows the same points again, the new mark takes its version from this one.
    """
    now = datetime.now(UTC)
    marks = []
    for key, version in old.first_seen.items():
        item, _, points = key.rpartition(" ")
        mark = Mark(
            id=digest([old.student, key])[:12],
            student=old.student,
            item=item,
            points=float(points),
            author="unknown",
            time=now,
            version=version,
            withdrawn=now,
        )
        marks.append(mark)
    return marks
