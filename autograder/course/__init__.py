"""Where a course keeps its assignments, solutions, data and secret seed."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from autograder.harness.notebook import is_notebook, notebook_text
from autograder.harness.spec import Handout, UsageError, dataset_folder

KIT = Path(__file__).resolve().parents[1]
BUNDLED = KIT / "bundled"  # where a wheel keeps the course that `init` copies
TESTS = ("*test*.py", "tests/*.py", "*.ipynb")
NBGRADER_CONFIG = "nbgrader_config.py"
SEED_NOTICE = ".seed-made"  # left by `init`, so that a lost seed is noticed


@dataclass(frozen=True)
class Course:
    root: Path
    named: str = ""  # the id of the assignment in use, which may not have been graded here yet

    @classmethod
    def find(cls, start: Path) -> "Course":
        """The course at or above `start`, or else the checkout that the kit runs from."""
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
        """The kit's or nbgrader's course at or above `start`, or a folder that has grades."""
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
        """Whether this is the id of an assignment, or of tests that are still to be graded."""
        folders = (self.root / id, self.root / "source" / id)
        is_folder = any(any(folder.glob(code)) for folder in folders for code in TESTS)
        return id == self.named or id in self.ids() or is_folder

    def own_ids(self) -> list[str]:
        """Those of the assignments in the kit's own format."""
        return sorted(p.parent.name for p in self.root.glob("assignments/*/assignment.toml"))

    def existing_ids(self) -> list[str]:
        """Those of the assignments that were written for another tool, and have been graded."""
        return sorted(p.parents[1].name for p in self.root.glob("out/*/assignment/reading.json"))

    def assignment(self, id: str, home: Path | None = None) -> "Assignment":
        """`home` is where an assignment for another tool has been read to, if not to `out/`."""
        if not home and id in self.own_ids():
            return Assignment(self, id)
        if not home and id not in self.ids():
            raise UsageError(f"There is no assignment {id!r}. Choose from: {', '.join(self.ids())}")
        from autograder.course.existing import FOLDER, ExistingAssignment

        return ExistingAssignment(self, id, home or self.root / "out" / id / FOLDER)

    def has_dataset(self, name: str) -> bool:
        """Whether `datasets/` describes it. Any other data is the teacher's own."""
        folder = self.root / "datasets" / name
        return (folder / "dataset.toml").exists() or (folder / "sample").exists()

    def secrets(self) -> list[Path]:
        """What student code must not read, even if it lies among the libraries."""
        names = ("solutions", "data", "datasets", "course.seed", "out", ".git")
        return [BUNDLED, *(self.root / name for name in names)]

    def seed(self, was_used: bool = False) -> str:
        """The secret from which hidden checks draw their inputs.

        It is made on first use. A lost one is not replaced, because grades would change.
        """
        path = self.root / "course.seed"
        advice = (
            "Restore it from a backup or from another member of staff. To start afresh, write "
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
    """A handout together with its staff-only half."""

    def __init__(self, course: Course, id: str) -> None:
        super().__init__(course.root / "assignments" / id)
        self.course = course
        self.id = id
        self.home: Path | None = None  # set if it was written for another tool
        self.solution = course.root / "solutions" / id
        self.stub = cache(self._stub)

    def _stub(self, name: str) -> str:
        text = (self.folder / name).read_text("utf-8")
        return notebook_text(text) if is_notebook(name) else text

    def reference(self) -> dict[str, str]:
        """The marked reference solution, by file name."""
        return {name: self.solution_of(name) for name in self.spec.files}

    def solution_of(self, name: str) -> str:
        return (self.solution / name.replace(".ipynb", ".py")).read_text("utf-8")

    def reference_files(self) -> dict[str, bytes]:
        """The reference, as a student would hand it in."""
        return {name: text.encode() for name, text in self.reference().items()}

    def notes(self) -> list[str]:
        """What to tell the teacher about how the assignment was understood."""
        return []

    def seed(self, was_used: bool = False) -> str:
        return self.course.seed(was_used)

    def link_data_everywhere(self) -> None:
        """Let the stubs and the reference be run where they lie."""
        self.link_data(self.folder)
        self.link_data(self.solution)

    def datasets(self) -> dict[str, bool]:
        """For each data set in use, whether it is the real one."""
        names = sorted({path.partition("/")[0] for path in self.spec.data.values()})
        known = (name for name in names if self.course.has_dataset(name))
        return {name: (self.course.root / "data" / name).is_dir() for name in known}

    def own_data(self) -> dict[str, Path]:
        """The files and folders that come from no data set, by their names in the handout."""
        known = self.datasets()
        own = (name for name, path in self.spec.data.items() if path.partition("/")[0] not in known)
        return {name: self.path(name) for name in own}

    def own_data_files(self) -> list[Path]:
        paths = self.own_data().values()
        return [path for path in paths if path.is_file()] + files_in(*paths)

    def samples(self) -> list[str]:
        """The data sets for which only the synthetic sample is here."""
        return [name for name, real in self.datasets().items() if not real]

    def files_for_grading(self) -> dict[str, Path]:
        """The files that grading it elsewhere takes, by their paths within the course."""
        root = self.course.root
        folders = [self.folder, self.solution, *(dataset_folder(root, n) for n in self.datasets())]
        paths = files_in(*folders) + self.own_data_files()
        return {path.relative_to(root).as_posix(): path for path in paths}


def is_nbgrader_course(folder: Path) -> bool:
    return (folder / NBGRADER_CONFIG).is_file() or any(folder.glob("source/*/*.ipynb"))


def _is_kit_course(folder: Path) -> bool:
    return (folder / "assignments").is_dir() and (folder / "solutions").is_dir()


def files_in(*folders: Path) -> list[Path]:
    paths = (path for folder in folders for path in sorted(folder.rglob("*")))
    return [p for p in paths if p.is_file() and not p.is_symlink() and p.suffix != ".pyc"]
