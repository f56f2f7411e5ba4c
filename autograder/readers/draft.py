"""The folder into which an assignment is read, and what all readers need to fill it."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from autograder.course.existing import READING, Reading
from autograder.harness.spec import UsageError
from autograder.intake.programs import Program

MAX_FILES = 20_000
MAX_BYTES = 2**31
LARGE_BYTES = 2**18  # a given file above this size is not copied for each student
NOT_SEARCHED = {"__pycache__", "node_modules", "site-packages", "__MACOSX"}
MARKS_OF_OTHER_FOLDERS = ("pyvenv.cfg", "conda-meta", ".assignment", READING)
# These take long to import, and are known to work in a process that is forked afterwards.
WARM_LIBRARIES = {
    *("numpy", "pandas", "scipy", "sklearn", "matplotlib", "nltk", "torch", "networkx"),
    *("sympy", "seaborn", "statsmodels", "PIL", "unittest", "json", "csv", "argparse"),
}
RESERVED_IDS = {
    "student",
    "status",
    "total",
    "auto",
    "max",
    "penalty",
    "reason",
    "style",
    "days_late",
}


class Draft:
    """An assignment that is being read."""

    def __init__(self, home: Path, reading: Reading) -> None:
        self.home = home
        self.reading = reading
        self.checks = home / "handout" / "checks"
        self.checks.mkdir(parents=True)
        self.ids: set[str] = set()
        self.write("handout/requirements.txt", "")

    def write(self, name: str, content: str | Path) -> None:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, path)
        else:
            path.write_text(content, "utf-8")

    def give(self, name: str, path: Path) -> None:
        """Put a file beside every student's code."""
        if path.stat().st_size > LARGE_BYTES and path.suffix != ".py":
            self.write(f"large/{name}", path)
            self.reading.large_files.append(name)
        else:
            self.write(f"handout/{name}", path)
            self.reading.spec.given.append(name)

    def new_id(self, *choices: str) -> str:
        """An item's id: the first of these that is free, with other signs as underscores."""
        names = [re.sub(r"\W+", "_", choice, flags=re.ASCII).strip("_") for choice in choices]
        names = [name if name[:1].isalpha() else f"item_{name}" for name in names]
        numbered = (f"{names[-1]}_{number}" for number in range(2, len(self.ids) + 3))
        id = next(n for n in (*names, *numbered) if n.lower() not in self.ids | RESERVED_IDS)
        self.ids.add(id.lower())
        return id

    def save(self) -> None:
        (self.home / READING).write_bytes(msgspec.json.encode(self.reading))


def files_below(folder: Path, but: Iterable[Path] = ()) -> dict[str, Path]:
    """A teacher's files by their paths within a folder, without hidden ones and environments."""
    found, size = {}, 0
    for path in _walk(folder, set(but), {folder.resolve()}):
        found[path.relative_to(folder).as_posix()] = path
        size += path.stat().st_size
        if len(found) > MAX_FILES or size > MAX_BYTES:
            raise UsageError(
                f"{folder} holds more than {MAX_FILES:,} files or {MAX_BYTES >> 30} GB. "
                "Name a folder that holds only this assignment."
            )
    return found


def _walk(folder: Path, skipped: set[Path], seen: set[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        real = path.resolve()
        if path.name.startswith(".") or path.name in NOT_SEARCHED or real in skipped:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and real not in seen and not _is_of_another_kind(path):
            yield from _walk(path, skipped, seen | {real})


def _is_of_another_kind(folder: Path) -> bool:
    return any(os.path.lexists(folder / mark) for mark in MARKS_OF_OTHER_FOLDERS)


def stamps_of(files: dict[str, Path]) -> Iterator[bytes | str]:
    """What changes when one of these files does. Large files are not read."""
    for name, path in files.items():
        status = path.stat()
        yield name
        yield path.read_bytes() if status.st_size < 2**22 else f"{status.st_size} {status.st_mtime}"


def modules_in(programs: Iterable[Program]) -> set[str]:
    """The modules that some code imports. Of `from a import b`, that may be `a.b` too."""
    found = set()
    for module, names in (each for program in programs for each in program.imports):
        found |= {module, *(f"{module}.{name}" for name in names if name != "*")}
    return found


def warm_up_for(modules: Iterable[str]) -> str:
    """Code that imports the slow libraries among these modules, once for the whole class."""
    slow = sorted(name for name in modules if name.partition(".")[0] in WARM_LIBRARIES)
    return "".join(f"try: __import__({name!r})\nexcept Exception: pass\n" for name in slow)


def words_in(strings: Iterable[str]) -> set[str]:
    """Strings, and the words of those that are commands, since a word may be a path."""
    return {word for text in strings for word in (text, *re.split(r"[\s=<>]+", text)) if word}
