"""Lets in only markers who have a token, and only from the app's own pages."""

import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from flask import Response, abort, g, request

from autograder.harness.spec import UsageError

SECRET_FILE = ".serve-secret"
# Any other name may belong to a web site that points it at this machine (DNS rebinding).
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def read_secret(folder: Path) -> bytes:
    """Read the secret that tokens are made from, or create it.

    It is kept in a file, so that links and open tabs still work after a restart.
    """
    path = folder / SECRET_FILE
    with suppress(FileExistsError), open(path, "x", opener=_for_owner_only) as file:
        file.write(secrets.token_hex(32))
    secret = path.read_bytes()
    if len(secret) < 32:
        raise UsageError(f"{path} is damaged. Delete it, and give the markers their new links.")
    return secret


class Access:
    """Gives each marker a token, and checks every request."""

    def __init__(self, secret: bytes, markers: list[str]) -> None:
        if not all(name.strip() for name in markers):
            raise UsageError("Each marker needs a name, as in: --by ta1 ta2")
        self.secret = secret
        self.tokens = {name: self._signed("token", name) for name in markers}
        # Browsers share cookies among all ports, so each course needs a name of its own.
        self.cookie = f"autograder-{self._signed('cookie', '')[:8]}"

    def check(self) -> None:
        """Set `g.marker`, or refuse the request. It runs before every request."""
        token = request.args.get("token") or request.cookies.get(self.cookie, "")
        marker = next((name for name, own in self.tokens.items() if _same(own, token)), None)
        if marker is None:
            abort(403, "Open the link that `autograder serve` printed for you.")
        if urlsplit(f"//{request.host}").hostname not in LOOPBACK_NAMES:
            abort(403, "Use the address 127.0.0.1. From another machine, use an SSH tunnel.")
        form_key = self._signed("form", marker)
        if request.method not in ("GET", "HEAD"):
            if request.origin not in (None, request.host_url.rstrip("/")):
                abort(403, "This request came from another site. Use the app's own pages.")
            if not _same(form_key, request.headers.get("X-Form-Key", "")):
                abort(403, "This page is not from your link. Open your own link again.")
        g.marker, g.form_key = marker, form_key

    def finish(self, response: Response) -> Response:
        """Add the cookie and the security headers. It runs after every request."""
        if "marker" in g and "token" in request.args:
            response.set_cookie(self.cookie, self.tokens[g.marker], httponly=True, samesite="Lax")
        response.headers.update(HEADERS)
        return response

    def _signed(self, purpose: str, name: str) -> str:
        text = f"{purpose}:{name}".encode(errors="replace")
        return hmac.new(self.secret, text, "sha256").hexdigest()[:40]


def _same(secret: str, given: str) -> bool:
    return hmac.compare_digest(secret.encode(), given.encode(errors="replace"))


def _for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
