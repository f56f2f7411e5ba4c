"""Builds the classes of proxies from descriptions, which come from student code and may lie."""

import sys
import types
from typing import Any

from autograder.harness.checking.proxies import (
    FORWARDING_METHODS,
    Handler,
    ObjectProxy,
    Origin,
    ProxyClass,
    ValueProxy,
    is_dunder,
    origin_of,
)
from autograder.harness.checking.results import Failure
from autograder.harness.protocol import classes
from autograder.harness.protocol.classes import ClassInfo
from autograder.harness.protocol.forms.base import check

MAX_NAME = 80
MAX_NAMES = 5000
# An exception of these would skip a check, end the run or pass for the kit's own.
CONTROL_PACKAGES = ("_pytest", "pytest", "pluggy", "unittest", "bdb", "autograder")
UNNAMED_BUILTINS = {kind.__name__: kind for kind in vars(types).values() if isinstance(kind, type)}
BY_VALUE = ("__eq__", "__ne__", "__hash__")  # a named tuple compares as a tuple, in this process


def mirror_class(info: ClassInfo, bases: list[Any], handler: Handler) -> type:
    """Build the mirror of one of the student's classes: the class that its proxies have."""
    _validate(info, bases)
    library_class = _library_class(info)
    real_bases = [base for base in bases if type(base) is ProxyClass or _holds_a_value(base)]
    if library_class and _is_safe_exception(library_class):
        real_bases.append(library_class)
        # It comes before the built-in exceptions that it extends.
        real_bases.sort(key=classes.is_common_class)
    is_exception = any(issubclass(base, BaseException) for base in real_bases)
    has_value = is_exception or any(map(classes.value_base, real_bases))
    if has_value:
        # A mixin's proxies are ordinary ones, which would hide the value.
        real_bases = [ValueProxy, *(b for b in real_bases if not issubclass(b, ObjectProxy))]
        if any(issubclass(base, ValueProxy) for base in real_bases[1:]):
            del real_bases[0]
    if any(issubclass(base, Exception) for base in real_bases):
        real_bases = _with_failure(real_bases)
    attributes = _attributes(info, handler, has_value)
    ancestor = library_class or _first_library_ancestor(bases)
    attributes["__origin_of_proxy__"] = Origin(handler, info, ancestor)
    name = info.name.rpartition(".")[2]
    return type.__new__(ProxyClass, name, tuple(real_bases) or (ObjectProxy,), attributes)


def new_proxy(kind: Any, core: Any) -> Any:
    """An instance of a mirror class, or a built-in exception. `core` is the value that it holds."""
    check(type(kind) is ProxyClass or classes.is_common_class(kind), "class")
    if issubclass(kind, BaseException):
        args, cause = core
        check(type(args) is tuple, "exception")
        exception = classes.new_exception(kind, args)
        exception.__cause__ = cause
        return exception
    if base := classes.value_base(kind):
        check(type(core) is base, "value")
        return base.__new__(kind, core)
    check(kind is object or type(kind) is ProxyClass, "object")
    return object.__new__(kind)


def is_subclass(kind: Any, parents: Any) -> bool:
    """`issubclass` for the checks. It also knows the library classes that a mirror extends."""
    if issubclass(kind, parents):
        return True
    if type(kind) is not ProxyClass:
        return False
    for base in kind.__mro__:
        if type(base) is ProxyClass:
            ancestor = origin_of(base).library_class
            if ancestor and issubclass(ancestor, parents):
                return True
    return False


def _validate(info: ClassInfo, bases: list[Any]) -> None:
    """Shorten the names in a class description, and refuse one that is not valid."""
    info.module, info.name = info.module[: 4 * MAX_NAME], info.name[-MAX_NAME:]
    names = [*info.own_names, *(info.fields or [])]
    check(len(names) <= MAX_NAMES and not any(map(is_dunder, names)), "class")
    check(all(field.isidentifier() for field in info.fields or []), "class")
    check(set(info.special) <= classes.SPECIAL_METHODS, "class")
    check(all(type(b) is ProxyClass or classes.is_common_class(b) for b in bases), "class")


def _holds_a_value(base: type) -> bool:
    return base in classes.VALUE_BASES or issubclass(base, BaseException)


def _with_failure(bases: list[type]) -> list[type]:
    """Let `except Failure` catch the exception too, as it does whatever else ends a check."""
    if any(issubclass(base, Failure) for base in bases):
        return bases
    return [*(base for base in bases if base is not Exception), Failure]


def _attributes(info: ClassInfo, handler: Handler, has_value: bool) -> dict[str, Any]:
    special = [name for name in info.special if not (has_value and name in BY_VALUE)]
    attributes: dict[str, Any] = {name: FORWARDING_METHODS[name] for name in special}
    attributes |= {name: classes.Forwarded(name, handler.get) for name in info.own_names}
    attributes |= classes.class_attributes(info)
    if has_value:
        attributes.pop("__hash__", None)
    elif "__eq__" in attributes:
        attributes.setdefault("__hash__", object.__hash__)
    return attributes


def _library_class(info: ClassInfo) -> type | None:
    """The class of that name in this process. Nothing is imported or run to find it."""
    module = sys.modules.get(info.module)
    is_forbidden = info.module.startswith((*CONTROL_PACKAGES, "_checks"))
    if type(module) is not types.ModuleType or is_forbidden:
        return None
    found = vars(module).get(info.name)
    if module.__name__ == "builtins":
        found = found or UNNAMED_BUILTINS.get(info.name)
    if not issubclass(type(found), type) or type(found) is ProxyClass or found is KeyboardInterrupt:
        return None
    assert isinstance(found, type)
    return None if str(found.__module__).startswith(CONTROL_PACKAGES) else found


def _first_library_ancestor(bases: list[Any]) -> type | None:
    for base in bases:
        if ancestor := _nearest_library_class(base):
            return ancestor
    return None


def _nearest_library_class(base: Any) -> type | None:
    if type(base) is ProxyClass:
        ancestor = origin_of(base).library_class
        return None if ancestor and ancestor.__module__ in ("abc", "typing") else ancestor
    return None if base is object else base


def _is_safe_exception(kind: type) -> bool:
    """Whether a mirror may really extend it, so that `pytest.raises(kind)` catches the mirror."""
    is_plain = type(kind) is type and not hasattr(kind, "__del__")
    return is_plain and issubclass(kind, Exception)
