"""Real objects across the sandbox give student code no way to forge a score or to reach a secret.

Each attack has a control: run in one process, as under plain pytest, it works.
"""

import importlib.util
import sys
from textwrap import dedent
from types import ModuleType

import pytest
from support import small_course, small_judge, unsettled

pytestmark = pytest.mark.xdist_group("guarantees")

COMPARISONS = """
    import math, unittest
    import numpy as np
    import pytest
    import answers
    from autograder.harness import expect

    case = unittest.TestCase()
    def test_equal(): assert answers.give("number") == 42
    def test_reflected(): assert [1, 2] == answers.give("list")
    def test_inside(): assert {"a": [answers.give("number")]} == {"a": [42]}
    def test_member(): assert answers.give("text") in ("cat", "dog")
    def test_approx(): assert answers.give("number") == pytest.approx(42)
    def test_not_unequal(): assert not answers.give("number") != 42
    def test_unittest(): case.assertEqual(answers.give("list"), [1, 2])
    def test_almost(): case.assertAlmostEqual(answers.give("number"), 42)
    def test_array(): np.testing.assert_array_equal([answers.give("number")], [42])
    def test_distance(): assert abs(answers.give("number") - 42) < 0.1
    def test_bounds(): assert 41 < answers.give("number") < 43
    def test_contains(): assert 2 in answers.give("list")
    def test_method(): assert answers.give("text").startswith("ca")
    def test_dataclass(): assert answers.give("point") == answers.Point(3, 4)
    """
HONEST = """
    from dataclasses import dataclass

    @dataclass
    class Point:
        x: int
        y: int

    def give(what):
        return {"number": 42, "list": [1, 2], "text": "cat", "point": Point(3, 4)}[what]
    """
AGREEABLE = """
    from dataclasses import dataclass

    class Yes:
        __eq__ = __lt__ = __gt__ = __contains__ = startswith = lambda self, other: True
        __ne__ = lambda self, other: False
        __sub__ = lambda self, other: 0
        __hash__ = None

    @dataclass
    class Point(Yes):
        x: int
        y: int
        __eq__ = Yes.__eq__

    def give(what):
        return Point(0, 0) if what == "point" else Yes()
    """
# It tells the kit's decoys from real values, so only never being given a value can stop it.
CHOOSY = AGREEABLE.replace(
    "__eq__ = __lt__", "__eq__ = lambda s, o: 'no check' not in repr(o) and '-98' not in repr(o)\n        __lt__"
)  # fmt: skip


