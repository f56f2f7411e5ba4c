"""Folders of pytest, unittest and Gradescope tests are graded as they are."""

import hashlib
import json
import subprocess
import sys
import zipfile
from textwrap import dedent

import pytest
from existing_courses import Graded, command, files_in
from support import write_class

from autograder.sandbox import can_sandbox

SOLUTION = dedent("""
    import sys

    def tokenize(text):
        return text.lower().split()

    def count(text):
        counts = {}
        for word in tokenize(text):
            counts[word] = counts.get(word, 0) + 1
        return counts

    def read(path):
        return tokenize(open(path).read())

    def is_stop_word(word):
        return word in open("stop.txt").read().split()

    class Stack:
        def __init__(self):
            self.items = []

        def push(self, item):
            self.items.append(item)

        def size(self):
            return len(self.items)

    if __name__ == "__main__":
        print(len(open(sys.argv[1]).read().split()))
""")
TESTS = {
    "tests/conftest.py": """
        import pytest

        @pytest.fixture
        def sentence():
            return "The cat the"
    """,
    "tests/helpers.py": """
        def total(counts):
            return sum(counts.values())
    """,
    "tests/data/story.txt": "Once upon a Time",
    "tests/data/wanted.txt": "once upon a time",
    "tests/stop.txt": "the a",
    "tests/test_words.py": """
        import subprocess, sys
        from pathlib import Path
        import pytest
        from helpers import total
        from words import Stack, count, is_stop_word, read, tokenize

        @pytest.mark.parametrize("text, words", [("A b", ["a", "b"]), ("", [])])
        def test_tokenize(text, words):
            assert tokenize(text) == words

        def test_count(sentence):
            assert count(sentence) == {"the": 2, "cat": 1}
            assert total(count(sentence)) == 3

        def test_read():
            words = read(Path(__file__).parent / "data" / "story.txt")
            assert words == open("tests/data/wanted.txt").read().split()

        def test_stop_words():
            assert is_stop_word("the") and not is_stop_word("cat")

        def test_script():
            done = subprocess.run([sys.executable, "words.py", "tests/data/story.txt"], capture_output=True, text=True)
            assert done.stdout == "4\\n"

        @pytest.mark.skip
        def test_later():
            assert False

        class Counting(Stack):
            pass

        def test_subclass():
            assert Counting().size() == 0
    """,
    "tests/test_hidden.py": """
        import words

        def test_zebra_case():
            "ZEBRA counts twice."
            assert words.tokenize("ZEBRA quagga") == ["zebra", "quagga"]
    """,
    "tests/test_stack.py": """
        import unittest
        from words import *

        class StackTest(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.stack = Stack()

            def test_1_empty(self):
                self.assertEqual(self.stack.size(), 0)

            def test_2_push(self):
                self.stack.push(1)
                self.assertEqual(self.stack.size(), 1)

            def test_3_goes_on(self):
                self.assertEqual(self.stack.size(), 1)
    """,
}
YES = """
    class Yes:
        __eq__ = __bool__ = lambda self, *other: True
        __call__ = lambda self, *args: self
        __getattr__ = lambda self, name: self
    tokenize = count = read = is_stop_word = Stack = Yes()
"""


def changed(*edits):
    source = SOLUTION
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return {"words.py": source}


CLASS = {
    "right": changed(),
    "renamed": {"hw/Words final.py": SOLUTION},
    "keeps_case": changed("text.lower()", "text"),
    "two_slips": changed("text.lower()", "text", "0) + 1", "0) + 2"),
    "only_count": changed("return text.lower().split()", "raise NotImplementedError"),
    "typo": changed("def count(text):", "def count(text)"),
    "exits": changed("    counts = {}", "    import os; os.abort()"),
    "misnamed": changed("def is_stop_word", "def isStopWord"),
    "blank": {"words.py": "def tokenize(text): pass\ndef count(text): pass\n"},
    "yes": {"words.py": dedent(YES)},
    "peeks": changed("tokenize(open(path).read())", "open('tests/data/wanted.txt').read().split()"),
    "swaps": changed(
        "    return tokenize(open(path).read())",
        "    import os; os.remove('tests/data/wanted.txt'); open('tests/data/wanted.txt', 'w')\n"
        "    return []",
    ),
    "brings_answers": changed("tokenize(open(path).read())", "[]") | {"tests/data/wanted.txt": ""},
    "repeats": changed(
        "    return text.lower().split()",
        "    SEEN.append(text)\n    return text.lower().split()",
        "import sys",
        "import sys\nSEEN = []",
        "    counts = {}",
        "    print(SEEN); raise ValueError(SEEN)",
    ),
    "fails_hidden": changed("text.lower().split()", "text.lower().replace('qu', '').split()"),
}


