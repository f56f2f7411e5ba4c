"""Runs `autograder grade` for the app. Student code never runs in the server's own process."""

import subprocess
import sys
import tempfile
import threading

MAX_REPORT = 20_000  # characters


class Regrading:
    """Grades one class again in the background, one run at a time."""

    def __init__(self, arguments: list[str]) -> None:
        self.command = [sys.executable, "-X", "utf8", "-m", "autograder", *arguments]
        self.report = ""  # what the last run printed
        self.has_failed = False
        self._lock = threading.Lock()
        self._next_options: list[str] | None = None  # None if no further run is wanted
        self._idle = threading.Event()
        self._idle.set()

    @property
    def is_running(self) -> bool:
        return not self._idle.is_set()

    def start(self, sandbox: bool) -> None:
        """Grade what is out of date. If a run is under way, another one follows it."""
        with self._lock:
            self._next_options = [] if sandbox else ["--no-sandbox"]
            if not self.is_running:
                self._idle.clear()
                threading.Thread(target=self._run_until_idle, daemon=True).start()

    def wait(self, seconds: float) -> None:
        self._idle.wait(seconds)

    def _run_until_idle(self) -> None:
        while True:
            with self._lock:
                options = self._next_options
                self._next_options = None
                if options is None:
                    self._idle.set()
                    return
            try:
                self._run(options)
            except OSError as error:
                self.report, self.has_failed = str(error), True

    def _run(self, options: list[str]) -> None:
        # With files in place of pipes, the run can finish even if the server is killed.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            command = [*self.command, *options]
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            )
            output.seek(0)
            errors.seek(0)
            report = output.read().decode(errors="replace")
            if status:  # the progress bar comes first, and ends in a carriage return
                report += errors.read().decode(errors="replace").strip().rpartition("\r")[2]
        self.report, self.has_failed = report[:MAX_REPORT], bool(status)
