"""A check that is called directly for later students behaves as it did under pytest."""

import pytest
from support import MARK_BY_NAME, small_judge, unsettled

pytestmark = pytest.mark.xdist_group("direct_calls")

CHECKS = """
    import os, random
    import pytest
    import answers

    @pytest.fixture(scope="session")
    def table():
        return {"rows": [1, 2]}

    @pytest.fixture
    def fresh():
        return []

    @pytest.fixture(scope="module")
    def their_double():
        return answers.double(2)

    def test_plain():
        assert answers.double(2) == 4
        assert "test_plain" in os.environ["PYTEST_CURRENT_TEST"]

    @pytest.mark.parametrize("given, wanted", [([1], [2]), ([0, 2], [0, 4])])
    def test_cases(given, wanted):
        answers.double_all(given)
        assert given == wanted

    def test_class_wide_fixture(table):
        answers.double_all(table["rows"])
        assert table == {"rows": [2, 4]}

    def test_own_fixture(fresh):
        fresh.append(answers.double(1))
        assert fresh == [2]

    def test_fixture_of_the_student(their_double):
        assert their_double == 4

    @pytest.mark.xfail(strict=True)
    def test_marked():
        assert answers.double(2) != 4

    def test_seeded():
        random.seed(7)
        drawn = answers.draw()
        random.seed(7)
        assert drawn == random.random()
"""
RIGHT = """
    import random
    def double(x): return 2 * x
    def double_all(rows): rows[:] = map(double, rows)
    def draw(): return random.random()
"""
WRONG = RIGHT.replace("2 * x", "3 * x").replace("random.random()", "0.5")
DIRECT = {"test_plain", "test_cases", "test_class_wide_fixture", "test_seeded"}


def problems_of(judge, source):
    return {id: result.problems for id, result in unsettled(judge, source).items()}


def called_directly(judge):
    return {node.originalname for node in judge.suite.direct_calls.arguments}


def test_each_student_gets_the_verdicts_of_a_first_run(tmp_path):
    with small_judge(tmp_path, CHECKS, RIGHT) as judge:
        first = problems_of(judge, WRONG)
        assert all(first.values())
        assert called_directly(judge) == DIRECT
        for _ in range(2):
            assert not any(problems_of(judge, RIGHT).values())
            assert problems_of(judge, WRONG) == first


def test_hooks_of_a_conftest_run_for_every_student(tmp_path, monkeypatch):
    hook = "\ndef pytest_runtest_setup(item):\n    item.module.SET_UP.append(1)\n"
    monkeypatch.setattr("support.MARK_BY_NAME", MARK_BY_NAME + hook)
    checks = (
        "import answers\nSET_UP = []\ndef test_one():\n    assert SET_UP.pop() == answers.one\n"
    )
    with small_judge(tmp_path, checks, "one = 1") as judge:
        for _ in range(3):
            assert unsettled(judge, "one = 1")["one"].passed
        assert not called_directly(judge)
