"""An assignment that was written for another tool, as the kit keeps it once it has been read.

The readers copy what grading needs into one folder, in the shape of the kit's own assignments.
The teacher's files are never changed, and never run in their own folder.
"""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from autograder.course import Assignment, Course, files_in
from autograder.harness.notebook import is_notebook
from autograder.harness.spec import Spec, UsageError

FOLDER = "assignment"  # within the assignment's output folder
READING = "reading.json"
COMMON_NAMES = {"tests", "test", "src", "checks", "autograder"}  # of folders of tests
Definition = tuple[str, str]  # a file, and a name in it such as `Class.method`


class ClassSigns(msgspec.Struct):
    """What most of the submissions have in common. It shows which files students write."""

    handed_in: list[str] = []  # the names of files
    modules: list[str] = []  # that their code imports
    strings: list[str] = []  # in their code, where they may name data files
    count: int = 0  # of the submissions that were looked at


class Origin(msgspec.Struct):
    """Where the teacher keeps the assignment."""

    kind: Literal["tests", "nbgrader"]
    path: str  # of the folder of tests or notebooks
    course: str = ""  # the nbgrader course that this lies in
    solution: str = ""
    signs: ClassSigns = msgspec.field(default_factory=ClassSigns)
    not_tests: list[str] = []  # folders of submissions, which may lie among the tests


class Test(msgspec.Struct, omit_defaults=True):
    """One test. Each is a rubric item of its own."""

    check: str  # its id in `policy.toml`
    place: str  # its file and line, or its cell
    uses: list[Definition] = []  # the student's definitions that it names
    refusal: str = ""  # why it cannot run here
    failure_message: str = ""  # all that a student is told if it fails
    cell: str = ""  # nbgrader's id for it
    answers: list[str] = []  # the ids of the answer cells that it tests


class Question(msgspec.Struct):
    """A cell of an nbgrader notebook that a person marks."""

    cell: str
    text: str
    guide: str
    is_code: bool = False
    is_task: bool = False  # its answer may be anywhere in the notebook


class Reading(msgspec.Struct, kw_only=True):
    """All that a reader found out about the assignment. It is stored as `reading.json`."""

    origin: Origin
    spec: Spec
    key: str = ""  # a digest of the teacher's files; they are read again only if it changes
    has_solution: bool = False
    tests: dict[str, Test] = {}  # by item
    questions: dict[str, Question] = {}  # by item
    test_files: list[str] = []  # within `checks/`, as are the next two
    import_folders: list[str] = []
    links: dict[str, str] = {}  # data that only the tests may open, by its working path
    large_files: list[str] = []  # given files that student code reads without a copy
    stand_ins: list[str] = []  # given modules that tests must use in the student's process
    aliases: dict[str, str] = {}  # where tests expect to find each of the student's files
    written_modules: list[str] = []  # those that a notebook makes with `%%writefile`
    notes: list[str] = []  # how it was understood, for the teacher


class ExistingAssignment(Assignment):
    """An assignment for pytest, unittest, Gradescope or nbgrader. `home` has the kit's copy."""

    home: Path

    def __init__(self, course: Course, id: str, home: Path) -> None:
        self.course, self.id, self.home = course, id, home.resolve()
        self.folder, self.solution = self.home / "handout", self.home / "solution"
        self.reading = load_reading(self.home)
        self.spec = self.reading.spec
        self.released = True
        self.has_solution = self.reading.has_solution
        self.stub = cache(self._stub)

    @property
    def is_nbgrader(self) -> bool:
        return self.reading.origin.kind == "nbgrader"

    def _stub(self, name: str) -> str:
        """Return the text that students start from, or an outline if the teacher has none."""
        starter = self.home / "starter" / name
        return (starter if starter.exists() else self.folder / name).read_text("utf-8")

    def outline(self, name: str) -> str:
        """Return the definitions that the tests ask for, all unwritten."""
        return self.stub(name) if is_notebook(name) else (self.folder / name).read_text("utf-8")

    def reference(self) -> dict[str, str]:
        paths = {name: self.solution / name for name in self.spec.files}
        return {name: p.read_text("utf-8") if p.exists() else "" for name, p in paths.items()}

    def reference_files(self) -> dict[str, bytes]:
        paths = files_in(self.solution)
        return {path.relative_to(self.solution).as_posix(): path.read_bytes() for path in paths}

    def notes(self) -> list[str]:
        return self.reading.notes

    def seed(self, was_used: bool = False) -> str:
        return ""  # its tests have no inputs that the kit draws

    def environment(self) -> dict[str, str]:
        # Notebooks use this to leave out their slow demonstrations.
        extra = {"NBGRADER_EXECUTION": "autograde"} if self.is_nbgrader else {}
        return super().environment() | extra

    def shared_folders(self) -> list[Path]:
        return [self.home / "large"]

    def files_for_grading(self) -> dict[str, Path]:
        inside = Path("out", self.id, FOLDER)
        paths = files_in(self.home)
        return {(inside / path.relative_to(self.home)).as_posix(): path for path in paths}


def load_reading(home: Path) -> Reading:
    try:
        return msgspec.json.decode((home / READING).read_bytes(), type=Reading)
    except msgspec.DecodeError as error:
        raise UsageError(
            f"{home / READING} is damaged ({error}). Delete {home}, and grade the tests again."
        ) from None
