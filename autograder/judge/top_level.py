"""Reads which top-level statements of a student's file change which names. Nothing is run."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from autograder.harness.outline import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    Outline,
    free_names,
    is_main_guard,
    parts_of,
    shared_parse,
)

LOOPS = (ast.For, ast.While, ast.comprehension)
SLOW_METHODS = {"fit", "fit_transform", "train", "apply", "sleep"}
SHOWING = {"print", "display"}
# With these, a statement can change what later code finds without naming any variable.
OUTSIDE_STATE = re.compile(r"rand|seed|shuffle|sample|open|save|dump|write|to_csv|setattr|globals")
ON_DISK = re.compile(r"open|write|dump|save|to_csv|to_json|to_pickle|chdir")
DEFINES_ANY_NAME = {"exec", "globals", "setattr"}
INDIRECT = DEFINES_ANY_NAME | {"eval", "vars", "locals", "get_ipython"}


@lru_cache(maxsize=4)  # it is asked for again whenever an item fails
def top_level_of(source: str, is_main: bool) -> "TopLevel":
    return TopLevel(shared_parse(source), is_main)


class TopLevel:
    """The top level of one file. Its `steps` are the statements other than `def` and imports."""

    def __init__(self, body: list[ast.stmt], is_main: bool) -> None:
        self.body = body
        self.definitions: dict[str, list[ast.stmt]] = {}
        for node in body:
            if isinstance(node, DEFINITIONS):
                self.definitions.setdefault(node.name, []).append(node)
        self.modules = set(Outline([node for node in body if isinstance(node, IMPORTS)]).about)
        self.steps = [node for node in body if not isinstance(node, (*DEFINITIONS, *IMPORTS))]
        if not is_main:
            self.steps = [node for node in self.steps if not is_main_guard(node)]
        self.reads = {node: self._with_callees(free_names(node)) for node in self.steps}

    def leftovers(self, wanted: set[str]) -> tuple[list[ast.stmt], bool]:
        """The statements to leave out, and whether they may matter all the same."""
        slow = [node for node in self.steps if self._may_be_slow(node)]
        if not slow:
            return [], False
        changes = self.changes
        needed = self._needed(wanted, self.steps)
        left_out: list[ast.stmt] = []
        missing: set[str] = set()
        for node in self.steps:
            if free_names(node) & DEFINES_ANY_NAME:
                continue
            is_unneeded = not changes[node] & needed and self._has_its_lines_alone(node)
            if is_unneeded and (node in slow or self.reads[node] & missing):
                left_out.append(node)
                missing |= changes[node]
        kept = {name for node in self.steps if node not in left_out for name in changes[node]}
        return left_out, any(self._may_reach(node, kept) for node in left_out)

    def may_change(self, names: set[str], lines: range, left_out: set[int]) -> bool:
        """Whether a statement on these lines may change what these names give.

        `left_out` has the first lines of the statements that do not run.
        """
        used = self._needed(names, [node for node in self.steps if node.lineno < lines.start])
        for node in self.body:
            if node.lineno not in lines or node.lineno in left_out:
                continue
            if node in self.reads:
                may_bind = self.changes[node] & used or INDIRECT & self.reads[node]
                if may_bind or self._may_change_in_place(node, used) or self._uses(node, ON_DISK):
                    return True
            elif set(Outline([node]).about) & (used | {"*"}):  # a definition or an import
                return True
        return False

    def _may_change_in_place(self, node: ast.stmt, used: set[str]) -> bool:
        """Whether a statement, or a function that it calls, may change an object that is in use.

        Reading code cannot show which names stand for one object, so nearly every change counts.
        """
        parts = list(self._code_run_by(node))
        mentioned = self.reads[node] | self.changes[node]
        scopes = [node, *(part for part in parts if isinstance(part, FUNCTIONS))]
        if mentioned & self.variables and any(map(_changes_through_second_name, scopes)):
            return True
        changed = {name for part in parts for name in _changed_in_place(part)}
        changed -= self._separate_object(node, used)
        return bool(changed & mentioned & (self.variables | self.definitions.keys()))

    def _separate_object(self, node: ast.stmt, used: set[str]) -> set[str]:
        """The name `model` in `model.fit(...)`, if no check can get at that object.

        That is so if it is made by the student's own class, from none of the used variables.
        """
        match node:
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name)))):
                makers = [n for n in self.steps if name in self.changes[n] and n is not node]
                if name not in used and makers and all(self._makes_new(n, used) for n in makers):
                    return {name}
        return set()

    def _makes_new(self, node: ast.stmt, used: set[str]) -> bool:
        """Whether a statement is `name = Class(...)`, and the object keeps no used variable."""
        match node:
            case ast.Assign(targets=[ast.Name()], value=ast.Call(func=ast.Name(id=name))):
                is_class = any(type(n) is ast.ClassDef for n in self.definitions.get(name, []))
                values = (p.value for p in self._code_run_by(node) if type(p) is ast.Assign)
                stored = {name for value in values for name in free_names(value)}
                return is_class and not stored & used & self.variables
        return False

    def _uses(self, node: ast.stmt, words: re.Pattern[str]) -> bool:
        """Whether a statement, or a function that it calls, has a name with one of these words."""
        parts = self._code_run_by(node)
        names = {getattr(part, "attr", "") or getattr(part, "id", "") for part in parts}
        return any(words.search(name) for name in names)

    @cached_property
    def variables(self) -> set[str]:
        """The names that the steps bind or change."""
        return set().union(*self.changes.values())

    @cached_property
    def changes(self) -> dict[ast.stmt, set[str]]:
        return {node: self._changes(node) for node in self.steps}

    def _needed(self, wanted: set[str], steps: list[ast.stmt]) -> set[str]:
        """The wanted names, and every name that their values are computed from in these steps."""
        needed, pending = self._with_callees(wanted), list(steps)
        while kept := [node for node in pending if self.changes[node] & needed]:
            needed = needed.union(*(self.reads[node] for node in kept))
            pending = [node for node in pending if node not in kept]
        return needed

    def _with_callees(self, names: frozenset[str] | set[str]) -> set[str]:
        """These names, and all that the functions and classes among them read."""
        found, pending = set(names), list(names)
        while pending:
            for node in self.definitions.get(pending.pop(), []):
                pending += free_names(node) - found
                found |= free_names(node)
        return found

    def _code_run_by(self, node: ast.stmt) -> Iterator[ast.AST]:
        """Every part of a statement, and of the definitions that it uses."""
        callees = (each for name in self.reads[node] for each in self.definitions.get(name, []))
        return (part for whole in (node, *callees) for part in parts_of(whole))

    def _may_be_slow(self, node: ast.stmt) -> bool:
        return any(
            isinstance(part, LOOPS) or getattr(part, "attr", "") in SLOW_METHODS
            for part in self._code_run_by(node)
        )

    def _changes(self, node: ast.stmt) -> set[str]:
        """The names that a statement binds, or is plainly there to change."""
        names = set(Outline([node]).about)
        for part in self._code_run_by(node):
            if isinstance(part, ast.Global):
                names.update(part.names)
        for part in parts_of(node):
            call = part.value if isinstance(part, ast.Expr) else None
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") not in SHOWING:
                is_attribute = isinstance(call.func, ast.Attribute)
                is_own_method = is_attribute and not free_names(call.func) & self.modules
                if not is_own_method and not self._only_shows(node):
                    names.update(arg.id for arg in call.args if isinstance(arg, ast.Name))
        return names - self.modules

    def _only_shows(self, node: ast.stmt) -> bool:
        """Whether it calls the student's functions, and they change none of their arguments."""
        if not isinstance(node, ast.Expr) or free_names(node) & self.modules:
            return False
        parts = list(self._code_run_by(node))
        given = {part.arg for part in parts if isinstance(part, ast.arg)} | self.reads[node]
        for part in parts:
            if isinstance(part, ast.Global) or _changed_in_place(part) & (given - self.modules):
                return False
        return bool(free_names(node) & (self.definitions.keys() | SHOWING))

    def _may_reach(self, node: ast.stmt, kept: set[str]) -> bool:
        """Whether a statement can get at anything that the checks use.

        `kept` are the variables of the statements that do run. Any of them may lead to such a
        value, since one object can have several names.
        """
        if self.reads[node] & kept or self._uses(node, OUTSIDE_STATE):
            return True
        changed = {name for part in self._code_run_by(node) for name in _changed_in_place(part)}
        return bool(changed & (self.definitions.keys() | self.modules | {"cls"}))

    def _has_its_lines_alone(self, node: ast.stmt) -> bool:
        """Whether no other statement shares a line with this one, as in `a = 1; b = 2`."""
        position = self.body.index(node)
        if position > 0 and (self.body[position - 1].end_lineno or 0) >= node.lineno:
            return False
        is_last = position == len(self.body) - 1
        return is_last or self.body[position + 1].lineno > (node.end_lineno or 0)


