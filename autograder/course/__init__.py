"""Where a course keeps its assignments, solutions, data and secret seed."""

import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from autograder.harness.notebook import is_notebook, notebook_text
from autograder.harness.spec import Handout, UsageError, dataset_folder

KIT = Path(__file__).resolve().parents[1]
BUNDLED = KIT / "bundled"  # where a wheel keeps the course that `init` copies
TEST_PATTERNS = ("*test*.py", "tests/*.py", "*.ipynb")
NBGRADER_CONFIG = "nbgrader_config.py"
SEED_NOTICE = ".seed-made"  # left by `init`, so that a lost seed is noticed


@dataclass(frozen=True)
class Course:
    """The folder of a course."""

    root: Path
    named: str = ""  # the id of the assignment in use, which may not have been graded here yet

    @classmethod
    def find(cls, start: Path) -> "Course":
        """Return the course at or above `start`, or else the clone that the kit runs from."""
        if course := cls.around(start):
            return course
        if _is_kit_course(KIT.parent):
            return cls(KIT.parent)
        raise UsageError(
            f"{start.resolve()} is not inside a course. Start one with `autograder init DIR`, or "
            "grade tests that you have with `autograder grade TESTS SUBMISSIONS`."
        )

    @classmethod
    def around(cls, start: Path) -> "Course | None":
        """Return the kit's or nbgrader's course at or above `start`, or a folder with grades."""
        start = start.resolve()
        if cls(start).existing_ids() or is_nbgrader_course(start):
            return cls(start)
        for folder in (start, *start.parents):
            if _is_kit_course(folder) or (folder / NBGRADER_CONFIG).is_file():
                return cls(folder)
        return None

    def ids(self) -> list[str]:
        return sorted({*self.own_ids(), *self.existing_ids()})

    def may_have(self, id: str) -> bool:
        """Return whether this is the id of an assignment, or of tests that are not yet graded."""
        if id == self.named or id in self.ids():
            return True
        return _has_tests(self.root / id) or _has_tests(self.root / "source" / id)

    def own_ids(self) -> list[str]:
        """Return the ids of the assignments in the kit's own format."""
        return sorted(p.parent.name for p in self.root.glob("assignments/*/assignment.toml"))

    def existing_ids(self) -> list[str]:
        """Return the ids of the graded assignments that were written for another tool."""
        return sorted(p.parents[1].name for p in self.root.glob("out/*/assignment/reading.json"))

    def assignment(self, id: str, home: Path | None = None) -> "Assignment":
        """Return the assignment with this id.

        `home` has the kit's copy of an assignment for another tool, if that is not under `out/`.
        """
        if not home and id in self.own_ids():
            return Assignment(self, id)
        if not home and id not in self.ids():
            raise UsageError(f"There is no assignment {id!r}. Choose from: {', '.join(self.ids())}")
        from autograder.course.existing import FOLDER, ExistingAssignment

        return ExistingAssignment(self, id, home or self.root / "out" / id / FOLDER)

    def has_dataset(self, name: str) -> bool:
        """Return whether `datasets/` describes this name. Other data is the teacher's own."""
        folder = self.root / "datasets" / name
        return (folder / "dataset.toml").exists() or (folder / "sample").exists()

    def secrets(self) -> list[Path]:
        """Return the paths that student code must not read, even inside a library's folder."""
        names = ("solutions", "data", "datasets", "course.seed", "out", ".git")
        return [BUNDLED, *(self.root / name for name in names)]

    def seed(self, was_used: bool = False) -> str:
        """Return the secret from which hidden checks draw their inputs.

        It is made on first use. A lost one is not replaced, because grades would change.
        """
        path = self.root / "course.seed"
        advice = (
            "Restore it from a backup or from another member of staff. To start again, write "
            "any long random text into it: everyone is then graded again on other hidden inputs."
        )
        if not path.exists():
            made_before = (self.root / SEED_NOTICE).exists()
            if was_used or made_before or any(self.root.glob("out/*/results/*.json")):
                raise UsageError(f"{path} is missing. {advice}")
            with suppress(FileExistsError), path.open("x") as file:
                file.write(secrets.token_hex(16) + "\n")
        seed = path.read_text().strip()
        if not seed.strip("\ufeff\0"):
            raise UsageError(f"{path} is empty. {advice}")
        return seed


