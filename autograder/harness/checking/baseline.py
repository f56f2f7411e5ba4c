"""Puts the checks' own values back as they were, so that no student's run affects another's.

The checks are loaded once for a class. A helper that remembers a student's answer, in a variable or
a cache, would otherwise give that answer to every later student.
"""

import functools
import sys
from collections.abc import Iterable
from contextlib import suppress
from types import CellType, FunctionType, ModuleType
from typing import Any

import pytest

from autograder.harness.checking import lending
from autograder.harness.checking.link import Placeholder
from autograder.harness.checking.opaque import OpaqueValues
from autograder.harness.checking.places import Places
from autograder.harness.checking.proxies import Proxy, ProxyClass
from autograder.harness.checking.snapshots import Snapshot
from autograder.harness.protocol.codec import SCALARS
from autograder.harness.protocol.forms import BY_NAME, form_of
from autograder.harness.protocol.forms.base import Container, Form, NoForm, Parts
from autograder.harness.protocol.messages import CannotCross
from autograder.harness.protocol.sharing import Entry

GENERATORS = ("random.Random", "numpy.Generator", "numpy.RandomState", "torch.Generator")
DICTIONARY: Any = BY_NAME["builtins.dict"]
NOT_THE_CHECKS_OWN = (ModuleType, Placeholder, Proxy, ProxyClass)
CACHED_FUNCTION = type(functools.cache(len))
FIXTURE = type(pytest.fixture(lambda: None))
CODE = (type, FunctionType, staticmethod, classmethod, property, CACHED_FUNCTION, FIXTURE)
SET_BY_UNITTEST = "tearDown_exceptions"  # on each class of tests that has run


class Baseline:
    """What the checks' modules held before any check ran."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self.snapshot = Snapshot()
        self.opaque = OpaqueValues()  # if one changes, the checks must be loaded again
        self.own_modules: set[str] = set()  # the names of those that hold the checks' code
        self.known_modules = set(sys.modules)  # at first, those of libraries and of other suites
        self.caches: list[Any] = []  # the checks' functions that have `@functools.cache`
        self.needs_reload = False  # some value cannot be put back
        self.is_touched = False  # a check that may change any of this has run since `restore`

    def is_check_module(self, module: Any) -> bool:
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        return isinstance(file, str) and file.startswith(self.places.folders)

    def new_modules(self) -> dict[str, ModuleType]:
        """The modules of the checks' folders that are loaded but not yet known, by name."""
        new = {name: sys.modules[name] for name in sys.modules.keys() - self.known_modules}
        found = {name: module for name, module in new.items() if self.is_check_module(module)}
        self.known_modules |= new.keys() - found.keys()
        return found

    def add_modules(self, modules: list[ModuleType]) -> None:
        """Remember the variables of these modules, and all that their own code can keep."""
        self.known_modules = set(sys.modules)
        self.own_modules |= {module.__name__ for module in modules}
        for module in modules:
            self._add(vars(module), DICTIONARY)
        self.add_all_in(value for module in modules for value in _own_values(module))

    def add_all_in(self, roots: Iterable[Any]) -> None:
        """Remember every value that can be changed, among these and all that they lead to."""
        pending, seen = list(roots), set[int]()
        while pending:
            value = pending.pop()
            kind = type(value)
            if kind in SCALARS or id(value) in seen or issubclass(kind, NOT_THE_CHECKS_OWN):
                continue
            seen.add(id(value))
            form = form_of(list if issubclass(kind, list) else kind)  # a mock's calls are a list
            if issubclass(kind, CODE):
                pending += self._add_code(value)
            elif isinstance(form, Container):
                pending += self._add(value, form)
            elif isinstance(form, Form) and form.assign:
                with suppress(NoForm, CannotCross):  # it holds objects that cannot be copied
                    self._add(value, form)
            elif issubclass(kind, lending.STATEFUL) and not lending.is_mock(value):
                self.needs_reload = True  # or a loop over an emptied iterator would test nothing
            elif issubclass(kind, tuple):
                pending += value
            elif form is None:
                self.opaque.add(value)
                if lending.is_lent_object(value):
                    pending.append(getattr(value, "__dict__", None))

    def has_changed(self) -> bool:
        """Whether the checks have changed their own values since these were last put back."""
        if not self.is_touched:
            return False
        has_cached = any(function.cache_info().currsize for function in self.caches)
        if has_cached or self.needs_reload or self.new_modules() or self.opaque.have_changed():
            return True
        return any(map(self.snapshot.is_changed, self.snapshot.entries.values()))

    def changed_data(self) -> set[int]:
        """The ids of the changed values, apart from random generators."""
        entries = (e for e in self.snapshot.entries.values() if e.form.name not in GENERATORS)
        return {id(entry.value) for entry in entries if self.snapshot.is_changed(entry)}

    def restore(self) -> None:
        """Put the checks' values back as they were before any check ran."""
        if not self.is_touched:
            return
        self.is_touched = False
        try:
            self.snapshot.restore()
        except CannotCross:  # as with an array whose shape was changed in place
            self.needs_reload = True
        for function in self.caches:
            function.cache_clear()
        for name, module in self.new_modules().items():  # a running check has imported these
            _unload(name, module)
        self.needs_reload = self.needs_reload or self.opaque.have_changed()

    def _add(self, value: Any, form: Form | Container) -> Parts:
        """Remember one value, and return its contents."""
        contents = self.snapshot.codec.contents_of(value, form)
        self.snapshot.add(Entry(value, form, contents))
        return contents

    def _add_code(self, code: Any) -> list[Any]:
        """Remember a class or a function, if it is the checks' own. Return the values it holds."""
        kind = type(code)
        if kind is property:
            return [code.fget]
        if getattr(code, "__module__", None) not in self.own_modules:
            return []
        if issubclass(kind, type):
            self._add(code, CLASS)
            return _own_values(code)
        if kind is CACHED_FUNCTION:
            self.caches.append(code)
        if kind is not FunctionType:
            return [getattr(code, "__wrapped__", None)]
        held = [vars(code), code.__defaults__, code.__kwdefaults__]
        for cell in code.__closure__ or ():
            with suppress(ValueError):  # the variable has no value yet
                held += self._add(cell, CELL)
        return held


def _unload(name: str, module: ModuleType) -> None:
    """Make the next import of a module run it again."""
    del sys.modules[name]
    package, _, short_name = name.rpartition(".")
    if package in sys.modules and vars(sys.modules[package]).get(short_name) is module:
        delattr(sys.modules[package], short_name)


def _own_values(owner: Any) -> list[Any]:
    """The values in a module or a class, without those that Python has put there."""
    return [value for name, value in vars(owner).items() if not name.startswith("__")]


def _class_parts(kind: type) -> Parts:
    attributes = dict(vars(kind))
    attributes.pop(SET_BY_UNITTEST, None)
    parts: Parts = DICTIONARY.parts(attributes)
    return parts


def _fill_class(kind: type, parts: Parts) -> None:
    saved: dict[str, Any] = {}
    DICTIONARY.fill(saved, parts)
    for name in vars(kind).keys() - saved.keys():
        delattr(kind, name)
    for name, value in saved.items():
        if name not in vars(kind) or vars(kind)[name] is not value:
            setattr(kind, name, value)


def _fill_cell(cell: CellType, parts: Parts) -> None:
    (cell.cell_contents,) = parts


CLASS = Container(type, _class_parts, _fill_class)
CELL = Container(CellType, lambda cell: [cell.cell_contents], _fill_cell)  # a closure's variable