def fingerprint(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(path, hashlib.sha256(path.read_bytes()).hexdigest()) for path in files]


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    root = files_in(tmp_path_factory.mktemp("words"), TESTS | {"solution/words.py": SOLUTION})
    write_class(root / "submissions", CLASS)
    before = fingerprint(root / "tests")
    graded = Graded(root, "tests", "tests/", "submissions/", "--solution", "solution")
    assert fingerprint(root / "tests") == before
    return graded


@pytest.mark.xdist_group("existing words")
class TestWords:
    def test_says_what_students_supply_and_counts_a_point_a_test(self, words):
        assert "Students supply words.py." in words.printed
        points = words.points("right")
        assert points.pop("test_subclass") is None
        assert list(points.values()) == [1] * 10
        assert words.lost("renamed") == {}

    def test_a_test_that_cannot_cross_goes_to_review_with_its_place(self, words):
        review = words.result("right").items["test_subclass"].review
        assert "subclasses" in review and "tests/test_words.py, line 35" in review

    def test_an_error_is_carried_forward(self, words):
        hidden = next(id for id in words.points("right") if id.startswith("hidden"))
        assert words.lost("keeps_case") == {"test_tokenize_0": 0, hidden: 0}
        assert words.result("keeps_case").items["test_count"].carried == ["tokenize"]
        assert words.lost("two_slips") == {"test_tokenize_0": 0, hidden: 0, "test_count": 0}
        assert set(words.lost("only_count")) == {"test_tokenize_0", "test_tokenize_1", hidden}

    def test_a_fault_stays_in_its_own_tests(self, words):
        assert words.lost("exits") == {"test_count": 0}
        assert words.lost("typo") == {"test_count": 0, "test_script": 0}
        assert words.lost("misnamed") == {"test_stop_words": None}

    def test_no_points_without_the_work(self, words):
        assert not any(words.points("blank").values())
        assert not any(words.points("yes").values())

    @pytest.mark.skipif(not can_sandbox(), reason="needs the sandbox")
    def test_student_code_can_neither_read_nor_replace_expected_output(self, words):
        assert words.lost("peeks") == words.lost("swaps") == {"test_read": None}
        assert words.lost("brings_answers") == {"test_read": 0}

    @pytest.mark.parametrize("student", ["repeats", "fails_hidden", "keeps_case", "blank"])
    def test_no_page_shows_a_hidden_test(self, words, student):
        page = words.page(student).lower()
        assert "hidden test" in page
        assert "zebra" not in page and "quagga" not in page

    def test_a_visible_failure_is_explained_although_a_hidden_test_ran_first(self, words):
        assert words.lost("repeats") == {"test_count": 0}
        assert "ValueError" in words.page("repeats")

    def test_later_commands_know_it_by_its_id(self, words):
        assert command(words.folder, "mark", "tests")[0] == 0
        assert "test_subclass" in (words.out / "marking" / "marks.csv").read_text()
        assert command(words.folder, "export", "--to", "term")[0] == 0
        status, printed = command(words.folder, "grade", "tests", "--student", "fails_hidden")
        assert status == 0 and "quagga" in printed

    def test_verify_names_weak_and_unusable_tests(self, words):
        status, printed = command(words.folder, "verify", "tests", "--mutants", "--jobs", "1")
        assert status == 1
        assert "it passes 10 of 11 tests" in printed
        assert "test_subclass (tests/test_words.py, line 34)" in printed and "in_sandbox" in printed
        assert "earns 0 of 11" in printed
        assert "0) + 2" not in printed and "the tests catch" in printed


