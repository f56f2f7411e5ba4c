"""An item loses points only when its own code has been seen to fail, or is unwritten."""

import json
import os
import sys
from unittest import mock

import nltk
import pytest
from support import (
    REPORT,
    RIGHT,
    ROOT,
    TOY,
    all_right,
    edit,
    grade,
    shares,
    submission,
    write_class,
)

from autograder.authoring.cases import as_submission
from autograder.judge.judge import Judge, Settings
from autograder.sandbox import can_sandbox


def changed(files, old, new, name="words.py"):
    assert old.encode() in files[name]
    return files | {name: files[name].replace(old.encode(), new.encode())}


GIVEN_SLIPS = {
    "constructor": ("def __init__(", "def __init_("),
    "class": ("class Tally:", "class tally:"),
    "attribute": ("self.counts = {}", "self.cuonts = {}"),
    "syntax": ("self.counts = {}", "self.counts = {"),
    "value": ("self.counts = {}", "self.counts = {'x': 1}"),
}


@pytest.mark.parametrize("slip", GIVEN_SLIPS)
def test_a_slip_in_given_code_goes_to_a_person_once(judge, slip):
    results, _ = judge.grade(changed(submission(), *GIVEN_SLIPS[slip]))
    assert shares(results) == all_right(count=None)
    assert "Tally" in results["count"].review and "earns 10 of 10 points" in results["count"].review


def test_a_lost_import_is_given_code_too(judge):
    results, _ = judge.grade(changed(submission(), "import os, re, sys, time", ""))
    assert shares(results) == all_right(split=None)
    assert "the import of re is missing" in results["split"].review


def test_changing_given_code_does_not_hide_a_mistake(judge):
    files = submission(longest="self.calls += 1\nreturn min(words, key=len)")
    files = changed(files, "self.counts = {}", "self.counts, self.calls = {}, 0")
    assert shares(judge.grade(files)[0]) == all_right(longest=0)


def test_an_early_item_does_not_pay_for_a_later_one(judge):
    split = "return [Tally().longest([word]) for word in re.findall(r'\\w+', text.lower())]"
    results, _ = judge.grade(submission(split=split, longest="return words[0] + '!'"))
    assert shares(results) == all_right(longest=0)
    assert results["split"].carried == ["longest"]


def test_a_waiver_lowers_no_other_item():
    waived = ("test_public::test_split[1]", "hidden/test_hidden::test_split[1]")
    judge = Judge(Settings(TOY, "words", "seed", can_sandbox(), waived=waived))
    try:
        assert shares(judge.grade(submission(split="return text.split()"))[0]) == all_right()
    finally:
        judge.close()


def test_two_items_cannot_earn_points_from_each_other(judge):
    files = submission(split="return Tally().longest([text])", longest="return split(words[0])")
    assert shares(judge.grade(files)[0]) == all_right(split=0, longest=0)


@pytest.mark.parametrize(
    "top, use",
    [
        ("def tidy(words): return words[1:]", "tidy({})"),
        ("SKIP = 1", "{}[SKIP:]"),
        ("from mine import tidy", "tidy({})"),
        ("import mine as m", "m.tidy({})"),
        ("class Tool:\n    def tidy(self, words): return words[2:]", "Tool().tidy({})"),
    ],
)
def test_a_wrong_helper_costs_one_item(judge, top, use):
    count = RIGHT["count"].replace("split(text)", use.format("split(text)"))
    longest = f"return max({use.format('sorted(words, key=len, reverse=True)')}, key=len)"
    files = submission(top=top, count=count, longest=longest)
    results, _ = judge.grade(files | {"mine.py": b"def tidy(words): return words[1:]"})
    assert shares(results) == all_right(count=0, longest=None)
    assert "count fails too, and both use" in results["longest"].review


def test_an_unwritten_helper_costs_one_item(judge):
    top = "def tidy(): raise NotImplementedError"
    results, _ = judge.grade(submission(top=top, count="tidy()", longest="tidy()"))
    assert shares(results) == all_right(count=0, longest=None)


def test_two_mistakes_with_separate_helpers_cost_two_items(judge):
    top = "def one(): return {}\ndef other(): return ''"
    results, _ = judge.grade(submission(top=top, count="return one()", longest="return other()"))
    assert shares(results) == all_right(count=0, longest=0)


def test_a_slip_that_its_own_checks_miss_costs_one_later_item(judge):
    """The tuple is a right answer for `split`, but both of its callers add a list to it."""
    split = "return tuple(re.findall(r'\\w+', text.lower()))"
    count = RIGHT["count"].replace("split(text)", "split(text) + []")
    longest = "return max(split(' '.join(words)) + [], key=len)"
    results, _ = judge.grade(submission(split=split, count=count, longest=longest))
    assert shares(results) == all_right(count=0)


