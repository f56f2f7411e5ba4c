"""What a teacher's tests set up for student code has the same effect as under plain pytest."""

import subprocess
import sys
from textwrap import dedent

import pytest
from existing_courses import Graded, files_in

WORK = dedent("""
    import decimal, logging, os, random, sys
    import numpy as np

    def roll(): return random.randint(1, 10**6)
    def draw(): return int(np.random.randint(10**6))
    def ask(): return input()
    def read(path): return open(path).read()
    def save(): open("output.txt", "w").close(); return True
    def say(): print("hi")
    def log(): logging.getLogger("words").info("fine")
    def depth(n): return 0 if n == 0 else 1 + depth(n - 1)
    def divide(): return np.ones(1) / 0
    def third(): return str(decimal.Decimal(1) / 3)
    def setting(): return SETTING
    def mode(): return os.environ.get("MODE")
    def arguments(): return sys.argv[1:]
""")
# Each function runs, so that it uses up what the tests have set up, and then gives a wrong answer.
WRONG = """
import logging
def spoilt(function):
    def wrong(*args):
        try: function(*args)
        except Exception: pass
        print("wrong")
        logging.getLogger("words").info("wrong")
    return wrong
for name in "roll draw ask read save say log depth divide third setting mode arguments".split():
    globals()[name] = spoilt(globals()[name])
"""
HEADER = """
import builtins, decimal, io, logging, os, random, sys, unittest
from unittest import mock
import numpy as np
import pytest
import words

own = random.Random(42)
ROLLS = [own.randint(1, 10**6) for _ in range(2)]
"""
SUITES = {
    "seeds_at_the_top_level": """
        random.seed(42)
        np.random.seed(7)
        same = np.random.RandomState(7)
        assert np.random.rand() == same.rand()
        DRAWS = [same.randint(10**6) for _ in range(2)]

        def test_first(): assert (words.roll(), words.draw()) == (ROLLS[0], DRAWS[0])
        def test_second(): assert (words.roll(), words.draw()) == (ROLLS[1], DRAWS[1])
    """,
    "seeds_for_several_tests": """
        class TestClass(unittest.TestCase):
            @classmethod
            def setUpClass(cls): random.seed(42)
            def test_first(self): assert words.roll() == ROLLS[0]
            def test_second(self): assert words.roll() == ROLLS[1]

        @pytest.fixture(scope="module")
        def wanted():
            random.seed(42)
            return ROLLS

        def test_first(wanted): assert words.roll() == wanted[0]
        def test_second(wanted): assert words.roll() == wanted[1]

        def test_seeds_last():
            assert words.roll()
            random.seed(42)

        def test_after_that(): assert words.roll() == ROLLS[0]
    """,
    "patches_at_the_top_level": """
        sys.stdin = io.StringIO("a\\nb\\n")
        sys.argv[1:] = ["x"]
        random.randint = lambda low, high: 4
        fake = mock.patch("numpy.random.randint", side_effect=[1, 2]).start()

        def test_first(): assert (words.ask(), words.draw()) == ("a", 1)
        def test_second(): assert (words.ask(), words.draw(), fake.call_count) == ("b", 2, 2)
        def test_others(): assert (words.roll(), words.arguments()) == (4, ["x"])
    """,
    "assignments_to_libraries": """
        def test_assigns():
            real, random.randint = random.randint, lambda low, high: 4
            try: assert words.roll() == 4
            finally: random.randint = real

        def test_has_the_real_one(): assert words.roll() > 4

        def test_replaces_the_environment():
            with mock.patch("os.environ", {"MODE": "a"}): assert words.mode() == "a"
            before = dict(os.environ)
            os.environ["MODE"] = "b"
            try: assert words.mode() == "b"
            finally: os.environ = before

        def test_adds_a_name():
            setattr(builtins, "SETTING", 3)
            assert words.setting() == 3

        @pytest.fixture(scope="module")
        def drawn():
            mock.patch("numpy.random.randint", return_value=5).start()
            return 5

        def test_a_fixture_patches(drawn): assert words.draw() == drawn
    """,
    "files_at_the_top_level": """
        os.makedirs("empty", exist_ok=True)
        with open("made.txt", "w") as file: file.write("abc")

        open("output.txt", "w").close()

        def test_output_file(): assert words.save()
        def test_file(): assert words.read("made.txt") == "abc"

        def test_folder():
            with open("empty/new.txt", "w") as file: file.write("x")
            assert words.read("empty/new.txt") == "x"
    """,
    "output_and_logs": """
        class TestOutput(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.real, sys.stdout = sys.stdout, io.StringIO()
                cls.printed, cls.logged = sys.stdout, io.StringIO()
                cls.handler = logging.StreamHandler(cls.logged)
                logging.getLogger("words").addHandler(cls.handler)
                logging.getLogger("words").setLevel(logging.INFO)

            @classmethod
            def tearDownClass(cls):
                sys.stdout = cls.real
                logging.getLogger("words").removeHandler(cls.handler)

            def logs_of(self, function):
                with self.assertLogs("words") as logs: function()
                return logs.output

            def test_1(self): words.say(); assert self.printed.getvalue() == "hi\\n"
            def test_2(self): words.say(); assert self.printed.getvalue() == "hi\\nhi\\n"
            def test_3(self): words.log(); assert self.logged.getvalue() == "fine\\n"
            def test_4(self): assert self.logs_of(words.log) == ["INFO:words:fine"]
    """,
    "streams_at_the_top_level": """
        sys.stdout.reconfigure(encoding="utf-8")
        assert sys.stderr.fileno() and sys.stderr.buffer
        sys.stdout = printed = io.StringIO()

        def test_output(): words.say(); assert printed.getvalue().endswith("hi\\n")
    """,
    "a_closed_stream": """
        def test_leaves_a_closed_stream():
            with io.StringIO() as sys.stdout:
                words.say()
                printed = sys.stdout.getvalue()
            assert printed == "hi\\n"

        def test_after_that(): assert words.say() is None and words.roll()
    """,
    "settings": """
        decimal.getcontext().prec = 2

        def test_from_the_top_level(): assert words.third() == "0.33"

        def test_usual_limit():
            with pytest.raises(RecursionError): words.depth(5000)

        def test_higher_limit():
            sys.setrecursionlimit(20_000)
            assert words.depth(5000) == 5000

        def test_it_lasts(): assert words.depth(5000) == 5000

        def test_errors():
            with np.errstate(all="raise"), pytest.raises(FloatingPointError): words.divide()

        def test_errors_end(): assert words.divide() == np.inf
    """,
}


