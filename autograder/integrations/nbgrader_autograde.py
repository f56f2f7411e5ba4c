"""Does for an nbgrader course's own assignment what `nbgrader autograde` does after its tests.

It writes the gradebook and `autograded/`. The notebooks there have the tests as they were released,
so `generate_feedback` cannot show a hidden one.
"""

import json
import math
import re
from collections import defaultdict
from datetime import UTC, timedelta
from pathlib import Path
from typing import Any

from autograder.course.existing import ExistingAssignment
from autograder.files import write_if_changed
from autograder.harness.frontends.terminal import describe_item
from autograder.harness.spec import Item
from autograder.intake import nbgrader_cells as cells
from autograder.intake.nbgrader_matching import own_cells, released_cells
from autograder.integrations import nbgrader_book as books
from autograder.integrations.exports import left_out
from autograder.integrations.nbgrader_notebook import plain_copy, stream
from autograder.loading import load_nbgrader
from autograder.policy.grades import Grade
from autograder.readers.nbgrader_assignment import GRADEBOOK_FOLDER
from autograder.readers.nbgrader_course import NbgraderCourse, silent_log
from autograder.reports.privacy import without_secrets
from autograder.store.folder import Store
from autograder.store.records import TOTAL, Lateness, Result

IMAGE = re.compile(r"(?i)\.(png|jpe?g|gif|svg)$")
SECONDS_PER_DAY = 24 * 60 * 60


