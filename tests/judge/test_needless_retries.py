"""A retry is skipped only where it could not change the result."""

import re
from contextlib import closing
from textwrap import dedent
from unittest import mock

import pytest
from existing_courses import Graded, files_in
from support import small_course

from autograder.harness.checking.workspace import Workspace
from autograder.judge.judge import Judge, Settings
from autograder.judge.needless_retries import NeedlessRetries
from autograder.sandbox import can_sandbox

pytestmark = pytest.mark.xdist_group("needless_retries")

CHECKS = """
    import answers

    def test_first():
        assert answers.first() == 1

    class TestSecond:
        def test_once(self): assert answers.second() == 2
        def test_again(self): assert answers.second() == 2

    def test_third():
        assert answers.third() == 3
"""
REFERENCE = """
    def first():
        ### BEGIN SOLUTION
        return 1
        ### END SOLUTION

    def second():
        ### BEGIN SOLUTION
        return 2
        ### END SOLUTION

    def third():
        ### BEGIN SOLUTION
        return 3
        ### END SOLUTION
"""
RIGHT = {"first": "return 1", "second": "return 2", "third": "return 3"}

# What stands at the top, how `first` spoils it, and how `second` then fails through no fault.
SPOILERS = {
    "a global name": ("N = 2", "globals()['N'] = 0", "return N"),
    "a global statement": ("N = 2", "global N; N = 0", "return N"),
    "a list": ("ROWS = [2]", "ROWS[0] = 0", "return ROWS[0]"),
    "a list under another name": ("A = B = [[2]]", "row = A[0]; row[0] = 0", "return B[0][0]"),
    "a default argument": ("def get(x=[2]): return x", "get()[0] = 0", "return get()[0]"),
    "a class attribute": ("class C: n = 2", "C.n = 0", "return C.n"),
    "an object": ("class C: pass\nc = C(); c.n = 2", "c.n = 0", "return c.n"),
    "a function's attribute": ("", "second.n = 0", "return vars(second).get('n', 2)"),
    "an iterator": ("NUMBERS = iter([2, 2])", "list(NUMBERS)", "return next(NUMBERS, 0)"),
    "a cache": (
        "from functools import cache\n@cache\ndef get(): return [2]",
        "get()[0] = 0",
        "return get()[0]",
    ),
    "a closure": (
        "def make():\n    box = [2]\n    return lambda: box\nget = make()",
        "get().insert(0, 0)",
        "return get()[0]",
    ),
    "an array": ("import numpy\nA = numpy.array([2])", "A.fill(0)", "return int(A[0])"),
    "a library": ("import math", "math.sqrt = lambda x: 0", "return math.sqrt(4)"),
    "a library under another name": ("import math", "m = math; m.e = 0", "return int(math.e)"),
    "a library that is imported late": ("import math", "import math as m; m.e = 0", "return int(math.e)"),
    "a library's setting": (
        "import decimal",
        "decimal.getcontext().prec = 1",
        "return int(decimal.Decimal(12) + 0) - 10",
    ),
    "the environment": ("import os", "os.environ['N'] = '0'", "return int(os.environ.get('N', 2))"),
    "a file": (
        "from pathlib import Path",
        "Path('note').write_text('x')",
        "return 0 if Path('note').exists() else 2",
    ),
}  # fmt: skip

# The top of the file, and how `second` gets at the wrong answer of `first`.
ROUTES = {
    "a call": ("", "return first() + 1"),
    "a helper": ("def helper(): return first()", "return helper() + 1"),
    "a table": ("", "return TABLE['one']() + 1"),
    "a value from the top level": ("", "return ONE + 1"),
    "a name in a string": ("", "return globals()['fir' + 'st']() + 1"),
    "a property": ("class C:\n    one = property(lambda self: first())", "return C().one + 1"),
    "a base class": (
        "class B:\n    def __call__(self): return first()\nclass C(B): pass",
        "return C()() + 1",
    ),
    "a method by name": (
        "import operator\nclass C:\n    def get(self): return first()",
        "return operator.methodcaller('get')(C()) + 1",
    ),
    "a format": (
        "class C:\n    @property\n    def one(self): return first()",
        "return int('{0.one}'.format(C())) + 1",
    ),
    "a registry": (
        "ALL = []\ndef listed(f): ALL.append(f); return f\n@listed\ndef helper(): return first()",
        "return ALL[0]() + 1",
    ),
    "an operator": ("class C:\n    def __len__(self): return first()", "return len(C()) + 1"),
}


