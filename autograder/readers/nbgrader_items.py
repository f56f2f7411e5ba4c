"""Makes a rubric item of each graded cell of an nbgrader notebook."""

import ast
import re
from pathlib import PurePosixPath
from typing import Any

from autograder.course.existing import Question, Test
from autograder.harness.magics import CELL_MAGIC, WRAPPING, plain_cell
from autograder.harness.protocol.salvage import UNPARSABLE
from autograder.harness.spec import Item
from autograder.intake.nbgrader_cells import id_of, is_answer, is_test, role
from autograder.judge.existing.cell_names import NotebookNames, SourceCell
from autograder.judge.program import Key, Program
from autograder.readers.draft import Draft
from autograder.readers.nbgrader_course import Forms, NbgraderCourse
from autograder.readers.subjects import definitions_named, subjects

# What is left of a shell command or of `%run` once a cell is plain Python.
SHELL_COMMAND = re.compile(
    r"(?m)^\s*(pass  # (.*=\s*)?(!(?!pip )|%sx|%system)|get_ipython\(\)\.run_)"
)
MARKER = re.compile(r"(BEGIN|END) (SOLUTION|MARK SCHEME)")
HEADING = re.compile(r"(?m)^#+\s*(.+)")
MAX_TITLE = 100


def source_cells(forms: Forms, course: NbgraderCourse) -> list[SourceCell]:
    """The code cells of the solved notebook."""
    begin = course.setting("ClearHiddenTests", "begin_test_delimeter", "BEGIN HIDDEN TESTS")
    end = course.setting("ClearHiddenTests", "end_test_delimeter", "END HIDDEN TESTS")
    cells = []
    for number, cell in enumerate(forms.solved.cells, 1):
        if cell.cell_type != "code":
            continue
        kind: Any = "locked" if id_of(cell) else "open"
        if is_answer(cell) or cell.source != forms.for_gradebook.cells[number - 1].source:
            kind = "answer"
        if is_test(cell):
            kind = "test"
        hidden = _lines_between(begin, end, cell.source)
        id = id_of(cell) if is_answer(cell) or kind == "test" else ""
        points = float(role(cell).get("points", 0))
        cells.append(SourceCell(number, kind, id, plain_cell(cell.source), hidden, points))
    return cells


def _lines_between(begin: str, end: str, source: str) -> list[int]:
    """The numbers of the lines from each `begin` marker to just before its `end` marker."""
    numbers, is_inside = [], False
    for number, line in enumerate(source.split("\n"), 1):
        if begin in line:
            is_inside = True
        elif end in line:
            is_inside = False
        if is_inside:
            numbers.append(number)
    return numbers


def add_items(draft: Draft, file: str, forms: Forms, cells: list[SourceCell]) -> None:
    """Add an item for each graded cell of one notebook."""
    reading = draft.reading
    answers = _answers_of_tests(cells)
    program = Program({file: (draft.home / "solution" / file).read_text("utf-8")})
    uses, own = _functions_of_tests(file, cells, answers, program)
    by_id = {cell.id: cell for cell in cells if cell.role == "test"}
    heading, question = "", ""
    for solved, released in zip(forms.solved.cells, forms.released.cells, strict=True):
        if released.cell_type == "markdown" and not is_answer(released):
            if headings := HEADING.findall(released.source):
                heading = headings[-1]
            question = released.source
        if not (role(released).get("grade") or role(released).get("task")):
            continue
        id, points = id_of(released), float(role(released).get("points", 0))
        item_id = draft.new_id(id, f"{PurePosixPath(file).stem}_{id}")
        title = _title(released, heading) or id
        item = Item(id=item_id, title=title, points=points, file=file, manual=id not in by_id)
        reading.spec.items.append(item)
        if item.manual:
            is_code, is_task = solved.cell_type == "code", bool(role(released).get("task"))
            guide = _guide(solved, released)
            reading.questions[item_id] = Question(id, question, guide, is_code, is_task)
            continue
        item.defines = [key.name for key in own[id]]
        place = f"{file}, cell {by_id[id].number}"
        test = Test(f"{file}::{id}", place, sorted(uses[id]), cell=id, answers=answers[id])
        test.refusal = _why_it_cannot_run(solved.source, by_id[id], place)
        reading.tests[item_id] = test


def _answers_of_tests(cells: list[SourceCell]) -> dict[str, list[str]]:
    """For each test, the answer cells that it is about: those it needs since the last test."""
    names = NotebookNames(cells)
    found, recent, is_after_test = {}, set[str](), False
    for cell in cells:
        if cell.role == "answer":
            recent = {cell.id} if is_after_test else recent | {cell.id}
            is_after_test = False
        elif cell.role == "test":
            needed = [answer.id for answer in names.needed_by(cell.id, {}) if answer.id]
            recent_and_needed = [id for id in reversed(needed) if id in recent]
            found[cell.id] = recent_and_needed or needed[:1]
            is_after_test = True
    return found


def _functions_of_tests(
    file: str, cells: list[SourceCell], answers: dict[str, list[str]], program: Program
) -> tuple[dict[str, set[Key]], dict[str, list[Key]]]:
    """The functions of its answer cells that each test names, and those that it is about."""
    binders = NotebookNames(cells).binders
    tests = [cell for cell in cells if cell.role == "test"]
    uses = []
    for test in tests:
        bound = {name for cell in cells if cell.id in answers[test.id] for name in cell.binds}
        keys = definitions_named(re.findall(r"\w+", test.code), program, [file])
        once = (key for key in keys if key.owner.name in bound and binders[key.owner.name] == 1)
        uses.append({key for key in once if program.function(key)})
    ids = [test.id for test in tests]
    own = subjects(uses, ids, program)
    return dict(zip(ids, uses, strict=True)), dict(zip(ids, own, strict=True))


def _guide(solved: Any, released: Any) -> str:
    """The marker's guide as Markdown: the model answer, or the marking scheme of a task."""
    if solved.cell_type == "code":
        return f"~~~python\n{solved.source}\n~~~"
    shown = set(released.source.split("\n"))
    lines = (line for line in solved.source.split("\n") if not line or line not in shown)
    return "\n".join(line for line in lines if not MARKER.search(line)).strip()


def _title(cell: Any, heading: str) -> str:
    """A test's first sentence if it has one, and else the heading above the cell."""
    if is_test(cell) and (found := re.match(r'\s*("""|\'\'\')\s*(.+?)\s*(\1|\n)', cell.source)):
        heading = found[2]
    return heading.strip("#*_ ")[:MAX_TITLE]


def _why_it_cannot_run(source: str, cell: SourceCell, place: str) -> str:
    """Why a test cell cannot run in the sandbox, or "" if it can."""
    magic = CELL_MAGIC.match(source)
    if (magic and magic[2] not in WRAPPING) or SHELL_COMMAND.search(cell.code):
        return f"it uses a shell command or a magic ({place}). Write it as plain Python"
    try:
        compile(ast.parse(cell.code), place, "exec", dont_inherit=True)
    except UNPARSABLE as error:
        return f"it is not valid Python ({place}: {error}). Correct it"
    return ""
