"""Measures how long teachers and students wait for each command, and in the marking app."""

import importlib
import shutil
import subprocess
import time
from contextlib import closing
from pathlib import Path

from jupyter_client.manager import start_new_kernel

from autograder.authoring.notebooks import notebook
from bench.kit_courses import copy_of, hand_in, ngram_functions, ngram_students, nine_functions
from bench.marking import enlarged, time_the_app
from bench.measuring import AUTOGRADER, Cost, measure, print_header, print_row, time_grading
from bench.peers import environment

REPEATS = 5  # a short command runs this often, and its best time counts
MARKED_SIZE = 30  # this many students are graded, and then copied to make the app's large class


def waits(root: Path, size: int) -> None:
    print_header("Wait", "Wall seconds")
    _students_commands(root / "student")
    _check_cell(root / "notebook")
    _teachers_commands(root / "teacher", size)
    _pull_and_push(root / "lms", size)


def scale(root: Path, size: int) -> None:
    """Grade a class, and one of ten times its size."""
    print_header("Students", "CPU ms each", "A rerun, CPU ms each", "Peak MB", text_columns=0)
    for count in (size, 10 * size):
        workload = ngram_functions(root / str(count), count)
        first = time_grading(workload).per(count)
        again = time_grading(workload).per(count)
        times = f"{first.cpu * 1000:.0f}", f"{again.cpu * 1000:.1f}"
        print_row(f"{count:,}", *times, f"{first.megabytes:.0f}")


def marking(root: Path, size: int) -> None:
    """Time the marking app with a class, and with one of ten times its size."""
    hw2 = copy_of("hw2-ngrams", root)
    time_grading(hand_in(hw2, ngram_students(min(size, MARKED_SIZE))))
    print_header("Students", "Wait", "CPU ms", "Wall ms", "95% within", text_columns=2)
    for count in (size, 10 * size):
        time_the_app(hw2, enlarged(hw2, root / "out" / hw2.id, count), count)


def _students_commands(root: Path) -> None:
    hw2 = copy_of("hw2-ngrams", root)
    for name in hw2.spec.files:
        shutil.copy(hw2.solution / name, hw2.folder)
    python = environment("student", "-r", str(hw2.folder / "requirements.txt")) / "python"
    test = hw2.folder / "test.py"
    _show("`python test.py --test ngrams`", _quickest(python, test, "--test", "ngrams"))
    _show("`python test.py`, all of hw2", _quickest(python, test))
    _show("A bare `import nltk`, for comparison", _quickest(python, "-c", "import nltk"))


def _check_cell(root: Path) -> None:
    """Run hw4's reference in a real kernel, up to its first check cell of tf-idf."""
    hw4 = copy_of("hw4-divar", root)
    hw4.link_data(hw4.folder)
    cells = notebook(hw4.reference()["divar.ipynb"], hw4.spec)["cells"]
    code = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    check = 'check("tf_idf")'
    manager, client = start_new_kernel(cwd=hw4.folder, stderr=subprocess.DEVNULL)

    def run(source: str) -> float:
        start = time.perf_counter()
        reply = client.execute_interactive(source, output_hook=lambda message: None)["content"]
        assert reply["status"] == "ok", reply
        return time.perf_counter() - start

    try:
        for source in code[: code.index(check)]:
            if not source.startswith("check("):
                run(source)
        print_row(f"The cell `{check}` of hw4, as the first check", f"{run(check):.2f}")
        print_row("The same cell again", f"{run(check):.2f}")
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def _teachers_commands(root: Path, size: int) -> None:
    hw2 = copy_of("hw2-ngrams", root)
    _show("`autograder --help`", _quickest(*AUTOGRADER, "--help"))
    _show("`autograder verify hw2-ngrams`", measure(*AUTOGRADER, "verify", hw2.id, cwd=root))
    workload = hand_in(hw2, ngram_students(size))
    _show(f"`grade`, all of hw2, {size} students", time_grading(workload))
    _show("The same again", time_grading(workload))
    rubric = hw2.folder / "assignment.toml"
    rubric.write_text(rubric.read_text("utf-8").replace("points = 25", "points = 30"), "utf-8")
    _show("The same after a change of points", time_grading(workload))


def _pull_and_push(root: Path, size: int) -> None:
    """Time `pull` and `push` with the tests' mock Moodle, so that the network adds no time."""
    servers = importlib.import_module("tests.lms_servers")
    hw2 = nine_functions(root)

    def run(*arguments: str) -> Cost:
        return measure(*AUTOGRADER, *arguments, cwd=root, env={"MOODLE_TOKEN": servers.TOKEN})

    with closing(servers.Moodle()) as moodle:
        moodle.settings["grade"] = hw2.spec.points
        for student, source in ngram_students(size).items():
            moodle.enrol(student, {"ngram.py": source.encode()})
        _show(f"`pull`, {size} students", run("pull", hw2.id, moodle.url))
        _show("`pull` with nothing new", run("pull", hw2.id))
        run("grade", hw2.id)
        push = ("push", hw2.id, "--yes", "--sample")
        _show(f"`push`, {size} students", run(*push))
        assert moodle.scores(), "push sent no grades"
        _show("`push` with nothing new", run(*push))


def _quickest(*command: object) -> Cost:
    return min((measure(*command) for _ in range(REPEATS)), key=lambda cost: cost.wall)


def _show(title: str, cost: Cost) -> None:
    print_row(title, f"{cost.wall:.2f}")
