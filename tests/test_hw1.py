"""What `autograder verify` cannot show about hw1: real figures, parsers, data design."""

import importlib
import random
import subprocess
import sys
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
    assert outputs.read_table(newline.join(lines).encode(encoding)) == (read, "classlabel", rows)


def test_a_feature_file_without_commas_is_not_guessed():
    with pytest.raises(outputs.Unreadable):
        outputs.read_table(b"a b classlabel\n0 1 1\n")


def test_hidden_designs_have_one_answer_each_for_any_seed():
    """No tie, no effect of smoothing the prior, and no answer that fits two designs."""
    rules, runs = checks("accuracy_rules"), checks("runs")
    for number in range(40):
        cases = checks("drawn").classifier_cases(random.Random(number))
        assert len({round(case.right.test, 2) for case in cases.values()}) == len(cases)
        for case in cases.values():
            words = runs.words_of(case.corpus.train)
            assert words == runs.words_of(case.corpus.test)
            if len(words) == 5:
                train, test = (
                    [([w in text for w in words], y) for text, y in part] for part in case.corpus
                )
                assert len(set(rules.right_counts(train, test))) == 1
                assert len(set(rules.right_counts(train, train))) == 1


@pytest.fixture(scope="module")
def grade():
    judge = Judge(Settings(ROOT, HW1.id, "seed"))
    yield lambda *cases: SimpleNamespace(**judge.grade(as_submission(patched(HW1, *cases)))[0])
    judge.close()


def edit(old, new):
    return Variant(id="edit", edits=[(old, new)])


def test_a_wrong_model_loses_although_it_scores_higher(grade):
    result = grade(MISTAKES["present-words-only"]).classifier
    assert len(result.problems) >= 4
    assert all(float(problem.actual) > float(problem.expected) for problem in result.problems)


def test_a_slip_in_the_features_does_not_hide_a_wrong_model(grade):
    result = grade(MISTAKES["last-sentence-dropped"], MISTAKES["present-words-only"]).classifier
    assert result.problems and not result.review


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
