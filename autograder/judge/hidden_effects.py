"""Reads a student's functions for effects that the watch on their own values would miss.

These are changes to a library or to the process, and names that are only found while code runs.
In doubt it reports an effect, since that only costs a retry.
"""

import ast
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from autograder.harness.outline import (
    DEFINITIONS,
    FUNCTIONS_AND_LAMBDAS,
    IMPORTS,
    free_names,
    parts_of,
)
from autograder.judge.program import Key, Program

# Using these changes nothing for later calls, apart from what the rules below look for.
PLAIN_LIBRARIES = {
    *("__future__", "abc", "bisect", "collections", "copy", "dataclasses", "fractions"),
    *("functools", "heapq", "itertools", "json", "math", "pathlib", "random", "re", "statistics"),
    *("string", "typing", "unicodedata", "nltk", "numpy"),
}
INDIRECT_NAMES = {
    *("getattr", "setattr", "delattr", "vars", "globals", "locals", "eval", "exec"),
    *("__import__", "__builtins__", "__dict__", "__globals__", "__getattribute__"),
}
# Functions that change a setting or the disk, such as `np.seterr`, `nltk.download` or `mkdir`.
CHANGING_WORDS = re.compile(
    r"set(?!default$|diff)\w|load$|download|register|config|tofile|touch|rename|unlink|..dir$"
)


def has_hidden_effects(program: Program, keys: Iterable[Key]) -> bool:
    """Whether running these definitions may do more than the student's own values show."""
    own_modules = {part for file in program.bodies for part in _path_parts(file)}
    for key in keys:
        for statement in program.definitions.get(key, []):
            imports = (part for part in parts_of(statement) if isinstance(part, IMPORTS))
            if any(_packages(node, key.name) - PLAIN_LIBRARIES - own_modules for node in imports):
                return True
            functions = (p for p in parts_of(statement) if isinstance(p, FUNCTIONS_AND_LAMBDAS))
            if any(_is_suspect(function, program, key.file) for function in functions):
                return True
    return any(map(_has_star_import, program.bodies.values()))


def _is_suspect(function: ast.AST, program: Program, file: str) -> bool:
    """Whether a function may change a library, or use a name that its code does not show."""
    imported = {name for name in free_names(function) if _is_imported(program, Key(file, name))}
    for part in parts_of(function):
        if isinstance(part, IMPORTS):
            return True  # it may load one of the student's files, or hide a library behind a name
        if type(part) is ast.Name and part.id in INDIRECT_NAMES:
            return True
        if type(part) is ast.Name and part.id in imported and CHANGING_WORDS.match(part.id):
            return True
        if type(part) is ast.Attribute:
            is_own = part.attr in program.by_short_name
            if part.attr in INDIRECT_NAMES or (CHANGING_WORDS.match(part.attr) and not is_own):
                return True
        if _root_of(_changed_by(part)) in imported:
            return True
        if type(part) is ast.Assign and _is_alias(part.value, imported):
            return True
    return False


def _changed_by(part: ast.AST) -> ast.AST | None:
    """The target of `a.b = 1` or `a[0] = 1`, or a function that is called only for its effect."""
    if type(part) is ast.Attribute or type(part) is ast.Subscript:
        return None if type(part.ctx) is ast.Load else part
    if type(part) is ast.Expr and type(part.value) is ast.Call:
        return part.value.func
    return None


def _is_alias(value: ast.expr, imported: set[str]) -> bool:
    """Whether this is a library or a part of one, which could be changed under another name."""
    return _root_of(value) in imported


def _root_of(node: ast.AST | None) -> str:
    """The name that `a.b[0].c` begins with, or "" for any other kind of expression."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _is_imported(program: Program, key: Key) -> bool:
    statements = program.definitions.get(key, [])
    if any(isinstance(node, DEFINITIONS) for node in statements):
        return False
    # An import may stand inside `try` or `if`.
    return any(isinstance(part, IMPORTS) for node in statements for part in parts_of(node))


def _has_star_import(body: list[ast.stmt]) -> bool:
    imports = (node for node in body if isinstance(node, ast.ImportFrom))
    return any(node.names[0].name == "*" for node in imports)


def _packages(node: ast.Import | ast.ImportFrom, name: str) -> set[str]:
    """The packages from which an import may give this name."""
    if isinstance(node, ast.Import):
        packages = {alias.asname: alias.name.partition(".")[0] for alias in node.names}
        if name in packages:
            return {packages[name]}
        return {alias.name.partition(".")[0] for alias in node.names} & {name}
    return set() if node.level else {(node.module or "").partition(".")[0]}


def _path_parts(file: str) -> tuple[str, ...]:
    return PurePosixPath(file).with_suffix("").parts
