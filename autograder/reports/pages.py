"""Writes the feedback pages and the class page."""

from dataclasses import dataclass

from autograder.course import Assignment
from autograder.files import write_if_changed
from autograder.policy.grades import Grade
from autograder.policy.marks import GradeFinder
from autograder.policy.rulings import Rulings
from autograder.reports.feedback import MANY_ITEMS, Feedback, result_of
from autograder.reports.mistakes import Mistakes
from autograder.reports.overview import Overview
from autograder.reports.pairs import Comparison, compare, texts_of, works_of
from autograder.reports.rendering import page_renderer
from autograder.reports.similarity import REFERENCE, Pair, Similarity
from autograder.reports.stored_pairs import digest_of_work, save_pairs
from autograder.store.folder import Store
from autograder.store.records import PairVerdict, Result

MAX_PAIRS = 20  # shown side by side; the rest are listed


@dataclass
class ListedPair:
    """A similar pair as the class page lists it."""

    pair: Pair
    is_identical: bool  # in every graded file, comments included
    verdict: PairVerdict | None
    comparison: Comparison | None = None

    @property
    def needs_person(self) -> bool:
        return self.verdict is None or self.verdict.needs_follow_up


class ClassPage:
    """Makes the class page. It takes one result at a time, so a large class needs little memory."""

    def __init__(self, assignment: Assignment, grades: list[Grade], store: Store) -> None:
        self.assignment = assignment
        self.grades = grades
        self.store = store
        stubs = {name: assignment.stub(name) for name in assignment.spec.files}
        self.similarity = Similarity(stubs, assignment.reference())
        self.mistakes = Mistakes()
        self.counted: set[str] = set()  # partners' one piece of work is counted once
        self.digests: dict[str, str] = {}  # of each student's files, to find identical ones

    def add(self, grade: Grade, result: Result) -> None:
        if grade.work_name in self.counted:
            return
        self.counted.add(grade.work_name)
        self.mistakes.add(grade.student, result)
        self.similarity.add(grade.student, result.sources)
        self.digests[grade.student] = digest_of_work(result)

    def render(self, pairs: list[Pair], notes: list[str]) -> str:
        assignment = self.assignment
        render_page = page_renderer(assignment, "index.html")
        return render_page(
            grades=self.grades,
            notes=notes,
            overview=Overview(assignment.id, assignment.spec, self.grades),
            mistakes=self.mistakes,
            pairs=self._listed(pairs),
            is_long=len(assignment.spec.items) > MANY_ITEMS,
        )

    def _listed(self, pairs: list[Pair]) -> list[ListedPair]:
        """Return the similar pairs: first those that need a person, and of them the identical."""
        names = GradeFinder(self.grades)
        verdicts = Rulings(self.store.rulings.read()).verdicts
        listed = []
        for pair in pairs:
            is_identical = self.digests[pair.first] == self.digests.get(pair.second)
            listed.append(ListedPair(pair, is_identical, verdicts.get(works_of(pair, names))))
        listed.sort(key=lambda each: (not each.needs_person, not each.is_identical))
        for each in listed[:MAX_PAIRS]:
            first = self._texts(each.pair.first, names)
            second = self._texts(each.pair.second, names)
            each.comparison = compare(self.similarity, first, second)
        return listed

    def _texts(self, name: str, names: GradeFinder) -> dict[str, str]:
        grade = None if name == REFERENCE else names.find(name)
        result = result_of(grade, self.store) if grade else None
        return texts_of(result) if result else self.assignment.reference()


def write_pages(
    assignment: Assignment, grades: list[Grade], store: Store, notes: list[str]
) -> None:
    """Write all the pages, and remove those of students who are no longer listed."""
    current = {store.feedback_page(grade.student) for grade in grades}
    for stale in set(store.feedback_folder.glob("*.html")) - current:
        stale.unlink()
    feedback = Feedback(assignment)
    class_page = ClassPage(assignment, grades, store)
    for grade in grades:
        if result := feedback.write(grade, store):
            class_page.add(grade, result)
    pairs = class_page.similarity.pairs()
    save_pairs(store, assignment, class_page.digests, pairs)
    write_if_changed(store.class_page, class_page.render(pairs, notes).encode())
