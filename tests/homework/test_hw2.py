"""What `autograder verify` cannot show about hw2: real figures, parsers, data design."""

import importlib
import itertools
import os
import random
import shutil
import subprocess
import sys
from contextlib import closing
from types import ModuleType

import nltk
import pytest
from support import ROOT

from autograder.authoring.cases import Variant, as_submission, patched
from autograder.course import Course
from autograder.judge.judge import Judge, Settings
from autograder.judge.reference_import import import_reference

HW2 = Course(ROOT).assignment("hw2-ngrams")
DATA = ROOT / "data"
needs_real_data = pytest.mark.skipif(
    not all((DATA / name).is_dir() for name in ("novels", "imdb", "punkt")),
    reason="run `autograder data` first",
)


def checks(name):
    """A module of the checks. Public and hidden ones form one package."""
    package = sys.modules.setdefault("hw2_checks", ModuleType("hw2_checks"))
    package.__path__ = [str(HW2.folder / "checks"), str(HW2.solution / "checks")]
    return importlib.import_module(f"hw2_checks.{name}")


@pytest.fixture(scope="module")
def ngram():
    before = dict(os.environ)
    nltk.data.path.insert(0, HW2.environment()["NLTK_DATA"])  # it may have been imported already
    yield import_reference(HW2, "ngram")
    os.environ.clear()
    os.environ.update(before)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_saved_model_loads_whole(ngram, tmp_path):
    model = ngram.NGram(2, HW2.folder / "tiny_vocab.txt", unk_token="?")
    model.mle("The fox sat. The cat ran.", model.ngrams)
    model.save(tmp_path / "model.txt")
    write(tmp_path, {"other.txt": "word"})
    loaded = ngram.NGram(4, tmp_path / "other.txt")
    loaded.load_pretrained(tmp_path / "model.txt")
    assert vars(loaded) == vars(model) | {"vocab_file": str(model.vocab_file)}


@pytest.mark.parametrize("familiar", ["eval", "test"])
def test_choosing_on_the_test_text_is_caught_for_any_grid(ngram, tmp_path, familiar):
    """If one text puts all settings in order, the other puts them in the opposite order."""
    words = random.Random(0).sample(checks("drawn").WORDS, 40)
    write(tmp_path, checks("tuning_runs").corpus(words, familiar))
    model = ngram.NGram(3, tmp_path / "vocab.txt")
    model.train(tmp_path / "train_data")
    ks = [{"k": k} for k in (0, 1e-8, 1e-4, 0.01, 0.011, 0.5, 1, 2, 100)]
    steps = [(a, b, 20 - a - b) for a in range(21) for b in range(21 - a)]
    weights = [{"lambdas": [part / 20 for part in parts]} for parts in steps]
    for grid in ks, weights:
        scores = [
            [model.test(tmp_path / f"{s}_data/{s}.txt", params=params) for s in ("eval", "test")]
            for params in grid
        ]
        for (eval_a, test_a), (eval_b, test_b) in itertools.combinations(scores, 2):
            assert (eval_a - eval_b) * (test_a - test_b) < 0


@pytest.mark.parametrize(
    ("line", "trial"),
    [
        ("eval k=0.01 perplexity=313.8338", ("eval", "k", 0.01, 313.8338)),
        ("  TEST:  K = 1e-05,  Perplexity: 4.2e+08", ("test", "k", 1e-5, 4.2e8)),
        ("eval_data/eval.txt {'k': np.float64(0.5)} ppl 12.25", ("eval", "k", 0.5, 12.25)),
        ("Add-k on eval, k: 2 -> 12.25", ("eval", "k", 2, 12.25)),
        ("eval perplexity=12.25 k=2", ("eval", "k", 2, 12.25)),
        ("test k=1 (best on eval) perplexity=7.50", ("test", "k", 1, 7.5)),
        ("test lambdas=(.2, .5, .3) perplexity=7.50", ("test", "lambdas", (0.2, 0.5, 0.3), 7.5)),
        ("Eval weights [0.2 0.5 0.3]: 7.50", ("eval", "lambdas", (0.2, 0.5, 0.3), 7.5)),
        ("INFO:root:eval k=0 perplexity=1,234.56", ("eval", "k", 0, 1234.56)),
        ("Best perplexity: 313", None),
        ("eval k=0.01", None),
        ("eval k=0.01 took 0.3 s", None),
        ("Best perplexity: 313.83", None),
    ],
)
def test_tuning_lines(line, trial):
    trials, unread = checks("tuning_runs").parse(line)
    assert (trials, bool(unread)) == ([trial] if trial else [], not trial)


@pytest.mark.parametrize(
    "printed",
    [
        "Accuracy .7\nPositive\n Precision .1\n Recall .2\n F-1 .3\n"
        "Negative\n Precision .4\n Recall .5\n F-1 .6",
        "NEG: precision=0.4, recall=0.5, f1=0.6\nPOS: precision=0.1, recall=0.2, F1-score=0.3\n"
        "accuracy: 70.0 %",
        "3.txt positive -12.5 negative -14.5\nAccuracy:  0.7\nPrecision (positive): 0.1\n"
        "Precision (negative): 0.4\npos_recall 0.2\nneg_recall 0.5\nPositive F-score 0.3\n"
        "Negative F_1 0.6\nMacro average\nPrecision 0.25",
        "Accuracy 0.7\nPositive\nTrue positives: 3, false negatives: 1\nPrecision 0.1\n"
        "Recall 0.2\nF1 0.3\nNegative\nFalse positive: 2\nPrecision 0.4\nRecall 0.5\nF1 0.6\n"
        "Macro F1 0.45",
    ],
)
def test_sentiment_reports(printed):
    runs = checks("sentiment_runs")
    expected = dict(zip(runs.LABELS, [0.7, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6], strict=True))
    assert runs.parse(printed) == pytest.approx(expected)


