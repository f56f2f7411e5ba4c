"""Reduces a student's value to the plain data that it stands for."""

import sys
from collections import UserList, UserString, deque
from collections.abc import Iterator, Mapping, MappingView, Set
from functools import lru_cache
from io import IOBase
from itertools import islice
from numbers import Integral, Number
from typing import Any

from autograder.harness.protocol.classes import base_value, value_base
from autograder.harness.protocol.forms import form_of, package_of
from autograder.harness.protocol.forms.base import Container
from autograder.harness.protocol.messages import CannotCross

MAX_LENGTH = 1_000_000  # of an iterator that is read to its end
MAX_TABLE_CELLS = 1000
LIKE_LISTS: Any = (Iterator, MappingView, range, deque)


def contents(value: Any) -> Any:
    """The built-in collection or array that an object extends, or else the object itself."""
    if form_of(type(value)):
        return value
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, list | UserList):
        return list(value)
    if isinstance(value, deque):
        return deque(value)
    if isinstance(value, UserString):
        return str(value)
    if isinstance(value, Set) and not isinstance(value, frozenset):
        return set(value)
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray):
        return numpy.asarray(value)
    return value


@lru_cache(maxsize=256)
def _is_ordinary_class(kind: type) -> bool:
    """Whether a class is no kind of collection, number or text. Asking each time is slow."""
    is_like_data = hasattr(kind, "__iter__") or hasattr(kind, "__getitem__")
    return not is_like_data and not issubclass(kind, Number) and package_of(kind) != "numpy"


def is_large_table(value: Any) -> bool:
    """Whether this is a data frame such as a whole corpus, of which a check wants only a little."""
    pandas = sys.modules.get("pandas")
    return bool(pandas and isinstance(value, pandas.DataFrame) and value.size > MAX_TABLE_CELLS)


def simplified(value: Any) -> Any:
    """Reduce a value as `contents` does, and also numbers to int or float, iterators to lists."""
    kind: Any = type(value)
    if _is_ordinary_class(kind):
        return value
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray | numpy.generic):
        array = numpy.asarray(value)
        is_numeric = array.dtype.kind in "biufc"
        return array if array.ndim and is_numeric else array.tolist()
    if isinstance(value, dict) and not isinstance(form_of(type(value)), Container):
        return dict(value.items())  # also a sparse matrix that is a dictionary of keys
    if base := value_base(type(value)):
        return base_value(value, base)
    if isinstance(value, Number) and not isinstance(value, complex):
        number: Any = value
        return int(number) if isinstance(value, Integral) else float(number)
    if isinstance(value, LIKE_LISTS) and not isinstance(value, IOBase):
        items = list(islice(value, MAX_LENGTH + 1))
        if len(items) > MAX_LENGTH:
            raise CannotCross(f"an iterator gave more than {MAX_LENGTH:,} elements")
        return items
    return contents(value)
