"""Finds the graded classes that the app can show."""

from dataclasses import dataclass
from pathlib import Path

from autograder.course import Assignment, Course
from autograder.harness.spec import UsageError
from autograder.store.folder import Store
from autograder.workflows.opening import AssignmentArguments, open_assignment


@dataclass
class Source:
    """Says where one assignment and its grades are."""

    name: str  # as the app's addresses show it
    course: Course
    id: str  # of the assignment, or the path of its tests
    out: Path | None  # None for the usual folder

    def __post_init__(self) -> None:
        _, store = self.open()
        self.folder = store.root.resolve()

    def open(self) -> tuple[Assignment, Store]:
        return open_assignment(self.course, AssignmentArguments(self.id, self.out))

    @property
    def grade_arguments(self) -> list[str]:
        """The arguments with which the command line grades this class again."""
        return ["--course", str(self.course.root), "grade", self.id, "--out", str(self.folder)]


def find_sources(course: Course, id: str | None, out: Path | None) -> list[Source]:
    """Return the class that `id` or `out` names, or else all graded classes, with demos last."""
    if id:
        return [Source(Path(id).resolve().name, course, id, out)]
    owner = Store(out, "").owner() if out else ""
    if owner:
        return [Source(owner, course, owner, out)]
    top = out or course.root / "out"
    sources = []
    for prefix, parent in (("", top), ("demo-", top / "demo")):
        for each in course.ids():
            if Store(parent / each, each).has_grades():
                sources.append(Source(prefix + each, course, each, parent / each))
    if not sources:
        raise UsageError(
            f"Nothing has been graded in {top}. Run `grade` or `demo`, or name a folder with --out."
        )
    return sources
