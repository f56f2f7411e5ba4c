"""The commands that grade a class, and decide which work counts."""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from autograder.arguments import parser
from autograder.commands.shared import assignment_and_store, say_changes
from autograder.console import grading_bar, say

if TYPE_CHECKING:
    from autograder.course import Course
    from autograder.workflows.settle import AttemptInfo


def grade(course: "Course", args: Namespace) -> int:
    from autograder.loading import quick_imports

    with quick_imports():
        from autograder.reports.terminal import failures, summary
        from autograder.workflows.grade import grade
        from autograder.workflows.opening import AssignmentArguments, open_assignment

    arguments = AssignmentArguments(
        args.id, args.out, args.solution, args.submissions, is_for_grading=True
    )
    assignment, store = open_assignment(course, arguments)
    say(*assignment.notes())
    graded = grade(
        assignment,
        store,
        arguments.submissions,
        times=args.times,
        student=args.student or "",
        sandbox=args.sandbox,
        jobs=args.jobs,
        scheduler=args.scheduler or "",
        progress=grading_bar,
    )
    say_changes(graded.book)
    say(*graded.notes)
    details = graded.details
    if details:
        say(*failures(details.grade, details.result, details.marks, assignment.spec))
    else:
        say(*summary(graded.book.grades, store.class_page))
    has_errors = any(each.status == "error" for each in graded.book.grades)
    return 1 if has_errors else 0


def settle(course: "Course", args: Namespace) -> None:
    from autograder.workflows.settle import attempts, settle

    assignment, store = assignment_and_store(course, args.id, args.out)
    has_decision = args.file or args.person or args.attempt or args.ignore or args.undo
    if not has_decision:
        for attempt in attempts(assignment, store, args.student):
            _say_attempt(attempt)
        return
    student = settle(
        assignment,
        store,
        args.student,
        files=args.file,
        person=args.person or "",
        attempt=args.attempt,
        ignore=args.ignore,
        forget=args.undo,
    )
    say(f"Noted for {student}. Run `autograder grade {args.id}` again to apply it.")


def undo(course: "Course", args: Namespace) -> None:
    from autograder.reports.terminal import summary
    from autograder.workflows.settle import undo

    assignment, store = assignment_and_store(course, args.id, args.out)
    download, book = undo(assignment, store)
    say(f"Took back {download.source}, with {len(download.attempts)} submissions.")
    say_changes(book)
    say(*summary(book.grades, store.class_page))


def demo(course: "Course", args: Namespace) -> int:
    from autograder.sandbox import can_sandbox
    from autograder.workflows.authoring import prepare_demo

    out, first_student = prepare_demo(course.assignment(args.id))
    options = parser().parse_args(["grade", args.id, str(out / "submissions"), "--out", str(out)])
    options.sandbox = can_sandbox()
    options.jobs = args.jobs
    status = grade(course, options)
    say(f"Start with this student's feedback: {out / 'feedback' / first_student}.html")
    say(f"Then mark the class in your browser: {sys.executable} -m autograder serve")
    return status


def _say_attempt(attempt: "AttemptInfo") -> None:
    from autograder.course.names import listed

    counts = " (counts)" if attempt.counts else ""
    time = f"handed in {attempt.time:%Y-%m-%d %H:%M}" if attempt.time else "time unknown"
    say(f"Attempt {attempt.number}{counts}: {time}")
    say(f"  from {listed(attempt.sources, 3)}")
    say(f"  with {listed(attempt.files) or 'no files'}")
