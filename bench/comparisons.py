"""Grades each workload with the kit and then with its peers, and prints the ratios."""

import json
import re
import sys
from itertools import islice
from pathlib import Path

from autograder.authoring.markers import without_markers
from autograder.authoring.notebooks import notebook
from autograder.course import Assignment, Course
from bench import kit_courses, other_courses, peers
from bench.measuring import Graded, print_header, print_row, read_csv, time_grading
from bench.recording import record
from bench.students import Workload, is_right, write_files

# A peer's cost for each submission does not depend on the size of the class, so it grades only the
# first students. The mix of mistakes repeats every 10 students, and hw2's six solutions every 6.
# nbgrader needs one more, with whom its start-up is measured.
GRADESCOPE_STUDENTS = 60
NBGRADER_STUDENTS = {"hw2-ngrams": 31, "hw4-divar": 21, "ps1": 11}

TITLE_ENDINGS = {
    "": "",
    kit_courses.NGRAM_EXPERIMENT: ", with experiments",
    kit_courses.DIVAR_EXPERIMENT: ", with experiments",
    kit_courses.LONG_NGRAM_EXPERIMENT: ", with long experiments",
    kit_courses.LONG_DIVAR_EXPERIMENT: ", with long experiments",
}

REPLAYED_TESTS = """
import unittest
from gradescope_utils.autograder_utils.decorators import weight
import ngram  # here, so that a file that fails to import is not run again for each test
import replay

class Checks(unittest.TestCase):
    pass

for number, (item, steps) in enumerate(replay.load()):
    setattr(Checks, f"test_{number:03}", weight(1)(lambda self, steps=steps: replay.run(steps)))
"""


def ngram_functions(root: Path, size: int, experiment: str = "") -> None:
    """Compare the kit, gradescope-utils and nbgrader on hw2's functions."""
    workload = kit_courses.ngram_functions(root / "kit", size, experiment)
    assignment = Course(workload.root).assignment(workload.id)
    recording = record(assignment)
    tests = recording | {"tests/test_checks.py": REPLAYED_TESTS.encode()}
    kit = _grade_with_kit(workload)
    variables = assignment.environment()
    results = _with_gradescope(root, workload, "ngram.py", tests, variables, "for_ngrams")
    results["`nbgrader autograde`"] = _replay_with_nbgrader(
        root / "nbgrader", workload, assignment, recording, "for_ngrams"
    )
    _report("hw2's functions" + TITLE_ENDINGS[experiment], kit, results)
    if not experiment:
        set_up = peers.shortcut_code("for_ngrams") + "import numpy.random"
        _report_alone(peers.tests_alone(root / "quick", variables, set_up), kit)


def divar(root: Path, size: int, experiment: str = kit_courses.DIVAR_EXPERIMENT) -> None:
    """Compare the kit and nbgrader on hw4's notebook."""
    workload = kit_courses.divar(root / "kit", size, experiment)
    assignment = Course(workload.root).assignment(workload.id)
    kit = _grade_with_kit(workload)
    recording = record(assignment)
    peer = _replay_with_nbgrader(root / "nbgrader", workload, assignment, recording, "for_divar")
    _report("The Divar notebook" + TITLE_ENDINGS[experiment], kit, {"`nbgrader autograde`": peer})
    variables, set_up = assignment.environment(), peers.shortcut_code("for_divar")
    alone = peers.notebooks_alone(root / "nbgrader", variables, set_up, experiment.strip())
    _report_alone(alone, kit)


def pandas_course(root: Path, size: int) -> None:
    """Compare the kit and nbgrader on a course that was written for nbgrader."""
    kit = _grade_with_kit(other_courses.pandas_course(root / "kit", size))
    folder = root / "nbgrader"
    other_courses.pandas_course(folder, min(size, NBGRADER_STUDENTS["ps1"]))
    # The notebooks stay as they are: IPython runs this file whenever a kernel starts.
    shortcut = peers.shortcut_code("for_pandas").encode()
    write_files(folder, {"ipython/profile_default/startup/shortcut.py": shortcut})
    peer = peers.nbgrader(folder, "ps1", size, {})
    _report("An nbgrader course with pandas", kit, {"`nbgrader autograde`": peer})
    _report_alone(peers.notebooks_alone(folder, {}, peers.shortcut_code("for_pandas")), kit)


def numpy_suite(root: Path, size: int) -> None:
    """Compare the kit and gradescope-utils on tests that were written for Gradescope."""
    workload = other_courses.numpy_suite(root / "kit", size)
    tests = {f"tests/{path.name}": path.read_bytes() for path in workload.root.glob("tests/*.py")}
    kit = _grade_with_kit(workload)
    results = _with_gradescope(root, workload, "vectors.py", tests, {}, "for_numpy")
    _report("A unittest suite with NumPy", kit, results)
    _report_alone(peers.tests_alone(root / "quick", {}, peers.shortcut_code("for_numpy")), kit)


