"""Tells which data files a student's code refers to."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from autograder.intake.names import original_name
from autograder.intake.programs import Program

SETTINGS = (".ini", ".cfg", ".conf", ".toml", ".json", ".yaml", ".yml")
MAX_SETTINGS_BYTES = 2**16
# The ending of a name that the code puts together: `{language}.txt`, `%s.txt` or `.txt`.
BUILT_NAME = re.compile(r"(?:^|(?:\}|%s)[\w-]{0,40})(\.\w{1,10})$")


class References:
    """The strings in some code, arranged to tell whether they refer to a file."""

    def __init__(self, programs: Iterable[Program]) -> None:
        self._parts: set[str] = set()
        self._suffixes: set[str] = set()
        self._paths: dict[str, set[str]] = {}  # by their last part
        for program in programs:
            self.add(program.strings)

    def add_settings(self, path: str, data: bytes) -> None:
        """Take in the paths that a settings file holds. Other files are passed over."""
        if path.lower().endswith(SETTINGS) and len(data) <= MAX_SETTINGS_BYTES:
            words = re.findall(r"[\w./-]+", data.decode(errors="replace").replace("\\", "/"))
            self.add(word for word in words if "." in word or "/" in word)

    def spells_out(self, path: str) -> bool:
        """Whether the code has the file's whole name."""
        return bool(self.paths_to(path))

    def names(self, path: str) -> bool:
        """Whether the code has the file's name, its folder, or the pieces of its name."""
        file = PurePosixPath(path.lower())
        if self.spells_out(path) or file.parent.name in self._parts:
            return True
        return file.suffix in self._suffixes and file.stem in self._parts

    def paths_to(self, path: str) -> list[str]:
        """The paths in the code that end in this file's name, as the code spells them."""
        names = {path.rpartition("/")[2].lower(), original_name(path).lower()}
        return sorted(found for name in names for found in self._paths.get(name, ()))

    def add(self, strings: Iterable[str]) -> None:
        for text in strings:
            parts = text.lower().split("/")
            self._parts.update(part for part in parts if part)
            self._paths.setdefault(parts[-1], set()).add(str(PurePosixPath(text)))
            if built := BUILT_NAME.search(parts[-1]):
                self._suffixes.add(built[1])
