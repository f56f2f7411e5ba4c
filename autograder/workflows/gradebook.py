"""Works out a class's grades from the store and the course's files, and writes the reports."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from autograder.course import Assignment
from autograder.course.names import id_key, listed
from autograder.course.roster import read_roster
from autograder.course.rules import Rules, read_policy
from autograder.policy.attempts import History, class_in_moodle, histories, last_pull, latest
from autograder.policy.class_list import class_list
from autograder.policy.clocks import clock_note
from autograder.policy.deadlines import Deadlines
from autograder.policy.gradebook import score_class
from autograder.policy.grades import Grade, Work
from autograder.policy.marks import GradeFinder, changes_in_sheets
from autograder.policy.rulings import Rulings
from autograder.policy.scoring import Scorer
from autograder.policy.unproven_tests import hold_back_unproven_tests
from autograder.policy.work import Task, summarise
from autograder.reports.pages import write_pages
from autograder.reports.tables import write_grades
from autograder.reports.terminal import scores_of
from autograder.store.folder import Scores, Store
from autograder.store.marking_sheets import read_marking_sheets
from autograder.store.pulled import Pulled
from autograder.store.records import Attempt, Download, Result, SheetRow
from autograder.workflows.slip_days import add_slip_days


class Records:
    """All that is known about a class at one moment. Keep the store locked while using it."""

    def __init__(self, assignment: Assignment, store: Store) -> None:
        self.assignment = assignment
        self.store = store
        self.policy = read_policy(assignment.course)
        self.rules = self.policy.get(assignment.id, Rules())
        self.rulings = Rulings(store.rulings.read())
        self.rules.waived = list(dict.fromkeys(self.rules.waived + self.rulings.waived))
        stubs = {name: assignment.stub(name) for name in assignment.spec.files}
        self.task = Task(assignment.id, assignment.spec, stubs, self.rules)
        self.roster = read_roster(assignment.course, assignment.id)
        self.downloads = store.downloads()
        self.decisions = store.decisions()
        self.participants = class_in_moodle(self.downloads)

    @property
    def pulled(self) -> Pulled | None:
        return last_pull(self.downloads)

    @property
    def active_downloads(self) -> list[Download]:
        """The downloads that have not been undone, oldest first."""
        return [download for download in self.downloads if not download.undone]

    def new_download(self, source: str) -> Download:
        """Return an empty download with the next number. It is not added to the records."""
        last_number = max((download.number for download in self.downloads), default=0)
        return Download(number=last_number + 1, source=source, taken=datetime.now(UTC))

    def deadlines(self) -> Deadlines:
        return Deadlines(self.assignment.id, self.policy, self.roster, self.pulled)

    def histories(self) -> dict[str, History]:
        return histories(self.downloads, self.decisions)

    def counting(self) -> list[tuple[History, Attempt]]:
        """Return the attempt that counts for each student who was not left out."""
        pairs = ((history, history.counting(self.rules)) for history in self.histories().values())
        return [(history, attempt) for history, attempt in pairs if attempt]

    def latest_attempts(self) -> dict[str, Attempt]:
        """Return each student's latest attempt, even if staff chose another or left it out."""
        return {
            student: latest(history.arrivals, self.rules).attempt
            for student, history in self.histories().items()
        }

    def summarise(self, history: History, attempt: Attempt, result: Result | None) -> Work:
        return summarise(history, attempt, result, self.task)

    def works(self) -> list[Work]:
        """Return the work that counts with its stored results, even if they are out of date."""
        return [
            self.summarise(history, attempt, self.store.result(history.student, attempt.id))
            for history, attempt in self.counting()
        ]

    def class_list(self, works: list[Work]) -> list[Grade]:
        """Return one row for each student in the class. The rows have no scores yet."""
        left_out = {
            student: history.arrivals[-1].attempt.sender
            for student, history in self.histories().items()
            if history.decisions.ignored_attempts and not history.counting(self.rules)
        }
        if not self.assignment.has_solution:
            works = hold_back_unproven_tests(works)
        return class_list(
            self.assignment.id, works, self.roster, self.participants, left_out, self.pulled
        )


