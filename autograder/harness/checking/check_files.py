"""The checks' data files. The checks can open them, and student code only those that it is given.

Some checks open their data by a path from the working folder, which they share with student code.
There, each such file is a link. The sandbox cannot follow a link to the checks' own folder.
"""

import hashlib
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.harness.checking.session import Session

COPIES = ".from_checks"  # in the student's folder
MAX_PATH_LENGTH = 1000
MAX_PATHS = 100  # in one list or dictionary


class Links:
    """The links of one student's folder.

    `targets` are the checks' data files, by their paths from the working folder. `aliases` lead
    the other way: from where a check looks for one of the student's files, to that file's name.
    """

    def __init__(self, targets: dict[str, Path], aliases: dict[str, str]) -> None:
        self.targets = targets
        self.aliases = aliases
        self.folders: list[Path] = []  # that the checks expect there, even if they are empty
        self.is_in_use = False  # the checks are a private copy, in which links may be made
        self.placed: dict[str, str] = {}  # the target of each link, by its absolute path

    def place(self, working_folder: Path) -> None:
        """Create all the links for a new working folder."""
        self.placed = {}
        for folder in self.folders:
            (working_folder / folder).mkdir(parents=True, exist_ok=True)
        for name, target in self.targets.items():
            path = os.path.normpath(working_folder / name)
            _link(path, target)
            self.placed[path] = str(target)
        for path, name in self.aliases.items():
            _link(path, working_folder / name)

    def add_alias(self, path: str, name: Path, working_folder: Path) -> None:
        """Make `path`, where a check looks, lead to the student's file `name`."""
        self.aliases[path] = name.as_posix()
        _link(path, working_folder / name)

    def is_replaced(self, path: str) -> bool:
        """Whether student code has put a file of its own where a link was."""
        target = self.placed.get(path)
        return bool(target) and not (os.path.islink(path) and os.readlink(path) == target)

    def share(self, path: str) -> None:
        """Put a copy in place of the link at this path, or of each link in this folder."""
        for link in list(self.placed):
            is_inside = f"{link}{os.sep}".startswith(path + os.sep)
            if is_inside and not self.is_replaced(link):
                target = self.placed.pop(link)
                os.unlink(link)
                shutil.copyfile(target, link)


def readable(session: "Session", argument: Any) -> Any:
    """Give student code the data file that an argument names. Return the argument to pass.

    A file of the hidden folder is never given, since student code may have chosen the argument.
    """
    links = session.workspace.links
    if links.is_in_use and type(argument) in (list, tuple, dict) and len(argument) <= MAX_PATHS:
        parts = argument.values() if type(argument) is dict else argument
        for part in filter(_is_path, parts):
            copy = readable(session, part)
            if copy is not part and os.path.isfile(part):
                # The list must stay the same object. `open` finds a file by its name alone.
                session.write({Path(copy).name: Path(part).read_bytes()})
    if not _is_path(argument):
        return argument
    if links.placed and str(argument).strip("./"):
        links.share(os.path.abspath(argument))
    public = session.places.folders[0]
    if not str(argument).startswith(public):
        return argument
    working_folder = session.workspace.folder / "work"
    if name := links.aliases.get(os.path.abspath(argument)):
        return type(argument)(working_folder / name)
    if not (path := Path(argument).resolve()).is_relative_to(public):
        return argument
    place = Path(COPIES, hashlib.sha256(bytes(path.parent)).hexdigest()[:8], path.name)
    if links.is_in_use and not path.exists() and path.parent.is_dir():
        # Student code is to write this file, and the check will then look for it.
        links.add_alias(str(path), Path(path.name), working_folder)
        return type(argument)(working_folder / path.name)
    inside = [file for file in (path, *path.rglob("*")) if file.is_file()]
    data = [file for file in inside if file.suffix not in (".py", ".pyc")]
    session.write({(place / f.relative_to(path)).as_posix(): f.read_bytes() for f in data})
    return type(argument)(working_folder / place)


def _link(path: str, target: Path) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.lexists(path):
        os.unlink(path)
    os.symlink(target, path)


def _is_path(value: Any) -> bool:
    if type(value) is str:
        return len(value) < MAX_PATH_LENGTH and "\0" not in value and value.isprintable()
    return issubclass(type(value), Path) and "\0" not in str(value)
