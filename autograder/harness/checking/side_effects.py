"""Finds out from a student's source whether a call may depend on the calls before it.

It goes by names alone, so it may suspect too much. That only makes "Try it" longer.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from autograder.harness.outline import parts_of, shared_parse
from autograder.harness.protocol.sources import source_text

CHANGING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem"),
    *("popleft", "remove", "reverse", "setdefault", "sort", "subtract", "update"),
}
ARRAY_LIBRARIES = ("np", "numpy", "torch")  # `np.append` and the like change nothing
GENERATORS = ("Random", "RandomState", "default_rng")
# The layers of `torch.nn` start with random weights.
DRAWING = {"random", "rand", "randn", "randint", "randperm", "multinomial", "nn"}
WRITING = {".write", ".writelines", ".write_text", ".write_bytes", ".dump", ".save", ".to_csv"}
READING = {"open", ".open", ".read_text", ".read_bytes", ".read_csv", ".load", ".loadtxt"}
COLLECTIONS = (ast.List, ast.Dict, ast.Set, ast.Call, ast.ListComp, ast.DictComp, ast.SetComp)
Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass
class Effects:
    """What the functions in a student's files use and change."""

    # The names in each function, and behind each import. An attribute's name begins with a dot.
    uses: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    kept: set[str] = field(default_factory=set)  # the names whose values outlast a call
    variables: set[str] = field(default_factory=set)  # set at the top level, maybe from files
    packages: set[str] = field(default_factory=set)  # imported at the top level

    def reached_from(self, names: Iterable[str]) -> set[str]:
        """All the names that these functions and classes use, directly or not."""
        reached, pending = set(), list(names)
        while pending:
            if (name := pending.pop()) not in reached:
                reached.add(name)
                pending += self.uses.get(name, ())
        return reached


@lru_cache(maxsize=2)  # every failed check of a submission asks
def effects_of(files: tuple[bytes, ...]) -> Effects:
    effects = Effects()
    for data in files:
        try:
            body = shared_parse(source_text(data))
        except RecursionError:
            continue
        for statement in body:
            _read_statement(statement, effects)
    return effects


def _read_statement(statement: ast.stmt, effects: Effects) -> None:
    if isinstance(statement, Function):
        _read_function(statement, set(), effects)
    elif isinstance(statement, ast.Import):
        for name in statement.names:
            effects.uses[name.asname or name.name] |= {*name.name.split(".")}
            effects.packages.add(name.name.partition(".")[0])
    elif isinstance(statement, ast.ImportFrom):
        effects.packages.add((statement.module or "").partition(".")[0])
        for name in statement.names:
            effects.uses[name.asname or name.name] |= {*(statement.module or "").split(".")}
    elif isinstance(statement, ast.ClassDef):
        assigned = (s for s in statement.body if isinstance(s, ast.Assign | ast.AnnAssign))
        shared = {n.id for s in assigned if isinstance(s.value, COLLECTIONS) for n in _bound_in(s)}
        for method in statement.body:
            if isinstance(method, Function):
                _read_function(method, shared, effects)
                effects.uses[f".{method.name}"].add(method.name)
                if method.name.startswith("__") or method.name == "forward":
                    effects.uses[statement.name].add(method.name)
    else:
        effects.variables.update(name.id for name in _bound_in(statement))


def _read_function(function: Function, of_class: set[str], effects: Effects) -> None:
    """Record the names that a function uses, and those whose values it changes for later calls.

    `of_class` are the attributes that all objects of a method's class have in common.
    """
    # Its decorators, annotations and defaults are not run by a call.
    heading = [function.args, *function.decorator_list, function.returns]
    not_run = {n for part in heading if part for n in parts_of(part) if type(n) is not ast.arg}
    nodes = _without_seeded_generators([n for n in parts_of(function) if n not in not_run])
    names = [node for node in nodes if type(node) is ast.Name]
    declared = {name for node in nodes if type(node) is ast.Global for name in node.names}
    own = {name.id for name in names if type(name.ctx) is ast.Store}
    own |= {node.arg for node in nodes if type(node) is ast.arg}
    uses = effects.uses[function.name]
    uses |= ({name.id for name in names} - own) | declared
    for node in nodes:
        if type(node) is ast.Attribute:
            uses.add(f".{node.attr}")
            # `text.split` is no call of the student's own `split`, but `tools.split` may be.
            if (path := _path_of(node)) and path[0] not in own:
                uses.add(node.attr)
    uses |= {node.id for node in function.args.defaults if type(node) is ast.Name}
    defaults = _with_mutable_default(function.args)
    effects.kept |= declared
    for changed in _changed_in(nodes, defaults):
        path = _path_of(changed)
        if not path:
            continue
        if path[0] in defaults:
            lasting = f"{function.name}({path[0]})"
            effects.kept.add(lasting)
            uses.add(lasting)
        elif path[0] not in own:
            effects.kept.add(path[0])
        elif len(path) > 1 and (path[1] in of_class or path[0] == "cls"):
            effects.kept.add(f".{path[1]}")


def _without_seeded_generators(nodes: list[ast.AST]) -> list[ast.AST]:
    """Leave out the names in `np.random.default_rng(seed)`, which always draws the same numbers."""
    calls = (node for node in nodes if type(node) is ast.Call and node.args)
    definitions = (call.func for call in calls if getattr(call.func, "attr", "") in GENERATORS)
    names = {node for maker in definitions for node in parts_of(maker)}
    return [node for node in nodes if node not in names] if names else nodes


def _changed_in(nodes: list[ast.AST], defaults: set[str]) -> Iterator[ast.expr]:
    """The expressions whose values are changed in place, or stored where they may be."""
    for node in nodes:
        if type(node) is ast.Subscript or type(node) is ast.Attribute:
            if type(node.ctx) is not ast.Load:
                yield node
        elif type(node) is ast.Expr or type(node) is ast.Assign or type(node) is ast.Return:
            value = node.value
            if type(value) is ast.Name and value.id in defaults:
                yield value
        elif type(node) is ast.AugAssign:
            yield node.target
        elif type(node) is ast.Call and type(node.func) is ast.Attribute:
            method = node.func
            is_of_a_library = type(method.value) is ast.Name and method.value.id in ARRAY_LIBRARIES
            if method.attr in CHANGING_METHODS and not is_of_a_library:
                yield method.value


def _path_of(node: ast.expr) -> list[str]:
    """`a.b[0].c` gives a, b and c. An expression that does not begin with a name gives nothing."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute | ast.Subscript):
        if isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
        node = node.value
    return [node.id, *attributes] if isinstance(node, ast.Name) else []


def _with_mutable_default(arguments: ast.arguments) -> set[str]:
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs = [
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    return {argument.arg for argument, default in pairs if isinstance(default, COLLECTIONS)}


def _bound_in(statement: ast.stmt) -> Iterator[ast.Name]:
    names = (node for node in parts_of(statement) if isinstance(node, ast.Name))
    return (name for name in names if isinstance(name.ctx, ast.Store))
