"""What is known about the check that is running."""

import inspect
import traceback
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple

from autograder.harness.checking import problems
from autograder.harness.checking.loops import Running
from autograder.harness.checking.output import Replay
from autograder.harness.checking.places import Places
from autograder.harness.checking.process import Budget
from autograder.harness.checking.results import Failure
from autograder.harness.checking.surroundings import Watcher
from autograder.harness.protocol.messages import Begin, Error
from autograder.harness.spec import Item, Spec

# Code that mentions one of these expects a missing name.
EXPECTS_MISSING_NAME = {"hasattr", "getattr", "AttributeError"}
RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class StudentAnswer(NamedTuple):
    """A place where one of the student's objects answered for itself, as in a truth test."""

    place: str
    what: str  # in words, such as "a truth test"
    is_given_a_value: bool  # if so, it may have been the expected one


class CheckState:
    def __init__(
        self, spec: Spec, item: Item, as_local: bool, hide_debug: bool, watcher: Watcher
    ) -> None:
        self.spec = spec
        self.item = item
        self.as_local = as_local  # see `Begin`
        self.hide_debug = hide_debug
        self.shares_generators = False  # see `Begin`
        self.watcher = watcher
        self.budget = Budget(item.cpu_seconds or 0, spec.limits.statement_seconds)
        self.output = Replay()
        self.unsent: dict[str, bytes] = {}  # files
        self.last_value: Any = None
        self.verdict: Failure | None = None  # it stands even if the check catches it
        self.fault: Exception | None = None  # the machine's
        self.unwritten: list[Error] = []  # what the check may have caught without meaning to
        self.exceptions: list[BaseException] = []  # all that were raised in the check
        self.answers: set[StudentAnswer] = set()
        self.used_names: set[str] = set()  # attributes and methods that the check asked for
        self.script_error: Error | None = None  # of the latest script
        self.script_wrote_files = False
        self.open_requests = 0
        self.overran_in: list[Running] | None = None  # if its time ran out
        self.credit: float | None = None  # the share that the check has awarded itself

    def as_message(self, forgotten: list[int], kept: list[int]) -> Begin:
        """Build the message that tells the student's process about the start of this check."""
        others = (other for other in self.spec.all_items if other is not self.item)
        names = frozenset(name for other in others for name in other.defines)
        names = names.difference(self.item.defines)
        return Begin(self.as_local, names, self.hide_debug, forgotten, kept, self.shares_generators)

    def release_exceptions(self) -> None:
        """Let go of the student's objects that the check's exceptions still lead to.

        Otherwise the garbage collector would decide when they are freed, and two runs could differ.
        """
        for exception in self.exceptions:
            for frame, _ in traceback.walk_tb(exception.__traceback__):
                # Clearing the frame of a generator, such as a fixture, would end it.
                if not frame.f_code.co_flags & RESUMABLE:
                    with suppress(RuntimeError):  # it is still running
                        frame.clear()
            BaseException.with_traceback(exception, None)
        self.exceptions = []

    def note_error(self, error: Error, places: Places) -> None:
        """Remember a sign of unwritten code, which `pytest.raises(Exception)` must not accept."""
        if error.type == "NotImplementedError":
            if not any(_mentions(frame, {error.type}) for frame in places.frames()):
                self.unwritten.append(error)
        elif name := problems.missing_name(error):
            defines = {n.rpartition(".")[2] for item in self.spec.items for n in item.defines}
            is_asked_for = name in defines or error.message.startswith("module ")
            caller = places.caller()
            if is_asked_for and caller and not _mentions(caller, EXPECTS_MISSING_NAME):
                self.unwritten.append(error)


def _mentions(frame: FrameType, names: set[str]) -> bool:
    """Whether a function names one of these: in its code, in a string or in an argument."""
    code = frame.f_code
    strings = (constant for constant in code.co_consts if type(constant) is str)
    classes = (value.__name__ for value in frame.f_locals.values() if type(value) is type)
    return not names.isdisjoint([*code.co_names, *strings, *classes])