@pytest.mark.parametrize("name", SUITES)
def test_right_work_passes_as_under_pytest_even_after_wrong_work(tmp_path, name):
    files = {"tests/test_words.py": HEADER + dedent(SUITES[name]), "plain/words.py": WORK}
    files |= {f"class/{student}/words.py": f"{WORK}# {student}" for student in ("a", "c")}
    files_in(tmp_path, files | {"class/b/words.py": WORK + WRONG})
    options = ["-q", "-pno:cacheprovider", "--disable-plugin-autoload"]
    if name in ("output_and_logs", "streams_at_the_top_level"):
        options.append("--capture=no")  # as under unittest, which leaves stdout to the tests
    plain = [sys.executable, "-m", "pytest", *options, "../tests"]
    ran = subprocess.run(plain, cwd=tmp_path / "plain", capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout
    limit = sys.getrecursionlimit()
    done = Graded(tmp_path, "tests", "tests", "class")
    assert [set(done.points(student).values()) for student in "abc"] == [{1}, {0}, {1}]
    assert sys.getrecursionlimit() == limit


def test_a_seed_in_the_students_file_lasts(tmp_path):
    tests = "import words\ndef test_a(): assert words.roll() == 670488\n"
    tests += "def test_b(): assert words.roll() == 116740"
    files = {"tests/test_words.py": tests, "class/a/words.py": WORK + "random.seed(42)"}
    done = Graded(files_in(tmp_path, files), "tests", "tests", "class")
    assert list(done.points("a").values()) == [1, 1]


def test_a_mistake_that_shifts_the_random_numbers_costs_no_other_test_its_points(tmp_path):
    tests = HEADER + dedent("""
        random.seed(42)
        def test_roll(): assert words.roll() == ROLLS[0]
        def test_again(): assert words.again() == ROLLS[1]
        def test_depth(): assert words.depth(2) == 2
    """)
    right = WORK + "def again(): return random.randint(1, 10**6)\n"
    shifts = right + "def roll(): return random.random() + random.random() + random.random()\n"
    files = {"tests/test_words.py": tests, "solution/words.py": right}
    files["class/shifts/words.py"] = shifts + "def depth(n): return 0"
    files["class/own/words.py"] = right + "def again(): return random.randint(1, 6)"
    done = Graded(files_in(tmp_path, files), "tests", "tests", "class", "--solution", "solution")
    assert list(done.points("shifts").values()) == [0, None, 0]
    assert list(done.points("own").values()) == [1, 0, 1]


def test_a_copy_of_the_environment_gives_away_no_token(tmp_path, monkeypatch):
    monkeypatch.setenv("MOODLE_TOKEN", "secret")
    tests = "import os, words\nos.environ = os.environ | {'MODE': 'a'}\n"
    tests += "def test_sees(): assert words.sees() == ['a', None]"
    work = "import os\ndef sees(): return [os.getenv('MODE'), os.environ.get('MOODLE_TOKEN')]"
    files = {"tests/test_words.py": tests, "class/a/words.py": work}
    done = Graded(files_in(tmp_path, files), "tests", "tests", "class")
    assert list(done.points("a").values()) == [1]


FORKING = """
    import multiprocessing
    import words

    def test_with_a_time_limit():
        results = multiprocessing.Queue()
        child = multiprocessing.get_context("fork").Process(target=lambda: results.put(words.depth(3)))
        child.start()
        child.join(5)
        assert results.get(timeout=1) == 3

    def test_afterwards(): assert words.depth(4) == 4
"""


def test_a_test_that_forks_goes_to_review_and_spoils_no_other(tmp_path):
    files = {"tests/test_words.py": FORKING, "class/a/words.py": WORK}
    done = Graded(files_in(tmp_path, files), "tests", "tests", "class")
    assert list(done.points("a").values()) == [None, 1]
    assert "multiprocessing does (tests/test_words.py, line 8)" in done.rows["a"]["reason"]


# Student code does not see this option, so right work fails the first test.
UNSEEN_SET_UP = """
    import numpy as np
    import words

    def test_text():
        with np.printoptions(precision=1):
            assert words.text() == "[0.3]"

    def test_two(): assert words.two() == 2
"""
TEXT = "import numpy as np\ndef two(): return 2\ndef text(): return str(np.ones(1) / 3)\n"


def class_that_fails(folder, size, **more):
    files = {f"class/s{number}/words.py": f"{TEXT}# {number}" for number in range(size)}
    files |= {f"class/{student}/words.py": source for student, source in more.items()}
    files_in(folder, files | {"tests/test_words.py": UNSEEN_SET_UP})
    return Graded(folder, "tests", "tests", "class")


def test_without_a_solution_a_test_that_nobody_passes_gives_no_zero(tmp_path):
    blank = "def two(): return 3\ndef text(): raise NotImplementedError"
    done = class_that_fails(tmp_path, 5, blank=blank)
    assert list(done.points("s0").values()) == [None, 1]
    assert done.rows["s0"]["status"] == "review"
    assert "No student passes this test" in done.rows["s0"]["reason"]
    assert "A person will decide this." in done.page("s0")
    assert list(done.points("blank").values()) == [0, 0]


def test_one_student_who_passes_shows_that_a_test_works(tmp_path):
    done = class_that_fails(tmp_path, 5, other=TEXT + "def text(): return '[0.3]'")
    assert list(done.points("s0").values()) == [0, 1]


def test_a_few_students_may_all_be_wrong(tmp_path):
    assert list(class_that_fails(tmp_path, 4).points("s0").values()) == [0, 1]
