"""The three versions of a file that `autograder update` compares and merges."""

import ast
import re
import tomllib
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.authoring.handout import without_generated_text
from autograder.authoring.merge import OPEN_CONFLICT, conflict, merge
from autograder.authoring.sections import POINTS
from autograder.files import decode_text

TOTAL_LINE = re.compile(r"(?m)\A((?:[^\[\n].*\n|\n)*?)points *=.*\n")  # above the first table
TEXT_SUFFIXES = (".py", ".md", ".toml", ".txt", ".json", ".ipynb", ".csv", "")


class Versions(NamedTuple):
    """The contents of one file in three places. None means that the file is not there."""

    path: str
    base: bytes | None  # as the course last took it from the kit
    yours: bytes | None  # as it is in the course now
    kits: bytes | None  # as it is in the installed kit

    @property
    def is_text(self) -> bool:
        """Whether it can be merged as text. Sample data cannot, because its exact bytes matter."""
        return PurePosixPath(self.path).suffix in TEXT_SUFFIXES and "/sample/" not in self.path

    @property
    def is_edited(self) -> bool:
        return not self._is_same(self.base, self.yours)

    @property
    def is_outdated(self) -> bool:
        """Whether the kit has changed it, and the course does not have that version yet."""
        return not self._is_same(self.base, self.kits) and not self._is_same(self.yours, self.kits)

    def merged(self) -> str:
        """Return the text with both sets of changes. It may hold conflicts."""
        versions = self.base, self.yours, self.kits
        base, yours, kits = (decode_text(data or b"") for data in versions)
        if None in versions:
            return conflict(base, yours, kits)
        if self.path.startswith(("assignments/", "solutions/")):
            base, yours, kits = _without_generated_changes(self.path, base, yours, kits)
        text = merge(base, yours, kits)
        if not OPEN_CONFLICT.search(text) and syntax_error(self.path, text):
            return conflict(base, yours, kits)
        return text

    def _is_same(self, first: bytes | None, second: bytes | None) -> bool:
        """Compare two versions, ignoring line ends and encoding, which editors and git change."""
        if first == second or first is None or second is None or not self.is_text:
            return first == second
        return decode_text(first).rstrip("\n") == decode_text(second).rstrip("\n")


def syntax_error(path: str, text: str) -> str:
    """Return the syntax error in a Python or TOML file, or "" if there is none."""
    try:
        if path.endswith(".py"):
            ast.parse(text)
        elif path.endswith(".toml"):
            tomllib.loads(text)
    except (SyntaxError, ValueError) as error:
        return str(error)
    return ""


def _without_generated_changes(path: str, base: str, yours: str, kits: str) -> tuple[str, str, str]:
    """Undo what `sync` has worked out from the rubric, so that it causes no conflict."""
    if path.endswith("/assignment.toml") and not TOTAL_LINE.match(kits):
        return TOTAL_LINE.sub(r"\1", base), TOTAL_LINE.sub(r"\1", yours), kits
    is_readme = path.endswith("/README.md")
    is_notebook_source = base.startswith("# %%")
    if not is_readme and not is_notebook_source:
        return base, yours, kits
    if is_readme:
        base, yours, kits = map(without_generated_text, (base, yours, kits))
    # A heading in which only the points differ counts as unchanged.
    headings = {POINTS.sub("", line): line for line in re.findall(r"(?m)^(?:# )?#+ .*", base)}
    lines = (headings.get(POINTS.sub("", line), line) for line in yours.split("\n"))
    return base, "\n".join(lines), kits
