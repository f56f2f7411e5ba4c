"""The commands for marking by hand, in spreadsheets or in a browser."""

from argparse import Namespace
from typing import TYPE_CHECKING

from autograder.commands.shared import assignment_and_store, say_changes
from autograder.console import say

if TYPE_CHECKING:
    from autograder.course import Course


def mark(course: "Course", args: Namespace) -> None:
    from autograder.workflows.mark import mark

    assignment, store = assignment_and_store(course, args.id, args.out)
    marking = mark(assignment, store, args.by)
    say_changes(marking.book)
    say(*marking.notes)
    for path, rows in marking.sheets.items():
        say(f"Fill in the points and comments of {rows} rows in {path}")
    if not marking.sheets:
        say("Everything that needs a mark is on a sheet already.")


def serve(course: "Course", args: Namespace) -> None:
    from autograder.web.server import Server
    from autograder.workflows.live.sources import find_sources

    server = Server(find_sources(course, args.id, args.out), args.by, args.port)
    for marker, link in server.links().items():
        say(f"{marker}: {link}")
    say("Open your own link in a browser, and keep it secret. Stop with Ctrl+C.")
    server.run(say)
