"""Makes `import ngram` in a check give the module of whichever student is being checked.

The checks are collected once, when there is no student yet. What they import is then a placeholder.
Before a check runs, the names in its module are bound to the student's own objects.
"""

import ast
import dis
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from autograder.harness.checking.deferred import (
    Deferred,
    StudentModule,
    active_collections,
    active_sessions,
)
from autograder.harness.checking.link import Placeholder, resolved
from autograder.harness.protocol.sources import is_code, source_text
from autograder.harness.spec import Spec

if TYPE_CHECKING:
    from autograder.harness.checking.session import Session


class Imports:
    """The stand-ins for one assignment's modules. `stubs` are the handout's files."""

    def __init__(self, spec: Spec, stubs: dict[str, bytes]) -> None:
        files = [
            f for f in (*spec.files, *spec.given) if is_code(f) and not f.startswith("checks/")
        ]
        self.modules: dict[str, StudentModule] = {}
        for file in files:
            self._add(file, stubs.get(file, b""))
        self.effects: list[Deferred] = []  # calls and assignments at the top level of the checks
        self.attributes: list[Deferred] = []  # read there, as in `@patch(..., wraps=words.split)`
        self.is_forgiving = False  # the checks were not written for the kit
        self.bound: Any = None  # the process, and its modules, whose names have all been fetched
        self.placeholders: list[tuple[dict[str, Any], str, Placeholder]] = []

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Put the stand-ins into `sys.modules` for a while."""
        hidden = {name: sys.modules[name] for name in self.modules if name in sys.modules}
        sys.modules.update(self.modules)
        try:
            yield
        finally:
            for name in self.modules:
                sys.modules.pop(name, None)
            sys.modules.update(hidden)

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """A context without the stand-ins, in which the reference can import its own modules."""
        present = {n: m for n, m in self.modules.items() if sys.modules.get(n) is m}
        for name in present:
            del sys.modules[name]
        try:
            yield
        finally:
            sys.modules.update(present)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        active_collections.append(self)
        try:
            with self.installed():
                yield
        finally:
            active_collections.remove(self)

    @contextmanager
    def checking(self, session: "Session") -> Iterator[None]:
        active_sessions.append(session)
        try:
            with self.installed():
                yield
        finally:
            active_sessions.pop()
            self.unbind()

    def find_placeholders(self, modules: list[ModuleType]) -> None:
        """Note which names of the checks' modules stand for something of the student's."""
        self.placeholders = [
            (vars(module), name, value)
            for module in modules
            for name, value in vars(module).items()
            if issubclass(type(value), Placeholder)
        ]

    def is_used_by(self, module: ModuleType, code: CodeType | None) -> bool:
        """Whether a check imports the student's code, in its module or in its own body."""
        if any(namespace is vars(module) for namespace, _, _ in self.placeholders):
            return True
        if not code or self.modules.keys().isdisjoint(code.co_names):
            return False
        steps = dis.get_instructions(code)
        return any(step.opname == "IMPORT_NAME" and step.argval in self.modules for step in steps)

    def bind(self, session: "Session", module: ModuleType) -> None:
        """Give the checks' names their values. One that has none fails where it is used."""
        for effect in self.effects:
            _resolve_if_possible(effect, session)
        for namespace, name, placeholder in self.placeholders:
            if namespace is vars(module) or ".test_" not in namespace["__name__"]:
                value = _resolve_if_possible(placeholder, session)
                if type(placeholder) is Deferred:
                    namespace[name] = value
        # Other files get their values now too, as an import would, before a check changes any.
        loaded = tuple(f"{name}." for name in session.modules)
        if self.bound == (session.stage, loaded):
            return
        self.bound = (session.stage, loaded)
        for attribute in self.attributes:
            if attribute._text.startswith(loaded):
                _resolve_if_possible(attribute, session)

    def unbind(self) -> None:
        """Put the placeholders back into the checks' modules."""
        for namespace, name, placeholder in self.placeholders:
            namespace[name] = placeholder

    def _add(self, file: str, stub: bytes) -> None:
        """Create the stand-ins for one file, and for the packages that contain it."""
        *packages, stem = file.rpartition(".")[0].split("/")
        parts = packages if stem == "__init__" else [*packages, stem]
        for length in range(1, len(parts) + 1):
            name = ".".join(parts[:length])
            module = self.modules.setdefault(name, StudentModule(name))
            vars(module).pop("__doc__", None)
            if length <= len(packages):
                vars(module)["__path__"] = []
            if length > 1:
                vars(self.modules[name.rpartition(".")[0]])[parts[length - 1]] = module
        if parts and file.endswith(".py"):
            vars(self.modules[".".join(parts)])["__all__"] = _Names(stub)


class _Names:
    """What `from ngram import *` brings: the names of the handout's file, found when needed."""

    def __init__(self, stub: bytes) -> None:
        self.stub = stub

    def __getitem__(self, index: int) -> str:
        names = []
        for node in ast.parse(source_text(self.stub)).body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                names.append(node.name)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                stored = (n for n in ast.walk(node) if isinstance(n, ast.Name))
                names += [n.id for n in stored if isinstance(n.ctx, ast.Store)]
        return [name for name in names if not name.startswith("_")][index]


def _resolve_if_possible(placeholder: Placeholder, session: "Session") -> Any:
    """Return the real value, or the placeholder itself if the value cannot be computed."""
    state = session.state
    if not state.verdict:
        with suppress(Exception, SystemExit):
            return resolved(placeholder)
    state.unwritten.clear()
    return placeholder
