"""Compares values as a person would, and says where they first differ."""

import cmath
from collections import deque
from collections.abc import KeysView, ValuesView
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Number
from typing import Any, NoReturn

from autograder.harness.checking.equality import fields_of, is_dataclass
from autograder.harness.checking.link import resolved
from autograder.harness.checking.proxies import ObjectProxy, is_proxy, origin_of
from autograder.harness.checking.results import Failure, Problem
from autograder.harness.checking.showing import clip, fingerprint, has_tolist, show
from autograder.harness.protocol.classes import base_value, value_base
from autograder.harness.protocol.codec import SCALARS
from autograder.harness.protocol.forms import package_of

NOTHING: Any = object()
DEFAULT_REL = 1e-6
MAX_DENSE = 5_000_000  # cells of a sparse matrix that is compared as a dense one
BUILT_IN = SCALARS | {list, tuple, dict, set}
Difference = tuple[str, str] | None  # the path to it, and a description


@dataclass
class Tolerance:
    rel: float | None  # None for the default, which does not apply to whole numbers
    abs: float


def expect(
    actual: Any, expected: Any, what: str = "", rel: float | None = None, abs: float = 1e-12
) -> None:
    """Fail the check unless the two values are the same."""
    actual = _readable(actual)
    if found := _difference(actual, expected, Tolerance(rel, abs)):
        message = f"Not as expected: {what}." if what else "The result is not as expected."
        raise Failure(mismatch(message, actual, expected, found))


def same(a: Any, b: Any, rel: float | None = None, abs: float = 1e-12) -> bool:
    """The comparison of `expect`, as a boolean."""
    return _difference(a, b, Tolerance(rel, abs)) is None


def require(condition: object, message: str, actual: Any = NOTHING) -> None:
    """Fail the check with this message unless the condition holds."""
    if not condition:
        shown = "" if actual is NOTHING else show(actual)
        message = clip(message)
        raise Failure(Problem("wrong", message, actual=shown, fingerprint=fingerprint(message)))


def review(reason: str) -> NoReturn:
    """End the check, and have a person review the item."""
    raise Failure(Problem("unsure", clip(reason), fingerprint=fingerprint(reason)))


def mismatch(message: str, actual: Any, expected: Any, found: Difference) -> Problem:
    """Build the problem for a result that differs from the expected value."""
    path, detail = found if found else ("", "")
    problem = Problem("wrong", message, expected=show(expected), actual=show(actual))
    problem.difference = f"at {path}: {detail}" if path else detail
    problem.fingerprint = fingerprint(actual)
    return problem


def exact_difference(actual: Any, expected: Any) -> Difference:
    """Where two values differ, to explain a failed `==`."""
    return _difference(actual, expected, Tolerance(0, 0))


def _readable(value: Any) -> Any:
    """The data that a proxy stands for, if it stands for any."""
    value = resolved(value)
    if issubclass(type(value), ObjectProxy) and not is_dataclass(value):
        return origin_of(value).handler.request_unrecorded("simplified", value)
    if is_proxy(value) and (base := value_base(type(value))):
        return base_value(value, base)
    return value


def _plain(value: Any, other: Any) -> Any:
    """A value in built-in types, in the shape that suits what it is compared with."""
    if type(value) in BUILT_IN:
        return value
    value = _readable(value)
    kind, package = type(value), package_of(type(value))
    if is_proxy(value):
        return value
    if has_tolist(value):
        return value.tolist()
    if package == "pandas":
        return _plain_table(value, other)
    if package == "scipy" and hasattr(value, "toarray"):
        is_small = value.shape[0] * value.shape[-1] <= MAX_DENSE
        return value.toarray().tolist() if is_small else dict(value.todok(), shape=value.shape)
    return list(value) if issubclass(kind, deque | range | KeysView | ValuesView) else value


