"""What student code may do with the objects that a check passes in.

The check's own functions, fakes and mocks stay in the judge, where they can be called and their
public attributes used. A library's objects are copied instead, since their methods can do anything.
"""

import functools
import importlib
import io
import os
import pickle
import sys
import types
from collections.abc import AsyncIterator, Awaitable, Iterator
from typing import Any

from autograder.harness.checking.proxies import is_proxy
from autograder.harness.protocol.classes import SHARED_PRIVATE_NAMES, SPECIAL_METHODS
from autograder.harness.protocol.forms import package_of
from autograder.harness.protocol.forms.tensors import (
    copied_weights,
    pickled_weights,
    refuse_optimiser,
)
from autograder.harness.protocol.messages import CannotCross

NEVER_CROSS = (types.FrameType, types.CodeType, types.TracebackType, types.CellType)
JUDGE_PACKAGES = ("autograder", "_pytest", "pytest", "pluggy")
STATEFUL = (Iterator, AsyncIterator, Awaitable, io.IOBase)  # a copy would not advance the original
HARMLESS_PACKAGES = ("builtins", "collections", "enum", "random", "_random")
GENERATOR_METHODS = ("send", "throw", "close", "asend", "athrow", "aclose")
_STREAM = """read read1 readline readlines write writelines seek tell truncate flush close closed
    getvalue name mode encoding readable writable seekable isatty"""
STREAM_ATTRIBUTES = _STREAM.split()


class Denied(Exception):
    """Student code asked for something that is not shared with it."""


def is_library(thing: Any) -> bool:
    """Whether a class or a function is Python's or an installed library's, not the course's."""
    return is_library_package(package_of(thing))


def is_library_package(package: str) -> bool:
    if package in sys.stdlib_module_names or package in JUDGE_PACKAGES:
        return True
    module = sys.modules.get(package)
    file = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
    folders = (os.path.join(folder, package) for folder in ("site-packages", "dist-packages"))
    return isinstance(file, str) and any(folder in file for folder in folders)


def is_mock(value: Any) -> bool:
    mock = sys.modules.get("unittest.mock")
    return mock is not None and issubclass(type(value), mock.NonCallableMock)


def is_lent_object(value: Any) -> bool:
    """Whether a value, other than a function or a class, must stay in the judge."""
    return is_mock(value) or issubclass(type(value), STATEFUL) or not is_library(type(value))


def _is_bound_method(value: Any) -> bool:
    """Whether calling this may change an object, as `calls.append` does."""
    if type(value) not in (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType):
        return False
    return not isinstance(value.__self__, types.ModuleType | type | None)


def require_lendable(value: Any) -> None:
    """Refuse a value through which student code could reach the checks or the judge."""
    kind = value if isinstance(value, type | types.FunctionType) else type(value)
    if isinstance(value, NEVER_CROSS) or package_of(kind) in JUDGE_PACKAGES:
        raise CannotCross(f"a {type(value).__name__} of the checks cannot be given to student code")
    refuse_optimiser(value)


def pickled_copy(value: Any) -> bytes | None:
    """A library's object as a pickle, or None if it holds something that must stay here."""
    stream = io.BytesIO()
    try:
        _LibraryPickler(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    except Exception:
        return None
    return stream.getvalue()


def carry_out(operation: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Do what student code asks with a lent object. The caller has checked that it is one."""
    target, *rest = args
    if operation == "call":
        return target(*rest, **kwargs)
    name, *rest = rest
    if type(name) is not str:
        raise Denied("it sent a request that makes no sense")
    if operation == "special" and name in SPECIAL_METHODS:
        return _finish(target) if name == "__await__" else _special(target, name, rest, kwargs)
    if not _is_public(target, name):
        raise Denied(f"it needs {name[:80]}, which the check's object does not share")
    if operation == "get":
        return getattr(target, name)
    if operation == "set" and not isinstance(target, type):
        return setattr(target, name, *rest)
    raise Denied("it changes a class that belongs to the check")


def _special(target: Any, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    if isinstance(target, type):
        return getattr(type(target), name)(target, *args, **kwargs)
    return getattr(target, name)(*args, **kwargs)


def _finish(awaitable: Any) -> Any:
    """Run one of the check's coroutines to its end. There is no event loop for it to wait on."""
    steps = awaitable.__await__()
    try:
        while next(steps) is None:
            pass
    except StopIteration as end:
        return end.value
    raise CannotCross("the check's coroutine waits for its own event loop")


def _is_public(target: Any, name: str) -> bool:
    """Whether student code may use this attribute of a check's object."""
    if name.startswith("_"):
        return name in SHARED_PRIVATE_NAMES and isinstance(target, tuple)
    if is_mock(target):  # with the mock's own methods, student code could rewrite its record
        return name not in _mock_interface()
    kind = target if isinstance(target, type) else type(target)
    owner = kind
    for base in kind.__mro__:
        if name in vars(base):
            owner = base
            break
    if not is_library(owner):
        return True
    if issubclass(kind, io.IOBase):
        return name in STREAM_ATTRIBUTES
    if issubclass(owner, STATEFUL):  # a generator has its frame as a public attribute
        return name in GENERATOR_METHODS
    is_function = callable(target) and is_library(kind)
    return package_of(owner) in HARMLESS_PACKAGES and not is_function


@functools.cache
def _mock_interface() -> frozenset[str]:
    return frozenset(dir(sys.modules["unittest.mock"].AsyncMock)) | {"method_calls"}


def _calls_a_bound_method(value: Any) -> bool:
    return _is_bound_method(value.func if type(value) is functools.partial else value)


class _LibraryPickler(pickle.Pickler):
    """Pickles library objects only. It raises CannotCross for anything of the checks."""

    def reducer_override(self, value: Any) -> Any:
        if value is copied_weights:
            return NotImplemented
        if is_proxy(value) or is_mock(value) or _calls_a_bound_method(value):
            raise CannotCross
        if isinstance(value, types.ModuleType):
            package = value.__name__.partition(".")[0]
            if package in JUDGE_PACKAGES or not is_library_package(package):
                raise CannotCross
            return importlib.import_module, (value.__name__,)
        require_lendable(value)
        if not is_library(value if isinstance(value, type | types.FunctionType) else type(value)):
            raise CannotCross
        return pickled_weights(value)
