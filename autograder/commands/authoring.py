"""The commands that make, test and hand out assignments."""

from argparse import Namespace
from typing import TYPE_CHECKING

from autograder.console import say

if TYPE_CHECKING:
    from autograder.course import Course


def init(args: Namespace) -> None:
    from autograder.authoring.scaffold import new_course

    course = new_course(args.folder)
    say(f"{course.root} holds {', '.join(course.ids())} and a secret seed. Keep it private.")


def new(course: "Course", args: Namespace) -> None:
    from autograder.authoring.scaffold import new_assignment

    assignment = new_assignment(course, args.id)
    sync(course, Namespace(ids=[args.id], jobs=None))
    say(f"Edit {assignment.folder} and {assignment.solution}, then sync and verify.")


def update(course: "Course", args: Namespace) -> int:
    from autograder.authoring.update import Update

    update = Update(course, args.dry_run)
    update.run(args.ids)
    say(*update.lines)
    return 1 if update.has_conflicts else 0


def data(course: "Course", args: Namespace) -> None:
    from autograder.workflows.authoring import prepare_data

    prepare_data(course, args.names, args.source, say, args.own)


def release(course: "Course", args: Namespace) -> None:
    from autograder.authoring.release import release

    say(*release(course.assignment(args.id), args.out.resolve(), args.sample))


def sync(course: "Course", args: Namespace) -> None:
    from autograder.workflows.authoring import sync

    for id in args.ids or course.own_ids():
        changed, notes = sync(course.assignment(id), args.jobs)
        say(f"{id}: wrote {', '.join(changed)}" if changed else f"{id}: up to date")
        say(*(f"    {note}" for note in notes))


def verify(course: "Course", args: Namespace) -> int:
    from autograder.workflows.authoring import verify
    from autograder.workflows.opening import AssignmentArguments, open_to_verify

    has_faults = False
    for name in args.ids or course.own_ids() or course.ids():
        arguments = AssignmentArguments(name, solution=args.solution)
        with open_to_verify(course, arguments) as assignment:
            say(*assignment.notes())
            for report in verify(assignment, args.jobs, args.mutants):
                verdict = "FAILED" if report.faults else "ok"
                say(f"{assignment.id}  {report.test:<10}{verdict:<7}{report.summary}")
                say(*(f"    {line}" for line in report.faults + report.notes))
                if report.faults:
                    has_faults = True
    return 1 if has_faults else 0
