"""What the kit adds to plain pytest: weights, explanations, and verdicts that pytest cannot give."""

from textwrap import dedent

import pytest
import support
from support import grade, run, small_judge, submission, unsettled, write, write_class

from autograder.harness.spec import UsageError

pytestmark = pytest.mark.xdist_group("checks")
CHECKS = """
    import asyncio, json, pickle, subprocess, unittest
    import pytest
    import answers
    from answers import double
    from autograder.harness import expect, expect_error, in_sandbox

    def test_equal():
        counter = answers.Counter(start=1)
        counter.add([2, 3])
        assert counter.totals() == {"sum": 6}

    def test_reversed():
        assert 4 == double(2), "Twice two."

    def test_changed_argument():
        numbers = [3, 1]
        assert answers.Counter().add(numbers) is None
        assert answers.largest(numbers) == 3

    def test_claim():
        assert isinstance(double(2), int)

    async def test_async():
        await asyncio.sleep(0)
        assert double(2) == 4

    class TestWeights:
        @pytest.mark.weight(3)
        def test_heavy(self): assert double(0) == 0
        def test_light(self): assert double(2) == 4
        @pytest.mark.weight(0)
        def test_free(self): assert double(3) == 6
        @pytest.mark.skip
        def test_skipped(self): assert False

    class TestCase(unittest.TestCase):
        def test_equal(self): self.assertEqual(double(2), 4)

    def test_any_exception():
        with pytest.raises(Exception):
            answers.invert(0)

    def test_any_exception_of_work(work):
        expect_error(Exception, work.module("answers").invert, 0)

    def test_swallowed():
        try:
            answers.invert(0)
        except:
            pass

    def test_odd_result():
        assert answers.Counter().totals()["sum"] == 0

    def test_skips_itself():
        if double(1) != 2:
            pytest.skip()

    def test_skips_itself_too(): assert double(0) == 0

    def helper(number): return number + 1

    @in_sandbox
    def subclassed(start):
        class Loud(answers.Counter):
            def totals(self): return helper(super().totals()["sum"])
        return Loud(start).totals(), double(start)

    def test_in_sandbox():
        assert subclassed(2) == (3, 4)
    """
RIGHT = """
    def double(n): return 2 * n
    def invert(n): return 1 / n
    def largest(numbers): return max(numbers)
    class Counter:
        def __init__(self, start=0): self.sum = start
        def add(self, numbers): self.sum += sum(numbers)
        def totals(self): return {"sum": self.sum}
    """
WRONG = """
    def double(n): return 2.5 * n
    def invert(n):
        raise NotImplementedError
    def largest(numbers):
        numbers.sort()
        return numbers[0]
    class Counter:
        def __init__(self, start=0): self.sum = start
        def add(self, numbers): self.sum += len(numbers)
        def totals(self): return {"sum": self.sum} if self.sum else None
    """


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with small_judge(tmp_path_factory.mktemp("checks"), CHECKS, RIGHT) as judge:
        yield judge


@pytest.fixture(scope="module")
def wrong(small):
    return unsettled(small, WRONG)


def test_right_work_passes(small):
    assert all(result.passed for result in unsettled(small, RIGHT).values())


def test_a_plain_assert_shows_both_values_and_the_calls(wrong):
    (problem,) = wrong["equal"].problems
    assert (problem.expected, problem.actual) == ("{'sum': 6}", "{'sum': 3}")
    assert problem.difference == "at ['sum']: expected 6, got 3"
    exec("\n".join(problem.calls[1:-1]), names := {"answers": _module(WRONG)})
    assert problem.calls[0] == "import answers"
    assert repr(eval(problem.calls[-1], names)) == problem.actual


def _module(source):
    exec(dedent(source), names := {})
    return type("answers", (), names)


def test_the_students_value_is_the_actual_one_on_either_side(wrong):
    (problem,) = wrong["reversed"].problems
    assert (problem.message, problem.expected, problem.actual) == ("Twice two.", "4", "5.0")
    assert problem.calls == ["import answers", "answers.double(2)"]
    (problem,) = wrong["Case"].problems
    assert (problem.expected, problem.actual) == ("4", "5.0")


