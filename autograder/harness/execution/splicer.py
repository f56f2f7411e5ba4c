"""Keeps other code in place of some of a student's definitions while their file loads."""

import builtins
import functools
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from autograder.harness.execution.statements import names_in
from autograder.harness.protocol.messages import Splice


class SplicedGlobals(dict[str, Any]):
    """The globals of spliced code: its own imports and helpers first, then the student's names."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        super().__init__(__name__=namespace["__name__"])
        self.namespace = namespace

    def __missing__(self, name: str) -> Any:
        value = self.namespace[name]
        if not callable(value) and callable(getattr(builtins, name, None)):
            raise KeyError(name)  # after the student's `sum = 0`, right code needs Python's `sum`
        return value


class Splicer:
    """Puts reference code or stubs in place of some of the names in one file."""

    def __init__(self, splices: list[Splice], namespace: dict[str, Any]) -> None:
        self.splices = splices
        self.namespace = namespace
        self.values: dict[str, Any] = {}
        self.reassigned: set[str] = set()  # values that the last statement made a new version of
        self.needed = 0  # how many splices, in rubric order, the file has asked for so far

    def before(self, statement: CodeType, line: int) -> None:
        """Put the splices in place for one top-level statement."""
        if not self.splices:
            return
        names = names_in(statement)
        asked = (n for n, s in enumerate(self.splices, 1) if s.lazy and s.name in names)
        self.needed = max([self.needed, *asked])
        self._bind(self.needed)
        # Below `held_until`, a statement such as `x = x + 1` may make a new version of a value.
        changeable = {
            s.name for s in self.splices if s.lazy and s.name in names and line > s.held_until
        }
        if changeable:
            changeable &= names_in(statement, "LOAD_NAME") & names_in(statement, "STORE_NAME")
        self.reassigned = changeable

    def finish(self) -> None:
        """Put all the splices in place, for the checks."""
        self._bind(len(self.splices))

    def _bind(self, needed: int) -> None:
        """Put in place every splice that is not lazy, and the lazy ones that are needed so far."""
        for name in self.reassigned & self.values.keys() & self.namespace.keys():
            self.values[name] = self.namespace[name]
        self.reassigned = set()
        for index, splice in enumerate(self.splices):
            if not splice.lazy or index < needed:
                with suppress(Exception):  # what it builds on may come later in the file
                    self._put(splice)

    def _put(self, splice: Splice) -> None:
        class_name, _, name = splice.name.rpartition(".")
        owner = self.namespace[class_name] if class_name else None
        if splice.name not in self.values:
            scope = SplicedGlobals(self.namespace)
            exec(splice.source, scope)
            # A member comes inside a class of the same name, as Python treats those specially.
            self.values[splice.name] = vars(scope.pop(class_name))[name] if owner else scope[name]
        value = self.values[splice.name]
        if owner is None:
            self.namespace[name] = value
            return
        own = vars(owner).get(name)
        is_in_place = getattr(own, "__wrapped__", own) is value
        if not is_in_place:
            _fix_super(value, owner)
            if splice.joins_own and own:
                value = _combined_constructor(value, own)
            setattr(owner, name, value)


def _fix_super(member: Any, owner: type) -> None:
    """Make `super()` work in a method that has moved to the student's class."""
    function = getattr(member, "fget", member)  # of a property
    function = getattr(member, "__func__", function)  # of a class method or static method
    code = getattr(function, "__code__", None)
    if code and "__class__" in code.co_freevars:
        function.__closure__[code.co_freevars.index("__class__")].cell_contents = owner


def _combined_constructor(given: Any, own: Any) -> Any:
    """A constructor that sets what the given one sets, and keeps what the student has added."""

    @functools.wraps(given)
    def construct(*args: Any, **kwargs: Any) -> None:
        failures = []
        # The student's lines may need the given attributes, and must not overwrite them.
        for function in (given, own, given):
            try:
                function(*args, **kwargs)
            except Exception as error:
                failures.append(error)
        if len(failures) == 3:
            raise failures[0]
        _remove_attributes_that_hide_methods(args[0])

    return construct


def _remove_attributes_that_hide_methods(instance: Any) -> None:
    """Undo a line like `self.entropy = 0`, which hides the method of that name."""
    attributes = getattr(instance, "__dict__", {})
    for name, value in list(attributes.items()):
        if isinstance(getattr(type(instance), name, None), FunctionType) and not callable(value):
            del attributes[name]
