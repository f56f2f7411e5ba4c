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
from autograder.readers.draft import Draft, files_below, modules_in, read_program, warm_up_for
from autograder.readers.module_names import module_of, possible_files_of
from autograder.readers.nbgrader_course import IGNORED, Forms, NbgraderCourse
from autograder.readers.nbgrader_items import add_items, source_cells
from autograder.readers.outlines import outline

UNWRITTEN = "raise NotImplementedError"
AUTOTESTS = "autotests.yml"
GRADEBOOK_FOLDER = "gradebook"  # the notebooks from which nbgrader's database is filled


class NbgraderAssignment:
    """Writes one folder of nbgrader's `source/` as an assignment."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.source = Path(origin.path)
        self.course = NbgraderCourse(Path(origin.course or origin.path))
        self.files = files_below(self.source)
        notebooks = [name for name in self.files if is_notebook(name) and "/" not in name]
        self.notebooks = self._graded([name for name in notebooks if not self._is_ignored(name)])
        self.imported: set[str] = set()
        self.private_modules: list[str] = []  # only the tests may import these

    def sources(self) -> dict[str, Path]:
        """Every file of the teacher's that the result depends on."""
        ends = [self.course.setting("IncludeHeaderFooter", end, "") for end in ("header", "footer")]
        paths = [self.course.root / name for name in (NBGRADER_CONFIG, AUTOTESTS, *ends)]
        return self.files | {f"course: {path.name}": path for path in paths if path.is_file()}

    def write(self, home: Path, id: str) -> Draft:
        """Write the assignment, with its items, into `home`."""
        spec = Spec(title=id, files=list(self.notebooks), items=[])
        draft = Draft(home, Reading(origin=self.origin, spec=spec))
        # AUTOTEST runs the solution, which may write files, so it runs in a copy of the folder.
        with tempfile.TemporaryDirectory() as scratch:
            if any(b"AUTOTEST" in self.files[name].read_bytes() for name in self.notebooks):
                shutil.copytree(self.source, scratch, dirs_exist_ok=True)
            forms = {n: self.course.forms(self.files[n], Path(scratch)) for n in self.notebooks}
        cells = {name: source_cells(each, self.course) for name, each in forms.items()}
        for name in self.notebooks:
            self._write_notebook(draft, name, forms[name])
            add_items(draft, name, forms[name], cells[name])
        draft.write(f"handout/checks/{CELLS_FILE}", msgspec.json.encode(cells).decode())
        all_cells = [cell for each in cells.values() for cell in each]
        answers = [cell for cell in all_cells if cell.role == "answer"]
        draft.reading.has_solution = not all(UNWRITTEN in cell.code for cell in answers)
        checks = [test.check for test in draft.reading.tests.values()]
        draft.write(f"handout/checks/{TEST_FILE}", TEST_CODE.format(checks=checks))
        draft.reading.test_files, draft.reading.import_folders = [TEST_FILE], ["."]
        self._write_other_files(draft, all_cells)
        draft.reading.notes.append(f"Students supply {', '.join(spec.files)}.")
        if private := sorted(draft.reading.links) + self.private_modules:
            draft.reading.notes.append(f"Only the tests can read {listed(private)}.")
        return draft

    def warm_up(self) -> str:
        """Code that imports the slow libraries that the notebooks use."""
        return warm_up_for(self.imported)

    def _graded(self, names: list[str]) -> list[str]:
        """The notebooks with graded cells. A released copy of one of them is left out."""
        texts = {name: self.files[name].read_text("utf-8-sig", "replace") for name in names}
        stubs = {name: text.count(UNWRITTEN) for name, text in texts.items()}
        originals: dict[frozenset[str], str] = {}  # by the ids of their graded cells
        left_out = set()
        for name in sorted(names, key=lambda name: stubs[name]):
            cells = nbgrader_cells.cells_of(texts[name])
            roles = [nbgrader_cells.role(cell) for cell in cells]
            graded = [role for role in roles if role.get("grade") or role.get("task")]
            ids = frozenset(str(role.get("grade_id")) for role in graded)
            original = originals.setdefault(ids, name)
            is_copy = stubs[name] > stubs[original]
            if is_copy or (cells and not graded):
                left_out.add(name)
        kept = [name for name in names if name not in left_out]
        if not kept:
            raise UsageError(
                f"No notebook in {self.source} has a cell that nbgrader grades. "
                "Mark the test cells with nbgrader's Create Assignment toolbar."
            )
        return kept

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
        """Give student code the files beside the notebooks, except those for hidden tests only."""
        shown = self._with_modules([Program(cell.visible_code) for cell in cells])
        whole = self._with_modules([Program(cell.code) for cell in cells])
        self.imported = modules_in(whole)
        imported_visibly = modules_in(shown)
        own = self._student_files(draft, cells)
        by_visible, by_any = References(shown), References(whole)
        self.private_modules = []
        for name, path in self.files.items():
            if name in own or (is_notebook(name) and "/" not in name) or name == AUTOTESTS:
                continue
            draft.write(f"handout/checks/{name}", path)
            is_named = by_visible.spells_out(name)
            if name.endswith(".py"):
                is_hidden = module_of(name) in self.imported - imported_visibly
                is_named = is_named or module_of(name) in imported_visibly
            else:
                only_hidden_code_names_it = by_any.names(name) and not by_visible.names(name)
                is_hidden = by_any.spells_out(name) or only_hidden_code_names_it
            is_withheld = is_hidden or self._is_ignored(name) or _is_solution(name)
            if is_named or not is_withheld:
                draft.give(name, path)
            elif name.endswith(".py"):
                self.private_modules.append(name)
            elif is_hidden:
                draft.reading.links[name] = name

    def _student_files(self, draft: Draft, cells: list[SourceCell]) -> list[str]:
        """Write and return the files that students hand in beside the notebooks."""
        settings = self.course.setting("Autograde", "exclude_overwriting", {})
        kept = [Path(name).as_posix() for name in settings.get(self.source.name, [])]
        codes = [cell.code for cell in cells]
        made = written_modules({"a.ipynb": "\n".join(codes).encode()})
        handed_in = self._modules_handed_in(codes) - set(made)
        modules = sorted(handed_in | {name for name in kept if name.endswith(".py")})
        for name in modules:
            solution = decode_text(self.files[name].read_bytes()) if name in self.files else ""
            draft.write(f"handout/{name}", outline(module_of(name), solution, codes))
            draft.write(f"solution/{name}", solution)
        for name in kept:
            if name in self.files and name not in modules:
                draft.write(f"solution/{name}", self.files[name])
        draft.reading.spec.files += modules
        draft.reading.spec.read_by_checks = [name for name in kept if name not in modules]
        draft.reading.written_modules = sorted(made)
        return [*kept, *modules, *made]

    def _modules_handed_in(self, codes: list[str]) -> set[str]:
        """The Python files that the cells import, the teacher lacks, and the class hands in."""
        imported = {module for code in codes for module, _ in Program(code).imports}
        found = set()
        for module in imported:
            if not module.isidentifier() or is_library(module):
                continue
            file = f"{module}.py"
            is_teachers = any(name.startswith((file, f"{module}/")) for name in self.files)
            if not is_teachers and file.lower() in self.origin.signs.handed_in:
                found.add(file)
        return found

    def _with_modules(self, programs: list[Program]) -> list[Program]:
        """These programs, followed by the teacher's modules that they import."""
        programs, seen = list(programs), set[str]()
        for program in programs:  # the list grows on the way
            for module in modules_in([program]):
                for name in possible_files_of(module):
                    if name in self.files and name not in seen:
                        seen.add(name)
                        programs.append(read_program(self.files[name]))
        return programs


def _is_solution(name: str) -> bool:
    return bool(re.search(r"(?i)solution|hidden", name))
