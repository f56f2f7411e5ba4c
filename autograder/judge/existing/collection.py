"""Has pytest collect a teacher's own tests in its usual way, with their conftest and helpers."""

import importlib
import importlib.util
import os
import sys
import tempfile
import traceback
import warnings
from collections.abc import Generator, Iterator
from contextlib import chdir, contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from autograder.course.existing import ExistingAssignment
from autograder.harness.checking.bridge import Bridge
from autograder.harness.checking.check_files import Links
from autograder.harness.checking.collection import PytestThread
from autograder.harness.checking.imports import Imports, StudentModule
from autograder.harness.protocol.patching import Patch, swapped
from autograder.harness.protocol.randomness import seed_all
from autograder.harness.spec import UsageError

PYPLOT = "matplotlib.pyplot"
_active: list["TestCollection"] = []  # the one whose modules are in `sys.modules`
_spec_from_file = importlib.util.spec_from_file_location


class TestCollection(PytestThread):
    """`folder` is a private copy of the tests. A file that does not load is noted in `unloaded`."""

    def __init__(
        self, assignment: ExistingAssignment, folder: Path, bridge: Bridge, plugins: list[object]
    ) -> None:
        super().__init__([folder], bridge, plugins)
        self.assignment = assignment
        self.reading = assignment.reading
        self.folder = folder
        self.import_path = [str(folder / inner) for inner in self.reading.import_folders]
        self.modules: dict[str, ModuleType] = {}  # its own, while another copy is in use
        self.unloaded: dict[Path, str] = {}

    def open(self) -> list[pytest.Item]:
        self.activate()
        self._forget_namesakes()
        self.bridge.older = set(sys.modules)
        seed_all()  # so that every judge draws the same cases
        with (
            self._working_folder(),
            self.bridge.imports.collecting(),
            loading_by_path(self.bridge.imports),
            warnings.catch_warnings(action="ignore"),
        ):
            self._join_packages()
            nodes = super().open()
        return [node for node in nodes if isinstance(node, pytest.Function)]

    def close(self) -> None:
        super().close()
        self._put_aside()

    def activate(self) -> None:
        """Let imports find this copy of the tests. Each thread of a Dask worker has its own."""
        if _active == [self]:
            return
        for other in _active[:]:
            other._put_aside()
        sys.path[:0] = self.import_path
        sys.modules.update(self.modules)
        _active.append(self)

    def _put_aside(self) -> None:
        if self in _active:
            _active.remove(self)
            self.import_path = [p for p in sys.path if Path(p).is_relative_to(self.folder)]
            sys.path[:] = [path for path in sys.path if path not in self.import_path]
            self.modules = {n: m for n, m in list(sys.modules.items()) if self._holds(m)}
            for name in self.modules:
                del sys.modules[name]

    def arguments(self) -> list[str]:
        options = ["--continue-on-collection-errors", "-o", "python_files=*test*.py"]
        if importlib.util.find_spec("pytest_mock"):
            options += ["-p", "pytest_mock"]
        names = [Path(file).name for file in self.reading.test_files]
        if len(set(names)) < len(names):  # two files of one name cannot both be imported by it
            options.append("--import-mode=importlib")
        return [*options, *(str(self.folder / file) for file in self.reading.test_files)]

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        if report.failed:
            self._note_failure(collector.path, report.call.excinfo.value)
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except Exception as error:
            self._fail(f"A conftest.py does not load: {self._cause(error.__cause__ or error)}")
            raise SystemExit from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self) -> None:
        """A test that looks at the current figure means the one that student code has drawn."""
        if pyplot := sys.modules.get(PYPLOT):
            for module in filter(self._holds, list(sys.modules.values())):
                for name in [name for name, value in vars(module).items() if value is pyplot]:
                    vars(module)[name] = StudentModule(PYPLOT)

    def _note_failure(self, path: Path, error: BaseException) -> None:
        while isinstance(error, pytest.Collector.CollectError) and error.__cause__:
            error = error.__cause__
        if isinstance(error, ModuleNotFoundError):
            self._fail(
                f"The tests need a library that is not installed ({self._cause(error)}). "
                f"Install it with: {sys.executable} -m pip install NAME"
            )
        elif isinstance(error, SyntaxError) or path.suffix != ".py":
            self._fail(f"{path.relative_to(self.folder)} does not load: {self._cause(error)}")
        self.unloaded[path] = self._cause(error)

    def _cause(self, error: BaseException) -> str:
        text = "".join(traceback.format_exception_only(error)).strip()
        text = str(error) if isinstance(error, UsageError) else text
        return f"{self.bridge.places.of(error)}: {text.replace(f'{self.folder}{os.sep}', '')}"

    def _join_packages(self) -> None:
        """A package such as `lab` may hold both the tests and a module of the student's."""
        modules = self.bridge.imports.modules
        for name in sorted(modules):
            folders = [Path(entry, *name.split(".")) for entry in sys.path]
            own = [f for f in folders if f.is_relative_to(self.folder) and any(f.rglob("*.py"))]
            if own and "__path__" in vars(modules[name]):
                del modules[name], sys.modules[name]
                package = importlib.import_module(name)
                for inner in [n for n in modules if n.rpartition(".")[0] == name]:
                    vars(package)[inner.rpartition(".")[2]] = modules[inner]

    @contextmanager
    def _working_folder(self) -> Iterator[None]:
        """Tests may read their data as they load, when there is no student's folder yet."""
        given = {name: self.assignment.folder / name for name in self.assignment.spec.given}
        data = {name: path for name, path in given.items() if path.suffix != ".py"}
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch, "work")
            work.mkdir()
            Links(data | link_targets(self.assignment, self.folder), {}).place(work)
            with chdir(work):
                yield

    def _forget_namesakes(self) -> None:
        """The process may have loaded another `tests` or `conftest` before."""
        tops = {path.stem for top in sys.path for path in self._own_entries(Path(top))}
        tops -= sys.stdlib_module_names
        for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def _own_entries(self, folder: Path) -> list[Path]:
        if not folder.is_relative_to(self.folder):
            return []
        return [p for p in folder.iterdir() if p.suffix == ".py" or any(p.glob("*.py"))]

    def _holds(self, module: Any) -> bool:
        if type(module) is not ModuleType:
            return False
        # A package without `__init__.py` has no file, only the text of its folders.
        place = vars(module).get("__file__") or vars(module).get("__path__")
        return f"{self.folder}{os.sep}" in str(place)


def link_targets(assignment: ExistingAssignment, folder: Path) -> dict[str, Path]:
    """The data files that lie in each working folder as links. `folder` holds the tests."""
    reading = assignment.reading
    large = {name: assignment.home / "large" / name for name in reading.large_files}
    return large | {name: folder / inner for name, inner in reading.links.items()}


def loading_by_path(imports: Imports) -> Any:
    """A context in which a test that loads the student's file by its path gets a stand-in."""
    by_file = {name.rpartition(".")[2] + ".py": name for name in imports.modules}

    def spec_from_file(name: str, location: Any = None, **options: Any) -> ModuleSpec | None:
        if own := by_file.get(os.path.basename(location or "")):
            loader: Any = _StandInLoader(own)
            return ModuleSpec(name, loader)
        return _spec_from_file(name, location, **options)

    return swapped([Patch(importlib.util, "spec_from_file_location", spec_from_file)])


class _LoadedByPath(StudentModule):
    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("__"):  # Python fills in `__spec__` and the like
            super().__setattr__(name, value)


class _StandInLoader:
    def __init__(self, name: str) -> None:
        self.name = name

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _LoadedByPath(self.name)

    def exec_module(self, module: ModuleType) -> None:
        """The student's process loads the file when it is first used."""
