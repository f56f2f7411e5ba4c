"""Lets a check start the student's script with `subprocess`, and runs it in a sandbox instead."""

import functools
import io
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from autograder.harness.checking.check_files import readable
from autograder.harness.checking.scripts import Program, note_run, run_program
from autograder.harness.checking.session import Session
from autograder.harness.checking.transcript import STDIN, literal
from autograder.harness.protocol.messages import Surroundings
from autograder.harness.protocol.patching import Patch, swapped

COMMAND_FILE = "__command__.py"  # holds the code of `python -c`
PLAIN_OPTIONS = ("-u", "-B", "-E", "-I", "-s", "-S", "-b", "-3")
SHELL_OPERATORS = set("();<>|&")
_sessions: list[Session] = []  # the one of the check that is running


@contextmanager
def redirected(session: Session) -> Iterator[None]:
    """In this context, the commands that a check starts go to the student's sandbox."""
    _patch_popen()
    _sessions.append(session)
    try:
        with swapped([Patch(os, "system", _system)]):
            yield
    finally:
        _sessions.remove(session)


def _system(command: str) -> int:
    """Replaces `os.system`, which on Unix returns the exit status in the high byte."""
    status = subprocess.call(command, shell=True)
    return status if os.name == "nt" else status << 8


@functools.cache
def _patch_popen() -> None:
    """Make `subprocess.Popen` give a `StudentProcess` when a check calls it.

    It patches `__new__`, so that `from subprocess import Popen` is covered too.
    """

    def new(kind: type, *args: Any, **options: Any) -> Any:
        frame: Any = sys._getframe(1)
        while frame.f_globals.get("__name__") in ("subprocess", "os", __name__):
            frame = frame.f_back
        session = _sessions[-1] if _sessions else None
        if session and session.places.is_check(frame) and not session.guard.is_serving:
            return StudentProcess(session, *args, **options)
        return object.__new__(kind)

    subprocess.Popen.__new__ = staticmethod(new)  # type: ignore[assignment, method-assign]


