"""Exports the kit's own notebooks to nbgrader: its source folder, gradebook and `autograded/`."""

import json
from pathlib import Path
from typing import Any

from autograder.authoring.assigned import assigned_reference
from autograder.authoring.leaks import as_bytes
from autograder.authoring.notebooks import notebook
from autograder.authoring.release import contents
from autograder.authoring.stubs import with_todos
from autograder.authoring.sync import generated
from autograder.course import Assignment
from autograder.course.names import listed
from autograder.files import write_atomically
from autograder.harness.notebook import is_notebook
from autograder.harness.spec import UsageError
from autograder.integrations import nbgrader_book as books
from autograder.integrations.exports import left_out
from autograder.integrations.nbgrader_notebook import answer_cells, graded_cells
from autograder.loading import load_nbgrader
from autograder.policy.grades import Grade
from autograder.reports.feedback import result_of
from autograder.store.folder import Store
from autograder.store.records import TOTAL, Result


def export_source(assignment: Assignment, course: Path) -> Path:
    """Write the folder that `nbgrader generate_assignment` starts from, and return it."""
    name, spec = _notebook_name(assignment), assignment.spec
    marked = notebook(with_todos(assigned_reference(assignment)[name], name, spec), spec)
    folder = course / "source" / assignment.id
    files = contents(assignment) | {name: json.dumps(marked, indent=1).encode()}
    for file, content in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / file, as_bytes(content))
    return folder


def export_scores(
    assignment: Assignment, grades: list[Grade], store: Store, course: Path
) -> list[str]:
    """Write the gradebook and `autograded/`, and return what to tell the teacher.

    What was typed in formgrader stays.
    """
    load_nbgrader()
    writer = _Writer(assignment, store, course)
    writer.register_assignment()
    with_result = [grade for grade in grades if grade.work or grade.total is not None]
    placed = [grade for grade in with_result if not grade.excused]
    with books.open_book(writer.url) as book:
        submissions = books.submissions_of(book, assignment.id, placed)
        for grade, submission in zip(placed, submissions, strict=True):
            writer.write(submission, grade)
        store.save_sent("nbgrader", writer.sent)
    lines = left_out(grades, set(placed), course)
    if unfinished := [grade.student for grade in placed if grade.total is None]:
        lines.append(f"The score is not final for: {listed(unfinished)}.")
    if any(grade.total is None and grade.penalty_rate for grade in placed):
        lines.append("Export again after marking in formgrader, so that late penalties follow.")
    return [*lines, f"Wrote {len(placed)} to {course}"]


class _Writer:
    """Writes each student's scores, comments and notebook into an nbgrader course."""

    def __init__(self, assignment: Assignment, store: Store, course: Path) -> None:
        import nbformat

        self.assignment, self.store, self.course = assignment, store, course
        self.name = _notebook_name(assignment)
        self.released = nbformat.reads(generated(assignment)[self.name], 4)
        self.answers = answer_cells(assignment, self.name)
        self.url = f"sqlite:///{(course / 'gradebook.db').resolve()}"
        self.sent = store.sent("nbgrader") or {}

    def register_assignment(self) -> None:
        self.course.mkdir(parents=True, exist_ok=True)
        with books.open_book(self.url) as book:
            book.update_or_create_assignment(self.assignment.id)
        books.register(self.url, self.assignment.id, self.name, self.released)

    def write(self, submission: Any, grade: Grade) -> None:
        student, id = submission.student_id, self.assignment.id
        (graded,) = (each for each in submission.notebooks if each.name == Path(self.name).stem)
        self._set_scores(graded, grade, student)
        self._set_comments(graded, grade)

        folder = self.course / "autograded" / student / id
        books.write_timestamp_and_secret(folder, submission, grade)
        shown = {**self.released, "cells": self._cells(grade)}
        write_atomically(folder / self.name, json.dumps(shown).encode())

    def _cells(self, grade: Grade) -> list[dict[str, Any]]:
        result = Result(student="", attempt="", key="")
        handed_in = ""
        if work := grade.work:
            result = self.store.result(work.student, work.attempt.id) or result
            notebooks = self.store.contents(work.attempt.contents, with_notebooks=True).notebooks
            handed_in = notebooks.get(result.paths.get(self.name, ""), "")
        return graded_cells(self.released.cells, self.answers, handed_in, result, self.name)

    def _set_scores(self, graded: Any, grade: Grade, student: str) -> None:
        """Set the score of each cell, and a late penalty that makes the total equal the kit's."""
        bonus = {item.id for item in self.assignment.spec.items if item.bonus}
        in_cells = 0.0
        for cell in graded.grades:
            points = grade.points.get(cell.name)
            if points is None and grade.total is not None:
                points = 0  # staff set the total, so nothing is left to mark
            cell.auto_score = points
            if cell.name in bonus and points is not None:
                self._set_bonus(cell, points, f"{student}/{cell.name}")
            score = books.score_of(cell)
            cell.needs_manual_grade = score is None
            in_cells += score or 0
        names = {cell.name for cell in graded.grades}
        elsewhere = sum(points or 0 for id, points in grade.points.items() if id not in names)
        earned = max(in_cells + elsewhere + grade.style, 0)
        total = earned * (1 - grade.penalty_rate)
        if TOTAL in grade.marked and grade.total is not None:
            total = grade.total
        # This is nbgrader's only way to make a total differ from the sum of its cells.
        graded.late_submission_penalty = round(in_cells - total, 2) or None

    def _set_bonus(self, cell: Any, points: float, key: str) -> None:
        """Record a bonus as extra credit, since formgrader cuts a score to the cell's maximum."""
        sent = self.sent.get(key, [])
        was_typed = cell.extra_credit is not None and cell.extra_credit not in sent
        cell.auto_score = 0
        if not was_typed:
            cell.extra_credit = None if cell.manual_score else points
            self.sent[key] = [points]

    def _set_comments(self, graded: Any, grade: Grade) -> None:
        """Put remarks on their answer cells, and general remarks on the first answer cell."""
        texts: dict[str, list[str]] = {id: [] for id in self.answers}
        first = next(iter(self.answers))
        texts[first] += books.general_remarks(grade)
        if grade.doubts or grade.status == "error":
            # Students can read this comment, and `grade.reason` is written for staff.
            texts[first].append("A person will look at your work before the score is final.")
            result = result_of(grade, self.store)
            if result and result.review:
                texts[first].append(result.review)
        defines = {item.id: item.defines for item in self.assignment.spec.items}
        for item, text in grade.remarks:
            names = {name.partition(".")[0] for name in defines.get(item, [])}
            place = next((id for id, own in self.answers.items() if own & names), first)
            texts[place].append(f"{item}: {text}" if item in defines else text)
        for comment in graded.comments:
            comment.auto_comment = books.as_comment(texts.get(comment.name, []))


def _notebook_name(assignment: Assignment) -> str:
    for name in assignment.spec.files:
        if is_notebook(name):
            return name
    raise UsageError(
        f"nbgrader takes notebooks, and {assignment.id} has none. Export it in another format."
    )
