"""The folder into which an assignment is read, and what all readers need to fill it."""

import itertools
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from autograder.course.existing import READING, Reading
from autograder.files import decode_text
from autograder.harness.spec import UsageError
from autograder.intake.programs import Program

MAX_FILES = 20_000
MAX_BYTES = 2**31
LARGE_BYTES = 2**18  # a given file above this size is not copied for each student
MAX_STAMP_BYTES = 2**22  # for a larger file, the size and date stand for its contents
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
        """Write text, or a copy of a file, to a path within the draft's folder."""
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
        """Reserve and return an item id: the first free choice, or else the last with a number.

        Characters other than ASCII letters and digits become underscores.
        """
        names = [re.sub(r"\W+", "_", choice, flags=re.ASCII).strip("_") for choice in choices]
        names = [name if name[:1].isalpha() else f"item_{name}" for name in names]
        numbered = (f"{names[-1]}_{number}" for number in itertools.count(2))
        taken = self.ids | RESERVED_IDS
        id = next(name for name in itertools.chain(names, numbered) if name.lower() not in taken)
        self.ids.add(id.lower())
        return id

    def save(self) -> None:
        (self.home / READING).write_bytes(msgspec.json.encode(self.reading))


def files_below(folder: Path, skipped: Iterable[Path] = ()) -> dict[str, Path]:
    """A teacher's files by their paths within a folder, without hidden ones and environments."""
    found, size = {}, 0
    for path in _walk(folder, set(skipped), {folder.resolve()}):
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
    """Whether a folder is a Python environment, or something that the kit wrote."""
    return any(os.path.lexists(folder / mark) for mark in MARKS_OF_OTHER_FOLDERS)


def stamps_of(files: dict[str, Path]) -> Iterator[bytes | str]:
    """Yield values that change whenever one of these files changes."""
    for name, path in files.items():
        status = path.stat()
        yield name
        if status.st_size < MAX_STAMP_BYTES:
            yield path.read_bytes()
        else:
            yield f"{status.st_size} {status.st_mtime}"


def read_program(path: Path) -> Program:
    return Program(decode_text(path.read_bytes()))


def modules_in(programs: Iterable[Program]) -> set[str]:
    """The modules that some code may import. `from a import b` gives both `a` and `a.b`."""
    found = set()
    for program in programs:
        for imported in program.imports:
            found.add(imported.module)
            found.update(imported.inner_modules())
    return found


def warm_up_for(modules: Iterable[str]) -> str:
    """Code that imports the slow libraries among these modules, once for the whole class."""
    slow = sorted(name for name in modules if name.partition(".")[0] in WARM_LIBRARIES)
    return "".join(f"try: __import__({name!r})\nexcept Exception: pass\n" for name in slow)


def words_in(strings: Iterable[str]) -> set[str]:
    """The strings and each word in them, since a word of a command may be a path."""
    words = set()
    for text in strings:
        words.add(text)
        words.update(re.split(r"[\s=<>]+", text))
    return words - {""}