@dataclass
class Gradebook:
    """The grades of one assignment."""

    grades: list[Grade]
    sheet_rows: list[SheetRow]  # of the marking sheets
    notes: list[str] = field(default_factory=list)  # about the class as a whole
    scores_before: Scores | None = None  # those of the last report


def gradebook(records: Records, works: list[Work]) -> Gradebook:
    """Work out the grades. What is new on the marking sheets is recorded first."""
    grades = records.class_list(works)
    sheet_rows, notes = record_sheets(records, GradeFinder(grades))
    score(records, grades)
    return Gradebook(grades, sheet_rows, notes + _notes(records, grades))


def score(records: Records, grades: list[Grade]) -> Scorer:
    """Fill in the scores of a class list, from the deadlines and the recorded marks."""
    assignment, store = records.assignment, records.store
    with store.marks.lock:  # the app may have saved more while a long run went on
        marks, rulings = store.marks.read(), Rulings(store.rulings.read())
    scorer = Scorer(assignment.spec, rulings, records.rules.percent_per_day)
    add_slip_days(records, grades)
    # A penalty in policy.toml takes the place of the one that an nbgrader course has worked out.
    late = {} if records.rules.percent_per_day else store.lateness()
    for grade in grades:
        if lateness := late.get(grade.work_name):
            grade.days_late, grade.fixed_penalty = lateness.days, lateness.penalty
    score_class(grades, marks, scorer, records.deadlines())
    return scorer


def record_sheets(records: Records, names: GradeFinder) -> tuple[list[SheetRow], list[str]]:
    """Record what has changed on the marking sheets. Returns their rows, and notes for staff."""
    store = records.store
    with store.marks.lock:
        rows, notes = read_marking_sheets(store.marking_folder, records.assignment.spec)
        marks = store.marks.read()
        # A sheet may still name students who were in the class earlier.
        earlier_names = {id_key(mark.student) for mark in marks if mark.sheet}
        for download in records.downloads:
            earlier_names.update(id_key(attempt.student) for attempt in download.attempts)
        changes = changes_in_sheets(rows, marks, names, earlier_names, datetime.now(UTC))
        store.marks.add(changes)
    unlisted = {row.student for row in rows if not row.is_blank and not names.find(row.student)}
    if unlisted:
        notes.append(f"Marks do not count for those no longer listed: {listed(sorted(unlisted))}.")
    lost_sheets = {mark.sheet for mark in changes if mark.withdrawn} - {row.sheet for row in rows}
    if lost_sheets:
        notes.append(
            f"The marks from {listed(sorted(lost_sheets))} no longer count, as that sheet is gone "
            f"or empty. If it was lost, {store.marks.path} still has them."
        )
    return rows, notes


def publish(records: Records, book: Gradebook) -> None:
    """Write the table of grades and the pages."""
    assignment, store = records.assignment, records.store
    write_grades(store.grades_table, book.grades, assignment.spec)
    write_pages(assignment, book.grades, store, book.notes)
    book.scores_before = store.swap_scores(scores_of(book.grades))


def _notes(records: Records, grades: list[Grade]) -> list[str]:
    """Return notes for staff about the roster and the deadline."""
    notes = []
    if records.roster:
        notes += records.roster.notes
        anonymous = [grade for grade in grades if grade.is_anonymous and grade.own]
        if anonymous:
            notes.append(
                f"{len(anonymous)} submissions name nobody on the roster, and are taken to be "
                "anonymous or from teams. The roster does not apply to them, and cannot show who "
                "is missing."
            )
    rules, pulled = records.rules, records.pulled
    if rules.percent_per_day and pulled:
        if not records.deadlines().first_due:
            notes.append(f"Neither {pulled.system} nor policy.toml has a deadline: nobody is late.")
        elif rules.due and pulled.due and rules.due != pulled.due:
            notes.append(
                f"`due` in policy.toml counts, not {pulled.system}'s {rules.shown(pulled.due)}."
            )
    if rules.percent_per_day:
        clocks = {participant.clock for participant in records.participants}
        notes += sorted({clock_note(clock, records.rules) for clock in clocks} - {""})
    return notes
