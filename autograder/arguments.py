"""The commands and options that the `autograder` command line accepts."""

import argparse
from pathlib import Path
from typing import Any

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


# The arguments that several commands take.
SHARED: dict[str, dict[str, Any]] = {
    "id": {"metavar": "ID", "help": "the assignment, or the folder of its tests"},
    "ids": {
        "nargs": "*",
        "metavar": "ID",
        "help": "the assignments, or folders of tests; default: all assignments",
    },
    "--jobs": {
        "type": _positive,
        "metavar": "N",
        "help": "how many processes work at the same time; default: one for each core",
    },
    "--solution": {
        "type": Path,
        "metavar": "DIR",
        "help": "the folder of your solution, if ID is a folder of tests",
    },
    "--out": {"type": Path, "metavar": "DIR", "help": "where grades are kept; default: out/ID"},
    "--timeout": {
        "type": _positive,
        "default": 60,
        "metavar": "SECONDS",
        "help": "how long to wait for each reply from Moodle or Canvas; default: 60",
    },
    "--sample": {
        "action": "store_true",
        "help": "continue even if the course has only the synthetic sample data",
    },
    "--no-sandbox": {
        "dest": "sandbox",
        "action": "store_false",
        "help": "run student code without the sandbox; use it only for code that you trust",
    },
}


class _Commands:
    """The list of commands, in the order in which --help shows them."""

    def __init__(self, top: argparse.ArgumentParser) -> None:
        self.subparsers = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(self, name: str, summary: str, shared: list[str]) -> argparse.ArgumentParser:
        """Add a command, with the arguments from SHARED that it takes."""
        command = self.subparsers.add_parser(name, help=summary, description=summary)
        for argument in shared:
            command.add_argument(argument, **SHARED[argument])
        return command


def parser() -> argparse.ArgumentParser:
    """Return the parser for the whole command line."""
    top = argparse.ArgumentParser("autograder", description="Hand out, test and grade homework.")
    top.add_argument("--version", action="version", version=f"autograder {__version__}")
    top.add_argument(
        "--course",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the folder of the course; default: the current folder",
    )
    commands = _Commands(top)
    _add_course_commands(commands)
    _add_grading_commands(commands)
    _add_marking_commands(commands)
    _add_returning_commands(commands)
    _add_authoring_commands(commands)
    return top


def _add_course_commands(commands: _Commands) -> None:
    init = commands.add("init", "start a course from the installed kit", [])
    init.add_argument("folder", type=Path, metavar="DIR", help="the folder for the new course")

    update = commands.add("update", "bring the installed kit's assignments into the course", [])
    update.add_argument("ids", nargs="*", metavar="ID", help="the assignments; default: all")
    update.add_argument("--dry-run", action="store_true", help="only say what would change")

    data = commands.add("data", "download the real data, or take it from local copies", [])
    data.add_argument("names", nargs="*", metavar="NAME", help="the data sets; default: all")
    data.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="DIR",
        help="take the files from this folder instead of downloading them",
    )
    data.add_argument(
        "--own", type=Path, metavar="DIR", help="use your own folder as the data set NAME"
    )

    release = commands.add(
        "release", "write the students' handout, as a folder and a zip", ["id", "--sample"]
    )
    release.add_argument(
        "--out",
        type=Path,
        default=Path("dist"),
        metavar="DIR",
        help="where to write the handout; default: dist",
    )


