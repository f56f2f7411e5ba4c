"""Tells the checks' own code from the kit's and the libraries', and names a line of it."""

import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

KIT = str(Path(__file__).parents[1]) + os.sep


class Places:
    """Knows the folders of the checks, and names lines in them for messages."""

    def __init__(self, public: Path, hidden: Path | None = None) -> None:
        self.labels = {f"{public}{os.sep}": "checks/"}
        if hidden:
            self.labels[f"{hidden}{os.sep}"] = "hidden checks/"
        self.folders = tuple(self.labels)

    def is_check(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename.startswith(self.folders)

    def frames(self) -> Iterator[FrameType]:
        """The checks' frames that are running now, from the innermost outwards."""
        return filter(self.is_check, _stack())

    def caller(self) -> FrameType | None:
        """The innermost frame that is not the kit's."""
        for frame in _stack():
            if not frame.f_code.co_filename.startswith(KIT):
                return frame
        return None

    def here(self) -> str:
        """The line of a check that is running now."""
        frame = next(self.frames(), None)
        return self._name(frame, frame.f_lineno) if frame else "in the check"

    def of(self, exception: BaseException) -> str:
        """The last line of a check that an exception passed through."""
        steps = [s for s in traceback.walk_tb(exception.__traceback__) if self.is_check(s[0])]
        return self._name(*steps[-1]) if steps else "in the check"

    def _name(self, frame: FrameType, line: int) -> str:
        file = frame.f_code.co_filename
        folder = next(folder for folder in self.folders if file.startswith(folder))
        inner = file.removeprefix(folder).replace(os.sep, "/")
        return f"{self.labels[folder]}{inner}, line {line}"


def _stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back
