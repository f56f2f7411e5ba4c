"""Opens a download, or a folder of submissions, and reads it one submission at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from autograder.course import Assignment
from autograder.course.existing import ExistingAssignment
from autograder.harness.spec import Spec, UsageError, is_code
from autograder.intake import archives
from autograder.intake.archives import UNREADABLE, Entry
from autograder.intake.clutter import is_clutter
from autograder.intake.contents import Contents, read_contents
from autograder.intake.layouts import Sender, deliveries
from autograder.intake.matching import Matcher
from autograder.intake.nbgrader_matching import NotebookMatcher

SAMPLE_SIZE = 30  # submissions that are read to tell whether the assignment is the right one


class OpenDownload:
    """Submissions that have been found but not yet read."""

    def __init__(self, source: Path, spec: Spec, entries: dict[Sender, list[Entry]]) -> None:
        self.source = source
        self.spec = spec
        self.entries = entries

    def read(self, sender: Sender) -> Contents:
        return read_contents(self.entries[sender], self.spec)

    def newest_file(self, sender: Sender) -> datetime | None:
        return max((entry.date for entry in self.entries[sender] if entry.date), default=None)

    def moodle_date(self) -> datetime | None:
        """The date of the newest file in Moodle's zip, which tells which download is the later.

        Files that staff added by hand do not count.
        """
        if self.source.is_dir():
            return None
        dates = (self.newest_file(sender) for sender in self.entries if sender.system == "moodle")
        return max((date for date in dates if date), default=None)


@contextmanager
def open_download(source: Path, assignment: Assignment, out: Path) -> Iterator[OpenDownload]:
    """Find the submissions in `source`, passing over `out`. Work for another task is refused."""
    with listed(source, assignment.spec, out) as entries:
        yield _checked(source, assignment, entries)


@contextmanager
def listed(source: Path, spec: Spec, out: Path) -> Iterator[list[Entry]]:
    """The files of a zip or a folder that may be work."""
    if not source.exists():
        raise UsageError(f"{source} does not exist. Name a zip or a folder of submissions.")
    if source.is_dir():
        yield _list_folder(source, spec, out)
        return
    with source.open("rb") as file:
        try:
            entries = archives.list_zip(file)
        except UNREADABLE as error:
            raise UsageError(
                f"{source} is neither a folder nor a readable zip: {error}. "
                "Download it again, or unpack it and name the folder."
            ) from None
        yield [entry for entry in entries if not is_clutter(entry.parts, spec, 1)]


def matcher_for(assignment: Assignment) -> Matcher:
    if isinstance(assignment, ExistingAssignment) and assignment.is_nbgrader:
        return NotebookMatcher(assignment)
    return Matcher(assignment)


def one_submission(folder: Path, spec: Spec) -> OpenDownload:
    """A folder that holds the work of a single student."""
    entries = list(archives.list_folder(folder, lambda parts: is_clutter(parts, spec)))
    return OpenDownload(folder, spec, {Sender("student"): entries})


def _list_folder(source: Path, spec: Spec, out: Path) -> list[Entry]:
    skipped = None
    if out.resolve().is_relative_to(source.resolve()):
        skipped = out.resolve().relative_to(source.resolve()).parts
        if not skipped:
            raise UsageError("--out must not be the folder of submissions. Choose another folder.")
    return list(archives.list_folder(source, lambda p: p == skipped or is_clutter(p, spec, 1)))


def _checked(source: Path, assignment: Assignment, entries: list[Entry]) -> OpenDownload:
    """Group the entries by student. Refuse a download that is empty or for another assignment."""
    grouped = deliveries(entries, assignment.id, assignment.spec, source.is_file())
    if not grouped:
        raise UsageError(
            f"{source} holds no submissions. Name the LMS's zip, or a folder that has a folder or "
            "zip for each student."
        )
    download = OpenDownload(source, assignment.spec, grouped)
    refuse_other_assignment(download, assignment)
    return download


def refuse_other_assignment(download: OpenDownload, assignment: Assignment) -> None:
    """Stop if nearly all of the readable work is for something else."""
    matcher = matcher_for(assignment)
    senders = [sender for sender, entries in download.entries.items() if entries]
    sample = senders[:: max(1, len(senders) // SAMPLE_SIZE)]
    fitting = foreign = 0
    names: set[str] = set()
    for sender in sample:
        contents = download.read(sender)
        files = [path.rpartition("/")[2] for path in (*contents.files, *contents.others)]
        has_code = any(is_code(path.lower()) for path in contents.files)
        # One or two students may hand in only a report, but a whole class does not.
        has_only_documents = bool(files) and not contents.problems and len(sample) > 2
        if matcher.resembles(contents):
            fitting += 1
        elif has_code or has_only_documents:
            foreign += 1
            names.update(files)
        if 10 * fitting >= len(sample):
            return
    if foreign > 10 * fitting:
        raise UsageError(
            f"{download.source} does not look like work for {assignment.id}, so nothing was "
            f"stored. It holds {', '.join(sorted(names)[:5])}, where "
            f"{', '.join(assignment.spec.files)} should be. Check the download and the id."
        )
