"""Proxies for objects in the student's process.

Each of the student's classes gets a class here, with the same name, bases and special methods, so
`isinstance`, `type` and `except` work as usual. A proxy holds nothing itself. It passes every
operation to the handler that its class belongs to.
"""

import dis
import sys
from types import FrameType, FunctionType, GeneratorType
from typing import Any, Protocol

from autograder.harness.protocol.classes import SPECIAL_METHODS, ClassInfo
from autograder.harness.protocol.forms import LookAlikeType, package_of

# Other names with double underscores are never fetched. NumPy, for one, would take the student's
# `__array_interface__` for an address in this process.
_DUNDERS = """name qualname doc module annotations defaults kwdefaults code func self wrapped
    init all slots version match_args members abstractmethods isabstractmethod cause"""
FETCHED_DUNDERS = frozenset(f"__{name}__" for name in _DUNDERS.split())
SHOWN_METHODS = {"__init__", "__str__", "__repr__", "__len__", "__iter__", "__call__"}
LOAD_ATTR, LOAD_METHOD = dis.opmap["LOAD_ATTR"], dis.opmap.get("LOAD_METHOD")


class Handler(Protocol):
    """What carries out the operations of the proxies of one process."""

    def get(self, target: Any, name: str) -> Any: ...

    def set(self, target: Any, name: str, value: Any) -> None: ...

    def delete(self, target: Any, name: str) -> None: ...

    def call(self, target: Any, name: str, args: Any, kwargs: Any) -> Any: ...

    def special(self, target: Any, name: str, args: Any, kwargs: Any) -> Any: ...

    def request_unrecorded(self, operation: str, /, *args: Any) -> Any: ...

    def refuse(self, reason: str) -> Exception: ...

    def is_check(self, frame: FrameType) -> bool: ...


class Origin:
    """What is known about the class that a proxy's class stands for."""

    def __init__(self, handler: Handler, info: ClassInfo, library_class: type | None) -> None:
        self.handler = handler
        self.info = info
        self.library_class = library_class  # the nearest ancestor that this process has too


def origin_of(proxy: Any) -> Origin:
    kind = proxy if type(proxy) is ProxyClass else type(proxy)
    origin: Origin = type.__getattribute__(kind, "__origin_of_proxy__")
    return origin


def is_proxy(value: Any) -> bool:
    """Whether a value stands for an object or a class in the student's process."""
    return type(value) is ProxyClass or type(type(value)) is ProxyClass


def is_mirror_of(mirror: Any, kind: Any) -> bool:
    """Whether a class of proxies stands for this very class of a library."""
    if type(mirror) is not ProxyClass or type(kind) is ProxyClass:
        return False
    origin = origin_of(mirror)
    known = origin.library_class
    if known is None or known is not kind:
        return False
    return (origin.info.module, origin.info.name) == (known.__module__, known.__qualname__)


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