class Assignment(Handout):
    """A handout together with what only staff have: the solution, hidden checks and data."""

    def __init__(self, course: Course, id: str) -> None:
        super().__init__(course.root / "assignments" / id)
        self.course = course
        self.id = id
        self.home: Path | None = None  # set if it was written for another tool
        self.solution = course.root / "solutions" / id
        self.has_solution = True
        self.stub = cache(self._stub)

    def _stub(self, name: str) -> str:
        text = (self.folder / name).read_text("utf-8")
        return notebook_text(text) if is_notebook(name) else text

    def reference(self) -> dict[str, str]:
        """Return the reference solution with its solution markers, by file name."""
        return {name: self.solution_of(name) for name in self.spec.files}

    def solution_of(self, name: str) -> str:
        return (self.solution / name.replace(".ipynb", ".py")).read_text("utf-8")

    def reference_files(self) -> dict[str, bytes]:
        """Return the reference as the files that a student would hand in."""
        return {name: text.encode() for name, text in self.reference().items()}

    def notes(self) -> list[str]:
        """Return notes for the teacher on how the assignment was understood."""
        return []

    def seed(self, was_used: bool = False) -> str:
        return self.course.seed(was_used)

    def link_data_everywhere(self) -> None:
        """Link the data into the folders of the stubs and the reference, so that both can run."""
        self.link_data(self.folder)
        self.link_data(self.solution)

    def datasets(self) -> dict[str, bool]:
        """Return, for each data set in use, whether the real data is here."""
        names = sorted({path.partition("/")[0] for path in self.spec.data.values()})
        known = (name for name in names if self.course.has_dataset(name))
        return {name: (self.course.root / "data" / name).is_dir() for name in known}

    def own_data(self) -> dict[str, Path]:
        """Return the data that comes from no data set, by its name in the handout."""
        datasets = self.datasets()
        return {
            name: self.path(name)
            for name, path in self.spec.data.items()
            if path.partition("/")[0] not in datasets
        }

    def own_data_files(self) -> list[Path]:
        paths = self.own_data().values()
        return [path for path in paths if path.is_file()] + files_in(*paths)

    def samples(self) -> list[str]:
        """Return the data sets of which only the synthetic sample is here."""
        return [name for name, real in self.datasets().items() if not real]

    def files_for_grading(self) -> dict[str, Path]:
        """Return the files that another machine needs for grading, by path within the course."""
        root = self.course.root
        folders = [self.folder, self.solution, *(dataset_folder(root, n) for n in self.datasets())]
        paths = files_in(*folders) + self.own_data_files()
        return {path.relative_to(root).as_posix(): path for path in paths}


def is_nbgrader_course(folder: Path) -> bool:
    return (folder / NBGRADER_CONFIG).is_file() or any(folder.glob("source/*/*.ipynb"))


def _is_kit_course(folder: Path) -> bool:
    return (folder / "assignments").is_dir() and (folder / "solutions").is_dir()


def _has_tests(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in TEST_PATTERNS)


def files_in(*folders: Path) -> list[Path]:
    """Return all the files under these folders, without links and compiled Python."""
    return [path for folder in folders if folder.is_dir() for path in _files_below(folder)]


def _files_below(folder: Path) -> Iterator[Path]:
    # A data set may have tens of thousands of files. `rglob` would ask the disk about each.
    with os.scandir(folder) as entries:
        in_order = sorted(entries, key=lambda entry: entry.name)
    for entry in in_order:
        if entry.is_dir(follow_symlinks=False):
            yield from _files_below(folder / entry.name)
        elif entry.is_file(follow_symlinks=False) and not entry.name.endswith(".pyc"):
            yield folder / entry.name
