"""Which statements of a file a name depends on, found without running anything."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from autograder.harness.protocol.salvage import UNPARSABLE, salvage

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
SCOPES = (*FUNCTIONS, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
IMPORTS = (ast.Import, ast.ImportFrom)


def parse(source: str) -> list[ast.stmt]:
    """Parse a file. If it has syntax errors, return the statements that can be read."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source).body
        except UNPARSABLE:
            return salvage(source, "", thorough=False)[0]


class Outline:
    """An index of the statements that define or change each name in a file.

    Names have the form `function`, `value` or `Class.member`.
    """

    def __init__(self, body: list[ast.stmt]) -> None:
        self.body = body
        self.about: dict[str, list[ast.stmt]] = defaultdict(list)
        self.owner: dict[ast.stmt, str] = {}
        for node in body:
            for name in set(_names_changed_by(node)):
                # A call such as `nltk.download(...)` does not make `nltk` what it is.
                if not (isinstance(node, ast.Expr) and self.is_import(name)):
                    self.about[name].append(node)
            if isinstance(node, ast.ClassDef):
                self._add_members(node)

    def is_import(self, name: str) -> bool:
        return any(isinstance(node, IMPORTS) for node in self.about.get(name, []))

    def reach(self, name: str, stop: Collection[str], members: bool) -> list[ast.stmt]:
        """The statements that define `name` and all that they need, except the names in `stop`."""
        found: set[ast.stmt] = set()
        pending, seen = [name], {name, *stop}
        while pending:
            for node in self.about.get(pending.pop(), []):
                found.add(node)
                needs = free_names(node)
                if members and node in self.owner:
                    needs |= {f"{self.owner[node]}.{a.attr}" for a in _self_attributes(node)}
                pending += needs - seen
                seen |= needs
        return sorted(found, key=lambda node: (node.lineno, node.col_offset))

    def _add_members(self, owner: ast.ClassDef) -> None:
        for method in owner.body:
            members = [(name, method) for name in _names_changed_by(method)]
            for node in ast.walk(method):
                if isinstance(node, ast.Assign):
                    stored = (a for a in _self_attributes(node) if isinstance(a.ctx, ast.Store))
                    members += [(attribute.attr, node) for attribute in stored]
            for name, member in members:
                self.about[f"{owner.name}.{name}"].append(member)
                self.owner[member] = owner.name


@lru_cache(maxsize=1024)
def free_names(statement: ast.stmt | ast.expr) -> frozenset[str]:
    """The global names that a statement reads."""
    return frozenset(_free_names(statement))


def _free_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    names: set[str] = set().union(*map(_free_names, ast.iter_child_nodes(node)))
    if isinstance(node, SCOPES):
        inner = list(ast.walk(node))
        local = {n.arg for n in inner if isinstance(n, ast.arg)}
        local |= {n.id for n in inner if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        declared_global = {name for n in inner if isinstance(n, ast.Global) for name in n.names}
        names -= local - declared_global
    if isinstance(node, FUNCTIONS):
        names = names.union(*map(_free_names, node.args.defaults))
    return names


def _names_changed_by(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds or changes."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(getattr(node, "ctx", None), ast.Store) and not hasattr(node, "elts"):
        yield from _root_name(node)
    elif isinstance(node, ast.Expr):
        if isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Attribute):
            yield from _root_name(node.value.func)
    elif not isinstance(node, SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _names_changed_by(child)


def _root_name(node: ast.AST) -> Iterable[str]:
    """The name at the start of an expression such as `a.b[0]`, in a list. Empty if it has none."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []


def _self_attributes(node: ast.AST) -> Iterator[ast.Attribute]:
    for inner in ast.walk(node):
        if isinstance(inner, ast.Attribute) and getattr(inner.value, "id", "") == "self":
            yield inner
