"""Keeps one class in memory. A new mark changes only the grades that it is about."""

from collections import Counter, defaultdict
from pathlib import Path

from autograder.course import Assignment
from autograder.files import digest
from autograder.harness.spec import Spec, UsageError
from autograder.policy.grades import Grade
from autograder.policy.marks import GradeFinder, in_force
from autograder.policy.rulings import Rulings
from autograder.reports.feedback import Feedback, result_of
from autograder.store.folder import Store
from autograder.store.mark_log import Reader
from autograder.store.records import DAYS_LATE, STYLE, TOTAL, Deduction, Entry, Mark, Result
from autograder.workflows.gradebook import Records, record_sheets, score
from autograder.workflows.judging import Judging

# What can be marked besides the rubric's items.
OTHER_ITEMS = {STYLE: "Style", TOTAL: "Final total", DAYS_LATE: "Days late"}

FileVersions = list[tuple[Path, int, int]]  # each file's path, time of last change, and size


class ClassState:
    """The grades of one assignment.

    It keeps up with new marks, from the app and from sheets. New results need a new ClassState.
    """

    def __init__(self, assignment: Assignment, store: Store) -> None:
        self.assignment = assignment
        self.store = store
        self.spec = assignment.spec
        self.titles = _titles(self.spec) | OTHER_ITEMS
        self.input_versions = self._input_versions()
        self.records = Records(assignment, store)
        self.histories = self.records.histories()
        judging = Judging(self.records)
        self.grades = self.records.class_list(judging.check())
        self.outdated_count = len(judging.outdated)
        self.feedback = Feedback(assignment)
        self.finder = GradeFinder(self.grades)
        self.by_key = {key_of(grade): grade for grade in self.grades}
        self.teams: dict[str, list[Grade]] = defaultdict(list)  # by the name of their work
        for grade in self.grades:
            self.teams[grade.work_name].append(grade)
        # These list one student for each work, since partners are marked once.
        self.in_name_order = [team[0] for team in self.teams.values() if team[0].work]
        self.shuffled = sorted(self.in_name_order, key=key_of)  # for when names are hidden

        self.marks = Reader(store.marks)
        self.rulings = Reader(store.rulings)
        self.marks_by_work: dict[str, dict[str, Mark]] = defaultdict(dict)
        self.changed: set[str] = set()  # the students whose pages are older than their marks
        self.sheet_versions: FileVersions | None = None
        self.sheet_notes: list[str] = []
        self.sheet_error = ""
        self.rulings.catch_up()
        self._index_marks(self.marks.catch_up())
        self.scorer = score(self.records, self.grades)

    def is_out_of_date(self) -> bool:
        """Return whether anything has changed that `catch_up` cannot apply."""
        has_other_waivers = self.scorer.rulings.waived != self.records.rulings.waived
        return has_other_waivers or self._input_versions() != self.input_versions

    def was_log_rewritten(self) -> bool:
        return self.marks.was_rewritten() or self.rulings.was_rewritten()

    def catch_up(self) -> None:
        """Apply the marks and rulings that anyone has saved since the last call."""
        marks = self.marks.catch_up()
        rulings = self.rulings.catch_up()  # second, since a mark may use a new deduction
        works = self._index_marks(marks)
        if rulings:
            self.scorer.rulings = Rulings(self.rulings.entries.values())
            for ruling in rulings:
                if isinstance(ruling, Deduction):
                    works |= self._works_with_deduction(ruling.key)
        for name in works:
            for grade in self.teams[name]:
                self.scorer.score(grade, self.marks_of(grade))
                self.changed.add(grade.student)

    def marks_of(self, grade: Grade) -> list[Mark]:
        """Return the marks on a student's work that have not been withdrawn."""
        return [mark for mark in self.marks_by_work[grade.work_name].values() if not mark.withdrawn]

    def marks_on(self, grade: Grade, item: str) -> list[Mark]:
        """Return the marks that count for one item."""
        own = [mark for mark in self.marks_of(grade) if mark.item == item]
        return in_force(own, grade.version(item))

    def unmarked_count(self, item: str) -> int:
        """Count the works in which an item waits for a person."""
        return len([grade for grade in self.in_name_order if grade.needs_mark(item)])

    def result(self, grade: Grade) -> Result | None:
        return result_of(grade, self.store)

    def unused_files(self, result: Result) -> list[str]:
        """Return the student's files that were not graded, other than the handout's own."""
        given = {Path(name).name for name in self.spec.given}
        return [path for path in result.unused if Path(path).name not in given]

    def entries(self) -> list[Entry]:
        return [*self.marks.entries.values(), *self.rulings.entries.values()]

    def _index_marks(self, marks: list[Mark]) -> set[str]:
        """Add marks to `marks_by_work`, and return the names of their works."""
        works = set()
        for mark in marks:
            if grade := self.finder.find(mark.student):
                self.marks_by_work[grade.work_name][mark.id] = mark
                works.add(grade.work_name)
        return works

    def _works_with_deduction(self, key: str) -> set[str]:
        return {
            name
            for name, marks in self.marks_by_work.items()
            if any(key in mark.deductions for mark in marks.values())
        }

    def read_sheets(self) -> None:
        """Record what has changed on the marking sheets. The class list must be up to date."""
        versions = _file_versions(sorted(self.store.marking_folder.glob("*")))
        if versions == self.sheet_versions:
            return
        self.sheet_versions = versions
        try:
            _, self.sheet_notes = record_sheets(self.records, self.finder)
            self.sheet_error = ""
        except (UsageError, OSError) as error:  # one faulty sheet must not stop all the markers
            self.sheet_error = str(error)
        self.catch_up()

    def _input_versions(self) -> FileVersions:
        root = self.assignment.course.root
        settings = [p for p in root.iterdir() if p.name.casefold().startswith(("policy", "roster"))]
        rubric = self.assignment.folder / "assignment.toml"
        return _file_versions([*self.store.sources_of_grades(), *sorted(settings), rubric])


def key_of(grade: Grade) -> str:
    """Return a student's key. Addresses and forms use it, so that they show no name."""
    return digest([grade.student])[:12]


def _titles(spec: Spec) -> dict[str, str]:
    """Return each item's title. Items that share a title get their ids added to it."""
    counts = Counter(item.title for item in spec.items)
    return {
        item.id: f"{item.title} ({item.id})" if counts[item.title] > 1 else item.title
        for item in spec.items
    }


def _file_versions(paths: list[Path]) -> FileVersions:
    """Return the time and size of each file or folder that exists."""
    versions = []
    for path in paths:
        try:
            status = path.stat()
        except FileNotFoundError:
            continue
        versions.append((path, status.st_mtime_ns, status.st_size))
    return versions
