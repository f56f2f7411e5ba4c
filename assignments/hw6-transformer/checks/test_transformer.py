"""Tasks 3 to 5. toys.py makes the weights, so you can repeat any of these calls yourself."""

import numpy as np
import pytest
import toys
import transformer

from .helpers import approx, floats, rounded, rule

SOFTMAX = [
    rule("of a flat array, with 0 for -inf", [1, -np.inf, 4], [0.0474, 0, 0.9526]),
    rule(
        "along the last of three axes",
        [[[0, 1, 2]], [[2, 2, 0]]],
        [[[0.09, 0.2447, 0.6652]], [[0.4683, 0.4683, 0.0634]]],
    ),
    rule(
        "of huge and tiny scores", [[900, 902], [-900, -901]], [[0.1192, 0.8808], [0.7311, 0.2689]]
    ),
]
# Each row has q, k, v and the result. Where q is 0, all scores are equal.
ATTENTION = [
    rule(
        "with weights from the scaled scores",
        [[0, 0, 0], [1, 2, 0]],
        [[1, 1, 0], [0, 0, 1]],
        np.eye(2, 3),
        [[1, 0, 0], [0.8497, 0.1503, 0]],
    ),
    rule("no query sees a later key", [[0]] * 3, [[1]] * 3, [[3], [9], [30]], [[3], [6], [14]]),
    rule("however high its score", [[50], [0]], [[-50], [50]], [[1], [2]], [[1], [1.5]]),
    rule("two queries are the last two", [[0]] * 2, [[1]] * 3, [[3], [9], [30]], [[6], [14]]),
]
Q = [[1, 0, 2, -1, 0, 1], [0, 1, -1, 1, 2, 0]]
K = [[1, 1, 0, 2, -1, 0], [0, -1, 1, 0, 1, 2]]
V = [[1, 2, 3, 4, 5, 6], [-1, 0, 1, 0, -1, 0]]
HEADS = [
    rule(
        "three heads", Q, 3, [[1, 2, 3, 4, 5, 6], [0.6089, 1.6089, 2.7859, 3.5718, -0.6652, 0.3348]]
    ),
    rule("one query and two heads", Q[1:], 2, [[0.6993, 1.6993, 2.6993, 0.9585, 0.4378, 1.4378]]),
]
# Each row has x, the gain, the bias and the result.
NORMS = [
    rule(
        "each row, then gain and bias",
        [[1, 2, 6], [0, 4, -4]],
        [1, 2, 1],
        [0, 0, 5],
        [[-0.9258, -0.9258, 6.3887], [0, 2.4495, 3.7753]],
    ),
    rule(
        "with epsilon under the root",
        [[-0.003, 0.003], [0.003, -0.003]],
        [1, 1],
        [0, 0],
        [[-0.6882, 0.6882], [0.6882, -0.6882]],
    ),
]
X = [[1.0, -2.0, 0.5, 0.0], [0.0, 1.5, -1.0, 2.0]]
LOGITS = [
    rule("one token, one block", [3], 1, [[1.3056, -0.46, -0.1475, 1.9458, -1.5904]]),
    rule(
        "three tokens, two blocks",
        [4, 0, 4],
        2,
        [
            [-0.1581, 1.307, 2.3437, 0.0223, 0.1764],
            [-0.3579, 0.9741, 2.2693, 0.6862, -0.0723],
            [-0.1825, 0.2991, 0.4494, 1.8084, -0.5419],
        ],
    ),
]
WRONG_LOGITS = "The logits are not as expected."


@pytest.fixture
def block():
    return toys.random_block(1, width=4)


@pytest.mark.item("attention")
@pytest.mark.parametrize("x, expected", SOFTMAX)
def test_softmax(x, expected):
    """softmax gives probabilities."""
    assert rounded(transformer.softmax(floats(x))) == approx(expected)


@pytest.mark.item("attention")
def test_softmax_argument():
    """softmax leaves its argument as it was."""
    x = floats([1, 3])
    assert np.shape(transformer.softmax(x)) == (2,), "The result should have the shape of x."
    assert x.tolist() == [1, 3], "The argument has changed."


@pytest.mark.item("attention")
@pytest.mark.parametrize("q, k, v, expected", ATTENTION)
def test_attention(q, k, v, expected):
    """attention averages the values."""
    assert rounded(transformer.attention(floats(q), floats(k), floats(v))) == approx(expected)


@pytest.mark.item("attention")
@pytest.mark.parametrize("q, heads, expected", HEADS)
def test_heads(q, heads, expected):
    """multi_head_attention gives each head its own range of columns."""
    result = transformer.multi_head_attention(floats(q), floats(K), floats(V), heads)
    assert rounded(result) == approx(expected)


