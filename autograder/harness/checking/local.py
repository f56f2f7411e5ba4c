"""Starts student code in plain child processes, with no sandbox, on any system."""

import os
import queue
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from autograder.harness.protocol.messages import Stopped, read_in_thread, write_frame
from autograder.harness.spec import Handout, UsageError

SLOWNESS = 3  # limits are CPU seconds of the grader; here there is only a laptop's clock
STARTS_BEFORE_SPARES = 3
SPARES_FOR_A_STUDENT = min((os.cpu_count() or 1) - 1, 2)  # they use the cores that are idle
BOOT = """
import sys
sys.path.insert(0, sys.argv[1])
from autograder.harness.execution.local import serve
del sys.path[0]
serve(sys.argv[2])
"""


def cannot_start(handout: Handout, output: str) -> UsageError:
    """Build the error for a process whose libraries did not load, from its output."""
    error_lines = [line for line in output.splitlines() if "Error" in line]
    cause = error_lines[-1] if error_lines else output[-500:]
    return UsageError(
        f"The libraries of this assignment did not load ({cause.strip()}).\n"
        f"Run: {sys.executable} -m pip install -r {handout.folder / 'requirements.txt'}"
    )


class TemporaryFolders:
    """Base class of launchers that makes and removes their temporary folders."""

    starts_quickly = False
    is_students_kernel = False

    def __init__(self) -> None:
        self.home = tempfile.gettempdir()  # during a check, that points into the shared folder

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="checks-", dir=self.home)).resolve()

    def remove_folder(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)


class LocalLauncher(TemporaryFolders):
    """Starts plain child processes for student code.

    The first process starts at once, to import its libraries while pytest is loading.
    If the checks turn out to need many, up to `max_spares` import theirs ahead of time too.
    """

    def __init__(self, handout: Handout, max_spares: int = 0) -> None:
        super().__init__()
        self.handout = handout
        self.environment = os.environ | handout.environment()
        self.max_spares = max_spares
        self.spares = [LocalChannel(self)]
        self.started = 0

    def start(self, folder: Path) -> "LocalChannel":
        channel = self.spares.pop(0) if self.spares else LocalChannel(self)
        self.started += 1
        while self.started >= STARTS_BEFORE_SPARES and len(self.spares) < self.max_spares:
            self.spares.append(LocalChannel(self))
        return channel

    def close(self) -> None:
        while self.spares:
            self.spares.pop().close()


class LocalChannel:
    """The connection to one child process."""

    def __init__(self, launcher: LocalLauncher) -> None:
        self.handout = launcher.handout
        self.trace = tempfile.TemporaryFile(dir=launcher.home)  # noqa: SIM115
        kit = str(Path(__file__).resolve().parents[3])
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", BOOT, kit, self.handout.spec.warm_up],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.trace,
            env=launcher.environment,
            cwd=launcher.home,
        )
        self.replies = read_in_thread(self.process.stdout)
        self.ready = False

    def send(self, message: bytes) -> None:
        if not self.ready and not self.replies.get():
            raise cannot_start(self.handout, self._stop())
        self.ready = True
        try:
            write_frame(self.process.stdin, message)
        except OSError:
            raise Stopped(trace=self._stop()) from None

    def receive(self, seconds: float) -> tuple[bytes, float]:
        start = time.monotonic()
        try:
            reply = self.replies.get(timeout=max(seconds, 0) * SLOWNESS)
        except queue.Empty:
            raise Stopped("time", self._stop()) from None
        if not reply:
            raise Stopped(trace=self._stop())
        used = (time.monotonic() - start) / SLOWNESS
        if used > seconds:  # many quick calls have used the time up
            raise Stopped("time", self._stop())
        return reply, used

    def close(self) -> None:
        self.process.kill()
        self._stop()
        self.trace.close()

    def _stop(self) -> str:
        """End the process, and return what it wrote to stderr."""
        with suppress(OSError):
            self.process.stdin.close()  # this makes it print its stack and exit
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        self.process.kill()
        self.process.wait()
        self.trace.seek(0)
        return self.trace.read().decode("utf-8", "replace")
