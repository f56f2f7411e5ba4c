"""Sends the checks' requests to one student's code. It trusts nothing that comes back."""

import threading
from collections.abc import Callable
from typing import Any

from autograder.harness.checking import problems
from autograder.harness.checking.calls import Call
from autograder.harness.checking.exchange import exchange
from autograder.harness.checking.guard import Guard
from autograder.harness.checking.handler import ProxyHandler
from autograder.harness.checking.link import JudgeLink
from autograder.harness.checking.places import Places
from autograder.harness.checking.process import Ended, InvalidMessage, Process
from autograder.harness.checking.proxies import ObjectProxy
from autograder.harness.checking.results import Failure
from autograder.harness.checking.snapshots import Snapshot
from autograder.harness.checking.state import CheckState, StudentAnswer
from autograder.harness.checking.surroundings import LastingPatch
from autograder.harness.checking.transcript import Transcript
from autograder.harness.checking.workspace import Workspace
from autograder.harness.protocol.forms.base import check
from autograder.harness.protocol.messages import (
    END_OF_FILE,
    CannotCross,
    Encoded,
    Message,
    Request,
    Splice,
)
from autograder.harness.protocol.randomness import GlobalGenerators
from autograder.harness.protocol.sharing import Entry
from autograder.harness.protocol.sources import notebook_of
from autograder.harness.spec import UsageError


class StuckInImport(Failure):
    """The process ended in a top-level statement, which the next process will leave out."""


