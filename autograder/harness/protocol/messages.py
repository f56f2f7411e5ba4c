"""The messages between the checks and the process that runs student code.

Either side may ask and the other replies: a check calls the student's function, which may call a
function that the check passed in. Every message is MessagePack of a fixed shape and bounded size.
Fields of type `Encoded` hold what `codec.py` makes of a Python value.
"""

import queue
import struct
import threading
from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any, Protocol

import msgspec

HEADER = struct.Struct("!I")
WHOLE_FILE = -1  # in place of a statement's line
READING = -2  # likewise, while a file is parsed and compiled
END_OF_FILE = 2**30  # a line beyond the last
MAX_MESSAGE_BYTES = 128 * 2**20
MAX_CHATTER = 600
MAX_USES = 500  # of banned libraries, in one reply
MAX_FRAMES = 20  # of one use
MAX_SKIPPED = 50  # failed top-level statements, in one reply
Encoded = Any


class Error(msgspec.Struct, omit_defaults=True):
    """An exception, placed in the student's own code."""

    type: str
    message: str
    bases: list[str] = []
    file: str = ""
    line: int = 0
    function: str = ""
    on_import: bool = False
    doubt: str = ""  # why the code may be right all the same

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type


class Splice(msgspec.Struct, frozen=True):
    """Source that takes the place of one name in a student's file."""

    file: str
    name: str
    source: str
    lazy: bool = False  # a value, computed once it is needed
    held_until: int = END_OF_FILE  # below this line, the student's code may build on the value
    joins_own: bool = False  # a constructor, which runs together with the student's
    cell: tuple[int, int] | None = None  # its first and last line, if a whole cell is replaced
    is_reference: bool = True  # or else it only stands in for a function that never ends


class Frame(msgspec.Struct, frozen=True, order=True, array_like=True):
    """A line of the student's that is running."""

    file: str
    line: int
    is_top_level: bool


class Use(msgspec.Struct, frozen=True, order=True):
    """One use of a banned library by student code."""

    path: str  # its dotted name
    origin: Frame  # where student code took it from the library
    frames: tuple[Frame, ...]  # the innermost first

    def is_valid_for(self, files: Container[str]) -> bool:
        """Whether this report is within the size limits, and names only these files."""
        is_small = len(self.path) < 1000 and len(self.frames) <= MAX_FRAMES
        return is_small and all(frame.file in files for frame in (self.origin, *self.frames))


class Setup(msgspec.Struct):
    """What a new process needs to know."""

    folder: str  # the working directory
    files: dict[str, bytes]
    declared: list[str]  # the files that the assignment asks for
    splices: list[Splice]
    stuck: list[tuple[str, int]]  # top-level statements that never ended in an earlier process
    banned: list[str] = []  # the libraries to watch
    left_out: dict[str, list[tuple[int, int]]] = {}  # by file, lines that an import does not run
    precompiled: bytes = b""  # see `execution/precompiled.py`


class Begin(msgspec.Struct):
    """The start of a check."""

    as_local: bool  # values keep their exact types, and changes to them reach the other side
    other_items: frozenset[str]  # functions whose prints are debug output in this check
    hide_debug: bool
    forgotten: list[int]  # objects that no check refers to any more
    kept: list[int]  # shared values that outlive the last check
    shares_generators: bool = False  # the global random generators of both sides stay in step
    reseeds: bool = True  # the random generators start afresh
    asks_about_state: bool = False  # the reply then says if the process is as it was loaded


class Surroundings(msgspec.Struct, omit_defaults=True):
    """What a check has changed in its own process, for the student's process to copy."""

    patches: list[tuple[str, str, Encoded]] = []  # "module:Class", the attribute, its new value
    environment: dict[str, str | None] = {}
    folder: str = ""
    log_levels: dict[str, int] = {}
    settings: dict[str, Any] = {}  # see settings.py


class Output(msgspec.Struct, omit_defaults=True):
    """What student code has printed, warned of and logged since the last message."""

    printed: str = ""
    stderr: str = ""
    truncated: bool = False
    has_debug: bool = False  # some of it came from other items' functions
    chatter: str = ""  # the end of all output, debug prints included
    warnings: list[Encoded] = []
    logs: list[tuple[str, int, str]] = []


class Message(msgspec.Struct, omit_defaults=True, kw_only=True):
    """The fields that requests and replies have in common."""

    changed: list[tuple[int, Encoded]] = []  # shared values, with their new contents
    released: list[int] = []  # shared values that the sender no longer refers to
    random_states: dict[str, Encoded] = {}
    output: Output | None = None
    is_nested: bool = False  # sent while another message is half read or written; syncs nothing


class Request(Message, tag=True, kw_only=True):
    operation: str
    args: list[Encoded] = []
    kwargs: dict[str, Encoded] = {}
    # Only the checks send the rest.
    setup: Setup | None = None
    begin: Begin | None = None
    files: dict[str, bytes] = {}
    surroundings: Surroundings | None = None
    return_args: bool = False


class Reply(Message, tag=True, kw_only=True):
    value: Encoded = None
    exception: Encoded = None
    refusal: str = ""  # why the operation or its result cannot cross
    # Only the student's process sends the rest.
    error: Error | None = None
    args: list[Encoded] = []
    skipped: list[Error] = []
    uses: list[Use] = []
    was_as_loaded: bool = False  # before this request


class Progress(msgspec.Struct, tag=True, frozen=True):
    """The top-level statement now running, so that it can be skipped if it never ends."""

    file: str = ""
    line: int = 0
    is_import: bool = False


class CannotCross(Exception):
    """A value or an operation cannot be carried from one process to the other."""


class Stopped(Exception):
    """The process is gone: it crashed, or it was stopped for exceeding `limit`."""

    def __init__(self, limit: str = "", trace: str = "") -> None:
        self.limit = limit
        self.trace = trace


class Channel(Protocol):
    """The checks' end of the connection to one process."""

    def send(self, message: bytes) -> None: ...

    def receive(self, seconds: float) -> tuple[bytes, float]:
        """The next message and the seconds it took. Raises Stopped."""

    def close(self) -> None: ...


def pack(message: Message | Progress) -> bytes:
    data = msgspec.msgpack.encode(message)
    if len(data) > MAX_MESSAGE_BYTES:
        raise CannotCross(f"a value is larger than {MAX_MESSAGE_BYTES >> 20} MB")
    return data


unpack = msgspec.msgpack.Decoder(Request | Reply | Progress).decode


def frame(payload: bytes) -> bytes:
    """Put the length in front of a message, so that a reader knows where it ends."""
    return HEADER.pack(len(payload)) + payload


def write_frame(stream: Any, payload: bytes) -> None:
    stream.write(frame(payload))
    stream.flush()


def read_frame(stream: Any) -> bytes:
    """The next message of a blocking stream, or nothing at its end."""
    header = stream.read(HEADER.size)
    if len(header) < HEADER.size:
        return b""
    (size,) = HEADER.unpack(header)
    return bytes(stream.read(size))


def read_in_thread(
    stream: Any, at_end: Callable[[], None] | None = None
) -> "queue.SimpleQueue[bytes]":
    """Read messages into a queue, in a thread.

    This is the only way to wait on a pipe with a timeout on every system.
    """
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        with suppress(OSError, MemoryError), stream:
            while message := read_frame(stream):
                messages.put(message)
        messages.put(b"")
        if at_end:
            at_end()

    threading.Thread(target=read, daemon=True).start()
    return messages
