"""One student's files, and the folder and the processes in which they run."""

import builtins
from pathlib import Path
from typing import NamedTuple

from autograder.harness.checking import problems
from autograder.harness.checking.check_files import Links
from autograder.harness.checking.loops import Loops
from autograder.harness.checking.process import Ended, Launcher, Process
from autograder.harness.protocol.messages import (
    MAX_SKIPPED,
    MAX_USES,
    READING,
    WHOLE_FILE,
    Error,
    Setup,
    Splice,
    Use,
)
from autograder.harness.spec import Spec

MAX_STUCK = 8
MAX_NOTES = 20


class SeenUse(NamedTuple):
    """A use of a banned library that the student's process has reported."""

    use: Use
    item: str  # the one that was being checked
    is_retry: bool  # if so, the report may hold anything that the process could read


class Workspace:
    def __init__(self, spec: Spec, files: dict[str, bytes], launcher: Launcher) -> None:
        self.spec = spec
        self.files = files
        self.launcher = launcher
        self.splices: list[Splice] = []
        self.stuck: list[tuple[str, int]] = []  # top-level statements that never end
        self.left_out: dict[str, list[tuple[int, int]]] = {}  # lines that no check needs
        self.precompiled = b""  # the student's files, for later processes to load quickly
        self.scripts_run = 0
        self.loops = Loops(files)
        self.skipped: dict[tuple[str, int], Error] = {}  # notes on those that failed
        self.uses: list[SeenUse] = []
        self.made_folder: Path | None = None
        self.written: dict[str, bytes] = {}  # what the checks have put beside the student's code
        self.importable = spec.files  # a notebook among these is imported by its name
        self.links = Links({}, {})
        # Student code has been given a secret check's inputs, and could repeat them anywhere.
        self.has_seen_secret = False

    @property
    def folder(self) -> Path:
        """What the checks share with student code. Its `work` is the working directory."""
        if self.made_folder is None:
            self.made_folder = self.launcher.new_folder()
            self.links.place(self.made_folder / "work")
        return self.made_folder

    @property
    def holds_reference(self) -> bool:
        return any(splice.is_reference for splice in self.splices)

    def start(self, folder: Path, files: dict[str, bytes]) -> Process:
        """Start a process that has these files in its working directory."""
        setup = Setup(str(folder / "work"), files, self.importable, self.splices, self.stuck)
        setup.banned, setup.left_out = self.spec.all_banned, self.left_out
        setup.precompiled = self.precompiled
        return Process(self.launcher.start(folder), setup)

    def clear(self, splices: list[Splice] | None) -> None:
        """Remove every trace of the processes so far. The next ones get these splices."""
        if splices is not None and splices != self.splices:
            # A statement may have hung in a function that is now replaced.
            self.stuck = [(file, line) for file, line in self.stuck if line == READING]
            self.splices = splices
        folder = self.made_folder
        self.made_folder, self.written = None, {}
        self.has_seen_secret = False
        if folder:
            self.launcher.remove_folder(folder)

    def note_stuck(self, ended: Ended) -> bool:
        """Leave out the top-level statement that a process ended in. Return False if none."""
        place = ended.at.file, ended.at.line
        if ended.at.file not in self.files or len(self.stuck) >= MAX_STUCK:
            return False
        self.stuck.append(place)
        if ended.at.line not in (WHOLE_FILE, READING):
            self.skipped[place] = Error("Stopped", ended.error.message, [], *place)
        return True

    def note_uses(self, uses: list[Use], item: str) -> None:
        """Keep the uses of banned libraries that a reply reports during a check of an item."""
        if uses and sum(seen.item == item for seen in self.uses) < MAX_USES:
            placed = (u for u in uses[:MAX_USES] if u.is_valid_for(self.files))
            seen = (SeenUse(use, item, bool(self.splices)) for use in placed)
            self.uses = list(dict.fromkeys([*self.uses, *seen]))

    def note_skipped(self, errors: list[Error]) -> None:
        """Keep a note of the statements that failed while a file was imported."""
        del errors[MAX_SKIPPED:]
        ignored_types = {"NotImplementedError"}
        for error in errors:
            problems.tidy(error, self.files)
            if error.type == "NotImplementedError":
                # Later cells of an unfinished notebook miss the names of this one.
                ignored_types.add("NameError")
            if (
                len(self.skipped) < MAX_NOTES
                and error.on_import
                and error.type not in ignored_types
            ):
                note = _without_text(error) if self.has_seen_secret else error
                self.skipped.setdefault((error.file, error.line), note)


def _without_text(error: Error) -> Error:
    """An error without any words that student code can choose."""
    kind = error.type if hasattr(builtins, error.type) else "Exception"
    return Error(kind, "", file=error.file, line=error.line, on_import=True)