def _grade_with_kit(workload: Workload) -> Graded:
    cost = time_grading(workload).per(len(workload.students))
    rows = read_csv(workload.root / "out" / workload.id / "grades.csv")
    return Graded(cost, {row["student"]: row["total"] == row["max"] for row in rows})


def _with_gradescope(
    root: Path,
    workload: Workload,
    file: str,
    tests: dict[str, bytes],
    variables: dict[str, str],
    shortcut: str,
) -> dict[str, Graded]:
    """Grade with gradescope-utils twice: without and with a function of `shortcuts.py`."""
    students = islice(workload.students.items(), GRADESCOPE_STUDENTS)
    work = {student: {file: source.encode()} for student, source in students}
    plain = peers.gradescope_utils(root / "plain", tests, work, variables)
    quick = peers.gradescope_utils(root / "quick", tests, work, variables, shortcut)
    return {"gradescope-utils, without the shortcuts": plain, "gradescope-utils": quick}


def _replay_with_nbgrader(
    root: Path,
    workload: Workload,
    assignment: Assignment,
    recording: dict[str, bytes],
    shortcut: str,
) -> Graded:
    """Make an nbgrader course whose test cells replay the kit's checks, and grade it."""
    reference = assignment.reference()[assignment.spec.files[0]]
    source = recording | _as_notebook(assignment, reference, shortcut)
    write_files(root / "source" / workload.id, source)
    for student, work in islice(workload.students.items(), NBGRADER_STUDENTS[workload.id]):
        folder = root / "submitted" / student / workload.id
        write_files(folder, _as_notebook(assignment, work, shortcut))
    return peers.nbgrader(root, workload.id, len(workload.students), assignment.environment())


def _as_notebook(assignment: Assignment, source: str, shortcut: str) -> dict[str, bytes]:
    """The work as a notebook for nbgrader, with a test cell for each item."""
    spec = assignment.spec
    if spec.files[0].endswith(".py"):
        source = "# %%\n__file__ = 'work.py'\n" + without_markers(source)
        source += "".join(f'\n# %%\ncheck("{item.id}")\n' for item in spec.automatic)
    set_up = f"# %%\n{peers.shortcut_code(shortcut)}import replay\nCHECKS = replay.load()\n"
    work = notebook(set_up + re.sub(r"from autograder.* import check", "", source), spec)
    for cell in work["cells"]:
        role = cell["metadata"].get("nbgrader", {})
        if role.get("grade"):
            cell["source"] = f"replay.run_item(CHECKS, {role['grade_id']!r})"
    return {"work.ipynb": json.dumps(work).encode()}


def begin_table() -> None:
    titles = ("Work", "Tool", "CPU ms", "Wall ms", "Peak MB", "CPU ratio", "Same verdict")
    print_header(*titles, text_columns=2)


def _report(title: str, kit: Graded, results: dict[str, Graded]) -> None:
    """Print the rows of one workload. Stop if any tool takes points from right work."""
    for tool, graded in ({"The kit": kit} | results).items():
        failed = [name for name, full in graded.has_full_marks.items() if not full]
        if right_but_failed := list(filter(is_right, failed)):
            sys.exit(f"{title}: {tool} did not give full marks to right work: {right_but_failed}")
    print_row(title, "This kit", *_figures(kit), "", "")
    for tool, peer in results.items():
        ratio = f"{peer.cost.cpu / kit.cost.cpu:.1f}x"
        print_row("", tool, *_figures(peer), ratio, _same_verdicts(peer.has_full_marks, kit))


def _report_alone(alone: peers.Alone, kit: Graded) -> None:
    """Print the row for the code and its tests with no grader."""
    cpu, ratio = f"{alone.cpu * 1000:,.0f}", f"{alone.cpu / kit.cost.cpu:.2f}x"
    print_row("", "No grader", cpu, "", "", ratio, _same_verdicts(alone.has_full_marks, kit))


def _same_verdicts(has_full_marks: dict[str, bool], kit: Graded) -> str:
    same = sum(full == kit.has_full_marks[name] for name, full in has_full_marks.items())
    return f"{same} of {len(has_full_marks)}"


def _figures(graded: Graded) -> list[str]:
    cpu, wall, megabytes = graded.cost
    return [f"{cpu * 1000:,.0f}", f"{wall * 1000:,.0f}", f"{megabytes:.0f}"]
