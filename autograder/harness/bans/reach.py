"""Finds all the code that one item uses in a student's files, and the libraries that it calls."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable
from math import inf
from typing import NamedTuple

from autograder.harness.bans.files import File, dotted_name, lines_of
from autograder.harness.outline import DEFINITIONS, IMPORTS, free_names
from autograder.harness.protocol.messages import Frame
from autograder.harness.protocol.sources import is_within
from autograder.harness.spec import Item, Spec

MAX_STEPS = 200_000
ALWAYS_KNOWN = {*dir(builtins), "display", "get_ipython"}
FindFile = Callable[[str], File | None]


class Place(NamedTuple):
    file: str
    line: int


class Reach:
    """Finds the statements that an item needs, leaving out the code of other items.

    `before` is the line of the item's file at which its names are looked at.
    """

    def __init__(self, item: Item, spec: Spec, find_file: FindFile, before: float = inf) -> None:
        self.item = item
        self.spec = spec
        self.find_file = find_file
        others = [other for other in spec.all_items if other is not item]
        self.other_items_names = {(other.file, name) for other in others for name in other.defines}
        self.other_items_names |= {
            (file, name.partition(".")[0]) for file, name in self.other_items_names
        }
        self.lines: dict[str, set[int]] = defaultdict(set)  # by file
        self.library_uses: list[tuple[str, Place]] = []  # with the dotted path of what is used
        self.seen: set[tuple[object, ...]] = set()
        self.pending: list[tuple[File, ast.stmt, float]] = []
        if file := find_file(item.file):
            self._start(file, before)
        while self.pending:
            self._read(*self.pending.pop())

    def holds(self, frame: Frame) -> bool:
        """Whether the item needs the line that a frame is running."""
        return frame.line in self.lines[frame.file]

    def _start(self, file: File, before: float) -> None:
        for name in self.item.defines:
            definitions = file.definitions(name, before)
            self._follow_definitions(file, name, "", before, None)
            if not definitions:  # it is inherited, or comes from `import *`
                self._follow_stars(file, name, Place(file.name, 0))
        if not self.item.defines:
            self._add_program(file)

    def _add_program(self, file: File) -> None:
        """Add all of a script, and the top-level code of the student's modules that it imports."""
        is_script = file.name == self.item.file
        for node in file.body:
            if isinstance(node, DEFINITIONS):
                if is_script and (file.name, node.name) not in self.other_items_names:
                    self._add(file, node, inf)
            elif is_script or not file.is_main_block(node):
                self._add(file, node, inf)
                for paths in file.imports(node).values():
                    for path in paths:
                        self._add_helper_module(path)

    def _add_helper_module(self, path: str) -> None:
        """Add an imported module, if the student has created it."""
        found = self._own_module(path)
        if not found:
            return
        helper, _ = found
        is_handed_out = helper.name in (*self.spec.files, *self.spec.given)
        if not is_handed_out and self._is_new(helper):
            self._add_program(helper)

    def _add(self, file: File, node: ast.stmt, before: float) -> None:
        # A definition reads its names when it is called, and other statements where they stand.
        if not isinstance(node, DEFINITIONS) and node not in file.outline.owner:
            before = node.lineno
        if self._is_new(node, before):
            self.lines[file.name].update(lines_of(node))
            self.pending.append((file, node, before))

    def _read(self, file: File, node: ast.stmt, before: float) -> None:
        """Follow every name and import that a statement uses."""
        imports, owner = file.imports(node), file.outline.owner.get(node)
        for dotted, line in file.reads(node):
            head, dot, rest = dotted.partition(".")
            place = Place(file.name, line)
            if head in imports:
                for path in imports[head]:
                    self._follow_path(path + dot + rest, place)
            elif owner and head in ("self", "cls", owner) and rest:
                self._follow_name(file, f"{owner}.{rest.partition('.')[0]}", "", before, place)
            elif head in free_names(node):
                self._follow_name(file, head, dot + rest, before, place)
        for call in ast.walk(node):
            if isinstance(call, ast.Call) and call.args and (module := _imported_by_call(call)):
                self._follow_path(module, Place(file.name, call.lineno))

    def _follow_name(self, file: File, name: str, rest: str, before: float, place: Place) -> None:
        """Follow a name of a file. `rest` holds the attributes that are read from it."""
        if (file.name, name) in self.other_items_names:
            return
        if not self._is_new(file, name, rest, before, place):
            return
        if name in file.about:
            self._follow_definitions(file, name, rest, before, place)
        elif name not in ALWAYS_KNOWN and "." not in name:
            self._follow_stars(file, name + rest, place)

    def _follow_definitions(
        self, file: File, name: str, rest: str, before: float, place: Place | None
    ) -> None:
        for node in file.definitions(name, before):
            if self._is_in_other_items_method(file, node):
                continue
            paths = [] if isinstance(node, DEFINITIONS) else file.imports(node).get(name, [])
            for path in paths:
                self._follow_path(path + rest, place or Place(file.name, node.lineno))
            if isinstance(node, IMPORTS):
                self.lines[file.name].update(lines_of(node))
            else:
                self._add(file, node, before)

    def _follow_stars(self, file: File, dotted: str, place: Place) -> None:
        """Follow a name that `from module import *` may have brought."""
        for module in file.stars:
            is_banned = any(is_within(module, name) for name in self.spec.banned_in(self.item))
            # With several `import *`, only running the code shows where the name comes from.
            if not is_banned or len(file.stars) == 1:
                self._follow_path(f"{module}.{dotted}", place)

    def _follow_path(self, path: str, place: Place) -> None:
        """Follow what an import stands for, into the student's modules or to a library."""
        if not (found := self._own_module(path)):
            self.library_uses.append((path, place))
            return
        file, dotted = found
        if file.name in self.spec.given:
            return
        name, dot, rest = dotted.partition(".")
        if name:
            self._follow_name(file, name, dot + rest, inf, place)
        elif self._is_new(file, "whole"):  # the module itself is passed around
            for name in list(file.about):
                self._follow_name(file, name, "", inf, place)

    def _own_module(self, path: str) -> tuple[File, str] | None:
        """Split a dotted path into the student's file that it names and the remaining names."""
        parts = path.split(".")
        for length in range(min(len(parts), 20), 0, -1):
            stem = "/".join(parts[:length])
            for ending in (".py", "/__init__.py", ".ipynb"):
                if file := self.find_file(stem + ending):
                    return file, ".".join(parts[length:])
        return None

    def _is_in_other_items_method(self, file: File, node: ast.stmt) -> bool:
        if node not in file.outline.owner:
            return False
        members = (
            name for in_file, name in self.other_items_names if in_file == file.name and "." in name
        )
        methods = (method for name in members for method in file.about.get(name, []))
        return any(node.lineno in lines_of(method) for method in methods)

    def _is_new(self, *step: object) -> bool:
        """Record a step of the search. Return False if it was recorded before."""
        if len(self.seen) > MAX_STEPS:
            raise RecursionError("the code is too complex to be searched")
        is_new = step not in self.seen
        self.seen.add(step)
        return is_new


def _imported_by_call(call: ast.Call) -> str:
    """The module in `__import__("name")` or `import_module("name")`."""
    first = call.args[0]
    is_import = dotted_name(call.func).endswith(("__import__", "import_module"))
    return str(first.value) if is_import and isinstance(first, ast.Constant) else ""
