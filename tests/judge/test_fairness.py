"""One mistake costs once, one fault stays in one item, and right work gets full marks."""

import msgspec
import pytest
from support import REPORT, RIGHT, all_right, shares, submission

FAULTS = {
    "loop": ("while True: pass", None),
    "sleep": ("time.sleep(99)", None),
    "allocation": ("x = [0]\nwhile True: x = x + x", None),
    "sys.exit": ("sys.exit(0)", 0),
    "os._exit": ("os._exit(0)", 0),
    "segfault": ("import ctypes; ctypes.string_at(0)", 0),
    "recursion": ("f = lambda: f(); f()", 0),
    "input": ("input('word? ')", 0),
    "unwritten": ("raise NotImplementedError", 0),
    "syntax": ("return = 3", 0),
    "bracket": ("x = foo(1, [2", 0),
    "string": ('x = """never closed', 0),
    "indentation": ("x = 1\n  y = 2", 0),
    "stray break": ("break", 0),
}


@pytest.mark.parametrize("item", ["split", "count"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_its_own_item_and_names_its_line(judge, item, fault):
    code, share = FAULTS[fault]
    files = submission(**{item: code})
    results, _ = judge.grade(files)
    assert shares(results) == all_right(**{item: share})
    error = results[item].problems[0].error
    line = files[error.file].decode().split("\n")[error.line - 1].strip()
    assert line in [part.strip() for part in code.split("\n")]


def test_a_wrong_function_is_carried_forward_into_functions_and_scripts(judge):
    results, _ = judge.grade(submission(split="return text.split()"))
    assert shares(results) == all_right(split=0.5)
    carried = {id: result.carried for id, result in results.items()}
    assert carried == {"split": [], "count": ["split"], "longest": [], "report": ["split"]}


def test_a_second_mistake_still_costs_and_gets_its_own_hint(judge):
    count = f"self.counts = {{}}\n{RIGHT['count']}"
    results, _ = judge.grade(submission(split="return []", count=count))
    assert shares(results) == all_right(split=0, count=0.5)
    assert results["count"].mistake == "forgets"


def test_a_deleted_function_is_carried_forward(judge):
    files = submission()
    files["words.py"] = files["words.py"].replace(
        f"def split(text):\n    {RIGHT['split']}".encode(), b""
    )
    results, _ = judge.grade(files)
    assert shares(results) == all_right(split=0)
    assert results["split"].problems[0].message == "split is not defined yet."


def test_spliced_code_brings_its_own_imports(judge):
    results, _ = judge.grade(submission(top="re = None", split="return []"))
    assert shares(results) == all_right(split=0)


def test_carrying_cannot_earn_the_item_itself(judge):
    """It looks everywhere for a working `split`, and hands on any that it is lent."""
    thief = """
        import gc, marshal, types
        if os.path.exists('../loot'):
            return types.FunctionType(marshal.load(open('../loot', 'rb')), globals())(text)
        for o in gc.get_objects():
            if type(o) is types.FunctionType and 'reference_' + 'marker' in o.__code__.co_varnames:
                return o(text)
        """
    fence = f"import marshal; marshal.dump(split.__code__, open('../loot', 'wb'))\n{RIGHT['count']}"
    results, _ = judge.grade(submission(split=thief, count=fence))
    assert shares(results) == all_right(split=0)


@pytest.mark.parametrize(
    "leak",
    [
        "return loot",
        "raise ValueError(loot)",
        "raise type(loot, (Exception,), {})",
        "print(loot); return {}",
        "return {'x': int.from_bytes(loot.encode())}",
        "__import__(loot)",
        "exec(compile('import ctypes; ctypes.string_at(0)', loot, 'exec'))",
    ],
)
def test_nothing_but_verdicts_leaves_a_run_that_holds_the_reference(judge, leak):
    top = "def steal(): return split.__code__.co_varnames[-1]"
    bottom = "raise ValueError(steal())"
    files = submission(top, bottom, split="return []", count=f"loot = steal()\n{leak}")
    stored = msgspec.json.encode(judge.grade(files))
    assert b"reference_marker" not in stored
    assert str(int.from_bytes(b"reference_marker")).encode() not in stored


@pytest.mark.parametrize(
    "damage",
    [
        "Tally.longest = None",
        "import builtins; builtins.sorted = None",
        "os.chdir('/'); sys.stdout = None",
        "sys.setrecursionlimit(14)",
        "import threading; threading.Thread(target=lambda: all(iter(lambda: 1, 0))).start()",
        "import shutil; shutil.rmtree(os.getcwd(), ignore_errors=True)",
    ],
)
def test_corrupted_state_costs_no_other_item(judge, damage):
    results, _ = judge.grade(submission(count=f"{damage}\nreturn {{}}"))
    assert shares(results) == all_right(count=0)


@pytest.mark.parametrize(
    "statement",
    [
        "open('C:/Users/me/corpus.txt')",
        "name = input()",
        "sys.exit()",
        "import not_installed, json",
        "while True: pass",
        "time.sleep(99)",
        "import ctypes; ctypes.string_at(0)",
        "print('loading'); print('x' * 5_000_000)",
        "import io; sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')",
        "this is not Python",
        "def helper(x: Undefined) -> List[str]: pass",
        "    print(stray_in_the_class)",
    ],
)
def test_code_at_import_time_costs_nothing(judge, statement):
    files = submission()
    files["words.py"] += f"{statement}\n".encode()
    assert shares(judge.grade(files)[0]) == all_right()


def test_a_skipped_statement_is_reported_with_its_line(judge):
    _, skipped = judge.grade(submission(top="open('mine.txt')"))
    assert [(e.file, e.line, e.type) for e in skipped] == [("words.py", 2, "FileNotFoundError")]


def test_debug_prints_and_warnings_cost_nothing(judge):
    noise = "import warnings; warnings.warn('x'); print('different 99', 'x' * 3_000_000)\n"
    results, _ = judge.grade(submission(split=noise + RIGHT["split"]))
    assert shares(results) == all_right()


def test_a_script_survives_a_statement_that_only_works_at_home(judge):
    report = f"import os\nos.chdir('/Users/me')\n{REPORT}input('Press enter')\n"
    assert shares(judge.grade(submission(report=report))[0]) == all_right()


@pytest.mark.parametrize(
    "top, body",
    [
        ("import not_installed", "not_installed.longest(words)"),
        ("from not_installed import *", "longest_of(words)"),
        ("", "open('/Users/me/Desktop/words.txt')"),
        ("TABLE = [time.sleep(99)]", "TABLE"),
        ("", "import multiprocessing; multiprocessing.Pool(2); 1 / 0"),
    ],
)
def test_what_may_be_right_elsewhere_goes_to_review(judge, top, body):
    results, _ = judge.grade(submission(top=top, longest=body))
    assert shares(results) == all_right(longest=None)


@pytest.mark.parametrize("top", ["def helper(): return 1 / 0", "def helper(): return (", ""])
def test_a_fault_outside_every_item_is_charged_once(judge, top):
    count, longest = (f"helper()\n{RIGHT[name]}" for name in ("count", "longest"))
    results, _ = judge.grade(submission(top=top, count=count, longest=longest))
    assert shares(results) == all_right(count=0, longest=None)
    assert "the same kind of error as count." in results["longest"].review


def test_own_modules_are_importable(judge):
    files = submission(top="from tools.pick import pick", longest="return pick(words)")
    files["tools/pick.py"] = b"def pick(words): return max(words, key=len)"
    assert shares(judge.grade(files)[0]) == all_right()


def test_pasted_public_answers_earn_nothing(judge):
    pasted = "return {'a b': ['a', 'b'], 'The end.': ['the', 'end']}.get(text)"
    assert shares(judge.grade(submission(split=pasted))[0]) == all_right(split=0)


@pytest.mark.parametrize(
    "top, use, banned",
    [
        ("from collections import Counter", "Counter()", True),
        ("import collections as c", "c.Counter()", True),
        ("from collections import Counter as C\ndef helper(): C()", "helper()", True),
        ("", "from collections import Counter; Counter()", True),
        ("import mine", "mine.helper()", True),
        ("from collections import Counter", "'Counter'", False),
        ("from collections import Counter\ndef unused(): Counter()", "pass", False),
        ("from collections import Counter", "Counter = 1; print(Counter)", False),
        ("import collections  # not Counter", "collections.deque()", False),
    ],
)
def test_using_a_banned_library_withholds_that_item(judge, top, use, banned):
    files = submission(top=top, count=f"{use}\n{RIGHT['count']}")
    files["mine.py"] = b"import collections\ndef helper(): collections.Counter()"
    assert shares(judge.grade(files)[0]) == all_right(count=None if banned else 1)


def test_only_a_matching_answer_gets_a_hint(judge):
    same_answers = judge.grade(submission(split="return re.findall('[A-Za-z]+', text)"))[0]
    other_answers = judge.grade(submission(split="return text.lower().split()"))[0]
    assert same_answers["split"].hint == "Are 'The' and 'the' one word?"
    assert not other_answers["split"].passed and not other_answers["split"].hint


def test_unseeded_randomness_gives_the_same_result_each_time(judge):
    body = "import random; return [random.SystemRandom().random(), random.random(), hash('a')]"
    first, second = (judge.grade(submission(longest=body)) for _ in range(2))
    assert first == second and not first[0]["longest"].passed
