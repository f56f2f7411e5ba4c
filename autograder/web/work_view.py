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
from autograder.workflows.live.state import ClassState
from autograder.workflows.live.survey import question_of

PLACE = re.compile(r"(.*?)(?:, cell (\d+))?, line (\d+)")

Position = tuple[int, int]  # the cell, or 0, and the line


@dataclass
class Failed:
    """A failed check, and the place in the student's files that it points to."""

    outcome: Outcome
    file_number: int | None = None
    position: Position = (0, 0)


@dataclass
class WorkView:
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

    def failures(self, item: Item) -> list[Failed]:
        graded = self.result.items.get(item.id) if self.result else None
        outcomes = graded.outcomes if graded else []
        return [Failed(o, *self.locate(item, o.problem)) for o in outcomes if o.problem]

    def locate(self, item: Item, problem: Problem) -> tuple[int | None, Position]:
        """Where the error arose, or else where the item's code begins."""
        code = excerpt(item, problem, self.result.sources) if self.result else None
        if code and (place := PLACE.fullmatch(code.title)):
            return self.number_of(place[1]), (int(place[2] or 0), int(place[3]))
        return self.number_of(item.file), (0, 0)

    def number_of(self, name: str) -> int | None:
        """Which of the student's files was graded under this name."""
        path = self.result.paths.get(name, name) if self.result else name
        return self.paths.index(path) if path in self.paths else None

    def label(self, number: int, hides_names: bool) -> str:
        """A file's name on its tab. Students often put their own name into it."""
        if not hides_names:
            return self.paths[number]
        graded_as = {path: name for name, path in self.result.paths.items()} if self.result else {}
        return graded_as.get(self.paths[number], f"File {number + 1}")

    def open_file(self, number: int | None, marks: list[Mark], items: list[Item]) -> None:
        """Show one file, with the lines on which these items raised errors."""
        if not self.paths:
            return
        self.file_number = number if number is not None and 0 <= number < len(self.paths) else 0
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
    """The work that counts, opened at an item's code, or else at the file with this number."""
    if not grade.work:
        return None
    view = view_of(state, grade.work.attempt)
    if number is None and item.file:
        # Code that ran too long was stopped at any line, so its beginning says more.
        found = (failed.outcome.problem for failed in view.failures(item))
        problems = (problem for problem in found if problem and problem.kind != "overrun")
        number, view.start = view.locate(item, next(problems, None) or Problem("wrong", ""))
    elif number is None:
        number = view.number_of(state.spec.files[0])
    view.open_file(number, state.marks_of(grade), [item])
    is_own_file = view.file_number == view.number_of(item.file)
    if view.file and is_own_file and (blocks := _answer_cells(view.file, state.assignment, item)):
        view.plots = [each.image for block in blocks for each in block.outputs if each.image]
        view.start = view.start if view.start and view.start[1] else (blocks[0].cell, 1)
    return view


def _answer_cells(file: File, assignment: Assignment, item: Item) -> list[Block]:
    """In an nbgrader notebook, an item's answer cell and the cells up to the next with an id."""
    if not isinstance(assignment, ExistingAssignment):
        return []
    test, asked = assignment.reading.tests.get(item.id), question_of(assignment, item)
    ids = test.answers if test else [asked.cell] if asked else []
    blocks = list(dropwhile(lambda block: block.grade_id not in ids, file.blocks))
    return blocks[:1] + list(takewhile(lambda block: not block.grade_id, blocks[1:]))
