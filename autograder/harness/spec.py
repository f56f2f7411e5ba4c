"""`assignment.toml`, and the files of a handout."""

import os
import re
import stat
import sys
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path, PureWindowsPath
from typing import Annotated, TypeVar

import msgspec

from autograder.harness.protocol.sources import is_code as is_code

T = TypeVar("T")
Name = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z_]\w*$")]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Points = Annotated[float, msgspec.Meta(ge=0)]
PYTHON_FILE = re.compile(r"(?!import |from )[\w ./\\:-]+\.py")
HOW_TO_DROP = "To drop an item, keep it in assignment.toml and add `dropped = true` to it."
RESTORE_HANDOUT = "Put it back, for example from a fresh copy of the handout."
# Without these, Linux's C library returns each large array's memory to the system and asks for it
# again. That can take a quarter of the time of a training loop.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


class UsageError(Exception):
    """Something that the user can fix. It is shown as a message, without a traceback."""


class Limits(msgspec.Struct, forbid_unknown_fields=True):
    """The `[limits]` table of `assignment.toml`."""

    cpu_seconds: Positive = 3  # one check
    statement_seconds: Positive = 3  # one top-level statement of an imported file
    memory_mb: Positive = 1024  # on top of the libraries
    disk_mb: Positive = 128


class Item(msgspec.Struct, forbid_unknown_fields=True):
    """One line of the rubric: an `[[item]]` of `assignment.toml`."""

    id: Name
    title: str
    points: Points
    test: str = ""
    file: str = ""
    defines: list[str] = []
    banned: list[str] | None = None  # in place of the assignment's list
    also_banned: list[str] = []  # on top of it
    manual: bool = False
    bonus: bool = False
    cpu_seconds: Positive | None = None
    dropped: bool = False  # it is not set and not graded
    secret: bool = False  # a hidden test of an existing course, whose inputs never change


class Spec(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """The contents of `assignment.toml`."""

    title: str
    points: Points = 0  # without bonus; the sum of the items unless it is stated
    files: Annotated[list[str], msgspec.Meta(min_length=1)]
    items: list[Item] = msgspec.field(name="item")
    given: list[str] = []
    read_by_checks: list[str] = []  # other files that students hand in, such as a plot
    data: dict[str, str] = {}
    environment: dict[str, str] = {}
    warm_up: str = ""  # code, or the name of a file, which `Handout` replaces with its code
    banned: list[str] = []
    limits: Limits = msgspec.field(default_factory=Limits)
    with_dropped: list[Item] = []  # `items` as they were listed, if any of them is dropped

    def __post_init__(self) -> None:
        for item in self.items:
            item.test = item.test or item.id
            item.file = item.file or self.files[0]
            item.cpu_seconds = item.cpu_seconds or self.limits.cpu_seconds
            if item.file not in self.files:
                raise ValueError(
                    f"item {item.id}: {item.file} is not listed in `files`. Add it there"
                )
            if sum(other.id == item.id for other in self.items) > 1:
                raise ValueError(f"item {item.id} is listed twice. Give each item its own id")
            for name in self.banned_in(item):
                if not all(part.isidentifier() for part in name.split(".")):
                    raise ValueError(f"write the banned {name!r} as in an import, like sklearn.svm")
        for variable, name in self.environment.items():
            if name not in self.data:
                raise ValueError(
                    f"[environment] {variable}: {name} is not listed in [data]. Add it there"
                )
        self.data = {name: _data_path(name, path) for name, path in self.data.items()}
        if any(item.dropped for item in self.items):
            self._take_out_dropped()
        self.points = self.points or self.sum_of_items

    def _take_out_dropped(self) -> None:
        """Remove the dropped items, and any script or text that only they ask for."""
        self.with_dropped = self.items
        self.items = [item for item in self.items if not item.dropped]
        if not self.items:
            raise ValueError("every item is dropped. Remove `dropped = true` from at least one")
        wanted = {item.file for item in self.with_dropped if item.defines or not item.dropped}
        unwanted = {item.file for item in self.dropped} - wanted
        self.files = [name for name in self.files if name not in unwanted]

    @property
    def all_items(self) -> list[Item]:
        """The items in their order, dropped or not."""
        return self.with_dropped or self.items

    @property
    def dropped(self) -> list[Item]:
        return [item for item in self.with_dropped if item.dropped]

    @property
    def sum_of_items(self) -> float:
        return round(sum(item.points for item in self.items if not item.bonus), 9)

    @property
    def automatic(self) -> list[Item]:
        return [item for item in self.items if not item.manual]

    @property
    def all_banned(self) -> list[str]:
        """What at least one item bans."""
        return sorted({name for item in self.automatic for name in self.banned_in(item)})

    def banned_in(self, item: Item) -> list[str]:
        """The libraries, and parts of libraries, that an item may not use."""
        banned = self.banned if item.banned is None else item.banned
        return [*banned, *item.also_banned]


def _data_path(name: str, written: str) -> str:
    path = PureWindowsPath(written)  # it knows the paths of every system
    if path.anchor or not path.parts or ".." in path.parts or path.parts[0] == "~":
        raise ValueError(
            f"[data] {name}: {written!r} is not a folder or file within the course. Move it there, "
            'or run `autograder data NAME --own FOLDER` and write "NAME" here'
        )
    return path.as_posix()


def require_library(module: str) -> None:
    """Raise UsageError, with the command to install it, if a library is missing."""
    if not find_spec(module):
        command = f"{sys.executable} -m pip install {module}"
        raise UsageError(f"This needs {module}. Run: {command}")


def read_toml(path: Path, shape: type[T]) -> T:
    """Read a TOML file into `shape`. Raises UsageError if it does not fit."""
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=shape)
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise UsageError(f"{path}: {error}") from None


