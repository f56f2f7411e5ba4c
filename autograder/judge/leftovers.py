"""Finds the top-level statements that no check needs, such as an experiment left in a file.

They are left out, which can save minutes. Reading code cannot show every effect of a statement,
so the judge runs them after all if an item fails and they may have had to do with it.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from autograder.harness.checking.results import ItemResult
from autograder.harness.outline import IMPORTS, Outline, free_names, parse
from autograder.harness.protocol.sources import is_code, is_notebook, source_text

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
LOOPS = (ast.For, ast.While, ast.comprehension)
SLOW_METHODS = {"fit", "fit_transform", "train", "apply", "sleep"}
SIGNS_OF_ABSENCE = {"NameError", "AttributeError", "ImportError", "FileNotFoundError", "KeyError"}
SHOWING = {"print", "display"}
# With these, a statement can change what later code finds without naming any variable.
OUTSIDE_STATE = re.compile(r"rand|seed|shuffle|sample|open|save|dump|write|to_csv|setattr|globals")
# Most files have no line at the margin that calls or repeats something, and need not be parsed.
MAY_RUN = re.compile(
    r"(?m)^(?!def |class |async |from |import |if __name__)(\w.*\(|for |while |with |try|if )"
)


@dataclass
class Leftovers:
    lines: dict[str, list[tuple[int, int]]] = field(default_factory=dict)  # first and last, by file
    may_matter: bool = False  # to a check, in a way that the code does not show


def may_lack_something(result: ItemResult, leftovers: Leftovers) -> bool:
    """Whether a failure may come from the statements that were left out."""
    errors = [problem.error.type if problem.error else "" for problem in result.problems]
    if all(error == "NotImplementedError" for error in errors):
        return False
    return leftovers.may_matter or not SIGNS_OF_ABSENCE.isdisjoint(errors)


def is_better(result: ItemResult, other: ItemResult) -> bool:
    """Whether the run with every statement gave more than the run without some."""
    if result.review:
        return False
    is_found = other.is_unwritten and not result.is_unwritten
    return bool(other.review) or result.share > other.share or is_found


def find_leftovers(files: dict[str, bytes], wanted: dict[str, set[str]]) -> Leftovers:
    """Find what to leave out. `wanted` has the names that checks may ask for, by file."""
    found = Leftovers()
    sources = {name: source_text(data) for name, data in files.items() if is_code(name)}
    for name in wanted.keys() & sources.keys():
        source = sources[name]
        if not MAY_RUN.search(source) and not (is_notebook(name) and "__name__" in source):
            continue
        others = (text for other, text in sources.items() if other != name)
        stem = name.rpartition("/")[2].rpartition(".")[0]
        imported = {word for text in others if stem in text for word in re.findall(r"\w+", text)}
        try:
            file = _File(parse(source), is_notebook(name))
            left_out, may_matter = file.leftovers(wanted[name] | imported)
        except RecursionError:
            continue
        if left_out:
            found.lines[name] = [(node.lineno, node.end_lineno or 0) for node in left_out]
            found.may_matter |= may_matter
    return found


class _File:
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
            self.steps = [node for node in self.steps if not _is_guarded(node)]
        self.reads = {node: self._with_callees(free_names(node)) for node in self.steps}

    def leftovers(self, wanted: set[str]) -> tuple[list[ast.stmt], bool]:
        """The statements to leave out, and whether they may matter all the same."""
        slow = [node for node in self.steps if self._may_be_slow(node)]
        if not slow:
            return [], False
        changes = {node: self._changes(node) for node in self.steps}
        needed = self._needed(wanted, changes)
        left_out: list[ast.stmt] = []
        missing: set[str] = set()
        for node in self.steps:
            is_unneeded = not changes[node] & needed and self._has_its_lines_alone(node)
            if is_unneeded and (node in slow or self.reads[node] & missing):
                left_out.append(node)
                missing |= changes[node]
        variables = needed & set().union(*changes.values())
        return left_out, any(self._may_reach(node, variables) for node in left_out)

    def _needed(self, wanted: set[str], changes: dict[ast.stmt, set[str]]) -> set[str]:
        """The wanted names, and all that the statements which set them read."""
        needed, pending = self._with_callees(wanted), list(self.steps)
        while kept := [node for node in pending if changes[node] & needed]:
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
        return (part for whole in (node, *callees) for part in ast.walk(whole))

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
        for part in ast.walk(node):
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

    def _may_reach(self, node: ast.stmt, variables: set[str]) -> bool:
        """Whether a statement can get at anything that the checks use."""
        parts = list(self._code_run_by(node))
        words = {getattr(part, "attr", "") or getattr(part, "id", "") for part in parts}
        if any(OUTSIDE_STATE.search(word) for word in words):
            return True
        changed = {name for part in parts for name in _changed_in_place(part)}
        if changed & (self.definitions.keys() | self.modules | {"cls"}):
            return True
        return bool(self.reads[node] & variables) and not self._only_shows(node)

    def _has_its_lines_alone(self, node: ast.stmt) -> bool:
        """Whether no other statement shares a line with this one, as in `a = 1; b = 2`."""
        position = self.body.index(node)
        if position > 0 and (self.body[position - 1].end_lineno or 0) >= node.lineno:
            return False
        is_last = position == len(self.body) - 1
        return is_last or self.body[position + 1].lineno > (node.end_lineno or 0)


def _is_guarded(node: ast.stmt) -> bool:
    """Whether a statement is `if __name__ == ...:` with no `else`."""
    return isinstance(node, ast.If) and "__name__" in free_names(node.test) and not node.orelse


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
