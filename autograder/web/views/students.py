"""The class list, a student's work as it was handed in, and comments on its lines."""

from flask import Blueprint, Response, abort, g, request
from flask.typing import ResponseReturnValue

from autograder.policy.grades import Grade
from autograder.store.records import Attempt
from autograder.web.context import grade_of, hides_names, render, text_field, with_class
from autograder.web.files import text_of
from autograder.web.work_view import view_of
from autograder.workflows.live.marking import Conflict, comment_on_line
from autograder.workflows.live.state import ClassState, key_of

views = Blueprint("students", __name__)


@views.get("/students")
@with_class()
def show_all(state: ClassState) -> ResponseReturnValue:
    grades = sorted(state.grades, key=key_of) if hides_names() else state.grades
    return render("students.html", grades=grades)


@views.get("/student/<key>")
@with_class()
def show(state: ClassState, key: str) -> ResponseReturnValue:
    grade = grade_of(state, key)
    attempt = _attempt(state, grade)
    work = view_of(state, attempt) if attempt else None
    if work:
        number = request.args.get("file", work.number_of(state.spec.files[0]), type=int)
        work.open_file(number, state.marks_of(grade), state.spec.automatic)
    return render("student.html", grade=grade, work=work)


@views.get("/student/<key>/text")
@with_class()
def plain_text(state: ClassState, key: str) -> ResponseReturnValue:
    attempt = _attempt(state, grade_of(state, key))
    if attempt is None:
        abort(404, "Nothing was handed in.")
    work = view_of(state, attempt)
    number = request.args.get("file", 0, type=int)
    if number not in range(len(work.paths)):
        abort(404, "There is no such file.")
    return Response(text_of(work.contents, work.paths[number]), mimetype="text/plain")


@views.get("/student/<key>/feedback")
@with_class()
def feedback(state: ClassState, key: str) -> ResponseReturnValue:
    """Show the page that the student will get, as it is now."""
    grade = grade_of(state, key)
    return state.feedback.page(grade, state.result(grade))


@views.post("/student/<key>/comment")
@with_class()
def comment(state: ClassState, key: str) -> ResponseReturnValue:
    grade = grade_of(state, key)
    if not grade.work or grade.work.attempt.id != text_field("attempt"):
        raise Conflict("Another attempt counts now, so this line may have changed.")
    work = view_of(state, grade.work.attempt)
    file, cell, number = (request.form.get(name, 0, type=int) for name in ("file", "cell", "line"))
    work.open_file(file, [], [])
    line = work.file.line(cell, number) if work.file and work.file_number == file else None
    if line is None:
        abort(404, "There is no such line.")
    comment_on_line(state, g.marker, grade, line, text_field("comment"), text_field("seen"))
    message = "The comment is saved." if text_field("comment") else "The line has no comment."
    return {"message": message, "can_undo": True, "refresh": True}


def _attempt(state: ClassState, grade: Grade) -> Attempt | None:
    """Return the attempt whose number is in the address, or else the one that counts."""
    work = grade.work or grade.own
    number = request.args.get("attempt", type=int)
    if work is None:
        return None
    if number is None:
        return work.attempt
    history = state.histories[(grade.own or work).student]
    if not 1 <= number <= len(history.attempt_ids):
        abort(404, "There is no such attempt.")
    return history.copies(history.attempt_ids[number - 1])[-1].attempt