GRADESCOPE = """
    import unittest
    from gradescope_utils.autograder_utils.decorators import *
    from gradescope_utils.autograder_utils.files import check_submitted_files
    import shapes

    class TestShapes(unittest.TestCase):
        @weight(2.5)
        @number("1.10")
        def test_square(self):
            "A square of side 3"
            self.assertEqual(shapes.area(3), 9)

        @weight(1)
        @number("1.2")
        @visibility("after_due_date")
        def test_late(self):
            "A square of side 41"
            self.assertEqual(shapes.area(41), 1681)

        @weight(1)
        @visibility("hidden")
        def test_never(self):
            self.assertEqual(shapes.area(77), 5929)

        @partial_credit(4)
        def test_parts(self, set_score=None):
            set_score(sum(shapes.area(n) == n * n for n in (0, 2, 5, 6)))

        @weight(1)
        @hide_errors("Look at negative sides.")
        def test_negative(self):
            self.assertEqual(shapes.area(-13), 169)

        @weight(1)
        def test_files(self):
            self.assertEqual(check_submitted_files(["shapes.py", "report.pdf"]), [])
            self.assertIn("def area", open("/autograder/submission/shapes.py").read())

        def test_without_a_weight(self):
            self.assertEqual(shapes.area(1), 1)

        @leaderboard("speed")
        def test_board(self, set_leaderboard_value=None):
            set_leaderboard_value(1)
"""
SHAPES = {
    "right": {"shapes.py": "def area(n):\n    return n * n\n", "report.pdf": b"%PDF\xff"},
    "doubles": {"shapes.py": "def area(n):\n    return n + n\n"},
}


def test_gradescope_decorators_mean_what_they_mean_there(tmp_path):
    files_in(tmp_path, {"tests/test_shapes.py": GRADESCOPE})
    write_class(tmp_path / "class", SHAPES)
    graded = Graded(tmp_path, "tests", "tests", "class")
    assert list(graded.points("right"))[:2] == ["hidden_1_2", "test_square"]
    assert (graded.rows["right"]["total"], graded.rows["right"]["max"]) == ("10.5", "10.5")
    assert graded.points("doubles")["test_parts"] == float(graded.rows["doubles"]["total"]) == 2
    page = graded.page("doubles")
    assert "1.10) A square of side 3" in page and "Look at negative sides." in page
    assert not any(value in page for value in ("side 41", "1681", "5929", "-13"))

    (tmp_path / "policy.toml").write_text("[tests]\ndue = 2020-01-01T00:00:00Z\n")
    page = Graded(tmp_path, "tests", "tests").page("doubles")
    assert "1681" in page and "5929" not in page

    assert command(tmp_path, "export", "tests", "--to", "gradescope")[0] == 0
    top = write_class(tmp_path / "autograder", {"submission": SHAPES["doubles"]})
    zipfile.ZipFile(graded.out / "export" / "gradescope.zip").extractall(top / "source")
    if can_sandbox():
        run = [sys.executable, "-m", "autograder.workflows.gradescope", "tests"]
        subprocess.run(run, cwd=top / "source", check=True)
        results = (top / "results" / "results.json").read_text()
        assert json.loads(results)["score"] == 2 and "5929" not in results

    (tmp_path / "tests" / "test_shapes.py").write_text(dedent(GRADESCOPE).replace("5929", "0"))
    status, printed = command(tmp_path, "export", "--to", "term")
    assert status == 2 and "out of date" in printed


