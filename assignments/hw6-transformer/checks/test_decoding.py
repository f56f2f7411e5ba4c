"""Task 6. The models are described in toys.py."""

import decoding
import numpy as np
import pytest
import toys

from .helpers import approx, as_ids, floats, rounded, rule

TEMPERATURES = [
    rule("a higher one flattens", [2, 0, 1], 4.0, [0.4192, 0.2543, 0.3265]),
    rule("a tiny one does not overflow", [20, 19.99, 3], 0.01, [0.7311, 0.2689, 0]),
]
NUCLEI = [
    rule(
        "up to the one that passes top_p, in their places",
        [0.1, 0.6, 0.05, 0.25],
        0.7,
        [0, 0.7059, 0, 0.2941],
    ),
    rule("the likeliest always stays", [0.7, 0.2, 0.1], 0.1, [1, 0, 0]),
    rule("exactly top_p is enough", [0.5, 0.25, 0.1875, 0.0625], 0.75, [0.6667, 0.3333, 0, 0]),
    rule("all stay if rounding leaves the sum short", [0.6, 0.3, 0.1], 1.0, [0.6, 0.3, 0.1]),
]
# After token 0, greedy search takes 1. Width 2 finds [2, 2], and misses the better [3, 3].
TRAP = [[1, 38, 31, 30], [30, 26, 24, 20], [10, 12, 70, 8], [2, 3, 1, 94]]
BEAMS = [
    rule("width 1 is greedy", 1, [1, 0]),
    rule("width 2 keeps two hypotheses", 2, [2, 2]),
]
# The prompt is [1], and 0 is the end token.
ENDINGS = [
    rule("it stays as it is, and may win", [[1, 1, 8], [40, 5, 55], [15, 25, 60]], [0]),
    rule("the search goes on beside it", [[1, 1, 8], [30, 5, 65], [4, 6, 90]], [2, 2, 2]),
]


def draw(model, prompt, max_tokens, seed=0, **options):
    rng = np.random.default_rng(seed)
    return as_ids(decoding.sample(model, prompt, max_tokens, rng, **options))


def search(model, prompt, max_tokens, width, **options):
    new, score = decoding.beam_search(model, prompt, max_tokens, width, **options)
    return as_ids(new), score


@pytest.mark.item("decoding")
@pytest.mark.parametrize("logits, temperature, expected", TEMPERATURES)
def test_temperature(logits, temperature, expected):
    """with_temperature gives probabilities."""
    assert rounded(decoding.with_temperature(floats(logits), temperature)) == approx(expected)


@pytest.mark.item("decoding")
@pytest.mark.parametrize("probabilities, top_p, expected", NUCLEI)
def test_nucleus(probabilities, top_p, expected):
    """nucleus keeps the likeliest tokens and rescales them."""
    assert rounded(decoding.nucleus(floats(probabilities), top_p)) == approx(expected)


@pytest.mark.item("decoding")
class TestSample:
    def test_new_tokens(self):
        """sample gives the model all the ids so far, and returns max_tokens new ones."""
        prompt = [1, 2]
        assert draw(toys.Adder(7), prompt, 4) == [3, 6, 5, 3]
        assert prompt == [1, 2], "The prompt has changed."

    @pytest.mark.weight(2)
    def test_end(self):
        """sample stops when it has drawn the end token, and returns that too."""
        assert draw(toys.Adder(8), [0, 2], 6, end=0) == [2, 4, 0]

    def test_chances(self):
        """A token with probability 0.8 is drawn about 80 times in 100."""
        count = draw(toys.Bigram([[0.2, 0.8]] * 2), [0], 100).count(1)
        assert count > 57, "It is drawn too seldom."
        assert count < 98, "It is drawn too often."

    @pytest.mark.weight(3)
    def test_rng(self):
        """All randomness comes from rng, so the same seed gives the same tokens."""
        model = toys.Bigram([[0.3, 0.3, 0.4]] * 3)
        first, again, other = (draw(model, [0], 15, seed) for seed in (1, 1, 2))
        if first != again:
            pytest.fail("The same seed gives other tokens.")
        if first == other:
            pytest.fail("Another seed gives the same tokens.")

    def test_top_p(self):
        """sample applies the temperature, and then takes the nucleus."""
        drawn = draw(toys.Bigram([[0.2, 0.45, 0.35]] * 3), [1], 30, temperature=0.5, top_p=0.5)
        assert set(drawn) == {1}, "At this temperature, token 1 alone is the nucleus."


@pytest.mark.item("decoding")
class TestBeamSearch:
    @pytest.mark.parametrize("width, expected", BEAMS)
    def test_width(self, width, expected):
        """beam_search returns the best hypothesis of its beam."""
        assert search(toys.Bigram(TRAP), [0], 2, width)[0] == expected

    def test_score(self):
        """The score is the sum of the new tokens' log probabilities."""
        _, score = search(toys.Bigram([[1, 9], [8, 2]]), [0], 3, 2)
        assert rounded(score) == approx(np.log(0.9 * 0.8 * 0.9))

    def test_long(self):
        """The model gets all the ids so far, and the beam is cut back after every step."""
        assert search(toys.Arbitrary(28), [3, 1], 4, 2)[0] == [0, 1, 2, 3]

    @pytest.mark.parametrize("table, expected", ENDINGS)
    def test_finished(self, table, expected):
        """A hypothesis is finished by the end token."""
        assert search(toys.Bigram(table), [1], 3, 2, end=0)[0] == expected
