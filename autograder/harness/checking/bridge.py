"""The pytest plugin that connects checks with a student's code, for graders and students."""

import inspect
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from autograder.harness.checking import guard, subprocesses, tools
from autograder.harness.checking.baseline import Baseline
from autograder.harness.checking.deferred import current_session
from autograder.harness.checking.environment import Environment
from autograder.harness.checking.fixtures import ClassWideFixtures, KitFixtures, SharedFolders
from autograder.harness.checking.imports import Imports
from autograder.harness.checking.link import Placeholder, resolved
from autograder.harness.checking.mirrors import is_subclass
from autograder.harness.checking.own_time import own_time_limit, set_timer
from autograder.harness.checking.places import Places
from autograder.harness.checking.results import Failure, Problem
from autograder.harness.checking.session import Session
from autograder.harness.checking.showing import show
from autograder.harness.checking.state import CheckState
from autograder.harness.checking.surroundings import Watcher
from autograder.harness.checking.verdicts import Comparison, problem_of
from autograder.harness.protocol.patching import Patch, swapped
from autograder.harness.protocol.randomness import seed_all
from autograder.harness.spec import Item, Spec

LOG_TOOLS = {"caplog", "assertLogs", "assertNoLogs"}
# Code with none of these words neither seeds the global random generators nor draws from them.
RANDOMNESS = re.compile(
    rb"seed|[gs]et_?state|\brandom\b(?!\.default_rng)|\.sample\(|\.rvs\(|sklearn|torch"
)
MARKS = [
    "item(id): the rubric item that a check belongs to",
    "weight(number): how much a check counts within its item; 1 by default",
]
_as_local = pytest.StashKey[bool]()


