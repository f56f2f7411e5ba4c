"""The model. A check passes if your function is right for flat arrays or for columns."""

import numpy as np
import pytest

from .helpers import (
    expect_accuracy,
    expect_argument_kept,
    expect_cost,
    expect_final_cost,
    expect_probability,
    expect_sigmoid,
    expect_weights,
)

X = [[1.0, 3.0, 1.0], [1.0, 0.0, 2.0], [1.0, 2.0, 2.0], [1.0, 1.0, 4.0]]
Y = [1, 0, 1, 1]
NARROW = [[1.0, 2.0], [1.0, -1.0], [1.0, 0.5]]
ZEROS = [0.0, 0.0, 0.0]
FREQS = {
    ("sun", 1): 7,
    ("sun", 0): 2,
    ("rain", 1): 3,
    ("rain", 0): 11,
    ("fog", 1): 4,
    ("fog", 0): 4,
}


@pytest.mark.item("sigmoid")
def test_number(work):
    """The sigmoid of a number."""
    expect_sigmoid(work, 2, 0.880797)
    expect_sigmoid(work, -0.5, 0.377541)


@pytest.mark.item("sigmoid")
def test_integers(work):
    """An array of integers gives an array of fractions."""
    expect_sigmoid(work, np.array([-2, 0, 3]), [0.119203, 0.5, 0.952574])


@pytest.mark.item("sigmoid")
def test_matrix(work):
    """A matrix keeps its shape."""
    z = np.array([[0.0, 2.0], [-2.0, 3.0], [1.0, -1.0]])
    expect_sigmoid(work, z, [[0.5, 0.880797], [0.119203, 0.952574], [0.731059, 0.268941]])


@pytest.mark.item("sigmoid")
def test_argument(work):
    """The caller's array is left as it was."""
    expect_argument_kept(work, np.array([2.0, -2.0]), [0.880797, 0.119203])


@pytest.mark.item("cost")
def test_positive_row(work):
    """A positive example costs -ln h."""
    expect_cost(work, [[1.0, 3.0, 1.0]], [1], [0.5, 1.0, -1.5], 0.126928)


@pytest.mark.item("cost")
def test_negative_row(work):
    """A negative example costs -ln (1 - h)."""
    expect_cost(work, [[1.0, 3.0, 1.0]], [0], [0.5, 1.0, -1.5], 2.126928)


@pytest.mark.item("cost")
def test_mean(work):
    """The cost is the mean over the rows, for any number of features."""
    expect_cost(work, NARROW, [1, 0, 0], [0.2, 0.7], 0.5544901)


@pytest.mark.item("gradient_descent")
def test_one_step(work):
    """One step from zero subtracts the mean gradient."""
    expect_weights(work, (X, Y, ZEROS, 1.0, 1), [0.25, 0.75, 0.625])


@pytest.mark.item("gradient_descent")
def test_alpha(work):
    """The step is scaled by alpha, for any number of features."""
    expect_weights(work, (NARROW, [1, 0, 0], [0.0, 0.0], 0.3, 1), [-0.05, 0.125])


@pytest.mark.item("gradient_descent")
def test_start(work):
    """The descent starts from the theta that it is given."""
    expect_weights(work, (X, Y, [0.5, -1.0, 0.25], 1.0, 1), [0.8205478, 0.1384024, 0.8537033])


@pytest.mark.item("gradient_descent")
def test_many_steps(work):
    """Each of num_iters steps uses the latest weights."""
    expect_weights(work, (X, Y, ZEROS, 0.2, 10), [0.040452, 0.6778047, 0.2120739])


@pytest.mark.item("gradient_descent")
def test_final_cost(work):
    """The cost comes first, and is from just before or after the last step."""
    expect_final_cost(work, (X, Y, ZEROS, 0.1, 4))


@pytest.mark.item("predict_tweet")
def test_probability(work):
    """The result is the sigmoid of the weighted features."""
    expect_probability(work, "sun rain", FREQS, [0.0, 0.3, -0.4], 0.0997505)


@pytest.mark.item("predict_tweet")
def test_bias(work):
    """The first weight is added as the bias."""
    expect_probability(work, "sun", FREQS, [-0.6, 0.3, -0.4], 0.6681878)


@pytest.mark.item("evaluate")
def test_accuracy(work):
    """Right answers of both classes count, as a share of all the tweets."""
    tweets = ["sun", "rain", "rain", "sun", "rain"]
    expect_accuracy(work, tweets, [1, 0, 0, 0, 1], FREQS, [0.0, 1.0, -1.0], 3 / 5)


@pytest.mark.item("evaluate")
def test_near_a_half(work):
    """A probability just above 0.5 is positive, and one just below is not."""
    tweets = ["sun", "sun", "sun", "rain", "rain", "rain", "sun"]
    expect_accuracy(work, tweets, [1, 1, 1, 0, 0, 1, 0], FREQS, [0.0, 0.002, -0.002], 5 / 7)


@pytest.mark.item("evaluate")
def test_tie(work):
    """A probability of exactly 0.5 is negative."""
    expect_accuracy(work, ["fog", "fog", "fog"], [0, 0, 1], FREQS, [0.0, 1.0, -1.0], 2 / 3)