def dataset_folder(course: Path, name: str) -> Path:
    """Find a data set: the real data if prepared, else its sample or a teacher's own folder."""
    described = course / "datasets" / name
    places = [course / "data" / name, described / "sample"]
    if not (described / "dataset.toml").exists():
        places += [described, course / name]
    for place in places:
        if place.exists():
            return place
    return places[-1]


class Handout:
    """What a student has: an unzipped release, or `assignments/<id>` in a course."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.spec = read_toml(self.folder / "assignment.toml", Spec)
        self.released = (self.folder / "autograder").is_dir()
        name = self.spec.warm_up.strip()
        if PYTHON_FILE.fullmatch(name):
            self.spec.warm_up = self._read_warm_up(name)
            # Like the checks, a given file is released, and is never taken for a student's work.
            if Path(name).parts[0] != "checks":
                self.spec.given = [*self.spec.given, Path(name).as_posix()]

    def _read_warm_up(self, name: str) -> str:
        where = f"{self.folder / 'assignment.toml'}: warm_up"
        path = PureWindowsPath(name)  # it knows the paths of every system
        if path.anchor or ".." in path.parts or Path(name).as_posix() in self.spec.files:
            raise UsageError(
                f"{where} must be a file of its own inside this folder, such as checks/warm_up.py."
            )
        try:
            code = (self.folder / name).read_text("utf-8-sig")
            compile(code, name, "exec", dont_inherit=True)
        except (OSError, ValueError, SyntaxError) as error:
            raise UsageError(f"{where} names {name}, which cannot be read: {error}") from None
        return code

    def path(self, name: str) -> Path:
        """Where a file or folder of the handout really is."""
        if self.released or name not in self.spec.data:
            return self.folder / name
        dataset, _, inner = self.spec.data[name].partition("/")
        return dataset_folder(self.folder.parents[1], dataset) / inner

    def link_data(self, folder: Path) -> None:
        """Let a folder of a course see the data under the names that a release gives it."""
        for name in self.spec.data:
            link = folder / name
            with suppress(OSError):  # a convenience: checks do not go through these links
                if link.is_symlink():
                    link.unlink()
                link.symlink_to(os.path.relpath(self.path(name), link.parent))

    @cached_property
    def given(self) -> dict[str, bytes]:
        """The files that lie beside the student's whenever their code runs."""
        try:
            return {name: self.path(name).read_bytes() for name in self.spec.given}
        except OSError as error:
            raise UsageError(f"The handout is incomplete: {error}. {RESTORE_HANDOUT}") from None

    def shared_folders(self) -> list[Path]:
        """Folders that student code may read where they lie."""
        return []

    def environment(self) -> dict[str, str]:
        """The variables under which student code runs, the same for students and graders."""
        variables = {
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "MKL_NUM_THREADS": "1",
            "MALLOC_ARENA_MAX": "1",
            **KEEP_FREED_MEMORY,
            "JOBLIB_MULTIPROCESSING": "0",
            "MPLBACKEND": "Agg",
            "PYTHONBREAKPOINT": "0",
        }
        for variable, name in self.spec.environment.items():
            variables[variable] = str(_private(self.path(name)))
        return variables


def _private(folder: Path) -> Path:
    """Remove other users' write permission from a data folder, and return the folder.

    Libraries may refuse data that others can write, which is how umask 002 unpacks it.
    """
    if not folder.exists():
        raise UsageError(f"The handout is incomplete: {folder} is missing. {RESTORE_HANDOUT}")
    shared = stat.S_IWGRP | stat.S_IWOTH
    for path in (folder, *folder.rglob("*")):
        mode = path.stat().st_mode
        if mode & shared:
            with suppress(OSError):
                path.chmod(mode & ~shared)
    return folder
