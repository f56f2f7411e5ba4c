"""A banned library is found however it is reached, and is held against the right item alone."""

import json
import shutil
from importlib.util import find_spec

import pytest
from support import RIGHT, TOY, all_right, edit, shares, submission, write

from autograder.course import Course
from autograder.harness.bans.reexports import other_names
from autograder.harness.bans.reviews import IN_RETRY, WRITE_WITHOUT_IT, ban_reviews
from autograder.harness.frontends import terminal
from autograder.harness.notebook import notebook_text
from autograder.judge.judge import Judge, Settings
from autograder.sandbox import can_sandbox

# `json` offers `JSONDecoder` of `json.decoder` as its own, and `json.loads` calls it.
BANS = 'warm_up = "import json, statistics"\nbanned = ["json.decoder", "statistics", "cmath"]\n'
HIDDEN = "__import__('stat' + 'istics')"


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    course = Course(shutil.copytree(TOY, tmp_path_factory.mktemp("bans") / "course"))
    rubric = "assignments/words/assignment.toml"
    edit(course, rubric, "points = 40\n", f"points = 40\n{BANS}")
    edit(course, rubric, 'banned = ["collections.Counter"]', "")
    edit(course, rubric, 'id = "longest"', 'id = "longest"\nbanned = []')
    judge = Judge(Settings(course.root, "words", "seed", can_sandbox()))
    yield judge
    judge.close()


def work(top="", use="pass", bottom="", **files):
    own = submission(top=top, bottom=bottom, count=f"{use}\n{RIGHT['count']}")
    return own | {name.replace("_in_", "/") + ".py": text.encode() for name, text in files.items()}


FIT = "import statistics\ndef fit(): return statistics.mean([1])\ndef plain(): return 1\n"
READABLE = {
    "re-export": work("from json import JSONDecoder", "JSONDecoder()"),
    "re-export by attribute": work("import json as j", "j.JSONDecoder()"),
    "re-export by star": work("from json import *", "JSONDecoder()"),
    "module in a folder": work("from src.ml import fit", "fit()", src_in_ml=FIT),
    "module from a package": work("from src import ml", "ml.fit()", src_in_ml=FIT),
    "relative import": work("import a.b", "a.b.go()", a_in_b="from .c import fit as go", a_in_c=FIT),
    "while loading": work("import statistics\nONE = statistics.mean([1])", "ONE"),
    "through a global": work("import cmath\ndef setup():\n  global ONE; ONE = cmath.exp(0)\nsetup()", "ONE"),
    "subclass": work("import json\nclass Mine(json.JSONDecoder): pass", "Mine()"),
}  # fmt: skip
DISGUISED = {
    "built name": work("", f"{HIDDEN}.mean([1])"),
    "import_module": work("from importlib import import_module as m", "m('cm' + 'ath').exp(0)"),
    "already loaded": work("", "sys.modules['stat' + 'istics'].mean([1])"),
    "getattr": work("import json", "getattr(json, 'JSON' + 'Decoder')()"),
    "exec": work("exec('from cm' + 'ath import exp')", "exp(0)"),
    "module under another name": work("import json\nj = json", "j.decoder.JSONDecoder()"),
    "looked-up helper": work("from statistics import mean\ndef f(): mean([1])", "globals()['f']()"),
    "passed to a library": work("exec('from stat' + 'istics import mean')", "list(map(mean, [[1]]))"),
    "while loading": work(f"ONE = {HIDDEN}.mean([1])", "ONE"),
    "deep module": work("import a.b.c", "a.b.c.f()", a_in_b_in_c=f"def f(): {HIDDEN}.mean([1])"),
    "two stars": work("from math import *\nfrom statistics import *", "fmean([1])"),
}  # fmt: skip
INNOCENT = {
    "unused import": work("import statistics\nfrom json import JSONDecoder\nfrom cmath import *"),
    "unused disguised import": work(f"unused = {HIDDEN}"),
    "the library's own call": work("import json\nfrom json import JSONDecoder", "json.loads('1', parse_int=int)"),
    "cross-check": work("import statistics", bottom="print(statistics.mean([1]), split('a'))"),
    "main block": work("import cmath\nONE = 1", "ONE", "if __name__ == '__main__': ONE = cmath.exp(0)"),
    "replaced value": work("import cmath\nONE = cmath.exp(0)\nONE = 1", "ONE"),
    "annotation": work("import json\ndef f(x: json.JSONDecoder = None): pass", "f()"),
    "other function of a module": work("from src.ml import plain", "plain()", src_in_ml=FIT),
    "two stars": work("from math import *\nfrom statistics import *", "floor(1)"),
    "cross-check through a shared helper": work(
        "from statistics import mean\ndef apply(f): return f([1])", "apply(len)", "apply(mean)"
    ),
    "allowed in its item": submission(longest=f"{HIDDEN}.mean([1])\n{RIGHT['longest']}"),
}  # fmt: skip


