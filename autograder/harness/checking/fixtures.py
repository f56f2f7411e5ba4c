"""The fixtures that the kit gives to checks, and the reuse of wide fixtures for the whole class."""

import inspect
import re
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from autograder.harness.checking import lending
from autograder.harness.checking.deferred import current_session
from autograder.harness.checking.work import Work
from autograder.harness.protocol.randomness import GlobalGenerators
from autograder.harness.protocol.settings import changed_settings
from autograder.harness.spec import UsageError

if TYPE_CHECKING:
    from autograder.harness.checking.bridge import Bridge

CLASS_WIDE_SCOPES = ("module", "package", "session")
USES_REQUEST = {"addfinalizer", "getfixturevalue"}


class BrokenFixture(Exception):
    """Shared set-up failed: the assignment's fault or the machine's, never the student's."""


class SharedFolders:
    """Replaces pytest's `tmp_path_factory` with folders that student code can use too."""

    def getbasetemp(self) -> Path:
        session = current_session()
        session.use_count += 1
        folder = session.workspace.folder / "tmp"
        folder.mkdir(exist_ok=True)
        return folder

    def mktemp(self, basename: str, numbered: bool = True) -> Path:
        base = self.getbasetemp()
        number = sum(1 for _ in base.glob(f"{basename}*")) if numbered else ""
        folder = base / f"{basename}{number}"
        if folder.exists():
            return Path(tempfile.mkdtemp(prefix=basename, dir=base))
        folder.mkdir()
        return folder


class KitFixtures:
    @pytest.fixture(scope="session")
    def work(self) -> Work:
        return Work()

    @pytest.fixture(scope="session")
    def tmp_path_factory(self) -> SharedFolders:
        return SharedFolders()

    @pytest.fixture
    def tmp_path(self, request: pytest.FixtureRequest) -> Iterator[Path]:
        # Not the test's full name, which may hold a hidden check's parameters.
        name = re.sub(r"\W", "_", getattr(request.node, "originalname", "test"))[:30]
        folder = SharedFolders().mktemp(name)
        yield folder
        current_session().workspace.launcher.remove_folder(folder)

    @pytest.fixture
    def tmpdir(self, tmp_path: Path) -> Any:
        import py

        return py.path.local(tmp_path)


def constant_fixtures(values: dict[str, Any]) -> object:
    """A plugin with a fixture for each of these values."""

    def fixture(name: str) -> Any:
        return pytest.fixture(scope="session", name=name)(lambda self: values[name])

    return type("ConstantFixtures", (), {name: fixture(name) for name in values})()


class ClassWideFixtures:
    """A pytest plugin that computes a fixture only once for all students, where it can.

    That holds for a module, package or session fixture that does not use the student's work.
    """

    def __init__(self, bridge: "Bridge") -> None:
        self.bridge = bridge
        self.values: dict[tuple[Any, ...], Any] = {}
        self.names: set[tuple[str, int]] = set()  # the name of each of these, and its value's id
        self.per_student: set[str] = set()  # the names of those that are made for each student
        self.per_check: set[str] = set()  # and of those that are made for each check
        self.is_any_open = False  # one of those may need to be torn down

    @pytest.hookimpl(wrapper=True, specname="pytest_fixture_setup")
    def pytest_fixture_setup_watched(
        self, fixturedef: Any, request: Any
    ) -> Generator[None, Any, Any]:
        """Set a fixture up, and cache its value if it does not use the student's work."""
        if fixturedef.scope == "function":
            self.per_check.add(fixturedef.argname)
            return (yield)
        key = _key(fixturedef, request)
        if key in self.values:
            return (yield)
        session = current_session()
        if not self._may_be_reused(fixturedef):
            self._note_per_student(fixturedef)
            value = yield
            session.keep_shared_values()
            return value
        uses = session.use_count + session.guard.uses
        changes_before = self._changes()
        generators = None if session.seeds_each_check else GlobalGenerators()
        try:
            with self.bridge.without_student():
                value = yield
        except Exception as error:
            if uses == session.use_count + session.guard.uses:
                session.state.fault = _broken(fixturedef.argname, error, session.places.of(error))
            self._note_per_student(fixturedef)
            raise
        is_used_up = issubclass(type(value), lending.STATEFUL)
        has_used_generators = generators is not None and generators.changes()
        # Whatever the fixture has changed is undone for the next student, who needs it too.
        has_effects = value is None or self._changes() - changes_before or has_used_generators
        if uses != session.use_count + session.guard.uses or has_effects or is_used_up:
            self._note_per_student(fixturedef)
            session.keep_shared_values()
        else:
            self.values[key] = value
            self.names.add((fixturedef.argname, id(value)))
            self.bridge.baseline.add_all_in([value])
        return value

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Any:
        """Give pytest the cached value of a fixture, if there is one."""
        if fixturedef.scope == "function":
            return None
        key = _key(fixturedef, request)
        if key not in self.values:
            return None
        fixturedef.cached_result = (self.values[key], fixturedef.cache_key(request), None)
        return self.values[key]

    def holds(self, name: str, value: Any) -> bool:
        """Whether this is the value of a fixture that is computed only once."""
        is_replaced_somewhere = name in self.per_student or name in self.per_check
        return (name, id(value)) in self.names and not is_replaced_somewhere

    def _changes(self) -> set[object]:
        """What the checks have changed so far: their own values, the environment and libraries."""
        watcher = current_session().state.watcher
        return {
            *self.bridge.baseline.changed_data(),
            *self.bridge.environment.changes().items(),
            *((id(patch.owner), patch.name) for patch in watcher.replaced()),
            repr(changed_settings(watcher.wanted_settings)),
        }

    def _may_be_reused(self, fixturedef: Any) -> bool:
        function = fixturedef.func
        code = getattr(function, "__code__", None)
        names = code.co_names if code else ()
        return (
            fixturedef.scope in CLASS_WIDE_SCOPES
            and self.per_student.isdisjoint([fixturedef.argname, *fixturedef.argnames])
            and not inspect.isgeneratorfunction(function)
            and USES_REQUEST.isdisjoint(names)
        )

    def _note_per_student(self, fixturedef: Any) -> None:
        self.per_student.add(fixturedef.argname)
        self.is_any_open = True


def _key(fixturedef: Any, request: Any) -> tuple[Any, ...]:
    """The cache key of a fixture's value: its function, its parameter and its inputs."""
    inputs = (request.getfixturevalue(name) for name in fixturedef.argnames if name != "request")
    return fixturedef.func, id(getattr(request, "param", None)), *map(id, inputs)


def _broken(name: str, error: Exception, place: str) -> Exception:
    if isinstance(error, UsageError):
        return error
    return BrokenFixture(f"The fixture {name} failed ({type(error).__name__}: {error}; {place}).")
