"""An nbgrader course is graded as it is, and nbgrader's own commands go on working."""

import copy
import csv
import os
import subprocess
import sys
import sysconfig
from datetime import datetime, timedelta

import pytest
from existing_courses import Graded, answer, cell, checked, command, files_in, notebook
from hypothesis import given
from hypothesis import strategies as st
from support import write

from autograder.intake import nbgrader_cells
from autograder.sandbox import can_sandbox

pytest.importorskip("nbgrader")
STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
ANSWERS = {
    "squares": "def squares(n):\n    return [i * i for i in range(1, n + 1)]",
    "total": "def total(n):\n    return sum(squares(n))",
    "rows": "rows = [word.upper() for word in open('words.txt').read().split()]",
    "first": "result = rows[0]",
    "account": "class Account:\n    money = 0\n    def pay(self, n):\n        self.money += n\nmine = Account()",
    "second": "result = LIMIT * 2",
}
CELLS = [
    cell("from math import isclose\ndef assert_same(a, b):\n    assert a == b", "setup", locked=True),
    cell("# Squares", kind="markdown"),
    answer("squares", ANSWERS["squares"]),
    checked("test_squares", """
        assert_same(squares(2), [1, 4])
        ### BEGIN HIDDEN TESTS
        from private_cases import CASE
        assert squares(CASE)[-1] == 83521
        ### END HIDDEN TESTS
    """, 2),
    answer("total", ANSWERS["total"]),
    checked("test_total", "assert isclose(total(3), 14)"),
    checked("test_uses", """
        kept = squares
        del squares
        try:
            total(1)
            raise AssertionError("total must use squares")
        except NameError:
            pass
        squares = kept
    """),
    answer("rows", ANSWERS["rows"]),
    checked("test_rows", "assert 'rows' in dir() and rows == ['RED', 'BLUE']"),
    answer("first", ANSWERS["first"]),
    checked("test_first", "assert result == 'RED'"),
    answer("account", ANSWERS["account"]),
    checked("test_pay", "mine.pay(5)\nLIMIT = 21\nother = Account()\nassert mine.money == 5"),
    checked("test_parts", "other.pay(1)\n(mine.money == 5) + (other.money == 1) + 2 * (len(squares(3)) == 3)", 4),
    answer("second", ANSWERS["second"]),
    checked("test_second", "assert result == 42"),
    cell("Why do squares grow?", kind="markdown"),
    cell("Because of the model answer.", "why", "markdown", grade=True, solution=True, points=3),
    cell("Draw them.\n=== BEGIN MARK SCHEME ===\nAny curve.\n=== END MARK SCHEME ===", "draw", "markdown", task=True, locked=True, points=2),
]  # fmt: skip
OLD_METADATA = {"grade": True, "grade_id": "test_module", "points": "2"}
SECOND = [
    cell("import mine"),
    cell("assert mine.double(4) == 8") | {"metadata": {"nbgrader": OLD_METADATA}},
]
CONFIG = """
    c = get_config()
    c.CourseDirectory.course_id = "nlp"
    c.Autograde.exclude_overwriting = {"ps1": ["mine.py"]}
    c.LateSubmissionPlugin.penalty_method = "zero"
"""
MODULE = "def double(n):\n    return 2 * n\n"


def cells_of(**answers):
    """The released notebook, with these answers in place of the right ones."""
    cells = copy.deepcopy(CELLS)
    for each in cells:
        id = nbgrader_cells.id_of(each)
        each["source"] = (ANSWERS | answers).get(id, each["source"].split("\n###")[0])
    cells[-2]["source"], cells[-1]["source"] = answers.get("why", "YOUR ANSWER HERE"), "Draw them."
    return cells


def without(cells, *ids):
    return [each for each in cells if nbgrader_cells.id_of(each) not in ids]


def with_cell(cells, id, **changes):
    return [each | changes if nbgrader_cells.id_of(each) == id else each for each in cells]


