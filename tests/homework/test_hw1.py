"""What `autograder verify` cannot show about hw1: real figures, parsers, data design."""

import importlib
import random
import re
import subprocess
import sys
from contextlib import closing
from types import ModuleType, SimpleNamespace

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from support import ROOT

from autograder.authoring.cases import Variant, as_submission, patched, read_cases
from autograder.course import Course
from autograder.judge.judge import Judge, Settings

HW1 = Course(ROOT).assignment("hw1-yelp-bayes")
DATA = ROOT / "data" / "yelp"
CASES = read_cases(HW1)
MISTAKES = {mistake.id: mistake for mistake in CASES.mistakes}


def checks(name):
    """A module of the checks. Public and hidden ones form one package."""
    package = sys.modules.setdefault("hw1_checks", ModuleType("hw1_checks"))
    package.__path__ = [str(HW1.folder / "checks"), str(HW1.solution / "checks")]
    return importlib.import_module(f"hw1_checks.{name}")


outputs = checks("outputs")

# Each holds a training accuracy {a} and a test accuracy {b}.
LAYOUTS = [
    "Trained on trainingSet.txt, tested on trainingSet.txt: accuracy {a}\n"
    "Trained on trainingSet.txt, tested on testSet.txt: accuracy {b}\n",
    "Training accuracy: {a}\nTesting accuracy: {b}",
    "Test accuracy = {b}\nTrain accuracy = {a}",
    "train_acc={a}, test_acc={b}",
    "{a} accuracy on the training data.\n{b} accuracy on the test data.",
    "Accuracy was {a} when testing on the training set. It was {b} when testing on the test set.",
    "Accuracy: {a}\nTraining: trainingSet.txt\nTesting: trainingSet.txt\n"
    "Accuracy: {b}\nTraining: trainingSet.txt\nTesting: testSet.txt\n",
    "Training file:\ntraining_text.txt\nTest file:\ntraining_text.txt\nAccuracy:\n{a}\n\n"
    "Training file:\ntraining_text.txt\nTest file:\ntest_text.txt\nAccuracy:\n{b}\n",
    "Results for trainingSet.txt and testSet.txt\nTraining set\nAccuracy {a}\n"
    "Test set\nAccuracy {b}",
    "-----\nPart 1 (2020-06-05 14:03:59.25)\nUsed preprocessed_train.txt for training and "
    "preprocessed_train.txt for testing\n477 correct out of 499\nAccuracy: {a}\n-----\nPart 2\n"
    "Used preprocessed_train.txt for training and preprocessed_test.txt for testing\n"
    "374 correct out of 497\nAccuracy: {b}\nTook 0.25 seconds",
    "trainingSet.txt as training data and trainingSet.txt as test data: {a}\n"
    "trainingSet.txt as training data and testSet.txt as test data: {b}",
    "1. trainingSet.txt: 9/12 = {a}\n2. testSet.txt: 4/7 = {b}",
    "Train accuracy on 12 sentences: {a}, error 0.11\nTest accuracy on 7 sentences: {b}, error 0.2",
    "Training file;Test file;Samples;Accuracy\ntrainingSet.txt;trainingSet.txt;499;{a}\n"
    "trainingSet.txt;testSet.txt;497;{b}",
    "2027-03-01 09:15:02,417 INFO train accuracy {a}\n2027-03-01 09:15:02,583 INFO test accuracy {b}",
    "size; train accuracy; test accuracy\n3; 0.99; 0.51\n6; 0.98; 0.62\n12; {a}; {b}",
    "Part 1: 125 samples\nTrain accuracy 0.99\nTest accuracy 0.6\n"
    "Part 4: 499 samples\nTrain accuracy {a}\nTest accuracy {b}",
]
STYLES = [(100, "%"), (100, " %"), (100, ""), (1, ""), (1, "%")]
shares = st.integers(2, 30).flatmap(lambda n: st.integers(0, n).map(lambda k: k / n))


@pytest.mark.parametrize("layout", LAYOUTS, ids=range(len(LAYOUTS)))
@seed(1)
@settings(max_examples=30, deadline=None, database=None)
@given(shares, shares, st.sampled_from(STYLES), st.integers(2, 16), st.booleans())
def test_results_in_any_layout(layout, train, test, style, digits, windows):
    scale, sign = style
    a, b = (f"{share * scale:.{digits}f}{sign}" for share in (train, test))
    text = layout.format(a=a, b=b).replace("\n", "\r\n" if windows else "\n")
    found = outputs.read_results(outputs.decode(text.encode()))
    assert found == pytest.approx((train, test, True), abs=0.0051)