@pytest.mark.item("attention")
def test_self_attention(block):
    """self_attention makes q, k and v from x, and projects the heads' output."""
    expected = [[2.1655, -0.7828, 0.1559, 0.5275], [1.7857, -0.6372, 0.0188, 0.3399]]
    assert rounded(transformer.self_attention(floats(X), block)) == approx(expected)


@pytest.mark.item("forward")
@pytest.mark.parametrize("x, gain, bias, expected", NORMS)
def test_layer_norm(x, gain, bias, expected):
    """layer_norm normalises."""
    result = transformer.layer_norm(floats(x), floats(gain), floats(bias))
    assert rounded(result) == approx(expected)


@pytest.mark.item("forward")
def test_gelu():
    """gelu follows the formula with tanh."""
    expected = [[-0.0089, -0.1543], [1.3996, 2.6911]]
    assert rounded(transformer.gelu(floats([[-2.7, -0.5], [1.5, 2.7]]))) == approx(expected)


@pytest.mark.item("forward")
def test_feed_forward(block):
    """feed_forward has two layers with biases, and gelu between them."""
    expected = [[-0.2463, 0.3217, -0.1483, -0.6853], [-0.2738, -1.6553, -1.1689, -1.4318]]
    assert rounded(transformer.feed_forward(floats(X), block)) == approx(expected)


@pytest.mark.item("forward")
def test_block(block):
    """transformer_block adds two updates to x, each made from a normalised copy."""
    expected = [[3.0435, -2.0722, 0.6955, 0.1604], [1.0112, 0.662, -1.4336, 1.3461]]
    assert rounded(transformer.transformer_block(floats(X), block)) == approx(expected)


@pytest.mark.item("forward")
@pytest.mark.weight(2)
def test_block_argument(block):
    """transformer_block leaves its argument as it was."""
    x = floats(X)
    result = transformer.transformer_block(x, block)
    assert np.shape(result) == x.shape, "The result should have the shape of x."
    assert x.tolist() == X, "The argument has changed."


@pytest.mark.item("forward")
@pytest.mark.parametrize("ids, blocks, expected", LOGITS)
def test_forward(ids, blocks, expected):
    """forward gives a row of logits for each token."""
    model = toys.random_model(2, blocks=blocks)
    assert rounded(transformer.forward(list(ids), model)) == approx(expected)


@pytest.mark.item("forward")
def test_model_unchanged():
    """forward leaves the model as it was, so a second call gives the same logits."""
    model = toys.random_model(2, blocks=1)
    first, second = (rounded(transformer.forward([1, 2], model)) for _ in range(2))
    assert first.size > 1 and first == approx(second), "The second call gives other logits."


def made_up_cache(rows, blocks=1):
    """Return a cache that no text would give, so that forward_step has to use its numbers."""
    numbers = np.arange(blocks * 2 * rows * 4) * 3 % 7 / 2 - 1.5
    return [(keys, values) for keys, values in numbers.reshape(blocks, 2, rows, 4)]


@pytest.mark.item("kv_cache")
class TestForwardStep:
    def step(self, cache, **options):
        model = toys.random_model(3, blocks=len(cache), width=4, **options)
        logits, new_cache = transformer.forward_step(2, model, cache)
        return rounded(logits), [rounded(list(pair)) for pair in new_cache]

    @pytest.mark.weight(2)
    def test_first_logits(self):
        """The first token gets the logits that forward gives it, as a flat array."""
        logits, _ = self.step(made_up_cache(0))
        assert logits == approx([0.5092, -0.1073, 0.9983, -0.7675, 1.1101]), WRONG_LOGITS

    @pytest.mark.weight(2)
    def test_growth(self):
        """Each block's keys and values keep their rows, and get one more at the end."""
        _, cache = self.step(made_up_cache(2, blocks=2))
        earlier = rounded([pair[:, :-1] for pair in cache])
        message = "Without its last rows, the new cache should equal the old one."
        assert earlier == approx(made_up_cache(2, blocks=2)), message

    def test_position(self):
        """The new key and value are those of the token, at the position after the cached ones."""
        _, cache = self.step(made_up_cache(3))
        expected = [[0.7604, 0.0593, -0.5364, 0.8115], [-0.843, -2.1843, -1.5633, 0.6577]]
        assert cache[0][:, -1] == approx(expected), "The last key and last value should be these."

    def test_past(self):
        """In each block, the token attends to that block's cached rows and to itself."""
        logits, _ = self.step(made_up_cache(2, blocks=2), positions=False)
        assert logits.ravel() == approx([-0.7549, -2.1442, -0.7953, 0.2963, 0.0804]), WRONG_LOGITS

    @pytest.mark.weight(2)
    def test_old_cache(self):
        """The cache that is passed in stays as it was, so that it can be continued again."""
        cache = made_up_cache(1)
        self.step(cache)
        assert rounded(cache) == approx(made_up_cache(1)), "The old cache has changed."
