"""Steps that several commands need."""

from pathlib import Path
from typing import TYPE_CHECKING

from autograder.console import say

if TYPE_CHECKING:
    from autograder.course import Assignment, Course
    from autograder.store.folder import Store
    from autograder.workflows.gradebook import Gradebook


def assignment_and_store(
    course: "Course", id: str, out: Path | None
) -> tuple["Assignment", "Store"]:
    """Open the assignment that a command names, and the folder of its grades."""
    from autograder.workflows.opening import AssignmentArguments, open_assignment

    return open_assignment(course, AssignmentArguments(id, out))


def say_changes(book: "Gradebook") -> None:
    """Print whose scores have changed since the last report, and the notes about the class."""
    from autograder.reports.terminal import changes

    say(*changes(book.scores_before, book.grades), *book.notes)