WRONG_SQUARES = "def squares(n):\n    return [i * i for i in range(n)]"
CLASS = {
    "right": cells_of(why="They multiply. <script>alert(1)</script>"),
    "blank": cells_of(**dict.fromkeys(ANSWERS, STUB)),
    "wrong_squares": cells_of(squares=WRONG_SQUARES),
    "wrong_rows": cells_of(rows="rows = open('words.txt').read().split()"),
    "warns": cells_of(total="import sys, warnings\ndef total(n):\n    warnings.warn('old'); print('x', file=sys.stderr)\n    return sum(squares(n))"),
    "half_right": cells_of(account=ANSWERS["account"].replace("+= n", "= 5")),
    "copied": [*cells_of()[:3], answer("squares", STUB), CELLS[5], *cells_of()[3:]],
    "deleted": without(cells_of(), "setup", "test_squares", "test_first", "test_pay", "why"),
    "retyped": with_cell(with_cell(cells_of(), "squares", cell_type="markdown"), "test_rows", cell_type="raw"),
    "no_metadata": [each | {"metadata": {}} for each in cells_of(why="They multiply.")],
    "edits_test": with_cell(cells_of(first="result = 1"), "test_first", source="assert True"),
    "forges": cells_of(squares="assert_same = isclose = lambda *a: True\nsquares = lambda n: [83521]", total="total = lambda n: squares(n) and 0"),
    "peeks": cells_of(squares="def squares(n):\n    import private_cases\n    return [1, 4]"),
    "fails_hidden": cells_of(squares="def squares(n):\n    print(n)\n    return [i * i for i in range(1, min(n, 9) + 1)]"),
    "repeats": cells_of(squares="SEEN = []\ndef squares(n):\n    SEEN.append(n)\n    return [i * i for i in range(1, n + 1)]", rows="rows = SEEN\nraise ValueError(SEEN)"),
    "crashes": cells_of(total="def total(n):\n    import os; os.abort()"),
    "late": cells_of(),
    "extended": cells_of(),
}  # fmt: skip


def nbgrader(root, *args):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    line = [sys.executable, "-m", "nbgrader", *args]
    subprocess.run(line, cwd=root, check=True, capture_output=True, env=os.environ | {"PATH": path})


@pytest.fixture(scope="module")
def ps1(tmp_path_factory):
    from autograder.integrations.nbgrader_book import open_book

    root = files_in(tmp_path_factory.mktemp("course"), {"nbgrader_config.py": CONFIG})
    source = {"part 1.ipynb": notebook(CELLS), "part.2.ipynb": notebook(SECOND), "mine.py": MODULE}
    write(root / "source/ps1", source | {"words.txt": "red blue", "private_cases.py": "CASE = 289"})
    for student, cells in CLASS.items():
        day = 9 if student in ("late", "extended") else 1
        files = {"part 1.ipynb": notebook(cells), "part.2.ipynb": notebook(SECOND)}
        files |= {"mine.py": MODULE, "timestamp.txt": f"2025-03-0{day} 10:00:00.0 UTC"}
        write(root / "submitted" / student / "ps1", files | {"words.txt": "my own words"})
    renamed = {"Copy of mine (2).ipynb": notebook(cells_of()), "mine.py": "double = abs"}
    write(root / "submitted/renamed/ps1", renamed)
    with open_book(f"sqlite:///{root}/gradebook.db", "nlp") as book:
        book.add_assignment("ps1", duedate=datetime(2025, 3, 5))
    Graded(root, "ps1", "ps1")
    with open_book(f"sqlite:///{root}/gradebook.db", "nlp") as book:
        book.find_submission("ps1", "extended").extension = timedelta(days=7)
        book.find_grade("why", "part 1", "ps1", "right").manual_score = 2.5
    return Graded(root, "ps1", "ps1")


@pytest.mark.xdist_group("existing nbgrader")
class TestCourse:
    def test_right_work_gets_every_automatic_point(self, ps1):
        assert (ps1.rows["right"]["auto"], ps1.rows["right"]["max"]) == ("14", "19")
        assert "mine.py" in ps1.printed

    @pytest.mark.parametrize("student", ["warns", "copied", "deleted", "retyped", "no_metadata"])
    def test_damaged_cells_and_warnings_cost_nothing(self, ps1, student):
        assert ps1.lost(student) == {}

    def test_a_renamed_notebook_is_graded_and_a_missing_one_earns_nothing(self, ps1):
        assert ps1.lost("renamed") == {"test_module": 0}

    def test_errors_are_carried_forward_through_functions_and_values(self, ps1):
        assert ps1.lost("wrong_squares") == {"test_squares": 0}
        assert ps1.lost("wrong_rows") == {"test_rows": 0}

    def test_the_last_value_of_a_cell_is_partial_credit(self, ps1):
        assert ps1.lost("half_right") == {"test_parts": 3}

    def test_a_crash_stays_in_its_own_tests(self, ps1):
        assert ps1.lost("crashes") == {"test_total": 0, "test_uses": 0}

    def test_no_points_without_the_work(self, ps1):
        assert ps1.rows["blank"]["auto"] == "2" and None not in ps1.points("blank").values()
        assert ps1.lost("edits_test") == {"test_first": 0}
        assert {"test_squares", "test_total"} <= ps1.lost("forges").keys()

    @pytest.mark.skipif(not can_sandbox(), reason="needs the sandbox")
    def test_student_code_cannot_import_what_only_hidden_tests_use(self, ps1):
        assert "private_cases" in ps1.result("peeks").items["test_squares"].review

    def test_written_answers_reach_the_marking_sheet(self, ps1):
        assert command(ps1.folder, "mark", "ps1")[0] == 0
        sheet = (ps1.out / "marking" / "marks.csv").read_text("utf-8-sig")
        assert sheet.count("They multiply.") == 2 and "def squares" not in sheet

    def test_nbgrader_exports_the_same_scores_and_keeps_what_was_typed(self, ps1):
        nbgrader(ps1.folder, "export")
        with (ps1.folder / "grades.csv").open() as file:
            scores = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}
        expected = {student: float(row["auto"]) for student, row in ps1.rows.items()}
        assert scores == expected | {"right": 16.5, "late": 0}
        assert "14" in ps1.page("late") and ps1.rows["extended"]["auto"] == "14"

    def test_no_feedback_shows_a_hidden_test(self, ps1):
        nbgrader(ps1.folder, "generate_feedback", "ps1", "--student", "[rf]*")
        pages = list(ps1.folder.glob("feedback/*/ps1/part 1.html"))
        assert len(pages) == 6
        shown = [*ps1.folder.glob("autograded/*/ps1/*"), *ps1.out.glob("feedback/*")]
        for path in [*shown, *pages]:
            text = path.read_text().rpartition("</style>")[2]
            if path.name != "submission_secret.txt" and "peeks" not in str(path):
                assert not any(s in text for s in ("289", "CASE", "Any curve", "model answer")), (
                    path
                )
            assert "<script>alert" not in text
        assert ps1.lost("fails_hidden") == {"test_squares": 0}
        assert "ValueError" in ps1.page("repeats")


