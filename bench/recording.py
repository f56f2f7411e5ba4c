"""Records the calls that the kit's checks make, so that a peer can make the same calls."""

import io
import pickle
import signal
import sys
import warnings
from contextlib import chdir
from types import ModuleType
from typing import Any
from unittest.mock import patch

from autograder.authoring.cases import as_submission
from autograder.course import Assignment
from autograder.harness.checking.calls import Call
from autograder.harness.checking.proxies import is_proxy
from autograder.harness.checking.session import Session
from autograder.harness.checking.state import CheckState
from autograder.judge.judge import Judge, Settings
from bench import replay
from bench.students import write_files

TRIAL_SECONDS = 0.5  # of CPU; right work needs about a tenth of this


def record(assignment: Assignment) -> dict[str, bytes]:
    """The files that `replay.py` needs, with the reference's answer to each call."""
    checks: list[tuple[str, list[Any]]] = []
    files = dict(assignment.given)
    begin, request = Session.begin, Session.request

    def on_begin(session: Session, state: CheckState) -> None:
        checks.append((state.item.id, []))
        begin(session, state)

    def on_request(session: Session, operation: str, args: Any, *rest: Any) -> Call:
        written = dict(session.state.unsent)
        if operation == "module":  # what a notebook reads before any check runs
            files.update(written)
        kwargs = rest[0] if rest and rest[0] else {}
        asked = _without_proxies((written, operation, args, kwargs), session)
        call = request(session, operation, args, *rest)
        error = call.error.type if call.error else None
        _, steps = checks[-1]
        steps.append((asked, _without_proxies(call.value, session), error, call.printed))
        return call

    judge = Judge(Settings(assignment.course.root, assignment.id, assignment.course.seed()))
    with patch.object(Session, "begin", on_begin), patch.object(Session, "request", on_request):
        results, _ = judge.grade(as_submission(assignment.reference()))
    judge.close()
    assert all(result.passed for result in results.values()), "the recording broke a check"
    return files | {"checks.pickle": pickle.dumps(checks)}


def _without_proxies(value: Any, session: Session) -> Any:
    """A copy of a value, with a `slice` that holds a number in place of each proxy."""
    numbers = session.link.borrowed_numbers if session.link else {}

    class Recorder(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            return (slice, (numbers[id(part)],)) if is_proxy(part) else NotImplemented

    stream = io.BytesIO()
    Recorder(stream).dump(value)
    return pickle.loads(stream.getvalue())


class OutOfTime(BaseException):
    """Not an Exception, so that the code under trial does not catch it."""


class Trial:
    """Tries versions of hw2's `ngram.py` on the recorded calls, quickly and in this process."""

    def __init__(self, assignment: Assignment) -> None:
        import nltk

        nltk.data.path.insert(0, assignment.environment()["NLTK_DATA"])
        nltk.word_tokenize("Load the model now. It must not count as the student's time.")
        self.folder = assignment.course.root / "trial"
        write_files(self.folder, record(assignment))
        with chdir(self.folder):
            self.checks = replay.load()

    def fails_without_looping(self, source: str) -> bool:
        """Whether the source fails a check, and never loops. A peer would hang on a loop."""
        previous = signal.signal(signal.SIGVTALRM, _stop)
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, TRIAL_SECONDS)
            return self.count_failures(source) > 0
        except OutOfTime:
            return False
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, previous)

    def count_failures(self, source: str) -> int:
        module = ModuleType("ngram")
        module.__file__ = "ngram.py"
        failures = 0
        with chdir(self.folder), warnings.catch_warnings(action="ignore"):
            exec(source, vars(module))
            sys.modules["ngram"] = module
            try:
                for _, steps in self.checks:
                    try:
                        replay.run(steps)
                    except Exception:
                        failures += 1
            finally:
                del sys.modules["ngram"]
        return failures


def _stop(*_: object) -> None:
    raise OutOfTime
