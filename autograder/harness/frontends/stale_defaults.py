"""Explains a default argument that still holds a value which the notebook has since replaced."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any

from autograder.harness.checking.compare import same
from autograder.harness.execution.statements import names_in


def stale_defaults(names: dict[str, Any], checked: list[str]) -> Iterator[str]:
    """A note for each such default in the checked functions and classes, and in what they use."""
    for function in _functions(names, checked):
        title = function.__qualname__
        for parameter, variable, default in _named_defaults(function):
            if variable in names and _differ(default, names[variable]):
                yield (
                    f"Note: in `{title}`, the default `{parameter}={variable}` still holds an "
                    f"earlier value of `{variable}`.\nPython reads a default once, when the `def` "
                    f"runs. Run the cell of `{title}` again,\nand keep it below the cell that "
                    f"sets `{variable}`.\n"
                )


def _functions(names: dict[str, Any], checked: list[str]) -> Iterator[FunctionType]:
    """Yield the checked functions and methods, and the notebook's functions that they use."""
    reached = list(dict.fromkeys(name.partition(".")[0] for name in checked))
    for name in reached:  # the list grows on the way
        value = names.get(name)
        members = list(vars(value).values()) if issubclass(type(value), type) else [value]
        for member in members:
            if type(member) is FunctionType and member.__globals__ is names:
                yield member
                reached += sorted(names_in(member.__code__).difference(reached))


def _named_defaults(function: FunctionType) -> Iterator[tuple[str, str, Any]]:
    """For each default that is written as a variable: its parameter, that name, and its value."""
    try:
        node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError):
        return
    if not isinstance(node, ast.FunctionDef):
        return
    positional = node.args.posonlyargs + node.args.args
    written: list[tuple[ast.arg, ast.expr | None]] = []
    written += zip(reversed(positional), reversed(node.args.defaults), strict=False)
    written += zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    parameters = inspect.signature(function).parameters
    for argument, default in written:
        if isinstance(default, ast.Name) and argument.arg in parameters:
            yield argument.arg, default.id, parameters[argument.arg].default


def _differ(old: Any, new: Any) -> bool:
    if old is new:
        return False
    with suppress(Exception):  # a student's objects may not compare at all
        return not same(old, new)
    return True