class Bridge:
    """A pytest plugin that runs each check against the current student's code."""

    def __init__(self, spec: Spec, places: Places, stubs: dict[str, bytes]) -> None:
        self.spec = spec
        self.places = places
        self.imports = Imports(spec, stubs)
        self.class_wide = ClassWideFixtures(self)
        self.baseline = Baseline(places)
        self.environment = Environment()
        self.comparison: Comparison | None = None
        self.shares_generators = _uses_global_generators(places)
        self.around_check: Callable[[Session], AbstractContextManager[None]] = _nothing_more

    def pytest_configure(self, config: pytest.Config) -> None:
        for line in MARKS:
            config.addinivalue_line("markers", line)
        config.pluginmanager.register(KitFixtures())
        config.pluginmanager.register(self.class_wide)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: Any) -> list[Any] | None:
        """Keep pytest from collecting a student's function whose name begins with `test`."""
        return [] if issubclass(type(obj), Placeholder) else None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Record the checks' imports of student code, and their values before any check runs."""
        modules = set(self.baseline.new_modules().values())
        modules |= {node.module for node in session.items if isinstance(node, pytest.Function)}
        plugins = session.config.pluginmanager.get_plugins()
        modules |= set(filter(self.baseline.is_check_module, plugins))
        ordered = sorted(modules, key=lambda module: str(module.__file__))
        self.imports.find_placeholders(ordered)
        for module in ordered:
            vars(module).setdefault("issubclass", is_subclass)
        self.baseline.add_modules(ordered)
        self.environment.note_imports()
        for node in session.items:
            if isinstance(node, pytest.Function):
                is_imported = self.imports.is_used_by(node.module, _code_of(node))
                node.stash[_as_local] = is_imported or "work" not in node.fixturenames
                if callspec := getattr(node, "callspec", None):
                    self.baseline.add_all_in(callspec.params.values())

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        """Give parameters their values for this student, and run an `async` check to its end."""
        arguments = pyfuncitem.funcargs
        for name, value in arguments.items():
            if issubclass(type(value), Placeholder) and not isinstance(value, ModuleType):
                arguments[name] = resolved(value)
        if not inspect.iscoroutinefunction(function := pyfuncitem.obj):
            return None
        import asyncio

        names = inspect.signature(function).parameters
        asyncio.run(function(**{name: arguments[name] for name in names if name in arguments}))
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> list[str]:
        """Remember the two sides of a failed comparison, and describe them briefly."""
        self.comparison = Comparison(op, left, right)
        return [f"{show(left, 300)} {op} {show(right, 300)}"]

    def is_as_local(self, node: pytest.Item) -> bool:
        """Whether a check is plain pytest, rather than written for the `work` fixture alone."""
        return node.stash.get(_as_local, True)

    def problem(self, exception: BaseException | None) -> Problem | None:
        """What has gone wrong in the running check, if it ends with this exception or with none."""
        comparison, self.comparison = self.comparison, None
        return problem_of(current_session(), exception, comparison)

    @contextmanager
    def checking(
        self, node: pytest.Item, item: Item, session: Session, hide_debug: bool
    ) -> Iterator[CheckState]:
        """The context in which pytest sets up, runs and tears down one check."""
        as_local = self.is_as_local(node)
        self.comparison = None
        if as_local:
            self.baseline.is_touched = True
        is_seed_due = session.seeds_each_check or session.link is None
        if as_local and is_seed_due and not session.workspace.launcher.is_students_kernel:
            _seed_judge()
        self.environment.start()
        watcher = Watcher(self.environment, wants_logs=as_local and _wants_logs(node))
        state = CheckState(self.spec, item, as_local, hide_debug or not as_local, watcher)
        state.shares_generators = as_local and self.shares_generators
        session.begin(state)
        try:
            with (
                self.imports.checking(session),
                # As under pytest, warnings are issued but not printed.
                warnings.catch_warnings(record=True, action="always"),
                own_time_limit(session),
                watcher,
                self._shared_environment(session, node) if as_local else nullcontext(),
                self.around_check(session),
                watcher.carrying(session.lasting_patches),
            ):
                yield state
        finally:
            session.finish()
        if session.link and session.link.lent:
            self.baseline.is_touched = True
        if state.fault:
            raise state.fault

    @contextmanager
    def without_student(self) -> Iterator[None]:
        """Disconnect the student's code while a fixture for the whole class is computed.

        Any use of the student's code is then noticed.
        """
        bound = [(names, name, names[name]) for names, name, _ in self.imports.placeholders]
        self.imports.unbind()
        seconds = set_timer(0)
        try:
            yield
        finally:
            set_timer(seconds)
            for names, name, value in bound:
                names[name] = value

    @contextmanager
    def outside_the_check(self) -> Iterator[None]:
        """Let the reference load in the middle of a check, and import its own modules."""
        with self.imports.lifted(), guard.lifted(), self.environment.lifted():
            yield

    @contextmanager
    def _shared_environment(self, session: Session, node: Any) -> Iterator[None]:
        """Let the check see what it would if the student's code ran in its own process."""
        with ExitStack() as stack:
            self._share_environment(stack, session, node)
            yield

    def _share_environment(self, stack: ExitStack, session: Session, node: Any) -> None:
        """Set up the student's folder, names and subprocesses for a check. `stack` undoes it."""
        if session.needs_reset:
            return  # fixtures are being torn down after the process has ended
        if session.link is None:
            try:
                session.request("nothing", ())  # the process writes the student's files
            except Failure:
                return
        # A relative entry would let a file that the student has written be imported here.
        stack.enter_context(
            swapped(
                [
                    Patch(sys, "path", [os.path.abspath(entry) for entry in sys.path]),
                    Patch(sys, "argv", list(sys.argv)),  # a check may change it in place
                    Patch(tempfile, "tempdir", str(SharedFolders().getbasetemp())),
                ]
            )
        )
        stack.callback(os.chdir, os.getcwd())
        if (folder := session.workspace.folder / "work").is_dir():
            os.chdir(folder)
        stack.enter_context(subprocesses.redirected(session))
        stack.enter_context(tools.redirected(session))
        session.state.watcher.watch_everything()
        self.imports.bind(session, node.module)
        session.transcript.last = None
        stack.enter_context(_in_lasting_folder(session))
        stack.enter_context(session.guard.watching())


def _nothing_more(session: Session) -> AbstractContextManager[None]:
    return nullcontext()


@contextmanager
def _in_lasting_folder(session: Session) -> Iterator[None]:
    """Go to the folder where the last check has stayed, as it may after `setUpClass`."""
    if os.path.isdir(session.lasting_folder):
        os.chdir(session.lasting_folder)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):  # the check has removed that folder
            session.lasting_folder = os.getcwd()


def _uses_global_generators(places: Places) -> bool:
    """Whether the checks may seed or draw from the global random generators.

    Only then are those kept in step with the student's, which costs more than a call itself.
    """
    files = (path for folder in places.folders for path in Path(folder).rglob("*.py"))
    return any(RANDOMNESS.search(path.read_bytes()) for path in files)


def _code_of(node: pytest.Item) -> Any:
    """The code object of a check's function, or None if it has none."""
    function = getattr(node, "function", None)
    if function is None:
        return None
    return getattr(inspect.unwrap(function), "__code__", None)


def _wants_logs(node: pytest.Item) -> bool:
    """Whether a check looks at log records."""
    code = _code_of(node)
    names = list(getattr(node, "fixturenames", ()))
    if code:
        names += code.co_names
    return not LOG_TOOLS.isdisjoint(names)


def _seed_judge() -> None:
    """Seed the judge's random generators, so that both processes start in the same state."""
    if "numpy" in sys.modules:
        import numpy.random  # noqa: F401
    seed_all()