def _add_grading_commands(commands: _Commands) -> None:
    pull = commands.add(
        "pull",
        "download the class list and submissions from Moodle or Canvas",
        ["id", "--out", "--timeout"],
    )
    pull.add_argument(
        "url",
        nargs="?",
        default="",
        metavar="URL",
        help="the address of the assignment's page; needed only the first time",
    )

    grade = commands.add(
        "grade",
        "grade a class and write its feedback",
        ["id", "--jobs", "--solution", "--out", "--no-sandbox"],
    )
    grade.add_argument(
        "submissions",
        type=Path,
        nargs="?",
        help="a zip from Moodle or Canvas, or a folder with a subfolder for each student; "
        "default: the submissions that are stored already",
    )
    grade.add_argument(
        "--times",
        type=Path,
        metavar="SHEET",
        help="when the work was handed in: Moodle's worksheet, or a sheet of students and times",
    )
    grade.add_argument(
        "--student", metavar="NAME", help="regrade one student and show their failures"
    )
    grade.add_argument("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")

    settle = commands.add(
        "settle", "list a student's attempts, or decide which work counts", ["id", "--out"]
    )
    settle.add_argument("student", metavar="STUDENT", help="the student's name or id")
    settle.add_argument(
        "--file",
        action="append",
        default=[],
        metavar="PATH",
        help="which of the student's files to grade; it can be given several times",
    )
    settle.add_argument(
        "--is", dest="person", metavar="NAME", help="the name or id of the person whose work it is"
    )
    settle.add_argument(
        "--attempt", type=_positive, metavar="N", help="the number of the attempt that counts"
    )
    settle.add_argument(
        "--ignore", action="store_true", help="leave out all that the student has handed in so far"
    )
    settle.add_argument(
        "--undo", action="store_true", help="forget the earlier decisions about this student"
    )

    commands.add("undo", "take back the last download", ["id", "--out"])


def _add_marking_commands(commands: _Commands) -> None:
    serve = commands.add("serve", "mark work and settle cases in a browser", ["--out"])
    serve.add_argument(
        "id", nargs="?", metavar="ID", help="the assignment; default: all that have been graded"
    )
    serve.add_argument(
        "--by", nargs="+", default=[], metavar="NAME", help="the markers; each gets a link"
    )
    serve.add_argument(
        "--port",
        type=_port,
        metavar="N",
        help="the port to listen on; default: 8642, or the next that is free",
    )

    mark = commands.add("mark", "write spreadsheets for what a person must mark", ["id", "--out"])
    mark.add_argument(
        "--by",
        nargs="+",
        default=["marks"],
        metavar="NAME",
        help="divide the work among these markers; each gets a sheet",
    )


def _add_returning_commands(commands: _Commands) -> None:
    push = commands.add(
        "push",
        "send grades and feedback to Moodle or Canvas",
        ["id", "--jobs", "--out", "--timeout", "--sample", "--no-sandbox"],
    )
    push.add_argument("--yes", "-y", action="store_true", help="send without asking first")
    push.add_argument(
        "--public", action="store_true", help="send feedback from the public checks, with no grade"
    )
    push.add_argument(
        "--overwrite",
        nargs="*",
        metavar="NAME",
        help="replace grades that someone has changed in Moodle or Canvas; "
        "with no NAME, for all students",
    )
    push.add_argument(
        "--early", action="store_true", help="show hidden checks even before the deadline"
    )
    push.add_argument(
        "--release", action="store_true", help="release the grades in Moodle's marking workflow"
    )

    export = commands.add(
        "export", "write the grades in another system's format", ["--out", "--sample"]
    )
    export.add_argument(
        "id", nargs="?", metavar="ID", help="the assignment; leave it out with --to term"
    )
    export.add_argument("--to", required=True, choices=FORMATS, help="the format to write")
    export.add_argument(
        "--sheet", type=Path, metavar="SHEET", help="Moodle's worksheet or Canvas's gradebook"
    )
    export.add_argument(
        "--column", default="", metavar="TITLE", help="the assignment's title in Canvas"
    )
    export.add_argument("--into", type=Path, metavar="DIR", help="the folder of an nbgrader course")


def _add_authoring_commands(commands: _Commands) -> None:
    commands.add("demo", "grade a sample class made from the known mistakes", ["id", "--jobs"])

    new = commands.add("new", "start an assignment", [])
    new.add_argument("id", metavar="ID", help="a name for the new assignment")

    commands.add("sync", "regenerate stubs, rubric tables and hints", ["ids", "--jobs"])

    verify = commands.add(
        "verify",
        "test that the checks accept right work and reject wrong work",
        ["ids", "--jobs", "--solution"],
    )
    verify.add_argument(
        "--mutants",
        action="store_true",
        help="also test that the checks notice small automatic changes to the solution",
    )