class Session:
    """One student's process, and the state of the check that is using it."""

    state: CheckState  # of the check that is running, or that ran last

    def __init__(self, workspace: Workspace, places: Places) -> None:
        self.workspace = workspace
        self.places = places
        self.process: Process | None = None
        self.link: JudgeLink | None = None
        self.modules: dict[str, Any] = {}
        self.stops: dict[str, int] = {}  # for a notebook, the line before which it is checked
        self.reached: dict[str, int] = {}  # and the line that its process has come to
        self.stage = object()  # a new one whenever the student's names may have other values
        self.runs: dict[Any, Any] = {}  # of scripts, shared between checks
        self.transcript = Transcript()
        self.changed_by_student = Snapshot()
        self.kept: set[int] = set()  # shared values of fixtures that outlive a check
        self.lasting_patches: list[LastingPatch] = []  # that the last check has left in place
        self.lasting_folder = ""  # where it has stayed
        self.guard = Guard(workspace, places.is_check, self.refuse)
        self.turn = threading.RLock()  # a check may call student code from several threads
        self.use_count = 0  # how often the checks have used the student's code or folder
        self.before_reset: Callable[[], None] = lambda: None  # also before a notebook runs on
        self.after_reset: Callable[[], None] = lambda: None
        self.needs_begin = self.needs_reset = False
        self.asks_about_state = False  # in the first request of the next check
        self.was_undisturbed = True  # every answer during the latest item has said so
        self.share_of_time = 1.0  # the part of its limit that the next check gets
        self.seeds_each_check = True  # or else only the first check of a process

    def begin(self, state: CheckState) -> None:
        """Start a check."""
        self.state = state
        self.guard.has_read_code, self.guard.uses = False, 0
        state.budget.share = self.share_of_time
        if state.item.secret:
            self.workspace.has_seen_secret = True
        self.needs_begin = True
        if self.link:
            self.link.forget_unused()
            self._prepare(self.link)
        self.transcript.begin(self.link.borrowed_numbers if self.link else {}, state.as_local)

    def start_item(self) -> None:
        """Find out, with the next request, whether earlier items have left something behind."""
        self.asks_about_state, self.was_undisturbed = True, True

    def finish(self) -> None:
        """Undo what student code has done to the check's values, for the sake of later checks."""
        self.state.release_exceptions()
        has_shared_values = self.link and self.link.shared.entries
        if not has_shared_values and not self.changed_by_student.entries:
            return
        kept_ids = set()
        if self.link:
            self.link.shared.keep_only(self.kept)
            kept_ids = set(self.link.shared.numbers)
        self.changed_by_student.restore(but=kept_ids)
        self.changed_by_student.keep_only(kept_ids)

    def keep_shared_values(self) -> None:
        """Keep the shared values in sync after this check, since a wider fixture holds them."""
        if self.link:
            self.kept |= self.link.shared.entries.keys()

    def reset(self, splices: list[Splice] | None = None) -> None:
        """End the process and empty its folder. The next request starts afresh."""
        try:
            self.before_reset()
        finally:
            self.end_process()
            self.changed_by_student.restore()
            self.changed_by_student.keep_only(())
            self.runs, self.needs_reset = {}, False
            self.lasting_patches, self.lasting_folder = [], ""
            self.after_reset()
            self.workspace.clear(splices)

    def stop_at(self, file: str, line: int) -> None:
        """Let the next checks see a notebook as it stands before this line."""
        self.stops[file] = line
        if line < self.reached.get(file, line):
            self.reset()
        elif line > self.reached.get(file, line):
            self.before_reset()  # wide fixtures hold values from further up
            self.stage = object()
            self.modules.pop(file, None)
            self.modules.pop(file.removesuffix(".ipynb").replace("/", "."), None)

    def module(self, name: str) -> Any:
        """One of the student's modules. A top-level statement that never ends is left out."""
        self.use_count += 1
        while name not in self.modules:
            step = self.transcript.step(f"import {name}")
            notebook = notebook_of(name)
            stop = self.stops.get(notebook, END_OF_FILE)
            try:
                module = self.request("module", (name, stop)).result()
            except StuckInImport:
                self.state.verdict, self.state.budget.used_for_loading = None, 0
                self.needs_reset = False
                continue
            if not issubclass(type(module), ObjectProxy):
                raise self.give_up(InvalidMessage())
            if notebook == name or notebook in self.workspace.importable:
                module = self._note_notebook(notebook, stop, module)
            else:
                self.transcript.name_module(module, name, step)
            self.modules[name] = module
        return self.modules[name]

    def write(self, files: dict[str, bytes]) -> None:
        """Put files beside the student's code, with the next request."""
        self.use_count += 1
        written = self.workspace.written
        self.state.unsent |= {n: data for n, data in files.items() if written.get(n) != data}

    def request(
        self, operation: str, args: Any, kwargs: Any = None, return_args: bool = False
    ) -> Call:
        """Have the student's process carry out one of its `Operations`."""
        with self.turn:
            self.require_undecided()
            self.use_count += 1
            request = Request(operation=operation, return_args=return_args)
            return exchange(self, request, args, kwargs or {})

    def require_undecided(self) -> None:
        """Raise the check's failure again if it already has one, so that no more is asked."""
        if self.state.fault:
            raise self.state.fault
        if self.state.verdict:
            raise self.state.verdict

    def decide(self, failure: Failure) -> Failure:
        """Make this the check's verdict, whatever the check does with the exception."""
        self.state.verdict = self.state.verdict or failure
        return failure

    def refuse(self, reason: str) -> Failure:
        """Mark the check as impossible to judge for this reason. Return the exception to raise."""
        return self.decide(Failure(problems.cannot_cross(reason, self.places.here())))

    def give_up(self, cause: Exception) -> Exception:
        """Return the exception that ends a check whose process is gone or cannot be trusted."""
        if isinstance(cause, OSError | UsageError):  # the machine's fault, never the student's
            self.state.fault = cause
            return cause
        if isinstance(cause, CannotCross):
            return self.refuse(str(cause))
        if not isinstance(cause, Ended):
            return self.decide(Failure(problems.invalid_message()))
        if cause.limit == "time" and not cause.at.line:
            self.state.overran_in = cause.stack
        is_stuck_in_import = self.workspace.note_stuck(cause)
        problem = problems.stopped(cause.error, cause.limit, self.state.budget.limit)
        return self.decide(StuckInImport(problem) if is_stuck_in_import else Failure(problem))

    def note_answer(self, what: str, is_given_a_value: bool) -> None:
        """Record that student code gave an answer on which an assertion may depend."""
        self.state.answers.add(StudentAnswer(self.places.here(), what, is_given_a_value))

    def decode(self, message: Message, values: list[Encoded]) -> list[Any]:
        """Decode these values of a message. Any error in it is blamed on the sender."""
        link = self.link
        assert link
        try:
            with link.reading(message):
                decoded = [None if value is None else link.decode(value) for value in values]
                if output := message.output:
                    output.warnings = link.decode_all(output.warnings)
                    check(all(issubclass(type(w), Warning) for w in output.warnings), "warning")
        except (CannotCross, InvalidMessage):
            raise
        except Exception:
            self.require_undecided()
            raise InvalidMessage from None
        return decoded

    def _note_notebook(self, file: str, stop: int, module: Any) -> Any:
        """Record how far a notebook has run, and return its proxy.

        A notebook that has run further gets a new proxy, since checks may cache by the proxy.
        """
        assert self.link
        if file in self.reached:
            module = self.link.second_proxy(module)
        self.reached[file] = stop
        self.transcript.name_module(module, "", None)  # a call is retyped without an import
        return module

    def connected(self) -> tuple[Process, JudgeLink]:
        """Return the process and its link. Start them first if necessary."""
        if self.process is None or self.link is None:
            workspace = self.workspace
            self.process = workspace.start(workspace.folder, workspace.files | workspace.written)
            self.link = link = JudgeLink()
            link.handler = ProxyHandler(self, link)
            link.shared.before_change = self._before_change
            self.needs_begin = True
            self.state.watcher.forget_process()
            self._prepare(link)
        return self.process, self.link

    def _prepare(self, link: JudgeLink) -> None:
        link.is_sharing, link.has_library_proxy = self.state.as_local, False
        if not self.state.shares_generators:
            link.generators = None
        elif self.seeds_each_check or not link.generators:
            # Otherwise the old object is kept. It knows which changes are still to be sent.
            link.generators = GlobalGenerators()

    def end_process(self) -> None:
        process, self.process, self.link = self.process, None, None
        self.modules, self.kept, self.needs_reset = {}, set(), True
        self.reached, self.stage = {}, object()
        if process:
            process.channel.close()

    def _before_change(self, entry: Entry, is_own: bool) -> None:
        if is_own:
            self.changed_by_student.add(entry)