def test_a_call_is_shown_with_its_arguments_as_they_were(wrong):
    assert wrong["changed_argument"].problems[0].calls[-1] == "answers.largest([3, 1])"


def test_another_kind_of_assert_says_what_should_hold(wrong):
    assert wrong["claim"].problems[0].message == "This should hold: isinstance(5.0, int)"


def test_an_async_check_is_run(wrong):
    assert wrong["async"].share == 0 and not wrong["async"].review


def test_checks_count_by_their_weights(wrong):
    assert wrong["Weights"].share == 0.75 and len(wrong["Weights"].outcomes) == 3


@pytest.mark.parametrize("item", ["any_exception", "any_exception_of_work", "swallowed"])
def test_an_unwritten_function_passes_nothing(small, wrong, item):
    assert wrong[item].is_unwritten
    absent = unsettled(small, RIGHT.replace("def invert", "def other"))
    assert absent[item].is_unwritten


def test_a_conditional_not_implemented_error_is_an_exception_like_any_other(small):
    source = RIGHT.replace(
        "return 1 / n", "\n        if not n:\n            raise NotImplementedError"
    )
    assert unsettled(small, source)["any_exception"].passed


def test_an_error_in_a_check_names_its_file_and_line(wrong):
    line = dedent(CHECKS).split("\n").index('    assert answers.Counter().totals()["sum"] == 0') + 1
    assert f"checks/test_small.py, line {line}" in wrong["odd_result"].problems[0].message


def test_a_student_cannot_make_a_check_skip_itself(tmp_path):
    checks = """
        import pytest
        from answers import READY, double
        class TestAll:
            def test_easy(self): assert double(0) == 0
            def test_hard(self):
                if not READY: pytest.skip()
                assert double(2) == 4
        """
    with small_judge(tmp_path, checks, "READY = True\ndef double(n): return 2 * n") as judge:
        result = judge.grade({"answers.py": b"READY = False\ndef double(n): return 0"})[0]["All"]
    assert "test_hard skips itself for this work" in result.review


def test_an_authors_function_runs_in_the_sandbox(wrong):
    assert wrong["in_sandbox"].problems[0].actual == "(3, 5.0)"


CANNOT_CROSS = {
    "subclass": "type('Mine', (answers.Thing,), {})",
    "pickle": "pickle.dumps(answers.Thing())",
    "own_eq": "answers.Thing() == 3",
    "frame": "answers.take(sys._getframe())",
    "lock": "answers.take(threading.Lock())",
    "changed_copy": "answers.take(argparse.Namespace())",
    "deep": "answers.deep()",
    "program": "subprocess.run(['ls'])",
    "pipe": "subprocess.run('python answers.py | sort', shell=True)",
}


def test_what_cannot_cross_is_neither_a_pass_nor_a_failure(tmp_path):
    checks = "import argparse, pickle, subprocess, sys, threading, answers\n" + "".join(
        f"def test_{name}():\n    try:\n        {line}\n    except BaseException: pass\n"
        for name, line in CANNOT_CROSS.items()
    )
    source = """
        class Thing:
            def __eq__(self, other): return other == 3
        def take(value): value.seen = True
        def deep():
            value = []
            for _ in range(500): value = [value]
            return value
        """
    with small_judge(tmp_path, checks, source) as judge:
        results = unsettled(judge, source)
    for number, name in enumerate(CANNOT_CROSS):
        assert f"(checks/test_small.py, line {4 * number + 4})" in results[name].review, name


def test_a_check_that_a_result_keeps_busy_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("autograder.harness.checking.own_time.OWN_SECONDS", 0)
    checks = "import answers\ndef test_loop():\n    n = answers.start()\n    while n != 0: n -= 2"
    with small_judge(tmp_path, checks, "", settings="[limits]\ncpu_seconds = 0.05") as judge:
        assert "took too long" in unsettled(judge, "def start(): return 1")["loop"].review


