"""One process that runs student code: its messages, and the time that it may take."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import msgspec

from autograder.harness.checking.loops import Running
from autograder.harness.protocol.messages import (
    Channel,
    Error,
    Progress,
    Reply,
    Request,
    Setup,
    Stopped,
    pack,
    unpack,
)

LOADING_SECONDS = 60  # for imports, on top of what top-level statements may take
IN_A_CALL = Progress()  # and not in a top-level statement
TRACE_LINE = re.compile(r'File "(.*)", line (\d{1,9}) in (.*)')


class Launcher(Protocol):
    """Starts processes for student code: sandboxes in grading, plain ones for `test.py`."""

    starts_quickly: bool  # a new process has its libraries loaded already
    is_students_kernel: bool  # the checks run in the notebook's own process

    def new_folder(self) -> Path:
        """An empty folder that both the checks and student code may write in."""

    def remove_folder(self, folder: Path) -> None: ...

    def start(self, folder: Path) -> Channel: ...


@dataclass
class Budget:
    """Counts the seconds that one check may still use. Loading files is counted separately."""

    limit: float
    statement_seconds: float
    used: float = 0
    used_for_loading: float = 0
    share: float = 1  # of the limit that is granted this time

    def allowed(self, at: Progress) -> float:
        """The seconds left for what is running now: a top-level statement, or else a call."""
        if not at.line:
            return self.limit * self.share - self.used
        left = LOADING_SECONDS + 4 * self.statement_seconds - self.used_for_loading
        return left if at.is_import else min(left, self.statement_seconds)

    def spend(self, seconds: float, at: Progress) -> None:
        if at.line:
            self.used_for_loading += seconds
        else:
            self.used += seconds


class InvalidMessage(Exception):
    """The process sent something that the kit's worker would never send."""


class Ended(Exception):
    """The process crashed or was stopped. `at` is the top-level statement that was running."""

    def __init__(self, error: Error, limit: str, at: Progress, stack: list[Running]) -> None:
        self.stack = stack
        self.error = error
        self.limit = limit
        self.at = at


class Process:
    def __init__(self, channel: Channel, setup: Setup) -> None:
        self.channel = channel
        self.files = setup.files
        self.setup: Setup | None = setup  # until it has been sent

    def exchange(
        self, request: Request, budget: Budget, answer: Callable[[Request], Reply]
    ) -> Reply:
        """Send a request and wait for its reply. `answer` serves the requests that come first."""
        request.setup, self.setup = self.setup, None
        at = IN_A_CALL
        try:
            self.channel.send(pack(request))
            while True:
                message, seconds = self._receive(budget.allowed(at))
                budget.spend(seconds, at)
                if isinstance(message, Reply):
                    return message
                if isinstance(message, Progress):
                    at = message
                else:
                    self.channel.send(pack(answer(message)))
        except Stopped as stop:
            frames = TRACE_LINE.findall(stop.trace)
            stack = [Running(file, int(n), name) for file, n, name in frames if file in self.files]
            raise Ended(self._where(stop), stop.limit, at, stack) from None

    def _receive(self, seconds: float) -> tuple[Request | Reply | Progress, float]:
        try:
            data, used = self.channel.receive(seconds)
            return unpack(data), used
        except (msgspec.MsgspecError, ValueError, RecursionError):
            raise InvalidMessage from None

    def _where(self, stop: Stopped) -> Error:
        """Build the error for a stopped process, with the student's line that was running."""
        cause = f"it exceeded the limit on {stop.limit}" if stop.limit else "Python crashed or quit"
        error = Error("Stopped", cause)
        for file, line, function in TRACE_LINE.findall(stop.trace):
            if file in self.files:
                error.file, error.line, error.function = file, int(line), function[:80]
                break
        return error
