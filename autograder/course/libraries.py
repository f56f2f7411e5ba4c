"""Tells a library from a module that a teacher or a student has written."""

import sys
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from autograder.course import KIT


@cache
def is_library(module: str) -> bool:
    """Return whether a module comes with Python or is installed."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or top == "autograder":
        return True
    if top in ("", "tests"):  # some libraries install their own `tests` by mistake
        return False
    folders = [folder for folder in sys.path if _holds_libraries(folder)]
    return PathFinder.find_spec(top, folders) is not None


def _holds_libraries(folder: str) -> bool:
    """Return False for the current folder and the kit's clone, which are on `sys.path` too."""
    if folder.endswith("-packages"):
        return True
    return folder != "" and Path(folder) not in (Path.cwd(), KIT.parent)
