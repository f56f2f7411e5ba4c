"""Tasks 3 to 5 on drawn numbers and weights, in other sizes than the public checks have."""

import numpy as np
import pytest
import toys
import transformer

from .helpers import approx, floats, rounded, rule
from .stand_ins import with_right_parts

SCORES = [
    rule("along the last axis", (2, 3, 4), 0, weight=5),
    rule("of huge and tiny scores", (3, 3), [[1000], [-1000], [0]], weight=4),
]
# Each row has the numbers of queries, keys and columns, and a factor for the queries.
SIZES = [
    rule("with weights from the scaled scores", 3, 3, 5, 1, weight=7),
    rule("no query sees a later key", 4, 4, 2, 0, weight=3),
    rule("fewer queries are the last positions", 2, 5, 3, 0, weight=3),
]
NORMS = [
    rule("each row, then gain and bias", 1, weight=4),
    rule("with epsilon under the root", 0.001, weight=2),
]


@pytest.fixture(scope="module")
def solution(reference):
    return reference("transformer")


@pytest.fixture(scope="module")
def own_toys(reference):
    """Makes the same weights as `toys`, but out of the reach of student code."""
    return reference("toys")


@pytest.fixture(scope="module")
def seed(seeded):
    return seeded("weights").randrange(100, 10**6)


@pytest.fixture(scope="module")
def numbers(seeded):
    """Gives the same array of short numbers whenever it is asked for the same name and shape."""

    def draw(name, *shape):
        drawn = seeded(name).sample(range(-200, 201), int(np.prod(shape)))
        return floats(drawn).reshape(shape) / 100

    return draw


def compare(solution, name, *arguments):
    """Call the function of this name in the reference, and then in the student's file."""
    right = getattr(solution, name)(*arguments)
    assert rounded(getattr(transformer, name)(*arguments)) == approx(right)


@pytest.fixture
def compare_on_block(solution, own_toys, seed, numbers):
    def run(name):
        x = numbers("x", 4, 6)
        right = getattr(solution, name)(x, own_toys.random_block(seed, heads=3))
        given = toys.random_block(seed, heads=3)
        assert rounded(getattr(transformer, name)(x, given)) == approx(right)

    return run


@pytest.mark.item("attention")
class TestAttention:
    @pytest.mark.parametrize("shape, offset", SCORES)
    def test_softmax(self, solution, numbers, shape, offset):
        """softmax gives the probabilities of other scores."""
        compare(solution, "softmax", numbers("scores", *shape) + offset)

    @pytest.mark.parametrize("n, m, c, factor", SIZES)
    @with_right_parts(transformer, "softmax")
    def test_attention(self, solution, numbers, n, m, c, factor):
        """attention averages other values."""
        q, k, v = factor * numbers("q", n, c), numbers("k", m, c), numbers("v", m, c)
        compare(solution, "attention", q, k, v)

    @pytest.mark.weight(10)
    @with_right_parts(transformer, "softmax", "attention")
    def test_heads(self, solution, numbers):
        """multi_head_attention splits other matrices into heads."""
        q, k, v = numbers("q", 3, 8), numbers("k", 5, 8), numbers("v", 5, 8)
        compare(solution, "multi_head_attention", q, k, v, 4)

    @pytest.mark.weight(9)
    @with_right_parts(transformer, "softmax", "attention", "multi_head_attention")
    def test_self_attention(self, solution, compare_on_block):
        """self_attention uses the weights of another block."""
        compare_on_block("self_attention")


