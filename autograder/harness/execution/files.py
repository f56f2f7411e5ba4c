"""The student's working folder, and an `open` that finds the course's files in it."""

import builtins
import io
import os
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any
from weakref import WeakSet

from autograder.harness.execution.loader import Loader
from autograder.harness.protocol.sources import is_code

OPEN = open
READING_MODES = ("r", "rt", "rb")
STANDARD_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}


class Files:
    """Writes files into the working folder, and tracks those that student code opens."""

    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.opened: WeakSet[Any] = WeakSet()
        self.has_written = False  # student code has opened a file in order to write

    def install(self) -> None:
        builtins.open = io.open = self.open

    def write(self, files: dict[str, bytes], replace: bool = True) -> None:
        folder = self.loader.folder
        for parent in {os.path.dirname(name) for name in files} - {""}:
            os.makedirs(os.path.join(folder, parent), exist_ok=True)
        for name, data in files.items():
            path = os.path.join(folder, name)
            mode = "wb" if replace else "xb"
            with suppress(FileExistsError), OPEN(path, mode, buffering=0) as file:
                file.write(data)
        self.loader.files |= files

    def open(self, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        """Open a file. If the path is not found, open the course's file of the same name.

        Students often leave in a path on their own disk or Google Drive.
        """
        if isinstance(file, str) and file in STANDARD_STREAMS:
            file = os.dup(STANDARD_STREAMS[file])
        try:
            stream = OPEN(file, mode, *args, **kwargs)
        except (FileNotFoundError, PermissionError):
            name = PureWindowsPath(str(file)).name
            if "r" not in mode or name not in self.loader.files or is_code(name):
                raise
            stream = OPEN(self.loader.folder / name, mode, *args, **kwargs)
        self.opened.add(stream)
        if mode not in READING_MODES:
            self.has_written = True
        return stream

    def flush_all(self) -> None:
        for stream in list(self.opened):
            with suppress(OSError, ValueError):
                stream.flush()
