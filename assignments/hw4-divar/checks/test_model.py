import pandas as pd
import pytest

from autograder.harness import expect, require

from .helpers import Fitted, agreement, labels
from .rules import examples, require_distributions, require_frequencies, require_predicted

CORNERS = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
ANIMALS = [([1, 0, 0], {"dog": 20}), ([0, 1, 0], {"cat": 20}), ([0, 0, 1], {"bird": 20})]


@pytest.mark.item("logistic_regression")
def test_three_classes(notebook):
    """With a feature for each class, predict gives the labels back."""
    model = Fitted(notebook, *examples(ANIMALS))
    expect(model.predict([*CORNERS, [0.2, 0.9, 0]]), ["dog", "cat", "bird", "cat"])


@pytest.mark.item("logistic_regression")
@pytest.mark.weight(2)
def test_distributions(notebook):
    """Each row of predict_proba sums to 1."""
    require_distributions(Fitted(notebook, *examples(ANIMALS)), [*CORNERS, [1, 1, 0], [0, 0, 0]])


@pytest.mark.item("logistic_regression")
@pytest.mark.weight(2)
def test_columns(notebook):
    """The columns of predict_proba are the classes in sorted order."""
    model = Fitted(notebook, CORNERS * 20, ["dog", "bird", "cat"] * 20)
    expect(model.probabilities(CORNERS).argmax(axis=1), [2, 0, 1], "the most probable columns")


@pytest.mark.item("logistic_regression")
def test_converges(notebook):
    """Where 80% of equal examples have one label, its probability comes close to 0.8."""
    groups = [([1, 0], {"no": 80, "yes": 20}), ([0, 1], {"no": 20, "yes": 80})]
    require_frequencies(notebook, groups, "The probabilities are not within 0.1 of 0.8 and 0.2.")


@pytest.mark.item("logistic_regression")
def test_bias(notebook):
    """A bias lets an example with all features 0 favour a class."""
    groups = [([0], {"no": 80, "yes": 20}), ([1], {"no": 30, "yes": 70})]
    message = "P(yes) is not within 0.1 of 0.2 at x = 0, and of 0.7 at x = 1."
    require_frequencies(notebook, groups, message)


@pytest.mark.item("logistic_regression")
def test_large_scores(notebook):
    """Very large features do not turn the probabilities into nan."""
    require_distributions(Fitted(notebook, *examples(ANIMALS)), [[5000, 0, 0], [0, 5000, 0]])


@pytest.mark.item("logistic_regression")
def test_fit_again(notebook):
    """A second fit starts from the beginning, with its own classes and number of features."""
    model = Fitted(notebook, *examples(ANIMALS))
    model.fit([[1, 0], [0, 1]] * 20, ["yes", "no"] * 20)
    expect(model.predict([[0, 1], [1, 0]]), ["no", "yes"])


@pytest.mark.item("prediction")
def test_beats_the_majority(notebook, data):
    """valid_predictions is right more often than the commonest category would be."""
    predicted = labels(notebook.valid_predictions, len(data.valid), "valid_predictions")
    accuracy = agreement(predicted, data.valid["cat1"])
    majority = data.valid["cat1"].value_counts(normalize=True).max()
    require(accuracy > majority + 0.1, "The accuracy is hardly above guessing.", actual=accuracy)
    require_predicted(notebook, data)


@pytest.mark.item("prediction")
@pytest.mark.weight(3)
def test_predictions_come_from_the_function(notebook, data):
    """Given only titles and descriptions, predict_category agrees with valid_predictions."""
    require_predicted(notebook, data)


@pytest.mark.item("prediction")
def test_unknown_words(notebook, data):
    """A single ad gets a category, even if none of its words is known."""
    ads = pd.DataFrame({"title": ["ژژپچ"], "desc": ["ژژپچ گگچپ"]})
    (category,) = labels(notebook.predict_category(ads), 1, "The result of predict_category")
    require(category in data.categories, "This is not one of the categories.", actual=category)
