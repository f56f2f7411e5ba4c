"""How a class is described to the other side, which builds a look-alike from the description."""

import builtins
import collections
import dataclasses
import datetime
from collections.abc import Callable, Generator
from typing import Any

import msgspec

from autograder.harness.protocol.messages import Encoded

_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
ARITHMETIC = frozenset(f"__{side}{op}__" for op in _ARITHMETIC.split() for side in ("", "r", "i"))
ORDERINGS = frozenset(["__lt__", "__le__", "__gt__", "__ge__"])
_OTHERS = """eq ne hash bool repr str format bytes len iter next reversed contains getitem setitem
    delitem call enter exit neg pos abs invert int float complex index round trunc floor ceil
    fspath await aiter anext aenter aexit array"""
# The special methods that a look-alike passes on. Python looks for them on the class.
SPECIAL_METHODS = ARITHMETIC | ORDERINGS | {f"__{name}__" for name in _OTHERS.split()}
# The only names with an underscore that student code may read from a check's object.
SHARED_PRIVATE_NAMES = frozenset(["_fields", "_asdict", "_replace"])  # those of a named tuple

# An instance of a subclass of these, such as a named tuple, crosses together with its value.
VALUE_BASES = (tuple, str, int, float, bytes, frozenset)
_EXCEPTIONS = [
    value
    for value in vars(builtins).values()
    # A student's KeyboardInterrupt must not look like the user's.
    if isinstance(value, type) and issubclass(value, BaseException)
    if value is not KeyboardInterrupt
]
_DATA_TYPES = [
    *VALUE_BASES,
    *(object, type(None), bool, complex, list, dict, set),
    *(collections.Counter, collections.OrderedDict, collections.defaultdict, collections.deque),
    *(datetime.date, datetime.time, datetime.datetime, datetime.timedelta),
]
# Both sides have these classes, and calling one does no harm. They cross by name.
COMMON_CLASSES: dict[str, type] = {kind.__name__: kind for kind in _DATA_TYPES + _EXCEPTIONS}


class ClassInfo(msgspec.Struct, array_like=True):
    """The description of a class, from which the other side builds its look-alike."""

    module: str
    name: str  # the qualified name
    bases: list[Encoded]
    special: list[str]  # the special methods that it has, beyond those of `object`
    own_names: list[str]  # of a subclass of a value or an exception: what it adds to its base
    fields: list[str] | None  # of a dataclass
    is_hashable: bool


class Forwarded:
    """An attribute of a look-alike that hides one of its base, and comes from the other side."""

    def __init__(self, name: str, get: Callable[[Any, str], Any]) -> None:
        self.name = name
        self.get = get

    def __get__(self, instance: Any, owner: type) -> Any:
        return self.get(owner if instance is None else instance, self.name)


def is_common_class(kind: Any) -> bool:
    """Whether both sides have this class, so that only its name is sent."""
    return COMMON_CLASSES.get(kind.__name__) is kind


def value_base(kind: type) -> Any:
    """The built-in immutable type that a class extends, if it extends one."""
    if not issubclass(kind, VALUE_BASES):
        return None
    for base in VALUE_BASES:
        if issubclass(kind, base):
            return base
    return None


def base_value(value: Any, base: Any) -> Any:
    """An instance of a subclass of `base`, as a plain `base`. None of its own methods is run."""
    if base in (tuple, frozenset):
        return base(base.__iter__(value))
    return base.__getnewargs__(value)[0]


def describe_class(kind: type, bases: list[Encoded]) -> ClassInfo:
    has_local_behaviour = value_base(kind) or issubclass(kind, BaseException)
    members: dict[str, Any] = {}
    for base in reversed(kind.__mro__[:-1]):
        if not (has_local_behaviour and is_common_class(base)):
            members |= vars(base)
    special = sorted(name for name in SPECIAL_METHODS & members.keys() if members[name] is not None)
    own_names = [name for name in members if not name.startswith("__") and has_local_behaviour]
    fields = None
    if dataclasses.is_dataclass(kind):
        fields = [field.name for field in dataclasses.fields(kind)]
    is_hashable = kind.__hash__ is not None
    return ClassInfo(
        str(kind.__module__), kind.__qualname__, bases, special, own_names, fields, is_hashable
    )


def class_attributes(info: ClassInfo) -> dict[str, Any]:
    """What the look-alike of a class has besides its special methods."""
    attributes: dict[str, Any] = {"__module__": info.module, "__qualname__": info.name}
    if not info.is_hashable:
        attributes["__hash__"] = None
    if info.fields is not None:
        # This lets `dataclasses.asdict` work. With no methods to write, no code is generated.
        namespace = {"__annotations__": dict.fromkeys(info.fields, Any), "__doc__": info.name}
        blank: Any = dataclasses.dataclass(init=False, repr=False, eq=False)(
            type("Fields", (), namespace)
        )
        attributes["__dataclass_fields__"] = vars(blank)["__dataclass_fields__"]
    return attributes


def new_exception(kind: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    """An exception with these arguments, made without running any constructor but Python's own."""
    common = (base for base in kind.__mro__ if is_common_class(base) and base is not object)
    builtin: Any = next(common)
    try:
        exception = builtin.__new__(kind, *args)
        builtin.__init__(exception, *args)
    except TypeError:  # its own constructor passed on other arguments than its base expects
        exception = builtin.__new__(kind)
        BaseException.__init__(exception, *args)
    return exception


def finished_await(result: Any) -> Generator[None, None, Any]:
    """What a look-alike's `__await__` returns: an iterator that ends at once with this result."""
    yield from ()
    return result


def exception_args(exception: BaseException) -> tuple[Any, ...]:
    """The arguments from which `new_exception` makes an equal exception."""
    if isinstance(exception, OSError) and exception.filename and len(exception.args) == 2:
        return *exception.args, exception.filename
    return exception.args
