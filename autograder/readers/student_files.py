"""Works out which of the modules and scripts that some tests use are the student's."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from autograder.course.existing import ClassSigns
from autograder.course.libraries import is_library
from autograder.files import decode_text
from autograder.harness.spec import UsageError
from autograder.intake.names import ends_with
from autograder.intake.programs import Import, Program
from autograder.readers.draft import files_below, words_in
from autograder.readers.module_names import absolute_name, module_of
from autograder.readers.project import CONFTEST, TEST_NAME, Project

LOADED_BY_NAME = re.compile(
    r"""(?:import_module|__import__|importorskip|run_module)\(\s*["']([\w.]+)["']"""
    r"""|["' ]-m["',\s]+([\w.]+)"""
)
SCRIPT = re.compile(r"[\w-]+\.py")
HELPER_NAME = re.compile(r"(?i)test|helper|util|common|fixture|data|expected|check|grad(er|ing)")
TEST_LIBRARIES = {"pytest", "unittest", "gradescope_utils"}


@dataclass
class Used:
    """A Python file that the tests use."""

    name: str  # as a student would hand it in
    teachers: str | None  # the teacher's file of that name in the project, if there is one
    is_script: bool = False


class StudentFiles:
    """Sorts the files that tests use into the student's (`own`) and the teacher's (`helpers`)."""

    def __init__(self, project: Project, signs: ClassSigns) -> None:
        self.project = project
        self.signs = signs
        self.solution = _solution_files(project)
        self.own: dict[str, Used] = {}
        self.helpers: dict[str, Used] = {}  # by their paths in the project
        self.unknown: dict[str, Used] = {}  # nobody has these, so they may be missing libraries
        self.namesakes: dict[str, Used] = {}  # libraries whose names the class uses too
        self._follow([*project.test_files, *project.conftests()])
        self._guess_missing_files()

    def solution_of(self, name: str) -> Path | None:
        """The file of the solution that stands for one of the student's."""
        endings = [name]
        if not name.endswith("__init__.py"):  # every package has one, so the folder must match
            endings.append(name.rpartition("/")[2])
        for ending in endings:
            if found := [path for path in self.solution if f"/{path}".endswith(f"/{ending}")]:
                return self.solution[min(found, key=len)]
        return None

    def only_solution(self) -> Path:
        """The solution's only Python file, which may have another name, such as `example.py`."""
        code = [name for name in self.solution if name.endswith(".py")]
        code = [name for name in code if not TEST_NAME.search(name) and name != CONFTEST]
        if len(code) != 1 or len(self.own) != 1:
            missing = ", ".join(name for name in self.own if not self.solution_of(name))
            raise UsageError(
                f"The tests use {missing}, which is not in {self.project.solution}. Put the "
                "solution there under that name, or give --solution its one file."
            )
        return self.solution[code[0]]

    def is_stub(self, file: str) -> bool:
        """Whether a file of the teacher's is mostly unwritten."""
        program, nothing = self.project.program(file), Program("")
        functions = [name for name in program.bodies if f"def {name}(" in self.project.text(file)]
        unwritten = [function for function in functions if not program.writing(function, nothing)]
        if not functions:
            return not any(line.does_work for line in program.lines)
        return 2 * len(unwritten) >= len(functions)

    def _follow(self, pending: list[str]) -> None:
        """Sort each file that the pending files use, directly or through the teacher's helpers."""
        seen = set(pending)
        while pending:
            for used in self._used_by(pending.pop(0)):
                if used.teachers in seen and used.name not in self.own:
                    continue
                if used.name in self.own or self._is_students(used):
                    self.own.setdefault(used.name, used)
                elif used.teachers:
                    self.helpers[used.teachers] = used
                    seen.add(used.teachers)
                    pending.append(used.teachers)
                elif used.is_script or not is_library(module_of(used.name)):
                    self.unknown[used.name] = used
                elif used.name.lower() in self.signs.handed_in:
                    self.namesakes[used.name] = used

    def _used_by(self, importer: str) -> list[Used]:
        """The modules that a file imports, and the scripts that it names."""
        program = self.project.program(importer)
        imports = list(program.imports)
        for in_call, in_command in LOADED_BY_NAME.findall(self.project.text(importer)):
            imports.append(Import(in_call or in_command))
        found = []
        for module, names in imports:
            if full_name := absolute_name(module, importer):
                found += self._modules(full_name, names, importer)
        for word in sorted(words_in(program.strings)):
            name = word.rpartition("/")[2]
            if not _may_be_script(name):
                continue
            if not any(ends_with(used.name, name) for used in [*found, *self.own.values()]):
                found.append(Used(name, self.project.find(name, importer), is_script=True))
        return found

    def _modules(self, module: str, names: tuple[str, ...], importer: str) -> list[Used]:
        """The files that one import may load."""
        path = module.replace(".", "/")
        plain = self._used(f"{path}.py", importer)
        if self._is_known(plain):
            return [plain]
        inner = [self._used(f"{path}/{name}.py", importer) for name in names if name != "*"]
        inner = [] if is_library(module) else [used for used in inner if self._is_known(used)]
        package = self._used(f"{path}/__init__.py", importer)
        if names and len(inner) == len(names):
            return inner
        has_package = package.teachers or any(ends_with(p, package.name) for p in self.solution)
        if not (has_package or inner):
            return [plain]
        is_empty_package = package.teachers and not self.project.program(package.teachers).lines
        if is_empty_package and names:  # so each name must be a module in it
            return [self._used(f"{path}/{name}.py", importer) for name in names]
        return [package, *inner]

    def _is_known(self, used: Used) -> bool:
        """Whether the teacher, the solution or the class has such a file."""
        is_handed_in = used.name.rpartition("/")[2].lower() in self.signs.handed_in
        return bool(used.teachers or self.solution_of(used.name) or is_handed_in)

    def _used(self, name: str, importer: str) -> Used:
        return Used(name, self.project.find(name, importer))

    def _is_students(self, used: Used) -> bool:
        """Whether students supply a file. The strongest evidence is looked at first."""
        project, file = self.project, used.name.rpartition("/")[2]
        solved = self.solution_of(used.name)
        is_handed_in = file.lower() in self.signs.handed_in and file != "__init__.py"
        if not used.teachers:
            if used.is_script and not solved:
                return is_handed_in
            if "/" in used.name and is_library(module_of(used.name)):
                return any(ends_with(path, used.name) for path in self.solution)
            return bool(solved) or (is_handed_in and self._may_hide_library(used))
        if self._is_part_of_tests(used.teachers):
            return False
        if solved and decode_text(solved.read_bytes()) != project.text(used.teachers):
            return True
        if file == "__init__.py":
            has_code = bool(project.program(used.teachers).lines)
            return has_code and not used.teachers.startswith(f"{project.top}/__init__")
        if self._has_tests_named_after(used) or self.is_stub(used.teachers):
            return True
        if HELPER_NAME.search(file):
            return False
        is_outside = not used.teachers.startswith(f"{project.top}/")
        return is_handed_in or used.is_script or (is_outside and not self.signs.count)

    def _may_hide_library(self, used: Used) -> bool:
        """Whether a student's file may be used although a library could have the same name.

        A student's `random.py` must not replace the library, unless the tests are about it.
        """
        return not is_library(module_of(used.name)) or self._has_tests_named_after(used)

    def _has_tests_named_after(self, used: Used) -> bool:
        stem = PurePosixPath(used.name).stem.lower()
        stems = {PurePosixPath(name).stem.lower() for name in self.project.test_files}
        return not stems.isdisjoint({f"test_{stem}", f"{stem}_test", f"{stem}_tests"})

    def _is_part_of_tests(self, name: str) -> bool:
        modules = {module.partition(".")[0] for module, _ in self.project.program(name).imports}
        return name in self.project.test_files or not TEST_LIBRARIES.isdisjoint(modules)

    def _guess_missing_files(self) -> None:
        """Choose the student's files where the solution and the submissions do not show them."""
        has_evidence = self.project.solution or self.signs.count
        if not self.own or not has_evidence:
            self.own |= {name: used for name, used in self.unknown.items() if not used.is_script}
        if not self.own:
            self.own |= self.unknown or self.namesakes
        if not self.own:
            for name, used in list(self.helpers.items()):
                if self.project.program(name).bodies and not self._is_part_of_tests(name):
                    self.own[used.name] = self.helpers.pop(name)
        if not self.own:
            raise UsageError(
                f"The tests in {self.project.folder} import no module and start no script that "
                "a student could supply. Name the folder of a solution with --solution."
            )


def _solution_files(project: Project) -> dict[str, Path]:
    solution = project.solution
    if solution is None:
        return {}
    if not solution.exists():
        raise UsageError(f"{solution} does not exist. Give --solution the folder of a solution.")
    if solution.is_file():
        return {solution.name: solution}
    return files_below(solution, project.skipped - {solution})


def _may_be_script(name: str) -> bool:
    """Whether a word in a test may be the file name of a student's script."""
    if name in (CONFTEST, "__init__.py") or TEST_NAME.search(name):
        return False
    return bool(SCRIPT.fullmatch(name))
