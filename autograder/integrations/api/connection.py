"""Sends requests to one LMS. It decides where the token may go, and what is tried again."""

import ipaddress
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, TypeVar
from urllib.parse import unquote, urlsplit

import msgspec
import requests
import tenacity
from requests.adapters import HTTPAdapter

from autograder.harness.spec import UsageError

T = TypeVar("T")
Answer = TypeVar("Answer")

PARALLEL = 4  # requests at a time
FIRST_WAIT = 0.5  # seconds; it doubles with each try
MAX_WAIT = 300  # the longest that a server may ask for
MAX_TRIES = 4
MAX_TRIES_IF_THROTTLED = 8
MAX_FAULTS_IN_A_ROW = 5
MAX_QUOTED = 300  # characters of a server's text in a message
WITHOUT_API = "If this happens again, use the LMS's own download and `autograder export`."


class Stop(UsageError):
    """No further request can succeed, as with an expired token."""


class Failed(UsageError):
    """One request has failed. Those about other students may succeed."""


class Unavailable(Failed):
    """The server broke down or gave no answer, so it is not known what it did."""


class TryAgain(Exception):
    """Asks `with_retries` for another try. If there is none left, `error` is raised."""

    def __init__(self, error: UsageError, tries: int = MAX_TRIES, wait: float = 0) -> None:
        self.error, self.tries, self.wait = error, tries, wait


def with_retries(action: Callable[[], T]) -> T:
    """Call `action`, and call it again after a wait for as long as it raises `TryAgain`."""

    def request_of(state: tenacity.RetryCallState) -> TryAgain:
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, TryAgain)
        return error

    growing = tenacity.wait_exponential(FIRST_WAIT) + tenacity.wait_random(0, FIRST_WAIT)
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TryAgain),
        stop=lambda state: state.attempt_number >= request_of(state).tries,
        wait=lambda state: max(request_of(state).wait, growing(state)),
        reraise=True,
    )
    try:
        return retrying(action)
    except TryAgain as last:
        raise last.error from None


def throttled(system: str, retry_after: str = "") -> TryAgain:
    """Return the exception for a server that says there are too many requests."""
    wait = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else 0
    error = Stop(f"{system} is throttling requests. Wait a while, then run the command again.")
    tries = MAX_TRIES_IF_THROTTLED if wait <= MAX_WAIT else 1
    return TryAgain(error, tries, wait)


def is_loopback(url: str) -> bool:
    """Return whether an address is on this machine."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Connection(requests.Session):
    """A session that sends the token only to its own site, even after a redirect."""

    def __init__(self, system: str, site: str, token: str, timeout: float) -> None:
        super().__init__()
        self.system, self.site, self.token, self.timeout = system, site, token, timeout
        self.auth = lambda request: request  # or else a password from .netrc replaces the token
        self.trust_env = not is_loopback(site)  # a proxy could read the token in plain HTTP
        for scheme in ("http://", "https://"):
            self.mount(scheme, _Guard(self))

    def is_own(self, url: str) -> bool:
        """Return whether an address has the scheme, host and port of the LMS."""
        try:
            return _origin(url) == _origin(self.site)
        except ValueError:
            return False

    def quoted(self, text: object) -> str:
        """Return a server's text for a message: short, on one line, and without the token."""
        return " ".join(str(text).replace(self.token, "[token]").split())[:MAX_QUOTED]

    def convert(self, data: object, shape: type[T]) -> T:
        """Return a reply as `shape`. Raise `Failed` if it lacks a field that the kit needs."""
        if isinstance(data, dict) and data.get("errors"):  # Canvas may send this with status 200
            raise Failed(f"{self.system} answered with an error: {self.quoted(data['errors'])}.")
        try:
            return msgspec.convert(data, shape, strict=False)
        except msgspec.ValidationError as error:
            cause = self.quoted(error)
            raise Failed(
                f"{self.system} gave a reply that the kit cannot read: {cause}. {WITHOUT_API}"
            ) from None

    def request(self, *args: Any, **options: Any) -> requests.Response:
        try:
            return super().request(*args, **options)
        except (requests.RequestException, ValueError) as error:
            # Its text holds the address, which may hold the token.
            name = type(error).__name__
            raise Failed(
                f"{self.system} gave an address that does not work ({name}). {WITHOUT_API}"
            ) from None

    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        """Add the token again when Canvas's file store redirects an upload back to Canvas."""
        if self.system == "Canvas" and self.is_own(prepared_request.url):
            prepared_request.headers["Authorization"] = f"Bearer {self.token}"

    def download(self, url: str, target: IO[bytes], limit: int, **options: Any) -> int:
        """Write a file to `target`, and return the HTTP status. It stops just after `limit`."""

        def once() -> int:
            target.seek(0)
            target.truncate()
            with self.get(url, stream=True, **options) as response:
                try:
                    for chunk in response.iter_content(2**16):
                        target.write(chunk)
                        if target.tell() > limit:
                            break
                except requests.RequestException:
                    raise TryAgain(Unavailable("The download broke off. Try again.")) from None
                return response.status_code

        return with_retries(once)


