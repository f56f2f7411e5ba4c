"""How both sides read the arguments of `%run` and `%%writefile`."""

import re
from collections.abc import Collection
from typing import NamedTuple

WORD = re.compile(r"""\"([^"]*+)"|'([^']*+)'|(#.*+)|(\S++)""")
MAX_LENGTH = 2000


class Command(NamedTuple):
    """The parsed arguments of a magic."""

    options: list[str]
    path: str  # with `/` between its parts
    arguments: list[str]

    @property
    def appends(self) -> bool:
        return "-a" in self.options or "--append" in self.options


def read_command(line: str) -> Command:
    """Split the arguments of a magic into its options, its path and the remaining words."""
    words = []
    for match in WORD.finditer(line[:MAX_LENGTH]):
        double_quoted, single_quoted, comment, unquoted = match.groups()
        if not comment:
            words.append(double_quoted or single_quoted or unquoted or "")
    options = []
    while words and words[0].startswith("-"):
        options.append(words.pop(0))
    path = words.pop(0) if words else ""
    if "-m" in options:
        path = path.replace(".", "/") + ".py"
    return Command(options, path.replace("\\", "/").removeprefix("./"), words)


def place_to_write(command: Command) -> str:
    """Where a file goes within the student's folder. One outside it keeps only its name."""
    parts = command.path.split("/")
    is_outside = not parts[0] or ".." in parts or ":" in parts[0] or parts[0] == "~"
    return parts[-1] if is_outside else command.path


def file_to_run(command: Command, files: Collection[str]) -> str:
    """The student's file that `%run` means, or nothing. Its folder may have been different."""
    stem = re.sub(r"\.(py|ipynb)$", "", command.path)
    names = [command.path, f"{stem}.py", f"{stem}.ipynb"]
    names += [name.rpartition("/")[2] for name in names]
    for name in names:
        if name in files:
            return name
    return ""
