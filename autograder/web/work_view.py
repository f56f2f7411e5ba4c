"""What the screens show of one attempt: a file, its comments, and the lines that failed."""

import re
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile

from autograder.course import Assignment
from autograder.course.existing import ExistingAssignment
from autograder.harness.checking.results import Outcome, Problem
from autograder.harness.spec import Item
from autograder.intake.contents import Contents
from autograder.policy.grades import Grade
from autograder.policy.scoring import line_comments
from autograder.reports.excerpts import excerpt
from autograder.store.records import Attempt, Mark, Result
from autograder.web.files import Block, File, paths_in, read_file
from autograder.workflows.live.analysis import question_of
from autograder.workflows.live.state import ClassState

PLACE = re.compile(r"(?P<file>.*?)(?:, cell (?P<cell>\d+))?, line (?P<line>\d+)")

Position = tuple[int, int]  # the cell (0 outside a notebook), and the line
NOWHERE: Position = (0, 0)


@dataclass
class FailedCheck:
    """A failed check, and the place in the student's files that it points to."""

    outcome: Outcome
    file_number: int | None = None
    position: Position = NOWHERE


@dataclass
class WorkView:
    """One attempt, with at most one of its files open. A file's number is its index in `paths`."""

    attempt: Attempt
    contents: Contents
    result: Result | None
    paths: list[str]
    file: File | None = None
    file_number: int = 0
    comments: dict[Position, Mark] = field(default_factory=dict)
    failing_lines: set[Position] = field(default_factory=set)
    start: Position | None = None  # where to scroll to
    plots: list[str] = field(default_factory=list)  # those of the answer that is being marked

    def failures(self, item: Item) -> list[FailedCheck]:
        graded = self.result.items.get(item.id) if self.result else None
        outcomes = graded.outcomes if graded else []
        failed = []
        for outcome in outcomes:
            if outcome.problem:
                file_number, position = self.locate(item, outcome.problem)
                failed.append(FailedCheck(outcome, file_number, position))
        return failed

    def locate(self, item: Item, problem: Problem) -> tuple[int | None, Position]:
        """Return the file and position of the error, or else of the start of the item's code."""
        code = excerpt(item, problem, self.result.sources) if self.result else None
        place = PLACE.fullmatch(code.title) if code else None
        if place is None:
            return self.number_of(item.file), NOWHERE
        return self.number_of(place["file"]), (int(place["cell"] or 0), int(place["line"]))

    def number_of(self, name: str) -> int | None:
        """Return the number of the student's file that was graded under this name."""
        path = self.result.paths.get(name, name) if self.result else name
        return self.paths.index(path) if path in self.paths else None

    def label(self, number: int, hides_names: bool) -> str:
        """Return the name on a file's tab. The file's own name may hold the student's name."""
        if not hides_names:
            return self.paths[number]
        graded_as = {path: name for name, path in self.result.paths.items()} if self.result else {}
        return graded_as.get(self.paths[number], f"File {number + 1}")

    def open_file(self, number: int | None, marks: list[Mark], items: list[Item]) -> None:
        """Show one file, with the lines on which these items raised errors."""
        if not self.paths:
            return
        if number is None or number not in range(len(self.paths)):
            number = 0
        self.file_number = number
        self.file = read_file(self.contents, self.paths[self.file_number])
        for mark in line_comments(marks, f"v{self.attempt.version}"):
            if mark.on_line and mark.on_line.file == self.file.path:
                self.comments[mark.on_line.cell, mark.on_line.number] = mark
        for item in items:
            for failed in self.failures(item):
                error = failed.outcome.problem.error if failed.outcome.problem else None
                if error and error.line and failed.file_number == self.file_number:
                    self.failing_lines.add(failed.position)


def view_of(state: ClassState, attempt: Attempt) -> WorkView:
    contents = state.store.contents(attempt.contents, with_notebooks=True)
    result = state.store.result(attempt.student, attempt.id)
    return WorkView(attempt, contents, result, paths_in(contents))


def view_for_item(
    state: ClassState, grade: Grade, item: Item, number: int | None
) -> WorkView | None:
    """Open the work that counts at the file with this number, or else at an item's code."""
    if not grade.work:
        return None
    view = view_of(state, grade.work.attempt)
    if number is None and item.file:
        number, view.start = view.locate(item, _problem_to_show(view, item))
    elif number is None:
        number = view.number_of(state.spec.files[0])
    view.open_file(number, state.marks_of(grade), [item])
    is_own_file = view.file_number == view.number_of(item.file)
    blocks = _answer_cells(view.file, state.assignment, item) if view.file and is_own_file else []
    if blocks:
        view.plots = [each.image for block in blocks for each in block.outputs if each.image]
        if view.start is None or view.start[1] == 0:
            view.start = (blocks[0].cell, 1)
    return view


def _problem_to_show(view: WorkView, item: Item) -> Problem:
    """Return the item's first problem, or else an empty one, which points at the item's start."""
    for failed in view.failures(item):
        problem = failed.outcome.problem
        # Code that ran too long was stopped at a random line, so its beginning says more.
        if problem and problem.kind != "overrun":
            return problem
    return Problem("wrong", "")


def _answer_cells(file: File, assignment: Assignment, item: Item) -> list[Block]:
    """Return an item's answer cell in an nbgrader notebook, and the next cells that have no id."""
    if not isinstance(assignment, ExistingAssignment):
        return []
    if test := assignment.reading.tests.get(item.id):
        ids = test.answers
    elif question := question_of(assignment, item):
        ids = [question.cell]
    else:
        return []
    blocks = list(dropwhile(lambda block: block.grade_id not in ids, file.blocks))
    return blocks[:1] + list(takewhile(lambda block: not block.grade_id, blocks[1:]))
