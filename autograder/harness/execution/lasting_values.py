"""Notices whether the values that outlast a call are still as they were when the file was loaded.

If they are, an earlier item has left nothing behind, and the judge can do without a fresh process.
Only plain kinds of value are understood. With any other, the answer is always no.
"""

import random
import re
import sys
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from operator import is_
from pathlib import PurePath
from typing import Any

from autograder.harness.execution.loader import Loader
from autograder.harness.protocol.forms import package_of
from autograder.harness.protocol.sources import is_notebook

MAX_PARTS = 20_000  # with more, looking through them would cost as much as a fresh process
MAX_ARRAY_BYTES = 100_000
UNCHANGING = {
    *(type(None), bool, int, float, complex, str, bytes, range, re.Pattern),
    *(types.CodeType, types.GetSetDescriptorType, types.MemberDescriptorType),
    *(types.GenericAlias, types.UnionType),
}
PACKAGES_OF_UNCHANGING = ("typing", "__future__", "dataclasses", "fractions", "_abc")
SEQUENCES = {list, tuple, set, frozenset, deque}
MAPPINGS = {dict, Counter, OrderedDict, defaultdict}
SET_BY_PYTHON = {"__builtins__", "__loader__", "__spec__", "__warningregistry__", "get_ipython"}
Parts = list[Any]


class NotUnderstood(Exception):
    """A value may change in a way that cannot be seen here."""


class LastingValues:
    """Remembers what the student's modules hold, directly or not."""

    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.modules = list(loader.modules.values())
        self.known: set[int] = set()  # the ids of all the values
        self.saved: list[tuple[Any, Callable[[Any], Parts], Parts]] = []
        self.arrays: list[tuple[Any, bytes]] = []
        # A notebook's later cells are meant to change its values.
        self.has_changed = any(map(is_notebook, loader.paused))
        try:
            self._save([] if self.has_changed else self.modules)
        except NotUnderstood:
            self.has_changed = True

    def are_as_loaded(self, lent: Iterable[Any]) -> bool:
        """Whether nothing has changed so far. `lent` are the objects that the checks still hold."""
        self.has_changed = self.has_changed or self._differ()
        # A fixture may hand an object from one check to the next. That is not so for an exception.
        objects = (value for value in lent if not issubclass(type(value), type | BaseException))
        return all(id(value) in self.known for value in objects) and not self.has_changed

    def _differ(self) -> bool:
        if len(self.loader.modules) != len(self.modules):
            return True
        for value, parts_of, saved in self.saved:
            parts = parts_of(value)
            if len(parts) != len(saved) or not all(map(is_, parts, saved)):
                return True
        return any(_array_state(array) != state for array, state in self.arrays)

    def _save(self, roots: list[Any]) -> None:
        pending, count = list(roots), 0
        while pending:
            value = pending.pop()
            if type(value) in UNCHANGING or id(value) in self.known:
                continue
            self.known.add(id(value))
            if parts_of := self._reader_for(value):
                parts = parts_of(value)
                count += len(parts)
                if count > MAX_PARTS:
                    raise NotUnderstood
                self.saved.append((value, parts_of, parts))
                pending += parts

    def _reader_for(self, value: Any) -> Callable[[Any], Parts] | None:
        """The function that lists what a value holds, or None if it need not be looked into."""
        kind = type(value)
        if kind in SEQUENCES:
            return list
        if kind in MAPPINGS:
            return _of_mapping
        if kind is types.FunctionType:
            return _of_function if value.__code__.co_filename in self.loader.files else None
        if kind in (staticmethod, classmethod, property):
            return _of_descriptor
        if issubclass(kind, types.ModuleType):
            return _of_namespace if any(value is own for own in self.modules) else None
        if issubclass(kind, type):
            return _of_namespace if self._is_own(value) else None
        if kind.__bases__ == (object,) and self._is_own(kind) and not hasattr(kind, "__slots__"):
            return _of_instance
        if kind is getattr(sys.modules.get("numpy"), "ndarray", None):
            self._save_array(value)
        elif not _is_unchanging(value):
            raise NotUnderstood
        return None

    def _is_own(self, kind: type) -> bool:
        return kind.__module__ in self.loader.modules

    def _save_array(self, array: Any) -> None:
        if array.dtype.hasobject or array.nbytes > MAX_ARRAY_BYTES:
            raise NotUnderstood
        self.arrays.append((array, _array_state(array)))


def _is_unchanging(value: Any) -> bool:
    """Whether this is one of a library's values that cannot hold anything of the student's."""
    kind = type(value)
    if kind in (types.BuiltinFunctionType, types.MethodType):
        # `from random import choice` gives a method of a generator, which each check seeds anew.
        owner = value.__self__
        return owner is vars(random)["_inst"] or issubclass(type(owner), types.ModuleType | None)
    if package_of(kind) == "numpy":
        return kind.__name__ in ("ufunc", "_ArrayFunctionDispatcher", "float64", "int64")
    return issubclass(kind, PurePath) or package_of(kind) in PACKAGES_OF_UNCHANGING


def _of_mapping(mapping: Any) -> Parts:
    return [*mapping, *mapping.values(), getattr(mapping, "default_factory", None)]


def _of_namespace(owner: Any) -> Parts:
    names = vars(owner)
    own = [name for name in names if name not in SET_BY_PYTHON]
    return [*own, *(names[name] for name in own)]


def _of_instance(instance: Any) -> Parts:
    return [type(instance), vars(instance)]


def _of_function(function: Any) -> Parts:
    parts = [function.__code__, function.__defaults__, function.__kwdefaults__]
    parts += vars(function).values()
    for cell in function.__closure__ or ():
        try:
            parts.append(cell.cell_contents)
        except ValueError:  # the variable has no value yet
            parts.append(None)
    return parts


def _of_descriptor(member: Any) -> Parts:
    return [getattr(member, name, None) for name in ("__func__", "fget", "fset")]


def _array_state(array: Any) -> bytes:
    return f"{array.shape} {array.dtype} {array.flags.writeable}".encode() + array.tobytes()
