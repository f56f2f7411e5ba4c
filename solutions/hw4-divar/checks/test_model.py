import numpy as np
import pandas as pd
import pytest

from autograder.harness import expect, require

from .drawn import baseline, sample
from .helpers import Fitted, agreement, labels
from .rules import examples, require_distributions, require_frequencies

NAMES = ["ash", "birch", "cedar", "elm", "fir", "oak", "pine", "yew"]
LEVELS = 10


@pytest.fixture
def rng(seeded):
    return seeded("model")


def clusters(rng, names, each):
    """Return x and y, in which each class has two features of its own. All features are noisy."""
    y = names * each
    x = [[int(own == name) + rng.uniform(0, 0.3) for own in names * 2] for name in y]
    return x, y


@pytest.mark.item("logistic_regression")
def test_new_examples(notebook, rng):
    """Examples of six classes that it has not seen are classified."""
    names = rng.sample(NAMES, 6)
    model = Fitted(notebook, *clusters(rng, names, 20))
    x, y = clusters(rng, names, 3)
    expect(model.predict(x), y)


@pytest.mark.item("logistic_regression")
@pytest.mark.weight(2)
def test_one_example(notebook, rng):
    """A single row gets the same probabilities as it does among others."""
    x, y = clusters(rng, rng.sample(NAMES, 4), 20)
    model = Fitted(notebook, x, y)
    require_distributions(model, x[:7])
    expect(model.probabilities(x[:1]), model.probabilities(x[:7])[:1], abs=1e-4)


@pytest.mark.item("logistic_regression")
def test_frequencies(notebook, rng):
    """With three classes, probabilities approach the frequencies of the labels."""
    a, b, c = rng.sample(NAMES, 3)
    groups = [
        ([1, 0, 0], {a: 42, b: 12, c: 6}),
        ([0, 1, 0], {a: 6, b: 36, c: 18}),
        ([0, 0, 1], {a: 15, b: 6, c: 39}),
    ]
    require_frequencies(notebook, groups, "The probabilities are not within 0.1 of the best ones.")


@pytest.mark.item("logistic_regression")
def test_repeated_features(notebook, rng):
    """Copies of a feature are not counted as fresh evidence, as naive Bayes would count them."""
    a, b = rng.sample(NAMES, 2)
    groups = [([0.5, 0] * 4, {a: 75, b: 25}), ([0, 0.5] * 4, {a: 25, b: 75})]
    require_frequencies(notebook, groups, "The probabilities are not within 0.1 of the best ones.")


@pytest.mark.item("logistic_regression")
def test_bias(notebook, rng):
    """With no evidence, the probabilities are the frequencies of the classes."""
    groups = [([0, 0], dict(zip(rng.sample(NAMES, 3), [120, 50, 30], strict=True)))]
    require_frequencies(notebook, groups, "The probabilities are not within 0.1 of the best ones.")


@pytest.mark.item("logistic_regression")
def test_linear(notebook, rng):
    """More of a feature is more evidence, as it is for a linear model."""
    a, b = sorted(rng.sample(NAMES, 2))
    x, y = examples([([1, 0], {a: 70, b: 30}), ([0, 1], {a: 30, b: 70})])
    # The first class is also the first to occur, so the order of the columns does not matter.
    model = Fitted(notebook, [[1, 0], *x[1:]], [a, *y[1:]])
    p = model.probabilities([[0.5, 0], [1, 0], [2, 0], [3, 0]])[:, 0]
    require((np.diff(p) > 1e-3).all(), "The confidence does not grow with the feature.", actual=p)


@pytest.fixture(scope="module")
def exam(data, dataset, seeded):
    """The hidden ads, the accuracy that earns nothing, and the accuracy that earns everything."""
    test = sample(dataset("divar") / "hidden.csv", 600, seeded("exam"))
    train = pd.read_csv(data.folder / "trainset.csv")
    majority = test["cat1"].value_counts(normalize=True).max()
    # Full marks need much less than the weaker baseline, so any text, scaling or penalty passes.
    weakest = min(baseline(train, test, column) for column in ("title", "desc"))
    return test, majority, majority + 0.6 * (weakest - majority)


@pytest.fixture(scope="module")
def latest():
    """The accuracy of the latest run, which all the levels share."""
    return {}


@pytest.mark.item("prediction")
@pytest.mark.parametrize("level", range(1, LEVELS + 1))
def test_accuracy(notebook, exam, latest, level):
    """The accuracy on ads that you do not have reaches this level, of ten."""
    test, nothing, everything = exam
    if latest.get("notebook") is not notebook:
        predicted = notebook.predict_category(test[["title", "desc"]])
        predicted = labels(predicted, len(test), "The result of predict_category")
        latest.update(notebook=notebook, accuracy=agreement(predicted, test["cat1"]))
    needed = nothing + (everything - nothing) * level / LEVELS
    message = f"The accuracy on the test ads is too low. This level needs {needed:.3f}."
    require(latest["accuracy"] >= needed, message, actual=round(latest["accuracy"], 3))