@pytest.mark.parametrize(
    ("text", "results"),
    [
        ("", (None, None, True)),
        ("Accuracy: 0.9\nAccuracy: 0.5", (0.9, 0.5, False)),
        ("Trained on trainingSet.txt, accuracy on testSet.txt 75%", (None, 0.75, True)),
        ("train: 9/10 right\ntest: 1 out of 2 right", (0.9, 0.5, True)),
        ("train accuracy: 100\ntest accuracy: 75", (1, 0.75, True)),
        ("train 0.9000 (90.0%)\ntest 0.5000 (50.0%)", (0.9, 0.5, True)),
    ],
)
def test_unusual_results(text, results):
    assert outputs.read_results(text) == results


@pytest.mark.parametrize(
    "text",
    ["0.9 0.8 0.7", "0.9", "train 95,59\ntest 75,25", "train 0.9\ntest 0.8\ntest again 0.7"],
)
def test_doubtful_results_are_not_guessed(text):
    with pytest.raises(outputs.Unreadable):
        outputs.read_results(text)


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["1", "0", "10", "$", '"a', "class", "crêpe", "zoo"]), unique=True),
    st.sampled_from([",", ", "]),
    st.tuples(*2 * [st.sampled_from(["", ",", ", "])]),
    st.sampled_from(["\n", "\r\n", "\n\n", "\r\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    st.randoms(use_true_random=False),
)
def test_feature_files_in_any_layout(words, comma, trailing, newline, encoding, rng):
    rows = [[rng.randrange(2) for _ in range(len(words) + 1)] for _ in range(3)]
    lines = [comma.join([*words, "classlabel"]) + trailing[0]]
    lines += [comma.join(map(str, row)) + trailing[1] for row in rows]
    read = [word.replace("ê", "\ufffd") if encoding == "cp1252" else word for word in words]
    assert outputs.read_table(newline.join(lines).encode(encoding)) == (
        read,
        "classlabel",
        rows,
        False,
    )


def test_a_feature_file_without_commas_is_not_guessed():
    with pytest.raises(outputs.Unreadable):
        outputs.read_table(b"a b classlabel\n0 1 1\n")


def test_a_missing_line_end_after_the_header_loses_no_row():
    table = outputs.read_table(b"10,bad,good,classlabel0,0,1,1\n1,1,0,0\n")
    assert table == (["10", "bad", "good"], "classlabel", [[0, 0, 1, 1], [1, 1, 0, 0]], True)


@pytest.mark.parametrize("number", range(8))
def test_the_designs_state_the_accuracies_of_naive_bayes(number):
    """With no tie and no effect of smoothing the prior. The checks themselves compute nothing."""
    cases = checks("drawn").classifier_cases(random.Random(number))
    for case in [cases.easy, cases.opposite, cases.uneven, *cases.rules.values()]:
        words = checks("runs").words_of(case.corpus.train)
        assert words == checks("runs").words_of(case.corpus.test)
        train, test = (
            [(tuple(map(set(text.split()).__contains__, words)), y) for text, y in part]
            for part in case.corpus
        )
        for rows, accuracy in (train, case.train_accuracy), (test, case.test_accuracy):
            if accuracy is not None:
                assert checks("bayes").right_counts(train, rows) == {round(accuracy * len(rows))}


def test_the_public_checks_hold_no_classifier():
    for path in (HW1.folder / "checks").glob("*.py"):
        assert not re.search(r"\b(log|log2|log10|prod)\(|\.bayes", path.read_text("utf-8")), path


@pytest.fixture(scope="module")
def judge():
    with closing(Judge(Settings(ROOT, HW1.id, "seed"))) as judge:
        yield judge


@pytest.fixture
def grade(judge):
    return lambda *cases: SimpleNamespace(**judge.grade(as_submission(patched(HW1, *cases)))[0])


def edit(old, new):
    return Variant(id="edit", edits=[(old, new)])


def failed(result):
    return {o.id.rpartition("test_")[2] for o in result.outcomes if o.problem and not o.hidden}


# The score of a class, from the class's rows `own`, the other rows `rest` and the row `x`. In each,
# `has` lists the columns of the present words, and n(i, rows) counts a word.
PRESENT_WORDS_ONLY = {
    "logs": "log(prior) + sum(log(p(i, own)) for i in has)",
    "product": "prior * math.prod(p(i, own) for i in has)",
    "no prior": "sum(log(p(i, own)) for i in has)",
    "multinomial": "log(prior) + sum(log((n(i, own) + 1) / (tokens + len(x))) for i in has)",
    "tokens plus two": "log(prior) + sum(log((n(i, own) + 1) / (tokens + 2)) for i in has)",
    "own vocabulary": "log(prior) + sum(log((n(i, own) + 1) / (tokens + sum(map(any, zip(*own))))) for i in has)",
    "plus vocabulary": "log(prior) + sum(log((n(i, own) + 1) / (len(own) + len(x))) for i in has)",
    "all sentences": "log(prior) + sum(log((n(i, own) + 1) / (len(own + rest) + 2)) for i in has)",
    "small k": "log(prior) + sum(log((n(i, own) + 0.01) / (len(own) + 0.02)) for i in has)",
    "floor": "log(prior) + sum(log(n(i, own) / len(own) or 1e-9) for i in has)",
    "class given word": "sum(log((n(i, own) + 1) / (n(i, own + rest) + 2)) for i in has)",
    "log odds": "log(prior) + sum(log(p(i, own) / (1 - p(i, own))) for i in has)",
    "complement": "log(prior) - sum(log(p(i, rest)) for i in has)",
    "mean": "log(prior) + sum(log(p(i, own)) for i in has) / len(has)",
    "sum of probabilities": "prior * sum(p(i, own) for i in has)",
    "fixed cost of absence": "log(prior) + sum(log(p(i, own) if i in has else 0.5) for i in range(len(x)))",
}  # fmt: skip
OTHER_MODEL = """
from math import log

def train(rows):
    return rows

def n(i, rows):
    return sum(row[i] for row in rows)

def p(i, rows):
    return (n(i, rows) + 1) / (len(rows) + 2)

def predict(x, rows):
    has, scores = [i for i, present in enumerate(x) if present], []
    for label in (0, 1):
        own, rest = ([row for row, y in rows if y == side] for side in (label, 1 - label))
        prior, tokens = len(own) / len(rows), sum(map(sum, own))
        scores.append({score})
    return int(scores[1] > scores[0])

if __name__"""


QUICK = ("multinomial", "all sentences", "class given word")
MODELS = [
    pytest.param(score, id=name, marks=[] if name in QUICK else [pytest.mark.full])
    for name, score in PRESENT_WORDS_ONLY.items()
]


@pytest.mark.parametrize("score", MODELS)
def test_any_model_of_present_words_only_is_caught(grade, score):
    result = grade(edit("if __name__", OTHER_MODEL.format(score=score))).classifier
    assert "absent_words" in failed(result) and not result.review
    assert 0.3 <= result.share <= 0.65
    assert MISTAKES["present-words-only"].hint in result.hint


def test_a_wrong_model_loses_although_it_scores_higher(grade):
    problem = grade(MISTAKES["present-words-only"]).classifier.problems[0]
    assert "should be 0.025" in problem.message and float(problem.compared) > 0.3


def test_absent_words_that_count_for_too_little_are_a_slip_in_the_likelihoods(grade):
    result = grade(edit("else 1 - p", "else 2 - p")).classifier
    assert failed(result) == {"smoothing", "whole_model"}


def test_each_further_mistake_fails_its_own_rule(grade):
    ids = ["present-words-only", "smoothed-twice", "no-prior"]
    result = grade(*(MISTAKES[id] for id in ids)).classifier
    assert failed(result) == {"absent_words", "smoothing", "prior", "whole_model"}
    assert all(MISTAKES[id].hint in result.hint for id in ids)


def test_the_label_in_every_feature_earns_nothing_for_the_classifier(grade):
    results = grade(edit("int(word in words)", "label"))
    assert (results.classifier.share, results.classifier.review) == (0, "")
    assert results.preprocessing.share < 0.35


def test_features_that_mislead_the_classifier_cost_points_once(grade):
    results = grade(edit("(tokenize(text), int(label))", "(tokenize(text + label), int(label))"))
    assert results.classifier.passed and not results.preprocessing.passed


REPORT = 'print(f"{files}: accuracy {accuracy(rows, model):.4f}", file=results)'


@pytest.mark.parametrize("target", ["", "filename='run.log', ", "filename='scores.txt', "])
def test_results_that_are_logged_elsewhere_lose_only_the_file(grade, target):
    logs = (
        f"import logging; logging.basicConfig({target}level='INFO'); print('Working');"
        "logging.info(f'{files}: accuracy {accuracy(rows, model):.4f}')"
    )
    result = grade(edit(REPORT, logs)).classifier
    assert failed(result) == {"results_file"} and not result.review


@pytest.mark.parametrize(
    "report",
    [
        "print(f'{name} {accuracy(rows, model):.3f}'.replace('.', ','), file=results)",
        "print(f'{name} {accuracy(rows, model):.3f}'.replace('.', ','))",
        "print(name, 'right', sum(predict(x, model) == y for x, y in rows), 'total', len(rows))",
        "print(0.5, accuracy(rows, model), 1 - accuracy(rows, model))",
    ],
)
def test_results_that_cannot_be_read_go_to_a_person(grade, report):
    results = grade(edit(REPORT, report))
    assert results.preprocessing.passed
    assert "could not be read" in results.classifier.review
    assert "take off" in results.classifier.review


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "    main()",
            "    main() if sys.argv[1:] else print('Usage: a.py TRAIN TEST')",
            "usage",
        ),
        (
            "    training, test =",
            "    sys.exit('usage: a.py TRAIN TEST')\n    training, test =",
            "usage",
        ),
        ('"__main__"', '"__main_"', "__main_"),
    ],
)
def test_a_program_that_never_starts_goes_to_a_person(grade, old, new, cause):
    results = grade(edit(old, new), edit("import math", "import math, sys"))
    assert cause in results.preprocessing.review and cause in results.classifier.review


