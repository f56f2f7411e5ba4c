"""Finds the assignments that the app can show."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from autograder.course import Assignment, Course
from autograder.harness.spec import UsageError
from autograder.store.folder import Store


@dataclass
class Source:
    """Where one assignment and its grades are."""

    name: str  # in addresses
    folder: Path
    open: Callable[[], tuple[Assignment, Store]]
    grade_arguments: list[str]  # with which the command line grades it again


def graded_folders(
    course: Course, id: str | None, out: Path | None
) -> list[tuple[str, str, Path | None]]:
    """The name, the assignment and any unusual folder of each class to show, demos last."""
    if id:
        return [(Path(id).resolve().name, id, out)]
    if out and (owner := Store(out, "").owner()):
        return [(owner, owner, out)]
    top = out or course.root / "out"
    places = [(each, each, top / each) for each in course.ids()]
    places += [(f"demo-{each}", each, top / "demo" / each) for each in course.ids()]
    found: list[tuple[str, str, Path | None]] = [
        (name, each, folder) for name, each, folder in places if Store(folder, each).has_grades()
    ]
    if not found:
        raise UsageError(
            f"Nothing has been graded in {top}. Run `grade` or `demo`, or name a folder with --out."
        )
    return found
