"""Reads what a file of Python defines, imports and names, without running it.

It goes by lines and indentation, not by a syntax tree, because students' files often do not
parse and because its time must stay linear for any text.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from autograder.files import digest
from autograder.harness.magics import COMMENT_OR_STRING
from autograder.harness.notebook import CELL

STRING_NUMBER = re.compile(r'"(\d+)"')  # what a string is replaced with
DOCSTRING = re.compile(r'[rRuU]?"\d+"')
DEFINITION = re.compile(r"(?:async )?(def|class) (\w+)")
ONE_LINE_FUNCTION = re.compile(r"\)(?: ?->[^:()]*+)? ?: ?(.+)")
# A bracket after a name opens a call, so `main(verbose=True)` is no assignment.
ASSIGNMENT = re.compile(r"((?:[\w.,)\[\] ]|(?<!\w)\()++)(?::[^=]*+)?=(?!=)")
IMPORT = re.compile(r"from ([\w.]+) import\b(.*)|import (.*)")
# Lines that do no part of a task. Jupyter's export writes magics as `get_ipython()` calls.
FILLER = re.compile(
    r'pass|\.\.\.|raise NotImplemented.*|return( None)?|print\(("\d+")?\)|get_ipython\(.*'
    r"|[\w., ]++= ?(None|\.\.\.)"
)
MAX_PATH_LENGTH = 260
MAX_NESTING = 20  # of definitions; deeper ones count as part of those around them


class Line(NamedTuple):
    indent: int
    text: str

    @property
    def key(self) -> str:
        """The text in a form that does not depend on how it is spaced or wrapped."""
        return re.sub(r" |,(?= ?[)\]}])", "", self.text)

    @property
    def does_work(self) -> bool:
        text = self.text
        return not (FILLER.fullmatch(text) or IMPORT.match(text) or DEFINITION.match(text))


class Import(NamedTuple):
    module: str  # with its leading dots, if it is relative
    names: tuple[str, ...] = ()  # those after `from module import`

    def inner_modules(self) -> list[str]:
        """The modules that its names may be: `a.b` in `from a import b`, `.b` after `from .`."""
        start = self.module if self.module.endswith(".") else f"{self.module}."
        return [start + name for name in self.names if name != "*"]


class Program:
    """The statements of a file, without its comments and docstrings."""

    def __init__(self, source: str) -> None:
        self._strings: dict[str, str] = {}
        # These are cached, since a helper is asked again for every file that imports it.
        self.new_lines = cache(self._new_lines)
        self.writing = cache(self._writing)
        # Cell by cell, so that a quote left open in one does not hide the others.
        cells = source.split(f"\n{CELL}")
        cells[1:] = [f"#{cell}" for cell in cells[1:]]
        code = (COMMENT_OR_STRING.sub(self._shorten, cell) for cell in cells)
        self.lines = [line for cell in code for line in _statements(cell)]
        self.bodies: dict[str, list[list[Line]]] = defaultdict(list)  # of functions and classes
        self.outside: list[Line] = []  # the lines that are in no function or class
        self._find_definitions()

    @cached_property
    def keys(self) -> set[str]:
        return {line.key for line in self.lines}

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.lines)

    @cached_property
    def imports(self) -> list[Import]:
        found = []
        for line in self.lines:
            if match := IMPORT.match(line.text.removeprefix("try: ")):
                listed = re.findall(r"([\w.*]+)(?: as \w+)?", match[2] or match[3] or "")
                if match[1]:
                    found.append(Import(match[1], tuple(listed)))
                else:
                    found += map(Import, listed)
        return list(dict.fromkeys(found))

    @cached_property
    def strings(self) -> set[str]:
        """The strings that are short enough to be paths, with `/` between their parts."""
        numbers = (number for line in self.lines for number in STRING_NUMBER.findall(line.text))
        texts = (self._strings[number] for number in numbers)
        return {re.sub(r"\\+", "/", text) for text in texts if len(text) <= MAX_PATH_LENGTH}

    @cached_property
    def path_parts(self) -> set[str]:
        """What may be names of files and folders in the strings, in lower case."""
        return {part for text in self.strings for part in text.lower().split("/")} - {""}

    @cached_property
    def values(self) -> dict[str, list[Line]]:
        """For each name that is assigned outside any function, the lines that assign it."""
        found = defaultdict(list)
        for line in self.outside:
            if match := ASSIGNMENT.match(line.text):
                for name in set(re.findall(r"\w+", match[1])):
                    found[name].append(line)
        return found

    @property
    def names(self) -> set[str]:
        """All that it defines, written or not."""
        return self.bodies.keys() | self.values.keys()

    @property
    def runs_something(self) -> bool:
        """Whether it is a program to run, and not only a module to import."""
        return any(
            line.does_work and not line.text.startswith("@") and not ASSIGNMENT.match(line.text)
            for line in self.outside
        )

    def _new_lines(self, stub: "Program") -> list[Line]:
        """The lines that do work and are not in the stub."""
        return [line for line in self.lines if line.does_work and line.key not in stub.keys]

    def _writing(self, name: str, stub: "Program") -> list[str]:
        """The lines with which the student has written `name`; none if it is still a stub."""
        given = {line.key for body in stub.bodies.get(name, []) for line in body}
        given |= {line.key for line in stub.values.get(name, [])}
        bodies = [body for body in self.bodies.get(name, []) if not _ends_unwritten(body)]
        lines = [line for body in bodies for line in body] + self.values.get(name, [])
        return [line.key for line in lines if line.does_work and line.key not in given]

    def has_function(self, name: str) -> bool:
        """Whether it defines this function at the top level, where other files can import it."""
        return any(not line.indent and line.text.startswith(f"def {name}(") for line in self.lines)

    def calls(self, function: str) -> bool:
        call = re.compile(rf"(?<![\w.])(?<!def ){re.escape(function)}\(")
        return any(call.search(line.text) for line in self.lines)

    def _shorten(self, token: re.Match[str]) -> str:
        """Remove a comment, or replace a string with a number under which it is kept."""
        if token[0].startswith("#"):
            return ""
        text = token[0].strip(token[0][0])
        number = str(zlib.crc32(text.encode(errors="replace")))
        self._strings[number] = text
        return f'"{number}"'

    def _find_definitions(self) -> None:
        """Sort the lines into `bodies` and `outside`."""
        around: list[tuple[int, list[Line]]] = []  # the indent and body of each open definition
        for line in self.lines:
            while around and line.indent <= around[-1][0]:
                around.pop()
            definition = DEFINITION.match(line.text)
            if definition and len(around) < MAX_NESTING:
                around.append((line.indent, []))
                self.bodies[definition[2]].append(around[-1][1])
                if not (rest := ONE_LINE_FUNCTION.search(line.text)):
                    continue
                line = Line(line.indent + 1, rest[1])
            for _, body in around:
                body.append(line)
            if not around:
                self.outside.append(line)


def fingerprint(lines: Iterable[Line]) -> str:
    """A digest of some code that leaves out the magics that a notebook had around it."""
    kept = (line for line in lines if not line.text.startswith(("pass", "get_ipython(")))
    return digest(f"{line.indent} {line.key}" for line in kept)


def _statements(code: str) -> Iterator[Line]:
    """The lines of some code, with those that brackets or a backslash continue joined."""
    statements: list[list[str]] = []
    open_brackets = 0
    for text in code.replace("\\\n", " ").split("\n"):
        if not text.strip():
            continue
        # A definition ends whatever bracket was left open by mistake.
        if open_brackets <= 0 or DEFINITION.match(text.lstrip()):
            statements.append([])
            open_brackets = 0
        statements[-1].append(text)
        open_brackets += text.count("(") + text.count("[") + text.count("{")
        open_brackets -= text.count(")") + text.count("]") + text.count("}")
    for parts in statements:
        first = parts[0].expandtabs(4)
        text = " ".join(" ".join(parts).split())
        if not DOCSTRING.fullmatch(text):
            yield Line(len(first) - len(first.lstrip()), text)


def _ends_unwritten(body: list[Line]) -> bool:
    """Whether a function still reaches the stub's `raise`, whatever was typed above it."""
    for line in body:
        if re.search(r"\b(return|yield)\b", line.text):
            return False
        if line.indent == body[0].indent and line.text.startswith("raise NotImplemented"):
            return True
    return False
