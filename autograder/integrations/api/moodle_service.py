"""Calls Moodle's web services, and moves files. Moodle reports errors with HTTP status 200."""

import json
from contextlib import suppress
from typing import IO, Any, TypeVar

from autograder.integrations.api.connection import (
    Connection,
    Failed,
    Stop,
    TryAgain,
    Unavailable,
    with_retries,
)
from autograder.integrations.api.lms import File
from autograder.integrations.api.moodle_replies import Upload

T = TypeVar("T")

MAX_ERROR_BYTES = 2**16
NEW_TOKEN = "The token in MOODLE_TOKEN is wrong or has expired. Get a new one."
NO_SERVICE = "Ask the site's admin to turn on web services for mobile devices."
NO_PERMISSION = "The token's owner needs permission to grade this assignment."
# What to do about the errors that would stop every other request too.
ADVICE = {
    "invalidtoken": NEW_TOKEN,
    "invalidtimedtoken": NEW_TOKEN,
    "accessexception": (
        "The token in MOODLE_TOKEN has expired, or has no permission for this. "
        "Get a new one for the service moodle_mobile_app."
    ),
    "servicenotavailable": NO_SERVICE,
    "enablewsdescription": NO_SERVICE,
    "nopermissions": NO_PERMISSION,
    "requireloginerror": NO_PERMISSION,
    "sitemaintenance": "Try again later.",
    "sitepolicynotagreed": "Log in to Moodle once, and agree to its policy.",
}
TEMPORARY_ERRORS = ("dmlreadexception", "dmlwriteexception", "dbconnectionfailed", "locktimeout")
FILTERED = "Clear the filters of the assignment's grading table in Moodle."


class Service:
    """Moodle's three endpoints: for functions, downloads and uploads."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def call(self, function: str, shape: type[T], arguments: dict[str, Any]) -> T:
        """Call one of Moodle's functions, and return its reply as `shape`."""
        common = {"wsfunction": function, "moodlewsrestformat": "json"}
        data = {"wstoken": self.connection.token} | common | arguments
        reply = with_retries(lambda: self._post("rest/server.php", function, data))
        return self.connection.convert(reply, shape)

    def upload(self, path: str, contents: bytes, draft: int) -> int:
        """Add a file to a draft area, or to a new one if `draft` is 0. Return the area's id."""
        folder, _, name = f"/{path}".rpartition("/")
        place = {"filearea": "draft", "itemid": draft, "filepath": f"{folder}/"}
        data, files = {"token": self.connection.token} | place, {"file_1": (name, contents)}
        reply = with_retries(lambda: self._post("upload.php", "the upload", data, files))
        if not isinstance(reply, list) or not reply:
            raise Failed("Moodle did not confirm the upload. Push again.")
        self._check(reply[0], "the upload")
        return self.connection.convert(reply[0], Upload).itemid

    def download(self, file: File, target: IO[bytes]) -> None:
        with_retries(lambda: self._download(file, target))

    def _download(self, file: File, target: IO[bytes]) -> None:
        connection = self.connection
        is_own = connection.is_own(file.url)
        params = {"token": connection.token} if is_own else {}
        status = connection.download(
            file.url, target, (file.size or 0) + MAX_ERROR_BYTES, params=params
        )
        size = target.tell()
        target.seek(0)
        # A student's own file may look like an error, but it has the size that was listed.
        if status == 200 and size == file.size:
            return
        if not is_own:
            raise Failed(
                f"{file.path} lies on another host, which is not given the token. "
                "Download it in your browser."
            )
        with suppress(ValueError, RecursionError):
            self._check(json.loads(target.read(MAX_ERROR_BYTES)), file.path)
        raise file.did_not_arrive(status)

    def _post(self, script: str, what: str, data: dict[str, Any], files: Any = None) -> Any:
        """Send one request and return its JSON. `what` names it in error messages."""
        url = f"{self.connection.site}/webservice/{script}"
        # The token is in the body, which a redirect would carry along.
        response = self.connection.post(url, data=data, files=files, allow_redirects=False)
        if response.is_redirect:
            raise Stop(
                "Moodle redirects the request, and the token does not follow redirects. Give the "
                "address exactly as your browser shows it on the assignment's page."
            )
        try:
            reply = json.loads(response.content)
        except ValueError:
            raise Failed(
                f"The answer to {what} is not from Moodle's web services (status "
                f"{response.status_code}). Check the address. If it is right: {NO_SERVICE}"
            ) from None
        self._check(reply, what)
        if response.status_code != 200:
            raise Failed(f"Moodle answered {what} with status {response.status_code}. Try later.")
        return reply

    def _check(self, reply: object, what: str) -> None:
        """Raise an error if the reply is one of Moodle's error messages."""
        if not isinstance(reply, dict):
            return
        if "exception" not in reply and "error" not in reply:
            return
        code = str(reply.get("errorcode") or reply.get("errortype") or "error")
        said = self.connection.quoted(f"{reply.get('message') or reply.get('error')} ({code})")
        message = f"Moodle refused {what}: {said}."
        if code in ADVICE:
            raise Stop(f"{message} {ADVICE[code]}")
        if code in TEMPORARY_ERRORS:
            raise TryAgain(Unavailable(message))
        raise Failed(f"{message} {FILTERED}" if code == "userisfilteredout" else message)