@pytest.mark.item("forward")
class TestForward:
    @pytest.mark.parametrize("scale", NORMS)
    def test_layer_norm(self, solution, numbers, scale):
        """layer_norm normalises other rows."""
        # Rows of nearly equal numbers would magnify the rounding of 32-bit floats.
        x = scale * (numbers("x", 3, 5) + 3 * np.arange(5))
        compare(solution, "layer_norm", x, numbers("gain", 5), numbers("bias", 5))

    @pytest.mark.weight(6)
    def test_gelu(self, solution, numbers):
        """gelu follows its formula for other numbers."""
        compare(solution, "gelu", numbers("x", 2, 7) / 10 + np.linspace(-2.7, 2.7, 7))

    @pytest.mark.weight(6)
    @with_right_parts(transformer, "gelu")
    def test_feed_forward(self, solution, compare_on_block):
        """feed_forward uses the weights of another block."""
        compare_on_block("feed_forward")

    @pytest.mark.weight(8)
    @with_right_parts(transformer, "layer_norm", "gelu", "feed_forward")
    def test_block(self, solution, compare_on_block):
        """transformer_block adds the two updates of another block."""
        compare_on_block("transformer_block")

    @pytest.mark.weight(9)
    @with_right_parts(transformer, "layer_norm", "gelu", "feed_forward", "transformer_block")
    def test_forward(self, solution, own_toys, seeded, seed):
        """forward gives the logits of another model."""
        ids = seeded("ids").choices(range(5), k=8)
        right = solution.forward(ids, own_toys.random_model(seed, 3))
        assert rounded(transformer.forward(ids, toys.random_model(seed, 3))) == approx(right)


@pytest.mark.item("kv_cache")
class TestForwardStep:
    @pytest.fixture
    def step(self, solution, own_toys, seed, numbers):
        """Take a step from a made-up cache. Return the student's result and the right one."""

        def run(rows, blocks, **options):
            token, options = seed % 5, options | {"blocks": blocks, "heads": 3}
            past = [tuple(pair) for pair in numbers("cache", blocks, 2, rows, 6)]
            right = solution.forward_step(token, own_toys.random_model(seed, **options), past)
            found = transformer.forward_step(token, toys.random_model(seed, **options), past)
            return Step(*found), Step(*right)

        return run

    @pytest.mark.weight(5)
    def test_growth(self, step):
        """The keys and values of three blocks keep their rows, and get one more at the end."""
        found, right = step(rows=4, blocks=3)
        assert found.cache[:, :, :-1] == approx(right.cache[:, :, :-1])

    @pytest.mark.weight(4)
    def test_position(self, step):
        """The token's position follows from the length of another cache."""
        found, right = step(rows=7, blocks=2)
        assert found.cache[0, :, -1] == approx(right.cache[0, :, -1])

    @pytest.mark.weight(4)
    def test_past(self, step):
        """The logits follow from the token and the cache alone."""
        found, right = step(rows=3, blocks=2, positions=False)
        assert found.logits.ravel() == approx(right.logits)  # a public check tests the shape

    @pytest.mark.weight(2)
    def test_whole_text(self, solution, own_toys, seeded, seed):
        """Token by token, the logits are the rows that forward gives."""
        ids, model = seeded("text").choices(range(5), k=3), toys.random_model(seed)
        right = solution.forward(ids, own_toys.random_model(seed))
        rows = token_by_token(ids, model)
        if rows == approx(right):
            return
        # Accept a mistake that was copied from forward, because it has cost points there.
        if np.ptp(rows) == 0 or rows != approx(transformer.forward(ids, model)):
            # The steps are taken again, so that the feedback shows them and not forward.
            assert token_by_token(ids, model) == approx(right)


def token_by_token(ids, model):
    past, rows = [(np.zeros((0, 6)), np.zeros((0, 6))) for _ in range(2)], []
    for token in ids:
        before = list(past)
        row, past = transformer.forward_step(token, model, past)
        if not rows:  # another text begins in between, as in beam search
            transformer.forward_step((token + 1) % 5, model, before)
        rows.append(rounded(row).ravel())
    return floats(rows)


class Step:
    """What forward_step returns. The cache's axes are block, keys or values, row and column."""

    def __init__(self, logits, cache):
        self.logits = rounded(logits)
        self.cache = rounded([list(pair) for pair in cache])
