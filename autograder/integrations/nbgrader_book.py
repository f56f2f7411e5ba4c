"""What every export to nbgrader does: open its gradebook, and record each submission in it."""

import html
import os
import secrets
import sysconfig
import warnings
from collections.abc import Container, Iterator
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from typing import Any

from autograder.files import file_name, write_if_changed
from autograder.harness.spec import UsageError
from autograder.intake.layouts import SECRET, TIMESTAMP
from autograder.loading import load_nbgrader
from autograder.policy.grades import Grade
from autograder.store.records import TOTAL


@contextmanager
def open_book(url: str, course_id: str = "") -> Iterator[Any]:
    """Open nbgrader's `Gradebook`, and save the changes at the end."""
    load_nbgrader()
    # nbgrader runs `alembic`, which is beside this interpreter, and that may not be on the PATH.
    os.environ["PATH"] += os.pathsep + sysconfig.get_path("scripts")
    from nbgrader.api import Gradebook

    with (
        warnings.catch_warnings(action="ignore"),
        Gradebook(url, course_id or "default_course") as book,
    ):
        yield book
        book.db.commit()


def register(url: str, assignment: str, name: str, notebook: Any) -> None:
    """Tell the gradebook of a notebook's cells, as `generate_assignment` does."""
    from nbgrader.preprocessors import SaveCells

    place = {"notebook": Path(name).stem, "assignment": assignment, "db_url": url}
    try:
        with warnings.catch_warnings(action="ignore"):
            SaveCells().preprocess(notebook, {"nbgrader": place})
    except RuntimeError as error:
        raise UsageError(
            f"nbgrader's gradebook holds another version of {assignment}: {error}. Remove that "
            f"with `nbgrader db assignment remove {assignment} --force`, which deletes its grades."
        ) from None


def student_id(grade: Grade, known: Container[str]) -> str:
    """Return nbgrader's id for a student: their folder's name, or an id that it knows."""
    if grade.own and grade.own.sender.system == "nbgrader" and not grade.team:
        return grade.own.sender.name
    ids = grade.person.ids if grade.person else ()
    return next((id for id in ids if id in known), file_name(grade.student))


def submissions_of(book: Any, assignment_id: str, grades: list[Grade]) -> list[Any]:
    """Return the gradebook's record of each student's work, with its time. Add missing ones."""
    from nbgrader import api
    from sqlalchemy.orm import selectinload

    assignment = book.find_assignment(assignment_id)
    students = {student.id: student for student in book.students}
    ids = [student_id(grade, students.keys()) for grade in grades]
    for id in set(ids) - {each.student_id for each in assignment.submissions}:
        _add_submission(book, assignment, students.get(id) or api.Student(id=id))
    book.db.commit()
    # Loading all the scores and comments in one go is much faster than loading each when used.
    notebooks = selectinload(api.SubmittedAssignment.notebooks)
    query = book.db.query(api.SubmittedAssignment).filter_by(assignment_id=assignment.id)
    parts = api.SubmittedNotebook.grades, api.SubmittedNotebook.comments
    query = query.options(*(notebooks.selectinload(part) for part in parts))
    found = {submission.student_id: submission for submission in query}
    for id, grade in zip(ids, grades, strict=True):
        if not grade.work:
            continue
        if time := grade.work.sender.time or grade.work.time:
            found[id].timestamp = time.astimezone(UTC).replace(tzinfo=None)
    return [found[id] for id in ids]


def _add_submission(book: Any, assignment: Any, student: Any) -> None:
    """Add an empty submission. nbgrader's own `add_submission` is slow, as it commits each one."""
    from nbgrader import api

    with book.db.no_autoflush:
        submission = api.SubmittedAssignment(assignment=assignment, student=student)
        for notebook in assignment.notebooks:
            own = api.SubmittedNotebook(notebook=notebook, assignment=submission)
            for cell in (*notebook.grade_cells, *notebook.task_cells):
                api.Grade(cell_id=cell.id, notebook=own)
            for cell in (*notebook.solution_cells, *notebook.task_cells):
                api.Comment(cell_id=cell.id, notebook=own)
        book.db.add(submission)


def score_of(cell: Any) -> float | None:
    """Return a cell's score as nbgrader counts it, with extra credit. None if it has no score."""
    score = cell.auto_score if cell.manual_score is None else cell.manual_score
    return None if score is None else score + (cell.extra_credit or 0)


def write_timestamp_and_secret(folder: Path, submission: Any, grade: Grade) -> None:
    """Write the two files that `release_feedback` needs for every student."""
    stamp = f"{submission.timestamp} UTC" if submission.timestamp else ""
    write_if_changed(folder / TIMESTAMP, stamp.encode())
    secret = grade.own.sender.secret if grade.own else ""
    if secret or not (folder / SECRET).exists():
        write_if_changed(folder / SECRET, (secret or secrets.token_hex(64)).encode())


def general_remarks(grade: Grade) -> list[str]:
    """Return what a student should know about the grade as a whole."""
    if TOTAL in grade.marked and grade.total is not None:
        return [f"The course staff set the total to {grade.total:g}."]
    return []


def as_comment(texts: list[str]) -> str | None:
    """Join texts into a comment. They may quote the student, so HTML and links are disabled."""
    return html.escape("\n\n".join(texts), quote=False).replace("](", "] (") or None
