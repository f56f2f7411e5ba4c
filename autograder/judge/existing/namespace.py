"""The variables of a notebook's test cells, which run in the judge among the student's names."""

import builtins
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

from autograder.harness.checking.calls import error_behind, marked
from autograder.harness.checking.deferred import current_session
from autograder.harness.checking.link import resolved
from autograder.harness.checking.mirrors import is_subclass
from autograder.harness.checking.proxies import is_dunder
from autograder.harness.checking.results import Failure, Problem
from autograder.harness.checking.session import Session
from autograder.judge.existing.cell_names import Made, Names

PYPLOT = "matplotlib.pyplot"
ABSENT = object()


class Namespace(dict[str, Any]):
    """The globals of the test cells: it holds what they set, and looks up any other name.

    It lasts as long as the student's process.
    """

    names: Names  # as they stand above the test cell that is running
    notebook: Any  # the proxy of the student's variables

    def __init__(self, session: Session, make: Callable[[Made, "Namespace"], None]) -> None:
        super().__init__(__name__="__main__", __builtins__=_Builtins(self))
        self.session = session
        self.link = session.link
        self.make = make
        self.made: dict[str, Made] = {}  # what the judge has made from the teacher's statements
        self.stars: dict[int, dict[str, Any]] = {}
        self.is_making = False
        self.deleted: set[str] = set()
        self.assigned: list[str] = []  # by the present cell
        self.is_shared: Callable[[str], bool] = lambda name: False  # student code must see it now
        self.changed_by_functions: set[str] = set()
        self.fetched: dict[str, Any] = {}  # from the student's notebook, for the present cell
        self.keeps_fetched = False  # no function of the student's can give a name a new value
        self.sent: set[str] = set()

    def move_to(self, names: Names, notebook: Any) -> None:
        """Forget what the cells between two tests have given new values."""
        self.names, self.notebook, self.assigned = names, notebook, []
        self.fetched = {}
        for name in [name for name in dict.keys(self) if not is_dunder(name)]:
            is_current = name in self.made and self.made[name] is names.made.get(name)
            is_replaced = name in names.of_student or (name in names.made and not is_current)
            if is_replaced and name not in names.of_tests:
                dict.__delitem__(self, name)
        self.deleted &= names.of_tests

    def __missing__(self, name: str) -> Any:
        """Look a name up in the teacher's statements, star imports, builtins, then the notebook."""
        names = self.names
        if name in self.deleted or is_dunder(name) or not name.isidentifier():
            raise KeyError(name)
        if (made := names.made.get(name)) and self._make(name, made):
            return dict.__getitem__(self, name)
        if name not in names.of_student and name not in names.of_tests:
            if (value := self._from_star_imports(name)) is not ABSENT:
                return value
            if name in EXTRA_BUILTINS:
                return EXTRA_BUILTINS[name]
            if hasattr(builtins, name):
                return getattr(builtins, name)
        return self._from_student(name)

    def __setitem__(self, name: str, value: Any) -> None:
        value = self._for_student_side(value)
        dict.__setitem__(self, name, value)
        self.deleted.discard(name)
        self.fetched.pop(name, None)
        if self.is_making or not name.isidentifier():  # pytest's own variables have other names
            return
        self.made.pop(name, None)
        self.assigned.append(name)
        if self.is_shared(name):
            self.send(name)
            if name in self.changed_by_functions and name in self.sent:
                dict.__delitem__(self, name)  # so that the test sees what they do to it

    def __delitem__(self, name: str) -> None:
        self.fetched.pop(name, None)
        is_here = dict.pop(self, name, ABSENT) is not ABSENT or name in self.names.made
        if name in self.sent or self.is_shared(name) or not is_here:
            try:
                delattr(self.notebook, name)
                is_here = True
            except AttributeError:
                pass
        if not is_here:
            raise KeyError(name)
        self.sent.discard(name)
        if not hasattr(builtins, name):
            self.deleted.add(name)

    def __contains__(self, name: Any) -> bool:
        if dict.__contains__(self, name) or name in self.fetched:
            return True
        # Whatever reads a traceback asks for `__loader__`, and Dask does so from another thread.
        # Such a question must not go to the student's process.
        return isinstance(name, str) and not is_dunder(name) and name in self.keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> Any:
        """What `dir()` and `globals()` show."""
        own = [name for name in dict.keys(self) if name.isidentifier()]
        theirs = [name for name in dir(self.notebook) if not is_dunder(name)]
        return sorted({*own, *theirs} - self.deleted)

    def get(self, name: str, default: Any = None) -> Any:
        if name not in self:
            return default
        return self[name]

    def send(self, name: str) -> None:
        """Give the student's notebook a variable of the test's."""
        value = dict.__getitem__(self, name)
        if type(value) is not ModuleType:  # the notebook runs the imports of test cells itself
            setattr(self.notebook, name, value)
            self.sent.add(name)

    def _make(self, name: str, made: Made) -> bool:
        """Run the teacher's statement for a name. Return whether the name now has a value."""
        was_making, self.is_making = self.is_making, True
        try:
            with suppress(ImportError):
                self.make(made, self)
        finally:
            self.is_making = was_making
        self.made[name] = made
        return dict.__contains__(self, name)

    def _from_star_imports(self, name: str) -> Any:
        for made in reversed(self.names.star_imports):
            if (found := self.stars.get(id(made.node))) is None:
                found = self.stars[id(made.node)] = {}
                with suppress(ImportError):
                    self.make(made, found)  # type: ignore[arg-type]
            if name in found:
                return self._for_student_side(resolved(found[name]))
        return ABSENT

    def _from_student(self, name: str) -> Any:
        """The value of a name in the student's notebook."""
        if name in self.fetched:
            return self.fetched[name]
        try:
            value = getattr(self.notebook, name)
            if self.keeps_fetched:
                self.fetched[name] = value
            return value
        except AttributeError as missing:
            if hasattr(builtins, name):
                return getattr(builtins, name)
            if name in self.names.of_tests:
                message = f"It needs {name}, which an earlier test could not work out."
                raise Failure(Problem("wrong", message, fingerprint=name)) from None
            exception = NameError(f"name {name!r} is not defined", name=name)
            if error := error_behind(missing):
                raise marked(exception, error, as_local=True) from None
            raise exception from None

    def _for_student_side(self, value: Any) -> Any:
        """Replace pyplot, or a class of a given module, with the one in the student's process."""
        if value is sys.modules.get(PYPLOT, ABSENT):
            return self.session.module(PYPLOT)
        if type(value) is type and f"{value.__module__}.py" in self.session.workspace.spec.given:
            return getattr(self.session.module(value.__module__), value.__name__)
        return value


class _Builtins(dict[str, Any]):
    """Lets the body of a class find names in the `Namespace`.

    Python does not call `__missing__` on the globals of a class body, but does on its builtins.
    """

    def __init__(self, namespace: Namespace) -> None:
        super().__init__((name, value) for name, value in vars(builtins).items() if is_dunder(name))
        self.namespace = namespace

    def __missing__(self, name: str) -> Any:
        return self.namespace[name]


def _no_shell() -> Any:
    raise current_session().refuse("the test uses IPython's shell")


EXTRA_BUILTINS = {
    "display": lambda *values, **options: None,
    "get_ipython": _no_shell,
    "issubclass": is_subclass,
}
