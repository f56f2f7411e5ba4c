"""The process that runs student code and answers the checks' requests. Nothing here is trusted."""

import builtins
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from autograder.harness.execution import seeding
from autograder.harness.execution.ban_watch import BanWatch
from autograder.harness.execution.capture import Capture
from autograder.harness.execution.doubts import PrivateAttribute
from autograder.harness.execution.files import Files
from autograder.harness.execution.lasting_values import LastingValues
from autograder.harness.execution.link import WorkerLink
from autograder.harness.execution.loader import Loader
from autograder.harness.execution.operations import Operations
from autograder.harness.execution.patches import Patches
from autograder.harness.execution.stand_ins import silence
from autograder.harness.protocol.messages import (
    Begin,
    CannotCross,
    Message,
    Progress,
    Reply,
    Request,
    Setup,
    Surroundings,
    pack,
    unpack,
)
from autograder.harness.protocol.randomness import GlobalGenerators
from autograder.harness.protocol.sources import safe_text

MAX_WARNINGS = 100
MIN_RECURSION_LIMIT = 1000  # the kit needs room too, whatever student code sets
INPUT, STDIN, EXIT = input, sys.stdin, os._exit


class Worker:
    """Answers the checks' requests by running student code."""

    loader: Loader
    files: Files
    operations: Operations
    ban_watch: BanWatch

    def __init__(self, send: Callable[[bytes], None], receive: Callable[[], bytes]) -> None:
        self.send = send
        self.receive = receive
        self.link = WorkerLink(self.ask)
        self.capture = Capture(lambda: self.loader.importing)
        self.patches = Patches(lambda: self.capture.output)
        self.turn = threading.RLock()  # any of the student's threads may call a check's function
        self.warnings: list[Warning] = []
        self.lasting: LastingValues | None = None  # once the first of the student's files is loaded

    def serve(self) -> None:
        """Answer requests until the connection ends."""
        builtins.input = _input_without_keyboard
        silence("autograder.harness.live")  # a notebook's check cells
        os._exit = sys.exit  # type: ignore[assignment]
        seeding.install()
        self.turn.acquire()
        while data := self.receive():
            self.answer(data)

    def answer(self, data: bytes) -> None:
        self.capture.install()
        request = unpack(data)
        assert isinstance(request, Request)
        self._answer(request)

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        """Have the checks do something with one of their own objects."""
        with self.turn, self.patches.lifted():
            link = self.link
            request = Request(operation=operation, is_nested=link.is_busy)
            with link.writing(request):
                request.args, request.kwargs = link.encode_call(args, kwargs)
            self._send(request)
            message = self._next_message()
            while isinstance(message, Request):
                self._answer(message)
                message = self._next_message()
            assert isinstance(message, Reply)
            with link.reading(message):
                value, exception = link.decode(message.value), link.decode(message.exception)
        if message.refusal and operation == "get":
            raise PrivateAttribute(message.refusal)
        if message.refusal:
            raise CannotCross(message.refusal)
        if exception is not None:
            raise exception
        return value

    def start(self, setup: Setup) -> None:
        """Write the student's files, and prepare to import them."""
        self.loader = Loader(setup, self._announce)
        self.files = Files(self.loader)
        self.operations = Operations(self.loader, self.files, self.capture)
        os.makedirs(setup.folder, exist_ok=True)
        # An earlier process in this folder, or the check itself, may have changed a file.
        self.files.write(setup.files, replace=False)
        self.files.install()
        self.ban_watch = BanWatch(setup.banned, self.loader.files)
        self.ban_watch.install()
        self.loader.install()

    def begin(self, begin: Begin) -> None:
        """Start a check from the same state, whichever checks ran before it."""
        self.capture.other_items, self.capture.hide_debug = begin.other_items, begin.hide_debug
        self.link.take_back(begin.forgotten)
        self.link.shared.keep_only(begin.kept)
        self.link.is_sharing, self.link.simplifies = begin.as_local, not begin.as_local
        self.link.generators = None
        self.reset_process(begin)

    def reset_process(self, begin: Begin) -> None:
        self.patches.copy(Surroundings(folder=self.loader.setup.folder), self.link.decode)
        if begin.reseeds:
            seeding.reseed()
        warnings.simplefilter("always" if begin.as_local else "ignore")
        warnings.showwarning = self._note_warning
        if begin.shares_generators:
            self.link.generators = GlobalGenerators()

    def copy_surroundings(self, surroundings: Surroundings) -> None:
        self.patches.copy(surroundings, self.link.decode)

    def on_exception(self, exception: BaseException) -> None:
        """Free the local variables in an exception's traceback, before the exception is sent."""
        traceback.clear_frames(exception.__traceback__)  # they may hold all the memory there is

    def _is_as_loaded(self) -> bool:
        """Whether the calls so far have left nothing behind that a later call could find."""
        if self.files.has_written or self.link.shared.entries or threading.active_count() > 1:
            return False
        if not self.lasting:
            return not self.loader.modules
        return self.lasting.are_as_loaded(self.link.lent.values())

    def _next_message(self) -> Any:
        """Wait for a message. End the process if the checks have closed the connection."""
        data = self.receive()
        if not data:
            EXIT(1)
        return unpack(data)

    def _answer(self, request: Request) -> None:
        reply = Reply(is_nested=request.is_nested)
        try:
            self._carry_out(request, reply)
            self._send(reply)
        except (CannotCross, MemoryError, RecursionError) as error:
            reason = str(error) or "a value does not fit into the memory that is left"
            self.send(pack(Reply(refusal=safe_text(reason))))

    def _carry_out(self, request: Request, reply: Reply) -> None:
        """Do what a request asks, and write the outcome into `reply`."""
        link = self.link
        if request.setup:
            self.start(request.setup)
        if request.begin:
            self.begin(request.begin)
            reply.was_as_loaded = request.begin.asks_about_state and self._is_as_loaded()
        with link.reading(request):
            if request.surroundings:
                self.copy_surroundings(request.surroundings)
            args, kwargs = link.decode_call(request.args, request.kwargs)
        value, exception = self._run(request, args, kwargs)
        if not self.lasting and request.operation == "module" and self.loader.modules:
            self.lasting = LastingValues(self.loader)
        if sys.stdout is not self.capture.streams[0]:  # student code has wrapped it
            with suppress(Exception):
                sys.stdout.flush()
        if link.copies:
            link.require_unchanged_copies()
        with link.writing(reply):
            if exception is None:
                reply.value, exception = link.encode_result(value, request.operation == "get")
            if exception is not None:
                reply.error = self.loader.errors.describe(exception)
                if _is_about_an_argument(exception, [*args, *kwargs.values()]):
                    reply.error.doubt = ""
                self.on_exception(exception)
                reply.exception = link.encode(exception)
            if request.return_args:
                reply.args = link.encode_all(args)
            del value, args, kwargs  # so that values which nothing else refers to are released
        if self.loader.errors.skipped:
            reply.skipped = self.loader.errors.take_skipped()
        if self.ban_watch.uses:
            reply.uses = self.ban_watch.take()

    def _run(self, request: Request, args: list[Any], kwargs: dict[str, Any]) -> tuple[Any, Any]:
        """Run an operation. Return its result and its exception, one of which is None."""
        operation = getattr(self.operations, request.operation)
        self.turn.release()
        try:
            if request.files:
                self.files.write(request.files)
            if self.patches.wanted and not request.is_nested:
                with self.patches.applied():
                    value = operation(*args, **kwargs)
            else:
                value = operation(*args, **kwargs)
            # Reading a generator runs student code, whose errors belong to this call.
            return self.link.prepared(value), None
        except BaseException as exception:
            return None, exception
        finally:
            if sys.getrecursionlimit() < MIN_RECURSION_LIMIT:
                sys.setrecursionlimit(MIN_RECURSION_LIMIT)
            self.turn.acquire()

    def _send(self, message: Message) -> None:
        if self.warnings and not message.is_nested:
            noted, self.warnings = self.warnings, []
            self.capture.output.warnings = self.link.encode_all(noted)
        if not message.is_nested:
            message.output = self.capture.take()
        self.send(pack(message))

    def _announce(self, progress: Progress) -> None:
        with self.turn:
            self.send(pack(progress))

    def _note_warning(self, message: Any, *details: Any, **options: Any) -> None:
        is_wanted = self.link.is_sharing and not self.loader.importing
        if is_wanted and len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(message)


def _is_about_an_argument(exception: BaseException, arguments: list[Any]) -> bool:
    """Whether the check itself has named the missing file, to see what student code does then."""
    if not isinstance(exception, FileNotFoundError):
        return False
    paths = (a for a in arguments if type(a) is str or issubclass(type(a), PurePath))
    return str(exception.filename) in map(str, paths)


def _input_without_keyboard(prompt: object = "") -> str:
    """Replaces `input`, so that it fails at once instead of waiting for the keyboard."""
    if sys.stdin is STDIN:
        raise EOFError("input() waits for typing, and nobody types while checks run")
    return INPUT(prompt)
