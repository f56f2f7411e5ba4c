"""The `autograder` command line: it reads the arguments, runs one command and reports errors."""

import atexit
import gc
import io
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from autograder.arguments import parser
from autograder.commands import authoring, grading, lms, marking
from autograder.console import printable

if TYPE_CHECKING:
    from autograder.course import Course

# All but `init`, which runs before there is a course.
COMMANDS: dict[str, Callable[["Course", Namespace], int | None]] = {
    "new": authoring.new,
    "update": authoring.update,
    "data": authoring.data,
    "release": authoring.release,
    "sync": authoring.sync,
    "verify": authoring.verify,
    "grade": grading.grade,
    "settle": grading.settle,
    "undo": grading.undo,
    "demo": grading.demo,
    "serve": marking.serve,
    "mark": marking.mark,
    "pull": lms.pull,
    "push": lms.push,
    "export": lms.export,
}


def main(argv: list[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    args = parser().parse_args(argv)
    # Without this, Python spends a tenth of a second on freeing memory when it exits.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # names may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # These are imported late, so that --help and --version answer at once.
    from autograder.harness.spec import UsageError
    from autograder.workflows.opening import find_course

    try:
        if args.command == "init":
            authoring.init(args)
            return 0
        course = find_course(args.course, _first_assignment(args))
        return COMMANDS[args.command](course, args) or 0
    except (UsageError, OSError) as error:
        print(f"autograder: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. Run the same command again to continue.", file=sys.stderr)
        return 130


def _first_assignment(args: Namespace) -> str:
    """Return the first assignment that the command names, or "" if it names none."""
    names = [getattr(args, "id", None), *getattr(args, "ids", [])]
    return next((name for name in names if name), "")
