"""Placeholders for what the checks take from the student's modules before there is a student."""

import operator
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any

from autograder.harness.checking.link import Placeholder, resolved
from autograder.harness.checking.proxies import FETCHED_DUNDERS, is_dunder
from autograder.harness.protocol.classes import ARITHMETIC, ORDERINGS, SPECIAL_METHODS
from autograder.harness.spec import UsageError

if TYPE_CHECKING:
    from autograder.harness.checking.imports import Imports
    from autograder.harness.checking.session import Session

TOO_EARLY = (
    "The checks are collected once for the whole class, so the student's code cannot be {} here. "
    "Move this into a test or a fixture."
)
BUILT_IN_FORMS: dict[str, Callable[..., Any]] = {
    "__bool__": bool,
    "__iter__": iter,
    "__contains__": operator.contains,
    **{f"__{op}__": getattr(operator, op) for op in ("add", "sub", "mul", "truediv")},
    **{name: getattr(operator, name) for name in ORDERINGS},
}
active_sessions: list["Session"] = []  # the one of the check that is running
active_collections: list["Imports"] = []  # those whose checks pytest is collecting now


def current_session() -> "Session":
    """The session of the check that is running."""
    if not active_sessions:
        raise UsageError(TOO_EARLY.format("run"))
    return active_sessions[-1]


class Deferred(Placeholder):
    """Placeholder for a value that a check imports or computes from the student's module.

    Checks are collected before any student is known, so the value is computed later.
    """

    __slots__ = ("_compute", "_text", "_known")

    def __init__(self, compute: Callable[[], Any], text: str) -> None:
        object.__setattr__(self, "_compute", compute)
        object.__setattr__(self, "_text", text)
        object.__setattr__(self, "_known", (None, None))

    def __resolved__(self) -> Any:
        """Its value, computed once in each of the student's processes."""
        session = current_session()
        session.use_count += 1
        stage, value = self._known
        if stage is not session.stage:
            value = self._compute()
            session.keep_shared_values()
            object.__setattr__(self, "_known", (session.stage, value))
        return value

    def __getattr__(self, name: str) -> Any:
        if active_sessions:
            return getattr(resolved(self), name)
        if name == "__name__":  # pytest names a parametrised case after it
            return self._text.rpartition(".")[2]
        if is_dunder(name) or name.startswith(("_pytest", "pytest")):  # pytest looks for these
            raise AttributeError(name)
        return _later_attribute(self, name, self._text)

    def __setattr__(self, name: str, value: Any) -> None:
        _now_or_later(lambda: setattr(resolved(self), name, value), self._text)

    def __delattr__(self, name: str) -> None:
        delattr(resolved(self), name)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _now_or_later(lambda: resolved(self)(*args, **kwargs), f"{self._text}(...)")

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, resolved(self))

    def __mro_entries__(self, bases: tuple[Any, ...]) -> Any:
        if any(imports.is_forgiving for imports in active_collections):
            return (type("Unavailable", (_Unavailable,), {}),)
        raise UsageError(
            "A check cannot subclass the student's class. "
            "Define the subclass in a function that is marked with @in_sandbox."
        )

    def __eq__(self, other: object) -> Any:
        return resolved(self) == resolved(other) if active_sessions else self is other

    def __hash__(self) -> int:
        return hash(resolved(self)) if active_sessions else id(self)

    def __repr__(self) -> str:
        return repr(resolved(self)) if active_sessions else self._text


class _Unavailable:
    """Replaces the student's class as a base class. Only tests that use the subclass fail."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        raise current_session().refuse("the test subclasses the student's class")


def _later_attribute(owner: Placeholder, name: str, owner_text: str) -> Deferred:
    """An attribute that is read during collection, and so later for each student."""
    deferred = Deferred(lambda: getattr(resolved(owner), name), f"{owner_text}.{name}")
    if name != "_mock_name":  # pytest asks everything for this one
        for imports in active_collections:
            imports.attributes.append(deferred)
    return deferred


def _now_or_later(compute: Callable[[], Any], text: str) -> Any:
    """Run a call or an assignment now or, during collection, later for each student."""
    if active_sessions:
        return compute()
    deferred = Deferred(compute, text)
    for imports in active_collections:
        imports.effects.append(deferred)
    return deferred


def _forwarding(name: str) -> Callable[..., Any]:
    """Make a special method for `Deferred` that passes the operation on to the real value."""

    def compute(target: Any, *args: Any) -> Any:
        value = resolved(target)
        if name in BUILT_IN_FORMS:  # these work on objects that lack the method itself
            return BUILT_IN_FORMS[name](value, *map(resolved, args))
        if not hasattr(type(value), name):
            if name in ARITHMETIC | ORDERINGS:
                return NotImplemented
            raise TypeError(f"'{type(value).__name__}' object has no {name}")
        return getattr(type(value), name)(value, *map(resolved, args))

    def special(target: Any, *args: Any) -> Any:
        if active_sessions:
            return compute(target, *args)
        if name in ARITHMETIC or name in ("__getitem__", "__setitem__", "__neg__"):
            return _now_or_later(lambda: compute(target, *args), f"{target!r}...")
        raise UsageError(TOO_EARLY.format("looked into"))

    return special


for _name in SPECIAL_METHODS - vars(Deferred).keys() - {"__ne__", "__array__", "__await__"}:
    setattr(Deferred, _name, _forwarding(_name))


class StudentModule(ModuleType, Placeholder):
    """What a check gets from `import ngram`."""

    def __resolved__(self) -> Any:
        return current_session().module(self.__name__)

    def __getattr__(self, name: str) -> Any:
        if name == "__file__" and active_sessions:
            # The judge's own idea of it. A path from student code could lead anywhere.
            file = self.__name__.replace(".", "/") + ".py"
            return str(current_session().workspace.folder / "work" / file)
        if is_dunder(name) and not (active_sessions and name in FETCHED_DUNDERS):
            raise AttributeError(name)
        if active_sessions:
            return getattr(resolved(self), name)
        if name.startswith(("_pytest", "pytest")):
            raise AttributeError(name)
        return _later_attribute(self, name, self.__name__)

    def __setattr__(self, name: str, value: Any) -> None:
        _now_or_later(lambda: setattr(resolved(self), name, value), self.__name__)

    def __delattr__(self, name: str) -> None:
        delattr(resolved(self), name)

    def __dir__(self) -> list[str]:
        return dir(resolved(self)) if active_sessions else []
