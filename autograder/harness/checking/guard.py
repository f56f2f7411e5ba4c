"""Keeps a check from doing, by accident, what only the sandbox may do.

A check shares a folder with student code, and student code can call the check's functions. So a
check must not run or unpickle what the student wrote, and a function that student code calls, such
as a mock that wraps `open`, must not reach beyond the shared folder.
"""

import errno
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING, Any

from autograder.harness.checking.evaluation import is_safe_to_run

if TYPE_CHECKING:
    from autograder.harness.checking.workspace import Workspace

FILE_EVENTS = {
    *("open", "os.mkdir", "os.listdir", "os.scandir", "os.remove", "os.rmdir", "os.rename"),
    *("os.chmod", "os.truncate", "os.link", "os.symlink", "os.chdir", "sqlite3.connect"),
}
TWO_PATHS = ("os.rename", "os.link", "os.symlink")
OUTWARD_EVENTS = {
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.kill"),
    *("socket.connect", "socket.sendto"),
}
EVENTS = FILE_EVENTS | OUTWARD_EVENTS | {"compile", "exec", "import", "pickle.find_class"}
_guards: list["Guard"] = []  # the one of the check that is running


class Guard:
    """Inspects Python's audit events during a check, and refuses the unsafe ones."""

    def __init__(
        self,
        workspace: "Workspace",
        is_check: Callable[[FrameType], bool],
        refuse: Callable[[str], Exception],
    ) -> None:
        self.workspace = workspace
        self.is_check = is_check
        self.refuse = refuse
        self.thread = threading.get_ident()
        self.is_serving = False  # student code has called into the judge
        self.uses = 0  # how often the check has used the shared folder
        self.has_used_folder = False  # in any check so far
        self.has_read_code = False
        self.changed_paths: set[str] = set()  # that checks have written, made or removed
        # Tests that were written for another tool may run whatever student code returns.
        self.distrusts_text = False
        self.has_unsafe_code = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        _install_audit_hook()
        _guards.append(self)
        try:
            yield
        finally:
            _guards.remove(self)

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Apply the stricter rules while student code calls one of the check's functions."""
        before, self.is_serving = self.is_serving, True
        try:
            with self.watching():
                yield
        finally:
            self.is_serving = before

    def on_event(self, event: str, args: tuple[Any, ...], caller: FrameType) -> None:
        """Raise an exception if the action behind an audit event is not allowed."""
        if event in FILE_EVENTS:
            paths = args[:2] if event in TWO_PATHS else args[:1]
            for path in paths:
                self._on_file(path, event, caller)
                if _is_change(event, args) and not isinstance(path, int):
                    self.changed_paths.add(os.path.abspath(os.fsdecode(path or ".")))
            if self.workspace.links.placed and not isinstance(args[0], int):
                self._on_link(os.path.abspath(os.fsdecode(args[0] or ".")), event, args)
        elif event in OUTWARD_EVENTS:
            if self.is_serving:
                raise PermissionError(errno.EACCES, "student code may not start this in the judge")
            if event == "os.fork":  # both copies would write to the one connection
                raise self.refuse("the check makes a copy of its process, as multiprocessing does")
        elif event == "compile":
            if self.distrusts_text and self.is_check(caller):
                self.has_unsafe_code = not is_safe_to_run(args[0], caller)
        elif event == "exec" and self.has_unsafe_code and self.is_check(caller):
            raise self.refuse("the check runs text as code, and that text may be the student's")
        elif event == "pickle.find_class":
            if (self.is_check(caller) or self.uses) and not _is_importing(caller):
                raise self.refuse("a check may not unpickle objects while it runs student code")
        else:
            file = args[1] if event == "import" else getattr(args[0], "co_filename", "")
            is_own_exec = event == "exec" and self.has_read_code and self.is_check(caller)
            if is_own_exec or (file and not file.startswith("<") and self._is_shared(file)):
                raise self._would_run()

    def _on_file(self, path: Any, event: str, caller: FrameType) -> None:
        if isinstance(path, int):
            return
        path = os.fsdecode(path or ".")
        if self._is_shared(path):
            self.uses += 1
            self.has_used_folder = True
            if path.endswith((".py", ".ipynb")):
                self.has_read_code = True
            if event == "open" and caller.f_code.co_filename.startswith("<frozen importlib"):
                raise self._would_run()
        elif self.is_serving and path != os.devnull and not _is_importing(caller):
            raise PermissionError(errno.EACCES, "student code may not use this file", path)

    def _on_link(self, path: str, event: str, args: tuple[Any, ...]) -> None:
        """Protect a data file of the checks, which all students share, when its link is used."""
        links = self.workspace.links
        if path not in links.placed:
            return
        if self.is_serving:
            raise PermissionError(errno.EACCES, "student code may not use this file", path)
        if links.is_replaced(path):
            raise self.refuse(f"student code has replaced the check's {os.path.basename(path)}")
        if event != "open" or args[2] & (os.O_WRONLY | os.O_RDWR):
            with lifted():
                links.share(path)  # what the check changes is a copy

    def _is_shared(self, path: str) -> bool:
        folder = str(self.workspace.made_folder or "")
        path = os.path.abspath(path)
        is_inside = bool(folder) and f"{path}{os.sep}".startswith(folder + os.sep)
        return is_inside or path in self.workspace.links.aliases

    def _would_run(self) -> Exception:
        return self.refuse("the check would run the student's file outside the sandbox")


@contextmanager
def lifted() -> Iterator[None]:
    """Switch the guards off while the judge does work of its own."""
    active = list(_guards)
    _guards.clear()
    try:
        yield
    finally:
        _guards[:] = active


def _is_change(event: str, args: tuple[Any, ...]) -> bool:
    """Whether one of the FILE_EVENTS may change a file or a folder."""
    if event == "open":
        return bool(args[2] & (os.O_WRONLY | os.O_RDWR))
    return event not in ("os.listdir", "os.scandir", "os.chdir")


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


@functools.cache
def _install_audit_hook() -> None:
    """Install the audit hook.

    It can never be removed, so it is added only once something needs it.
    """

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in EVENTS and _guards and _guards[-1].thread == threading.get_ident():
            _guards[-1].on_event(event, args, sys._getframe(1))

    sys.addaudithook(hook)
