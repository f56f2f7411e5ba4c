"""Every "Try it" of the demos is run, and must give what the feedback says."""

import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from replay import replay
from support import ROOT, write

from autograder.authoring.sample_class import write_sample_class
from autograder.course import Course
from autograder.harness.checking.try_it import TryIt
from autograder.harness.notebook import CELL, is_notebook, notebook_text
from autograder.judge.judge import Judge, Settings
from autograder.sandbox import can_sandbox

COURSE = Course(ROOT)
NO_CHECK_CELLS = "from autograder.harness.inert import silence; silence('autograder.harness.live')"


def record_data():
    """For each problem, the data files that its caveat says were put in place of the student's.

    Without that caveat, the student's own data must give the same result.
    """
    found, add_to = {}, TryIt.add_to

    def recording(self, problem):
        add_to(self, problem)
        written = self.session.workspace.written.items()
        found[id(problem)] = problem, tuple((n, d) for n, d in written if n in problem.caveat)

    TryIt.add_to = recording
    return found


def check_demo(name, folder, only_first):
    """In a process of its own, since libraries remember where one assignment's data lay."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        tried, outlines, differences = process.submit(try_all, name, folder, only_first).result()
    print(f"{name}: {tried} were run, {len(differences)} differ, {outlines} are outlines.")
    assert not differences, "\n".join(differences)
    assert tried > 3 * outlines


def try_all(name, folder, only_first):
    assignment, data_behind = COURSE.assignment(name), record_data()
    first = write_sample_class(assignment, folder / "class")
    students = [folder / "class" / first] if only_first else sorted((folder / "class").iterdir())
    judge = Judge(Settings(ROOT, name, "seed", can_sandbox()))
    tried, outlines, differences = 0, 0, []
    try:
        for student in students:
            files = {name: (student / name).read_bytes() for name in assignment.spec.files}
            notebooks = {n: notebook_text(data) for n, data in files.items() if is_notebook(n)}
            results, _ = judge.grade(files | {n: text.encode() for n, text in notebooks.items()})
            problems = [p for result in results.values() for p in result.problems if p.calls]
            outlines += sum(problem.is_outline for problem in problems)
            by_data = {}
            for problem in problems:
                # One that was stopped at a limit would never end.
                if not problem.is_outline and problem.kind != "overrun":
                    by_data.setdefault(data_behind[id(problem)][1], []).append(problem)
            for number, (data, runnable) in enumerate(by_data.items()):
                home = handout(assignment, folder / f"{student.name}-{number}", files | dict(data))
                cells = [cell for text in notebooks.values() for cell in cells_of(text)]
                found = replay(home, runnable, cells, assignment.environment())
                differences += [f"{student.name}: {line}" for line in found]
                tried += len(runnable)
    finally:
        judge.close()
    return tried, outlines, differences


def cells_of(text):
    return [NO_CHECK_CELLS, *(f"#{cell}" for cell in text.split(CELL))]


def handout(assignment, folder, files):
    """The student's folder: the handout with its data, and these files in place of its own."""
    data = assignment.spec.data
    shutil.copytree(assignment.folder, folder, ignore=shutil.ignore_patterns(*data))
    for name in data.keys() - files.keys():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(assignment.path(name))
    return write(folder, files)


@pytest.mark.parametrize("id", ["hw4-divar", "hw5-documents"])
def test_the_first_student_of_a_demo(id, tmp_path):
    check_demo(id, tmp_path, only_first=True)


@pytest.mark.full
@pytest.mark.parametrize("id", COURSE.ids())
def test_every_student_of_every_demo(id, tmp_path):
    check_demo(id, tmp_path, only_first=False)
