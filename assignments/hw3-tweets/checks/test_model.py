"""The model. Each class has its inputs in a fixture, and grading also runs it on other inputs.

Some checks compare your function with itself, or allow a second answer. The reason is that one
mistake should fail one check, and not all of them.
"""

from types import SimpleNamespace

import numpy as np
import pytest
import tweets

from .helpers import approx, as_array, as_list, as_number, in_either_shape, roughly, rule

ALPHA = 0.2
ZEROS = [0.0, 0.0, 0.0]


@pytest.mark.item("sigmoid")
class TestSigmoid:
    @pytest.fixture
    def known(self):
        """Six numbers and their sigmoids. The first four are whole."""
        return {-2: 0.119203, 1: 0.731059, 2: 0.880797, 3: 0.952574, -0.5: 0.377541, 0.2: 0.549834}

    @pytest.mark.weight(3)
    def test_number(self, known):
        """The sigmoid of a number is 1 / (1 + e^-z)."""
        for z, value in known.items():
            assert as_number(tweets.sigmoid(z)) == approx(value)

    def check_array(self, known, z):
        values = np.vectorize(known.get)(z)
        result = as_array(tweets.sigmoid(z))
        if result != approx(1 - values):  # only test_number tests the sign
            assert result == approx(values)

    def test_integers(self, known):
        """An array of integers gives an array of fractions."""
        self.check_array(known, np.array(list(known)[:4]))

    def test_shapes(self, known):
        """An array keeps its shape."""
        for shape in (3, 2), (6, 1), (2, 1, 3):
            self.check_array(known, np.reshape(list(known), shape))

    def test_argument(self, known):
        """The caller's array is left as it was."""
        z = np.array(list(known))
        self.check_array(known, z)
        assert z.tolist() == list(known), "The argument has changed."


@pytest.mark.item("cost")
class TestCost:
    @pytest.fixture
    def known(self):
        """Some rows, and what the first costs if it is positive and if it is negative."""
        x, y = [[1.0, 3.0, 1.0], [1.0, 0.0, 2.0], [1.0, 1.0, 0.5]], [1, 0, 0]
        return SimpleNamespace(x=x, y=y, theta=[0.5, 1, -1.5], positive=0.126928, negative=2.126928)

    def cost(self, shape, x, y, theta):
        return as_number(tweets.cost(np.array(x), shape(y), shape(theta)))

    @pytest.mark.weight(3)
    @in_either_shape
    def test_positive_row(self, known, shape):
        """A positive example costs -ln h."""
        result = self.cost(shape, [known.x[0]] * 2, [1, 1], known.theta)
        if result != approx(2 * known.positive):  # only test_mean fails a sum
            assert result == approx(known.positive)

    @pytest.mark.weight(5)
    @in_either_shape
    def test_negative_row(self, known, shape):
        """A negative example costs -ln (1 - h), in the same unit as your positive one."""
        x = [known.x[0]] * 2
        unit = self.cost(shape, x, [1, 1], known.theta) / known.positive
        if unit == 0:  # or always returning 0 would pass
            unit = 1
        assert self.cost(shape, x, [0, 0], known.theta) == approx(known.negative * unit)

    @pytest.mark.weight(2)
    @in_either_shape
    def test_mean(self, known, shape):
        """The cost of several rows, of any length, is the mean of your costs for each."""
        x, theta = np.array(known.x)[:, :2], known.theta[:2]
        each = [self.cost(shape, [x[i]], [label], theta) for i, label in enumerate(known.y)]
        result = self.cost(shape, x, known.y, theta)
        assert result == approx(sum(each) / len(each))
        assert result != self.cost(shape, x, known.y, [0.0, 0.0]), "theta makes no difference."


