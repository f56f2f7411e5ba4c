"""The checks of one assignment: collected once by pytest, and run by it for any student."""

import io
import threading
import unittest
import weakref
from collections.abc import Generator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from autograder.harness.checking.bridge import Bridge
from autograder.harness.checking.calls import error_behind
from autograder.harness.checking.checks import Check, as_checks
from autograder.harness.checking.collection import Collection, PytestThread
from autograder.harness.checking.deferred import current_session
from autograder.harness.checking.direct_calls import DirectCalls
from autograder.harness.checking.fixtures import constant_fixtures
from autograder.harness.checking.places import Places
from autograder.harness.checking.results import Problem
from autograder.harness.checking.session import Session
from autograder.harness.checking.state import StudentAnswer
from autograder.harness.protocol.messages import MAX_CHATTER
from autograder.harness.spec import Spec, UsageError

running = threading.RLock()  # a check changes the whole process: its folder, stdout and modules


@dataclass
class Verdict:
    """How one run of a check ended."""

    problem: Problem | None = None
    is_skipped: bool = False  # or expected to fail: it counts neither way
    credit: float | None = None  # the share that it has awarded itself
    seconds: float = 0  # of student code
    has_debug: bool = False  # other items' functions printed something that the check could see
    answers: set[StudentAnswer] = field(default_factory=set)
    used_names: set[str] = field(default_factory=set)


class Suite:
    """Collects the checks of one assignment, and runs them.

    `provided` are the values of the fixtures that only hidden checks have.
    """

    def __init__(
        self, spec: Spec, public: Path, hidden: Path | None = None, **provided: Any
    ) -> None:
        public = public.resolve()
        hidden = hidden.resolve() if hidden and hidden.is_dir() else None
        self.spec = spec
        self.folders = [public, hidden] if hidden else [public]
        self.provided = provided
        self.places = Places(public, hidden)
        self.checks: dict[str, list[Check]] = {item.id: [] for item in spec.automatic}
        for check in self._collect():
            self.checks[check.item.id].append(check)
        self.last: Check | None = None
        self.expected: Check | None = None  # the check that pytest has been told comes next

    def run(
        self,
        check: Check,
        session: Session,
        following: Check | None = None,
        hide_debug: bool = False,
    ) -> Verdict:
        """Run a check. Fixtures that it shares with the `following` one stay set up."""
        self.printed = Tail()
        with running, redirect_stdout(self.printed), redirect_stderr(self.printed):
            if session.needs_reset:
                session.reset()
            if self.is_used_up:
                self._collect_again()
            self._leave_for(check, session)
            session.before_reset = lambda: self._before_process_ends(session)
            session.after_reset = lambda: self._after_process_ends(session)
            is_direct = check.node in self.direct_calls.arguments  # then no fixture is set up
            if not is_direct:
                self.last, self.expected = check, following
                _forget_last_run(check.node)
            verdict = self.recorder.verdict = Verdict()
            with self.bridge.checking(check.node, check.item, session, hide_debug) as state:
                nextitem = following.node if following else self.root
                check.node.ihook.pytest_runtest_protocol(item=check.node, nextitem=nextitem)
            if is_direct:
                self._leave_for(following, session)
        verdict.seconds, verdict.answers = state.budget.used, state.answers
        verdict.used_names, verdict.credit = state.used_names, state.credit
        verdict.has_debug = state.output.has_debug and not state.hide_debug
        return verdict

    def close(self) -> None:
        self.closer()

    def _collect(self) -> list[Check]:
        paths = {name: self.folders[0].parent / name for name in self.spec.files}
        stubs = {name: path.read_bytes() for name, path in paths.items() if path.exists()}
        self.bridge = Bridge(self.spec, self.places, stubs)
        self.recorder = Recorder(self.bridge)
        self.direct_calls = DirectCalls(self.bridge.class_wide)
        plugins = [constant_fixtures(self.provided), self.recorder, self.direct_calls]
        collection = self._collection(plugins)
        with running:
            nodes = collection.open()
        self.closer = weakref.finalize(self, collection.close)
        self.root = collection.session
        self.is_used_up = False
        return self._checks_of(nodes)

    def _collection(self, plugins: list[object]) -> PytestThread:
        return Collection(self.folders, self.bridge, plugins)

    def _checks_of(self, nodes: list[pytest.Item]) -> list[Check]:
        checks = as_checks(nodes, self.spec, self.folders)
        self.dropped_ids = [check.id for check in checks if check.item.dropped]
        return [check for check in checks if not check.item.dropped]

    def _collect_again(self) -> None:
        self.close()
        nodes = {check.id: check.node for check in self._collect()}
        for checks in self.checks.values():
            for check in checks:
                check.node = nodes[check.id]

    def _leave_for(self, check: Check | None, session: Session) -> None:
        """Tear down the fixtures of a file or class, unless this check comes next in the same."""
        if self.expected and not (check and check.node.parent is self.expected.node.parent):
            self._tear_down(session, self.root)

    def _before_process_ends(self, session: Session) -> None:
        """Tear down the fixtures that hold objects of a process, before that process ends."""
        session.before_reset = lambda: None
        class_wide = self.bridge.class_wide
        with running, redirect_stdout(Tail()), redirect_stderr(Tail()):
            if self.expected or class_wide.is_any_open:
                self._tear_down(session, None if class_wide.is_any_open else self.root)
            class_wide.is_any_open = False
            self.bridge.baseline.restore()
        self.is_used_up = self.bridge.baseline.needs_reload

    def _after_process_ends(self, session: Session) -> None:
        """Undo what the checks have changed outside their own values."""
        self.bridge.environment.put_back()

    def _tear_down(self, session: Session, but: Any) -> None:
        """Tear down the open fixtures, except those that the node `but` needs.

        pytest does that only after a test, so it is given a test that does nothing.
        """
        assert self.last
        # Its parents are those that are still set up.
        open_nodes = self.expected.node.listchain() if self.expected else [self.root]
        parent: Any = next(node for node in self.last.node.listchain()[::-1] if node in open_nodes)
        self.expected = None
        node = _Nothing.from_parent(parent, name="teardown")
        with self.bridge.checking(self.last.node, self.last.item, session, hide_debug=True):
            if session.needs_reset:
                session.refuse("its process has ended")  # or a teardown would start another
            node.ihook.pytest_runtest_protocol(item=node, nextitem=but)


class Recorder:
    """A pytest plugin that notes how the running check ends, in place of pytest's reports."""

    def __init__(self, bridge: Bridge) -> None:
        self.bridge = bridge
        self.verdict = Verdict()

    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        """A report without a traceback, which would take longer to write than the check to run."""
        outcome: Any = "failed" if call.excinfo else "passed"
        if call.excinfo and isinstance(call.excinfo.value, pytest.skip.Exception):
            outcome = "skipped"
        when: Any = call.when
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, when)

    @pytest.hookimpl(wrapper=True, tryfirst=True, specname="pytest_runtest_makereport")
    def pytest_runtest_makereport_recorded(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not self.verdict.problem and not isinstance(item, _Nothing):
            self._record(report, call.excinfo.value if call.excinfo else None)
        if call.excinfo:
            current_session().state.exceptions.append(call.excinfo.value)
        return report

    def _record(self, report: pytest.TestReport, exception: BaseException | None) -> None:
        session = current_session()
        if (report.skipped or hasattr(report, "wasxfail")) and not session.state.verdict:
            self.verdict.is_skipped = True
        elif report.failed and exception is None:
            self.verdict.problem = Problem("wrong", "This was expected to fail, but it passed.")
        else:
            session.state.fault = session.state.fault or _fault_behind(exception, report, session)
            self.verdict.problem = self.bridge.problem(exception)


def _fault_behind(
    exception: BaseException | None, report: pytest.TestReport, session: Session
) -> Exception | None:
    """What is wrong with the assignment or the machine, if that is why a check has ended."""
    if isinstance(exception, pytest.FixtureLookupError):
        return UsageError(f"{report.nodeid} asks for {exception.argname!r}, which is no fixture.")
    if not isinstance(exception, UsageError | OSError) or error_behind(exception):
        return None
    # A plain pytest check may well fail to open a file that student code should have written.
    return None if isinstance(exception, OSError) and session.state.as_local else exception


class _Nothing(pytest.Item):
    def runtest(self) -> None:
        pass


class Tail(io.TextIOBase):
    """Replaces stdout, and keeps only the end of what is printed."""

    encoding = "utf-8"
    text = ""

    def write(self, text: str) -> int:
        self.text = (self.text + text[-MAX_CHATTER:])[-MAX_CHATTER:]
        return len(text)


def _forget_last_run(node: pytest.Function) -> None:
    """Clear what pytest keeps from a test's last run, so that the test can run again.

    pytest keeps the instance of the test's class, and any errors after the second.
    """
    if node.cls and issubclass(node.cls, unittest.TestCase):
        vars(node).pop("_excinfo", None)
    elif node.cls:
        vars(node.instance).clear()
