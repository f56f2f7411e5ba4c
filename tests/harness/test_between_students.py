"""Nothing that the checks keep of one student's answers reaches the next student."""

import os

import pytest
from existing_courses import Graded, files_in
from support import shares, small_judge, unsettled, write

# Ways to write a helper `get` that asks the student's code only once.
HELPERS = {
    "functools": "@functools.cache\ndef get(): return answers.value()",
    "a wrapped cache": "def logged(f): return lambda: f()\n@logged\n@functools.lru_cache(1)\ndef get(): return answers.value()",
    "a cached method": "class C:\n    @classmethod\n    @functools.cache\n    def get(cls): return answers.value()\ndef get(): return C.get()",
    "a cached property": "class C:\n    @functools.cached_property\n    def v(self): return answers.value()\nc = C()\ndef get(): return c.v",
    "a global": "V = None\ndef get():\n    global V\n    V = V or answers.value()\n    return V",
    "a class attribute": "class C: v = None\ndef get():\n    C.v = C.v or answers.value()\n    return C.v",
    "a new class attribute": "class C(abc.ABC): pass\ndef get():\n    C.v = getattr(C, 'v', 0) or answers.value()\n    return C.v",
    "a default argument": "def get(known={}): return known.setdefault(0, answers.value())",
    "a function's attribute": "def get(): return vars(get).setdefault('v', answers.value())",
    "a closure": "def once(f):\n    known = {}\n    return lambda: known.setdefault(0, f())\nget = once(lambda: answers.value())",
    "nonlocal": "def make():\n    v = 0\n    def get():\n        nonlocal v\n        v = v or answers.value()\n        return v\n    return get\nget = make()",
    "an array": "import numpy\nA = numpy.zeros(1)\ndef get():\n    A[0] = A[0] or answers.value()\n    return A[0]",
    "a data frame": "import pandas\nF = pandas.DataFrame({'a': [0]})\ndef get():\n    if 'v' not in F: F['v'] = answers.value()\n    return F['v'][0]",
    "a reshaped array": "import numpy\nA = numpy.zeros(4)\ndef get():\n    if A.ndim == 1: A.resize((2, 2)); A[0, 0] = answers.value()\n    return A[0, 0]",
    "a library's object": "import queue\nQ = queue.Queue()\ndef get():\n    Q.put(answers.value())\n    return Q.queue[0]",
    "slots": "class C: __slots__ = ['v']\nc = C()\ndef get():\n    c.v = getattr(c, 'v', 0) or answers.value()\n    return c.v",
    "a subclass of dict": "class D(dict): pass\nKNOWN = D()\ndef get(): return KNOWN.setdefault(0, answers.value())",
    "the arguments": "import sys\ndef get():\n    if type(sys.argv[-1]) is str: sys.argv.append(answers.value())\n    return sys.argv[-1]",
    "the environment": "import os\ndef get(): return int(os.environ.setdefault('KEPT_ANSWER', str(answers.value())))",
    "a helper that is imported late": "def get():\n    from .late import KNOWN\n    return KNOWN.setdefault(0, answers.value())",
}  # fmt: skip


@pytest.mark.parametrize("helper", HELPERS)
def test_a_helper_forgets_the_last_student(tmp_path, helper):
    checks = f"import abc, functools\nimport answers\n{HELPERS[helper]}\n"
    checks += "def test_value(): assert get() == 1\n"
    write(tmp_path, {"assignments/small/checks/late.py": "KNOWN = {}"})
    with small_judge(tmp_path, checks, "def value(): return 1") as judge:
        found = [shares(unsettled(judge, f"def value(): return {n}")) for n in (1, 2, 1)]
    assert found == [{"value": 1}, {"value": 0}, {"value": 1}]


@pytest.mark.parametrize(
    "effect", ["C.v = 1", "global V; V = 1", "KNOWN[0] = 1", "os.environ['EFFECT'] = '1'"]
)
def test_what_a_fixture_sets_up_is_there_for_each_student(tmp_path, effect):
    checks = f"""
        import os, pytest
        import answers
        class C: v = 0
        V, KNOWN = 0, {{}}

        @pytest.fixture(scope="session")
        def ready():
            {effect}
            return True

        def test_value(ready): assert answers.value() == C.v + V + len(KNOWN) + ('EFFECT' in os.environ)
        """
    with small_judge(tmp_path, checks, "def value(): return 1") as judge:
        found = [shares(unsettled(judge, f"def value(): return {n}")) for n in (1, 0, 1)]
    assert found == [{"value": 1}, {"value": 0}, {"value": 1}]


