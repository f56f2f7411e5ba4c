"""Finds which of a student's code an item's failures pass through, by reading that code."""

import ast
from dataclasses import dataclass
from functools import cache

from autograder.harness.outline import is_main_guard
from autograder.harness.protocol.messages import Splice
from autograder.harness.protocol.sources import is_notebook
from autograder.harness.spec import Item
from autograder.judge.misnamed import class_meant_as
from autograder.judge.program import TOP_LEVEL, Key, Program
from autograder.judge.splices import Reference

USUAL_DECORATORS = {"staticmethod", "classmethod", "property", "cache", "lru_cache", "dataclass"}


@dataclass
class Repair:
    """Puts one piece of given code back as it was."""

    key: Key
    splices: list[Splice]
    change: str  # what the student has done to it, in words
    is_constant: bool = False  # only a plain value was changed, as in `DEBUG = True`


class Paths:
    """Compares one student's program with the reference. A path is all that some code can run."""

    def __init__(self, reference: Reference, sources: dict[str, str]) -> None:
        self.reference = reference
        self.program = Program(sources)
        self.renamed_classes: dict[Key, str] = {}
        for key in reference.stub.definitions:
            is_absent = reference.stub.is_class(key) and key not in self.program.definitions
            if is_absent and (written := class_meant_as(key, self.program, reference)):
                self.program.rename_class(key.file, written, key.name)
                self.renamed_classes[key] = written
        self.differs = cache(self._differs)

    def whole(self, item: Item, used_names: set[str]) -> set[Key]:
        """All that the item's checks can run. `used_names` are what they asked for by name."""
        used = [key for name in used_names for key in self._named(name)]
        return self.program.reach([*self._start(item), *used], lambda key: False)

    def at_top_level(self) -> set[Key]:
        """All that runs when the files are imported, apart from what defines a name."""
        start: set[Key] = set()
        for file in self.program.bodies:
            statements = self.program.definitions[Key(file, TOP_LEVEL)]
            for statement in statements:
                if is_notebook(file) or not is_main_guard(statement):
                    start.update(self.program.mentions(file, statement))
        return self.program.reach(start, lambda key: False)

    def called_indirectly(self) -> set[Key]:
        """All that may run although no code calls it by name.

        That is a function that a decorator may have stored, or one of the student's own that
        nothing mentions, such as a method that a library calls.
        """
        program = self.program
        mentioned = {used for key in program.definitions for used in program.uses(key) - {key}}
        start = []
        for key, nodes in program.definitions.items():
            is_own = key not in self.reference.stub.definitions and not self.reference.item_of(key)
            is_unused = is_own and key not in mentioned and program.function(key)
            if is_unused or any(map(_has_unknown_decorator, nodes)):
                start.append(key)
        return program.reach(start, lambda key: False)

    def helpers(self, item: Item, cleared: set[Key]) -> set[Key]:
        """The code that the item uses which belongs to no item, and is not known to be right."""

        def is_settled(key: Key) -> bool:
            return key in cleared or self.reference.item_of(key) not in (None, item)

        found = self.program.reach(self._start(item), is_settled)
        return {
            key
            for key in found
            if key in self.program.definitions and self.differs(key)
            if not (key in cleared or self.reference.item_of(key) or self.program.is_import(key))
        }

    def items_on(self, path: set[Key]) -> set[str]:
        """The ids of the items whose functions or values are on a path."""
        return {item.id for item in map(self.reference.item_of, path) if item}

    def is_like_reference(self, item: Item) -> bool:
        """Whether an item and its helpers have the same code as in the reference."""
        own = (key for key in self.program.definitions if self.reference.item_of(key) is item)
        return not any(self.differs(key) for key in own) and not self.helpers(item, set())

    def repairs(self, item: Item, path: set[Key]) -> list[Repair]:
        """The repairs of the given code that the item needs and the student changed or lost."""
        # Reference code brings its own imports and helpers, but uses the student's class.
        used_by_reference = self.reference.program.reach(self._start(item), lambda key: False)
        needed = path | {key for key in used_by_reference if key != key.owner}
        found = [
            Repair(key, [_alias(key, written)], f"the class {key.name} is called {written}")
            for key, written in self.renamed_classes.items()
            if key in needed
        ]
        for key in self.reference.stub.definitions:
            if key not in needed or not self.reference.is_given(key):
                continue
            if change := self._change_of(key):
                is_constant = _is_constant(self.program, key)
                found.append(Repair(key, self.reference.splices_of(key), change, is_constant))
        return found

    def cleared_by(self, repair: Repair) -> set[Key]:
        """What is known to be right while a repair is in place."""
        cleared = {repair.key}
        if repair.key.short == "__init__":  # and so are the attributes that it sets
            attributes = self.reference.program.attributes
            cleared.update(key for key in attributes if key.owner == repair.key.owner)
        return cleared

    def replacement(self, helper: Key) -> list[Splice]:
        """The reference's version of a helper, if it has one with that name and those arguments."""
        own, right = self.program.function(helper), self.reference.program.function(helper)
        if not own or not right or helper.file in self.reference.scripts:
            return []
        if _parameters(own) != _parameters(right):
            return []
        return self.reference.splices_of(helper)

    def _start(self, item: Item) -> list[Key]:
        """The item's own definitions. Those of a script are all that its file has."""
        if not item.defines:
            return [key for key in self.program.definitions if key.file == item.file]
        members = (key for key in self.program.definitions if self.reference.item_of(key) is item)
        return [*members, *(Key(item.file, name) for name in item.defines)]

    def _named(self, name: str) -> list[Key]:
        """The student's definitions of that name, and the handout's, which may have gone."""
        known = self.reference.stub.by_short_name.get(name, [])
        return [*self.program.by_short_name.get(name, []), *known]

    def _differs(self, key: Key) -> bool:
        return self.program.code_of(key) != self.reference.program.code_of(key)

    def _change_of(self, key: Key) -> str:
        """In words, what the student has done to a given definition, or "" if it is unchanged."""
        stub = self.reference.stub
        if stub.is_class(key) or key in stub.attributes:
            return ""  # its methods are put back one by one
        if key not in self.program.definitions:
            if key != key.owner and key.owner not in self.program.definitions:
                return ""
            what = "the import of" if stub.is_import(key) else "the given"
            return f"{what} {key.name} is missing"
        if stub.is_import(key):
            if self.program.is_import(key) and _origins(self.program, key) == _origins(stub, key):
                return ""
            return f"the imported name {key.name} stands for something else"
        return f"the given {key.name} was changed" if self.differs(key) else ""


def _alias(key: Key, written: str) -> Splice:
    return Splice(key.file, key.name, f"{key.name} = {written}")


def _has_unknown_decorator(node: ast.stmt) -> bool:
    for decorator in getattr(node, "decorator_list", []):
        name = ast.unparse(getattr(decorator, "func", decorator)).rpartition(".")[2]
        if name not in USUAL_DECORATORS:
            return True
    return False


def _is_constant(program: Program, key: Key) -> bool:
    values = [getattr(node, "value", None) for node in program.definitions.get(key, [])]
    return bool(values) and all(isinstance(value, ast.Constant) for value in values)


def _parameters(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[str]:
    return [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]


def _origins(program: Program, key: Key) -> set[str]:
    """The last part of what is imported under a name. `nltk.f` and `nltk.tokenize.f` are alike."""
    found = set()
    for node in program.definitions[key]:
        for alias in getattr(node, "names", []):
            if alias.asname == key.name:
                found.add(alias.name.rpartition(".")[2])
            elif not alias.asname and alias.name.partition(".")[0] == key.name:
                found.add(key.name)
    return found
