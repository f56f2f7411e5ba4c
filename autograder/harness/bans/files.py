"""What the statements of one of a student's files bind and read, found without running it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from autograder.harness.notebook import with_runs_as_imports
from autograder.harness.outline import DEFINITIONS, IMPORTS, Outline, free_names, shared_parse
from autograder.harness.protocol.sources import is_notebook

ADDING = {"append", "extend", "add", "update", "setdefault"}


class File:
    """One of a student's files, with the names that each statement defines and reads."""

    def __init__(self, name: str, source: str) -> None:
        self.name = name
        self.outline = Outline(shared_parse(with_runs_as_imports(source)))
        self.body = self.outline.body
        self.imports = cache(partial(imported_paths, file=name))
        self.reads = cache(self._reads)
        self.about = defaultdict(list, {n: list(found) for n, found in self.outline.about.items()})
        self._add_calls_that_change_names()
        outside = (node for node in self.body if not isinstance(node, DEFINITIONS))
        self.stars = [path for node in outside for path in self.imports(node).get("*", [])]

    def definitions(self, name: str, before: float) -> list[ast.stmt]:
        """The statements that have given a name the value that it has before a line."""
        found = [node for node in self.about.get(name, []) if not self.is_main_block(node)]
        # A function may be written above what it needs.
        found = [node for node in found if node.lineno < before] or found
        fresh = [index for index, node in enumerate(found) if _overwrites(node, name)]
        return found[max(fresh, default=0) :]

    def is_function(self, name: str) -> bool:
        """Whether every definition of a name is a `def` in this file."""
        definitions = self.about.get(name, [])
        return bool(definitions) and all(isinstance(node, ast.FunctionDef) for node in definitions)

    def is_main_block(self, node: ast.stmt) -> bool:
        """Whether a statement runs only when its file is run as a program."""
        is_guard = isinstance(node, ast.If) and "__name__" in free_names(node.test)
        return is_guard and not is_notebook(self.name)

    def _reads(self, statement: ast.stmt) -> list[tuple[str, int]]:
        """Each dotted name that a statement reads, with its line. Annotations are skipped."""
        found = []
        pending: list[ast.AST] = [] if isinstance(statement, IMPORTS) else [statement]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.Name | ast.Attribute) and (dotted := dotted_name(node)):
                if isinstance(node, ast.Attribute) or isinstance(node.ctx, ast.Load):
                    found.append((dotted, node.lineno))
                continue
            annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
            pending += [child for child in ast.iter_child_nodes(node) if child not in annotations]
        return sorted(found, key=lambda read: read[1])

    def _add_calls_that_change_names(self) -> None:
        """Record which top-level calls change a global name.

        For example, `train()` defines `model` if that function says `global model`.
        """
        functions = (node for node in self.body if isinstance(node, ast.FunctionDef))
        changes = {node.name: set(_changed_globals(node)) for node in functions}
        changed = set()
        for node in self.body:
            if not isinstance(node, DEFINITIONS):
                for function in free_names(node) & changes.keys():
                    for name in changes[function]:
                        self.about[name].append(node)
                        changed.add(name)
        for name in changed:
            self.about[name].sort(key=lambda node: node.lineno)


def imported_paths(statement: ast.stmt, file: str = "") -> dict[str, list[str]]:
    """For each name that a statement imports, the dotted paths that it may stand for.

    `file` is the name of the statement's file, which only a relative import needs.
    """
    found = defaultdict(list)
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                found[alias.asname or top].append(alias.name if alias.asname else top)
        elif isinstance(node, ast.ImportFrom):
            source = file.split("/")[: -node.level] if node.level else []
            if node.module:
                source.append(node.module)
            for alias in node.names:
                parts = source if alias.name == "*" else [*source, alias.name]
                found[alias.asname or alias.name].append(".".join(parts))
    return dict(found)


def dotted_name(node: ast.expr) -> str:
    """`a.b.c` as text, or nothing for any other kind of expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def lines_of(node: ast.stmt) -> range:
    """The line numbers of a statement, including its decorators."""
    decorators = getattr(node, "decorator_list", [])
    return range(min(part.lineno for part in (node, *decorators)), (node.end_lineno or 0) + 1)


def _overwrites(node: ast.stmt, name: str) -> bool:
    """Whether a statement gives a name a new value without using the old one."""
    if isinstance(node, DEFINITIONS):
        return name.rpartition(".")[2] == node.name
    if isinstance(node, ast.Assign):
        targets = (part for target in node.targets for part in getattr(target, "elts", [target]))
        return name in map(dotted_name, targets) and name not in free_names(node)
    if isinstance(node, ast.AnnAssign) and node.value:
        return name == dotted_name(node.target) and name not in free_names(node)
    return isinstance(node, IMPORTS)


def _changed_globals(function: ast.FunctionDef) -> Iterator[str]:
    """Yield the global names that a function assigns or changes in place."""
    for node in ast.walk(function):
        if isinstance(node, ast.Global):
            yield from node.names
        elif isinstance(node, ast.Subscript | ast.Attribute):
            is_adding = getattr(node, "attr", "") in ADDING
            if is_adding or isinstance(node.ctx, ast.Store):
                yield from free_names(function) & {dotted_name(node.value)}
