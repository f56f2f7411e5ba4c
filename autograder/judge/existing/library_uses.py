"""Reads what a teacher's tests do to libraries, so that the kit can watch for it."""

import ast
import importlib
import pkgutil
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from autograder.course.libraries import is_library
from autograder.harness.checking.bridge import RANDOMNESS
from autograder.harness.outline import parse
from autograder.harness.protocol.randomness import LIBRARIES
from autograder.harness.protocol.settings import SETTINGS

SEEDING = re.compile(r"seed\w*\(|set_?(rng_)?state\(")
LOG_TOOLS = re.compile(r"caplog|assertLogs|assertNoLogs|addHandler")
# These are about finding and running the tests, which happens only in the judge.
NOT_FOR_STUDENTS = ("unittest.", "gradescope_utils.", "sys.path", "sys.meta_path", "sys.modules")


class LibraryUses:
    """What the code of the tests shows. `own_modules` are the names of the students' modules."""

    def __init__(self, sources: list[str], own_modules: Iterable[str]) -> None:
        text = "\n".join(sources)
        self.uses_generators = bool(RANDOMNESS.search(text.encode()))
        self.seeds = bool(SEEDING.search(text))
        self.reads_logs = bool(LOG_TOOLS.search(text))
        self.settings = [
            name for name, each in SETTINGS.items() if any(word in text for word in each.words)
        ]
        self.own_modules = set(own_modules)
        self.packages: set[str] = set()  # all that the tests import
        self.assigned: set[str] = set()  # such as `time.sleep`, for `time.sleep = print`
        for source in sources:
            parts = [part for statement in parse(source) for part in ast.walk(statement)]
            imported = dict(_imported_names(parts))
            self.packages |= {name.partition(".")[0] for name in imported.values()}
            self.assigned |= set(_assigned_names(parts, imported))

    def assigned_attributes(self) -> list[tuple[Any, str]]:
        """Return the owner and the name of each attribute of a library that the tests assign."""
        found = []
        for full_name in sorted(self.assigned):
            owner, _, name = full_name.rpartition(".")
            if self._is_in_library(owner) and not full_name.startswith(NOT_FOR_STUDENTS):
                # If the name leads nowhere, the test itself will show that.
                with suppress(Exception), warnings.catch_warnings(action="ignore"):
                    found.append((pkgutil.resolve_name(owner), name))
        return found

    def import_random_generators(self) -> None:
        """Import the generators that the tests may use, so that they can be seeded beforehand."""
        for name in LIBRARIES:
            if name.partition(".")[0] in self.packages and self._is_in_library(name):
                importlib.import_module(name)

    def _is_in_library(self, name: str) -> bool:
        return name.partition(".")[0] not in self.own_modules and is_library(name)


def _imported_names(parts: list[ast.AST]) -> Iterator[tuple[str, str]]:
    """Yield each name that an import binds, with the full name that it stands for."""
    for part in parts:
        if isinstance(part, ast.Import):
            for alias in part.names:
                package = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (package, package)
        elif isinstance(part, ast.ImportFrom) and not part.level:
            for alias in part.names:
                yield alias.asname or alias.name, f"{part.module}.{alias.name}"


def _assigned_names(parts: list[ast.AST], imported: dict[str, str]) -> Iterator[str]:
    """Yield the full name of each attribute that is assigned on something imported."""
    for part in parts:
        match part:
            case ast.Attribute(value=owner, attr=name, ctx=ast.Store()):
                pass
            case ast.Call(func=ast.Name(id="setattr"), args=[owner, ast.Constant(str(name)), _]):
                pass
            case _:
                continue
        first, *rest = ast.unparse(owner).split(".")
        if first in imported:
            yield ".".join([imported[first], *rest, name])
