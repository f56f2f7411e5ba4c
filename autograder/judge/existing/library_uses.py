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
from autograder.harness.bans.files import dotted_name, imported_paths
from autograder.harness.checking.bridge import LOG_TOOLS, RANDOMNESS
from autograder.harness.outline import IMPORTS, parse
from autograder.harness.protocol.randomness import LIBRARIES
from autograder.harness.protocol.settings import SETTINGS

SEEDING = re.compile(r"seed\w*\(|set_?(rng_)?state\(")
# These are about finding and running the tests, which happens only in the judge.
NOT_FOR_STUDENTS = ("unittest.", "gradescope_utils.", "sys.path", "sys.meta_path", "sys.modules")


class LibraryUses:
    """What the code of the tests shows. `own_modules` are the names of the students' modules."""

    def __init__(self, sources: list[str], own_modules: Iterable[str]) -> None:
        text = "\n".join(sources)
        self.uses_generators = bool(RANDOMNESS.search(text.encode()))
        self.seeds = bool(SEEDING.search(text))
        self.reads_logs = any(word in text for word in (*LOG_TOOLS, "addHandler"))
        self.settings = [
            name for name, each in SETTINGS.items() if any(word in text for word in each.words)
        ]
        self.own_modules = set(own_modules)
        self.packages: set[str] = set()  # all that the tests import
        self.assigned: set[str] = set()  # such as `time.sleep`, for `time.sleep = print`
        for source in sources:
            parts = [part for statement in parse(source) for part in ast.walk(statement)]
            imported = _imported_names(parts)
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


def _imported_names(parts: list[ast.AST]) -> dict[str, str]:
    """Return the full name for each name that is imported. Relative imports are no libraries."""
    found: dict[str, str] = {}
    for part in parts:
        is_relative = isinstance(part, ast.ImportFrom) and part.level
        if isinstance(part, IMPORTS) and not is_relative:
            found |= {name: paths[-1] for name, paths in imported_paths(part).items()}
    return found


def _assigned_names(parts: list[ast.AST], imported: dict[str, str]) -> Iterator[str]:
    """Yield the full name of each attribute that is assigned on something imported."""
    for part in parts:
        first, _, rest = _assigned_attribute(part).partition(".")
        if first in imported:
            yield f"{imported[first]}.{rest}"


def _assigned_attribute(part: ast.AST) -> str:
    """Return `a.b` for `a.b = 1` or `setattr(a, "b", 1)`, and "" for any other code."""
    match part:
        case ast.Attribute(ctx=ast.Store()):
            return dotted_name(part)
        case ast.Call(func=ast.Name(id="setattr"), args=[owner, ast.Constant(str(name)), _]):
            return dotted_name(ast.Attribute(owner, name))
    return ""