def test_a_second_script_for_the_classifier_goes_to_a_person(judge):
    whole = HW1.reference()["sentiment.py"]
    first = whole.replace("    model = train(training_rows)", "    return")
    results = judge.grade(as_submission({"sentiment.py": first, "bayes.py": whole}))[0]
    assert results["preprocessing"].passed and "bayes.py" in results["classifier"].review


@pytest.mark.parametrize(
    ("slip", "model"),
    [
        ("last-sentence-dropped", "present-words-only"),
        ("last-sentence-dropped", "denominator-adds-vocabulary"),
        ("test-rows-in-training-file", "smoothed-twice"),
        ("last-sentence-dropped", "smoothed-twice"),
        ("first-sentence-dropped", "raw-products"),
        ("random-rows", "smoothed-twice"),
    ],
)
def test_a_slip_in_the_features_does_not_hide_a_wrong_model(grade, slip, model):
    result = grade(MISTAKES[slip], MISTAKES[model]).classifier
    assert failed(result) == failed(grade(MISTAKES[model]).classifier) and not result.review
    assert result.share == grade(MISTAKES[model]).classifier.share


def test_lines_that_only_the_feature_files_lack_cost_the_classifier_nothing(grade):
    results = grade(edit("for features, label in rows:", "for features, label in rows[1:]:"))
    assert results.classifier.passed and not results.preprocessing.passed