def _plain_table(value: Any, other: Any) -> Any:
    """Convert a pandas value to lists and dictionaries.

    Labels are compared only if both values have them. Missing cells are equal to each other.
    """
    if not hasattr(value, "to_numpy") or not hasattr(value, "ndim"):
        return value
    cells = value.to_numpy(dtype=object, na_value=None).tolist()
    if not hasattr(value, "index") or not hasattr(value, "iloc"):
        return cells
    if package_of(type(other)) == "pandas" and hasattr(other, "iloc"):
        labels = {"index": value.index, "columns": getattr(value, "columns", None)}
        return labels | {"values": cells}
    is_keyed = issubclass(type(other), dict) and value.ndim == 1
    return dict(zip(value.index, cells, strict=True)) if is_keyed else cells


def _difference(actual: Any, expected: Any, tolerance: Tolerance) -> Difference:
    """Find the first place where two values differ. Return None if they are the same."""
    actual, expected = _plain(actual, expected), _plain(expected, actual)
    if type(actual) is type(expected) and type(actual) in BUILT_IN:
        with suppress(ValueError, RuntimeError):  # raised if there are arrays or tensors inside
            if actual == expected:
                return None
    kinds = type(actual), type(expected)
    if is_dataclass(actual) and is_dataclass(expected) and kinds[0].__name__ == kinds[1].__name__:
        return _in_mappings(fields_of(actual), fields_of(expected), tolerance)
    if all(issubclass(kind, Number) for kind in kinds):
        is_same = _is_close(actual, expected, tolerance)
    elif all(issubclass(kind, list | tuple) for kind in kinds):
        return _in_sequences(actual, expected, tolerance)
    elif all(issubclass(kind, dict) for kind in kinds):
        return _in_mappings(actual, expected, tolerance)
    elif all(issubclass(kind, set | frozenset) for kind in kinds):
        return _in_sets(actual, expected)
    else:
        is_same = (actual == expected) is True
    return None if is_same else ("", _versus(actual, expected))


def _is_close(actual: Any, expected: Any, tolerance: Tolerance) -> bool:
    rel = DEFAULT_REL if tolerance.rel is None else tolerance.rel
    if isinstance(expected, int) and _is_whole(actual):
        gap, size = abs(int(actual) - expected), max(abs(int(actual)), abs(expected))
        return gap <= tolerance.abs or gap <= Fraction(tolerance.rel or 0) * size
    try:
        return cmath.isclose(actual, expected, rel_tol=rel, abs_tol=tolerance.abs)
    except (OverflowError, ValueError):
        return False


def _is_whole(number: Any) -> bool:
    """Whether a number is exactly an integer.

    A float above 2**53 does not count: it may be a right answer that was rounded.
    """
    if isinstance(number, float | Decimal):
        return float(number).is_integer() and abs(float(number)) < 2**53
    return isinstance(number, int)


def _in_sequences(actual: Any, expected: Any, tolerance: Tolerance) -> Difference:
    for index, (got, wanted) in enumerate(zip(actual, expected, strict=False)):
        if found := _difference(got, wanted, tolerance):
            if _is_short_tuple(wanted):  # it reads best whole
                return f"[{index}]", _versus(got, wanted)
            return f"[{index}]{found[0]}", found[1]
    if len(actual) < len(expected):
        return f"[{len(actual)}]", f"{show(expected[len(actual)], 200)} is missing"
    if len(actual) > len(expected):
        return f"[{len(expected)}]", f"{show(actual[len(expected)], 200)} should not be there"
    return None


def _in_mappings(actual: Any, expected: Any, tolerance: Tolerance) -> Difference:
    for key, wanted in expected.items():
        if key not in actual:
            return "", f"the key {show(key, 200)} is missing"
        if found := _difference(actual[key], wanted, tolerance):
            return f"[{show(key, 200)}]{found[0]}", found[1]
    extra = [key for key in actual if key not in expected]
    return ("", f"the key {show(extra[0], 200)} should not be there") if extra else None


def _in_sets(actual: Any, expected: Any) -> Difference:
    if missing := expected - actual:
        return "", f"{min(show(item, 200) for item in missing)} is missing"
    if surplus := actual - expected:
        return "", f"{min(show(item, 200) for item in surplus)} should not be there"
    return None


def _is_short_tuple(value: Any) -> bool:
    return type(value) is tuple and len(value) < 9 and all(type(part) is str for part in value)


def _versus(actual: Any, expected: Any) -> str:
    return f"expected {show(expected, 200)}, got {show(actual, 200)}"
