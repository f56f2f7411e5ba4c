"""What checks are written with. This package is all of the kit that a handout carries.

The names are imported on first use, so that the student's process never loads the checks' side.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.harness.checking.compare import expect, require, review, same
    from autograder.harness.checking.proxies import Remote
    from autograder.harness.checking.work import attempt, expect_error, in_sandbox

__all__ = ["Remote", "attempt", "expect", "expect_error", "in_sandbox", "require", "review", "same"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module_name in ("compare", "proxies", "work"):
            module = import_module(f"{__name__}.checking.{module_name}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