class StudentProcess:
    """Like `subprocess.Popen`. The script runs once all of its input is known."""

    def __init__(self, session: Session, args: Any, bufsize: int = -1, **options: Any) -> None:
        self.session = session
        self.args = args
        self.options = options
        self.returncode: int | None = None
        self.is_text = any(map(options.get, ("text", "universal_newlines", "encoding", "errors")))
        self.piped: dict[str, Any] = {"stdout": None, "stderr": None}
        self.redirections: dict[str, Path] = {}
        self.folder = self._working_folder(options.get("cwd"))
        self.argv, self.extra_files = self._script(self._words(args, options.get("shell", False)))
        self.stdin = _Input(self) if options.get("stdin") == subprocess.PIPE else None
        if self.stdin is None:
            self.wait()

    def __enter__(self) -> "StudentProcess":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    @property
    def stdout(self) -> Any:
        self.wait()
        return self.piped["stdout"]

    @property
    def stderr(self) -> Any:
        self.wait()
        return self.piped["stderr"]

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, ...]:
        if input and self.stdin:
            self.stdin.write(input)
        return tuple(stream.read() if stream else None for stream in (self.stdout, self.stderr))

    def poll(self) -> int | None:
        return self.returncode

    def kill(self) -> None:
        """Do nothing: the script has ended, or has not begun."""

    terminate = kill

    def wait(self, timeout: float | None = None) -> int:
        """Run the script if it has not run yet. The item's CPU limit replaces `timeout`."""
        if self.returncode is None:
            self.returncode = self._run()
        return self.returncode

    def _run(self) -> int:
        session, workspace = self.session, self.session.workspace
        stdin = self._input()
        self.argv[1:] = [self._readable(word) for word in self.argv[1:]]
        session.request("nothing", ())  # so that the check's files are written
        files = workspace.files | workspace.written | self.extra_files
        surroundings = Surroundings([], self._environment(), str(self.folder))
        self.session.guard.has_used_folder = True  # the script may write there
        program = Program(self.argv, files, [], stdin, surroundings, workspace.folder)
        step = session.transcript.step(literal(shlex.join(["python", *self.argv])))
        step.inputs = {STDIN: stdin} if stdin else {}
        finished = run_program(session, program)
        note_run(session, finished)
        if finished.error:
            session.state.note_error(finished.error, session.places)
        printed, errors = finished.output.printed, finished.output.stderr
        if self.options.get("stderr") == subprocess.STDOUT:
            printed, errors = printed + errors, ""
        self._deliver("stdout", printed)
        self._deliver("stderr", errors)
        return finished.status

    def _readable(self, word: str) -> str:
        """Give student code the file that a word of the command names, as in `--input=a.txt`."""
        if not word.startswith("-"):
            return str(readable(self.session, word))
        option, sign, path = word.partition("=")
        return option + sign + readable(self.session, path)

    def _words(self, args: Any, is_shell: bool) -> list[str]:
        """Split a command into words, and record its `<` and `>` redirections."""
        given = [args] if isinstance(args, str | os.PathLike) else args
        words = [os.fsdecode(word) for word in given]
        if not is_shell:
            return words
        lexer = shlex.shlex(words[0], posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        lexer.escape = "" if os.name == "nt" else "\\"
        words = list(lexer)
        while len(words) > 2 and words[-2] in ("<", ">"):
            file, operator = words.pop(), words.pop()
            self.redirections["stdin" if operator == "<" else "stdout"] = self.folder / file
        if any(word and set(word) <= SHELL_OPERATORS for word in words):
            raise self.session.refuse("the check's command needs a shell")
        return words

    def _script(self, words: list[str]) -> tuple[list[str], dict[str, bytes]]:
        """The script's `sys.argv`, and any file that it needs besides the student's."""
        spec = self.session.workspace.spec
        if os.path.basename(words[0]).startswith("py") and not words[0].endswith(".py"):
            words = words[1:]
            while words and words[0] in PLAIN_OPTIONS:
                words = words[1:]
        if len(words) > 1 and words[0] == "-c":
            return [COMMAND_FILE, *words[2:]], {COMMAND_FILE: words[1].encode()}
        if len(words) > 1 and words[0] == "-m":
            words = [words[1].replace(".", "/") + ".py", *words[2:]]
        known = {os.path.basename(name) for name in (*spec.files, *spec.given)}
        if not words or os.path.basename(words[0]) not in known:
            raise self.session.refuse("the check starts a program that is not the student's script")
        return words, {}

    def _working_folder(self, wanted: Any) -> Path:
        """The folder that the check asks for if it is shared, or else the student's own folder."""
        shared, folder = self.session.workspace.folder, Path(wanted or ".").absolute()
        return folder if folder.is_relative_to(shared) else shared / "work"

    def _environment(self) -> dict[str, str | None]:
        """The variables that the check has set. The judge's own may hold secrets."""
        before = self.session.state.watcher.environment.without_changes()
        wanted = self.options.get("env") or os.environ
        return {name: value for name, value in wanted.items() if before.get(name) != value}

    def _input(self) -> bytes:
        source: Any = self.stdin or self.options.get("stdin")
        if "stdin" in self.redirections:
            return self.redirections["stdin"].read_bytes()
        data = source.read() if hasattr(source, "read") else b""
        return data.encode() if isinstance(data, str) else data

    def _deliver(self, name: str, text: str) -> None:
        """Send the script's stdout or stderr to where the check asked for it."""
        target: Any = self.options.get(name)
        if name in self.redirections:
            self.redirections[name].write_bytes(text.encode())
            text = ""
        if target == subprocess.PIPE:
            self.piped[name] = (
                io.StringIO(text, None) if self.is_text else io.BytesIO(text.encode())
            )
        elif target is None:
            getattr(sys, name).write(text)
        elif target not in (subprocess.DEVNULL, subprocess.STDOUT):
            os.write(target if isinstance(target, int) else target.fileno(), text.encode())


class _Input:
    """The pipe to a script that has not been run yet."""

    def __init__(self, process: StudentProcess) -> None:
        self.process = process
        self.data = b""

    def write(self, data: str | bytes) -> int:
        if self.process.returncode is not None:
            raise self.process.session.refuse("the check talks with a script while it runs")
        self.data += data.encode() if isinstance(data, str) else data
        return len(data)

    def read(self) -> bytes:
        return self.data

    def flush(self) -> None:
        pass

    close = flush
