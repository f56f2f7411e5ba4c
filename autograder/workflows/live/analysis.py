"""Reads all results of a class, to find equal answers, failed checks and similar pairs."""

from dataclasses import dataclass, field

from autograder.course import Assignment
from autograder.course.existing import ExistingAssignment, Question
from autograder.files import digest
from autograder.harness.checking.results import ItemResult, Outcome
from autograder.harness.spec import Item
from autograder.policy.grades import Grade
from autograder.policy.work import text_to_mark
from autograder.reports.similarity import Pair, Similarity
from autograder.reports.stored_pairs import digest_of_work, load_pairs
from autograder.store.records import Result
from autograder.workflows.live.state import ClassState

PREVIEW_LENGTH = 150  # characters of a written answer


@dataclass
class Group:
    """Students with the same answer to one item."""

    key: str
    item: Item
    graded: ItemResult | None  # of the first of them; None for a written answer
    text: str = ""  # the beginning of a written answer
    members: list[Grade] = field(default_factory=list)

    @property
    def marked_count(self) -> int:
        return sum(self.item.id in grade.marked for grade in self.members)


@dataclass(eq=False)
class Check:
    """One check, and who fails it."""

    id: str
    title: str
    hidden: bool
    item: Item
    failing: set[str] = field(default_factory=set)  # the names of the works that fail it
    unwritten: set[str] = field(
        default_factory=set
    )  # the names of the works that have no code for it
    example: Outcome | None = None  # of a failure


class Analysis:
    """The groups, checks and similar pairs of one class. It takes seconds for a large class."""

    def __init__(self, state: ClassState) -> None:
        self.state = state
        self.checks: dict[str, Check] = {}
        self.similarity = Similarity(state.records.task.stubs, state.assignment.reference())
        self._all_groups: dict[str, Group] = {}  # also those with a single member
        digests = {}
        for grade in state.in_name_order:
            result = state.result(grade)
            if result:
                self._add(grade, result)
                digests[grade.student] = digest_of_work(result)
        shared = [group for group in self._all_groups.values() if len(group.members) > 1]
        shared.sort(key=lambda group: len(group.members), reverse=True)
        self._all_groups.clear()
        for group in shared:
            if group.item.manual and (result := state.result(group.members[0])):
                group.text = self._preview(group.item, result)
        self.groups = {group.key: group for group in shared}
        self.group_of = {
            (group.item.id, grade.work_name): group for group in shared for grade in group.members
        }
        pairs = load_pairs(state.store, state.assignment, digests)
        if pairs is None:
            pairs = self._find_pairs()
        self.pairs = {pair_key(pair): pair for pair in pairs}

    def _find_pairs(self) -> list[Pair]:
        for grade in self.state.in_name_order:
            if result := self.state.result(grade):
                self.similarity.add(grade.student, result.sources)
        return self.similarity.pairs()

    def _add(self, grade: Grade, result: Result) -> None:
        for item in self.state.spec.items:
            if item.manual:
                if self._is_answer_known(item, result):
                    # The version of an item is a digest of the text that was written for it.
                    answer = result.text_cells.get(item.id, grade.version(item.id))
                    self._add_to_group(grade, item, [answer], None)
            elif item.id in result.items:
                graded = result.items[item.id]
                self._add_checks(item, graded, grade)
                if not graded.passed:
                    self._add_to_group(grade, item, _wrong_answer(graded), graded)

    def _add_to_group(
        self, grade: Grade, item: Item, answer: list[str], graded: ItemResult | None
    ) -> None:
        key = digest([item.id, *answer])[:12]
        if key not in self._all_groups:
            self._all_groups[key] = Group(key, item, graded)
        self._all_groups[key].members.append(grade)

    def _is_answer_known(self, item: Item, result: Result) -> bool:
        """Return whether the kit has read a student's whole answer to a written item."""
        asked = question_of(self.state.assignment, item)
        if asked and asked.is_task:
            return False
        # An answer that seems to be blank may be in a file that was not read, such as a PDF.
        if self.state.unused_files(result) and not self._preview(item, result):
            return False
        return item.file in result.sources

    def _preview(self, item: Item, result: Result) -> str:
        """Return the beginning of a written answer."""
        text = result.text_cells.get(item.id)
        if text is None:
            stub = self.state.records.task.stubs[item.file]
            text = result.text_cells.get(item.file) or text_to_mark(item, result.sources, stub)
        return text if len(text) <= PREVIEW_LENGTH else f"{text[:PREVIEW_LENGTH]}…"

    def _add_checks(self, item: Item, graded: ItemResult, grade: Grade) -> None:
        for outcome in graded.outcomes:
            if outcome.id not in self.checks:
                self.checks[outcome.id] = Check(outcome.id, outcome.title, outcome.hidden, item)
            check = self.checks[outcome.id]
            if outcome.problem and outcome.problem.kind == "unwritten":
                check.unwritten.add(grade.work_name)
            elif outcome.share < 1:
                check.failing.add(grade.work_name)
                if outcome.problem and check.example is None:
                    check.example = outcome


def question_of(assignment: Assignment, item: Item) -> Question | None:
    """Return the cell that asks for an item, if the item comes from an nbgrader notebook."""
    if isinstance(assignment, ExistingAssignment):
        return assignment.reading.questions.get(item.id)
    return None


def pair_key(pair: Pair) -> str:
    return digest([pair.first, pair.second])[:12]


def _wrong_answer(graded: ItemResult) -> list[str]:
    """Return texts that are equal for students with the same mistake and the same points."""
    parts = [graded.review, str(graded.share), graded.mistake]
    if graded.mistake:
        return parts
    parts += [str(graded.is_unwritten), repr(graded.wrong_answers)]
    if not graded.tainted:
        # A fingerprint holds only the type of an error, so the messages are compared too.
        public = [outcome.problem for outcome in graded.outcomes if not outcome.hidden]
        parts += sorted({str(problem.error) for problem in public if problem and problem.error})
    return parts
