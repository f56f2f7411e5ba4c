"""Calls a simple check directly, once pytest has worked out its arguments.

pytest's set-up, teardown and reports cost more than a small check itself. A check whose fixtures
are all computed once for the whole class has nothing to set up, and always gets the same arguments.
"""

import inspect
import os
from collections.abc import Generator
from types import ModuleType
from typing import Any

import pytest

from autograder.harness.checking.checks import parameter_names
from autograder.harness.checking.fixtures import ClassWideFixtures
from autograder.harness.checking.link import Placeholder

MARKS_WITHOUT_EFFECT = {"item", "weight", "parametrize"}
HOOKS_AROUND_A_TEST = ("pytest_runtest_", "pytest_pyfunc_", "pytest_fixture_", "pytest_exception_")
CURRENT_TEST = "PYTEST_CURRENT_TEST"


class DirectCalls:
    """A pytest plugin that remembers the arguments of simple checks, and runs those checks."""

    def __init__(self, class_wide: ClassWideFixtures) -> None:
        self.class_wide = class_wide
        self.arguments: dict[pytest.Item, dict[str, Any]] = {}
        self.has_own_hooks = False  # a conftest.py wants to take part in running each test

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for plugin in session.config.pluginmanager.get_plugins():
            has_hooks = any(name.startswith(HOOKS_AROUND_A_TEST) for name in dir(plugin))
            if has_hooks and not _is_kit_or_pytest(plugin):
                self.has_own_hooks = True

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, Any, Any]:
        """Remember the arguments that pytest has found for a simple check."""
        if self._is_simple(pyfuncitem):
            values = pyfuncitem.funcargs
            names = inspect.signature(pyfuncitem.obj).parameters
            self.arguments[pyfuncitem] = {name: values[name] for name in names if name in values}
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Function) -> bool | None:
        """Run a check whose arguments are known. Return None to leave any other to pytest."""
        if item not in self.arguments:
            return None
        os.environ[CURRENT_TEST] = f"{item.nodeid} (call)"
        call = pytest.CallInfo.from_call(
            lambda: item.obj(**self.arguments[item]),
            when="call",
            reraise=(KeyboardInterrupt, pytest.exit.Exception),
        )
        os.environ.pop(CURRENT_TEST, None)
        item.config.hook.pytest_runtest_makereport(item=item, call=call)
        return True

    def _is_simple(self, node: pytest.Function) -> bool:
        """Whether a check is a plain function that needs nothing new for each run."""
        if self.has_own_hooks or type(node) is not pytest.Function or node.cls:
            return False
        if inspect.iscoroutinefunction(node.obj) or hasattr(node.obj, "__wrapped__"):
            return False
        if any(mark.name not in MARKS_WITHOUT_EFFECT for mark in node.iter_markers()):
            return False
        parameters = _plain_parameters(node)
        if any(issubclass(type(value), Placeholder) for value in parameters.values()):
            return False
        fixtures = [name for name in node.fixturenames if name not in parameters]
        # pytest adds `request` to every test that has parameters.
        if "request" not in inspect.signature(node.obj).parameters and "request" in fixtures:
            fixtures.remove("request")
        return all(self.class_wide.holds(name, node.funcargs[name]) for name in fixtures)


def _plain_parameters(node: pytest.Function) -> dict[str, Any]:
    """The values from a check's `parametrize` marks, except those that go through a fixture."""
    found: dict[str, Any] = {}
    for mark in node.iter_markers("parametrize"):
        is_indirect = len(mark.args) > 2 or mark.kwargs.get("indirect")
        if not is_indirect:
            found |= {name: node.callspec.params[name] for name in parameter_names(mark)}
    return found


def _is_kit_or_pytest(plugin: object) -> bool:
    module = plugin.__name__ if isinstance(plugin, ModuleType) else type(plugin).__module__
    return module.startswith(("_pytest.", "autograder.")) or module == "assertion"
