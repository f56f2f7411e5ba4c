"""One file in an update: as the course took it, as it is in the course, and as the kit has it."""

import ast
import re
import tomllib
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.authoring.handout import as_written
from autograder.authoring.merge import OPEN_CONFLICT, conflict, merge
from autograder.authoring.sections import POINTS
from autograder.files import decode_text

TOTAL = re.compile(r"(?m)\A((?:[^\[\n].*\n|\n)*?)points *=.*\n")  # above the first table
TEXT = (".py", ".md", ".toml", ".txt", ".json", ".ipynb", ".csv", "")


class Versions(NamedTuple):
    """None stands for a file that is absent."""

    path: str
    base: bytes | None
    yours: bytes | None
    kits: bytes | None

    @property
    def is_text(self) -> bool:
        """Whether it can be merged. In sample data every byte counts."""
        return PurePosixPath(self.path).suffix in TEXT and "/sample/" not in self.path

    @property
    def is_edited(self) -> bool:
        return not self._is_same(self.base, self.yours)

    @property
    def is_outdated(self) -> bool:
        """Whether the kit has changed it, and the course does not have that version yet."""
        return not self._is_same(self.base, self.kits) and not self._is_same(self.yours, self.kits)

    def merged(self) -> str:
        """The text with both sets of changes. It may hold conflicts."""
        versions = self.base, self.yours, self.kits
        base, yours, kits = (decode_text(data or b"") for data in versions)
        if None in versions:
            return conflict(base, yours, kits)
        if self.path.startswith(("assignments/", "solutions/")):
            base, yours, kits = _without_what_follows(self.path, base, yours, kits)
        text = merge(base, yours, kits)
        if not OPEN_CONFLICT.search(text) and syntax_error(self.path, text):
            return conflict(base, yours, kits)
        return text

    def _is_same(self, first: bytes | None, second: bytes | None) -> bool:
        """An editor, or git on Windows, may change line ends and the encoding."""
        if first == second or first is None or second is None or not self.is_text:
            return first == second
        return decode_text(first).rstrip("\n") == decode_text(second).rstrip("\n")


def syntax_error(path: str, text: str) -> str:
    try:
        if path.endswith(".py"):
            ast.parse(text)
        elif path.endswith(".toml"):
            tomllib.loads(text)
    except (SyntaxError, ValueError) as error:
        return str(error)
    return ""


def _without_what_follows(path: str, base: str, yours: str, kits: str) -> tuple[str, str, str]:
    """Leave out what `sync` works out from the rubric, since that is no cause for a conflict."""
    if path.endswith("/assignment.toml") and not TOTAL.match(kits):
        return TOTAL.sub(r"\1", base), TOTAL.sub(r"\1", yours), kits
    if path.endswith("/README.md"):
        base, yours, kits = map(as_written, (base, yours, kits))
    elif not base.startswith("# %%"):  # the source of a notebook
        return base, yours, kits
    headings = {POINTS.sub("", line): line for line in re.findall(r"(?m)^(?:# )?#+ .*", base)}
    lines = (headings.get(POINTS.sub("", line), line) for line in yours.split("\n"))
    return base, "\n".join(lines), kits
