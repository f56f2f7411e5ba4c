"""The public checks of the model, on drawn numbers.

Scores stay small, so clipping a probability changes nothing.
"""

from types import SimpleNamespace

import numpy as np
import pytest

from . import test_model as public


@pytest.fixture(scope="module")
def rows(seeded):
    """Seven rows of a bias and two features, their labels, and some weights."""
    rng = seeded("rows")
    # Far enough from 0 that no constant is a right answer.
    grid = [[rng.uniform(0.3, 1.5) * rng.choice([-1, 1]) for _ in range(3)] for _ in range(8)]
    x = np.column_stack([np.ones(7), np.array(grid)[:7, 1:]])
    return x, np.array([0, 1, 1, 0, 0, 1, 0]), np.array(grid[7]) / 2


@pytest.fixture
def freqs(seeded, nouns):
    """Counts in which the first three nouns are mostly positive, and the next three negative."""
    rng, counts = seeded("leaning"), {}
    for noun, sign in zip(nouns, [1, 1, 1, -1, -1, -1], strict=False):
        counts[noun, 0] = rng.randint(10, 20)
        counts[noun, 1] = counts[noun, 0] + sign * rng.randint(4, 8)
    return counts


class TestSigmoid(public.TestSigmoid):
    @pytest.fixture
    def known(self, seeded, solution):
        rng = seeded("sigmoid")
        drawn = [*rng.sample(range(-6, 7), 4), rng.uniform(-4, -1), rng.uniform(1, 4)]
        return {z: float(solution.sigmoid(z)) for z in drawn}


class TestCost(public.TestCost):
    @pytest.fixture
    def known(self, rows, solution):
        x, y, theta = rows
        # Every term of the first score is positive, so that the two costs differ.
        x = np.vstack([np.sign(theta) * np.abs(x[0]), x[1:]])
        negative, positive = (solution.cost(x[:1], np.array([label]), theta) for label in (0, 1))
        return SimpleNamespace(x=x, y=y, theta=theta, positive=positive, negative=negative)


class TestGradientDescent(public.TestGradientDescent):
    @pytest.fixture
    def known(self, rows, solution):
        x, y, start = rows

        def after(theta, steps):
            problem = x[:, : len(theta)], y, theta, public.ALPHA, steps
            return solution.gradient_descent(*problem)[1].tolist()

        one, forty, narrow = after(np.zeros(3), 1), after(np.zeros(3), 40), after(start[:2], 10)
        return SimpleNamespace(x=x, y=y, start=start.tolist(), one=one, forty=forty, narrow=narrow)


class TestPredictTweet(public.TestPredictTweet):
    @pytest.fixture
    def known(self, nouns, freqs, solution):
        weights = np.array([-0.3, -0.1, 0.1])  # the wrong way round, so theta must be used
        return weights, {noun: solution.predict_tweet(noun, freqs, weights) for noun in nouns[:6]}


class TestEvaluate(public.TestEvaluate):
    @pytest.fixture
    def known(self, seeded, nouns):
        """The tweets are mostly positive, and a few of each class have the other's label."""
        rng = seeded("evaluate")
        positive, negative, flipped = rng.randint(9, 14), rng.randint(3, 5), rng.randint(1, 2)
        drawn = rng.choices(nouns[:3], k=positive) + rng.choices(nouns[3:6], k=negative)
        answers = [0] * flipped + [1] * (positive - flipped) + [0] * (negative - 1) + [1]
        return SimpleNamespace(texts=drawn, labels=answers, accuracy=1 - (flipped + 1) / len(drawn))