class _Guard(HTTPAdapter):
    """Checks and sends one request, or one step of a redirect."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection = connection

    def send(self, request: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        connection, url = self.connection, request.url
        host = connection.quoted(urlsplit(url).hostname)
        if not connection.is_own(url):
            request.headers.pop("Authorization", None)
            if connection.token in unquote(unquote(url)):
                raise Failed(
                    f"{connection.system} would pass the token on to {host}: refused. {WITHOUT_API}"
                )
            is_local = is_loopback(url) and is_loopback(connection.site)
            if not url.startswith("https:") and not is_local:
                raise Failed(
                    f"{connection.system} leads to {host} without HTTPS: refused. {WITHOUT_API}"
                )
        options["timeout"] = connection.timeout
        return with_retries(lambda: self._once(request, host, options))

    def _once(self, request: Any, host: str, options: dict[str, Any]) -> requests.Response:
        """Send a request once. Raise `TryAgain` after a failure that may be temporary."""
        # Canvas's PUT adds a comment, and may have done so although it then failed.
        tries = 1 if request.method == "PUT" else MAX_TRIES
        try:
            response = super().send(request, **options)
            status = response.status_code
            text = response.content if status >= 400 or not options.get("stream") else b""
        except requests.Timeout:
            error = Unavailable(
                f"{host} gave no answer in {self.connection.timeout:g} seconds. "
                "Try again later, or allow more with --timeout."
            )
            raise TryAgain(error, min(tries, 2)) from None
        except requests.RequestException as cause:
            if isinstance(cause, requests.exceptions.SSLError) and "CERTIFICATE" in str(cause):
                raise Stop(
                    f"The certificate of {host} is not trusted. If your institution issues its "
                    "own, name its file in REQUESTS_CA_BUNDLE."
                ) from None
            error = Unavailable(f"The connection to {host} failed. Check the address and network.")
            raise TryAgain(error, tries) from None
        if status == 429 or (status == 403 and b"Rate Limit Exceeded" in text):
            raise throttled(self.connection.system, response.headers.get("Retry-After", ""))
        if status >= 500 or status == 408:
            raise TryAgain(Unavailable(f"{host} failed with status {status}. Try later."), tries)
        return response


def in_parallel(
    action: Callable[[T], Answer], jobs: Sequence[T]
) -> Iterator[tuple[T, Answer | Failed]]:
    """Yield each job with its answer or its failure, in order. Stop if the server seems down."""

    def attempt(job: T) -> Answer | Failed:
        try:
            return action(job)
        except Failed as error:
            return error

    executor = ThreadPoolExecutor(PARALLEL)
    faults = 0
    try:
        for job, answer in zip(jobs, executor.map(attempt, jobs), strict=True):
            faults = faults + 1 if isinstance(answer, Unavailable) else 0
            if faults == MAX_FAULTS_IN_A_ROW:
                raise Stop(f"{answer} Run the same command again to continue.")
            yield job, answer
    finally:
        executor.shutdown(cancel_futures=True)


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    default_port = 443 if parts.scheme == "https" else 80
    return parts.scheme, parts.hostname, parts.port or default_port