@pytest.mark.parametrize("own_helper", ["", "    def _words(self): return 'mine'\n"])
def test_a_private_method_of_the_reference_is_carried_along(course, own_helper):
    helper = (
        "    ### BEGIN SOLUTION\n    STEP = 1\n\n    def _words(self, text):\n"
        "        return split(text)[:: self.STEP]\n    ### END SOLUTION\n\n    def count("
    )
    edit(course, "solutions/words/words.py", "    def count(", helper)
    edit(course, "solutions/words/words.py", "word in split(text)", "word in self._words(text)")
    judge = Judge(Settings(course.root, "words", "seed", can_sandbox()))
    try:
        files = changed(
            submission(count="return {}"), "    def count(", own_helper + "    def count("
        )
        assert shares(judge.grade(files)[0]) == all_right(count=0)
    finally:
        judge.close()


@pytest.mark.parametrize(
    "old, new, suggestion",
    [
        ("def longest(", "def Longest(", "there is Tally.Longest. Under the right name it earns 10 "),
        ("def longest(", "def pick(", "there is Tally.pick"),
        ("    def longest(self, words):\n    ", "def longest(words):\n", "there is longest"),
        ("    def longest(self, words):\n", "        def longest(self, words):\n    ", "line 15"),
        (RIGHT["longest"], f"{RIGHT['longest']}\n    def longest(s, w): raise NotImplementedError", "replaced further down"),
        (RIGHT["longest"], f"raise NotImplementedError\n    def longestWord(s, words): {RIGHT['longest']}", "longestWord"),
    ],
)  # fmt: skip
def test_work_under_another_name_goes_to_a_person(judge, old, new, suggestion):
    results, _ = judge.grade(changed(submission(), old, new))
    assert shares(results) == all_right(longest=None)
    assert suggestion in results["longest"].review


def test_wrong_work_from_a_star_import_is_docked(judge):
    files = changed(submission(top="from mine import *"), "def split(", "def unused(")
    results, _ = judge.grade(files | {"mine.py": b"def split(text): return []"})
    assert shares(results) == all_right(split=0)


def test_a_function_that_is_simply_absent_is_unwritten(judge):
    files = changed(submission(), f"    def longest(self, words):\n        {RIGHT['longest']}", "")
    results, _ = judge.grade(files)
    assert shares(results) == all_right(longest=0) and results["longest"].is_unwritten


NEWER = {
    "f-string": ((3, 12), 'print(f"{ {"a": 1}["a"]}")'),
    "backslash": ((3, 12), """print(f"{'\\n'.join(words)}")"""),
    "generic": ((3, 12), "def first[T](items: list[T]): return items[0]"),
    "batched": ((3, 12), "import itertools; itertools.batched(words, 2)"),
    "imported": ((3, 12), "from itertools import batched"),
    "method": ((3, 12), "(1).is_integer()"),
    "keyword": ((3, 13), "'a'.replace('a', 'b', count=1)"),
    "except": ((3, 14), "try: pass\nexcept KeyError, IndexError: pass"),
}


@pytest.mark.parametrize("name", NEWER)
def test_code_for_a_newer_python_goes_to_a_person(judge, name):
    since, line = NEWER[name]
    results, _ = judge.grade(submission(split=f"words = []\n{line}\n{RIGHT['split']}"))
    assert shares(results) == all_right(split=1 if sys.version_info >= since else None)
    assert sys.version_info >= since or "Python 3." in results["split"].review


@pytest.mark.parametrize(
    "line", ["re.findal('a', text)", "text.lowr()", "print(f'{text}' +)", "[].push(1)"]
)
def test_a_plain_typing_mistake_is_evidence(judge, line):
    assert shares(judge.grade(submission(split=f"{line}\n{RIGHT['split']}"))[0]) == all_right(
        split=0
    )


MAIN = "from words import Tally\ndef main():\n    " + REPORT.split("\n")[1] + "\n"


@pytest.mark.parametrize(
    "files, suggestion",
    [
        ({"report.py": MAIN + "if __name__ == '__main_': main()"}, "never starts"),
        ({"report.py": MAIN + "if _name_ == '_main_': main()"}, "never starts"),
        ({"report.py": MAIN}, "Nothing in report.py calls"),
        ({"report.py": MAIN + "import sys\nif len(sys.argv) < 2: sys.exit('usage: x FILE')\nmain()"}, "arguments"),
        ({"report.py": MAIN + "import sys\nmain() if sys.argv[1:] else print('usage: x')"}, "arguments"),
        ({"report.py": "print(len(open(input('File? ')).read()))"}, "typed input"),
        ({"report.py": "print('part one')", "second.py": MAIN + "main()"}, "second.py was handed in"),
        ({"report.py": REPORT.replace("input.txt", "data/in.txt")}, "a file that is not here"),
    ],
)  # fmt: skip
def test_a_script_that_the_checks_cannot_start_goes_to_a_person(judge, files, suggestion):
    results, _ = judge.grade(submission() | {name: text.encode() for name, text in files.items()})
    assert shares(results) == all_right(report=None)
    assert suggestion in results["report"].review


ANSWER = "f\"different {len(Tally().count(open('input.txt').read()))}\""