def test_a_crash_is_reviewed_and_earlier_files_are_graded(grade):
    results = grade(edit("train(training_rows)", "train(None)"))
    assert results.preprocessing.passed and "TypeError" in results.classifier.review


def test_integer_division_leaves_the_model_to_a_person(grade):
    assert "accuracy is 0" in grade(MISTAKES["integer-division"]).classifier.review


def test_an_unwritten_classifier_earns_a_plain_zero(grade):
    results = grade(edit("model = {}", "raise NotImplementedError"))
    assert results.preprocessing.passed
    assert (results.classifier.share, results.classifier.review) == (0, "")


def test_pasted_files_earn_nothing(grade):
    results = grade(
        edit('Path(path).read_text(encoding="utf-8")', repr("good food\t1\nbad food\t0"))
    )
    assert results.preprocessing.share == results.classifier.share == 0


@pytest.mark.full
@pytest.mark.skipif(not DATA.is_dir(), reason="run `autograder data` first")
def test_figures_on_the_yelp_sentences(tmp_path):
    from sklearn.naive_bayes import BernoulliNB

    source = HW1.reference()["sentiment.py"]
    (tmp_path / "sentiment.py").write_text(source, "utf-8")
    HW1.link_data(tmp_path)
    subprocess.run([sys.executable, "sentiment.py"], cwd=tmp_path, check=True)
    report = (tmp_path / "results.txt").read_text()
    assert outputs.read_results(report)[:2] == pytest.approx((477 / 499, 374 / 497), abs=1e-4)
    handout = (HW1.folder / "README.md").read_text("utf-8")
    assert all(line in handout for line in report.splitlines())

    paths = [tmp_path / f"preprocessed_{split}.txt" for split in ("train", "test")]
    train, test = (outputs.read_table(path.read_bytes()) for path in paths)
    assert (len(train.words), len(train.rows), len(test.rows)) == (1359, 499, 497)
    reference = {"__name__": "sentiment"}
    exec(source, reference)
    model = reference["train"]([(row[:-1], row[-1]) for row in train.rows])
    theirs = BernoulliNB().fit([row[:-1] for row in train.rows], [row[-1] for row in train.rows])
    features = [row[:-1] for row in train.rows + test.rows]
    assert [reference["predict"](x, model) for x in features] == list(theirs.predict(features))
