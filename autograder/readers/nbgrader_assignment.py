"""Reads one assignment of an nbgrader course: its notebooks, and the files that come with them."""

import json
import re
import shutil
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import msgspec

from autograder.course import NBGRADER_CONFIG
from autograder.course.existing import Origin, Reading
from autograder.course.libraries import is_library
from autograder.course.names import listed
from autograder.files import decode_text
from autograder.harness.notebook import is_notebook, written_modules
from autograder.harness.spec import Spec, UsageError
from autograder.intake import nbgrader_cells
from autograder.intake.programs import Program
from autograder.intake.references import References
from autograder.judge.existing.cell_names import SourceCell
from autograder.judge.existing.cells import CELLS_FILE, TEST_CODE, TEST_FILE
from autograder.readers.draft import Draft, files_below, modules_in, warm_up_for
from autograder.readers.nbgrader_course import IGNORED, Forms, NbgraderCourse
from autograder.readers.nbgrader_items import add_items, source_cells
from autograder.readers.outlines import outline

UNWRITTEN = "raise NotImplementedError"
AUTOTESTS = "autotests.yml"
GRADEBOOK_FOLDER = "gradebook"  # the notebooks from which nbgrader's database is filled


class NbgraderAssignment:
    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.source = Path(origin.path)
        self.course = NbgraderCourse(Path(origin.course or origin.path))
        self.files = files_below(self.source)
        notebooks = [name for name in self.files if is_notebook(name) and "/" not in name]
        self.notebooks = self._graded([name for name in notebooks if not self._is_ignored(name)])
        self.imported: set[str] = set()

    def sources(self) -> dict[str, Path]:
        """Every file of the teacher's that the result depends on."""
        ends = [self.course.setting("IncludeHeaderFooter", end, "") for end in ("header", "footer")]
        paths = [self.course.root / name for name in (NBGRADER_CONFIG, AUTOTESTS, *ends)]
        return self.files | {f"course: {path.name}": path for path in paths if path.is_file()}

    def write(self, home: Path, id: str) -> Draft:
        spec = Spec(title=id, files=list(self.notebooks), items=[])
        draft = Draft(home, Reading(origin=self.origin, spec=spec))
        with (
            tempfile.TemporaryDirectory() as scratch
        ):  # AUTOTEST runs the solution, which may write
            if any(b"AUTOTEST" in self.files[name].read_bytes() for name in self.notebooks):
                shutil.copytree(self.source, scratch, dirs_exist_ok=True)
            forms = {n: self.course.forms(self.files[n], Path(scratch)) for n in self.notebooks}
        cells = {name: source_cells(each, self.course) for name, each in forms.items()}
        for name in self.notebooks:
            self._write_notebook(draft, name, forms[name])
            add_items(draft, name, forms[name], cells[name], self.course)
        draft.write(f"handout/checks/{CELLS_FILE}", msgspec.json.encode(cells).decode())
        answers = [cell for each in cells.values() for cell in each if cell.role == "answer"]
        draft.reading.has_solution = not all(UNWRITTEN in cell.code for cell in answers)
        checks = [test.check for test in draft.reading.tests.values()]
        draft.write(f"handout/checks/{TEST_FILE}", TEST_CODE.format(checks=checks))
        draft.reading.test_files, draft.reading.import_folders = [TEST_FILE], ["."]
        self._write_other_files(draft, [cell for each in cells.values() for cell in each])
        draft.reading.notes.append(f"Students supply {', '.join(spec.files)}.")
        if private := sorted(draft.reading.links) + self.private_modules:
            draft.reading.notes.append(f"Only the tests can read {listed(private)}.")
        return draft

    def warm_up(self) -> str:
        return warm_up_for(self.imported)

    def _graded(self, names: list[str]) -> list[str]:
        """The notebooks with graded cells. A released copy of one of them is left out."""
        texts = {name: self.files[name].read_text("utf-8-sig", "replace") for name in names}
        found: dict[frozenset[str], str] = {}
        for name in sorted(names, key=lambda name: texts[name].count(UNWRITTEN)):
            roles = map(nbgrader_cells.role, nbgrader_cells.cells_of(texts[name]))
            graded = [role for role in roles if role.get("grade") or role.get("task")]
            ids = frozenset(str(role.get("grade_id")) for role in graded)
            is_copy = ids in found and texts[name].count(UNWRITTEN) > texts[found[ids]].count(
                UNWRITTEN
            )
            if is_copy or (not ids and nbgrader_cells.cells_of(texts[name])):
                names = [other for other in names if other != name]
            found.setdefault(ids, name)
        if not names:
            raise UsageError(f"No notebook in {self.source} has a cell that nbgrader grades.")
        return names

    def _is_ignored(self, name: str) -> bool:
        patterns = self.course.setting("CourseDirectory", "ignore", IGNORED)
        return any(fnmatch(part, pattern) for part in name.split("/") for pattern in patterns)

    def _write_notebook(self, draft: Draft, name: str, forms: Forms) -> None:
        draft.write(f"handout/{name}", json.dumps(forms.released))
        draft.write(f"{GRADEBOOK_FOLDER}/{name}", json.dumps(forms.for_gradebook))
        released = forms.released.cells
        # The solution is what a student would hand in, so it holds no hidden test.
        pairs = zip(released, forms.solved.cells, strict=True)
        solved = [own if nbgrader_cells.is_test(own) else right for own, right in pairs]
        for folder, own in (("starter", released), ("solution", solved)):
            joined = nbgrader_cells.joined(released, own)
            draft.write(f"{folder}/{name}", nbgrader_cells.as_text(joined))

    def _write_other_files(self, draft: Draft, cells: list[SourceCell]) -> None:
        """nbgrader releases every file. Here, what only hidden tests use stays with the tests."""
        shown = self._with_modules([Program(cell.visible_code) for cell in cells])
        whole = self._with_modules([Program(cell.code) for cell in cells])
        self.imported = modules_in(whole)
        own = self._student_files(draft, cells)
        by_all, by_tests = References(shown), References(whole)
        self.private_modules = []
        for name, path in self.files.items():
            if name in own or (is_notebook(name) and "/" not in name) or name == AUTOTESTS:
                continue
            draft.write(f"handout/checks/{name}", path)
            if name.endswith(".py"):
                is_hidden = _module(name) in self.imported - modules_in(shown)
                is_named = _module(name) in modules_in(shown) or by_all.spells_out(name)
            else:
                is_hidden = by_tests.spells_out(name) or (
                    by_tests.names(name) and not by_all.names(name)
                )
                is_named = by_all.spells_out(name)
            if is_named or not (is_hidden or self._is_ignored(name) or _is_solution(name)):
                draft.give(name, path)
            elif name.endswith(".py"):
                self.private_modules.append(name)
            elif is_hidden:
                draft.reading.links[name] = name

    def _student_files(self, draft: Draft, cells: list[SourceCell]) -> list[str]:
        """The files that students hand in beside the notebooks. nbgrader overwrites all others."""
        settings = self.course.setting("Autograde", "exclude_overwriting", {})
        kept = [Path(name).as_posix() for name in settings.get(self.source.name, [])]
        programs = [Program(cell.code) for cell in cells]
        made = written_modules({"a.ipynb": "\n".join(cell.code for cell in cells).encode()})
        tops = {module for program in programs for module, _ in program.imports}
        missing = [m for m in tops if m.isidentifier() and not is_library(m)]
        missing = [
            m for m in missing if not any(n.startswith((f"{m}.py", f"{m}/")) for n in self.files)
        ]
        handed_in = [f"{m}.py" for m in missing if f"{m}.py".lower() in self.origin.signs.handed_in]
        modules = sorted(
            {name for name in kept if name.endswith(".py")} | set(handed_in) - set(made)
        )
        tests = [cell.code for cell in cells]
        for name in modules:
            solution = decode_text(self.files[name].read_bytes()) if name in self.files else ""
            draft.write(f"handout/{name}", outline(_module(name), solution, tests))
            draft.write(f"solution/{name}", solution)
        for name in kept:
            if name in self.files and name not in modules:
                draft.write(f"solution/{name}", self.files[name])
        draft.reading.spec.files += modules
        draft.reading.spec.read_by_checks = [name for name in kept if name not in modules]
        draft.reading.written_modules = sorted(made)
        return [*kept, *modules, *made]

    def _with_modules(self, programs: list[Program]) -> list[Program]:
        """Add the teacher's modules that these programs import."""
        programs, seen = list(programs), set[str]()
        for program in programs:  # the list grows on the way
            for module in modules_in([program]):
                stem = module.replace(".", "/")
                for name in {f"{stem}.py", f"{stem}/__init__.py"} & self.files.keys() - seen:
                    seen.add(name)
                    programs.append(Program(decode_text(self.files[name].read_bytes())))
        return programs


def _module(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _is_solution(name: str) -> bool:
    return bool(re.search(r"(?i)solution|hidden", name))
