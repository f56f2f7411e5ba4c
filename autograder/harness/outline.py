"""Which statements of a file a name depends on, found without running anything."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from autograder.harness.protocol.salvage import UNPARSABLE, salvage

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
FUNCTIONS_AND_LAMBDAS = (*FUNCTIONS, ast.Lambda)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
SCOPES = (*FUNCTIONS_AND_LAMBDAS, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LEAVES = {ast.Name, ast.Constant}
IMPORTS = (ast.Import, ast.ImportFrom)


def parse(source: str) -> list[ast.stmt]:
    """Parse a file. If it has syntax errors, return the statements that can be read."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source).body
        except UNPARSABLE:
            return salvage(source, "", thorough=False)[0]


def shared_parse(source: str) -> list[ast.stmt]:
    """Like `parse`, but all that read one submission get the same trees. Do not change them."""
    body = _remembered_parse(source)
    if body is None:
        raise RecursionError("the file is too broken to be read")
    return body


@lru_cache(maxsize=8)
def _remembered_parse(source: str) -> list[ast.stmt] | None:
    try:
        return parse(source)
    except RecursionError:
        return None


@lru_cache(maxsize=256)
def parts_of(node: ast.AST) -> list[ast.AST]:
    """A node and all below it. It is much quicker than `ast.walk`. Do not change the list."""
    parts = [node]
    for part in parts:
        if type(part) not in LEAVES:
            parts += _children(part)
    return parts


def _children(node: ast.AST) -> list[ast.AST]:
    """The nodes directly below a node, without markers such as `Load` and `Store`."""
    children: list[ast.AST] = []
    for field in node._fields:
        value = getattr(node, field, None)
        if type(value) is list:
            children += [each for each in value if isinstance(each, ast.AST)]
        elif isinstance(value, ast.AST) and field != "ctx":
            children.append(value)
    return children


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
            for node in parts_of(method):
                if isinstance(node, ast.Assign) and not _assigns_only_names(node):
                    stored = (a for a in _self_attributes(node) if isinstance(a.ctx, ast.Store))
                    members += [(attribute.attr, node) for attribute in stored]
            for name, member in members:
                self.about[f"{owner.name}.{name}"].append(member)
                self.owner[member] = owner.name


@lru_cache(maxsize=256)
def free_names(node: ast.AST) -> frozenset[str]:
    """The global names that a statement or an expression reads."""
    if not isinstance(node, SCOPES):
        return frozenset(_names_read_in([node]))
    local, declared_global = set[str](), set[str]()
    for part in parts_of(node):
        if type(part) is ast.Name and type(part.ctx) is ast.Store:
            local.add(part.id)
        elif type(part) is ast.arg:
            local.add(part.arg)
        elif type(part) is ast.Global:
            declared_global.update(part.names)
    names = _names_read_in(_children(node)) - (local - declared_global)
    if isinstance(node, FUNCTIONS_AND_LAMBDAS):
        names |= _names_read_in(list(node.args.defaults))
    return frozenset(names)


def is_main_guard(node: ast.stmt) -> bool:
    """Whether a statement is `if __name__ == ...:` with no `else`."""
    return isinstance(node, ast.If) and "__name__" in free_names(node.test) and not node.orelse


def _names_read_in(pending: list[ast.AST]) -> set[str]:
    """The names that these nodes read, except the local names of functions and comprehensions."""
    names = set()
    while pending:
        node = pending.pop()
        if type(node) is ast.Name:
            if type(node.ctx) is ast.Load:
                names.add(node.id)
        elif isinstance(node, SCOPES):
            names |= free_names(node)
        elif type(node) is not ast.Constant:
            pending += _children(node)
    return names


def _names_changed_by(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds or changes."""
    if isinstance(node, DEFINITIONS):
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


def _assigns_only_names(node: ast.Assign) -> bool:
    return all(type(target) is ast.Name for target in node.targets)


def _self_attributes(node: ast.AST) -> Iterator[ast.Attribute]:
    for inner in parts_of(node):
        if isinstance(inner, ast.Attribute) and getattr(inner.value, "id", "") == "self":
            yield inner