class Autograde:
    """Writes the grades of one assignment into its nbgrader course."""

    def __init__(self, assignment: ExistingAssignment, store: Store, root: Path) -> None:
        load_nbgrader()
        self.assignment, self.store = assignment, store
        self.course = NbgraderCourse(root)
        self.released = released_cells(assignment)
        reading = assignment.reading
        cell_ids = {id: test.cell for id, test in reading.tests.items()}
        cell_ids |= {id: question.cell for id, question in reading.questions.items()}
        # Each item by its place: the notebook's name and the cell's id.
        self.items = {(item.file, cell_ids[item.id]): item for item in assignment.spec.items}
        all_cells = [cell for notebook in self.released.values() for cell in notebook]
        all_text = "\n".join(cells.text_of(cell) for cell in all_cells)
        given = [*assignment.spec.given, *reading.large_files]
        self.images = [name for name in given if IMAGE.search(name) and name in all_text]

    def lateness(self, grades: list[Grade]) -> dict[str, Lateness]:
        """Return the days and penalty of late work, by nbgrader's deadlines and rule."""
        from nbgrader.preprocessors import AssignLatePenalties

        self._register()
        penalties = AssignLatePenalties(config=self.course.config, log=silent_log())
        penalties.init_plugin()
        penalties.plugin_inst.log = silent_log()
        found = {}
        with books.open_book(self.course.database, self.course.course_id) as book:
            entry = book.find_assignment(self.assignment.id)
            if entry.duedate is None:
                return {}
            known = {student.id for student in book.students}
            extensions = {each.student_id: each.extension for each in entry.submissions}
            for grade in grades:
                student = books.student_id(grade, known)
                due = entry.duedate.replace(tzinfo=UTC) + (extensions.get(student) or timedelta())
                if grade.work and grade.work.time and grade.work.time > due:
                    seconds = (grade.work.time - due).total_seconds()
                    points = self._penalty(penalties.plugin_inst, student, grade, seconds)
                    found[grade.work.student] = Lateness(
                        math.ceil(seconds / SECONDS_PER_DAY), points
                    )
        return found

    def write(self, grades: list[Grade]) -> list[str]:
        """Write the grades, and return what to tell the teacher. Marks from formgrader stay."""
        self._register()
        placed = [grade for grade in grades if _has_result(grade) and not grade.excused]
        with books.open_book(self.course.database, self.course.course_id) as book:
            submissions = books.submissions_of(book, self.assignment.id, placed)
            for grade, submission in zip(placed, submissions, strict=True):
                self._write_student(submission, grade)
        lines = left_out(grades, set(placed), self.course.root)
        return [*lines, f"Wrote {len(placed)} to nbgrader's gradebook and {self._folder()}"]

    def _folder(self) -> Path:
        return self.course.folder("autograded")

    def _register(self) -> None:
        """Tell the gradebook of each notebook that it lacks, or whose points have changed."""
        import nbformat

        url, id = self.course.database, self.assignment.id
        self.course.root.mkdir(parents=True, exist_ok=True)
        with books.open_book(url, self.course.course_id) as book:
            notebooks = book.update_or_create_assignment(id).notebooks
            known = {}
            for notebook in notebooks:
                graded = [*notebook.grade_cells, *notebook.task_cells]
                known[f"{notebook.name}.ipynb"] = {cell.name: cell.max_score for cell in graded}
        for name in self.released:
            points = {
                cell: item.points for (file, cell), item in self.items.items() if file == name
            }
            if known.get(name) != points:
                text = (self.assignment.home / GRADEBOOK_FOLDER / name).read_text("utf-8")
                books.register(url, id, name, nbformat.reads(text, 4))

    def _penalty(self, rule: Any, student: str, grade: Grade, seconds: float) -> float:
        """Return the late penalty in points. As in nbgrader, it is taken from each notebook."""
        assert grade.work
        total = 0.0
        for name in self.released:
            items = (item for item in self.assignment.spec.automatic if item.file == name)
            score = sum(item.points * grade.work.shares.get(item.id, 0) for item in items)
            penalty = rule.late_submission_penalty(student, score, seconds) or 0
            total += min(max(penalty, 0), score)
        return total

    def _write_student(self, submission: Any, grade: Grade) -> None:
        """Write one student's scores, comments and folder in `autograded/`."""
        work = grade.work
        result = self.store.result(work.student, work.attempt.id) if work else None
        result = without_secrets(result or Result(student="", attempt="", key=""))
        folder = self._folder() / submission.student_id / self.assignment.id
        books.write_timestamp_and_secret(folder, submission, grade)
        notebooks = [n for n in submission.notebooks if f"{n.name}.ipynb" in self.released]
        scores = [self._set_scores(notebook, grade, result) for notebook in notebooks]
        _set_penalties(notebooks, scores, grade)
        self._set_comments(notebooks, grade, result)
        contents = self.store.contents(work.attempt.contents, with_notebooks=True) if work else None
        for name in self.released:
            path = result.paths.get(name)
            own = own_cells(contents, path) if contents and path else []
            write_if_changed(folder / name, self._notebook(name, own, result, grade))
        for name in self.images:
            is_given = name in self.assignment.spec.given
            source = self.assignment.folder if is_given else self.assignment.home / "large"
            write_if_changed(folder / name, (source / name).read_bytes())

    def _set_scores(self, notebook: Any, grade: Grade, result: Result) -> float:
        """Set the score of each cell, and return their sum as nbgrader will add it up."""
        file = f"{notebook.name}.ipynb"
        total = 0.0
        is_absent = file not in result.paths and bool(result.paths)
        for cell in notebook.grades:
            item = self.items[file, cell.name]
            points = grade.points[item.id]
            is_task = cell.cell.type == "TaskCell"
            is_blank = item.manual and result.text_cells.get(item.id) == "" and not is_task
            if points is None and (grade.total is not None or is_blank):
                points = 0
            if points is None and item.manual and is_absent and not grade.doubts:
                points = 0
            has_changed = cell.auto_score != points
            cell.auto_score = points
            if cell.manual_score is None:
                cell.needs_manual_grade = points is None
            elif has_changed and not item.manual:
                cell.needs_manual_grade = True  # the mark was given for another result
            total += books.score_of(cell) or 0
        return total

    def _set_comments(self, notebooks: list[Any], grade: Grade, result: Result) -> None:
        """Put remarks on their answer or task cells, and general remarks on the first of those."""
        comments = {
            (f"{notebook.name}.ipynb", comment.name): comment
            for notebook in notebooks
            for comment in notebook.comments
        }
        places = [
            (name, cells.id_of(cell)) for name, each in self.released.items() for cell in each
        ]
        first = next((place for place in places if place in comments), None)
        texts: dict[Any, list[str]] = defaultdict(list)
        texts[first] += books.general_remarks(grade)
        by_id = {item.id: (place, item) for place, item in self.items.items()}
        for id, text in grade.remarks:
            place = self._place_of(*by_id[id]) if id in by_id else None
            texts[place if place in comments else first].append(text)
        for place, comment in comments.items():
            item = self.items.get(place)
            if item and result.text_cells.get(item.id) == "" and not texts[place]:
                texts[place].append("No response.")
            comment.auto_comment = books.as_comment(texts[place])

    def _place_of(self, place: tuple[str, str], item: Item) -> tuple[str, str]:
        """Return the notebook and cell for a remark. One on a test goes on the tested answer."""
        answers = [] if item.manual else self.assignment.reading.tests[item.id].answers
        return (item.file, answers[-1]) if answers else place

    def _notebook(self, name: str, own: list[cells.Cell], result: Result, grade: Grade) -> bytes:
        """Return the notebook that formgrader shows, with a report below each test cell."""
        files = {file: text.encode() for file, text in result.sources.items()}
        shown: list[cells.Cell] = []
        for placed in cells.joined(self.released[name], own or self.released[name]):
            released = placed.released
            cell = _cell_to_show(placed)
            cell["metadata"] = released["metadata"] if released and placed.id else {}
            item = self.items.get((name, placed.id))
            if item and not item.manual:
                cell["outputs"] = [stream(_report(item, result, grade, files))]
            shown.append(cell | {"id": f"cell-{len(shown)}"})
        kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
        notebook = {"cells": shown, "metadata": {"kernelspec": kernel}}
        return json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 5}).encode()