def test_a_fixture_that_only_loads_the_reference_is_computed_once(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # loading the reference sets it
    checks = """
        import pytest
        import answers

        @pytest.fixture(scope="session")
        def right(reference): return reference("answers").value()

        def test_value(right): assert answers.value() == right
        """
    with small_judge(tmp_path, checks, "def value(): return 1") as judge:
        assert shares(unsettled(judge, "def value(): return 1")) == {"value": 1}
        assert list(judge.suite.bridge.class_wide.values.values())[-1] == 1
    assert os.environ["MPLBACKEND"] == "Agg"


SUITE = """
    import os, unittest
    from pathlib import Path
    import sums

    HERE = Path(__file__).parent
    os.environ["SUMS_A"] = "1"

    class Sums(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            os.environ["SUMS_B"] = "2"

        def test_1_saves(self):
            (HERE / "made").mkdir()
            (HERE / "made/answer.txt").write_text(str(sums.two()))

        def test_2_reads(self):
            self.assertEqual((HERE / "made/answer.txt").read_text(), "2")

        def test_3_adds(self):
            with open(HERE / "log.txt", "a") as log:
                log.write(str(sums.three()))
            self.assertEqual((HERE / "log.txt").read_text(), "start3")
            os.rename(HERE / "log.txt", HERE / "old.txt")

        def test_4_sets(self):
            os.environ["SUMS_C"] = "3"
            self.assertEqual(sums.mode(), ["1", "2", "3"])
"""
SUMS = "import os\ndef two(): return 2\ndef three(): return 3\ndef mode(): return [os.getenv(f'SUMS_{c}') for c in 'ABC']"


def test_each_student_finds_the_files_and_the_environment_of_the_tests_unchanged(tmp_path):
    files = {"tests/test_sums.py": SUITE, "tests/log.txt": "start", "solution/sums.py": SUMS}
    files |= {f"class/{name}/sums.py": f"{SUMS}\n# {name}" for name in ("right", "right2")}
    files["class/wrong/sums.py"] = SUMS.replace("return 2", "return 1 / 0")
    done = Graded(files_in(tmp_path, files), "tests", "tests", "class", "--solution", "solution")
    assert list(done.points("right").values()) == list(done.points("right2").values()) == [1] * 4
    assert list(done.points("wrong").values()) == [0, 0, 1, 1]


PATCHING_SUITE = """
    import contextlib, os, tempfile, unittest
    from unittest import mock
    import asks

    class A(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            patcher = mock.patch("builtins.input", return_value="7")
            patcher.start()
            cls.addClassCleanup(patcher.stop)

        def test_1(self): self.assertEqual(asks.ask(), "7")
        def test_2(self): self.assertEqual(asks.ask(), "7")

    class B(unittest.TestCase):
        def test_1_has_the_real_functions(self):
            import statistics
            self.assertEqual(asks.middle(), statistics.median([1, 2, 3]))

        def test_2_stops_its_patches_only_if_it_passes(self):
            patchers = [mock.patch("builtins.open", mock.mock_open(read_data="x"))]
            patchers.append(mock.patch("statistics.median", return_value=0))
            for patcher in patchers: patcher.start()
            self.assertEqual(asks.read(), "x")
            for patcher in patchers: patcher.stop()

        def test_3_is_spoilt_by_those_patches(self):
            import statistics
            self.assertEqual(asks.middle(), statistics.median([1, 2, 3]))

    class C(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.enterClassContext(mock.patch("subprocess.run", return_value=5))

        def test_1(self): self.assertEqual(asks.run(), 5)
        def test_2(self): self.assertEqual(asks.run(), 5)

    class D(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.enterClassContext(contextlib.chdir(tempfile.mkdtemp()))
            os.mkdir("f")

        def test_1(self): self.assertEqual(asks.files(), ["f"])
        def test_2(self): self.assertEqual(asks.files(), ["f"])

    class E(unittest.TestCase):
        def test_1(self): self.assertFalse(os.path.exists("f"))
"""
ASKS = (
    "import os, subprocess\ndef files(): return os.listdir()\ndef run(): return subprocess.run(0)\n"
)
ASKS += "def ask(): return input()\ndef middle(): return 2\ndef read(): return open('f').read()"


def test_a_patch_lasts_as_long_as_under_unittest_but_never_reaches_the_next_student(tmp_path):
    files = {"tests/test_asks.py": PATCHING_SUITE, "solution/asks.py": ASKS}
    files |= {"class/a_wrong/asks.py": ASKS + " + '!'", "class/right/asks.py": ASKS}
    done = Graded(files_in(tmp_path, files), "tests", "tests", "class", "--solution", "solution")
    assert list(done.points("a_wrong").values()) == [1, 1, 1, 0, *[1] * 6]
    assert list(done.points("right").values()) == [1] * 10
