"""The logs of what markers did, one entry to a line. Lines are only ever added."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import msgspec
from filelock import FileLock

from autograder.store.json_files import DamagedFile
from autograder.store.records import Entry

T = TypeVar("T", bound=Entry)


class Log(Generic[T]):
    """A file of entries, such as marks.

    It has a lock of its own, so several people can save marks, even during a grading run.
    """

    def __init__(self, path: Path, shape: Any, lock: FileLock) -> None:
        self.path = path
        self.lock = lock
        self.decoder = msgspec.json.Decoder(shape)

    def read(self) -> list[T]:
        """Return all entries, including those that were withdrawn.

        A later line with the same id replaces the earlier one.
        """
        reader = Reader(self)
        reader.catch_up()
        return list(reader.entries.values())

    def add(self, entries: Iterable[T]) -> None:
        """Append entries, and wait until they are on the disk."""
        lines = msgspec.json.Encoder().encode_lines(entries)
        if not lines:
            return
        self.path.parent.mkdir(exist_ok=True)
        with self.lock, self.path.open("a+b") as file:
            _remove_unfinished_line(file)
            file.write(lines)
            file.flush()
            os.fsync(file.fileno())


class Reader(Generic[T]):
    """Follows a log as it grows, and reads each line only once."""

    def __init__(self, log: Log[T]) -> None:
        self.log = log
        self.entries: dict[str, T] = {}
        self.position = 0
        self.lines_read = 0
        self.last_line = b""

    def was_rewritten(self) -> bool:
        """Return whether lines that were already read have changed, as after a git merge."""
        size = len(self.last_line)
        return self._bytes_from(self.position - size, size) != self.last_line

    def catch_up(self) -> list[T]:
        """Read what was added since the last call, and return it."""
        # A last line without its end was cut off by a crash, and was never reported as saved.
        lines = self._bytes_from(self.position).split(b"\n")[:-1]
        added = []
        for number, line in enumerate(lines, self.lines_read + 1):
            try:
                added.append(self.log.decoder.decode(line))
            except msgspec.DecodeError as error:
                place = f"{self.log.path}, line {number}"
                raise DamagedFile(f"{place} is damaged ({error}). Restore or delete it.") from None
        if lines:
            self.entries |= {entry.id: entry for entry in added}
            self.position += sum(len(line) + 1 for line in lines)
            self.lines_read += len(lines)
            self.last_line = lines[-1] + b"\n"
        return added

    def _bytes_from(self, position: int, size: int = -1) -> bytes:
        if not self.log.path.exists():
            return b""
        with self.log.path.open("rb") as file:
            file.seek(position)
            return file.read(size)


def _remove_unfinished_line(file: IO[bytes]) -> None:
    """Remove a last line that a crash cut off, so that the next entry starts on its own line."""
    size = file.seek(0, os.SEEK_END)
    if size == 0:
        return
    file.seek(size - 1)
    if file.read(1) != b"\n":
        file.seek(0)
        end_of_whole_lines = file.read().rfind(b"\n") + 1
        file.truncate(end_of_whole_lines)