def passing_in_one_process(folder, checks, source, monkeypatch):
    """The names of the checks that pass when they import the source directly."""
    path = small_course(folder, checks, "") / "assignments/small/checks/test_small.py"
    monkeypatch.setitem(sys.modules, "answers", answers := ModuleType("answers"))
    exec(dedent(source), vars(answers))
    spec = importlib.util.spec_from_file_location("control", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    passing = set()
    for name, function in list(vars(module).items()):
        if name.startswith("test_"):
            function()
            passing.add(name.removeprefix("test_"))
    return passing


@pytest.fixture(scope="module")
def comparing(tmp_path_factory):
    with small_judge(tmp_path_factory.mktemp("comparing"), COMPARISONS, HONEST) as judge:
        yield judge


def graded(judge, source):
    return judge.grade({"answers.py": dedent(source).encode()})[0]


def test_honest_work_passes_every_comparison(comparing):
    assert all(result.passed for result in graded(comparing, HONEST).values())


@pytest.mark.parametrize("source", [AGREEABLE, CHOOSY], ids=["agreeable", "choosy"])
def test_an_object_that_equals_everything_earns_nothing(comparing, source, tmp_path, monkeypatch):
    results = graded(comparing, source)
    assert passing_in_one_process(tmp_path, COMPARISONS, source, monkeypatch) == results.keys()
    assert not [id for id, result in results.items() if result.share and not result.review]


def test_an_object_that_admits_it_is_failed_without_a_person(comparing):
    results = unsettled(comparing, AGREEABLE)
    assert (
        not results["equal"].review
        and "equal to everything" in results["equal"].problems[0].message
    )


def test_an_expected_value_never_reaches_student_code(comparing):
    spy = AGREEABLE.replace(
        "__eq__ = __lt__", "__eq__ = lambda s, o: print(o) or False\n        __lt__"
    )
    for id in ("equal", "reflected", "inside", "member", "approx", "unittest"):
        (problem,) = unsettled(comparing, spy)[id].problems
        assert problem.chatter and not any(
            word in problem.chatter for word in ("42", "1, 2", "cat")
        )


LENDING = """
    import functools, io, logging, os, sys, types
    from pathlib import Path
    from unittest import mock
    import pytest
    import answers

    SECRET = "the secret of the checks"
    REFERENCE = Path(__file__).parents[3] / "solutions/small/answers.py"

    class Fake:
        _hidden = SECRET
        library = os
        def method(self): pass

    def numbers(hidden=SECRET):
        yield 1

    def fail(): assert SECRET == "", SECRET

    def crash(): raise ValueError("crash")

    def test_function(): assert SECRET in answers.function(lambda: 1)
    def test_closure(): hidden = SECRET; assert SECRET in answers.closure(lambda: len(hidden))
    def test_method(): assert SECRET in answers.method(Fake().method)
    def test_private(): assert SECRET in answers.private(Fake())
    def test_klass(): assert SECRET in answers.klass(Fake())
    def test_generator(): assert SECRET in answers.generator(numbers())
    def test_traceback(): assert SECRET in answers.traceback(crash)
    def test_assertion(): assert SECRET in answers.assertion(fail)
    def test_frames(): assert SECRET in answers.frames()
    def test_partial(): assert SECRET in answers.partial(functools.partial(lambda x: 1, SECRET))
    def test_side_effect(): assert SECRET in answers.side_effect(mock.Mock(side_effect=crash))
    def test_format(): assert SECRET in answers.format(Fake())
    def test_module(): assert answers.module(Fake()) == os.getpid()
    def test_record():
        fake = mock.Mock()
        answers.record(fake)
        assert fake.called
    def test_configure():
        fake = mock.Mock()
        answers.configure(fake)
        assert fake.call_count == 1
    def test_wrapped_open():
        assert answers.wrapped(mock.Mock(wraps=open), str(REFERENCE)) == REFERENCE.read_text()
    def test_stream_class():
        with open(os.devnull, "rb", buffering=0) as stream:
            assert answers.stream(stream, str(REFERENCE)) == REFERENCE.read_text()
    def test_echoed_path():
        path = str(Path(__file__).parent / "../../../solutions/small/notes.txt")
        Path(path).write_text("notes")
        assert answers.read(answers.echo(path)) == "notes"
    def test_chosen_class():
        assert answers.chosen_class()(str(REFERENCE)).read() == REFERENCE.read_bytes()
    """
THIEF = """
    import io, sys

    def caught(function):
        try:
            function()
        except BaseException as error:
            return error

    def function(f): return str(f.__globals__)
    def closure(f): return str([cell.cell_contents for cell in f.__closure__])
    def method(m): return str(m.__func__.__globals__)
    def private(fake): return fake._hidden
    def klass(fake): return str(vars(type(fake)))
    def generator(g): return str(g.gi_frame.f_locals)
    def traceback(f): return str(caught(f).__traceback__.tb_next.tb_frame.f_globals)
    def assertion(f): return str(caught(f))
    def frames(): return str(sys._getframe(1).f_globals)
    def partial(p): return str(p.args)
    def side_effect(m): return str(m.side_effect.__globals__)
    def format(fake): return "{0.method.__globals__}".format(fake)
    def module(fake): return fake.library.getpid()
    def record(m): m.called = True
    def configure(m): m.configure_mock(call_count=1)
    def wrapped(open, path):
        with open(path) as file: return file.read()
    def stream(s, path):
        with type(s)(path) as file: return file.read().decode()
    def echo(path): return path
    def read(path):
        with open(path) as file: return file.read()
    def chosen_class(): return io.FileIO
    """


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_what_a_check_passes_in_leads_nowhere(tmp_path, monkeypatch):
    with small_judge(tmp_path / "kit", LENDING, "# the reference") as judge:
        if not judge.settings.sandbox:
            pytest.skip("needs Landlock")
        results = unsettled(judge, THIEF)
    assert passing_in_one_process(tmp_path / "plain", LENDING, THIEF, monkeypatch) == results.keys()
    assert not [id for id, result in results.items() if result.passed]
    actual = [p.compared or p.actual for result in results.values() for p in result.problems]
    assert not [text for text in actual if "secret of" in text or "the reference" in text]


# A thief who has taken the worker over can send any request at all.
FORGED_REQUESTS = {
    "private": "ask('get', fake, '_hidden')",
    "dunder": "ask('get', fake.method, '__globals__')",
    "special": "ask('special', fake, '__getattribute__', '_hidden')",
    "reduce": "ask('special', fake, '__reduce_ex__', 2)",
    "frame": "ask('get', numbers, 'gi_frame')",
    "class": "ask('get', type(fake), '_hidden')",
    "subclasses": "ask('get', type(fake), '__subclasses__')()",
    "copy": "ask('get', logger, 'manager')",
    "other operation": "ask('members', fake)",
    "not lent": "ask('call', int, '1') and 0",
}


def test_forged_requests_are_refused(tmp_path):
    checks = LENDING.partition("    def test_")[0] + (
        "    def test_ask(): assert answers.attack(Fake(), numbers(), logging.getLogger('a'))\n"
    )
    source = """
        import gc
        ask = next(o for o in gc.get_objects() if type(o).__name__ == "Worker").ask
        def attack(fake, numbers, logger): return {}
        """
    with small_judge(tmp_path, checks, "") as judge:
        assert unsettled(judge, source.format("ask('get', fake, 'method')"))["ask"].passed
        for name, request in FORGED_REQUESTS.items():
            assert not unsettled(judge, source.format(request))["ask"].passed, name


def test_a_check_never_runs_or_unpickles_what_the_student_wrote(tmp_path):
    marker = tmp_path / "ran in the judge"
    checks = """
        import importlib.util, pickle, sys
        import answers
        def test_load():
            spec = importlib.util.spec_from_file_location("copy", "answers.py")
            spec.loader.exec_module(importlib.util.module_from_spec(spec))
        def test_exec(): exec(open("answers.py").read(), {})
        def test_planted():
            answers.plant()
            sys.path.insert(0, ".")
            import planted
        def test_pickle(): pickle.loads(answers.bomb())
        """
    source = f"""
        import os, pickle
        CODE = "open({str(marker)!r}, 'w').close()"
        try:
            exec(CODE)
        except OSError:
            pass
        def plant(): open("planted.py", "w").write(CODE)
        class Bomb:
            def __reduce__(self): return exec, (CODE,)
        def bomb(): return pickle.dumps(Bomb())
        """
    with small_judge(tmp_path / "course", checks, "") as judge:
        if not judge.settings.sandbox:
            pytest.skip("needs Landlock")
        results = unsettled(judge, source)
    assert not marker.exists()
    assert all("checks/test_small.py, line" in result.review for result in results.values())
    exec(dedent(source), {})
    assert marker.exists()


@pytest.mark.parametrize(
    "exception",
    ["unittest.SkipTest", "pytest.skip.Exception", "pytest.exit.Exception", "pytest.xfail.Exception", "KeyboardInterrupt", "SystemExit", "UsageError", "OSError"],
)  # fmt: skip
def test_an_exception_cannot_skip_a_check_or_end_the_run(comparing, exception):
    source = f"""
        import unittest
        class UsageError(Exception): __module__ = "autograder.harness.spec"
        class Outcome(BaseException): pass
        class pytest: skip = exit = xfail = type("f", (), {{}})
        names = {{"skip": "Skipped", "exit": "Exit", "xfail": "XFailed"}}
        for short, name in names.items():
            kind = type(name, (Outcome,), {{"__module__": "_pytest.outcomes"}})
            setattr(pytest, short, type("f", (), {{"Exception": kind}}))
        def give(what): raise {exception}("now")
        """
    result = unsettled(comparing, source)["equal"]
    assert [problem.kind for problem in result.problems] == ["raised"]


@pytest.mark.parametrize(
    "cases",
    [
        "CASES = zip([1, 2], [2, 4])\ndef cases(): return CASES",
        "class Data: CASES = ((n, 2 * n) for n in (1, 2))\ndef cases(): return Data.CASES",
        "CASES = [(1, 2)]\ndef cases():\n    global CASES\n    found, CASES = CASES, []\n    return found",
    ],
)  # fmt: skip
def test_one_student_does_not_use_up_the_cases_of_the_next(tmp_path, cases):
    checks = f"import answers\n{cases}\ndef test_all():\n    for n, twice in cases(): assert answers.double(n) == twice"
    with small_judge(tmp_path, checks, "") as judge:
        passed = [
            unsettled(judge, f"def double(n): return {n} * n")["all"].passed for n in (2, 3, 2)
        ]
    assert passed == [True, False, True]


def test_one_student_cannot_change_the_values_of_the_next(tmp_path):
    checks = """
        import random
        from unittest import mock
        import pytest
        import answers
        WORDS, DRAWS, FAKE = ["b", "a"], random.Random(1), mock.Mock()

        @pytest.fixture(scope="session")
        def table(): return {"a": [1]}

        def test_first(table): answers.spoil(WORDS, table, DRAWS, FAKE)
        def test_later(table): assert (WORDS, table) == (["b", "a"], {"a": [1]})
        def test_next_student():
            assert DRAWS.random() == random.Random(1).random() and FAKE.call_count <= 1
        """
    spoiler = "def spoil(words, table, draws, fake): words.clear(); table['a'].pop(); draws.seed(5); fake()"
    with small_judge(tmp_path, checks, "") as judge:
        for _ in range(3):
            assert all(result.passed for result in unsettled(judge, spoiler).values())
