"""Part 2: a softmax classifier."""

import unittest

import numpy as np
from gradescope_utils.autograder_utils.decorators import visibility, weight
from numpy.testing import assert_allclose, assert_array_equal
from vectors import cross_entropy, gradient, softmax, train


def clusters():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=150)
    return 4 * np.eye(3, 10)[labels] + rng.normal(size=(150, 10)), labels


class TestSoftmax(unittest.TestCase):
    @weight(1)
    def test_equal(self):
        """Equal scores give equal probabilities"""
        assert_allclose(softmax(np.zeros((1, 4))), 0.25)

    @weight(2)
    def test_values(self):
        """Probabilities follow the powers of e"""
        assert_allclose(softmax(np.log([[1.0, 3.0]])), [[0.25, 0.75]])

    @weight(1)
    def test_rows(self):
        """Each row sums to 1"""
        assert_allclose(softmax(clusters()[0]).sum(axis=1), 1)

    @weight(2)
    @visibility("hidden")
    def test_large(self):
        """Large scores do not overflow"""
        assert_allclose(softmax(np.array([[1000.0, 1000.0]])), 0.5)


class TestCrossEntropy(unittest.TestCase):
    @weight(1)
    def test_certain(self):
        """Certain and right costs nothing"""
        self.assertAlmostEqual(cross_entropy(np.eye(2), np.array([0, 1])), 0)

    @weight(1)
    def test_logarithm(self):
        """The logarithm is natural"""
        self.assertAlmostEqual(cross_entropy(np.array([[0.5, 0.5]]), np.array([0])), np.log(2))

    @weight(1)
    def test_labels(self):
        """Only the right label counts"""
        probabilities = np.array([[0.9, 0.1]])
        self.assertAlmostEqual(cross_entropy(probabilities, np.array([1])), np.log(10))

    @weight(2)
    @visibility("hidden")
    def test_mean(self):
        """It is a mean over the rows"""
        self.assertAlmostEqual(cross_entropy(np.full((150, 3), 1 / 3), clusters()[1]), np.log(3))


class TestGradient(unittest.TestCase):
    @weight(1)
    def test_shape(self):
        """It has the shape of the weights"""
        self.assertEqual(gradient(np.zeros((10, 3)), *clusters()).shape, (10, 3))

    @weight(2)
    def test_by_hand(self):
        """One example, worked by hand"""
        found = gradient(np.zeros((1, 2)), np.array([[2.0]]), np.array([0]))
        assert_allclose(found, [[-1, 1]])

    @weight(1)
    def test_argument(self):
        """The weights are not changed"""
        weights = np.ones((10, 3))
        gradient(weights, *clusters())
        assert_array_equal(weights, 1)

    @weight(3)
    @visibility("hidden")
    def test_numerically(self):
        """It agrees with small steps of the loss"""
        x, labels = clusters()
        found = gradient(np.zeros((10, 3)), x, labels)
        for row, column in np.ndindex(3, 3):
            step = np.zeros((10, 3))
            step[row, column] = 1e-5
            above = cross_entropy(softmax(x @ step), labels)
            below = cross_entropy(softmax(x @ -step), labels)
            self.assertAlmostEqual(found[row, column], (above - below) / 2e-5, places=5)


class TestTrain(unittest.TestCase):
    @weight(1)
    def test_shape(self):
        """There is a column for each class"""
        self.assertEqual(train(*clusters(), steps=1).shape, (10, 3))

    @weight(1)
    def test_start(self):
        """The weights start at 0"""
        assert_array_equal(train(*clusters(), steps=0), 0)

    @weight(2)
    def test_rate(self):
        """A step is the rate times the gradient"""
        expected = -0.1 * gradient(np.zeros((10, 3)), *clusters())
        assert_allclose(train(*clusters(), steps=1, rate=0.1), expected)

    @weight(3)
    @visibility("hidden")
    def test_accuracy(self):
        """It learns three clusters"""
        x, labels = clusters()
        self.assertGreater(np.mean((x @ train(x, labels)).argmax(axis=1) == labels), 0.95)