class ProxyClass(LookAlikeType):
    """The type of a class that stands for one of the student's."""

    def __new__(cls, name: str, bases: tuple[type, ...], attributes: dict[str, Any]) -> Any:
        base = next(base for base in bases if type(base) is ProxyClass)
        raise origin_of(base).handler.refuse("a check cannot subclass the student's class")

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return origin_of(cls).handler.call(cls, "", args, kwargs)

    def __getattribute__(cls, name: str) -> Any:
        """Fetch a method such as `Square.__init__` from the student's class, if a check asks."""
        if name in SHOWN_METHODS and origin_of(cls).handler.is_check(sys._getframe(1)):
            return origin_of(cls).handler.get(cls, name)
        return type.__getattribute__(cls, name)

    def __getattr__(cls, name: str) -> Any:
        if is_dunder(name) and name not in FETCHED_DUNDERS:
            raise AttributeError(name)
        return origin_of(cls).handler.get(cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        origin_of(cls).handler.set(cls, name, value)

    def __delattr__(cls, name: str) -> None:
        origin_of(cls).handler.delete(cls, name)

    def __dir__(cls) -> Any:
        return origin_of(cls).handler.request_unrecorded("names", cls)

    @property  # type: ignore[misc]
    def __dict__(cls) -> Any:  # type: ignore[override]
        return origin_of(cls).handler.request_unrecorded("members", cls)

    @property
    def __doc__(cls) -> Any:  # type: ignore[override]
        return origin_of(cls).handler.get(cls, "__doc__")

    @property
    def __signature__(cls) -> Any:
        return signature_of(cls)

    def __eq__(cls, other: object) -> bool:
        """Make `type(model) == LinearRegression` true, although the model is in another process."""
        if not is_mirror_of(cls, other):
            return cls is other
        return other.__module__ != "builtins" or other in (FunctionType, GeneratorType)

    __hash__ = type.__hash__

    def __bool__(cls) -> bool:
        return True

    # The class of an enumeration is a collection of its members.

    def __iter__(cls) -> Any:
        return origin_of(cls).handler.special(cls, "__iter__", (), {})

    def __len__(cls) -> Any:
        return origin_of(cls).handler.special(cls, "__len__", (), {})

    def __getitem__(cls, key: Any) -> Any:
        return origin_of(cls).handler.special(cls, "__getitem__", (key,), {})


class Proxy:
    __slots__ = ()

    def __dir__(self) -> Any:
        return origin_of(self).handler.request_unrecorded("names", self)

    def __copy__(self) -> Any:
        return origin_of(self).handler.request_unrecorded("copy", self, False)

    def __deepcopy__(self, memo: Any) -> Any:
        return origin_of(self).handler.request_unrecorded("copy", self, True)

    def __reduce_ex__(self, protocol: Any) -> Any:
        raise origin_of(self).handler.refuse("a check cannot pickle the student's object")


class ObjectProxy(Proxy):
    """Stands for an ordinary object."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        origin = origin_of(self)
        if not is_dunder(name) or name in FETCHED_DUNDERS:
            if _is_called_at_once(sys._getframe(1)):
                return Method(self, name)
            return origin.handler.get(self, name)
        if name == "__dict__":
            return origin.handler.request_unrecorded("members", self)
        if name == "__signature__":
            return signature_of(self)
        if name == "__class__" and origin.library_class and not _is_dotted(sys._getframe(1)):
            # For `isinstance`. A check must not get hold of a class that the student has chosen,
            # since calling it would run in this process.
            return origin.library_class
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        origin_of(self).handler.set(self, name, value)

    def __delattr__(self, name: str) -> None:
        origin_of(self).handler.delete(self, name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} object>"


class ValueProxy(Proxy):
    """Stands for an exception, or for a subclass of tuple, str or int. Its value is here too."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if is_dunder(name):
            raise AttributeError(name)
        return origin_of(self).handler.get(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if is_dunder(name):
            super().__setattr__(name, value)
        else:
            origin_of(self).handler.set(self, name, value)


class Method:
    """A method that is about to be called. Fetching it first would cost an extra request."""

    def __init__(self, target: Any, name: str) -> None:
        self.target = target
        self.name = name

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return origin_of(self.target).handler.call(self.target, self.name, args, kwargs)


class _RemoteType(type):
    def __instancecheck__(cls, value: Any) -> bool:
        is_table = package_of(type(value)) in ("pandas", "scipy")
        return is_table or issubclass(type(value), ObjectProxy) or type(value) is ProxyClass


class Remote(metaclass=_RemoteType):
    """`isinstance(value, Remote)` tells that a result is neither plain data nor an array."""


def signature_of(function: Any) -> Any:
    """What `inspect.signature` gives for one of the student's functions or classes."""
    import inspect

    parameters = origin_of(function).handler.request_unrecorded("parameters", function)
    if parameters is None:
        return None
    return inspect.Signature(
        [inspect.Parameter(name, kind, **details) for name, kind, details in parameters]
    )


def _forwarding(name: str) -> Any:
    """Make a special method that passes the operation on to the student's process."""

    def special(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return origin_of(self).handler.special(self, name, args, kwargs)

    return special


FORWARDING_METHODS = {name: _forwarding(name) for name in SPECIAL_METHODS}


def _is_dotted(frame: FrameType) -> bool:
    """Whether the frame is reading an attribute with a dot, rather than through a function."""
    return frame.f_code.co_code[frame.f_lasti] in (LOAD_ATTR, LOAD_METHOD)


def _is_called_at_once(frame: FrameType) -> bool:
    """Whether the frame is at `target.name` in `target.name(...)`."""
    code, position = frame.f_code.co_code, frame.f_lasti
    if sys.version_info >= (3, 12):
        # The lowest bit of the instruction's argument marks a method call.
        return code[position] == LOAD_ATTR and code[position + 1] % 2 == 1
    return code[position] == LOAD_METHOD
