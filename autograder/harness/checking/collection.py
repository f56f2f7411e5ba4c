"""Has pytest collect an assignment's checks, and keeps its session open for the whole class."""

import importlib.util
import itertools
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Generator
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from autograder.harness.checking.bridge import Bridge
from autograder.harness.spec import UsageError

UNUSED_PLUGINS = """terminal cacheprovider legacypath tmpdir pastebin junitxml doctest setuponly
    setupplan stepwise unraisableexception threadexception warnings faulthandler"""
OUTSIDE_SETTINGS = ("PYTEST_ADDOPTS", "PYTEST_PLUGINS")
_numbers = itertools.count()


class PytestThread:
    """A pytest plugin. pytest runs in a thread, which waits once the checks are collected.

    The checks then run in the caller's thread, through pytest's hooks, as often as needed.
    """

    session: pytest.Session

    def __init__(self, folders: list[Path], bridge: Bridge, plugins: list[object]) -> None:
        self.folders = folders
        self.bridge = bridge
        self.plugins = [*plugins, bridge, self]
        self.error: BaseException | None = None
        self.collected, self.closed = threading.Event(), threading.Event()
        self.thread = threading.Thread(target=self._run_pytest, daemon=True)

    def open(self) -> list[pytest.Item]:
        """Start pytest and return the checks, those of the first folder first."""
        outside = {name: os.environ.pop(name) for name in OUTSIDE_SETTINGS if name in os.environ}
        try:
            self.thread.start()
            self.collected.wait()
        finally:
            os.environ.update(outside)
        if self.error or not hasattr(self, "session"):
            self.close()
            raise self.error or UsageError(
                f"pytest could not collect {self.folders[0]}. Check that it holds test_*.py files."
            )
        return self.session.items

    def close(self) -> None:
        self.closed.set()
        self.thread.join()

    def arguments(self) -> list[str]:
        """What to tell pytest about the files to collect."""
        raise NotImplementedError

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        # pytest's own explanation of a failed comparison can take minutes on a long wrong answer.
        assertion: Any = config.pluginmanager.unregister(name="assertion")
        protocol = ModuleType("assertion")
        vars(protocol)["pytest_runtest_protocol"] = assertion.pytest_runtest_protocol
        config.pluginmanager.register(protocol, "assertion")

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        """Hand the collected session to the caller, and wait until it is closed."""
        self.session = session
        self.collected.set()
        self.closed.wait()
        return True

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.error = self.error or excinfo.value
        return True

    def _run_pytest(self) -> None:
        unused = UNUSED_PLUGINS.split()
        files = (path for folder in self.folders for path in folder.rglob("*.py"))
        if not any(b"caplog" in path.read_bytes() for path in files):
            unused.append("logging")  # it would cost each check more than the check itself
        root = os.path.commonpath(self.folders)
        options = ["-c", os.devnull, f"--rootdir={root}", f"--confcutdir={root}"]
        options += ["--disable-plugin-autoload", "--capture=no"]
        options += [f"-pno:{plugin}" for plugin in unused]
        try:
            pytest.main([*options, *self.arguments()], self.plugins)
        except BaseException as error:
            self.error = self.error or error
        finally:
            self.collected.set()

    def _fail(self, message: str) -> None:
        self.error = self.error or UsageError(message)


class Collection(PytestThread):
    """Collects the checks of one of the kit's own assignments."""

    def __init__(self, folders: list[Path], bridge: Bridge, plugins: list[object]) -> None:
        super().__init__(folders, bridge, plugins)
        # The folders form one package, so that a hidden check can import the public helpers.
        self.package = ModuleType(f"_checks{next(_numbers)}")
        self.package.__path__ = [str(folder) for folder in folders]

    def open(self) -> list[pytest.Item]:
        sys.modules[self.package.__name__] = self.package
        return super().open()

    def close(self) -> None:
        super().close()
        prefix = self.package.__name__ + "."
        for name in list(sys.modules):
            if f"{name}.".startswith(prefix):
                del sys.modules[name]

    def arguments(self) -> list[str]:
        files = [path for folder in self.folders for path in _test_files(folder)]
        return ["--noconftest", *map(str, files or self.folders[:1])]

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, Any]:
        pytest.register_assert_rewrite(*(f"{self.package.__name__}.{n}" for n in self._names()))
        with self.bridge.imports.collecting(), warnings.catch_warnings(action="ignore"):
            for number, folder in enumerate(self.folders):
                for path in sorted(folder.rglob("conftest.py")):
                    # The later plugin wins, so the hidden fixtures replace the public ones.
                    session.config.pluginmanager.register(self._load(path), f"{number}:{path}:")
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collect_directory(self, path: Path, parent: pytest.Collector) -> pytest.Collector:
        return pytest.Dir.from_parent(parent, path=path)  # never a package, which pytest imports

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path, parent: Any) -> pytest.Module:
        node = pytest.Module.from_parent(parent, path=module_path)
        node.obj = module = self._load(module_path)
        marks = vars(module).get("pytestmark", [])
        if not isinstance(marks, list):
            marks = [marks]
        for mark in marks:
            node.add_marker(mark)
        return node

    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: Any) -> None:
        """Refuse a test class that has an `__init__`.

        pytest would skip it with a warning, and its checks would never run.
        """
        if type(obj) is type and name.startswith("Test") and "__init__" in vars(obj):
            has_checks = any(member.startswith("test") for member in vars(obj))
            if has_checks and not hasattr(obj, "assertEqual"):
                self._fail(f"{collector.path}: remove the __init__ of {name}; use setup_method.")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._fail(f"{report.nodeid} does not load:\n{report.longreprtext}")

    def _names(self) -> set[str]:
        return {path.stem for folder in self.folders for path in folder.glob("*")}

    def _load(self, path: Path) -> ModuleType:
        """Import by path, since the public and hidden folders may each have a file of this name."""
        folder = next(folder for folder in self.folders if path.is_relative_to(folder))
        name = ".".join([self.package.__name__, *path.relative_to(folder).with_suffix("").parts])
        known = sys.modules.get(name)
        if getattr(known, "__file__", None) == str(path):
            return known  # type: ignore[return-value]
        spec = None
        for finder in sys.meta_path:
            spec = finder.find_spec(name, [str(path.parent)])
            if spec:
                break
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(name, module)
        try:
            spec.loader.exec_module(module)
        except ModuleNotFoundError as error:
            self._fail(f"{path}: {error}. Run pip install -r on its requirements.txt.")
        except (Exception, pytest.skip.Exception) as error:
            is_syntax = isinstance(error, SyntaxError)
            place = "" if is_syntax else f" ({self.bridge.places.of(error)})"
            cause = "".join(traceback.format_exception_only(error))
            self._fail(f"{path} does not load{place}:\n{cause}")
        return module


def _test_files(folder: Path) -> list[Path]:
    return sorted({*folder.rglob("test_*.py"), *folder.rglob("*_test.py")})
