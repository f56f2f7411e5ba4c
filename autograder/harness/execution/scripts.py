"""Runs a student's file as a program, from its first line to the end of the interpreter."""

import atexit
import gc
import io
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType

from autograder.harness.execution.capture import MAX_PRINTED, Capture
from autograder.harness.execution.files import Files
from autograder.harness.execution.loader import Loader


def run_script(
    loader: Loader, files: Files, capture: Capture, argv: list[str], stdin: bytes | None
) -> int:
    """Run a script and return its exit status.

    With `stdin`, the first error ends the program, as under Python.
    """
    main = ModuleType("__main__")
    sys.argv, sys.modules["__main__"] = argv, main
    if stdin is not None:
        sys.stdin = io.TextIOWrapper(io.BytesIO(stdin), "utf-8")
    with _catching_descriptors(capture, str(loader.folder.parent)):
        file = os.path.relpath(argv[0], loader.folder).replace(os.sep, "/")
        if file not in loader.files:
            file = os.path.basename(argv[0])
        status = _status(loader.run_script(file, vars(main), forgiving=stdin is None), loader)
        _end_interpreter([main, *loader.modules.values()], files, capture)
    return status


def _status(exception: BaseException | None, loader: Loader) -> int:
    """The exit status for the way a script ended. Prints what Python would print."""
    if exception is None:
        return 0
    if not isinstance(exception, SystemExit):
        print("Traceback (most recent call last):", file=sys.stderr)
        print(loader.errors.describe(exception), file=sys.stderr)
        return 1
    if exception.code is None or isinstance(exception.code, int):
        return (exception.code or 0) % 256
    print(exception.code, file=sys.stderr)
    return 1


def _end_interpreter(modules: list[ModuleType], files: Files, capture: Capture) -> None:
    """Do what Python does at exit, but skip the slow unloading of libraries."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    files.flush_all()
    capture.install()
    for module in modules:
        vars(module).clear()
    gc.collect()


@contextmanager
def _catching_descriptors(capture: Capture, folder: str) -> Iterator[None]:
    """Collect what goes straight to descriptors 1 and 2, as it does after stdout is reopened."""
    with ExitStack() as stack:
        caught = []
        for descriptor, write in (1, capture.write_stdout), (2, capture.write_stderr):
            file = stack.enter_context(tempfile.TemporaryFile(dir=folder, buffering=0))
            os.dup2(file.fileno(), descriptor)
            caught.append((file, write))
        yield
        for file, write in caught:
            file.seek(0)
            if data := file.read(4 * MAX_PRINTED):
                write(data.decode("utf-8", "replace").replace("\r\n", "\n"))