@pytest.fixture(scope="module")
def grade():
    def grade(item, *edits, **scripts):
        sources = patched(HW2, Variant(id="edit", edits=list(edits)))
        sources |= {f"{name}.py": source for name, source in scripts.items()}
        return judge.grade(as_submission(sources), (item,))[0][item]

    with closing(Judge(Settings(ROOT, HW2.id, "seed"))) as judge:
        yield grade


ACCURACY = '"Accuracy", ratio(sum(outcomes[c, c] for c in CLASSES), outcomes.total())'
TRIAL = "{split} {name}={value} perplexity={perplexity:.4f}"


@pytest.mark.parametrize(
    ("item", "old", "new"),
    [
        ("sentiment", ACCURACY, ACCURACY.replace("Accuracy", "Share right:")),
        ("sentiment", '"    F-1"', '"    Harmonic mean"'),
        ("sentiment", '"    Recall", recall', 'f"    {recall:.0%} were found"'),
        ("tuning", TRIAL, "{value} on {split} gives {perplexity:.4f}"),
        ("tuning", TRIAL, "{split}\\n{name}={value}\\nperplexity {perplexity:.0f}"),
    ],
)
def test_results_that_cannot_be_read_go_to_a_person(grade, item, old, new):
    reason = grade(item, (old, new)).review
    assert "read" in reason and "take off" in reason


def test_results_in_a_file_of_any_name_earn_their_points(grade):
    logs = "K = 0.01\nimport sys\nsys.stdout = open('metrics.txt', 'w')"
    assert grade("sentiment", ("K = 0.01", logs)).passed


def test_a_model_that_never_decides_goes_to_a_person(grade):
    result = grade("sentiment", ("models[label], priors", 'models["pos"], priors'))
    assert "easiest reviews" in result.review


def test_a_script_that_prints_its_usage_goes_to_a_person(grade):
    assert "sage" in grade("tuning", tuning="print('Usage: tuning.py FOLDER')").review


def test_the_public_report_pasted_earns_nothing(grade):
    values = checks("sentiment_runs").metrics((5, 3), (4, 1))
    script = "".join(f"print({label!r}, {value})\n" for label, value in values.items())
    result = grade("sentiment", classification=script)
    assert (result.share, result.review) == (0, "")


def run_reference(folder, script, *edits):
    """As in an unzipped release: the data beside the code, and no NLTK_DATA."""
    for name, source in HW2.reference().items():
        for old, new in edits:
            source = source.replace(old, new)
        (folder / name).write_text(source, "utf-8")
    HW2.link_data(folder)
    env = {name: value for name, value in os.environ.items() if name != "NLTK_DATA"}
    return subprocess.check_output([sys.executable, script], cwd=folder, env=env, text=True)


@pytest.mark.full
@needs_real_data
def test_perplexities_on_the_novels(tmp_path):
    printed = run_reference(tmp_path, "tuning.py").splitlines()
    handout = (HW2.folder / "README.md").read_text("utf-8")
    for line in [
        "eval k=0.01 perplexity=313.8338",
        "eval lambdas=[0.2, 0.5, 0.3] perplexity=125.7134",
        "test k=0.01 perplexity=484.9950",
        "test lambdas=[0.2, 0.5, 0.3] perplexity=172.9256",
    ]:
        assert line in printed and line in handout


@pytest.mark.full
@needs_real_data
def test_sentiment_on_the_reviews(tmp_path):
    parse = checks("sentiment_runs").parse
    report = parse(run_reference(tmp_path, "classification.py"))
    expected = [162 / 204, 0.78302, 0.81373, 0.79808, 0.80612, 0.77451, 0.79]
    assert list(report.values()) == pytest.approx(expected, abs=1e-5)


@pytest.mark.full
@needs_real_data
def test_sentiment_with_add_one(tmp_path):
    printed = run_reference(tmp_path, "classification.py", ("K = 0.01", "K = 1"))
    assert checks("sentiment_runs").parse(printed)["Accuracy"] == pytest.approx(167 / 204)


RECORDER = """
_get_ngrams = NGram.get_ngrams

def _record(self, data, size):
    with open({log!r}, "a", encoding="utf-8") as log:
        print([word_tokenize(sentence) for sentence in sent_tokenize(data.lower())], file=log)
    return _get_ngrams(self, data, size)

NGram.get_ngrams = _record
"""


@pytest.mark.full
@needs_real_data
def test_public_inputs_tokenise_alike_under_both_sentence_models(tmp_path):
    logs = []
    for name, punkt in [("sample", ROOT / "datasets/punkt/sample"), ("real", DATA / "punkt")]:
        course, log = tmp_path / name, tmp_path / f"{name}.log"
        handout = course / "assignments" / HW2.id
        shutil.copytree(HW2.folder, handout, symlinks=True)
        shutil.copytree(punkt, course / "data" / "punkt")
        (course / "autograder").symlink_to(ROOT / "autograder")
        sources = HW2.reference()
        sources["ngram.py"] += RECORDER.format(log=str(log))
        write(handout, sources)
        subprocess.run([sys.executable, handout / "test.py"], check=True)
        logs.append(log.read_text("utf-8").splitlines())
    assert len(logs[0]) > 100
    assert logs[0] == logs[1]
