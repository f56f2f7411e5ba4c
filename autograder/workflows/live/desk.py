"""Keeps one assignment open for several markers, while commands may work on it too."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from filelock import Timeout

from autograder.reports.tables import write_grades
from autograder.store.folder import Store
from autograder.workflows.gradebook import Records, gradebook, publish
from autograder.workflows.live.regrading import Regrading
from autograder.workflows.live.sources import Source
from autograder.workflows.live.state import ClassState
from autograder.workflows.live.survey import Survey

PAGES_AT_ONCE = 5  # markers wait while these are written
VISIT_SECONDS = 300  # for how long an answer that someone has opened is left to them


class Desk:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.regrading = Regrading(source.grade_arguments)
        self.is_run_going_on = False
        self.has_changes = False  # since it was opened
        self._lock = threading.RLock()
        self._survey_lock = threading.Lock()
        self._state: ClassState | None = None
        self._survey: Survey | None = None
        self._background = ThreadPoolExecutor(1)
        self._surveying: Future[Survey] | None = None
        self._visits: dict[str, tuple[str, str, float]] = {}  # by marker: item, work and time

    @contextmanager
    def current(self) -> Iterator[ClassState]:
        """The class as it is now. Other threads wait until the block ends."""
        with self._lock:
            state = self._state or self._open()
            if state.was_log_rewritten():
                state = self._load(changed={grade.student for grade in state.grades})
            state.catch_up()
            with self._between_runs(state.store) as is_free:
                self.is_run_going_on = not is_free
            # While a run changes the results, markers go on with those from before it.
            if is_free and state.is_out_of_date():
                state = self._load(changed=state.changed)
            with self._between_runs(state.store) as is_free:
                if is_free and not state.is_out_of_date():
                    state.read_sheets()
            yield state

    def survey(self) -> Survey:
        """It reads every result, so it is made once, and without keeping markers waiting."""
        with self._survey_lock:
            with self.current() as state:
                pass
            if self._survey is None or self._survey.state is not state:
                self._survey = Survey(state)
            return self._survey

    def start_survey(self, wait: float) -> None:
        """Make the survey in the background. A small class has it within `wait` seconds."""
        if self._surveying is None or self._surveying.done():
            self._surveying = self._background.submit(self.survey)
        with suppress(TimeoutError):
            self._surveying.result(wait)

    @property
    def known_survey(self) -> Survey | None:
        return self._survey if self._survey and self._survey.state is self._state else None

    @property
    def is_surveying(self) -> bool:
        return self._surveying is not None and not self._surveying.done()

    def visit(self, marker: str, item: str, work_name: str) -> None:
        self._visits[marker] = (item, work_name, time.monotonic())

    def other_visitors(self, marker: str, item: str) -> dict[str, str]:
        """The works on which other markers have this item open, with who that is."""
        since = time.monotonic() - VISIT_SECONDS
        return {
            work_name: other
            for other, (other_item, work_name, when) in self._visits.items()
            if other != marker and other_item == item and when > since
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
        """Returns whether more can be written now."""
        with self.current() as state, self._between_runs(state.store) as is_free:
            if not state.changed or not is_free or state.is_out_of_date():
                return False
            self.has_changes = True
            students = sorted(state.changed)[:PAGES_AT_ONCE]
            for student in students:
                if grade := state.names.find(student):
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
        with self._between_runs(store):
            state = ClassState(assignment, store)
        state.changed |= changed
        self._state = state
        return state

    @contextmanager
    def _between_runs(self, store: Store) -> Iterator[bool]:
        """Gives True, and makes commands wait, if no command is working on the folder."""
        try:
            held = store.reports_lock.acquire(blocking=False)
        except Timeout:
            yield False
            return
        with held:
            yield True