def _changes_through_second_name(scope: ast.AST) -> bool:
    """Whether a function or a statement changes an object that it has not made itself."""
    changed = {name for part in parts_of(scope) for name in _changed_in_place(part)}
    second_names = {name for part in parts_of(scope) for name in _second_names(part)}
    return bool((changed & second_names) - {"self"})


def _second_names(part: ast.AST) -> set[str]:
    """The names that this binds to an object which is there already, as `for row in rows` does."""
    targets: list[ast.expr] = []
    match part:
        case ast.arg(arg=name):
            return {name}
        case ast.For(target=target) | ast.comprehension(target=target):
            targets = [target]
        case ast.Assign(value=ast.Name() | ast.Attribute() | ast.Subscript()):
            targets = [t for t in part.targets if isinstance(t, ast.Name | ast.Tuple)]
    return {node.id for target in targets for node in parts_of(target) if type(node) is ast.Name}


def _changed_in_place(part: ast.AST) -> frozenset[str]:
    """The names behind `rows[0] = 1`, `rows += more` or `rows.sort()`."""
    match part:
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del())
        ):
            return free_names(part.value)
        case ast.AugAssign(target=ast.Name(id=name)):
            return frozenset([name])
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=receiver))):
            return free_names(receiver)
    return frozenset()
