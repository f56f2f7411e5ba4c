"""Reads a folder of pytest or unittest tests: copies what grading needs, and sorts its files."""

import re
from pathlib import Path, PurePosixPath

from autograder.course.existing import COMMON_NAMES, Origin, Reading
from autograder.course.names import listed
from autograder.files import decode_text
from autograder.harness.spec import Spec
from autograder.intake.programs import Program
from autograder.intake.references import References
from autograder.readers.draft import Draft, modules_in, warm_up_for, words_in
from autograder.readers.outlines import outline
from autograder.readers.project import Project
from autograder.readers.student_files import StudentFiles

GRADESCOPE_FOLDER = re.compile(r"""(?<=["' ])/autograder/(?:submission|source)\b""")
# Student code never gets such a file only because it asks for it.
SECRET_NAME = re.compile(r"(?i)solution|answer|expect|hidden|secret|private|\.(zip|ipynb)$")
DATA_NAME = re.compile(r"[\w][\w ./-]*\.[A-Za-z]\w{0,7}")
MAX_LINKS = 3000


class TestFolder:
    """What is known of the tests before pytest has looked at them."""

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
        self.of_tests = words_in(s for name in self.tests for s in project.program(name).strings)
        self.programs = [_program(path) for path in [*self.starters.values(), *self.code()]]
        self.of_work = {text for program in self.programs for text in program.strings}
        strings = self.of_tests | self.of_work | set(origin.signs.strings)
        project.add_neighbours({part for text in strings for part in text.lower().split("/")})

    def code(self) -> list[Path]:
        return [path for path in self.solution.values() if path.suffix == ".py"]

    def sources(self) -> dict[str, Path]:
        """Every file of the teacher's that the result depends on."""
        return self.project.files | {f"solution: {n}": p for n, p in self.files.solution.items()}

    def write(self, home: Path, id: str) -> Draft:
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
        tests = [self.project.program(name) for name in self.tests]
        used = modules_in(self.programs) | set(self.origin.signs.modules)
        return warm_up_for(used | {m for m in modules_in(tests) if not m.startswith("unittest")})

    def _find_versions(self, name: str, teachers: str | None, is_solution: bool) -> None:
        """The teacher's file of the student's name may be the stub, or the solution."""
        project, files = self.project, self.files
        in_place = project.files[teachers] if teachers else None
        is_stub = bool(teachers) and files.is_stub(teachers or "")
        if project.solution:
            solved = files.solution_of(name) or files.only_solution()
            self.solution[name] = solved
            if in_place and in_place.read_bytes() == solved.read_bytes():
                return
        elif in_place and is_solution and not is_stub:
            self.solution[name] = in_place
        if in_place and is_stub:
            self.starters[name] = in_place

    def _add_helpers_of_solution(self) -> None:
        """The solution's own modules and data, as a student would hand them in."""
        pending = list(self.solution.items())
        while pending:
            name, path = pending.pop()
            for file in _files_imported_by(name, path):
                beside = path.parents[name.count("/")] / file
                if not beside.is_file() or name.count("/") and not str(path).endswith(name):
                    beside = path.parent / PurePosixPath(file).name
                if file not in self.solution and beside.is_file() and beside != path:
                    self.solution[file] = beside
                    pending.append((file, beside))
        if self.project.is_solution_apart:
            data = self.files.solution.items()
            self.solution |= {name: path for name, path in data if path.suffix != ".py"}

    def _is_package_of_tests(self, name: str) -> bool:
        folder = name.removesuffix("__init__.py")
        is_students = any(used.teachers == name for used in self.files.own.values())
        is_above = any(test.startswith(folder) for test in self.tests)
        return folder != name and is_above and not is_students and name not in self.tests

    def _import_folders(self) -> list[str]:
        """The folders from which the tests' helpers are imported by their names."""
        helpers = self.files.helpers.items()
        folders = (name.removesuffix(used.name).rstrip("/") or "." for name, used in helpers)
        return list(dict.fromkeys([*folders, "."]))

    def _write_student_files(self, draft: Draft) -> None:
        texts = [self.project.text(name) for name in self.tests]
        for name, path in self.solution.items():
            is_code = path.suffix == ".py"
            draft.write(f"solution/{name}", decode_text(path.read_bytes()) if is_code else path)
        for name, path in self.starters.items():
            draft.write(f"starter/{name}", decode_text(path.read_bytes()))
        for name, used in self.files.own.items():
            known = self.solution.get(name) or self.starters.get(name)
            module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            code = decode_text(known.read_bytes()) if known else ""
            draft.write(f"handout/{name}", outline(module, code, texts))
            if any("__file__" in text for text in texts):
                places = {name, f"{self.project.top}/{name}", used.teachers or name}
                draft.reading.aliases |= dict.fromkeys(sorted(places), name)

    def _give_modules(self, draft: Draft) -> None:
        """Give student code the teacher's modules that it is meant to import."""
        project, signs = self.project, self.origin.signs
        wanted = modules_in(map(_program, self.starters.values()))
        of_solution = modules_in(map(_program, self.code()))
        helpers = {used.name for used in self.files.helpers.values()}
        of_class = set(signs.modules) if signs.count > 1 else set(signs.modules) & of_solution
        wanted |= {name for name in of_class if not SECRET_NAME.search(name)}
        wanted |= {m for m in of_solution if project.is_solution_apart or _file(m) in helpers}
        pending = sorted(wanted)
        for file in map(_file, pending):  # the list grows on the way
            is_new = file not in draft.reading.spec.files and file not in draft.reading.spec.given
            found = project.find(file, project.test_files[0]) if is_new else None
            is_their_own = PurePosixPath(file).name in signs.handed_in and file not in helpers
            if found and found not in project.test_files and not is_their_own:
                draft.write(f"handout/{file}", project.text(found))
                draft.reading.spec.given.append(file)
                pending += sorted(modules_in([project.program(found)]))
                self.of_work |= project.program(found).strings
                # Both sides must mean the same class, and the same counter.
                if file in helpers and re.search(r"(?m)^class |^\s+global ", project.text(found)):
                    draft.reading.stand_ins.append(file)

    def _write_data(self, draft: Draft) -> None:
        """Student code is given the data that it names. Tests find the rest through links."""
        project, reading = self.project, draft.reading
        of_tests, of_work = _references(self.of_tests), _references(self.of_work)
        of_class = _references(set(self.origin.signs.strings))
        links = {}
        for name, path in project.files.items():
            if path.suffix == ".py":
                continue
            draft.write(f"handout/checks/{name}", path)
            is_for_tests = of_tests.names(name) or f"*{path.suffix}" in self.of_tests
            may_ask = not SECRET_NAME.search(name) and not of_tests.spells_out(name)
            is_given = of_work.spells_out(name) or (may_ask and of_work.names(name))
            if of_class.spells_out(name) and not SECRET_NAME.search(name):
                is_given = is_given or self.origin.signs.count > 1 or not is_for_tests
            is_handed_in = name.rpartition("/")[2] in self.solution and not is_given
            for place in [] if is_handed_in else self._places_of(name):
                if is_given and not place.startswith(".."):
                    draft.give(place, path)
                elif is_for_tests:
                    links[place] = name
        reading.links = links if len(links) <= MAX_LINKS else {}
        self._give_data_of_solution(draft, of_work)
        names = {PurePosixPath(text).name for text in self.of_tests if DATA_NAME.fullmatch(text)}
        own = {path.name for path in project.files.values()}
        reading.spec.read_by_checks = sorted(n for n in names - own if not n.endswith(".py"))

    def _give_data_of_solution(self, draft: Draft, of_work: References) -> None:
        """Data that the solution reads, and that the class does not hand in, is the course's."""
        signs, reading = self.origin.signs, draft.reading
        of_class = _references(set(signs.strings))
        for name, path in self.solution.items():
            is_used = path.suffix != ".py" and of_work.spells_out(name) and of_class.names(name)
            is_new = name not in (*reading.spec.given, *reading.large_files, *reading.links)
            is_output = _references(self.of_tests).spells_out(name) or SECRET_NAME.search(name)
            if is_used and is_new and not is_output and path.name.lower() not in signs.handed_in:
                draft.give(name, path)

    def _places_of(self, name: str) -> list[str]:
        """Where code may look for a file. It was started in the tests' folder, or above it."""
        top, strings = self.project.top, self.of_tests | self.of_work | {*self.origin.signs.strings}
        if not name.startswith(f"{top}/"):
            goes_up = any(text.startswith("..") for text in strings)
            return [name, f"../{name}"] if goes_up and not name.startswith("work/") else [name]
        is_top_named = any(top in text.split("/") for text in strings)
        inner = name.removeprefix(f"{top}/")
        return [inner, name] if is_top_named else [inner]


def _program(path: Path) -> Program:
    return Program(decode_text(path.read_bytes()))


def _references(strings: set[str]) -> References:
    references = References([])
    references.add(strings)
    return references


def _file(module: str) -> str:
    return module.replace(".", "/") + ".py"


def _files_imported_by(name: str, path: Path) -> list[str]:
    """The files that a module may import, by their paths from the top of the work."""
    files = []
    for module in sorted(modules_in([_program(path)])):
        inner = module.lstrip(".")
        package = name.split("/")[: len(inner) - len(module)] if inner != module else []
        stem = "/".join([*package, *filter(None, inner.split("."))])
        files += [f"{stem}.py", f"{stem}/__init__.py"] if stem else []
    return files
