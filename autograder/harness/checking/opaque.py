"""Notices changes to objects that the kit cannot copy, such as a queue or a library's model."""

import gc
from operator import is_
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from autograder.harness.checking.lending import JUDGE_PACKAGES
from autograder.harness.protocol.codec import SCALARS
from autograder.harness.protocol.forms import package_of

DEPTH = 3  # the object, its attributes, and the collections among those
KINDS_OF_CODE = (type, ModuleType, FunctionType, MethodType, BuiltinFunctionType)
# Their objects change whenever a test runs, and carry nothing over to the next student.
IGNORED_PACKAGES = (*JUDGE_PACKAGES, "unittest", "logging", "typing", "pathlib", "_abc")


class OpaqueValues:
    """Remembers what some objects refer to, without knowing what kind of objects they are."""

    def __init__(self) -> None:
        self.saved: dict[int, tuple[Any, list[Any]]] = {}  # an object and its parts, by its id

    def add(self, value: Any, depth: int = DEPTH) -> None:
        kind = type(value)
        if not depth or kind in SCALARS or id(value) in self.saved:
            return
        if issubclass(kind, KINDS_OF_CODE) or package_of(kind) in IGNORED_PACKAGES:
            return
        parts = _parts_of(value)
        self.saved[id(value)] = value, parts
        for part in parts:
            self.add(part, depth - 1)

    def have_changed(self) -> bool:
        """Whether any of the objects now refers to something else."""
        for value, saved in self.saved.values():
            parts = _parts_of(value)
            if len(parts) != len(saved) or not all(map(is_, parts, saved)):
                return True
        return False


def _parts_of(value: Any) -> list[Any]:
    if type(value).__dictoffset__:
        vars(value)  # Python makes this dictionary on first use, which would look like a change
    return gc.get_referents(value)
