"""Task 6 on drawn models. No two hypotheses tie, and no nucleus depends on rounding."""

import decoding
import numpy as np
import pytest
import toys

from .helpers import approx, floats, rounded, rule
from .stand_ins import with_right_parts
from .test_decoding import draw, search

NUCLEI = [
    rule("up to the one that passes top_p", [41, 27, 17, 9, 6], 0.75, weight=7),
    rule("exactly top_p is enough", [32, 16, 8, 5, 3], 0.875, weight=2),
]
# The first token is the end token, and the second is the prompt. The best text ends in step 2.
ENDING = [[1, 2, 7], [6, 4, 90], [42, 3, 55]]
with_right_chances = with_right_parts(decoding, "with_temperature", "nucleus")


@pytest.fixture(scope="module")
def solution(reference):
    return reference("decoding")


@pytest.fixture(scope="module")
def own_toys(reference):
    return reference("toys")


@pytest.fixture(scope="module")
def seed(seeded):
    return seeded("sampling").randrange(100, 10**6)


@pytest.fixture(scope="module")
def hard_seed(seeded, solution, own_toys):
    """A seed for toys.Arbitrary with which the widths 1, 2, 3 and 4 give four different texts."""
    rng = seeded("beam")
    while True:
        model = own_toys.Arbitrary(rng.randrange(10**6))
        texts = {tuple(solution.beam_search(model, [2, 0], 5, width)[0]) for width in (1, 2, 3, 4)}
        if len(texts) == 4:
            return model.seed


@pytest.mark.item("decoding")
class TestProbabilities:
    @pytest.mark.weight(7)
    def test_temperature(self, solution, seeded):
        """with_temperature gives the probabilities of other logits."""
        logits = floats(seeded("logits").sample(range(-16, 17), 5)) / 8
        right = solution.with_temperature(logits, 0.7)
        assert rounded(decoding.with_temperature(logits, 0.7)) == approx(right)

    @pytest.mark.parametrize("counts, top_p", NUCLEI)
    def test_nucleus(self, solution, seeded, counts, top_p):
        """nucleus keeps the likeliest of other tokens, in their places."""
        chances = np.roll(counts, seeded("nucleus").randint(1, 4)) / sum(counts)
        right = solution.nucleus(chances, top_p)
        assert rounded(decoding.nucleus(chances, top_p)) == approx(right)


@pytest.mark.item("decoding")
class TestSample:
    @pytest.mark.weight(4)
    @with_right_chances
    def test_new_tokens(self, solution, seed):
        """sample continues another prompt up to the end token, even if the prompt has one."""
        start = 1 + seed % 10
        # The sums double, and modulo 11 they repeat only after ten steps.
        right = [start * 2**step % 11 for step in range(7)]
        end = right[-1]
        assert draw(toys.Adder(11), [start, end, 11 - end], 9, end=end) == right

    @pytest.mark.weight(5)
    @with_right_chances
    def test_chances(self, solution, seed):
        """Of 200 tokens, about 40 are the one with probability 0.2."""
        # Right work fails this less than once in a million runs.
        rare = draw(toys.Bigram([[8, 2], [4, 1]]), [0], 200, seed).count(1)
        assert 10 < rare < 73

    @pytest.mark.weight(3)
    @with_right_chances
    def test_top_p(self, solution, seed):
        """sample takes another nucleus, after the temperature."""
        table = [[0.25, 0.35, 0.4]] * 3
        assert set(draw(toys.Bigram(table), [2], 25, seed, temperature=0.5, top_p=0.44)) == {2}


@pytest.mark.item("decoding")
class TestBeamSearch:
    @pytest.mark.weight(6)
    def test_width(self, solution, own_toys, hard_seed):
        """beam_search finds the best hypothesis of its beam in another model."""
        right, _ = solution.beam_search(own_toys.Arbitrary(hard_seed), [2, 0], 5, 3)
        assert search(toys.Arbitrary(hard_seed), [2, 0], 5, 3)[0] == right

    @pytest.mark.weight(3)
    def test_score(self, solution, own_toys, hard_seed):
        """The score is the log probability, also if the beam is wider than the vocabulary."""
        _, right = solution.beam_search(own_toys.Arbitrary(hard_seed), [1], 2, 6)
        assert rounded(search(toys.Arbitrary(hard_seed), [1], 2, 6)[1]) == approx(right)

    @pytest.mark.weight(4)
    def test_finished(self, solution, own_toys, seed):
        """Another end token finishes a hypothesis."""
        end = 1 + seed % 2
        table, prompt = np.roll(ENDING, (end, end), axis=(0, 1)).tolist(), [(end + 1) % 3]
        right, _ = solution.beam_search(own_toys.Bigram(table), prompt, 4, 2, end)
        assert search(toys.Bigram(table), prompt, 4, 2, end=end)[0] == right
