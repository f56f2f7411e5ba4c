"""Imports the reference into the trusted process, for the checks that compare with it."""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from autograder.course import Assignment
from autograder.harness.checking.local import cannot_start
from autograder.harness.inert import silence


def import_reference(assignment: Assignment, name: str) -> ModuleType:
    """A module of the reference, under the conditions that student code has."""
    os.environ.update(assignment.environment())
    try:
        exec(assignment.spec.warm_up, {})
    except ImportError as error:
        raise cannot_start(assignment, f"{type(error).__name__}: {error}") from None
    silence("autograder.harness.live")
    with importable(assignment):
        return importlib.import_module(name)


@contextmanager
def importable(assignment: Assignment) -> Iterator[None]:
    """Let `import` find the reference and the given modules, and forget them afterwards."""
    folders = [str(assignment.solution), str(assignment.folder)]
    sys.path[:0] = folders
    before = set(sys.modules)
    try:
        yield
    finally:
        del sys.path[: len(folders)]
        # Another assignment may have a module of the same name.
        for loaded in set(sys.modules) - before:
            if str(getattr(sys.modules[loaded], "__file__", "")).startswith(tuple(folders)):
                del sys.modules[loaded]
