"""What the app learns from reading all results: groups, failed checks and similar pairs."""

from dataclasses import dataclass, field

from autograder.course import Assignment
from autograder.course.existing import ExistingAssignment, Question
from autograder.files import digest
from autograder.harness.checking.results import ItemResult, Outcome
from autograder.harness.spec import Item
from autograder.policy.grades import Grade
from autograder.policy.work import text_to_mark
from autograder.reports.similarity import Pair, Similarity
from autograder.store.records import Result
from autograder.workflows.live.state import ClassState

BEGINNING = 150  # characters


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
    id: str
    title: str
    hidden: bool
    item: Item
    failing: set[str] = field(default_factory=set)  # the names of the works
    unwritten: set[str] = field(default_factory=set)  # those that have no code for it
    example: Outcome | None = None  # of a failure


class Survey:
    def __init__(self, state: ClassState) -> None:
        assignment, spec = state.assignment, state.spec
        self.state = state
        self.checks: dict[str, Check] = {}
        self.similarity = Similarity(state.records.task.stubs, assignment.reference())
        groups: dict[str, Group] = {}
        for grade in state.by_name:
            if not (result := state.result(grade)):
                continue
            self.similarity.add(grade.student, result.sources)
            for item in spec.items:
                graded = None if item.manual else result.items.get(item.id)
                if graded:
                    self._add_checks(item, graded, grade)
                if item.manual and self._is_answer_known(item, result):
                    answer = [result.text_cells.get(item.id, grade.version(item.id))]
                elif graded and not graded.passed:
                    answer = _wrong_answer(graded)
                else:
                    continue
                key = digest([item.id, *answer])[:12]
                if key not in groups:
                    groups[key] = Group(key, item, graded, self._beginning(item, result))
                groups[key].members.append(grade)
        shared = (group for group in groups.values() if len(group.members) > 1)
        self.groups = {g.key: g for g in sorted(shared, key=lambda group: -len(group.members))}
        self.group_of = {
            (group.item.id, grade.work_name): group
            for group in self.groups.values()
            for grade in group.members
        }
        self.pairs = {pair_key(pair): pair for pair in self.similarity.pairs()}

    def _is_answer_known(self, item: Item, result: Result) -> bool:
        """An answer that seems to be blank may be in a file that was not read, such as a PDF."""
        asked = question_of(self.state.assignment, item)
        if asked and asked.is_task:
            return False
        is_elsewhere = bool(self.state.unused_files(result)) and not self._beginning(item, result)
        return item.file in result.sources and not is_elsewhere

    def _beginning(self, item: Item, result: Result) -> str:
        if not item.manual:
            return ""
        text = result.text_cells.get(item.id)
        if text is None:
            stub = self.state.records.task.stubs[item.file]
            text = result.text_cells.get(item.file) or text_to_mark(item, result.sources, stub)
        return text if len(text) <= BEGINNING else f"{text[:BEGINNING]}…"

    def _add_checks(self, item: Item, graded: ItemResult, grade: Grade) -> None:
        for outcome in graded.outcomes:
            if outcome.id not in self.checks:
                self.checks[outcome.id] = Check(outcome.id, outcome.title, outcome.hidden, item)
            check = self.checks[outcome.id]
            if outcome.problem and outcome.problem.kind == "unwritten":
                check.unwritten.add(grade.work_name)
            elif outcome.share < 1:
                check.failing.add(grade.work_name)
                check.example = check.example or (outcome if outcome.problem else None)


def question_of(assignment: Assignment, item: Item) -> Question | None:
    """The cell that asks for an item, if it comes from an nbgrader notebook."""
    if isinstance(assignment, ExistingAssignment):
        return assignment.reading.questions.get(item.id)
    return None


def pair_key(pair: Pair) -> str:
    return digest([pair.first, pair.second])[:12]


def _wrong_answer(graded: ItemResult) -> list[str]:
    """The same for those who made the same mistake, and lost the same points for it."""
    parts = [graded.review, str(graded.share), graded.mistake]
    if graded.mistake:
        return parts
    # The kind of an error is all that its fingerprint holds.
    shown = [] if graded.tainted else [o.problem for o in graded.outcomes if not o.hidden]
    errors = sorted({str(problem.error) for problem in shown if problem and problem.error})
    return [*parts, str(graded.is_unwritten), repr(graded.wrong_answers), *errors]