@pytest.mark.parametrize(
    "report",
    [
        f"import logging\nlogging.basicConfig(level=0, format='%(message)s')\nlogging.info({ANSWER})",
        f"import atexit\natexit.register(print, {ANSWER})",
        f"import sys\nsys.stdout = open(sys.stdout.fileno(), 'w', encoding='utf-8')\nprint({ANSWER})",
        f"import os, sys\nsys.stdout = os.fdopen(1, 'w', 1)\nprint({ANSWER})",
        f"import threading, time\nthreading.Timer(0.05, print, [{ANSWER}]).start()",
        f"import asyncio\nasync def main(): print({ANSWER})\nasyncio.run(main())",
        f"import statistics\nstatistics.show({ANSWER})",
        f"import words\nwords.runs = getattr(words, 'runs', 0) + 1\nimport re\nassert not hasattr(re, 'seen')\nre.seen = 1\nprint({ANSWER})",
    ],
)  # fmt: skip
def test_a_script_runs_as_under_plain_python(judge, report):
    files = submission(report=f"from words import Tally\n{report}") | {
        "statistics.py": b"show = print"
    }
    assert shares(judge.grade(files)[0]) == all_right()


def test_statements_before_a_failure_run_once(judge):
    top = "open('log', 'a').write('x')\nRUNS = []\nRUNS.append(1); 1 / 0; RUNS.append(2)"
    longest = f"assert open('log').read() == 'x' and RUNS == [1, 2]\n{RIGHT['longest']}"
    assert shares(judge.grade(submission(top=top, longest=longest))[0]) == all_right()


@pytest.mark.parametrize("trouble", ["", "1 / 0"])
def test_annotations_are_evaluated_as_usual(judge, trouble):
    top = f"""
        {trouble}
        import dataclasses, typing
        @dataclasses.dataclass
        class Settings:
            size: int = 1
            shared: typing.ClassVar[list] = []
        """
    longest = f"assert dataclasses.fields(Settings)[0].type is int\n{RIGHT['longest']}"
    assert shares(judge.grade(submission(top=top, longest=longest))[0]) == all_right()


def test_a_resubmission_gets_hidden_inputs_that_its_author_has_not_seen(course, tmp_path):
    """Each round pastes in the answers that the last round's feedback has shown."""
    table = {"a b": ["a", "b"], "The end.": ["the", "end"]}

    def hand_in(number):
        files = submission(split=f"return {table!r}.get(text)")
        row = grade(course, write_class(tmp_path / f"in{number}", {"a": files}), tmp_path / "out")[
            "a"
        ]
        for path in (tmp_path / "out" / "results").rglob("*.json"):
            for outcome in json.loads(path.read_text())["items"]["split"]["outcomes"]:
                if "problem" in outcome:
                    text = "".join(outcome["problem"]["calls"]).split("'")[1]
                    table[text] = text.lower().split()
        return row["split"]

    assert [hand_in(number) for number in range(3)] == ["0", "0", "0"]
    (course.root / "policy.toml").write_text("[words]\nfresh_inputs = false\n")
    assert hand_in(3) == "10"


@pytest.fixture(scope="module")
def ngrams():
    judge = Judge(Settings(ROOT, "hw2-ngrams", "seed", can_sandbox()))
    # Other tests may have imported NLTK, which reads its variable only then.
    paths = [judge.assignment.environment()["NLTK_DATA"]]
    with mock.patch.object(nltk.data, "path", paths), mock.patch.dict(os.environ):
        yield judge
    judge.close()


@pytest.mark.xdist_group("ngram slips")
@pytest.mark.parametrize(
    "old, new, lost",
    [
        ("def __init__(", "def __init_(", {"get_ngrams": None}),
        ("class NGram:", "class Ngram:", {"get_ngrams": None}),
        ("self.eos = eos_token", "self.eso = eos_token", {"get_ngrams": None}),
        ("self.eos = eos_token", "self.eos, self.entropy = eos_token, 0", {"entropy": None}),
        ('params.get("k", 0)', 'params.get("k", 1)', {"surprisal": None}),
        ('table.get(" ".join(context), {})', 'table.get("".join(context), {})', {"addK_prob": "less"}),
    ],
)  # fmt: skip
def test_one_slip_in_the_ngram_model(ngrams, old, new, lost):
    files = changed(as_submission(ngrams.assignment.reference()), old, new, "ngram.py")
    found = {id: share for id, share in shares(ngrams.grade(files)[0]).items() if share != 1}
    assert {id: share if share is None else "less" for id, share in found.items()} == lost


@pytest.mark.xdist_group("ngram slips")
def test_a_variable_that_hides_a_builtin_does_not_reach_the_right_code(ngrams):
    files = as_submission(ngrams.assignment.reference())
    found = shares(ngrams.grade(files | {"ngram.py": files["ngram.py"] + b"sum = 0\n"})[0])
    assert [id for id, share in found.items() if share not in (1, None)] == ["addK_prob"]
    assert found["surprisal"] == found["sentiment"] == 1
