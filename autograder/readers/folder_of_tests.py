"""Reads a folder of pytest or unittest tests: copies what grading needs, and sorts its files."""

import re
from pathlib import Path, PurePosixPath

from autograder.course.existing import COMMON_NAMES, Origin, Reading
from autograder.course.names import listed
from autograder.files import decode_text
from autograder.harness.spec import Spec
from autograder.intake.references import References
from autograder.readers.draft import Draft, modules_in, read_program, warm_up_for, words_in
from autograder.readers.module_names import absolute_name, file_of, module_of, possible_files_of
from autograder.readers.outlines import outline
from autograder.readers.project import Project
from autograder.readers.student_files import StudentFiles

GRADESCOPE_FOLDER = re.compile(r"""(?<=["' ])/autograder/(?:submission|source)\b""")
# Student code never gets such a file only because it asks for it.
SECRET_NAME = re.compile(r"(?i)solution|answer|expect|hidden|secret|private|\.(zip|ipynb)$")
DATA_NAME = re.compile(r"[\w][\w ./-]*\.[A-Za-z]\w{0,7}")
MAX_LINKS = 3000


class TestFolder:
    """Sorts the files in and around a folder of tests, and writes them as an assignment."""

    def __init__(self, origin: Origin, in_place_is_solution: bool = False) -> None:
        self.origin = origin
        self.project = project = Project(origin)
        self.files = files = StudentFiles(project, origin.signs)
        self.tests = [*project.test_files, *project.conftests(), *files.helpers]
        self.tests += [name for name in project.files if self._is_package_of_tests(name)]
        self.starters: dict[str, Path] = {}
        self.solution: dict[str, Path] = {}
        for name, used in files.own.items():
            self._find_versions(name, used.teachers, in_place_is_solution)
        self._add_helpers_of_solution()
        self.test_strings = words_in(
            text for name in self.tests for text in project.program(name).strings
        )
        work = [*self.starters.values(), *self._solution_code()]
        self.programs = [read_program(path) for path in work]
        self.work_strings = {text for program in self.programs for text in program.strings}
        strings = self._all_strings()
        project.add_neighbours({part for text in strings for part in text.lower().split("/")})

    def sources(self) -> dict[str, Path]:
        """Every file of the teacher's that the result depends on."""
        solution = {f"solution: {name}": path for name, path in self.files.solution.items()}
        return self.project.files | solution

    def write(self, home: Path, id: str) -> Draft:
        """Write the assignment into `home`. Its items are added once pytest has found the tests."""
        spec = Spec(
            title=self.project.root.name if id in COMMON_NAMES else id,
            files=list(self.files.own),
            items=[],
        )
        draft = Draft(home, Reading(origin=self.origin, spec=spec))
        reading, project = draft.reading, self.project
        reading.has_solution = bool(self.solution)
        reading.test_files = project.test_files
        reading.import_folders = self._import_folders()
        for name in self.tests:
            draft.write(f"handout/checks/{name}", GRADESCOPE_FOLDER.sub(".", project.text(name)))
        self._write_student_files(draft)
        self._give_modules(draft)
        self._write_data(draft)
        for folder in (project.root, project.folder):
            if (folder / "requirements.txt").is_file():
                draft.write("handout/requirements.txt", folder / "requirements.txt")
        reading.notes.append(f"Students supply {', '.join(spec.files)}.")
        if helpers := [name for name in self.files.helpers if not name.endswith("__init__.py")]:
            reading.notes.append(f"The tests use your own {listed(helpers)}.")
        if given := spec.given + reading.large_files:
            reading.notes.append(f"Student code is given {listed(given)}.")
        return draft

    def warm_up(self) -> str:
        """Code that imports the slow libraries that the tests and the students use."""
        tests = [self.project.program(name) for name in self.tests]
        used = modules_in(self.programs) | set(self.origin.signs.modules)
        return warm_up_for(used | {m for m in modules_in(tests) if not m.startswith("unittest")})

    def _solution_code(self) -> list[Path]:
        return [path for path in self.solution.values() if path.suffix == ".py"]

    def _all_strings(self) -> set[str]:
        """The strings in the tests, the starter files, the solution and most submissions."""
        return self.test_strings | self.work_strings | set(self.origin.signs.strings)

    def _find_versions(self, name: str, teachers: str | None, is_solution: bool) -> None:
        """Record the solution and the starter file for one of the student's files.

        `teachers` is the teacher's file of the same name, which may be either of the two.
        """
        project, files = self.project, self.files
        if project.solution:
            self.solution[name] = files.solution_of(name) or files.only_solution()
        if not teachers:
            return
        in_place = project.files[teachers]
        if project.solution and in_place.read_bytes() == self.solution[name].read_bytes():
            return
        if files.is_stub(teachers):
            self.starters[name] = in_place
        elif is_solution and not project.solution:
            self.solution[name] = in_place

    def _add_helpers_of_solution(self) -> None:
        """Add the solution's own modules and data, as a student would hand them in."""
        pending = list(self.solution.items())
        while pending:
            name, path = pending.pop()
            depth = name.count("/")
            is_outside_its_package = depth > 0 and not str(path).endswith(name)
            for file in _files_imported_by(name, path):
                beside = path.parents[depth] / file
                if not beside.is_file() or is_outside_its_package:
                    if file.endswith("/__init__.py"):
                        continue  # the one beside this file belongs to another package
                    beside = path.parent / PurePosixPath(file).name
                if file not in self.solution and beside.is_file() and beside != path:
                    self.solution[file] = beside
                    pending.append((file, beside))
        if self.project.is_solution_apart:
            self._add_data_of_solution()

    def _add_data_of_solution(self) -> None:
        """Add the solution's data. Its paths start where its code does, as in `src`."""
        code = {name: path for name, path in self.solution.items() if str(path).endswith(name)}
        tops = {path.parents[name.count("/")] for name, path in code.items()}
        for name, path in self.files.solution.items():
            if path.suffix != ".py":
                inner = [path.relative_to(top) for top in sorted(tops) if path.is_relative_to(top)]
                self.solution[inner[0].as_posix() if inner else name] = path

    def _is_package_of_tests(self, name: str) -> bool:
        """Whether a file is an `__init__.py` above a test, and not yet counted among the tests."""
        if not name.endswith("__init__.py") or name in self.tests:
            return False
        if any(used.teachers == name for used in self.files.own.values()):
            return False
        folder = name.removesuffix("__init__.py")
        return any(test.startswith(folder) for test in self.tests)

    def _import_folders(self) -> list[str]:
        """The folders from which the tests' helpers are imported by their names."""
        helpers = self.files.helpers.items()
        folders = (name.removesuffix(used.name).rstrip("/") or "." for name, used in helpers)
        return list(dict.fromkeys([*folders, "."]))

    def _write_student_files(self, draft: Draft) -> None:
        """Write the solution, the starter files, and an outline of each student file."""
        texts = [self.project.text(name) for name in self.tests]
        for name, path in self.solution.items():
            is_code = path.suffix == ".py"
            draft.write(f"solution/{name}", decode_text(path.read_bytes()) if is_code else path)
        for name, path in self.starters.items():
            draft.write(f"starter/{name}", decode_text(path.read_bytes()))
        for name, used in self.files.own.items():
            known = self.solution.get(name) or self.starters.get(name)
            code = decode_text(known.read_bytes()) if known else ""
            draft.write(f"handout/{name}", outline(module_of(name), code, texts))
            if any("__file__" in text for text in texts):
                places = {name, f"{self.project.top}/{name}", used.teachers or name}
                draft.reading.aliases |= dict.fromkeys(sorted(places), name)

    def _modules_to_give(self, helpers: set[str]) -> set[str]:
        """The modules that student code is meant to import. `helpers` are the tests' own files."""
        signs = self.origin.signs
        wanted = modules_in(read_program(path) for path in self.starters.values())
        of_solution = modules_in(read_program(path) for path in self._solution_code())
        of_class = set(signs.modules)
        if signs.count <= 1:  # one student alone cannot ask for a module
            of_class &= of_solution
        wanted |= {module for module in of_class if not SECRET_NAME.search(module)}
        if self.project.is_solution_apart:
            return wanted | of_solution
        return wanted | {module for module in of_solution if file_of(module) in helpers}

    def _give_modules(self, draft: Draft) -> None:
        """Give student code the teacher's modules that it is meant to import."""
        project, spec = self.project, draft.reading.spec
        helpers = {used.name for used in self.files.helpers.values()}
        pending = sorted(self._modules_to_give(helpers))
        while pending:
            file = file_of(pending.pop(0))
            if file in spec.files or file in spec.given:
                continue
            found = project.find(file, project.test_files[0])
            if not found or found in project.test_files:
                continue
            is_handed_in = PurePosixPath(file).name.lower() in self.origin.signs.handed_in
            if is_handed_in and file not in helpers:
                continue
            draft.write(f"handout/{file}", project.text(found))
            spec.given.append(file)
            pending += sorted(modules_in([project.program(found)]))
            self.work_strings |= project.program(found).strings
            # The tests and the student's code must share its classes and global variables.
            if file in helpers and re.search(r"(?m)^class |^\s+global ", project.text(found)):
                draft.reading.stand_ins.append(file)

    def _write_data(self, draft: Draft) -> None:
        """Give student code the data that it names, and link the data that only tests use."""
        project, reading = self.project, draft.reading
        of_tests, of_work = _references(self.test_strings), _references(self.work_strings)
        of_class = _references(set(self.origin.signs.strings))
        links = {}
        for name, path in project.files.items():
            if path.suffix == ".py":
                continue
            draft.write(f"handout/checks/{name}", path)
            is_for_tests = of_tests.names(name) or f"*{path.suffix}" in self.test_strings
            is_given = of_work.spells_out(name)
            if not SECRET_NAME.search(name):
                if of_work.names(name) and not of_tests.spells_out(name):
                    is_given = True
                if of_class.spells_out(name) and (self.origin.signs.count > 1 or not is_for_tests):
                    is_given = True
            if PurePosixPath(name).name in self.solution and not is_given:
                continue  # students hand it in
            for place in self._places_of(name):
                if is_given and not place.startswith(".."):
                    draft.give(place, path)
                elif is_for_tests:
                    links[place] = name
        if len(links) <= MAX_LINKS:
            reading.links = links
        else:
            reading.notes.append(
                f"The tests may use over {MAX_LINKS:,} data files, too many to put beside each "
                "student's work. Open them by a path that starts from `__file__`."
            )
        self._give_data_of_solution(draft, of_tests, of_work, of_class)
        named = {PurePosixPath(s).name for s in self.test_strings if DATA_NAME.fullmatch(s)}
        own = {path.name for path in project.files.values()}
        reading.spec.read_by_checks = sorted(n for n in named - own if not n.endswith(".py"))

    def _give_data_of_solution(
        self, draft: Draft, of_tests: References, of_work: References, of_class: References
    ) -> None:
        """Give student code the solution's data files that the class reads but does not hand in."""
        reading = draft.reading
        for name, path in self.solution.items():
            if path.suffix == ".py" or path.name.lower() in self.origin.signs.handed_in:
                continue
            is_used = of_work.spells_out(name) and of_class.names(name)
            is_new = name not in (*reading.spec.given, *reading.large_files, *reading.links)
            is_output = of_tests.spells_out(name) or SECRET_NAME.search(name)
            if is_used and is_new and not is_output:
                draft.give(name, path)

    def _places_of(self, name: str) -> list[str]:
        """The paths at which code may look for a file, if run in the tests' folder or above it."""
        top, strings = self.project.top, self._all_strings()
        if not name.startswith(f"{top}/"):
            goes_up = any(text.startswith("..") for text in strings)
            return [name, f"../{name}"] if goes_up and not name.startswith("work/") else [name]
        is_top_named = any(top in text.split("/") for text in strings)
        inner = name.removeprefix(f"{top}/")
        return [inner, name] if is_top_named else [inner]


def _references(strings: set[str]) -> References:
    references = References([])
    references.add(strings)
    return references


def _files_imported_by(name: str, path: Path) -> list[str]:
    """The files that a module may import, by their paths from the top of the work."""
    files = []
    for module in sorted(modules_in([read_program(path)])):
        if full_name := absolute_name(module, name):
            files += possible_files_of(full_name)
    return files
