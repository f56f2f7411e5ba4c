"""What `get_ipython()` gives a notebook that runs without Jupyter."""

import re
import sys
from contextlib import suppress
from types import ModuleType
from typing import TYPE_CHECKING, Any

from autograder.harness.execution.stand_ins import Inert
from autograder.harness.protocol.commands import Command, file_to_run, place_to_write, read_command
from autograder.harness.protocol.sources import is_notebook

if TYPE_CHECKING:
    from autograder.harness.execution.loader import Loader

VARIABLE = re.compile(r"\$(\w+)|\{(\w+)\}")


def add_shell(loader: "Loader", file: str, namespace: dict[str, Any]) -> None:
    """Give `get_ipython` to a notebook, also to one that was handed in for a .py file."""
    if is_notebook(file) or b"get_ipython().run_" in loader.files.get(file, b""):
        namespace["get_ipython"] = Shell(loader, file, namespace)


def close_figures() -> None:
    """Do what Jupyter does after each cell, so that the next plot starts on an empty figure."""
    if isinstance(pyplot := sys.modules.get("matplotlib.pyplot"), ModuleType):
        with suppress(Exception):
            pyplot.close("all")


class Shell:
    """Replaces IPython's shell. It carries out `%run` and `%%writefile`, and ignores the rest."""

    def __init__(self, loader: "Loader", file: str, namespace: dict[str, Any]) -> None:
        self._loader = loader
        self._namespace = namespace
        self._running = {file}  # no file may run itself

    def __call__(self) -> "Shell":
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(Inert(), name)

    def run_line_magic(self, name: str, line: str) -> Inert:
        if name == "run":
            self._run(self._command(line))
        return Inert()

    def run_cell_magic(self, name: str, line: str, cell: str) -> Inert:
        if name in ("writefile", "file"):
            self._write(self._command(line), cell)
        return Inert()

    def _command(self, line: str) -> Command:
        """Parse a magic's arguments, with `$name` and `{name}` filled in from the variables."""

        def value_of(match: re.Match[str]) -> str:
            name = match[1] or match[2]
            return str(self._namespace.get(name, match[0]))

        return read_command(VARIABLE.sub(value_of, line))

    def _write(self, command: Command, text: str) -> None:
        name = place_to_write(command)
        path = self._loader.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)  # a `!mkdir` above has done nothing
        with path.open("ab" if command.appends else "wb") as file:
            file.write(text.encode())
        self._loader.files[name] = path.read_bytes()

    def _run(self, command: Command) -> None:
        """Carry out `%run`: run a file, and copy its names into the notebook."""
        loader = self._loader
        file = file_to_run(command, loader.files)
        is_tool = command.path in ("test.py", "test") or ("-m" in command.options and not file)
        if is_tool or file in self._running:
            return
        if not file:
            missing = ModuleNotFoundError(f"No file named {command.path!r}", name=command.path)
            # Any name that is missing from now on may have come from that file.
            loader.errors.note_cause_of_any(loader.errors.describe(missing))
            raise missing
        shares_names = "-i" in command.options or is_notebook(command.path)
        names: dict[str, Any] = self._namespace
        if not shares_names:
            module = file.removesuffix(".py") if "-n" in command.options else "__main__"
            names = {"__name__": module, "__file__": str(loader.folder / file)}
            add_shell(loader, file, names)
        argv, sys.argv = sys.argv, [file, *command.arguments]
        self._running.add(file)
        try:
            loader._import_statements(file, names)
        finally:
            self._running.remove(file)
            sys.argv = argv
        for name, value in list(names.items()):
            if not name.startswith("__") and name != "get_ipython":
                self._namespace[name] = value
