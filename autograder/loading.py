"""Shortens the time that large imports take."""

import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from autograder.harness.execution.stand_ins import without
from autograder.harness.spec import require_library


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the garbage collector from searching the modules that are imported in this block.

    They are never freed, and searching them takes up to a third of the time of their import.
    """
    was_enabled, module_count = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > module_count:
            gc.freeze()
        if was_enabled:
            gc.enable()


def load_nbgrader() -> None:
    """Import nbgrader, or say how to install it. Call this before importing it or `nbformat`."""
    if "nbgrader" in sys.modules:
        return
    require_library("nbgrader")
    # jsonschema imports this optional library if it can, which takes a second. It only checks
    # international web addresses, and the schemas of notebooks have none.
    with quick_imports(), without("rfc3987_syntax"):
        importlib.import_module("nbgrader")
