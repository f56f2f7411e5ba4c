"""Work that changes no grade is not done: experiments, second waits for a loop, repeated imports."""

from textwrap import dedent
from unittest import mock

import pytest
from support import ITEMS, RIGHT, all_right, shares, small_judge, submission, unsettled

from autograder.harness.checking.loops import Loops, Running
from autograder.harness.checking.process import Budget
from autograder.harness.checking.session import Session
from autograder.harness.execution.precompiled import Compiler
from autograder.harness.protocol import salvage
from autograder.judge.leftovers import find_leftovers
from autograder.sandbox import can_sandbox

FUNCTIONS = """
def train(rows):
    return [row * RATE for row in rows]
def grow(rows):
    for row in list(rows): rows.append(row)
"""
# The lines below the functions, those that are left out, and whether these may matter.
CASES = {
    "an experiment": ("RATE = 2\nmodel = train([1])\nprint(model)", ["model = train([1])", "print(model)"], True),
    "a value that is asked for": ("RATE = 2\nrows = [1]\nanswer = train(rows)", [], False),
    "a value that it builds on": ("RATE = 2\nrows = train([1])\nanswer = rows[0]", [], False),
    "a change in place": ("answer = [1]\ngrow(answer)", [], False),
    "a loop that fills it": ("answer = []\nfor n in range(3):\n    answer.append(n)", [], False),
    "a call that only shows": ("RATE = 2\nanswer = [1]\nprint(train(answer))", ["print(train(answer))"], True),
    "a change through another name": ("answer = [[]]\nfor row in answer: row.append(1)", ["for row in answer: row.append(1)"], True),
    "a change through a list": ("answer = []\nboth = [answer]\nfor row in both: row.append(1)", ["for row in both: row.append(1)"], True),
    "a call with values of its own": ("answer = 1\nprint(grow([1]))", ["print(grow([1]))"], False),
    "a loop of its own": ("for n in range(9): total = n", ["for n in range(9): total = n"], False),
    "a guarded experiment": ("if __name__ == '__main__':\n    train([1])", [], False),
    "two statements on a line": ("answer = 1; trial = train([1])", [], False),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_which_statements_are_left_out(case):
    text, left_out, may_matter = CASES[case]
    source = FUNCTIONS + text
    found = find_leftovers({"a.py": source.encode()}, {"a.py": {"answer", "train"}})
    lines = source.split("\n")
    assert [lines[first - 1] for first, _ in found.lines.get("a.py", [])] == left_out
    assert found.may_matter == may_matter


def waits_in(judge, files):
    """The results, and the seconds that each stop at a limit cost."""

    waits, give_up = [], Session.give_up

    def noting(session, cause):
        if getattr(cause, "limit", "") == "time":
            waits.append(
                Budget.allowed(session.state.budget, cause.at) / session.state.budget.limit
            )
        return give_up(session, cause)

    with mock.patch.object(Session, "give_up", noting):
        return judge.grade(files)[0], waits


def test_an_endless_experiment_does_not_run(judge):
    results, waits = waits_in(judge, submission(bottom="while True:\n    Tally().count('a')"))
    assert shares(results) == all_right() and waits == []


def test_a_statement_that_was_needed_after_all_runs(judge):
    files = submission(
        top="PATTERNS = [[]]\nfor each in PATTERNS:\n    each.append(r'\\w+')",
        split="return [word for p in PATTERNS[0] for word in re.findall(p, text.lower())]",
    )
    assert find_leftovers(files, judge.names_for_checks).lines
    assert shares(judge.grade(files)[0]) == all_right()


def test_wrong_work_is_docked_only_if_all_its_statements_have_finished(judge):
    pause = f"PAUSE = time.sleep({0.6 * judge.spec.limits.statement_seconds})\n"
    wrong = "return words[0] + (PAUSE or '')"
    assert shares(judge.grade(submission(top=3 * pause, longest=wrong))[0]) == all_right(longest=0)

    endless = "PAUSE = ''\nwhile True: PAUSE += ''"
    results = judge.grade(submission(top=endless, longest=wrong))[0]
    assert "a part of words.py that did not finish" in results["longest"].review


def test_a_loop_is_waited_for_once(judge):
    files = submission()
    loop = b"while True: self.counts = {}"
    files["words.py"] = files["words.py"].replace(b"self.counts = {}", loop)
    results, waits = waits_in(judge, files)
    assert shares(results) == all_right(count=None)
    reason = results["count"].review
    assert "Tally.__init__ was changed" in reason and "earns 10 of 10 points" in reason
    assert "limit on time (words.py, line 8)" in reason
    assert len(waits) == 3 and sum(wait > 0.5 for wait in waits) == 1  # no retry has waited


def test_work_that_needs_its_own_endless_constructor_is_not_docked(judge):
    files = submission(longest="return sorted(words, key=self.key, reverse=True)[0]")
    loop = b"self.key = len\n        while True: self.counts = {}"
    files["words.py"] = files["words.py"].replace(b"self.counts = {}", loop)
    results, waits = waits_in(judge, files)
    assert shares(results) == all_right(count=None, longest=None)
    assert sum(wait > 0.5 for wait in waits) == 1


def test_the_wait_shrinks_while_every_check_ends_in_the_same_loop():
    loops = Loops({"a.py": b"def f():\n    while True:\n        pass"})
    stack = [Running("a.py", 3, "f")]
    first_shares = []
    for _ in range(6):
        first_shares.append(loops.shares_to_try()[0])
        loops.note_check("item", stack, had_full_time=first_shares[-1] == 1)
    assert first_shares == [1, 0.1, 0.1, 0.1, 0.02, 0.02]
    loops.note_check("item", None, had_full_time=False)
    assert loops.shares_to_try() == (0.1, 1)


def test_slow_right_code_keeps_its_time_after_a_loop_elsewhere(judge):
    limit = judge.spec.limits.cpu_seconds
    slow = f"time.sleep({limit / 4} if not hasattr(time, 'slept') else 0); time.slept = 1\n"
    files = submission(count="while True: pass", longest=slow + RIGHT["longest"])
    assert judge.grade(files)[0]["longest"].passed


@pytest.mark.skipif(not can_sandbox(), reason="only sandboxes are forked")
def test_a_library_is_ready_before_the_submission_imports_it(judge):
    top = dedent("""
        WAS_READY = "numpy" in sys.modules
        import numpy
    """)
    files = submission(top=top, split=f"assert WAS_READY\n{RIGHT['split']}")
    assert shares(judge.grade(files)[0]) == all_right()


def test_unclosed_brackets_are_read_in_linear_time():
    with mock.patch.object(salvage, "_parse", wraps=salvage._parse) as parse:
        body, errors = salvage.salvage("x = (\n" * 5000 + "def last():\n    return 1\n", "a.py")
    assert [node.name for node in body] == ["last"] and len(errors) == salvage.TOO_MANY_ERRORS
    assert parse.call_count < 5000 + 2 * salvage.TOO_MANY_ERRORS


SCRIPT_CHECKS = """
    import pytest

    @pytest.mark.parametrize("number", range(5))
    def test_script(work, number):
        assert work.run("answers.py", {"n.txt": str(number)}).printed == f"{number + 1}\\n"

    def test_replaced(work):
        assert work.run("answers.py", {"answers.py": "print('other')"}).printed == "other\\n"
"""
SCRIPT = """
    import math
    def plus_one(n: Missing) -> int: return n + 1
    print(plus_one(int(open("n.txt").read())))
"""


@pytest.mark.skipif(not can_sandbox(), reason="only sandboxes are forked")
def test_a_script_that_runs_many_times_is_compiled_once(tmp_path):
    with small_judge(tmp_path, SCRIPT_CHECKS, SCRIPT) as judge:
        session = judge._session({"answers.py": dedent(SCRIPT).encode()})
        results = judge.runner.run(session, judge.spec.automatic)[0]
        assert shares(results) == {"script": 1, "replaced": 1}
        assert list(Compiler(session.workspace.precompiled).known) == [
            (dedent(SCRIPT), "answers.py")
        ]
        broken = unsettled(judge, dedent(SCRIPT) + "def unused(:")
        assert shares(broken) == shares(results)


ONE_CHECK = "import answers\ndef test_two():\n    assert answers.two() == 2"


def test_thousands_of_syntax_errors_hide_no_definition(tmp_path):
    brackets = "x = (\n" * 20_000
    with small_judge(tmp_path, ONE_CHECK, "def two(): return 2") as judge:
        assert unsettled(judge, brackets + "def two(): return 2")["two"].passed
        unread = unsettled(judge, brackets + "N = 2\ndef two(): return N")
        assert "too many syntax errors" in unread["two"].review


def test_a_file_that_takes_too_long_to_read_is_waited_for_once(judge):
    files = submission(top="x = [1, 2, 3]\n" * 100_000)
    del files["report.py"]  # a script has a process and a limit of its own
    results, waits = waits_in(judge, files)
    assert shares(results) == dict.fromkeys(ITEMS)
    assert "takes too long to read" in results["longest"].review and len(waits) == 1
