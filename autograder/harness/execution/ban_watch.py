"""Notes where student code uses a banned library, under whatever name it has found it.

Nothing is traced, so code that keeps to the rules runs at full speed. Instead, the modules of a
library notice when student code takes something out of them. What it takes reports its own calls.
"""

import builtins
import dis
import functools
import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any

from autograder.harness.protocol.messages import MAX_FRAMES, MAX_USES, Frame, Use
from autograder.harness.protocol.sources import is_within

# The instructions behind `from a import b` and `from a import *`, in any version of Python.
IMPORTING = {"IMPORT_FROM", "IMPORT_STAR", "CALL_INTRINSIC_1"}


class BanWatch:
    """Records the uses of banned libraries in the student's process."""

    def __init__(self, banned: list[str], files: dict[str, bytes]) -> None:
        self.banned = banned
        self.packages = {name.partition(".")[0] for name in banned}
        self.files = files
        self.uses: set[Use] = set()  # since the last reply
        self.watched_classes: set[type] = set()
        self.module_class = self._module_class()

    def install(self) -> None:
        if not self.banned:
            return
        for name in self.banned:
            self._watch_path(name)
        usual_import, usual_import_module = builtins.__import__, importlib.import_module

        def import_statement(name: str, globals: Any = None, *args: Any, **kwargs: Any) -> Any:
            module = usual_import(name, globals, *args, **kwargs)
            if name.partition(".")[0] in self.packages:
                self._after_import(name, sys._getframe(1), is_statement=globals is not None)
            return module

        def import_module(name: str, package: str | None = None) -> ModuleType:
            module = usual_import_module(name, package)
            self._after_import(
                getattr(module, "__name__", name), sys._getframe(1), is_statement=False
            )
            return module

        builtins.__import__ = import_statement
        importlib.import_module = import_module

    def take(self) -> list[Use]:
        """Return the uses since the last call, and forget them."""
        uses, self.uses = self.uses, set()
        return sorted(uses)

    def _after_import(self, name: str, caller: FrameType, is_statement: bool) -> None:
        if caller.f_code.co_qualname == "Shadowing._import" and caller.f_back:
            caller = caller.f_back  # the loader only passes the import on
        if self._is_students(caller):
            self._watch_path(name)
            # An import statement alone is not a use. A call that returns the library is one.
            if not is_statement and self._is_banned(name):
                self._note(name, caller, self._place(caller))

    def _watch_path(self, name: str) -> None:
        while name:
            self._watch_module(sys.modules.get(name))
            name = name.rpartition(".")[0]

    def _watch_module(self, module: Any) -> None:
        if type(module) is ModuleType and module.__name__.partition(".")[0] in self.packages:
            module.__class__ = self.module_class

    def _module_class(self) -> type[ModuleType]:
        """Make a module type that notices when student code reads one of its attributes."""
        read = ModuleType.__getattribute__

        def get(module: ModuleType, name: str) -> Any:
            value = read(module, name)
            if name.startswith("__"):
                return value
            caller = sys._getframe(1)
            if not self._is_students(caller):
                return value
            return self._watched_value(f"{read(module, '__name__')}.{name}", value, caller)

        return type("module", (ModuleType,), {"__getattribute__": get, "__module__": "builtins"})

    def _watched_value(self, path: str, value: Any, caller: FrameType) -> Any:
        """What student code gets when it reads a value from a library's module."""
        if issubclass(type(value), ModuleType):
            self._watch_module(value)
            return value
        if not self._is_banned(path):
            path = _defining_name(
                value
            )  # `nltk.NaiveBayesClassifier` is defined in `nltk.classify`
            if not self._is_banned(path):
                return value
        origin = self._place(caller)
        instruction = dis.opname[caller.f_code.co_code[caller.f_lasti]]
        if issubclass(type(value), type):
            self._watch_class(value, origin)
            if instruction == "LOAD_ATTR":  # it may be no more than an annotation
                return value
        if instruction not in IMPORTING:
            self._note(path, caller, origin)
        elif type(value) is FunctionType:
            return self._reporting(value, path, origin, is_shared=False)
        elif type(value) is BuiltinFunctionType or type(value).__name__ == "ufunc":
            return _CompiledFunction(value, self._reporting(value, path, origin, is_shared=False))
        return value

    def _watch_class(self, kind: type, origin: Frame) -> None:
        """Make the methods of a banned class report their calls.

        The class is changed in place, so that `isinstance` and subclasses go on working.
        """
        for base in kind.__mro__:
            if base in self.watched_classes:
                continue
            path = _defining_name(base)
            if not self._is_banned(path):
                continue
            self.watched_classes.add(base)
            for name, member in list(vars(base).items()):
                if name.startswith("_") and name not in ("__init__", "__call__"):
                    continue
                is_decorated = type(member) in (staticmethod, classmethod)
                function = member.__func__ if is_decorated else member
                if type(function) is FunctionType:
                    method = self._reporting(function, path, origin, is_shared=True)
                    with suppress(TypeError, AttributeError):  # some classes cannot be changed
                        setattr(base, name, type(member)(method) if is_decorated else method)

    def _reporting(self, function: Any, path: str, origin: Frame, is_shared: bool) -> Any:
        """Wrap a function so that it reports its calls.

        If `is_shared`, libraries get the wrapper too, and only calls from student code count.
        """

        @functools.wraps(function)
        def reporting(*args: Any, **kwargs: Any) -> Any:
            caller = sys._getframe(1)
            if not is_shared or self._is_students(caller):
                self._note(path, caller, origin)
            return function(*args, **kwargs)

        return reporting

    def _note(self, path: str, caller: FrameType, origin: Frame) -> None:
        frames = list(dict.fromkeys(self._own_frames(caller)))[:MAX_FRAMES]
        if len(self.uses) < MAX_USES:
            self.uses.add(Use(path, origin, tuple(frames)))

    def _own_frames(self, frame: FrameType | None) -> Iterator[Frame]:
        while frame:
            code = frame.f_code
            if code.co_filename in self.files:
                yield Frame(code.co_filename, frame.f_lineno or 0, code.co_name == "<module>")
            frame = frame.f_back

    def _place(self, caller: FrameType) -> Frame:
        return next(self._own_frames(caller))

    def _is_students(self, frame: FrameType) -> bool:
        """Whether a frame runs one of the student's files, or a text that one gave to `exec`."""
        code = frame.f_code
        if code.co_filename == "<string>" and code.co_name == "<module>" and frame.f_back:
            code = frame.f_back.f_code
        return code.co_filename in self.files

    def _is_banned(self, path: str) -> bool:
        return any(is_within(path, library) for library in self.banned)


class _CompiledFunction:
    """Wraps a function written in C. Like that function, it is never bound as a method."""

    def __init__(self, function: Any, reporting: Callable[..., Any]) -> None:
        self._function = function
        self._reporting = reporting

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._reporting(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_function"), name)


def _defining_name(value: Any) -> str:
    """The dotted name under which a function or a class was defined. Empty for other values."""
    if issubclass(type(value), type | FunctionType | BuiltinFunctionType):
        return f"{getattr(value, '__module__', '')}.{value.__name__}"
    return ""