def judge_for(folder, checks):
    root = small_course(folder, checks, REFERENCE)
    rubric = root / "assignments/small/assignment.toml"
    text = re.sub(
        r'id = "(\w+)"', lambda m: f'{m[0]}\ndefines = ["{m[1].lower()}"]', rubric.read_text()
    )
    rubric.write_text(text)
    return closing(Judge(Settings(root, "small", "seed", can_sandbox())))


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    with judge_for(tmp_path_factory.mktemp("course"), CHECKS) as judge:
        yield judge


def source_of(top="", bottom="", **bodies):
    functions = [f"def {name}():\n    {body}" for name, body in (RIGHT | bodies).items()]
    return "\n".join([top, *functions, bottom, ""])


def graded(judge, source):
    """The share of each item, and the number of sandboxes that it took."""
    with mock.patch.object(Workspace, "start", autospec=True, side_effect=Workspace.start) as start:
        results = judge.grade({"answers.py": source.encode()})[0]
    return [result.share for result in results.values()], start.call_count


def graded_with_every_retry(judge, source):
    with mock.patch.object(NeedlessRetries, "is_undisturbed", return_value=False):
        return graded(judge, source)[0]


def test_one_isolated_mistake_takes_one_sandbox(judge):
    assert graded(judge, source_of(second="return 0")) == ([1, 0, 1], 1)


def test_mistakes_that_do_not_meet_take_one_sandbox(judge):
    assert graded(judge, source_of(first="return 0", third="return 1 / 0")) == ([0, 1, 0], 1)


@pytest.mark.parametrize("case", SPOILERS)
@pytest.mark.parametrize("answer", [1, 0])
def test_what_an_earlier_item_leaves_behind_costs_nothing(judge, case, answer):
    top, spoil, second = SPOILERS[case]
    source = source_of(top, first=f"{spoil}; return {answer}", second=second)
    shares, sandboxes = graded(judge, source)
    assert shares == [answer, 1, 1] and sandboxes > 1


@pytest.mark.parametrize("case", ROUTES)
def test_an_earlier_mistake_is_carried_by_any_route(judge, case):
    top, second = ROUTES[case]
    bottom = "TABLE = {'one': lambda: first()}" if "TABLE" in second else ""
    bottom += "ONE = first()" if "ONE" in second else ""
    assert graded(judge, source_of(top, bottom, first="return 0", second=second))[0] == [0, 1, 1]


# How the checks keep the answer of `first`, which the check of `second` then gets as `one`.
KEPT_BY_CHECKS = {
    "a module's fixture": "@pytest.fixture(scope='module')\ndef one(): return answers.first()",
    "a session's fixture": "@pytest.fixture(scope='session')\ndef one(): yield answers.first()",
    "a cache": "@functools.cache\ndef get(): return answers.first()\n@pytest.fixture\ndef one(): return get()",
    "a list": "KEPT = []\n@pytest.fixture\ndef one():\n    if not KEPT: KEPT.append(answers.first())\n    return KEPT[0]",
    "set-up": "def setup_module():\n    global ONE\n    ONE = answers.first()\n@pytest.fixture\ndef one(): return ONE",
}  # fmt: skip


@pytest.mark.parametrize("case", KEPT_BY_CHECKS)
def test_an_earlier_mistake_is_carried_through_what_the_checks_keep(tmp_path, case):
    checks = f"import functools\nimport pytest\nimport answers\n{KEPT_BY_CHECKS[case]}\n"
    checks += "def test_first(one): assert one == 1\n"
    checks += "def test_second(one): assert answers.second() == one + 1\n"
    with judge_for(tmp_path, checks) as judge:
        assert graded(judge, source_of(first="return 0"))[0] == [0, 1]


def test_an_item_that_spoils_its_own_later_checks_scores_as_with_a_retry(judge):
    source = source_of("CALLS = []", second="CALLS.append(1); return 1 + len(CALLS)")
    assert graded(judge, source)[0] == graded_with_every_retry(judge, source)


TESTS = """
    import unittest
    from sums import half, twice

    class Sums(unittest.TestCase):
        def test_half(self): self.assertEqual(half(4), 2)
        def test_twice(self): self.assertEqual(twice(4), 8)
"""


def test_a_failed_test_of_an_existing_suite_does_not_spoil_the_next(tmp_path):
    right = "N = [2]\ndef half(x): return x / N[0]\ndef twice(x): return x * N[0]\n"
    files = {
        "tests/test_sums.py": dedent(TESTS),
        "solution/sums.py": right,
        "class/right/sums.py": right,
        "class/spoils/sums.py": right.replace("x / N[0]", "N.pop()  / 0"),
    }
    arguments = ("tests", "class", "--solution", "solution")
    done = Graded(files_in(tmp_path, files), "tests", *arguments)
    assert list(done.lost("spoils").values()) == [0]
