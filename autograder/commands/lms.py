"""The commands that exchange work and grades with other systems, such as Moodle and Canvas."""

from argparse import Namespace
from typing import TYPE_CHECKING

from autograder.commands.shared import assignment_and_store, say_changes
from autograder.console import ask_to_send, progress_bar, say

if TYPE_CHECKING:
    from autograder.course import Course
    from autograder.workflows.export import Exported


def pull(course: "Course", args: Namespace) -> int:
    from autograder.workflows.pull import pull

    assignment, store = assignment_and_store(course, args.id, args.out)
    report = pull(assignment, store, args.url, args.timeout, progress_bar)
    say(*report.lines)
    return 0 if report.is_complete else 1


def push(course: "Course", args: Namespace) -> int:
    from autograder.workflows.push import Options, push

    options = Options(
        timeout=args.timeout,
        public=args.public,
        early=args.early,
        release=args.release,
        overwrite=args.overwrite,
        allow_samples=args.sample,
        sandbox=args.sandbox,
        jobs=args.jobs,
    )
    assignment, store = assignment_and_store(course, args.id, args.out)
    ask = None if args.yes else ask_to_send
    report = push(assignment, store, options, say, ask, progress_bar)
    say(*report.lines)
    return 0 if report.is_complete else 1


def export(course: "Course", args: Namespace) -> None:
    from autograder.workflows.export import to_term

    exported = to_term(course, args.out) if args.to == "term" else _export_assignment(course, args)
    for book in exported.books:
        say_changes(book)
    say(*exported.lines)


def _export_assignment(course: "Course", args: Namespace) -> "Exported":
    from autograder.harness.spec import UsageError
    from autograder.workflows import export

    if not args.id:
        raise UsageError(f"Name the assignment: autograder export ID --to {args.to}")
    if args.to == "moodle" and not args.sheet:
        raise UsageError("Download the grading worksheet from Moodle, and name it with --sheet.")
    assignment, store = assignment_and_store(course, args.id, args.out)
    export.check_samples(assignment, args.sample)
    if args.to == "moodle":
        return export.to_moodle(assignment, store, args.sheet)
    if args.to == "canvas":
        return export.to_canvas(assignment, store, args.sheet, args.column)
    if args.to == "nbgrader":
        return export.to_nbgrader(assignment, store, args.into)
    if args.to == "nbgrader-source":
        return export.to_nbgrader_source(assignment, store, args.into)
    return export.to_gradescope(assignment, store)