@pytest.mark.parametrize("name", READABLE)
def test_a_use_is_found_even_if_the_process_reports_nothing(strict, name):
    reviews = ban_reviews(strict.spec, strict.spec.automatic, READABLE[name], seen=[])
    assert list(reviews) == ["count"]
    assert shares(strict.grade(READABLE[name])[0]) == all_right(count=None)


@pytest.mark.parametrize("name", DISGUISED)
def test_a_disguised_use_is_seen_as_it_runs(strict, name):
    assert not ban_reviews(strict.spec, strict.spec.automatic, DISGUISED[name], seen=[])
    results = strict.grade(DISGUISED[name])[0]
    assert shares(results) == all_right(count=None)
    assert ".py, line " in results["count"].review and not results["count"].problems


@pytest.mark.parametrize("name", INNOCENT)
def test_work_that_keeps_to_the_rules_is_not_held_up(strict, name):
    assert shares(strict.grade(INNOCENT[name])[0]) == all_right()


@pytest.mark.parametrize(
    "top, body, bottom",
    [
        ("", f"{HIDDEN}.mean([1])\n{RIGHT['split']}", ""),
        (f"def f(t):\n  {HIDDEN}.mean([1])\n  return re.findall(r'\\w+', t.lower())", "pass", "split = f"),
        ("", "pass", f"split = lambda t: {HIDDEN}.mean([1]) and re.findall(r'\\w+', t.lower())"),
    ],
)  # fmt: skip
def test_an_item_is_not_blamed_for_calling_another(strict, top, body, bottom):
    files = submission(top=top, split=body, bottom=bottom)
    assert shares(strict.grade(files)[0]) == all_right(split=None)


def test_a_script_is_watched_and_the_place_is_named(strict):
    files = submission() | {"src/ml.py": f"def fit():\n    {HIDDEN}.mean([1])\n".encode()}
    files["report.py"] += b"from src.ml import fit\nfit()\n"
    results = strict.grade(files)[0]
    assert shares(results) == all_right(report=None)
    assert results["report"].review.startswith("It uses statistics (src/ml.py, line 2)")


def test_only_a_verdict_leaves_a_retry(strict):
    """`count` reaches the library only once the reference stands in for `split`."""
    files = submission(split="1 / 0", count=f"split(text)\n{HIDDEN}.mean([1])\n{RIGHT['count']}")
    assert strict.grade(files)[0]["count"].review == IN_RETRY


def test_test_py_reports_it(strict, tmp_path, monkeypatch, capsys):
    folder = shutil.copytree(strict.assignment.folder, tmp_path / "assignments/words")
    write(folder, DISGUISED["deep module"])
    monkeypatch.setattr("sys.argv", ["test.py"])
    assert terminal.main(folder) == 1
    output = capsys.readouterr().out
    assert "It uses statistics (a/b/c.py, line 1)" in output and "3 of 4" in output


def test_the_names_that_nltk_offers_for_its_classifiers():
    if not find_spec("nltk"):
        pytest.skip("nltk is not installed")
    names = other_names("nltk.classify")
    assert "nltk.NaiveBayesClassifier" in names
    assert not {"nltk.accuracy", "nltk.FreqDist", "nltk.word_tokenize", "nltk.util"} & set(names)


MEAN = "def mean(values):\n    return sum(values) / len(values)"
THEIRS = "import statistics\ndef mean(values):\n    return statistics.mean(values)"
STUB = "def mean(values):\n    raise NotImplementedError"


@pytest.mark.parametrize(
    "cells, place",
    [
        (["x = 1", THEIRS, "check('mean')"], "means.ipynb, cell 2, line 3"),
        ([STUB, "check('mean')", THEIRS], "means.ipynb, cell 3, line 3"),
        ([f"%%writefile tools.py\n{THEIRS}", "%run tools.py"], "tools.py, line 3"),
        ([THEIRS, MEAN, "check('mean')"], None),
        ([MEAN, "check('mean')", "from statistics import mean\nmean([1])"], None),
    ],
)
def test_in_a_notebook_what_stands_at_the_check_cell_counts(cells, place):
    judge = Judge(Settings(TOY, "means", "seed", can_sandbox()))
    text = notebook_text(json.dumps({"cells": [{"source": cell} for cell in cells]}))
    try:
        review = judge.grade({"means.ipynb": text.encode()}, ("mean",))[0]["mean"].review
    finally:
        judge.close()
    reason = f"It uses statistics ({place}), which this item bans. {WRITE_WITHOUT_IT}"
    assert review == (reason if place else "")
