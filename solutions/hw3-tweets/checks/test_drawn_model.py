"""The model on drawn numbers. Scores stay small, so clipping a probability changes nothing."""

import numpy as np
import pytest

from . import helpers


@pytest.fixture(scope="module")
def grid(seeded):
    rng = seeded("grid")
    # Far enough from 0 that no constant is a right answer.
    return np.array(
        [[rng.uniform(0.3, 1.5) * rng.choice([-1, 1]) for _ in range(5)] for _ in range(8)]
    )


@pytest.fixture(scope="module")
def data(grid):
    """Seven rows of a bias and four features, their labels, and some weights."""
    rows = np.column_stack([np.ones(7), grid[:7, 1:]])
    return rows, np.array([0, 1, 1, 0, 0, 1, 0]), grid[7] / 2


@pytest.fixture(scope="module")
def leaning(seeded, nouns):
    """Counts by which two nouns lean positive, two lean negative and the fifth is even."""
    rng, counts = seeded("leaning"), {}
    for noun, sign in zip(nouns, [1, 1, -1, -1, 0], strict=False):
        counts[noun, 0] = rng.randint(10, 20)
        counts[noun, 1] = counts[noun, 0] + sign * rng.randint(2, 8)
    return counts


def follows_descent(work, solution, *problem):
    helpers.expect_weights(work, problem, solution.gradient_descent(*problem)[1])


def follows_prediction(work, solution, words, counts, weights):
    arguments = " ".join(words), counts, np.array(weights)
    helpers.expect_probability(work, *arguments, solution.predict_tweet(*arguments))


@pytest.mark.item("sigmoid")
def test_drawn_numbers(work, solution, grid):
    """Several numbers, one at a time."""
    for z in (3 * grid[0, :3]).tolist():
        helpers.expect_sigmoid(work, z, solution.sigmoid(z))


@pytest.mark.item("sigmoid")
def test_drawn_integers(work, solution, grid):
    """Whole numbers in an array."""
    z = (4 * grid[1]).astype(int)
    helpers.expect_sigmoid(work, z, solution.sigmoid(z))


@pytest.mark.item("sigmoid")
def test_drawn_shapes(work, solution, grid):
    """A column, and an array of three dimensions."""
    for z in grid[:, :1], grid.reshape(2, 4, 5):
        helpers.expect_sigmoid(work, z, solution.sigmoid(z))


@pytest.mark.item("sigmoid")
def test_drawn_argument(work, solution, grid):
    """An array that must come back unchanged."""
    helpers.expect_argument_kept(work, grid[2], solution.sigmoid(grid[2]))


@pytest.mark.item("cost")
def test_drawn_positive_row(work, solution, data):
    """One example whose label is 1."""
    arguments = data[0][:1], np.array([1]), data[2]
    helpers.expect_cost(work, *arguments, solution.cost(*arguments))


@pytest.mark.item("cost")
def test_drawn_negative_row(work, solution, data):
    """One example whose label is 0."""
    arguments = data[0][1:2], np.array([0]), data[2]
    helpers.expect_cost(work, *arguments, solution.cost(*arguments))


@pytest.mark.item("cost")
def test_drawn_mean(work, solution, data):
    """Seven examples of both classes."""
    helpers.expect_cost(work, *data, solution.cost(*data))


@pytest.mark.item("gradient_descent")
def test_drawn_step(work, solution, data):
    """A single step on three features."""
    follows_descent(work, solution, data[0][:, :3], data[1], np.zeros(3), 1.0, 1)


@pytest.mark.item("gradient_descent")
def test_drawn_alpha(work, solution, data):
    """A smaller step on five features."""
    follows_descent(work, solution, *data[:2], np.zeros(5), 0.4, 1)


@pytest.mark.item("gradient_descent")
def test_drawn_start(work, solution, data):
    """A step from weights that are not zero."""
    follows_descent(work, solution, data[0][:, :3], data[1], data[2][:3], 1.0, 1)


@pytest.mark.item("gradient_descent")
def test_drawn_steps(work, solution, data):
    """Twenty-five steps in a row."""
    follows_descent(work, solution, data[0][:, :3], data[1], np.zeros(3), 0.3, 25)


@pytest.mark.item("gradient_descent")
def test_drawn_final_cost(work, data):
    """The cost that comes with the final weights."""
    helpers.expect_final_cost(work, (data[0][:, :3], data[1], np.zeros(3), 0.1, 5))


@pytest.mark.item("predict_tweet")
def test_drawn_probability(work, solution, nouns, leaning):
    """A tweet that leans positive."""
    follows_prediction(work, solution, nouns[:2], leaning, [0.0, 0.09, -0.07])


@pytest.mark.item("predict_tweet")
def test_drawn_bias(work, solution, nouns, leaning):
    """A model whose bias is not zero."""
    follows_prediction(work, solution, nouns[2:4], leaning, [-0.8, 0.03, -0.05])


@pytest.mark.item("evaluate")
def test_drawn_accuracy(work, nouns, leaning):
    """Eleven tweets, with errors in both classes."""
    tweets, labels = (nouns[:4] * 3)[:11], [1, 1, 0, 0, 0, 1, 0, 1, 1, 0, 0]
    helpers.expect_accuracy(work, tweets, labels, leaning, [0.0, 0.9, -0.9], 8 / 11)


@pytest.mark.item("evaluate")
def test_drawn_near_a_half(work, nouns, leaning):
    """A model that is never sure."""
    tweets, labels = nouns[:4] * 2 + nouns[:1], [1, 1, 0, 0, 1, 0, 0, 1, 1]
    helpers.expect_accuracy(work, tweets, labels, leaning, [0.0, 0.001, -0.001], 7 / 9)


@pytest.mark.item("evaluate")
def test_drawn_tie(work, nouns, leaning):
    """Tweets on which the model is evenly split."""
    tweets, labels = nouns[4:5] * 5, [0, 1, 0, 0, 0]
    helpers.expect_accuracy(work, tweets, labels, leaning, [0.0, 0.5, -0.5], 4 / 5)