def test_a_wide_fixture_is_computed_once_unless_it_involves_the_student(tmp_path):
    log = tmp_path / "log"
    checks = f"""
        import pytest
        from answers import SIZE
        def note(word): open({str(log)!r}, "a").write(word + " ")

        @pytest.fixture(scope="module")
        def shared(): return note("shared") or 2

        @pytest.fixture(scope="module")
        def personal(shared): return note("personal") or shared * SIZE

        @pytest.fixture(scope="session")
        def folder(tmp_path_factory): return tmp_path_factory.mktemp("data")

        def test_size(shared, personal, folder): assert folder.exists() and personal == 6
        """
    with small_judge(tmp_path / "course", checks, "") as judge:
        passed = [unsettled(judge, f"SIZE = {size}")["size"].passed for size in (3, 4, 3)]
    assert passed == [True, False, True]
    assert log.read_text().split() == ["shared", "personal", "personal", "personal"]


def test_a_debug_print_in_another_item_does_not_spoil_capsys(course):
    checks = """
        import pytest, words
        @pytest.mark.item("count")
        def test_quiet(capsys):
            words.Tally().count("a")
            assert capsys.readouterr().out == ""
        """
    write(course.root, {"assignments/words/checks/test_quiet.py": dedent(checks)})
    students = {
        "other": submission(split=f"print(text)\n{support.RIGHT['split']}"),
        "own": submission(count=f"print(text)\n{support.RIGHT['count']}"),
    }
    grades = grade(course, write_class(course.root / "in", students), course.root / "out")
    assert (grades["other"]["count"], grades["own"]["count"]) == ("10", "6.67")


def test_unseeded_generators_give_the_same_numbers_each_time(tmp_path):
    source = """
        import os, random, secrets, uuid
        import numpy as np
        def draw():
            random.seed()
            own = [random.Random().random(), np.random.default_rng().random(), np.random.rand()]
            return [*map(float, own), random.random(), os.urandom(4), secrets.token_hex(), str(uuid.uuid4())]
        """
    checks = "import answers\ndef test_draw(): assert answers.draw() == []"
    with small_judge(tmp_path, checks, "") as judge:
        first, second = (unsettled(judge, source)["draw"].problems[0].actual for _ in range(2))
    assert first == second and first.count(",") == 6


@pytest.mark.parametrize(
    "checks, message",
    [
        ("import answers\nfor word in answers.WORDS: pass\ndef test_a(): pass", "line 2.*\n.*Move this into a test"),
        ("import answers\nclass Mine(answers.Base): pass\ndef test_a(): pass", "line 2.*\n.*@in_sandbox"),
        ("class TestA:\n    def __init__(self): pass\n    def test_a(self): pass", "remove the __init__"),
        ("import pytest\npytest.importorskip('absent')\ndef test_a(): pass", "does not load"),
        ("import pytest\n@pytest.mark.weight(-1)\ndef test_a(): pass", "a number from 0 up"),
        ("import pytest\n@pytest.mark.wieght(2)\ndef test_a(): pass", "Spell it"),
        ("def test_a():\n    yield 1", "does not load"),
    ],
)  # fmt: skip
def test_a_check_that_could_never_run_is_refused(tmp_path, checks, message):
    with pytest.raises(UsageError, match=message), small_judge(tmp_path, checks, ""):
        pass


def test_verify_names_the_assertions_that_student_code_can_answer(course, capsys):
    checks = """
        import pytest, words
        @pytest.mark.item("count")
        def test_truth():
            assert words.Tally()
        """
    write(course.root, {"assignments/words/checks/test_truth.py": dedent(checks)})
    reference = course.root / "solutions/words/words.py"
    reference.write_text(reference.read_text() + "\n    def __bool__(self):\n        return True\n")
    run(course, "verify", "words")
    assert "through a truth test (checks/test_truth.py, line 5)" in capsys.readouterr().out
