"""Collects a teacher's own tests with pytest, together with their conftest and helpers."""

import importlib
import importlib.util
import os
import shutil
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
from autograder.harness.checking.check_files import Links
from autograder.harness.checking.collection import PytestThread
from autograder.harness.checking.deferred import StudentModule
from autograder.harness.checking.imports import Imports
from autograder.harness.protocol.patching import Patch, swapped
from autograder.harness.spec import UsageError
from autograder.judge.existing.set_up import TestSetUp

PYPLOT = "matplotlib.pyplot"
CORRECT_IT = "Correct it, and run the command again."
_active: list["TestCollection"] = []  # the one whose modules are in `sys.modules`
_spec_from_file = importlib.util.spec_from_file_location


class TestCollection(PytestThread):
    """The collected tests of one assignment. `folder` holds this judge's own copy of them."""

    def __init__(
        self, assignment: ExistingAssignment, folder: Path, set_up: TestSetUp, plugins: list[object]
    ) -> None:
        super().__init__([folder], set_up.bridge, plugins)
        self.set_up = set_up
        self.assignment = assignment
        self.reading = assignment.reading
        self.folder = folder
        self.import_path = [str(folder / inner) for inner in self.reading.import_folders]
        self.modules: dict[str, ModuleType] = {}  # kept here while another copy is active
        self.unloaded: dict[Path, str] = {}  # the files that do not load, each with the cause
        # What the top level of the tests has made in the working folder, by its path from there.
        self.made_files: dict[str, Path] = {}
        self.made_folders: list[Path] = []

    def open(self) -> list[pytest.Item]:
        """Collect the tests, and return them."""
        self.activate()
        self._unload_modules_with_same_names()
        self.bridge.baseline.known_modules = set(sys.modules)
        with (
            self._working_folder(),
            self.bridge.imports.collecting(),
            loading_by_path(self.bridge.imports),
            warnings.catch_warnings(action="ignore"),
            self.set_up.recording(),
        ):
            self._join_packages()
            nodes = super().open()
        return [node for node in nodes if isinstance(node, pytest.Function)]

    def close(self) -> None:
        super().close()
        self._deactivate()

    def activate(self) -> None:
        """Let imports find this copy of the tests. Each thread of a Dask worker has its own."""
        if _active == [self]:
            return
        for other in _active[:]:
            other._deactivate()
        sys.path[:0] = self.import_path
        sys.modules.update(self.modules)
        _active.append(self)

    def _deactivate(self) -> None:
        """Take this copy of the tests out of `sys.path` and `sys.modules`, until `activate`."""
        if self in _active:
            _active.remove(self)
            self.import_path = [p for p in sys.path if Path(p).is_relative_to(self.folder)]
            sys.path[:] = [path for path in sys.path if path not in self.import_path]
            loaded = list(sys.modules.items())
            self.modules = {name: each for name, each in loaded if self._is_own_module(each)}
            for name in self.modules:
                del sys.modules[name]

    def arguments(self) -> list[str]:
        """Return the command-line arguments for pytest."""
        options = ["--continue-on-collection-errors", "-o", "python_files=*test*.py"]
        if importlib.util.find_spec("pytest_mock"):
            options += ["-p", "pytest_mock"]
        names = [Path(file).name for file in self.reading.test_files]
        if len(set(names)) < len(names):  # pytest's usual way of importing needs unique names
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
            cause = self._cause(error.__cause__ or error)
            self._fail(f"A conftest.py does not load: {cause}\n{CORRECT_IT}")
            raise SystemExit from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self) -> None:
        self.set_up.note_settings()
        self._use_students_pyplot()

    def _use_students_pyplot(self) -> None:
        """Give the tests the student's `pyplot`, so that they see the figures that it has drawn."""
        if pyplot := sys.modules.get(PYPLOT):
            for module in filter(self._is_own_module, list(sys.modules.values())):
                for name in [name for name, value in vars(module).items() if value is pyplot]:
                    vars(module)[name] = StudentModule(PYPLOT)

    def _note_failure(self, path: Path, error: BaseException) -> None:
        """Record a file that does not load. Stop if the student's code cannot be the cause."""
        while isinstance(error, pytest.Collector.CollectError) and error.__cause__:
            error = error.__cause__
        if isinstance(error, ModuleNotFoundError):
            self._fail(
                f"The tests need a library that is not installed ({self._cause(error)}). "
                f"Install it with: {sys.executable} -m pip install NAME"
            )
        elif isinstance(error, SyntaxError) or path.suffix != ".py":
            name = path.relative_to(self.folder)
            self._fail(f"{name} does not load: {self._cause(error)}\n{CORRECT_IT}")
        self.unloaded[path] = self._cause(error)

    def _cause(self, error: BaseException) -> str:
        """Describe an error and its place, without the path of the temporary copy."""
        text = "".join(traceback.format_exception_only(error)).strip()
        text = str(error) if isinstance(error, UsageError) else text
        return f"{self.bridge.places.of(error)}: {text.replace(f'{self.folder}{os.sep}', '')}"

    def _join_packages(self) -> None:
        """Import each package that holds both tests and student modules, and add the latter."""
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
        """Work in a temporary folder with the data, since tests may read it while they load."""
        given = {name: self.assignment.folder / name for name in self.assignment.spec.given}
        data = {name: path for name, path in given.items() if path.suffix != ".py"}
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch, "work")
            work.mkdir()
            Links(data | link_targets(self.assignment, self.folder), {}).place(work)
            with chdir(work):
                yield
            self._keep_what_was_made(work)

    def _keep_what_was_made(self, work: Path) -> None:
        """Save the files that the tests have written while they loaded, and note the folders."""
        for path in work.rglob("*"):
            name = path.relative_to(work)
            if path.is_symlink():
                continue
            if path.is_dir():
                self.made_folders.append(name)
            elif path.stat().st_size:  # an empty one is there for student code to write
                copy = self.folder.with_name("made") / name
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
                self.made_files[name.as_posix()] = copy

    def _unload_modules_with_same_names(self) -> None:
        """Unload any other `tests`, `conftest` and so on, which would hide those of this copy."""
        tops = {path.stem for top in sys.path for path in self._importable_in(Path(top))}
        tops -= sys.stdlib_module_names
        for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def _importable_in(self, folder: Path) -> list[Path]:
        """Return the modules and packages in a folder, if that folder is part of the tests."""
        if not folder.is_relative_to(self.folder):
            return []
        return [p for p in folder.iterdir() if p.suffix == ".py" or any(p.glob("*.py"))]

    def _is_own_module(self, module: Any) -> bool:
        """Return whether a module was loaded from this copy of the tests."""
        if type(module) is not ModuleType:
            return False
        # A package without `__init__.py` has no file, so its list of folders is searched.
        place = vars(module).get("__file__") or vars(module).get("__path__")
        return f"{self.folder}{os.sep}" in str(place)


