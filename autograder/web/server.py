"""Starts and stops the app. It listens on loopback only."""

import getpass
import logging
import signal
import socket
import threading
from collections.abc import Callable

import waitress

from autograder.harness.spec import UsageError
from autograder.web.access import Access, read_secret
from autograder.web.app import MAX_REQUEST_BYTES, create_app
from autograder.workflows.live.session import MarkingSession
from autograder.workflows.live.sources import Source

HOST = "127.0.0.1"
USUAL_PORTS = range(8642, 8662)
REPORT_SECONDS = 1  # how often the pages of those with new marks are rewritten


class Server:
    """The web server for one or more classes."""

    def __init__(self, sources: list[Source], markers: list[str], port: int | None) -> None:
        self.sessions = {source.name: MarkingSession(source) for source in sources}
        for source in sources:
            _, store = source.open()
            store.prepare_for_reading()
        self.access = Access(read_secret(sources[0].folder), markers or [getpass.getuser()])
        self.socket = _listen(port)
        self.port = self.socket.getsockname()[1]
        self.stopping = threading.Event()

    def links(self) -> dict[str, str]:
        """Return each marker's secret link."""
        address = f"http://{HOST}:{self.port}"
        return {name: f"{address}/?token={token}" for name, token in self.access.tokens.items()}

    def run(self, say: Callable[[str], None]) -> None:
        """Serve until Ctrl+C, and then bring the reports up to date."""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(
            create_app(self.sessions, self.access),
            sockets=[self.socket],
            threads=8,
            max_request_body_size=8 * MAX_REQUEST_BYTES,
        )
        if len(self.sessions) == 1:  # load the class while the marker opens the link
            (only_session,) = self.sessions.values()
            only_session.start_analysis(wait=0)
        threading.Thread(target=self._write_reports, args=(say,), daemon=True).start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server.run()  # it returns on KeyboardInterrupt
        self.stopping.set()
        self.socket.close()
        for name, session in self.sessions.items():
            try:
                session.close()
            except (UsageError, OSError) as error:
                say(f"The marks are saved, but the pages of {name} were not updated: {error}")
        say("Stopped. All marks are saved.")

    def _write_reports(self, say: Callable[[str], None]) -> None:
        reported: set[str] = set()
        while not self.stopping.wait(REPORT_SECONDS):
            for name, session in self.sessions.items():
                if session.is_analysing:
                    continue  # a marker may be waiting for that, and the pages can follow it
                try:
                    session.write_changed_reports()
                except (UsageError, OSError) as error:  # as when a spreadsheet has grades.csv open
                    if str(error) not in reported:
                        reported.add(str(error))
                        say(f"The reports of {name} cannot be updated for now: {error}")


def _listen(port: int | None) -> socket.socket:
    """Open the given port, or else the first of the usual ones that is free."""
    for number in USUAL_PORTS if port is None else [port]:
        try:
            return socket.create_server((HOST, number))
        except OSError as error:
            cause = error.strerror
    raise UsageError(f"Port {number} cannot be used: {cause}. Choose another with --port.")
