"""Compares a proxy with something else. An expected value never reaches the student's `__eq__`."""

import dataclasses
from typing import TYPE_CHECKING, Any

from autograder.harness.checking.link import resolved
from autograder.harness.checking.proxies import ObjectProxy, is_proxy, origin_of
from autograder.harness.checking.results import Failure, Problem
from autograder.harness.checking.showing import fingerprint, show
from autograder.harness.protocol.forms import package_of

if TYPE_CHECKING:
    from autograder.harness.checking.handler import ProxyHandler

MATCHERS = ("_pytest", "unittest")  # `pytest.approx` and `mock.ANY` do the comparing themselves
DECOY_TEXT = "no check expects this"


def equals(handler: "ProxyHandler", proxy: Any, other: Any) -> Any:
    """Evaluate `proxy == other`, for an object whose class defines `__eq__`."""
    other = resolved(other)
    if package_of(type(other)) in MATCHERS:
        plain = handler.request_unrecorded("contents", proxy)
        return NotImplemented if plain is proxy else plain == other
    if is_dataclass(proxy) and is_dataclass(other):
        return _equal_fields(handler, proxy, other)
    if is_proxy(other):
        _reject_equal_to_everything(handler, proxy, DECOY_TEXT)
        return handler.answered_by_student(proxy, "__eq__", (other,))
    plain = handler.request_unrecorded("contents", proxy)
    if plain is not proxy:
        return plain == other
    if (
        _reject_equal_to_everything(handler, proxy, _decoy_for(other)) is NotImplemented
        or other is None
    ):
        return NotImplemented
    raise handler.refuse(
        f"the student's {type(proxy).__name__} has an __eq__ of its own, which is never given "
        "an expected value"
    )


def is_dataclass(value: Any) -> bool:
    if issubclass(type(value), ObjectProxy):
        return origin_of(value).info.fields is not None
    return not is_proxy(value) and not isinstance(value, type) and dataclasses.is_dataclass(value)


def fields_of(value: Any) -> dict[str, Any]:
    """The fields by which a dataclass compares, whether it is the student's or the check's."""
    if not is_proxy(value):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}
    fields = origin_of(value).handler.request_unrecorded("fields", value)
    return fields if type(fields) is dict else {"": None}


def _equal_fields(handler: "ProxyHandler", proxy: Any, other: Any) -> bool:
    if type(proxy).__name__ == type(other).__name__ and fields_of(proxy) == fields_of(other):
        return True
    if is_proxy(other):
        _reject_equal_to_everything(handler, proxy, DECOY_TEXT)
        if handler.request_unrecorded("special", proxy, "__eq__", other) is True:
            name = type(proxy).__name__
            raise handler.refuse(f"the student's {name} calls two objects with other fields equal")
    return False


def _reject_equal_to_everything(handler: "ProxyHandler", proxy: Any, decoy: Any) -> Any:
    """Fail the check if the object equals a wrong value. Otherwise return its `__eq__` result."""
    call = handler.session.request("special", (proxy, "__eq__", decoy))
    if call.value is True:
        problem = Problem("wrong", "The result claims to be equal to everything.")
        problem.actual, problem.fingerprint = show(proxy), fingerprint(problem.message)
        raise handler.session.decide(Failure(problem))
    return NotImplemented if call.error else call.value


def _decoy_for(expected: Any) -> Any:
    """Make a wrong value of the same type as the expected one, which reveals nothing else."""
    if isinstance(expected, int | float | complex):
        return -987654321 if isinstance(expected, int) else -98765.4321
    if type(expected) in (list, tuple, set, frozenset):
        return type(expected)([DECOY_TEXT])
    return {DECOY_TEXT: 0} if isinstance(expected, dict) else DECOY_TEXT
