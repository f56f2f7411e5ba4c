"""The `autograder` command. Each subcommand imports what it needs, so `--help` is instant."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autograder.course import Course
    from autograder.judge.judge import Settings

Arguments = argparse.Namespace


def data(course: "Course", args: Arguments) -> int:
    """download the real data, or take it from local copies"""
    from autograder.data import prepare

    try:
        prepare(course, args.names, args.source)
    finally:
        for id in course.ids():
            course.assignment(id).link_data_everywhere()
    return 0


def release(course: "Course", args: Arguments) -> int:
    """write the students' handout, as a folder and a zip"""
    from autograder.authoring.release import release

    print(f"Hand out {release(course.assignment(args.id), args.out.resolve(), args.sample)}")
    return 0


def sync(course: "Course", args: Arguments) -> int:
    """regenerate stubs, rubric tables and hints"""
    from autograder.authoring.sync import sync
    from autograder.judge.pool import Pool

    with Pool(args.jobs) as pool:
        for id in args.ids or course.ids():
            changed = sync(course.assignment(id), _own_code(course, id), pool)
            print(f"{id}: {'wrote ' + ', '.join(changed) if changed else 'up to date'}")
    return 0


def verify(course: "Course", args: Arguments) -> int:
    """test that the rubric tells right from wrong"""
    from autograder.authoring.verify import Verifier
    from autograder.judge.pool import Pool

    passed = True
    for id in args.ids or course.ids():
        with Pool(args.jobs) as pool:
            verifier = Verifier(course.assignment(id), _own_code(course, id), pool)
            passed &= verifier.run(args.mutants)
    return 0 if passed else 1


def grade(course: "Course", args: Arguments) -> int:
    """grade a class and write its feedback"""
    from autograder.grading import grade

    out = args.out or course.root / "out" / args.id
    return grade(course.assignment(args.id), args.submissions, out, args.jobs, args.sandbox)


def export(course: "Course", args: Arguments) -> int:
    """write the grades in another system's format"""
    from autograder.exports.nbgrader import export_scores, export_source
    from autograder.policy.grades import grade_of
    from autograder.results import results

    assignment = course.assignment(args.id)
    out = args.out or course.root / "out" / args.id
    into = args.into or out / "nbgrader"
    if args.to == "nbgrader-source":
        print(f"Wrote {export_source(assignment, into)}")
    else:
        grades = [grade_of(result, assignment.spec) for result in results(out)]
        print(f"Wrote {export_scores(assignment, grades, out, into)} submissions to {into}")
    return 0


def demo(course: "Course", args: Arguments) -> int:
    """grade a sample class made from the known mistakes"""
    from autograder.authoring.sample_class import write_sample_class
    from autograder.grading import grade
    from autograder.sandbox import can_sandbox

    assignment, out = course.assignment(args.id), args.out or course.root / "out" / "demo"
    first = write_sample_class(assignment, out / "submissions")
    status = grade(assignment, out / "submissions", out, args.jobs, can_sandbox())
    print(f"Start with this student's feedback: {(out / 'feedback' / first).resolve()}.html")
    return status


def _own_code(course: "Course", id: str) -> "Settings":
    """The course's own code is trusted, so it runs even where there is no sandbox."""
    from autograder.judge.judge import Settings
    from autograder.sandbox import can_sandbox

    return Settings(course.root, id, course.seed(), can_sandbox())


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number from 1 up")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("autograder", description="Set, test and grade homework.")
    parser.add_argument("--course", type=Path, default=Path(), help="the course's folder")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    add = {}
    for command in (data, release, grade, export, demo, sync, verify):
        sub = subparsers.add_parser(
            command.__name__, help=command.__doc__, description=command.__doc__
        )
        sub.set_defaults(command=command)
        add[command] = sub.add_argument
    for command in (release, grade, export, demo):
        add[command]("id", help="the assignment")
    for command in (sync, verify):
        add[command]("ids", nargs="*", metavar="ID", help="default: every assignment")
    for command in (grade, demo, sync, verify):
        add[command]("--jobs", type=_positive, metavar="N", help="default: one per core")
    add[data]("names", nargs="*", metavar="NAME", help="default: every data set")
    add[data]("--from", dest="source", type=Path, metavar="DIR", help="a folder of local copies")
    add[release]("--out", type=Path, default=Path("dist"), metavar="DIR", help="default: dist")
    add[release]("--sample", action="store_true", help="allow the synthetic sample data")
    add[grade]("submissions", type=Path, help="a folder with a subfolder per student")
    add[grade]("--out", type=Path, metavar="DIR", help="default: out/ID in the course")
    add[grade]("--no-sandbox", dest="sandbox", action="store_false", help="for trusted code only")
    add[export]("--to", required=True, choices=["nbgrader", "nbgrader-source"])
    add[export]("--out", type=Path, metavar="DIR", help="the --out that was given to grade")
    add[export]("--into", type=Path, metavar="DIR", help="the folder of an nbgrader course")
    add[demo]("--out", type=Path, metavar="DIR", help="default: out/demo in the course")
    add[verify](
        "--mutants", action="store_true", help="also try mechanical changes to the solution"
    )
    return parser


def main(argv: list[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    from autograder.course import Course
    from autograder.harness.spec import UsageError

    try:
        return int(args.command(Course.find(args.course), args))
    except (UsageError, OSError) as error:
        print(f"autograder: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. Run the same command again to go on.", file=sys.stderr)
        return 130
