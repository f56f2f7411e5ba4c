"""Reads and writes an output folder. No other code knows which file is where in it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from autograder.files import digest, file_name, write_if_changed
from autograder.harness.spec import UsageError
from autograder.intake.contents import Contents
from autograder.store import migration
from autograder.store.json_files import DamagedFile, load, load_all, save
from autograder.store.mark_log import Log
from autograder.store.records import (
    Decisions,
    Download,
    Entry,
    Lateness,
    Mark,
    Pushed,
    Result,
    Ruling,
    Stored,
)

Scores = dict[str, dict[str, float | None]]  # each student's scores, by item


class StoredContents(Stored, kw_only=True):
    contents: Contents


class Sent(Stored, kw_only=True):
    scores: dict[str, list[float]]  # what was exported, by the system's key for it


class StoredLateness(Stored, kw_only=True):
    students: dict[str, Lateness]


class StoredPairs(Stored, kw_only=True):
    key: str  # a digest of all that was compared
    pairs: list[tuple[str, str, float]]  # two names, and the share of code that they have in common


class Store:
    """The attempts, results, marks and decisions of one assignment."""

    def __init__(self, root: Path, assignment_id: str) -> None:
        self.root = root
        self.assignment_id = assignment_id
        log_lock = FileLock(root / ".marks.lock")
        self.marks: Log[Mark] = Log(root / "marks.jsonl", Mark, log_lock)
        self.rulings: Log[Ruling] = Log(root / "decisions" / "marking.jsonl", Ruling, log_lock)
        # The app holds this for a moment while it rewrites a page, and a run waits for it.
        self.reports_lock = FileLock(root / ".reports.lock")
        self.marking_folder = root / "marking"
        self.feedback_folder = root / "feedback"
        self.results_folder = root / "results"
        self.pulled_folder = root / "pulled"
        self.export_folder = root / "export"
        self.class_page = root / "index.html"
        self.grades_table = root / "grades.csv"

    # Opening

    def has_grades(self) -> bool:
        folders = ("downloads", "attempts", migration.UNFINISHED)
        return any((self.root / name).is_dir() for name in folders)

    def has_results(self) -> bool:
        return any(self.root.glob("results/*.json"))

    def owner(self) -> str:
        """Return the id of the assignment whose grades are here, or "" if none is recorded."""
        path = self.root / ".assignment"
        return path.read_text() if path.exists() else ""

    def check_owner(self) -> None:
        """Refuse a folder that holds the grades of another assignment."""
        owner = self.owner()
        if owner and owner != self.assignment_id:
            raise UsageError(f"{self.root} holds the grades of {owner}. Choose another --out.")

    @contextmanager
    def locked(self, create: bool = False) -> Iterator["Store"]:
        """Lock the folder against other runs, and convert it if it has an earlier format."""
        self.check_owner()
        if not create and not self.has_grades():
            raise UsageError(
                f"Nothing has been graded in {self.root}. Run `grade`, or name it with --out."
            )
        self.root.mkdir(parents=True, exist_ok=True)
        with lock_folder(self.root), self.reports_lock:
            marker = self.root / "store.json"
            if not load(marker, Stored):
                self._migrate()
                save(marker, Stored())
            elif (self.root / "attempts").exists():
                raise UsageError(
                    f"An older version of the kit has written {self.root / 'attempts'}. "
                    "Move that folder away, and grade its download with this version."
                )
            write_if_changed(self.root / ".assignment", self.assignment_id.encode())
            yield self

    def prepare_for_reading(self) -> None:
        """Prepare the folder for the marking app.

        The app reads without the lock, so that commands can run at the same time.
        """
        self.check_owner()
        if not load(self.root / "store.json", Stored):
            with self.locked():
                pass  # this converts an earlier format, and refuses a folder with no grades
        self.rulings.path.parent.mkdir(exist_ok=True)
        self.rulings.path.touch()  # made later, it would look like a new decision

    def sources_of_grades(self) -> list[Path]:
        """Return the paths that change with a new download, decision, result or report."""
        return [self.root / name for name in ("downloads", "decisions", "results", ".scores.json")]

    def saved_in_app(self) -> list[Entry]:
        """Return all that markers saved in the app. More can be added even during a run."""
        entries = [*self.marks.read(), *self.rulings.read()]
        return [entry for entry in entries if entry.action]

    def _migrate(self) -> None:
        """Convert a folder of format version 1. If this is killed, it can be run again."""
        if converted := migration.from_version_1(self.root, self.save_contents):
            for download in converted.downloads:
                self.save_download(download)
            for decisions in converted.decisions:
                self.save_decisions(decisions)
            self.marks.add(converted.marks)
            migration.finish(self.root)

    # Attempts

    def downloads(self) -> list[Download]:
        """Return all downloads in the order of grading, including those that were undone."""
        found = load_all(self.root / "downloads", Download)
        return sorted(found, key=lambda download: download.number)

    def save_download(self, download: Download) -> None:
        save(self.root / "downloads" / f"{download.number:04}.json", download)

    def save_contents(self, contents: Contents) -> str:
        """Keep a submission's files, and return their name. Equal files get the same name."""
        name = digest([msgspec.json.encode(contents, order="deterministic")])[:20]
        if contents.notebooks:  # large and rarely needed, so the files are also kept without them
            save(self.root / "contents" / f"{name}.whole.json", StoredContents(contents=contents))
            contents = msgspec.structs.replace(contents, notebooks={})
        save(self.root / "contents" / f"{name}.json", StoredContents(contents=contents))
        return name

    def contents(self, name: str, with_notebooks: bool = False) -> Contents:
        """Return the files that `save_contents` stored under this name."""
        path = self.root / "contents" / f"{name}.json"
        if with_notebooks and (whole := load(path.with_suffix(".whole.json"), StoredContents)):
            return whole.contents
        stored = load(path, StoredContents)
        if stored is None:
            raise UsageError(f"{path} is missing. Restore it, or grade its download again.")
        return stored.contents

    # Results

    def result(self, student: str, attempt: str) -> Result | None:
        """Return the result of one attempt, or None if it has not been graded."""
        for path in (self._result_path(student), self._earlier_path(student, attempt)):
            result = _load_result(path)
            if result and result.attempt == attempt:
                return result
        return None

    def latest_result(self, student: str) -> Result | None:
        """Return the result that was saved last for a student, whichever attempt it is for."""
        return _load_result(self._result_path(student))

    def save_result(self, result: Result) -> None:
        """Save a result. That of an earlier attempt is kept, in case staff go back to it."""
        before = self.latest_result(result.student)
        if before and before.attempt != result.attempt:
            save(self._earlier_path(before.student, before.attempt), before)
        save(self._result_path(result.student), result)

    def _result_path(self, student: str) -> Path:
        return self.results_folder / f"{file_name(student)}.json"

    def _earlier_path(self, student: str, attempt: str) -> Path:
        return self.results_folder / "earlier" / f"{file_name(student)}-{attempt}.json"

    def for_public_checks(self) -> "Store":
        """Return a store that keeps the public checks' results and pages under `public/`."""
        store = Store(self.root, self.assignment_id)
        store.results_folder = self.root / "public" / "results"
        store.feedback_folder = self.root / "public" / "feedback"
        return store

    def lateness(self) -> dict[str, Lateness]:
        record = load(self.root / "lateness.json", StoredLateness)
        return record.students if record else {}

    def save_lateness(self, students: dict[str, Lateness]) -> None:
        save(self.root / "lateness.json", StoredLateness(students=students))

    # Decisions

    def decisions(self) -> dict[str, Decisions]:
        return {each.student: each for each in load_all(self.root / "decisions", Decisions)}

    def save_decisions(self, decisions: Decisions) -> None:
        save(self.root / "decisions" / f"{file_name(decisions.student)}.json", decisions)

    # What has been reported

    def feedback_page(self, student: str) -> Path:
        return self.feedback_folder / f"{file_name(student)}.html"

    def swap_scores(self, scores: Scores) -> Scores | None:
        """Remember the scores of this report, and return those of the one before."""
        path = self.root / ".scores.json"
        before = None
        with suppress(FileNotFoundError, msgspec.DecodeError):
            before = msgspec.json.decode(path.read_bytes(), type=Scores)
        write_if_changed(path, msgspec.json.encode(scores))
        return before

    def similar_pairs(self) -> StoredPairs | None:
        """Return the similar pairs of the last report, or None if they must be found again."""
        try:
            return load(self.root / ".pairs.json", StoredPairs)
        except DamagedFile:
            return None

    def save_similar_pairs(self, pairs: StoredPairs) -> None:
        save(self.root / ".pairs.json", pairs)

    def sent(self, system: str) -> dict[str, list[float]] | None:
        """Return the scores that were exported to a system, or None if there is no record."""
        record = load(self.root / "sent" / f"{system}.json", Sent)
        return record.scores if record else None

    def save_sent(self, system: str, scores: dict[str, list[float]]) -> None:
        save(self.root / "sent" / f"{system}.json", Sent(scores=scores))

    def pushed(self, url: str) -> dict[str, Pushed]:
        """Return what was sent to the assignment at this address, by the LMS's user id."""
        return {each.user: each for each in load_all(self._pushed_folder(url), Pushed)}

    def save_pushed(self, url: str, pushed: Pushed) -> None:
        save(self._pushed_folder(url) / f"{file_name(pushed.user)}.json", pushed)

    def _pushed_folder(self, url: str) -> Path:
        return self.root / "sent" / digest([url])[:12]


def _load_result(path: Path) -> Result | None:
    """Read a result. A damaged one counts as missing, since grading makes it again."""
    try:
        return load(path, Result)
    except DamagedFile:
        return None


@contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """Lock a folder. Raise an error at once if another run has the lock."""
    try:
        lock = FileLock(folder / ".lock", blocking=False).acquire()
    except Timeout:
        raise UsageError(f"Another run is writing to {folder}. Wait for it to end.") from None
    with lock:
        yield
