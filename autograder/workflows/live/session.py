"""Keeps one assignment open for several markers, while commands may work on it too."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import NamedTuple

from filelock import Timeout

from autograder.reports.tables import write_grades
from autograder.store.folder import Store
from autograder.workflows.gradebook import Records, gradebook, publish
from autograder.workflows.live.analysis import Analysis
from autograder.workflows.live.regrading import Regrading
from autograder.workflows.live.sources import Source
from autograder.workflows.live.state import ClassState

PAGES_AT_ONCE = 5  # markers wait while these are written
VISIT_SECONDS = 300  # for this long, other markers skip an answer that someone has opened


class Visit(NamedTuple):
    """The answer that a marker has opened last."""

    item: str
    work_name: str
    time: float


class MarkingSession:
    """One assignment that is open in the app. All markers and threads share it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.regrading = Regrading(source.grade_arguments)
        self.is_command_running = False
        self.has_changes = False  # since it was opened
        self._lock = threading.RLock()
        self._analysis_lock = threading.Lock()
        self._state: ClassState | None = None
        self._analysis: Analysis | None = None
        self._background = ThreadPoolExecutor(1)
        self._analysing: Future[Analysis] | None = None
        self._visits: dict[str, Visit] = {}  # by marker

    @contextmanager
    def current(self) -> Iterator[ClassState]:
        """Yield the class as it is now. Other threads wait until the block ends."""
        with self._lock:
            state = self._state or self._open()
            if state.was_log_rewritten():
                state = self._load(changed={grade.student for grade in state.grades})
            state.catch_up()
            with self._lock_if_free(state.store) as is_free:
                self.is_command_running = not is_free
            # While a run changes the results, markers go on with those from before it.
            if is_free and state.is_out_of_date():
                state = self._load(changed=state.changed)
            with self._lock_if_free(state.store) as is_free:
                if is_free and not state.is_out_of_date():
                    state.read_sheets()
            yield state

    def analysis(self) -> Analysis:
        """Return the analysis of the class. It is made again only when results have changed."""
        with self._analysis_lock:
            with self.current() as state:
                pass  # the slow part follows without the lock, so that markers need not wait
            if self._analysis is None or self._analysis.state is not state:
                self._analysis = Analysis(state)
            return self._analysis

    def start_analysis(self, wait: float) -> None:
        """Make the analysis in the background, and wait for it at most `wait` seconds."""
        if self._analysing is None or self._analysing.done():
            self._analysing = self._background.submit(self.analysis)
        with suppress(TimeoutError):
            self._analysing.result(wait)

    @property
    def known_analysis(self) -> Analysis | None:
        """The analysis, if it is finished and up to date."""
        if self._analysis and self._analysis.state is self._state:
            return self._analysis
        return None

    @property
    def is_analysing(self) -> bool:
        return self._analysing is not None and not self._analysing.done()

    def visit(self, marker: str, item: str, work_name: str) -> None:
        """Note that a marker has opened an answer."""
        self._visits[marker] = Visit(item, work_name, time.monotonic())

    def opened_by_others(self, marker: str, item: str) -> dict[str, str]:
        """Return the works in which another marker has this item open, with that marker's name."""
        since = time.monotonic() - VISIT_SECONDS
        return {
            visit.work_name: other
            for other, visit in self._visits.items()
            if other != marker and visit.item == item and visit.time > since
        }

    def write_changed_reports(self) -> None:
        """Rewrite the pages of those whose marks have changed, and then the table of grades."""
        while self._state and self._write_some_reports():
            time.sleep(0.001)  # lets a waiting marker in

    def close(self) -> None:
        """Bring every report up to date, the class page included."""
        with self._lock:
            if self._state and (self.has_changes or self._state.changed):
                assignment, store = self.source.open()
                with store.locked():
                    records = Records(assignment, store)
                    publish(records, gradebook(records, records.works()))

    def _write_some_reports(self) -> bool:
        """Write a few changed pages. Returns whether more can be written now."""
        with self.current() as state, self._lock_if_free(state.store) as is_free:
            if not state.changed or not is_free or state.is_out_of_date():
                return False
            self.has_changes = True
            students = sorted(state.changed)[:PAGES_AT_ONCE]
            for student in students:
                grade = state.finder.find(student)
                if grade:
                    state.feedback.write(grade, state.store)
            if len(students) == len(state.changed):
                write_grades(state.store.grades_table, state.grades, state.spec)
            state.changed.difference_update(students)
            return bool(state.changed)

    def _open(self) -> ClassState:
        _, store = self.source.open()
        store.prepare_for_reading()
        state = self._load(changed=set())
        # The last server may have been killed before it wrote their pages.
        for name, marks in state.marks_by_work.items():
            if any(mark.action for mark in marks.values()):
                state.changed.update(grade.student for grade in state.teams[name])
        return state

    def _load(self, changed: set[str]) -> ClassState:
        assignment, store = self.source.open()  # this may lock the folder, to read changed tests
        with self._lock_if_free(store):
            state = ClassState(assignment, store)
        state.changed |= changed
        self._state = state
        return state

    @contextmanager
    def _lock_if_free(self, store: Store) -> Iterator[bool]:
        """Lock the folder against commands and yield True, or yield False if one is using it."""
        try:
            held = store.reports_lock.acquire(blocking=False)
        except Timeout:
            yield False
            return
        with held:
            yield True