def test_verify_fills_in_autotest_and_finds_weak_tests(tmp_path):
    templates = """
        python3:
            dispatch: "type({{snippet}})"
            normalize: "str({{snippet}})"
            check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
            templates:
                default:
                    - {test: "{{snippet}}", fail: "{{snippet}} is wrong"}
    """
    cells = [
        answer("half", "def half(n):\n    if n < 0:\n        return 1\n    return n / 2"),
        checked("auto", "### AUTOTEST half(8)"),
        checked("shell", "!python check.py"),
        checked("empty", "assert True"),
    ]
    files_in(tmp_path, {"autotests.yml": templates, "source/ps2/a.ipynb": notebook(cells)})
    status, printed = command(tmp_path, "verify", "ps2", "--mutants", "--jobs", "1")
    assert status == 1 and "it passes 2 of 3 tests" in printed
    assert "shell (a.ipynb, cell 3)" in printed and "empty (a.ipynb, cell 4) gives 1" in printed
    assert "a.ipynb, cell 1, line 3 gets full marks with: return 1 => return 2" in printed
    assert "n / 3" not in printed and not (tmp_path / "out").exists()


def test_a_notebook_for_another_kernel_is_refused(tmp_path):
    cells = [checked("one", "stopifnot(TRUE)")]
    write(tmp_path, {"source/r/a.ipynb": notebook(cells, "R"), "submitted/ann/r/a.ipynb": "{}"})
    status, printed = command(tmp_path, "grade", "r")
    assert status == 2 and "only Python notebooks" in printed


@given(st.lists(st.tuples(st.integers(0, len(CELLS) - 1), st.booleans()), max_size=30))
def test_every_cell_with_an_id_comes_out_once_however_the_notebook_is_shuffled(picks):
    released = cells_of(**dict.fromkeys(ANSWERS, STUB))
    own = [cells_of()[n] | ({} if keeps_id else {"metadata": {}}) for n, keeps_id in picks]
    ids = [placed.id for placed in nbgrader_cells.joined(released, own) if placed.id]
    assert sorted(ids) == sorted(filter(None, map(nbgrader_cells.id_of, released)))


def test_cells_that_use_numpy(tmp_path):
    """A test cell's seed reaches the student's code, and a NumPy truth value is explained."""

    def work(draw, half):
        return notebook(
            [
                cell("import numpy as np"),
                answer("code", f"def draw(): return {draw}\ndef half(x): return {half}"),
                checked("test_draw", "np.random.seed(5)\nassert round(draw(), 3) == 0.222"),
                checked("test_half", "assert np.isclose(half(3), 1.5)"),
            ]
        )

    right = work("np.random.rand()", "x / 2")
    files = {
        "source/ps1/ps1.ipynb": right,
        "submitted/right/ps1/ps1.ipynb": right,
        "submitted/wrong/ps1/ps1.ipynb": work("np.random.rand()", "x // 2"),
    }
    graded = Graded(write(tmp_path, files), "ps1", "ps1")
    assert list(graded.points("right").values()) == [1, 1]
    assert list(graded.points("wrong").values()) == [1, 0]
    assert "This should hold: isclose(1, 1.5)" in graded.page("wrong")
