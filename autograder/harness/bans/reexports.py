"""Finds the other names under which a library offers a banned part of itself.

`nltk.NaiveBayesClassifier` is such a name for a class of `nltk.classify`. The library's source is
read and not imported, which would take seconds.
"""

import ast
import sys
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path

from autograder.harness.protocol.sources import is_within


@cache
def other_names(banned: str) -> list[str]:
    """The dotted names, in the packages above `banned`, of things that come from it."""
    found = []
    package = banned
    while package := package.rpartition(".")[0]:
        offered = set()
        for source, name, alias in _imports(package):
            if is_within(source, banned):
                offered |= _names(source) if name == "*" else {alias}
        # A later import may have taken the name over, as `nltk.metrics` does with `accuracy`.
        for name in offered:
            if is_within(_source_of(package, name), banned):
                found.append(f"{package}.{name}")
    return sorted(found)


def _source_of(package: str, wanted: str) -> str:
    """The module from which a package last imports a name."""
    for source, name, alias in reversed(_imports(package)):
        if alias == wanted:
            return source
        if name == "*" and wanted in _text(source) and wanted in _names(source):
            return source
    return ""


@cache
def _names(module: str) -> set[str]:
    """The public names that a module defines, or imports from its own parts."""
    kinds = ast.FunctionDef | ast.ClassDef
    names = {node.name for node in _statements(module) if isinstance(node, kinds)}
    for source, name, alias in _imports(module):
        if source.startswith(f"{module}."):
            names |= _names(source) if name == "*" else {alias}
    return {name for name in names if not name.startswith("_")}


@cache
def _imports(module: str) -> list[tuple[str, str, str]]:
    """The source, the name and the new name in each `from source import name as new`."""
    path = _path(module)
    package = module if path and path.stem == "__init__" else module.rpartition(".")[0]
    found = []
    for node in _statements(module):
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            found += [(source, alias.name, alias.asname or alias.name) for alias in node.names]
    return found


@cache
def _statements(module: str) -> list[ast.stmt]:
    try:
        return ast.parse(_text(module)).body
    except SyntaxError:
        return []


@cache
def _text(module: str) -> str:
    path = _path(module)
    return path.read_text("utf-8", errors="replace") if path else ""


@cache
def _path(module: str) -> Path | None:
    """Find the source file of a module without importing it."""
    top, *inner = module.split(".")
    spec = PathFinder.find_spec(top, [entry for entry in sys.path if entry])
    if not spec or not spec.origin:
        return None
    stem = Path(spec.origin).parent.joinpath(*inner)
    paths = [stem / "__init__.py", stem.with_suffix(".py")] if inner else [Path(spec.origin)]
    for path in paths:
        if path.suffix == ".py" and path.is_file():
            return path
    return None
