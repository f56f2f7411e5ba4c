"""Runs one of the student's files as a program, each time in a fresh process."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from autograder.harness.checking.process import Budget, Ended, InvalidMessage
from autograder.harness.checking.session import Session, StuckInImport
from autograder.harness.checking.workspace import Workspace
from autograder.harness.protocol.codec import Codec
from autograder.harness.protocol.messages import (
    CannotCross,
    Error,
    Output,
    Reply,
    Request,
    Surroundings,
)
from autograder.harness.spec import UsageError

RUNS_BEFORE_PRECOMPILING = 2  # it takes a process of its own, which does not pay for so few
PRECOMPILING_SECONDS = 1


@dataclass
class Program:
    argv: list[str]
    files: dict[str, bytes]  # all that lies in its working directory
    outputs: list[str] = field(default_factory=list)  # patterns of the files to bring back
    stdin: bytes | None = None  # if given, the first error ends the program, as under Python
    surroundings: Surroundings | None = None
    folder: Path | None = None  # by default, a new one


@dataclass
class Finished:
    status: int
    output: Output
    error: Error | None  # the first in the script's own statements
    files: dict[str, bytes]


def run_program(session: Session, program: Program) -> Finished:
    """Run a script. If a statement of an imported file never ends, run again without it."""
    session.require_undecided()
    session.use_count += 1
    workspace = session.workspace
    if workspace.scripts_run == RUNS_BEFORE_PRECOMPILING and workspace.launcher.starts_quickly:
        _precompile(workspace)
    workspace.scripts_run += 1
    while True:
        try:
            return _run_once(session, program)
        except (Ended, InvalidMessage, CannotCross, OSError, UsageError) as cause:
            failure = session.give_up(cause)
            if not isinstance(failure, StuckInImport):
                raise failure from None
            session.state.verdict, session.state.budget.used_for_loading = None, 0


def note_run(session: Session, finished: Finished) -> None:
    """Keep a run's output and error, to explain a later failure of the check."""
    state = session.state
    state.output.start_call()
    state.output.add(finished.output)
    state.script_error, state.script_wrote_files = finished.error, bool(finished.files)


def _precompile(workspace: Workspace) -> None:
    """Compile the student's files once for all later processes. If that fails, each does it."""
    folder = workspace.launcher.new_folder()
    budget = Budget(PRECOMPILING_SECONDS, PRECOMPILING_SECONDS)
    with ExitStack() as stack, suppress(Ended, InvalidMessage, OSError, UsageError):
        stack.callback(workspace.launcher.remove_folder, folder)
        process = workspace.start(folder, workspace.files)
        stack.callback(process.channel.close)
        reply = process.exchange(Request(operation="precompile"), budget, _no_requests)
        workspace.precompiled = Codec(0).decode(reply.value) or b""


def _run_once(session: Session, program: Program) -> Finished:
    """Run a script in a new process, and end that process."""
    workspace, state = session.workspace, session.state
    args = (tuple(program.argv), program.stdin, tuple(program.outputs))
    request = Request(operation="run_script", args=Codec(0).encode_all(args))
    request.begin = state.as_message([], [])
    request.begin.as_local = request.begin.shares_generators = False
    request.surroundings = program.surroundings
    folder = program.folder or workspace.launcher.new_folder()
    try:
        process = workspace.start(folder, program.files)
        try:
            reply = process.exchange(request, state.budget, _no_requests)
        finally:
            process.channel.close()
    finally:
        if not program.folder:
            workspace.launcher.remove_folder(folder)
    if reply.refusal or reply.error:
        raise CannotCross(reply.refusal or f"the script could not be run ({reply.error})")
    try:
        status, files = msgspec.convert(Codec(0).decode(reply.value), tuple[int, dict[str, bytes]])
    except Exception:
        raise InvalidMessage from None
    workspace.note_skipped(reply.skipped)
    workspace.note_uses(reply.uses, state.item.id)
    # Errors in the script's own statements are its failure. Those of imports are notes.
    error = next((error for error in reply.skipped if not error.on_import), None)
    return Finished(status, reply.output or Output(), error, files)


def _no_requests(request: Request) -> Reply:
    raise InvalidMessage  # a script is lent nothing
