"""Tells a library from a module that a teacher or a student has written."""

import sys
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from autograder.course import KIT


@cache
def is_library(module: str) -> bool:
    """Whether a module comes with Python or is installed. The present folder does not count."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or top == "autograder":
        return True
    here = {Path.cwd(), KIT.parent}
    folders = [f for f in sys.path if f and (Path(f) not in here or f.endswith("-packages"))]
    return top not in ("", "tests") and PathFinder.find_spec(top, folders) is not None
