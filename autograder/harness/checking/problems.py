"""Builds the `Problem`, with its message, for each way in which a check can go wrong."""

import re

from autograder.harness.checking.results import Problem
from autograder.harness.checking.showing import clip, fingerprint
from autograder.harness.protocol.messages import Error

MISSING_ATTRIBUTE = re.compile(r"has no attribute '(\w+)'")


def raised(error: Error) -> Problem:
    """Describe an exception from student code that the check did not expect."""
    if error.doubt:
        return Problem("unsure", f"This could not be judged: {error.doubt}.", error=error)
    if error.type == "NotImplementedError":
        name = error.file if error.function in ("main", "<module>") else error.function
        return Problem("unwritten", f"{name} is not written yet.", error=error)
    if name := missing_name(error):
        error.function = name
        return Problem("unwritten", f"{name} is not defined yet.", error=error)
    message = f"It raised {error.type}."
    return Problem("raised", message, error=error, fingerprint=fingerprint(error.type))


def missing_name(error: Error) -> str:
    """The name that a check asked for and student code lacks. Empty for any other error."""
    found = MISSING_ATTRIBUTE.search(error.message)
    return found[1] if found and error.type == "AttributeError" and not error.file else ""


def stopped(error: Error, limit: str, seconds: float) -> Problem:
    """Describe a process that crashed, or was stopped at a limit."""
    if not limit:
        return Problem("crash", f"{error.message}.", error=error)
    limit = f"time ({seconds:g} s a check)" if limit == "time" else limit
    message = f"It was stopped at the limit on {limit}."
    return Problem("overrun", message, error=error, fingerprint=fingerprint("overrun"))


def invalid_message() -> Problem:
    """Describe a process that sent a message which is not valid."""
    return Problem("crash", "The program interfered with the checks' connection.")


def cannot_cross(reason: str, place: str) -> Problem:
    """Describe something that a check does and that cannot be done across two processes."""
    reason = clip(reason, 300)
    message = f"This could not be judged, because {reason} ({place})."
    return Problem("unsure", message, fingerprint=fingerprint(reason))


def tidy(error: Error, files: dict[str, bytes]) -> None:
    """Cut an error from the student's process to a size that can be stored and shown."""
    error.type, error.function = error.type[:80], error.function[:80]
    error.message, error.doubt = clip(error.message, 1000), clip(error.doubt, 300)
    error.bases = [base[:80] for base in error.bases[:10]]
    if error.file not in files:
        error.file, error.line = "", 0