def link_targets(assignment: ExistingAssignment, folder: Path) -> dict[str, Path]:
    """Return the data files that each working folder gets links to. `folder` holds the tests."""
    reading = assignment.reading
    large = {name: assignment.home / "large" / name for name in reading.large_files}
    return large | {name: folder / inner for name, inner in reading.links.items()}


def loading_by_path(imports: Imports) -> Any:
    """Return a context in which loading the student's file by its path gives a placeholder."""
    by_file = {name.rpartition(".")[2] + ".py": name for name in imports.modules}

    def spec_from_file(name: str, location: Any = None, **options: Any) -> ModuleSpec | None:
        if own := by_file.get(os.path.basename(location or "")):
            loader: Any = _StandInLoader(own)
            return ModuleSpec(name, loader)
        return _spec_from_file(name, location, **options)

    return swapped([Patch(importlib.util, "spec_from_file_location", spec_from_file)])


class _LoadedByPath(StudentModule):
    """The placeholder for a student's module that a test loads by its path."""

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("__"):  # Python fills in `__spec__` and the like
            super().__setattr__(name, value)


class _StandInLoader:
    """An import loader that makes such a placeholder."""

    def __init__(self, name: str) -> None:
        self.name = name

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _LoadedByPath(self.name)

    def exec_module(self, module: ModuleType) -> None:
        """Do nothing. The student's process loads the file when it is first used."""