@pytest.mark.item("gradient_descent")
class TestGradientDescent:
    @pytest.fixture
    def known(self):
        """The weights after one step and forty from zero, and after ten on two features."""
        return SimpleNamespace(
            x=[[1.0, 3.0, 1.0], [1.0, -2.0, 2.0], [1.0, 2.0, 2.0], [1.0, 0.5, 4.0]],
            y=[1, 0, 1, 1],
            start=[0.5, -1.0, 0.25],
            one=[0.05, 0.1875, 0.125],
            forty=[0.0544, 1.6009, 0.4828],
            narrow=[0.729592, 0.6584175],
        )

    def descend(self, known, shape, start, steps, alpha=ALPHA):
        """Return the cost and the weights, for as many features as `start` has."""
        x, y = np.array(known.x)[:, : len(start)], shape(known.y)
        first, second = tweets.gradient_descent(x, y, shape(start), alpha, steps)
        return as_list(first), as_list(second)

    def weights(self, *arguments):
        """Return the weights, whether they come first or second. Only test_cost tests that."""
        first, second = self.descend(*arguments)
        return first if len(second) == 1 else second

    @pytest.mark.weight(3)
    @in_either_shape
    def test_descent(self, known, shape):
        """Ten steps give the weights of the handout's formula, for any number of features."""
        assert self.weights(known, shape, known.start[:2], 10) == approx(known.narrow)

    @pytest.mark.weight(4)
    @in_either_shape
    def test_direction(self, known, shape):
        """Tiny steps go against the gradient. Their length does not matter here."""
        theta = self.weights(known, shape, ZEROS, 2, 1e-4)
        scale = np.linalg.norm(theta) / np.linalg.norm(known.one)
        if scale == 0:  # or not moving at all would pass
            scale = 1
        assert theta == roughly([float(scale * weight) for weight in known.one])

    @pytest.mark.weight(2)
    @in_either_shape
    def test_length(self, known, shape):
        """A step in either direction is alpha times the mean gradient."""
        step = self.weights(known, shape, ZEROS, 1)
        if step != approx([-weight for weight in known.one]):
            assert step == approx(known.one)

    @pytest.mark.weight(5)
    @in_either_shape
    def test_latest_weights(self, known, shape):
        """Each step uses the latest weights: forty steps are 39 of yours and then one more."""
        before = self.weights(known, shape, ZEROS, 39)
        after = self.weights(known, shape, ZEROS, 40)
        assert after != before and len(set(after)) > 1, "The steps do not follow the data."
        if after != roughly(known.forty):
            assert self.weights(known, shape, before, 1) == approx(after)

    @pytest.mark.weight(2)
    @in_either_shape
    def test_start(self, known, shape):
        """Tiny steps end near the theta that is given."""
        theta = self.weights(known, shape, known.start, 2, 1e-3)
        assert theta == pytest.approx(known.start, abs=0.05)
        assert theta != known.start, "theta has not moved."

    @pytest.mark.weight(2)
    @in_either_shape
    def test_cost(self, known, shape):
        """The cost comes first, and is that of your weights before or after the last step."""
        before = self.weights(known, shape, ZEROS, 3)
        cost, after = self.descend(known, shape, ZEROS, 4)
        assert len(cost) == 1, "The cost should come first, and be one number."
        assert after != before, "The last step changes nothing."
        # The right costs of those two sets of weights, in a form that cannot overflow.
        margins = np.array([before, after]) @ np.transpose(known.x) * np.where(known.y, 1, -1)
        earlier, later = np.logaddexp(0, -margins).mean(axis=1).tolist()
        if cost[0] != approx(earlier):
            assert cost[0] == approx(later)


@pytest.mark.item("predict_tweet")
class TestPredictTweet:
    @pytest.fixture
    def known(self):
        """Weights, and the probabilities of some tweets: three below 0.5 and three above."""
        texts = ["rain", "mud", "sun rain", "sun", "cake", "sun cake"]
        probabilities = [0.035571, 0.197816, 0.119203, 0.817574, 0.845535, 0.952574]
        return [0.2, 0.3, -0.4], dict(zip(texts, probabilities, strict=True))

    @in_either_shape
    def test_probability(self, known, freqs, shape):
        """The result is the sigmoid of the features times theta."""
        theta, probabilities = known
        for tweet, probability in probabilities.items():
            result = tweets.predict_tweet(tweet, freqs, shape(theta))
            assert as_number(result) == approx(probability)

    @in_either_shape
    def test_sides(self, known, freqs, shape):
        """The tweets that theta calls positive get higher results than the others."""
        theta, probabilities = known
        positive, negative = [], []
        for tweet, probability in probabilities.items():
            side = positive if probability > 0.5 else negative
            side.append(as_number(tweets.predict_tweet(tweet, freqs, shape(theta))))
        assert min(positive) > max(negative)


@pytest.mark.item("evaluate")
class TestEvaluate:
    @pytest.fixture
    def known(self):
        """Tweets, their labels, and the accuracy of comparing their two sums."""
        texts = ["sun", "rain", "rain", "sun", "rain", "mud", "mud"]
        return SimpleNamespace(texts=texts, labels=[1, 0, 0, 0, 1, 0, 0], accuracy=5 / 7)

    def accuracy(self, known, freqs, theta, shape):
        texts, labels = list(known.texts), shape(known.labels)
        return as_number(tweets.evaluate(texts, labels, freqs, shape(theta)))

    @in_either_shape
    def test_fraction(self, known, freqs, shape):
        """The accuracy is a fraction from 0 to 1."""
        assert self.accuracy(known, freqs, [0.0, 1.0, -1.0], shape) == approx(known.accuracy)

    @pytest.mark.weight(2)
    @in_either_shape
    def test_both_classes(self, known, freqs, shape):
        """Each tweet is compared with its own label, and right answers of both classes count."""
        result = self.accuracy(known, freqs, [0.0, 0.5, -0.5], shape)
        if result != approx(100 * known.accuracy):  # only test_fraction fails a percentage
            assert result == approx(known.accuracy)

    @pytest.mark.parametrize(
        "biases", [rule("near 0.5", [0.01, -0.01], weight=2), rule("at exactly 0.5", [1.0, 0.0])]
    )
    @in_either_shape
    def test_threshold(self, known, freqs, shape, biases):
        """Only a probability above 0.5 is positive."""
        positive = sum(known.labels) / len(known.labels)
        for bias in biases:  # with the other weights 0, every tweet gets the same probability
            result = self.accuracy(known, freqs, [bias, 0.0, 0.0], shape)
            expected = positive if bias > 0 else 1 - positive
            if result != approx(100 * expected):
                assert result == approx(expected)
