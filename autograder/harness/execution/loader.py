"""Loads student files. A top-level statement that fails is noted and skipped."""

import importlib.util
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from msgspec.structs import replace

from autograder.harness.execution.error_log import ANY_NAME, ErrorLog
from autograder.harness.execution.precompiled import Compiler
from autograder.harness.execution.shadowing import Shadowing
from autograder.harness.execution.shell import add_shell, close_figures
from autograder.harness.execution.splicer import Splicer
from autograder.harness.execution.stand_ins import Inert
from autograder.harness.execution.statements import (
    SKIP_HOOK,
    Statement,
    with_cell_replaced,
)
from autograder.harness.protocol.messages import (
    END_OF_FILE,
    READING,
    WHOLE_FILE,
    Error,
    Progress,
    Setup,
)
from autograder.harness.protocol.salvage import UNPARSABLE
from autograder.harness.protocol.sources import is_notebook, notebook_of, source_text


class Loader:
    """An importer for one folder of student code."""

    def __init__(self, setup: Setup, announce: Callable[[Progress], None]) -> None:
        self.setup = setup
        self.folder = Path(setup.folder)
        self.files = setup.files
        self.announce = announce
        self.modules: dict[str, ModuleType] = {}
        self.errors = ErrorLog(self)
        self.running = [Progress()]
        self.stops: dict[str, int] = {}  # for a notebook, the line before which it waits
        self.paused: dict[str, tuple[list[Statement], dict[str, Any], Splicer]] = {}
        self.shadowing = Shadowing(self)
        self.compiler = Compiler(setup.precompiled)

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        self.shadowing.install()

    def import_module(self, name: str, stop: int) -> ModuleType:
        """Import one of the student's modules.

        A notebook runs only as far as the line `stop`, and continues when it is asked again.
        """
        notebook = notebook_of(name)
        self.stops[notebook] = stop
        if notebook in self.paused:
            self._run_to_stop(notebook, *self.paused[notebook])
        if name == notebook:
            if name not in self.modules:
                self.exec_module(self.new_module(name, notebook))
            return self.modules[name]
        if name in self.shadowing.names:
            return self.shadowing.module(name)
        return importlib.import_module(name)

    def new_module(self, name: str, file: str) -> ModuleType:
        """Make an empty module for one of the student's files."""
        loader: Any = self
        return importlib.util.module_from_spec(ModuleSpec(name, loader, origin=file))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        is_package = any(
            file.startswith(stem + "/") and file.endswith(".py") for file in self.files
        )
        file = f"{stem}/__init__.py" if is_package else f"{stem}.py"
        if f"{stem}.ipynb" in self.setup.declared:
            file = f"{stem}.ipynb"
        if not is_package and file not in self.files:
            return None
        # The assignment's libraries are imported already, so no file can hide those either.
        top = name.partition(".")[0]
        is_inside_a_library = path is not None and top not in self.modules
        if top in sys.stdlib_module_names or is_inside_a_library:
            return None
        loader: Any = self
        spec = ModuleSpec(name, loader, origin=file)
        spec.submodule_search_locations = [str(self.folder / stem)] if is_package else None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        file, namespace = module.__spec__.origin, vars(module)
        self.modules[module.__name__] = module
        module.__file__ = str(self.folder / file)
        if is_notebook(file):
            sys.modules["__main__"] = module
            namespace.update(__name__="__main__", display=Inert())
        add_shell(self, file, namespace)
        if (file, READING) in self.setup.stuck:
            doubt = f"{file} takes too long to read. Look for very long or deeply nested code in it"
            self.errors.causes[ANY_NAME] = Error("Stopped", "", doubt=doubt)
        elif is_notebook(file) or self.setup.splices or (file, WHOLE_FILE) in self.setup.stuck:
            self._import_statements(file, namespace)
        else:
            self._import_whole(file, namespace)

    def get_source(self, name: str) -> str:
        """What `inspect` and `traceback` show of a module."""
        spec = self.modules[name].__spec__ if name in self.modules else None
        return self.source(spec.origin) if spec and spec.origin else ""

    def get_resource_reader(self, name: str) -> Any:
        """Let `importlib.resources` find the data in a student's package."""
        return SourceFileLoader(name, str(self.modules[name].__file__)).get_resource_reader(name)

    def get_data(self, path: str) -> bytes:
        """Let `pkgutil.get_data` do the same."""
        return Path(path).read_bytes()

    def source(self, file: str) -> str:
        return source_text(self.files.get(file, b""))

    def run_script(self, file: str, namespace: dict[str, Any], forgiving: bool) -> Any:
        """Run a file as a program. Return the exception that ended it, if one did."""
        namespace["__file__"] = str(self.folder / file)
        add_shell(self, file, namespace)
        found, broken = self._statements(file, self.source(file), namespace)
        self.errors.skipped += broken
        if broken and not forgiving:
            return SyntaxError(broken[0].message)
        splicer = self._splicer(file, namespace)
        for statement, exception in self._failures(found, namespace, splicer, is_script=True):
            if isinstance(exception, SystemExit) and not exception.code:
                return exception
            self.errors.note_in_script(statement, namespace, exception, forgiving)
            if isinstance(exception, SystemExit) or not forgiving:
                return exception
        return None

    @property
    def importing(self) -> bool:
        return len(self.running) > 1

    def own_file(self, frame: FrameType) -> str:
        """The student's file that a frame is running. Empty for other code."""
        return frame.f_code.co_filename if frame.f_code.co_filename in self.files else ""

    def imported_source(self, file: str) -> str:
        """The source of a file, with empty lines in place of the statements that no check needs."""
        lines = self.source(file).split("\n")
        for first, last in self.setup.left_out.get(file, []):
            lines[first - 1 : last] = [""] * (last - first + 1)
        return "\n".join(lines)

    def _import_whole(self, file: str, namespace: dict[str, Any]) -> None:
        """Run a file in one piece, and go on statement by statement only if that fails.

        Most files have no failing statement, and load in half the time this way.
        """
        try:
            with self._watching(Progress(file, READING)):
                code = self.compiler.whole(self.imported_source(file), file)
        except UNPARSABLE:
            return self._import_statements(file, namespace)
        try:
            with self._watching(Progress(file, WHOLE_FILE)):
                exec(code, namespace)
        except BaseException as exception:
            self._import_statements(file, namespace, after=exception)

    def _import_statements(
        self, file: str, namespace: dict[str, Any], after: BaseException | None = None
    ) -> None:
        """Run a file's statements one by one: all, or those from where `after` was raised."""
        with self._watching(Progress(file, READING)):
            found, broken = self._statements(file, self.imported_source(file), namespace)
        self.errors.skipped += [replace(error, on_import=True) for error in broken]
        if after:
            place = traceback.extract_tb(after.__traceback__, limit=2)[-1]
            found = [s for s in found if not s.ends_before(place.lineno or 0, place.colno or 0)]
            # A definition or an import is tried again on its own. Nothing else runs twice.
            if found and not found[0].may_run_again:
                self.errors.note_in_import(found.pop(0), namespace, after)
        for splice in self.setup.splices:
            if splice.file == file and splice.cell:
                found = with_cell_replaced(found, splice.source, file, *splice.cell)
        self._run_to_stop(file, found, namespace, self._splicer(file, namespace))

    def _run_to_stop(
        self, file: str, found: list[Statement], namespace: dict[str, Any], splicer: Splicer
    ) -> None:
        """Run the statements above the file's stop, and keep the others for later."""
        due = [s for s in found if s.line < self.stops.get(file, END_OF_FILE)]
        self.paused[file] = found[len(due) :], namespace, splicer
        for statement, exception in self._failures(due, namespace, splicer, is_script=False):
            self.errors.note_in_import(statement, namespace, exception)
        if is_notebook(file):
            close_figures()

    def _statements(
        self, file: str, source: str, namespace: Any
    ) -> tuple[list[Statement], list[Error]]:
        errors = self.errors
        namespace[SKIP_HOOK] = lambda: errors.skipped.append(errors.describe(sys.exception()))
        found, broken = self.compiler.statements(source, file)
        return found, errors.note_syntax_errors(broken, file, source)

    def _splicer(self, file: str, namespace: dict[str, Any]) -> Splicer:
        own = [splice for splice in self.setup.splices if splice.file == file and not splice.cell]
        return Splicer(own, namespace)

    def _failures(
        self, found: list[Statement], namespace: dict[str, Any], splicer: Splicer, is_script: bool
    ) -> Iterator[tuple[Statement, BaseException]]:
        """Run the statements, and yield each one that fails."""
        for statement in found:
            file = statement.file
            splicer.before(statement.code, statement.line)
            if statement.starts_cell:
                close_figures()
            if (file, statement.line) in self.setup.stuck:
                doubt = f"it needs line {statement.line} of {file}, which did not finish"
                self.errors.note_cause(statement, namespace, Error("Stopped", "", doubt=doubt))
                continue
            try:
                if statement.cannot_hang or (is_script and not statement.is_import):
                    statement.run(namespace)
                else:
                    with self._watching(Progress(file, statement.line, statement.is_import)):
                        statement.run(namespace)
            except BaseException as exception:
                yield statement, exception
        splicer.finish()

    @contextmanager
    def _watching(self, progress: Progress) -> Iterator[None]:
        """Tell the checks what runs now, so that they can leave it out if it never ends."""
        self.running.append(progress)
        self.announce(progress)
        try:
            yield
        finally:
            self.running.pop()
            self.announce(self.running[-1])
