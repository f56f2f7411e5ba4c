"""Grades with real installs of gradescope-utils and nbgrader, each set up to be at its quickest."""

import compileall
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from autograder.course import KIT
from autograder.harness.execution import stand_ins
from autograder.harness.spec import KEEP_FREED_MEMORY
from bench.measuring import Cost, Graded, measure, read_csv
from bench.students import write_files

ENVIRONMENTS = KIT.parent / "out" / "bench"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

RUN_TESTS = """
import os
import unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

suite = unittest.TestLoader().discover("tests")
with open("results.json", "w") as results:
    outcome = JSONTestRunner(stream=results).run(suite)
"""
ALL_PASSED = "assert outcome.testsRun and outcome.wasSuccessful()"
# The kit's sandbox skips Python's clean-up at exit, so the peer may skip it too.
QUICK_EXIT = "os._exit(0)\n"


class Alone(NamedTuple):
    """The CPU seconds per submission with no grader, and whose work passed every test."""

    cpu: float
    has_full_marks: dict[str, bool]


def environment(name: str, *requirements: str, without: tuple[str, ...] = ()) -> Path:
    """Make an environment with only these packages, or reuse it. Return its `bin` folder."""
    folder = ENVIRONMENTS / name
    ready, wanted = folder / "ready", repr((requirements, without))
    if not ready.exists() or ready.read_text() != wanted:
        _uv("venv", "--clear", "--python", sys.executable, folder)
        pins = ["--constraint", KIT.parent / "constraints.txt"]
        _uv("pip", "install", "--python", folder, "--compile-bytecode", *pins, *requirements)
        if without:
            _uv("pip", "uninstall", "--python", folder, *without)
        ready.write_text(wanted)
    return folder / "bin"


def _uv(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


def shortcut_code(shortcut: str) -> str:
    """The lines with which a peer calls a function of `shortcuts.py`."""
    return f"import shortcuts\nshortcuts.load_libraries(shortcuts.{shortcut})\n"


def gradescope_utils(
    root: Path,
    tests: dict[str, bytes],
    submissions: dict[str, dict[str, bytes]],
    variables: dict[str, str],
    shortcut: str = "",
) -> Graded:
    """Grade each submission in a process of its own, as Gradescope does, on every core."""
    python = _gradescope_environment() / "python"
    runner = shortcut_code(shortcut) + RUN_TESTS + QUICK_EXIT if shortcut else RUN_TESTS
    write_files(root / "source", tests | {"run_tests.py": runner.encode()})
    compileall.compile_dir(root / "source", quiet=1)
    for student, files in submissions.items():
        shutil.copytree(root / "source", root / student)
        write_files(root / student, files)
    (root / "students").write_text("\n".join(submissions))
    each = ["env", "--chdir={}", python, "run_tests.py"]
    in_parallel = ["xargs", "--arg-file=students", f"--max-procs={os.cpu_count()}", "-I{}"]
    cost = measure(*in_parallel, *each, cwd=root, env=variables | _peer_variables(root))
    has_full_marks = {}
    for student in submissions:
        results = json.loads((root / student / "results.json").read_text())["tests"]
        has_full_marks[student] = all(test["status"] == "passed" for test in results)
    return Graded(cost.per(len(submissions)), has_full_marks)


def nbgrader(root: Path, id: str, class_size: int, variables: dict[str, str]) -> Graded:
    """Grade all of `submitted/` in an nbgrader course, and work out the cost in a larger class.

    It grades the first student alone and then everyone. The difference is the cost of the others,
    without nbgrader's start-up, which a real class pays only once.
    """
    bin = _nbgrader_environment()
    variables = variables | _peer_variables(root) | {"PATH": f"{bin}{os.pathsep}{os.defpath}"}

    def run(*arguments: str) -> Cost:
        return measure(bin / "nbgrader", *arguments, cwd=root, env=variables)

    first, *others = sorted(folder.name for folder in (root / "submitted").iterdir())
    run("generate_assignment", id, "--force")
    alone = run("autograde", id, "--student", first)
    shutil.rmtree(root / "autograded")
    together = run("autograde", id)
    run("export")
    rows = read_csv(root / "grades.csv")
    scale = (class_size - 1) / len(others)
    cpu = alone.cpu + (together.cpu - alone.cpu) * scale
    wall = alone.wall + (together.wall - alone.wall) * scale
    has_full_marks = {row["student_id"]: row["score"] == row["max_score"] for row in rows}
    return Graded(Cost(cpu, wall, together.megabytes).per(class_size), has_full_marks)


def tests_alone(root: Path, variables: dict[str, str], set_up: str) -> Alone:
    """Run the code and its tests with no grader, after `gradescope_utils` ran in root."""
    students = (root / "students").read_text().split("\n")
    cells = {root / student: [RUN_TESTS, ALL_PASSED] for student in students}
    variables = variables | _peer_variables(root)
    cpu, passed = _alone(_gradescope_environment(), cells, variables, set_up)
    return Alone(cpu, dict(zip(students, passed, strict=True)))


def notebooks_alone(root: Path, variables: dict[str, str], set_up: str, skipped: str = "") -> Alone:
    """The same, after `nbgrader` ran in root. Cells that hold the text `skipped` are left out."""
    cells = {}
    for path in sorted(root.glob("autograded/*/*/*.ipynb")):
        in_notebook = json.loads(path.read_text())["cells"]
        code = ["".join(cell["source"]) for cell in in_notebook if cell["cell_type"] == "code"]
        cells[path.parent] = [cell for cell in code if not (skipped and skipped in cell)]
    cpu, passed = _alone(_nbgrader_environment(), cells, variables | _peer_variables(root), set_up)
    return Alone(cpu, dict(zip([folder.parent.name for folder in cells], passed, strict=True)))


def _alone(
    bin: Path, cells: dict[Path, list[str]], variables: dict[str, str], set_up: str
) -> tuple[float, list[bool]]:
    """Run `alone.py` on the cells of each folder."""
    for folder, code in cells.items():
        (folder / "cells.json").write_text(json.dumps(code))
    program = Path(__file__).with_name("alone.py")
    files = [str(folder / "cells.json") for folder in cells]
    command = [str(bin / "python"), "-P", str(program), set_up, *files]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
    cpu, passed = json.loads(done.stdout)
    return cpu, passed


def _gradescope_environment() -> Path:
    return environment("gradescope-utils", "gradescope-utils", "nltk", "numpy")


def _nbgrader_environment() -> Path:
    # A kernel imports the debugger and the completer if they are there, and grading needs neither.
    libraries = ("nltk", "numpy", "pandas", "scipy")
    return environment("nbgrader", "nbgrader", *libraries, without=("debugpy", "jedi"))


def _peer_variables(root: Path) -> dict[str, str]:
    """Return a peer's environment variables, and compile the modules that it may import."""
    here, modules = Path(__file__).parent, root / "modules"
    paths = [here / "replay.py", here / "shortcuts.py", Path(stand_ins.__file__)]
    write_files(modules, {path.name: path.read_bytes() for path in paths})
    compileall.compile_dir(modules, quiet=1)
    folders = {"PYTHONPATH": str(modules), "IPYTHONDIR": str(root / "ipython")}
    return ONE_THREAD | KEEP_FREED_MEMORY | folders
