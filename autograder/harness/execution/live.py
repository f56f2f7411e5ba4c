"""The worker inside a notebook's kernel, where the checks see the live variables."""

import linecache
import sys
from types import FrameType, ModuleType

from autograder.harness.execution.ban_watch import BanWatch
from autograder.harness.execution.files import Files
from autograder.harness.execution.loader import Loader
from autograder.harness.execution.operations import Operations
from autograder.harness.execution.worker import Worker
from autograder.harness.protocol.messages import Begin, Setup, Surroundings


class LiveLoader(Loader):
    """Gives the notebook's live variables in place of any module."""

    def import_module(self, name: str, stop: int) -> ModuleType:
        return sys.modules["__main__"]

    def own_file(self, frame: FrameType) -> str:
        if frame.f_globals.get("__name__") != "__main__":
            return ""
        file = f"the cell of {frame.f_code.co_name}"
        self.files[file] = "".join(linecache.getlines(frame.f_code.co_filename)).encode()
        return file


class LiveFiles(Files):
    def write(self, files: dict[str, bytes], replace: bool = True) -> None:
        """Write nothing, so that the student's own data stays as it is."""


class LiveWorker(Worker):
    """A worker that does not change the kernel's folder, files or random state."""

    sources: dict[str, bytes]  # the checks' side reads the cells from here, to show a line

    def start(self, setup: Setup) -> None:
        setup.files = self.sources
        self.loader = LiveLoader(setup, lambda progress: None)
        self.files = LiveFiles(self.loader)
        self.operations = Operations(self.loader, self.files, self.capture)
        self.ban_watch = BanWatch([], {})  # the kernel's libraries are left alone too

    def answer(self, data: bytes) -> None:
        streams = sys.stdout, sys.stderr
        try:
            with self.turn:
                super().answer(data)
        finally:
            sys.stdout, sys.stderr = streams

    def reset_process(self, begin: Begin) -> None:
        self.copy_surroundings(Surroundings())

    def copy_surroundings(self, surroundings: Surroundings) -> None:
        super().copy_surroundings(Surroundings(surroundings.patches))

    def on_exception(self, exception: BaseException) -> None:
        if isinstance(exception, KeyboardInterrupt):  # the student has pressed Stop
            raise exception
