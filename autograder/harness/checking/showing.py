"""Puts values into words, in bounded time and space whatever student code has returned."""

import hashlib
import math
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from numbers import Real
from typing import Any

from autograder.harness.checking.proxies import ObjectProxy, Proxy, is_proxy
from autograder.harness.protocol.classes import base_value, value_base
from autograder.harness.protocol.forms import package_of

MAX_SHOWN = 1500
MAX_DEPTH = 20
MAX_FINGERPRINTED = 200_000  # elements
MAX_INTEGER_BITS = 10_000  # Python refuses to write much longer ones in decimal
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+| id='\d+'")  # it differs from run to run
TOLERANCE = re.compile(r" ± [\d.e+-]+")
BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"),
    tuple: ("(", ")"),
    set: ("{", "}"),
    frozenset: ("frozenset({", "})"),
    deque: ("deque([", "])"),
}


def clip(text: str, limit: int = MAX_SHOWN) -> str:
    """Cut a text to `limit` characters, and say how much is left out."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]} ... [{len(text) - limit:,} more characters]"


def show(value: Any, limit: int = MAX_SHOWN) -> str:
    """A value as a student reads it. An array looks like a list."""
    return _joined(_pieces(value, 0), limit)


def fingerprint(value: Any) -> str:
    """A short text that is the same for values that look the same."""
    budget = iter(range(MAX_FINGERPRINTED))
    return hashlib.sha256(_canonical(value, budget, 0).encode(errors="replace")).hexdigest()[:12]


def without_addresses(text: str) -> str:
    return ADDRESS.sub("", text).encode(errors="replace").decode()


def has_tolist(value: Any) -> bool:
    """Whether this is an array, a NumPy number or a tensor."""
    return package_of(type(value)) in ("numpy", "torch") and hasattr(type(value), "tolist")


def _joined(pieces: Iterator[str], limit: int) -> str:
    kept, length = [], 0
    for piece in pieces:
        kept.append(piece)
        length += len(piece)
        is_far_too_long = length > 4 * limit
        if is_far_too_long and next(pieces, None):  # more pieces follow
            return "".join(kept)[:limit] + " ... [and more]"
    return clip("".join(kept), limit)


def _pieces(value: Any, depth: int) -> Iterator[str]:
    """Yield the text of a value bit by bit, so that the caller can stop early."""
    kind = type(value)
    if depth > MAX_DEPTH:
        yield "..."
    elif is_proxy(value):
        yield _proxy_text(value, depth)
    elif issubclass(kind, dict):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            if index:
                yield ", "
            yield from _pieces(key, depth + 1)
            yield ": "
            yield from _pieces(item, depth + 1)
        yield "}"
    elif kind in (list, tuple, deque) or (kind in (set, frozenset) and value):
        yield from _sequence_pieces(value, depth)
    elif has_tolist(value):
        items = value.tolist() if not value.ndim else list(value[:MAX_SHOWN].tolist())
        yield from _pieces(items, depth + 1)
    elif kind is int and value.bit_length() > MAX_INTEGER_BITS:
        yield hex(value)
    else:
        yield repr(value) if kind in (str, bytes) else _other_text(value)


def _sequence_pieces(value: Any, depth: int) -> Iterator[str]:
    opening, closing = BRACKETS[type(value)]
    if type(value) in (set, frozenset):  # their own order changes from run to run
        value = sorted(islice(value, 10 * MAX_SHOWN), key=lambda item: show(item, 100))
    yield opening
    for index, item in enumerate(value):
        if index:
            yield ", "
        if type(item) is float:
            yield repr(item)  # a shortcut for long lists of numbers
        else:
            yield from _pieces(item, depth + 1)
    yield ",)" if closing == ")" and len(value) == 1 else closing


def _proxy_text(proxy: Proxy, depth: int) -> str:
    """Describe a proxy without asking the student's process, which may be gone."""
    kind = type(proxy)
    if issubclass(kind, type):
        return f"<class {proxy.__name__}>"  # type: ignore[attr-defined]
    if not issubclass(kind, ObjectProxy) and (base := value_base(kind)):
        return _joined(_pieces(base_value(proxy, base), depth + 1), MAX_SHOWN)
    return f"<{kind.__name__} object>"


def _other_text(value: Any) -> str:
    try:
        text = without_addresses(repr(value))
    except Exception:
        return f"<{type(value).__name__} object>"
    return _with_one_tolerance(text) if package_of(type(value)) == "_pytest" else text


def _with_one_tolerance(approx: str) -> str:
    """Shorten the text of a `pytest.approx`, which repeats its tolerance after each number."""
    tolerances = set(TOLERANCE.findall(approx))
    if len(tolerances) != 1 or not approx.startswith("approx("):
        return approx
    return TOLERANCE.sub("", approx.removeprefix("approx(").removesuffix(")")) + tolerances.pop()


def _canonical(value: Any, budget: Iterator[int], depth: int) -> str:
    """The text from which a fingerprint is made. Numbers are rounded, and sets are sorted."""
    kind = type(value)
    is_budget_used_up = next(budget, None) is None  # each element takes one from it
    if is_budget_used_up or depth > MAX_DEPTH:
        return "..."
    if is_proxy(value):
        base = value_base(kind)
        return _canonical(base_value(value, base), budget, depth) if base else show(value)
    if has_tolist(value):
        return _canonical(value.tolist(), budget, depth + 1)
    if issubclass(kind, Real):
        return f"{round(_float(value), 12) + 0.0:.5g}"  # adding 0.0 turns -0.0 into 0.0
    if issubclass(kind, list | tuple | deque | dict | set | frozenset):
        items = value.items() if issubclass(kind, dict) else value
        parts = []
        for item in items:
            parts.append(_canonical(item, budget, depth + 1))
            if parts[-1] == "...":
                break
        is_ordered = issubclass(kind, list | tuple | deque)
        return f"[{','.join(parts)}]" if is_ordered else f"{{{','.join(sorted(parts))}}}"
    return repr(value) if kind is str else _other_text(value)


def _float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf
