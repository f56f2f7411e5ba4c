"""Lets plain `pytest` run a handout's public checks."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from autograder.harness.checking.bridge import Bridge
from autograder.harness.checking.local import SPARES_FOR_A_STUDENT, LocalLauncher
from autograder.harness.checking.places import Places
from autograder.harness.checking.session import Session
from autograder.harness.checking.workspace import Workspace
from autograder.harness.frontends.direction import as_plain_text
from autograder.harness.frontends.own_files import read_work
from autograder.harness.frontends.terminal import describe
from autograder.harness.spec import Handout, UsageError


def _item_id(test: pytest.Item) -> str | None:
    """The id in a test's `@pytest.mark.item(...)`, if it has one."""
    mark = test.get_closest_marker("item")
    return mark.args[0] if mark and len(mark.args) == 1 else None


class Plugin:
    """The pytest plugin that a handout's `conftest.py` registers."""

    def __init__(self, folder: Path) -> None:
        self.handout = Handout(folder)
        self.session: Session | None = None
        self.is_checking = False

    def pytest_configure(self, config: pytest.Config) -> None:
        try:
            files = read_work(self.handout)
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
        self.folder = self.handout.folder / "checks"
        self.bridge = Bridge(self.handout.spec, Places(self.folder), files)
        config.pluginmanager.register(self.bridge)
        self.launcher = LocalLauncher(self.handout, SPARES_FOR_A_STUDENT)
        self.workspace = Workspace(self.handout.spec, files, self.launcher)
        self.session = Session(self.workspace, self.bridge.places)

    def pytest_unconfigure(self) -> None:
        if self.session:
            self.session.reset()
            self.launcher.close()

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        """Give stand-ins to the checks only. The student's own tests import code as usual."""
        if not collector.path.is_relative_to(self.folder):
            return (yield)
        with self.bridge.imports.collecting():
            return (yield)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Leave out the checks of dropped items."""
        dropped = [item.id for item in self.handout.spec.dropped]
        items[:] = [item for item in items if _item_id(item) not in dropped]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        item_id = _item_id(item)
        items = [each for each in self.handout.spec.items if each.id == item_id]
        if not items or not self.session:
            return (yield)
        if self.session.needs_reset:
            self.session.reset()
        self.is_checking = True
        try:
            with self.bridge.checking(item, items[0], self.session, hide_debug=False):
                return (yield)
        except UsageError as error:
            pytest.exit(str(error), returncode=2)
        finally:
            self.is_checking = False

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        is_decisive = report.failed or (report.passed and call.when == "call")
        exception = call.excinfo.value if call.excinfo else None
        if self.is_checking and is_decisive and (problem := self.bridge.problem(exception)):
            report.outcome = "failed"
            report.longrepr = as_plain_text(describe(problem, self.workspace.files))
        return report
