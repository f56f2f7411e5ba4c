"""Limits the CPU time that a check itself uses, apart from that of student code."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from autograder.harness.checking.deferred import current_session
from autograder.harness.checking.session import Session

OWN_SECONDS = 30  # of the judge's CPU in one check, on top of ten times the item's limit


def _can_set_timer() -> bool:
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


def set_timer(seconds: float) -> float:
    """Start or stop the clock on the judge's own CPU time. Return what was left on it."""
    if not _can_set_timer():
        return 0
    seconds_left, _ = signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    return seconds_left


def _on_timeout(number: int, frame: Any) -> None:
    session = current_session()
    set_timer(1)  # again, in case the check catches the exception and goes on
    raise session.refuse("the check itself took too long with this result")


@contextmanager
def own_time_limit(session: Session) -> Iterator[None]:
    """Limit the CPU time of the check itself.

    A student's result can keep a check busy for ever, in a loop or in a comparison.
    """
    if session.link is None and _can_set_timer():  # once for each process is often enough
        signal.signal(signal.SIGVTALRM, _on_timeout)
    set_timer(OWN_SECONDS + 10 * session.state.budget.limit)
    try:
        yield
    finally:
        set_timer(0)
