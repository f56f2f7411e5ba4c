"""`check("item")` in a notebook: the public checks, run on the live variables."""

import _thread
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from autograder.harness.bans.reviews import ban_reviews
from autograder.harness.checking.local import TemporaryFolders
from autograder.harness.execution.live import LiveWorker
from autograder.harness.frontends import direction, terminal
from autograder.harness.frontends.own_files import read_modules
from autograder.harness.frontends.stale_defaults import stale_defaults
from autograder.harness.frontends.unwritten import let_run_all_go_on, running_shell
from autograder.harness.magics import plain_cell
from autograder.harness.notebook import CELL
from autograder.harness.spec import Handout, Item

REPEAT_SECONDS = 0.005


class ChecksFailed(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """Make IPython show only the message. The cause has been printed already."""
        return [str(self)]


class CheckStopped(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class Kernel(TemporaryFolders):
    """The launcher and the channel for checks that run inside a notebook's kernel.

    The checks run in a thread. The student's code stays in the kernel's own thread, where the
    Stop button reaches it.
    """

    is_students_kernel = True

    def __init__(self) -> None:
        super().__init__()
        self.cells: dict[str, bytes] = {}
        self.to_worker: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.to_checks: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def start(self, folder: Path) -> "Kernel":
        self.worker = LiveWorker(self.to_checks.put, self.to_worker.get)
        self.worker.sources = self.cells
        return self

    def send(self, message: bytes) -> None:
        self.to_worker.put(message)

    def receive(self, seconds: float) -> tuple[bytes, float]:
        if not (message := self.to_checks.get()):
            self.to_checks.put(b"")  # for any later request too
            raise KeyboardInterrupt
        return message, 0

    def close(self) -> None:
        pass

    def serve(self) -> None:
        """Answer the checks' requests until they are done, or the student presses Stop."""
        while request := self.to_worker.get():
            self.worker.answer(request)

    def stop_checks(self) -> None:
        """End the checks' thread at its next request."""
        self.to_checks.put(b"")


def check(name: str) -> None:
    """Run the public checks of an item. Raises if one fails, which is how nbgrader tells."""
    handout = Handout(Path.cwd())
    items = [item for item in handout.spec.automatic if name in (item.id, item.test, "all")]
    if any(name in (item.id, item.test) for item in handout.spec.dropped):
        print(f"{name} is no longer graded, so it has no checks.")
        return
    if not items:
        known = ", ".join(item.test for item in handout.spec.automatic)
        raise ValueError(f"There is no item called {name!r}. Choose from: {known}")
    kernel = Kernel()
    try:
        checked = _run_checks(handout, kernel, items)
    except KeyboardInterrupt as stop:
        raise CheckStopped(f"The check of {name} was stopped{_running_function(stop)}.") from None
    for id, reason in _banned_in_cells(handout, items).items():
        checked.results[id].review = reason
    own = [name for item in items for name in item.defines]
    for note in stale_defaults(vars(sys.modules["__main__"]), own):
        print(note)
    _show(terminal.report(handout, kernel.cells, checked))
    if not checked.has_passed:
        failure = ChecksFailed(f"{name} does not pass yet.")
        problems = (problem for result in checked.results.values() for problem in result.problems)
        if any(problem.kind == "unwritten" for problem in problems):
            let_run_all_go_on(failure)
        raise failure from None


def _show(report: str) -> None:
    """Print a report. Right-to-left words are shown as HTML, to keep them in order."""
    shell, text = running_shell(), direction.as_plain_text(report)
    if shell and direction.has_right_to_left(report):
        html = f'<pre dir="ltr" style="white-space: pre-wrap">{direction.as_html(report)}</pre>'
        shell.display_pub.publish({"text/html": html, "text/plain": text})
    else:
        print(text)


def _run_checks(handout: Handout, kernel: Kernel, items: list[Item]) -> terminal.Checked:
    with ThreadPoolExecutor(1) as thread:
        try:
            with _stopping_at_one_press():
                running = thread.submit(terminal.check, handout, kernel.cells, kernel, items)
                running.add_done_callback(lambda _: kernel.send(b""))
                kernel.serve()
        finally:
            kernel.stop_checks()
    return running.result()


def _banned_in_cells(handout: Handout, items: list[Item]) -> dict[str, str]:
    """Look for banned libraries in the cells that were run, since the file may be out of date."""
    shell = running_shell()
    if not shell or not handout.spec.all_banned:
        return {}
    history = enumerate(shell.history_manager.input_hist_raw)
    text = "".join(f"{CELL} [{count}]\n{plain_cell(cell)}\n" for count, cell in history)
    notebooks = {item.file: text.encode(errors="replace") for item in items}
    return ban_reviews(handout.spec, items, read_modules(handout) | notebooks, seen=[])


@contextmanager
def _stopping_at_one_press() -> Iterator[None]:
    """Make one press of Stop end the student's code.

    A bare `except:` catches the interrupt, so it is repeated until that code ends.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    is_pressed, ended = False, threading.Event()

    def on_stop(number: int, frame: FrameType | None) -> None:
        nonlocal is_pressed
        is_first = not is_pressed
        is_pressed = True
        if is_first or _is_in_student_code(frame):
            raise KeyboardInterrupt

    def repeat() -> None:
        while not ended.wait(REPEAT_SECONDS):
            if is_pressed:
                _thread.interrupt_main()

    usual = signal.signal(signal.SIGINT, on_stop)
    repeater = threading.Thread(target=repeat, daemon=True)
    try:
        repeater.start()
        yield
    finally:
        ended.set()
        repeater.join()
        signal.signal(signal.SIGINT, usual)
    if is_pressed:
        raise KeyboardInterrupt


def _is_in_student_code(frame: FrameType | None) -> bool:
    while frame and frame.f_code is not check.__code__:
        if frame.f_globals.get("__name__") == "__main__":
            return True
        frame = frame.f_back
    return False


def _running_function(stop: KeyboardInterrupt) -> str:
    """The words that name the student's function which was interrupted, if there was one."""
    frames = [frame for frame, _ in traceback.walk_tb(stop.__traceback__)]
    own = [frame for frame in frames if frame.f_globals.get("__name__") == "__main__"]
    return f" while `{own[0].f_code.co_qualname}` was running" if own else ""
