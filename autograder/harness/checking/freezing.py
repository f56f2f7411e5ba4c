"""Copies the data of a call, so that a transcript can show it as it was at the time."""

import math
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from autograder.harness.checking.proxies import is_proxy
from autograder.harness.checking.showing import MAX_DEPTH
from autograder.harness.protocol.codec import SCALARS
from autograder.harness.protocol.forms import package_of

MAX_ELEMENTS = 10_000  # no value with more could be shown in full
SEQUENCES = (list, tuple, set, frozenset, deque)
MAPPINGS = (dict, Counter, OrderedDict, defaultdict)
TABLES = ("numpy", "pandas", "scipy", "torch")


@dataclass(eq=False, slots=True)
class Named:
    """Stands for one of the student's objects, which code refers to by a name."""

    name: str

    def __repr__(self) -> str:
        return f"<{self.name}>"


@dataclass(slots=True)
class Large:
    """Stands for a value that was too large to keep."""

    kind: type
    shape: tuple[int, ...]

    def __repr__(self) -> str:
        return f"<{self.kind.__name__} of {' by '.join(map(str, self.shape))}>"


class TooLarge(Exception):
    pass


def frozen(value: Any, name_of: Callable[[Any], Named]) -> Any:
    """Copy a value, so that later changes do not affect it. Other objects stay as they are."""
    if type(value) in SCALARS:
        return value
    try:
        return _Copier(name_of).copy(value, 0)
    except TooLarge:
        shape = getattr(value, "shape", None) or [len(value)]
        return Large(type(value), tuple(shape))


class _Copier:
    def __init__(self, name_of: Callable[[Any], Named]) -> None:
        self.name_of = name_of
        self.elements_left = MAX_ELEMENTS

    def copy(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if is_proxy(value):
            return self.name_of(value)
        if kind in SEQUENCES or kind in MAPPINGS:
            self._spend(len(value), depth)
            return self._collection(value, depth + 1)
        package = package_of(kind)
        if package == "numpy" and kind.__name__ == "Generator":
            return deepcopy(value)
        if package not in TABLES or not hasattr(kind, "shape"):
            return value
        self._spend(math.prod(value.shape), depth)
        if package == "torch":
            return value.detach().clone().requires_grad_(value.requires_grad)
        return value.copy() if hasattr(kind, "copy") else value

    def _collection(self, value: Any, depth: int) -> Any:
        kind = type(value)
        parts = value.values() if kind in MAPPINGS else value
        if kind in (set, frozenset) or SCALARS.issuperset(map(type, parts)):
            return value if kind is tuple else value.copy()
        copies = [part if type(part) in SCALARS else self.copy(part, depth) for part in parts]
        if kind not in MAPPINGS:
            return deque(copies, value.maxlen) if kind is deque else kind(copies)
        copy = value.copy()
        for key, part in zip(value, copies, strict=True):
            copy[key] = part
        return copy

    def _spend(self, elements: int, depth: int) -> None:
        self.elements_left -= elements
        if self.elements_left < 0 or depth > MAX_DEPTH:
            raise TooLarge
