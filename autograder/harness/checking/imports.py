"""Makes `import ngram` in a check give the module of whichever student is being checked.

The checks are collected once, when there is no student yet. What they import is then a placeholder.
Before a check runs, the names in its module are bound to the student's own objects.
"""

import ast
import dis
import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from autograder.harness.checking.link import Placeholder, resolved
from autograder.harness.checking.proxies import FETCHED_DUNDERS, is_dunder
from autograder.harness.protocol.classes import ARITHMETIC, ORDERINGS, SPECIAL_METHODS
from autograder.harness.protocol.sources import is_code, source_text
from autograder.harness.spec import Spec, UsageError

if TYPE_CHECKING:
    from autograder.harness.checking.session import Session

TOO_EARLY = (
    "The checks are collected once for the whole class, so the student's code cannot be {} here. "
    "Move this into a test or a fixture."
)
BUILT_IN_FORMS: dict[str, Callable[..., Any]] = {
    "__bool__": bool,
    "__iter__": iter,
    "__contains__": operator.contains,
    **{f"__{op}__": getattr(operator, op) for op in ("add", "sub", "mul", "truediv")},
    **{name: getattr(operator, name) for name in ORDERINGS},
}
_sessions: list["Session"] = []  # the one of the check that is running
_collecting: list["Imports"] = []


def current_session() -> "Session":
    if not _sessions:
        raise UsageError(TOO_EARLY.format("run"))
    return _sessions[-1]


class Deferred(Placeholder):
    """Placeholder for a value that a check imports or computes from the student's module.

    Checks are collected before any student is known, so the value is computed later.
    """

    __slots__ = ("_compute", "_text", "_known")

    def __init__(self, compute: Callable[[], Any], text: str) -> None:
        object.__setattr__(self, "_compute", compute)
        object.__setattr__(self, "_text", text)
        object.__setattr__(self, "_known", (None, None))

    def __resolved__(self) -> Any:
        """Its value, computed once in each of the student's processes."""
        session = current_session()
        session.use_count += 1
        stage, value = self._known
        if stage is not session.stage:
            value = self._compute()
            session.keep_shared_values()
            object.__setattr__(self, "_known", (session.stage, value))
        return value

    def __getattr__(self, name: str) -> Any:
        if _sessions:
            return getattr(resolved(self), name)
        if name == "__name__":  # pytest names a parametrised case after it
            return self._text.rpartition(".")[2]
        if is_dunder(name) or name.startswith(("_pytest", "pytest")):  # pytest looks for these
            raise AttributeError(name)
        return _later_attribute(self, name, self._text)

    def __setattr__(self, name: str, value: Any) -> None:
        _now_or_later(lambda: setattr(resolved(self), name, value), self._text)

    def __delattr__(self, name: str) -> None:
        delattr(resolved(self), name)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _now_or_later(lambda: resolved(self)(*args, **kwargs), f"{self._text}(...)")

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, resolved(self))

    def __mro_entries__(self, bases: tuple[Any, ...]) -> Any:
        if any(imports.is_forgiving for imports in _collecting):
            return (type("Unavailable", (_Unavailable,), {}),)
        raise UsageError(
            "A check cannot subclass the student's class. "
            "Define the subclass in a function that is marked with @in_sandbox."
        )

    def __eq__(self, other: object) -> Any:
        return resolved(self) == resolved(other) if _sessions else self is other

    def __hash__(self) -> int:
        return hash(resolved(self)) if _sessions else id(self)

    def __repr__(self) -> str:
        return repr(resolved(self)) if _sessions else self._text


class _Unavailable:
    """Replaces the student's class as a base class. Only tests that use the subclass fail."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        raise current_session().refuse("the test subclasses the student's class")


def _later_attribute(owner: Placeholder, name: str, owner_text: str) -> Deferred:
    """An attribute that is read during collection, and so later for each student."""
    deferred = Deferred(lambda: getattr(resolved(owner), name), f"{owner_text}.{name}")
    if name != "_mock_name":  # pytest asks everything for this one
        for imports in _collecting:
            imports.attributes.append(deferred)
    return deferred


def _now_or_later(compute: Callable[[], Any], text: str) -> Any:
    """Run a call or an assignment now or, during collection, later for each student."""
    if _sessions:
        return compute()
    deferred = Deferred(compute, text)
    for imports in _collecting:
        imports.effects.append(deferred)
    return deferred


def _forwarding(name: str) -> Callable[..., Any]:
    """Make a special method for `Deferred` that passes the operation on to the real value."""

    def compute(target: Any, *args: Any) -> Any:
        value = resolved(target)
        if name in BUILT_IN_FORMS:  # these work on objects that lack the method itself
            return BUILT_IN_FORMS[name](value, *map(resolved, args))
        if not hasattr(type(value), name):
            if name in ARITHMETIC | ORDERINGS:
                return NotImplemented
            raise TypeError(f"'{type(value).__name__}' object has no {name}")
        return getattr(type(value), name)(value, *map(resolved, args))

    def special(target: Any, *args: Any) -> Any:
        if _sessions:
            return compute(target, *args)
        if name in ARITHMETIC or name in ("__getitem__", "__setitem__", "__neg__"):
            return _now_or_later(lambda: compute(target, *args), f"{target!r}...")
        raise UsageError(TOO_EARLY.format("looked into"))

    return special


for _name in SPECIAL_METHODS - vars(Deferred).keys() - {"__ne__", "__array__", "__await__"}:
    setattr(Deferred, _name, _forwarding(_name))


class StudentModule(ModuleType, Placeholder):
    """What a check gets from `import ngram`."""

    def __resolved__(self) -> Any:
        return current_session().module(self.__name__)

    def __getattr__(self, name: str) -> Any:
        if name == "__file__" and _sessions:
            # The judge's own idea of it. A path from student code could lead anywhere.
            file = self.__name__.replace(".", "/") + ".py"
            return str(current_session().workspace.folder / "work" / file)
        if is_dunder(name) and not (_sessions and name in FETCHED_DUNDERS):
            raise AttributeError(name)
        if _sessions:
            return getattr(resolved(self), name)
        if name.startswith(("_pytest", "pytest")):
            raise AttributeError(name)
        return _later_attribute(self, name, self.__name__)

    def __setattr__(self, name: str, value: Any) -> None:
        _now_or_later(lambda: setattr(resolved(self), name, value), self.__name__)

    def __delattr__(self, name: str) -> None:
        delattr(resolved(self), name)

    def __dir__(self) -> list[str]:
        return dir(resolved(self)) if _sessions else []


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
        _collecting.append(self)
        try:
            with self.installed():
                yield
        finally:
            _collecting.remove(self)

    @contextmanager
    def checking(self, session: "Session") -> Iterator[None]:
        _sessions.append(session)
        try:
            with self.installed():
                yield
        finally:
            _sessions.pop()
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
