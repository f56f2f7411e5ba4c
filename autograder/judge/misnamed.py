"""Looks for work that is there, but under a name or in a place where no check finds it."""

import ast
from difflib import SequenceMatcher

from autograder.harness.outline import FUNCTIONS
from autograder.harness.spec import Item
from autograder.judge.program import TOP_LEVEL, Key, Program
from autograder.judge.splices import Reference

ALIKE = 0.75  # how similar two names must be, apart from letter case and underscores


def class_meant_as(wanted: Key, program: Program, reference: Reference) -> str:
    """The name of the student's class that has the most members of a missing one."""
    in_stub = reference.stub.definitions
    members = {key.short for key in in_stub if key.owner == wanted and key != wanted}
    scores = {}
    for key in _own_definitions(program, reference):
        if key.file == wanted.file and program.is_class(key):
            own = {other.short for other in program.definitions if other.owner == key}
            shared = len((members & own) - {"__init__"})
            if shared or _likeness(key.name, wanted.name) >= ALIKE:
                scores[key.name] = shared, _likeness(key.name, wanted.name)
    return max(scores, key=scores.__getitem__, default="")


def meant_as(wanted: Key, program: Program, reference: Reference) -> Key | None:
    """The student's definition that is most likely meant as one that is missing or unwritten."""
    own = [key for key in _own_definitions(program, reference) if not _is_stub(program, key)]
    if reference.program.function(wanted):
        own = [key for key in own if key not in program.attributes]
    best = max(own, key=lambda key: _likeness(key.short, wanted.short), default=None)
    if best and _likeness(best.short, wanted.short) >= ALIKE:
        return best
    if wanted in program.definitions or not reference.program.function(wanted):
        return None
    # The stub is gone, so a function that no other item uses may have taken its place.
    in_use = program.reach(reference.owners, lambda key: False)
    functions = (key for key in own if program.function(key) and key not in in_use)
    return next((key for key in functions if key.file == wanted.file), None)


def hidden_definition(wanted: Key, program: Program) -> ast.stmt | None:
    """A written `def` of the right name that lies inside something, or that the stub replaces."""
    nodes = (node for top in program.bodies.get(wanted.file, []) for node in ast.walk(top))
    for node in nodes:
        is_namesake = isinstance(node, FUNCTIONS) and node.name == wanted.short
        if is_namesake and node is not program.function(wanted) and not _only_raises(node):
            return node  # type: ignore[return-value]
    return None


def is_missing(wanted: Key, program: Program) -> bool:
    """Whether the student has written nothing under this name."""
    return wanted not in program.definitions or _is_stub(program, wanted)


def keys_of(item: Item) -> list[Key]:
    return [Key(item.file, name) for name in item.defines]


def _own_definitions(program: Program, reference: Reference) -> list[Key]:
    """The student's definitions that neither the handout nor the rubric has."""
    return [
        key
        for key in program.definitions
        if key not in reference.stub.definitions and not reference.item_of(key)
        if key.name != TOP_LEVEL and not program.is_import(key)
    ]


def _likeness(one: str, other: str) -> float:
    first, second = (name.lower().replace("_", "") for name in (one, other))
    return SequenceMatcher(None, first[:100], second[:100]).ratio()


def _is_stub(program: Program, key: Key) -> bool:
    function = program.function(key)
    if function is None or function is not program.definitions[key][-1]:
        return False
    return _only_raises(function)


def _only_raises(function: ast.AST) -> bool:
    """Whether a function has nothing but a docstring, `pass` or `raise NotImplementedError`."""
    return all(
        isinstance(node, ast.Pass)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        or (isinstance(node, ast.Raise) and "NotImplementedError" in ast.unparse(node))
        for node in getattr(function, "body", [])
    )
