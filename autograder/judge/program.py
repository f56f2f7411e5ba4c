"""The definitions in a set of source files, and which of them use which. Nothing is run."""

import ast
import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.harness.notebook import with_runs_as_imports
from autograder.harness.outline import (
    FUNCTIONS,
    IMPORTS,
    Outline,
    free_names,
    parts_of,
    shared_parse,
)

TOP_LEVEL = "<top level>"  # the statements of a file that define nothing
CONSTRUCTORS = ("__init__", "__post_init__", "__new__")
NO_EFFECT = ("annotation", "returns", "type_comment", "ctx")  # fields of syntax trees


class Key(NamedTuple):
    """Names one definition: `helper`, `Class`, `Class.method` or `Class.attribute`."""

    file: str
    name: str

    @property
    def short(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> "Key":
        """The class of a member. A top-level definition is its own owner."""
        if "." not in self.name:
            return self
        return Key(self.file, self.name.partition(".")[0])


class Program:
    """The definitions of some files.

    Names are matched by spelling alone, so a definition may seem to use more than it does.
    """

    def __init__(self, sources: dict[str, str]) -> None:
        self.bodies = {
            file: shared_parse(with_runs_as_imports(source)) for file, source in sources.items()
        }
        self.definitions: dict[Key, list[ast.stmt]] = defaultdict(list)
        self.attributes: set[Key] = set()  # those that a method sets on `self`
        self.known_uses: dict[Key, set[Key]] = {}
        self.known_code: dict[Key, list[object]] = {}
        for file, body in self.bodies.items():
            self._add_file(file, body)
        self.definitions = dict(self.definitions)

    def rename_class(self, file: str, written: str, wanted: str) -> None:
        """Read a class that has the wrong name as if it had the right one."""
        for key in [key for key in self.definitions if key.owner == (file, written)]:
            renamed = Key(file, wanted + key.name.removeprefix(written))
            self.definitions[renamed] = self.definitions.pop(key)
            if key in self.attributes:
                self.attributes.remove(key)
                self.attributes.add(renamed)
        self.known_uses.clear()
        self.known_code.clear()
        vars(self).pop("by_short_name", None)  # clears that cached property

    def is_import(self, key: Key) -> bool:
        nodes = self.definitions.get(key, [])
        return bool(nodes) and all(isinstance(node, IMPORTS) for node in nodes)

    def is_class(self, key: Key) -> bool:
        return any(isinstance(node, ast.ClassDef) for node in self.definitions.get(key, []))

    def function(self, key: Key) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
        """The last `def` of that name, if there is one."""
        nodes = reversed(self.definitions.get(key, []))
        return next((node for node in nodes if isinstance(node, FUNCTIONS)), None)

    def code_of(self, key: Key) -> list[object]:
        """A definition without its layout, docstring and annotations, for comparing."""
        if key not in self.known_code:
            self.known_code[key] = [_bare(node) for node in self.definitions.get(key, [])]
        return self.known_code[key]

    def reach(self, start: Iterable[Key], stops_at: Callable[[Key], bool]) -> set[Key]:
        """These definitions, and all that they use. What `stops_at` accepts is not looked into."""
        found = set(start)
        pending = list(found)
        while pending:
            new = self.uses(pending.pop()) - found
            found |= new
            pending += (key for key in new if not stops_at(key))
        return found

    def uses(self, key: Key) -> set[Key]:
        """What a definition mentions. A name that nothing defines is among them too."""
        if key not in self.known_uses:
            nodes = self.definitions.get(key, [])
            used = {found for node in nodes for found in self.mentions(key.file, node)}
            if not nodes and key == key.owner:  # it may come from `import *`
                used.update(self._in_other_files(key.file, key.name, ""))
            if key != key.owner:
                used.add(key.owner)
            elif self.is_class(key):
                used |= self._special_methods(key)
            self.known_uses[key] = used
        return self.known_uses[key]

    @cached_property
    def by_short_name(self) -> dict[str, list[Key]]:
        found = defaultdict(list)
        for key in self.definitions:
            found[key.short].append(key)
        return dict(found)

    def _add_file(self, file: str, body: list[ast.stmt]) -> None:
        defining = set()
        for name, nodes in Outline(body).about.items():
            if "." in name:
                continue
            is_class = any(isinstance(node, ast.ClassDef) for node in nodes)
            for node in nodes:
                member = _member_assigned_by(node) if is_class else ""
                self.definitions[Key(file, member or name)].append(_header(node))
                defining.add(node)
        self.definitions[Key(file, TOP_LEVEL)] = [node for node in body if node not in defining]
        for node in body:
            if isinstance(node, ast.ClassDef):
                self._add_members(Key(file, node.name), node)

    def _add_members(self, owner: Key, node: ast.ClassDef) -> None:
        for name, members in Outline(node.body).about.items():
            if "." not in name:
                self.definitions[Key(owner.file, f"{owner.name}.{name}")] += members
        for method in node.body:
            if isinstance(method, FUNCTIONS) and method.name in CONSTRUCTORS:
                for statement in method.body:
                    for name in set(_attributes_set_by(statement)):
                        key = Key(owner.file, f"{owner.name}.{name}")
                        self.attributes.add(key)
                        self.definitions[key].append(statement)

    def _special_methods(self, owner: Key) -> set[Key]:
        """The methods of a class that Python calls by itself, always including `__init__`."""
        members = (key for key in self.definitions if key.owner == owner)
        special = {k for k in members if k.short.startswith("__") and k.short.endswith("__")}
        return special | {Key(owner.file, f"{owner.name}.__init__")}

    def mentions(self, file: str, node: ast.stmt) -> Iterator[Key]:
        """Every definition that a statement may refer to."""
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield from self._in_other_files(file, alias.name, node.module or "")
        yield from (Key(file, name) for name in free_names(node))
        for inner in parts_of(node):
            if type(inner) is ast.Attribute:
                yield from self._meant_by_attribute(file, inner)
            elif type(inner) is ast.ImportFrom and inner is not node:
                yield from self.mentions(file, inner)

    def _meant_by_attribute(self, file: str, node: ast.Attribute) -> list[Key]:
        """The members that `x.name` may refer to, or the definitions of the module `x`."""
        namesakes = self.by_short_name.get(node.attr, [])
        found = [key for key in namesakes if "." in key.name]
        if not isinstance(node.value, ast.Name):
            return found
        if node.value.id == "self":
            return found + self.set_by_helpers.get((file, node.attr), [])
        if namesakes:
            modules = self._modules_named(Key(file, node.value.id))
            found += [key for key in namesakes if _stem(key.file) in modules]
        return found

    def _in_other_files(self, file: str, name: str, module: str) -> Iterator[Key]:
        """The top-level definitions of a name in `module`, or in any other file if that is ""."""
        for key in self.by_short_name.get(name, []):
            is_named = not module or _stem(key.file) in (module.rpartition(".")[2], "__init__")
            if key.file != file and key == key.owner and is_named:
                yield key

    def _modules_named(self, key: Key) -> set[str]:
        """The modules that a name may stand for."""
        imports = (node for node in self.definitions.get(key, []) if isinstance(node, IMPORTS))
        aliases = (alias for node in imports for alias in node.names if alias.asname == key.name)
        return {key.name, *(alias.name.rpartition(".")[2] for alias in aliases)}

    @cached_property
    def set_by_helpers(self) -> dict[tuple[str, str], list[Key]]:
        """By file and attribute, the methods that a constructor calls and that set it."""
        found = defaultdict(list)
        constructors = [self.function(key) for key in self.definitions if key.short in CONSTRUCTORS]
        nodes = (node for function in constructors if function for node in parts_of(function))
        called = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        for key in self.definitions:
            if key != key.owner and key.short in called and (method := self.function(key)):
                for name in set(_attributes_set_by(method)):
                    found[key.file, name].append(key)
        return dict(found)


def _stem(file: str) -> str:
    return PurePosixPath(file).stem


def _header(node: ast.stmt) -> ast.stmt:
    """A class without its members, which are definitions of their own."""
    if isinstance(node, ast.ClassDef):
        node = copy.copy(node)
        node.body = []
    return node


def _member_assigned_by(statement: ast.stmt) -> str:
    """`Class.member`, if the statement is `Class.member = ...`."""
    match statement:
        case ast.Assign(targets=[ast.Attribute(value=ast.Name(id=owner), attr=member)]):
            return f"{owner}.{member}"
    return ""


def _attributes_set_by(statement: ast.stmt) -> Iterator[str]:
    """The names in `self.name = ...`, `self.name[key] = ...` and `self.name.add(...)`."""
    for node in parts_of(statement):
        target: ast.AST | None = None
        match node:
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=changed))):
                target = changed
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                target = node
        while isinstance(target, ast.Subscript):
            target = target.value
        if isinstance(target, ast.Attribute) and getattr(target.value, "id", "") == "self":
            yield target.attr


def _bare(node: object) -> object:
    """A syntax tree as nested lists, without what does not change how the code behaves."""
    if isinstance(node, list):
        return [_bare(part) for part in node]
    if not isinstance(node, ast.AST):
        return repr(node)  # so that 1, 1.0 and True differ
    if isinstance(node, ast.AnnAssign) and node.value:
        node = ast.Assign([node.target], node.value)
    fields = {name: getattr(node, name, None) for name in node._fields if name not in NO_EFFECT}
    if isinstance(node, FUNCTIONS) and ast.get_docstring(node, clean=False) is not None:
        fields["body"] = node.body[1:]
    return [type(node), *map(_bare, fields.values())]
