"""One class in memory. A new mark changes only the grades that it is about."""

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

Stamps = list[tuple[Path, int, int]]


class ClassState:
    """The grades of one assignment. It follows the logs and the sheets, but not the results."""

    def __init__(self, assignment: Assignment, store: Store) -> None:
        self.assignment, self.store, self.spec = assignment, store, assignment.spec
        self.titles = _titles(self.spec) | OTHER_ITEMS
        self.stamps = self._stamps()
        self.records = Records(assignment, store)
        self.histories = self.records.histories()
        judging = Judging(self.records)
        self.grades = self.records.class_list(judging.check())
        self.outdated_count = len(judging.outdated)
        self.feedback = Feedback(assignment)
        self.names = GradeFinder(self.grades)
        self.by_key = {key_of(grade): grade for grade in self.grades}
        self.teams: dict[str, list[Grade]] = defaultdict(list)
        for grade in self.grades:
            self.teams[grade.work_name].append(grade)
        # Partners are marked once. The second order gives away nothing about names.
        self.by_name = [team[0] for team in self.teams.values() if team[0].work]
        self.shuffled = sorted(self.by_name, key=key_of)

        self.marks, self.rulings = Reader(store.marks), Reader(store.rulings)
        self.marks_by_work: dict[str, dict[str, Mark]] = defaultdict(dict)
        self.changed: set[str] = set()  # the students whose pages are older than their marks
        self.sheet_stamps: Stamps | None = None
        self.sheet_notes: list[str] = []
        self.sheet_fault = ""
        self.rulings.catch_up()
        self._sort_marks(self.marks.catch_up())
        self.scorer = score(self.records, self.grades)

    def is_out_of_date(self) -> bool:
        """Whether anything has changed that `catch_up` does not follow."""
        has_other_waivers = self.scorer.rulings.waived != self.records.rulings.waived
        return has_other_waivers or self._stamps() != self.stamps

    def was_log_rewritten(self) -> bool:
        return self.marks.was_rewritten() or self.rulings.was_rewritten()

    def catch_up(self) -> None:
        """Take in what has been saved since the last call, by anyone."""
        marks = self.marks.catch_up()
        rulings = self.rulings.catch_up()  # second, since a mark may use a new deduction
        works = self._sort_marks(marks)
        if rulings:
            self.scorer.rulings = Rulings(self.rulings.entries.values())
            for ruling in rulings:
                if isinstance(ruling, Deduction):
                    works |= self._works_with(ruling.key)
        for name in works:
            for grade in self.teams[name]:
                self.scorer.score(grade, self.marks_of(grade))
                self.changed.add(grade.student)

    def marks_of(self, grade: Grade) -> list[Mark]:
        """The marks on a student's work that have not been withdrawn."""
        return [mark for mark in self.marks_by_work[grade.work_name].values() if not mark.withdrawn]

    def marks_on(self, grade: Grade, item: str) -> list[Mark]:
        """The marks that count for one item."""
        own = [mark for mark in self.marks_of(grade) if mark.item == item]
        return in_force(own, grade.version(item))

    def result(self, grade: Grade) -> Result | None:
        return result_of(grade, self.store)

    def unused_files(self, result: Result) -> list[str]:
        """What a student has handed in that was not graded, other than the handout's own files."""
        given = {Path(name).name for name in self.spec.given}
        return [path for path in result.unused if Path(path).name not in given]

    def entries(self) -> list[Entry]:
        return [*self.marks.entries.values(), *self.rulings.entries.values()]

    def _sort_marks(self, marks: list[Mark]) -> set[str]:
        """File each mark under its work, and return the names of those works."""
        works = set()
        for mark in marks:
            if grade := self.names.find(mark.student):
                self.marks_by_work[grade.work_name][mark.id] = mark
                works.add(grade.work_name)
        return works

    def _works_with(self, deduction: str) -> set[str]:
        return {
            name
            for name, marks in self.marks_by_work.items()
            if any(deduction in mark.deductions for mark in marks.values())
        }

    def read_sheets(self) -> None:
        """Record what has changed on the marking sheets. The class list must be up to date."""
        stamps = _stamps_of(sorted(self.store.marking_folder.glob("*")))
        if stamps == self.sheet_stamps:
            return
        self.sheet_stamps = stamps
        try:
            _, self.sheet_notes = record_sheets(self.records, self.names)
            self.sheet_fault = ""
        except (UsageError, OSError) as error:  # one faulty sheet must not stop all the markers
            self.sheet_fault = str(error)
        self.catch_up()

    def _stamps(self) -> Stamps:
        root = self.assignment.course.root
        settings = [p for p in root.iterdir() if p.name.casefold().startswith(("policy", "roster"))]
        rubric = self.assignment.folder / "assignment.toml"
        return _stamps_of([*self.store.sources_of_grades(), *sorted(settings), rubric])


def key_of(grade: Grade) -> str:
    """What stands for a student in addresses and forms, so that these show no name."""
    return digest([grade.student])[:12]


def _titles(spec: Spec) -> dict[str, str]:
    """Items that share a title, as the cells below one heading do, get their ids as well."""
    counts = Counter(item.title for item in spec.items)
    return {
        item.id: f"{item.title} ({item.id})" if counts[item.title] > 1 else item.title
        for item in spec.items
    }


def _stamps_of(paths: list[Path]) -> Stamps:
    """The time and size of each file or folder that exists."""
    stamps = []
    for path in paths:
        try:
            status = path.stat()
        except FileNotFoundError:
            continue
        stamps.append((path, status.st_mtime_ns, status.st_size))
    return stamps
