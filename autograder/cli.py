"""The `autograder` command line: it starts the workflows, and prints what they return.

Each command imports its own workflow, so that none waits for the libraries of another.
"""

import io
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.arguments import parser
from autograder.console import ask_to_send, grading_bar, printable, progress_bar, say

if TYPE_CHECKING:
    from autograder.course import Assignment, Course
    from autograder.store.folder import Store
    from autograder.workflows.gradebook import Gradebook
    from autograder.workflows.live.sources import Source


def main(argv: list[str] | None = None) -> int:
    args = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    from autograder.harness.spec import UsageError
    from autograder.workflows.opening import find_course

    try:
        if args.command == "init":
            init(args)
            return 0
        names = [vars(args).get("id"), *vars(args).get("ids", [])]
        course = find_course(args.course, next(filter(None, names), ""))
        return COMMANDS[args.command](course, args) or 0
    except (UsageError, OSError) as error:
        print(f"autograder: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. Run the same command again to go on.", file=sys.stderr)
        return 130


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
        say(f"{id}: {'wrote ' + ', '.join(changed) if changed else 'up to date'}")
        say(*(f"    {note}" for note in notes))


def verify(course: "Course", args: Namespace) -> int:
    from autograder.workflows.authoring import verify
    from autograder.workflows.opening import Wanted, open_to_verify

    has_faults = False
    for name in args.ids or course.own_ids() or course.ids():
        with open_to_verify(course, Wanted(name, solution=args.solution)) as assignment:
            say(*assignment.notes())
            for report in verify(assignment, args.jobs, args.mutants):
                verdict = "FAILED" if report.faults else "ok"
                say(f"{assignment.id}  {report.test:<10}{verdict:<7}{report.summary}")
                say(*(f"    {line}" for line in report.faults + report.notes))
                has_faults = has_faults or bool(report.faults)
    return 1 if has_faults else 0


def pull(course: "Course", args: Namespace) -> int:
    from autograder.workflows.pull import pull

    report = pull(*_open(course, args), args.url, args.timeout, progress_bar)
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
    report = push(
        *_open(course, args), options, say, None if args.yes else ask_to_send, progress_bar
    )
    say(*report.lines)
    return 0 if report.is_complete else 1


def grade(course: "Course", args: Namespace) -> int:
    from autograder.reports.terminal import failures, summary
    from autograder.workflows.grade import grade
    from autograder.workflows.opening import Wanted, open_assignment

    wanted = Wanted(args.id, args.out, args.solution, args.submissions, is_for_grading=True)
    assignment, store = open_assignment(course, wanted)
    say(*assignment.notes())
    graded = grade(
        assignment,
        store,
        wanted.submissions,
        times=args.times,
        student=args.student or "",
        sandbox=args.sandbox,
        jobs=args.jobs,
        scheduler=args.scheduler or "",
        progress=grading_bar,
    )
    _report(graded.book)
    say(*graded.notes)
    if one := graded.details:
        say(*failures(one.grade, one.result, one.marks, assignment.spec))
    else:
        say(*summary(graded.book.grades, store.class_page))
    return 1 if any(each.status == "error" for each in graded.book.grades) else 0


def settle(course: "Course", args: Namespace) -> None:
    from autograder.course.names import listed
    from autograder.workflows.settle import attempts, settle

    assignment, store = _open(course, args)
    if not (args.file or args.person or args.attempt or args.ignore or args.undo):
        for each in attempts(assignment, store, args.student):
            time = f"handed in {each.time:%Y-%m-%d %H:%M}" if each.time else "time unknown"
            say(f"Attempt {each.number}{' (counts)' if each.counts else ''}: {time}")
            say(f"  from {listed(each.sources, 3)}", f"  with {listed(each.files) or 'no files'}")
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

    assignment, store = _open(course, args)
    download, book = undo(assignment, store)
    say(f"Took back {download.source}, with {len(download.attempts)} submissions.")
    _report(book)
    say(*summary(book.grades, store.class_page))


def mark(course: "Course", args: Namespace) -> None:
    from autograder.workflows.mark import mark

    marking = mark(*_open(course, args), args.by)
    _report(marking.book)
    say(*marking.notes)
    for path, rows in marking.sheets.items():
        say(f"Fill in the points and comments of {rows} rows in {path}")
    if not marking.sheets:
        say("Everything that needs a mark is on a sheet already.")


def serve(course: "Course", args: Namespace) -> None:
    from autograder.web.server import Server

    server = Server(sources_to_serve(course, args), args.by, args.port)
    say(*(f"{marker}: {link}" for marker, link in server.links().items()))
    say("Open your own link in a browser, and keep it secret. Stop with Ctrl+C.")
    server.run(say)


def sources_to_serve(course: "Course", args: Namespace) -> list["Source"]:
    from autograder.workflows.live.sources import Source, graded_folders

    def source(name: str, id: str, out: Path | None) -> Source:
        own = Namespace(**vars(args) | {"id": id, "out": out})
        folder = _open(course, own)[1].root.resolve()
        grade = ["--course", str(course.root), "grade", id, "--out", str(folder)]
        return Source(name, folder, lambda: _open(course, own), grade)

    return [source(*found) for found in graded_folders(course, args.id, args.out)]


def export(course: "Course", args: Namespace) -> None:
    from autograder.harness.spec import UsageError
    from autograder.workflows import export

    if args.to == "term":
        exported = export.to_term(course, args.out)
    elif not args.id:
        raise UsageError(f"Name the assignment: autograder export ID --to {args.to}")
    elif args.to == "moodle" and not args.sheet:
        raise UsageError("Download the grading worksheet from Moodle, and name it with --sheet.")
    else:
        assignment, store = _open(course, args)
        if args.to == "moodle":
            exported = export.to_moodle(assignment, store, args.sheet, args.sample)
        elif args.to == "canvas":
            exported = export.to_canvas(assignment, store, args.sheet, args.column, args.sample)
        elif args.to == "nbgrader":
            exported = export.to_nbgrader(assignment, store, args.into, args.sample)
        elif args.to == "nbgrader-source":
            exported = export.to_nbgrader_source(assignment, store, args.into, args.sample)
        else:
            exported = export.to_gradescope(assignment, store, args.sample)
    for book in exported.books:
        _report(book)
    say(*exported.lines)


def demo(course: "Course", args: Namespace) -> int:
    from autograder.sandbox import can_sandbox
    from autograder.workflows.authoring import prepare_demo

    out, first = prepare_demo(course.assignment(args.id))
    options = parser().parse_args(["grade", args.id, str(out / "submissions"), "--out", str(out)])
    options.sandbox, options.jobs = can_sandbox(), args.jobs
    status = grade(course, options)
    say(f"Start with this student's feedback: {out / 'feedback' / first}.html")
    say(f"Then mark the class in your browser: {sys.executable} -m autograder serve")
    return status


def _open(course: "Course", args: Namespace) -> tuple["Assignment", "Store"]:
    from autograder.workflows.opening import Wanted, open_assignment

    return open_assignment(course, Wanted(args.id, args.out))


def _report(book: "Gradebook") -> None:
    from autograder.reports.terminal import changes

    say(*changes(book.scores_before, book.grades), *book.notes)


COMMANDS: dict[str, Callable[["Course", Namespace], int | None]] = {
    command.__name__: command
    for command in (
        new,
        update,
        data,
        release,
        sync,
        verify,
        pull,
        grade,
        settle,
        undo,
        serve,
        mark,
        push,
        export,
        demo,
    )
}