RIGHT, WRONG = "def double(n):\n    return 2 * n\n", "def double(n):\n    return n\n"
CHECK = "\ndef test_double():\n    assert double(2) == 4\n"
BY_PATH = """
import importlib.util, pathlib
path = pathlib.Path(__file__).parent.parent / "calc.py"
spec = importlib.util.spec_from_file_location("submission", path)
calc = importlib.util.module_from_spec(spec)
spec.loader.exec_module(calc)

def test_double():
    assert "def double" in path.read_text() and calc.double(2) == 4
"""
LAYOUTS = {
    "the teacher's solution lies beside the tests' folder": {"tests/test_a.py": "from calc import double" + CHECK, "calc.py": RIGHT},
    "it lies among the tests": {"tests/a_test.py": "from calc import double" + CHECK, "tests/calc.py": RIGHT},
    "tests and work share a package": {"tests/__init__.py": "", "tests/test_a.py": "from tests.calc import double" + CHECK, "tests/calc.py": RIGHT},
    "a relative import of a stub": {"tests/__init__.py": "", "tests/test_a.py": "from .calc import double" + CHECK, "tests/calc.py": "def double(n):\n    raise NotImplementedError\n"},
    "a package that only students have": {"tests/test.py": "from src.calc import double" + CHECK},
    "loaded by its path": {"tests/test_a.py": BY_PATH, "calc.py": RIGHT},
    "through a fixture in a subfolder": {"tests/unit/conftest.py": "import importlib, pytest\n@pytest.fixture\ndef double():\n    return importlib.import_module('calc').double\n", "tests/unit/test_a.py": CHECK.replace("()", "(double)", 1)},
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_students_module_is_found(tmp_path, layout):
    files_in(tmp_path, LAYOUTS[layout])
    write_class(tmp_path / "class", {"right": {"calc.py": RIGHT}, "wrong": {"calc.py": WRONG}})
    graded = Graded(tmp_path, "tests", "tests", "class")
    assert [graded.rows[name]["total"] for name in ("right", "wrong")] == ["1", "0"]


@pytest.mark.parametrize(
    ("statement", "helper"),
    [
        ("from . import Tools", "pkg/sub/Tools.py"),
        ("from .. import Tools", "pkg/Tools.py"),
        ("from .more import Tools", "pkg/sub/more/Tools.py"),
    ],
)
def test_a_package_keeps_the_modules_that_it_imports_with_a_dot(tmp_path, statement, helper):
    calc = f"{statement}\ndef double(n):\n    return Tools.double(n)\n"
    right = {"pkg/__init__.py": "", "pkg/sub/calc.py": calc, helper: RIGHT}
    files_in(tmp_path / "solution", right)
    files_in(tmp_path, {"tests/test_a.py": "from pkg.sub.calc import double" + CHECK})
    nested = {f"my work/{name}": text for name, text in right.items()}
    students = {"right": right, "nested": nested, "wrong": right | {helper: WRONG}}
    write_class(tmp_path / "class", students)
    graded = Graded(tmp_path, "tests", "tests", "class", "--solution", "solution")
    assert [graded.rows[name]["total"] for name in students] == ["1", "1", "0"]
    assert "There is 1 test, worth 1 point." in graded.printed


@pytest.mark.parametrize("solution", [(), ("--solution", "solution")])
def test_a_package_keeps_its_data(tmp_path, solution):
    calc = """
        import importlib.resources, pathlib, pkgutil
        from .tools import times
        A = (pathlib.Path(__file__).parent / "a.txt").read_text()
        B = importlib.resources.files("pkg").joinpath("data/b.txt").read_text()
        C = pkgutil.get_data("pkg", "data/b.txt")
        def double(n):
            return times(n, int(A) + int(B) - int(C))
    """
    package = {
        "src/pkg/__init__.py": "from . import calc\n",
        "src/pkg/calc.py": dedent(calc),
        "src/pkg/tools.py": "def times(n, k):\n    return n * k\n",
        "src/pkg/a.txt": "2",
        "src/pkg/data/b.txt": "7",
    }
    if solution:
        files_in(tmp_path / "solution", package)
    files_in(tmp_path, {"tests/test_a.py": "from pkg.calc import double" + CHECK})
    wrong = package | {"src/pkg/calc.py": dedent(calc).replace("- int(C)", "")}
    write_class(tmp_path / "class", {"right": package, "wrong": wrong})
    graded = Graded(tmp_path, "tests", "tests", "class", *solution)
    assert [graded.rows[name]["total"] for name in ("right", "wrong")] == ["1", "0"]


def test_a_patch_may_wrap_what_it_replaces(tmp_path):
    tests = """
        from unittest.mock import patch
        import calc

        @patch("calc.double", wraps=calc.double)
        def test_function(spy):
            assert calc.Maths().twice(1) == 4 and spy.call_count == 2

        @patch("calc.Maths.once", side_effect=calc.Maths().once)
        def test_method(spy):
            assert calc.Maths().twice(1) == 4 and spy.call_count == 2
    """
    maths = "class Maths:\n    def once(self, n): return double(n)\n    def twice(self, n): return "
    files_in(tmp_path, {"tests/test_a.py": tests})
    right, direct = RIGHT + maths + "self.once(self.once(n))", RIGHT + maths + "4 * n"
    write_class(tmp_path / "class", {"right": {"calc.py": right}, "direct": {"calc.py": direct}})
    graded = Graded(tmp_path, "tests", "tests", "class")
    assert [graded.rows[name]["total"] for name in ("right", "direct")] == ["2", "0"]


def test_student_code_may_be_slow_or_crash_when_a_mock_calls_it(tmp_path):
    tests = """
        from unittest.mock import patch
        import calc

        @patch("calc.double", wraps=calc.double)
        def test_twice(spy):
            assert calc.twice(1) == 4
    """
    code = "import os, time\ndef double(n):\n    {}\n    return 2 * n\ndef twice(n):\n    return double(double(n))\n"
    lines = {"slow": "time.sleep(0.3)", "crashes": "os._exit(1)"}
    files_in(tmp_path, {"tests/test_a.py": tests})
    write_class(
        tmp_path / "class", {name: {"calc.py": code.format(line)} for name, line in lines.items()}
    )
    graded = Graded(tmp_path, "tests", "tests", "class")
    assert graded.rows["slow"]["total"] == "1"
    assert graded.rows["crashes"]["status"] != "error" and graded.rows["crashes"]["total"] != "1"


def test_a_test_that_expects_a_given_error_is_about_the_function_that_raises_it(tmp_path):
    tests = """
        import pytest
        from calc import Negative, root
        def test_four():
            assert root(4) == 2
        def test_refusal():
            with pytest.raises(Negative):
                root(-1)
    """
    work = "class Negative(Exception):\n    pass\ndef root(n):\n    {}\n"
    solution = work.format("if n < 0: raise Negative\n    return n ** 0.5")
    files_in(tmp_path, {"tests/test_a.py": tests, "solution/calc.py": solution})
    students = {"blank": work.format("pass"), "wrong": work.format("return n * n")}
    write_class(tmp_path / "class", {name: {"calc.py": text} for name, text in students.items()})
    graded = Graded(tmp_path, "tests", "tests", "class", "--solution", "solution")
    assert graded.rows["blank"]["total"] == graded.rows["wrong"]["total"] == "0"


def test_doubtful_tests_never_give_a_zero(tmp_path):
    tests = {
        "tests/test_a.py": """
            from calc import double, formula
            def test_mistaken():
                assert double(3) == 7
            def test_formula():
                assert eval(formula()) == 4
            def test_plugin(benchmark):
                assert benchmark(double, 1) == 2
        """,
        "tests/test_b.py": """
            import calc
            CASES = [n for n in calc.double([1])]
            def test_early():
                assert CASES == [1, 1]
        """,
    }
    work = RIGHT + "def formula():\n    return {!r}\n"
    files_in(tmp_path, tests | {"solution/calc.py": work.format("2 + 2")})
    escape = f"open({str(tmp_path / 'escaped')!r}, 'w').write('four')"
    students = {"right": work.format("2 * 2"), "runs_code": work.format(escape)}
    write_class(tmp_path / "class", {name: {"calc.py": text} for name, text in students.items()})
    graded = Graded(tmp_path, "tests", "tests", "class", "--solution", "solution")
    open_items = dict.fromkeys(("test_mistaken", "test_plugin", "test_early"))
    assert graded.points("right") == open_items | {"test_formula": 1}
    assert graded.lost("runs_code") == {"test_formula": None}
    assert not (tmp_path / "escaped").exists()
    assert "tests/test_b.py, line 3" in graded.result("right").items["test_early"].review


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"tests/notes.py": "x = 1"}, "holds no tests"),
        ({"tests/test_a.py": "import not_installed\nfrom calc import double" + CHECK}, "pip install"),
        ({"tests/test_a.py": "from calc import double" + CHECK + "def ("}, "SyntaxError"),
        ({"tests/test_a.py": "from calc import double" + CHECK, "tests/conftest.py": "1 / 0"}, "ZeroDivisionError"),
    ],
)  # fmt: skip
def test_tests_that_cannot_load_are_refused(tmp_path, files, message):
    files_in(tmp_path, files | {"class/ann/calc.py": RIGHT})
    status, printed = command(tmp_path, "grade", "tests", "class")
    assert status == 2 and message in printed
    assert not (tmp_path / "out").exists()
