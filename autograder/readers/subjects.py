"""Works out which of the student's definitions each test is about.

A test of `train` may also call `tokenize`. If another test uses only `tokenize`, then a mistake in
`tokenize` belongs to that test, and is not charged again to the test of `train`.
"""

import re
from collections.abc import Callable, Collection
from functools import cache

from autograder.judge.program import TOP_LEVEL, Key, Program


def definitions_named(names: Collection[str], program: Program, files: list[str]) -> set[Key]:
    """The functions, methods and values that have these names. A class means its constructor."""
    found = set()
    keys = [key for name in names for key in program.by_short_name.get(name, [])]
    for key in keys:
        if key.file not in files or key.name == TOP_LEVEL or program.is_import(key):
            continue
        constructor = Key(key.file, f"{key.name}.__init__")
        if key != key.owner:  # a member of a class
            if program.function(key) and key.short != "__init__":
                found.add(key)
        elif not program.is_class(key):
            found.add(key)
        elif program.function(constructor):
            found.add(constructor)
        elif not any(o.owner == key and program.function(o) for o in program.definitions):
            found.add(key)  # such as an exception
    return found


def subjects(uses: list[set[Key]], labels: list[str], program: Program) -> list[list[Key]]:
    """For each test, the definitions in its `uses` that it is about. Its label may name some."""
    distinct = {frozenset(used) for used in uses}
    in_smaller_tests = {}
    for larger in distinct:
        smaller = [other for other in distinct if other < larger]
        in_smaller_tests[larger] = set[Key]().union(*smaller)
    order = {key: position for position, key in enumerate(program.definitions)}
    reached = cache(lambda key: program.reach([key], lambda other: False))
    result = []
    for used, label in zip(uses, labels, strict=True):
        own = used - in_smaller_tests[frozenset(used)]
        own |= {key for key in used if _is_named_in(key, label)}
        functions = {key for key in used if program.function(key)}
        if used and not own & functions:
            own.add(max(_outermost(functions or used, reached), key=order.__getitem__))
        # A test that expects an error of some class is about the function that must raise it.
        own |= {key for key in used if reached(key) & own}
        result.append(sorted(own, key=order.__getitem__))
    return result


def _is_named_in(key: Key, label: str) -> bool:
    """Whether a test's label holds a definition's name, in snake case or camel case."""
    words = "_".join(re.findall(r"[a-z]+|\d+", _snake_case(label)))
    name = _snake_case(key.short).strip("_")
    return f"_{name}_" in f"_{words}_"


def _snake_case(name: str) -> str:
    return re.sub(r"([a-z])([A-Z])", r"\1_\2", name).lower()


def _outermost(used: set[Key], reached: Callable[[Key], set[Key]]) -> set[Key]:
    """The definitions that none of the others calls, or all of them if each is called."""
    inner = {other for key in used for other in reached(key) - {key}}
    return (used - inner) or used