def _has_result(grade: Grade) -> bool:
    has_work = grade.work is not None and not grade.work.is_empty
    return has_work or grade.total is not None


def _cell_to_show(placed: cells.Placed) -> cells.Cell:
    """Return a safe copy of the student's cell, or the released one if it is locked or text."""
    released = placed.released
    if released:
        is_edited = placed.own and cells.text_of(released) != placed.text
        is_locked = placed.id and not cells.is_answer(released)
        if is_edited and is_locked:
            return dict(released)
        if not is_edited and placed.kind != "code":
            return dict(released)
    return plain_copy((placed.own or released or {}) | {"cell_type": placed.kind})


def _report(item: Item, result: Result, grade: Grade, files: dict[str, bytes]) -> str:
    """Return the text to show below a test cell."""
    graded = result.items.get(item.id)
    if graded is None:
        return f"This was not graded. {result.review}\n"
    text = describe_item(item.id, graded, files)
    if graded.review and graded.review not in text and item.id in grade.doubts:
        text += f"A person must look at this: {graded.review}\n"
    return text


def _set_penalties(notebooks: list[Any], scores: list[float], grade: Grade) -> None:
    """Set the notebooks' late penalties, so that nbgrader's total equals the kit's.

    A late penalty is nbgrader's only way to make a total differ from the sum of its cells.
    """
    earned = sum(scores)
    if grade.fixed_penalty is None:
        lost = earned * grade.penalty_rate - grade.style * (1 - grade.penalty_rate)
    else:
        lost = grade.penalty - grade.style
    if TOTAL in grade.marked and grade.total is not None:
        lost = earned - grade.total
    for notebook, score in zip(notebooks, scores, strict=True):
        part = min(lost, score)
        notebook.late_submission_penalty = round(part, 2) or None
        lost -= part
