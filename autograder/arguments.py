"""The commands and options that the `autograder` command line accepts."""

import argparse
from collections.abc import Callable
from pathlib import Path

from autograder import __version__

FORMATS = ["moodle", "canvas", "gradescope", "nbgrader", "nbgrader-source", "term"]


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number from 1 up")
    return int(text)


def _port(text: str) -> int:
    if not text.isdigit() or int(text) > 65535:
        raise argparse.ArgumentTypeError("must be a whole number from 0 to 65535")
    return int(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("autograder", description="Set, test and grade homework.")
    top.add_argument("--version", action="version", version=f"autograder {__version__}")
    top.add_argument("--course", type=Path, default=Path(), metavar="DIR", help="default: here")
    subparsers = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *shared: str) -> Callable[..., object]:
        add = subparsers.add_parser(name, help=summary, description=summary).add_argument
        if "id" in shared:
            add("id", metavar="ID", help="the assignment, or the folder of its tests")
        if "ids" in shared:
            add("ids", nargs="*", metavar="ID", help="or a folder of tests; default: all")
        if "jobs" in shared:
            add("--jobs", type=_positive, metavar="N", help="default: one per core")
        if "solution" in shared:
            add("--solution", type=Path, metavar="DIR", help="for a folder of tests")
        if "out" in shared:
            add("--out", type=Path, metavar="DIR", help="where grades are kept; default: out/ID")
        if "timeout" in shared:
            add("--timeout", type=_positive, default=60, metavar="SECONDS", help="for each answer")
        return add

    add = command("init", "start a course from the installed kit")
    add("folder", type=Path, metavar="DIR")

    add = command("update", "bring the installed kit's assignments into the course", "ids")
    add("--dry-run", action="store_true", help="only say what would change")

    add = command("data", "download the real data, or take it from local copies")
    add("names", nargs="*", metavar="NAME", help="default: every data set")
    add("--from", dest="source", type=Path, metavar="DIR", help="a folder of local copies")
    add("--own", type=Path, metavar="DIR", help="use your own folder as the data set NAME")

    add = command("release", "write the students' handout, as a folder and a zip", "id")
    add("--out", type=Path, default=Path("dist"), metavar="DIR", help="default: dist")
    add("--sample", action="store_true", help="allow the synthetic sample data")

    add = command("pull", "fetch the class from Moodle or Canvas", "id", "out", "timeout")
    add("url", nargs="?", default="", metavar="URL", help="the assignment's page; it is remembered")

    add = command("grade", "grade a class and write its feedback", "id", "out", "jobs", "solution")
    add(
        "submissions",
        type=Path,
        nargs="?",
        help="an LMS's zip, or a folder with a subfolder per student; default: those graded before",
    )
    add("--times", type=Path, metavar="SHEET", help="Moodle's worksheet, or student and time")
    add("--student", metavar="NAME", help="regrade one student and show their failures")
    add("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    add("--no-sandbox", dest="sandbox", action="store_false", help="for trusted code only")

    add = command("settle", "list a student's attempts, or decide about them", "id", "out")
    add("student", metavar="STUDENT")
    add("--file", action="append", default=[], metavar="PATH", help="the file to grade")
    add("--is", dest="person", metavar="NAME", help="the name or id of who this really is")
    add("--attempt", type=_positive, metavar="N", help="the attempt that counts")
    add("--ignore", action="store_true", help="leave out what they have handed in so far")
    add("--undo", action="store_true", help="forget what was said before")

    command("undo", "take back the last download", "id", "out")

    add = command("serve", "mark and settle cases in a browser", "out")
    add("id", nargs="?", metavar="ID", help="default: every assignment that has been graded")
    add("--by", nargs="+", default=[], metavar="NAME", help="the markers; each gets a link")
    add("--port", type=_port, metavar="N", help="default: 8642, or the next that is free")

    add = command("mark", "write sheets for what a person must mark", "id", "out")
    add("--by", nargs="+", default=["marks"], metavar="NAME", help="share it among these markers")

    summary = "send grades and feedback to Moodle or Canvas"
    add = command("push", summary, "id", "out", "jobs", "timeout")
    add("--yes", "-y", action="store_true", help="do not ask")
    add("--public", action="store_true", help="feedback from the public checks, with no grade")
    add("--overwrite", nargs="*", metavar="NAME", help="replace grades changed in the LMS")
    add("--early", action="store_true", help="show hidden checks even before the deadline")
    add("--release", action="store_true", help="release it in Moodle's marking workflow")
    add("--sample", action="store_true", help="allow the synthetic sample data")
    add("--no-sandbox", dest="sandbox", action="store_false", help="for trusted code only")

    add = command("export", "write the grades in another system's format", "out")
    add("id", nargs="?", metavar="ID", help="the assignment; none for the term's table")
    add("--to", required=True, choices=FORMATS)
    add("--sheet", type=Path, metavar="SHEET", help="Moodle's worksheet or Canvas's gradebook")
    add("--column", default="", metavar="TITLE", help="the assignment's title in Canvas")
    add("--into", type=Path, metavar="DIR", help="the folder of an nbgrader course")
    add("--sample", action="store_true", help="allow the synthetic sample data")

    command("demo", "grade a sample class made from the known mistakes", "id", "jobs")
    command("new", "start an assignment", "id")
    command("sync", "regenerate stubs, rubric tables and hints", "ids", "jobs")
    add = command(
        "verify", "test that the rubric tells right from wrong", "ids", "jobs", "solution"
    )
    add("--mutants", action="store_true", help="also try mechanical changes to the solution")
    return top
