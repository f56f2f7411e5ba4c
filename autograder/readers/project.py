"""A teacher's folder of tests, with the files around it that the tests use."""

import ast
import re
from functools import cache
from pathlib import Path, PurePosixPath

from autograder.course.existing import Origin
from autograder.files import decode_text
from autograder.harness.outline import parse
from autograder.harness.spec import UsageError
from autograder.intake.programs import Program
from autograder.readers.draft import files_below

CONFTEST = "conftest.py"
TEST_NAME = re.compile(r"(?i)(^|/)(test[^/]*|[^/]*tests?)\.py$")


class Project:
    """The teacher's files, by paths from the folder above the tests, such as `tests/test_a.py`."""

    def __init__(self, origin: Origin) -> None:
        path = Path(origin.path)
        self.folder = path.parent if path.is_file() else path
        self.top = self.folder.name
        self.root = self.folder.parent
        self.solution = Path(origin.solution) if origin.solution else None
        self.skipped = {Path(other) for other in origin.not_tests}
        if self.solution and not self.folder.is_relative_to(self.solution):
            self.skipped.add(self.solution)
        inside = files_below(self.folder, self.skipped)
        self.files = {f"{self.top}/{name}": file for name, file in inside.items()}
        self.text = cache(self._text)
        self.program = cache(lambda name: Program(self.text(name)))
        self.test_files = [
            name
            for name, file in self.files.items()
            if file == path or (path.is_dir() and TEST_NAME.search(name) and self._has_tests(name))
        ]
        if not self.test_files:
            raise UsageError(
                f"{path} holds no tests. They must be pytest functions or unittest classes, in "
                "files with names like test_words.py or words_test.py."
            )
        if (self.root / CONFTEST).is_file():
            self.files[CONFTEST] = self.root / CONFTEST

    @property
    def is_solution_apart(self) -> bool:
        """Whether the solution has a folder of its own, rather than lying beside the tests."""
        return self.solution in self.skipped

    def conftests(self) -> list[str]:
        """The conftest.py files that apply to the tests."""
        folders = {
            str(folder) for name in self.test_files for folder in PurePosixPath(name).parents
        }
        names = (str(PurePosixPath(folder, CONFTEST)) for folder in sorted(folders))
        return [name for name in names if name in self.files]

    def find(self, file: str, importer: str) -> str | None:
        """Find the teacher's file that is imported as `file`, add it, and return its path."""
        beside = str(PurePosixPath(importer).parent)
        for folder in (beside, self.top, ".", f"{self.top}/src", "src"):
            name = str(PurePosixPath(folder, file))
            path = self.root / name
            if path.is_file() and not self._is_skipped(path):
                self.files.setdefault(name, path)
                return name
        return None

    def add_neighbours(self, names: set[str]) -> None:
        """Add the files and folders beside the tests' folder that have one of these names."""
        for path in sorted(self.root.iterdir()):
            if path.name.lower() not in names or path.name.startswith("."):
                continue
            if path == self.folder or path.resolve() in self.skipped:
                continue
            if path.is_file():
                self.files[path.name] = path
            elif path.is_dir() and not any(path.glob("*/.assignment")):
                inside = files_below(path, self.skipped)
                self.files |= {f"{path.name}/{name}": file for name, file in inside.items()}

    def _is_skipped(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(folder) for folder in self.skipped)

    def _text(self, name: str) -> str:
        return decode_text(self.files[name].read_bytes())

    def _has_tests(self, name: str) -> bool:
        text = self.text(name)
        has_a_test = re.search(r"(?m)^\s*(async\s+)?def\s+test", text)
        classes = [node for node in parse(text) if isinstance(node, ast.ClassDef)]
        return bool(has_a_test) or any("Test" in node.name and node.bases for node in classes)
