"""Part 1: counts, vectors and neighbours."""

import unittest

import numpy as np
from gradescope_utils.autograder_utils.decorators import visibility, weight
from numpy.testing import assert_allclose, assert_array_equal
from vectors import cooccurrence, cosine_similarities, nearest, normalise, ppmi, reduce_dimensions

WORDS = ["a", "b", "c"]
POINTS = np.array([[1.0, 0.0], [10.0, 1.0], [1.0, 1.0], [0.0, 1.0], [-1.0, 0.0]])


def random_vectors(rows=200, columns=50):
    return np.random.default_rng(0).normal(loc=1, size=(rows, columns))


class TestCooccurrence(unittest.TestCase):
    @weight(1)
    def test_shape(self):
        """There is a row and a column for each word"""
        self.assertEqual(cooccurrence([["a"]], WORDS).shape, (3, 3))

    @weight(2)
    def test_neighbours(self):
        """A window of 1 counts only neighbours"""
        assert_array_equal(cooccurrence([WORDS], WORDS, 1), [[0, 1, 0], [1, 0, 1], [0, 1, 0]])

    @weight(1)
    def test_unknown_words(self):
        """Unknown words are skipped"""
        self.assertEqual(cooccurrence([["a", "x", "b"]], WORDS, 1)[0, 1], 1)

    @weight(2)
    @visibility("hidden")
    def test_corpus(self):
        """Every pair in a corpus is counted in both directions"""
        words = [f"w{number}" for number in range(60)]
        sentences = np.random.default_rng(0).choice(words, size=(100, 10)).tolist()
        counts = cooccurrence(sentences, words)
        assert_array_equal(counts, counts.T)
        self.assertEqual(counts.sum(), 100 * 2 * (9 + 8))


class TestPpmi(unittest.TestCase):
    @weight(1)
    def test_independent(self):
        """Independent words score 0"""
        assert_allclose(ppmi(np.ones((3, 3))), 0, atol=1e-12)

    @weight(2)
    def test_bits(self):
        """The scores are in bits"""
        assert_allclose(ppmi(np.eye(4)), 2 * np.eye(4))

    @weight(1)
    def test_positive(self):
        """No score is below 0"""
        self.assertGreaterEqual(ppmi(np.array([[9.0, 1.0], [1.0, 9.0]])).min(), 0)

    @weight(2)
    @visibility("hidden")
    def test_rows_and_columns(self):
        """Rows and columns have their own totals"""
        scores = ppmi(np.array([[2.0, 0.0, 0.0], [0.0, 3.0, 3.0]]))
        self.assertAlmostEqual(scores[0, 0], 2)


class TestNormalise(unittest.TestCase):
    @weight(1)
    def test_one_row(self):
        """A row is divided by its length"""
        assert_allclose(normalise(np.array([[3.0, 4.0]])), [[0.6, 0.8]])

    @weight(1)
    def test_zeros(self):
        """A row of zeros stays as it is"""
        assert_array_equal(normalise(np.zeros((2, 3))), np.zeros((2, 3)))

    @weight(1)
    def test_argument(self):
        """The argument is not changed"""
        points = POINTS.copy()
        normalise(points)
        assert_array_equal(points, POINTS)

    @weight(2)
    @visibility("hidden")
    def test_many_rows(self):
        """Every row has length 1"""
        assert_allclose(np.linalg.norm(normalise(random_vectors()), axis=1), 1)


class TestCosine(unittest.TestCase):
    @weight(1)
    def test_shape(self):
        """There is a value for each pair of rows"""
        self.assertEqual(cosine_similarities(POINTS, POINTS[:2]).shape, (5, 2))

    @weight(2)
    def test_angles(self):
        """Right angles give 0 and opposites give -1"""
        assert_allclose(cosine_similarities(POINTS[:1], POINTS[3:]), [[0, -1]], atol=1e-12)

    @weight(1)
    def test_length(self):
        """Length does not matter"""
        assert_allclose(cosine_similarities(POINTS[:1], 7 * POINTS[:1]), [[1]])

    @weight(2)
    @visibility("hidden")
    def test_diagonal(self):
        """Each row is most similar to itself"""
        vectors = random_vectors()
        assert_allclose(np.diag(cosine_similarities(vectors, vectors)), 1)


class TestNearest(unittest.TestCase):
    @weight(1)
    def test_number(self):
        """There are k neighbours"""
        self.assertEqual(len(nearest(POINTS, 0, k=2)), 2)

    @weight(2)
    def test_order(self):
        """The best comes first"""
        self.assertEqual(list(nearest(POINTS, 0)), [1, 2, 3])

    @weight(1)
    def test_itself(self):
        """A row is not its own neighbour"""
        self.assertNotIn(2, list(nearest(POINTS, 2)))

    @weight(2)
    @visibility("hidden")
    def test_copies(self):
        """A longer copy of a row is its nearest neighbour"""
        vectors = np.vstack([random_vectors(), 3 * random_vectors()])
        for row in range(0, 200, 40):
            self.assertEqual(nearest(vectors, row)[0], row + 200)


class TestReduceDimensions(unittest.TestCase):
    @weight(1)
    def test_shape(self):
        """There are k columns"""
        self.assertEqual(reduce_dimensions(random_vectors(), 2).shape, (200, 2))

    @weight(1)
    def test_centred(self):
        """The columns have a mean of 0"""
        assert_allclose(reduce_dimensions(random_vectors(), 3).mean(axis=0), 0, atol=1e-9)

    @weight(2)
    def test_line(self):
        """Points on a line keep their distances"""
        line = np.array([[0.0, 0.0], [3.0, 4.0], [6.0, 8.0]])
        assert_allclose(np.abs(reduce_dimensions(line, 1)), [[5], [0], [5]], atol=1e-9)

    @weight(2)
    @visibility("hidden")
    def test_variance(self):
        """The columns have the largest variances, in order"""
        largest = np.linalg.eigvalsh(np.cov(random_vectors().T))[::-1][:4]
        assert_allclose(reduce_dimensions(random_vectors(), 4).var(axis=0, ddof=1), largest)
