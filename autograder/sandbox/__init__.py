"""Confines student code. The modules in this package need Linux."""

import sys
from functools import cache

from autograder.harness.spec import UsageError


@cache
def require_sandbox() -> None:
    """Raise UsageError, with advice, if this machine cannot sandbox student code."""
    try:
        if sys.platform != "linux":
            raise OSError(f"this is {sys.platform}, not Linux")
        from autograder.sandbox.confine import try_confinement

        try_confinement()
    except Exception as error:
        raise UsageError(
            f"Student code cannot be sandboxed here: {error}.\n"
            "Grade on a Linux machine or VM (kernel 5.13 or later, with Landlock and libseccomp),\n"
            "or in a container (course_docs/container.md),\n"
            "or pass --no-sandbox if you trust every submission with all your files."
        ) from None


def can_sandbox() -> bool:
    try:
        require_sandbox()
    except UsageError:
        return False
    return True
