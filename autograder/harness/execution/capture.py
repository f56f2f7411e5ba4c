"""Collects what student code prints, in bounded memory, and tells answers from debug output."""

import io
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from autograder.harness.protocol.messages import MAX_CHATTER, Output
from autograder.harness.protocol.sources import safe_text

MAX_PRINTED = 1_500_000


class Capture:
    """Takes the place of stdout and stderr, and keeps what is written to them."""

    def __init__(self, is_importing: Callable[[], bool]) -> None:
        self.is_importing = is_importing
        self.other_items: frozenset[str] = frozenset()
        self.hide_debug = True
        self.streams = Stream(self.write_stdout, 1), Stream(self.write_stderr, 2)
        self.stdout, self.stderr = io.StringIO(), io.StringIO()
        self.output = Output()

    def install(self) -> None:
        sys.stdout, sys.stderr = self.streams

    def take(self) -> Output | None:
        """Return the output since the last call, and forget it."""
        output = self.output
        if not (output.chatter or output.warnings or output.logs):
            return None
        output.printed = safe_text(self.stdout.getvalue())
        output.stderr = safe_text(self.stderr.getvalue())
        output.chatter = safe_text(output.chatter)
        self.stdout, self.stderr, self.output = io.StringIO(), io.StringIO(), Output()
        return output

    def write_stdout(self, text: str) -> None:
        if not self._write(self.stdout, text):
            self.output.truncated = True

    def write_stderr(self, text: str) -> None:
        self._write(self.stderr, text)

    def _write(self, stream: io.StringIO, text: str) -> bool:
        """Keep some text. Return False if there was no room for all of it."""
        self.output.chatter = (self.output.chatter + text[-MAX_CHATTER:])[-MAX_CHATTER:]
        if self.is_importing():
            return True
        if self._is_debug(sys._getframe()):
            self.output.has_debug = True
            if self.hide_debug:
                return True
        characters_left = MAX_PRINTED - stream.tell()
        stream.write(text[:characters_left])
        return len(text) <= characters_left

    def _is_debug(self, frame: FrameType | None) -> bool:
        """Whether a function of another item is running, so that what it prints is debug output."""
        while frame and frame.f_code.co_qualname not in self.other_items:
            frame = frame.f_back
        return frame is not None


class Stream(io.TextIOBase):
    """Replaces `sys.stdout` or `sys.stderr`. Programs may wrap or reconfigure it as usual."""

    encoding = "utf-8"
    errors = "strict"

    def __init__(self, sink: Callable[[str], None], descriptor: int) -> None:
        self.sink = sink
        self.descriptor = descriptor
        self.buffer = Bytes(sink, descriptor)

    def write(self, output: str) -> int:
        if not isinstance(output, str):
            raise TypeError(f"write() argument must be str, not {type(output).__name__}")
        self.sink(output)
        return len(output)

    def writable(self) -> bool:
        return True

    def detach(self) -> Any:
        return self.buffer

    def fileno(self) -> int:
        return self.descriptor

    def reconfigure(self, **options: Any) -> None:
        pass

    def close(self) -> None:
        pass


class Bytes(io.RawIOBase):
    """The `buffer` of a `Stream`."""

    def __init__(self, sink: Callable[[str], None], descriptor: int) -> None:
        self.sink = sink
        self.descriptor = descriptor

    def write(self, output: Any) -> int:
        self.sink(bytes(output).decode("utf-8", "replace"))
        return len(output)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor

    def close(self) -> None:
        pass
