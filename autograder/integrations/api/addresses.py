"""From the address of an assignment's page to a connection with its LMS."""

import os
import re
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from autograder.harness.spec import UsageError
from autograder.integrations.api.connection import Connection, is_loopback
from autograder.integrations.api.lms import Lms
from autograder.store.pulled import System

MOODLE_PATH = re.compile(r"(.*?)/mod/assign/view\.php")
CANVAS_PATH = re.compile(
    r"(.*?)(?:/api/v1)?/courses/([0-9~]+)/(?:assignments/([0-9~]+)(?:/.*)?|gradebook/speed_grader)"
)
NOT_AN_ASSIGNMENT = (
    "That is not the address of an assignment's page. Copy it from your browser. "
    "In Moodle it is like https://SITE/mod/assign/view.php?id=345, and in Canvas like "
    "https://SITE/courses/12/assignments/345."
)


@dataclass(frozen=True)
class Address:
    system: System
    site: str
    assignment: str
    course: str = ""  # Moodle's address does not have it

    @property
    def url(self) -> str:
        if self.system == "Moodle":
            return f"{self.site}/mod/assign/view.php?id={self.assignment}"
        return f"{self.site}/courses/{self.course}/assignments/{self.assignment}"


def read_address(url: str) -> Address:
    """Parse the address of an assignment's page.

    No error message repeats the address, since a token may have been pasted into it.
    """
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        raise UsageError(NOT_AN_ASSIGNMENT) from None
    if not has_host or parts.scheme not in ("http", "https") or re.search(r"[@\\\s]", parts.netloc):
        raise UsageError(NOT_AN_ASSIGNMENT)
    if parts.scheme == "http" and not is_loopback(url):
        raise UsageError("A token travels only over HTTPS. Give an address that starts with https.")
    host = f"{parts.scheme}://{parts.netloc.lower()}"
    query = {name: values[0] for name, values in parse_qs(parts.query).items()}
    if match := MOODLE_PATH.fullmatch(parts.path):
        address = Address("Moodle", host + match[1], query.get("id", ""))
    elif match := CANVAS_PATH.fullmatch(parts.path):
        prefix, course, assignment = match.groups()
        assignment = assignment or query.get("assignment_id", "")
        address = Address("Canvas", host + prefix, assignment, course)
    else:
        raise UsageError(NOT_AN_ASSIGNMENT)
    if not re.fullmatch(r"[0-9][0-9~]{0,29}", address.assignment):
        raise UsageError(NOT_AN_ASSIGNMENT)
    return address


def connect(address: Address, timeout: float) -> Lms:
    """Connect to the assignment's LMS with the token from the environment."""
    variable = f"{address.system.upper()}_TOKEN"
    token = os.environ.get(variable, "").strip().strip("\"'")
    if not token:
        raise UsageError(
            f"Put your {address.system} token into the environment variable {variable}. "
            "The manual's page pull-and-push.md says how to get one."
        )
    if not re.fullmatch(r"[!-~]+", token):  # visible ASCII characters
        raise UsageError(f"{variable} holds a space or an unusual character. Copy it again.")
    connection = Connection(address.system, address.site, token, timeout)
    if address.system == "Moodle":
        from autograder.integrations.api.moodle import Moodle

        return Moodle(connection, address.url, address.assignment)
    from autograder.integrations.api.canvas import Canvas  # canvasapi is slow to import

    return Canvas(connection, address.url, address.course, address.assignment)
