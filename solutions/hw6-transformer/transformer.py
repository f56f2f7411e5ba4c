"""GPT-2's forward pass: tasks 3 to 5. README.md gives the rules and works the examples by hand.

A text is a matrix with a row for each token. weights.py lists what a Block and a Model hold.
"""

import math

import numpy as np
from weights import Block, Cache, Model

EPSILON = 1e-5  # of layer norm


def softmax(x: np.ndarray) -> np.ndarray:
    """Turn scores into probabilities along the last axis, however large the scores are.

    >>> softmax(np.array([[0.0, 1.0], [1000.0, 1001.0], [5.0, -np.inf]])).round(4)
    array([[0.2689, 0.7311],
           [0.2689, 0.7311],
           [1.    , 0.    ]])
    """
    ### BEGIN SOLUTION
    powers = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)
    ### END SOLUTION


def attention(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Return one head's causal attention. q is (n, c), k and v (m, c), and the result (n, c).

    The queries are those of the last n of the m positions.

    >>> q = np.array([[1.0, 1, 1, 1], [2, 0, 0, 0]])
    >>> k = np.array([[0.0, 1, 0, 1], [1, 1, 1, 1]])
    >>> v = np.array([[10.0, 0, 1, 2], [0, 10, 1, 2]])
    >>> attention(q, k, v).round(3)
    array([[10.   ,  0.   ,  1.   ,  2.   ],
           [ 2.689,  7.311,  1.   ,  2.   ]])
    """
    ### BEGIN SOLUTION
    # Axes are counted from the end, so that a stack of heads works too.
    n, m, c = q.shape[-2], k.shape[-2], q.shape[-1]
    scores = q @ k.mT / math.sqrt(c)
    is_future = np.arange(m) > np.arange(m - n, m)[:, np.newaxis]
    return softmax(np.where(is_future, -np.inf, scores)) @ v
    ### END SOLUTION


def multi_head_attention(q: np.ndarray, k: np.ndarray, v: np.ndarray, heads: int) -> np.ndarray:
    """Let each head attend with its own columns. q is (n, d), k and v (m, d), the result (n, d).

    >>> q = np.array([[1.0, -1]])
    >>> k = np.array([[0.0, 0], [1, 1]])
    >>> v = np.array([[0.0, 0], [10, 10]])
    >>> multi_head_attention(q, k, v, heads=2).round(3)
    array([[7.311, 2.689]])
    """
    ### BEGIN SOLUTION
    q_heads, k_heads, v_heads = (np.stack(np.hsplit(matrix, heads)) for matrix in (q, k, v))
    return np.concatenate(attention(q_heads, k_heads, v_heads), axis=1)
    ### END SOLUTION


def self_attention(x: np.ndarray, block: Block) -> np.ndarray:
    """Let the rows of x, (n, d), attend to themselves with the block's weights. Return (n, d).

    >>> from toys import hand_model
    >>> self_attention(np.array([[1.0, -1], [-1, 1]]), hand_model().blocks[0])
    array([[ 1., -1.],
           [ 0.,  0.]])
    """
    ### BEGIN SOLUTION
    q = x @ block.w_q + block.b_q
    k = x @ block.w_k + block.b_k
    v = x @ block.w_v + block.b_v
    return multi_head_attention(q, k, v, block.heads) @ block.w_o + block.b_o
    ### END SOLUTION


def layer_norm(x: np.ndarray, gain: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Give each row of x, (n, d), mean 0 and variance 1. Then apply the gain and the bias.

    >>> layer_norm(np.array([[1.0, 5]]), np.array([2.0, 3]), np.array([0.0, 1])).round(4)
    array([[-2.,  4.]])
    """
    ### BEGIN SOLUTION
    mean = x.mean(axis=-1, keepdims=True)
    variance = x.var(axis=-1, keepdims=True)
    return gain * (x - mean) / np.sqrt(variance + EPSILON) + bias
    ### END SOLUTION


def gelu(x: np.ndarray) -> np.ndarray:
    """Apply GPT-2's activation function to each element.

    >>> gelu(np.array([-1.0, 0, 1])).round(4)
    array([-0.1588,  0.    ,  0.8412])
    """
    ### BEGIN SOLUTION
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    ### END SOLUTION


def feed_forward(x: np.ndarray, block: Block) -> np.ndarray:
    """Pass each row of x, (n, d), through the block's two-layer network. Return (n, d).

    >>> from toys import hand_model
    >>> feed_forward(np.array([[1.0, -1]]), hand_model().blocks[0]).round(2)
    array([[ 0.84, -0.16]])
    """
    ### BEGIN SOLUTION
    return gelu(x @ block.w_up + block.b_up) @ block.w_down + block.b_down
    ### END SOLUTION


def transformer_block(x: np.ndarray, block: Block) -> np.ndarray:
    """Return x, (n, d), plus what the block's attention and its feed-forward network add to it.

    >>> from toys import hand_model
    >>> transformer_block(np.array([[2.0, 0], [0, 3]]), hand_model().blocks[0]).round(2)
    array([[ 3.84, -1.16],
           [-0.16,  3.84]])
    """
    ### BEGIN SOLUTION
    x = x + self_attention(layer_norm(x, block.gain_1, block.bias_1), block)
    return x + feed_forward(layer_norm(x, block.gain_2, block.bias_2), block)
    ### END SOLUTION


def forward(ids: list[int], model: Model) -> np.ndarray:
    """Return logits, (n, size of the vocabulary). Row i scores the token that follows ids[i].

    >>> from toys import hand_model
    >>> forward([0, 1], hand_model()).round(2) + 0  # adding 0 turns -0.0 into 0.0
    array([[ 1., -2.,  0.],
           [-1.,  2.,  0.]])
    """
    ### BEGIN SOLUTION
    x = model.token_embeddings[ids] + model.position_embeddings[: len(ids)]
    for block in model.blocks:
        x = transformer_block(x, block)
    return layer_norm(x, model.final_gain, model.final_bias) @ model.token_embeddings.T
    ### END SOLUTION


def forward_step(token: int, model: Model, cache: Cache) -> tuple[np.ndarray, Cache]:
    """Read one more token. Return the logits of the next, as a flat array, and a new, longer cache.

    >>> from toys import hand_model
    >>> from weights import empty_cache
    >>> model = hand_model()
    >>> logits, cache = forward_step(0, model, empty_cache(model))
    >>> logits, cache = forward_step(1, model, cache)
    >>> logits.round(2) + 0
    array([-1.,  2.,  0.])
    >>> keys, values = cache[0]
    >>> keys.round(2)
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    ### BEGIN SOLUTION
    first_keys, _ = cache[0]
    position = len(first_keys)
    row = model.token_embeddings[[token]] + model.position_embeddings[position]
    new_cache = []
    for block, (keys, values) in zip(model.blocks, cache, strict=True):
        normed = layer_norm(row, block.gain_1, block.bias_1)
        query = normed @ block.w_q + block.b_q
        keys = np.vstack([keys, normed @ block.w_k + block.b_k])
        values = np.vstack([values, normed @ block.w_v + block.b_v])
        new_cache.append((keys, values))
        attended = multi_head_attention(query, keys, values, block.heads)
        row = row + attended @ block.w_o + block.b_o
        row = row + feed_forward(layer_norm(row, block.gain_2, block.bias_2), block)
    row = layer_norm(row, model.final_gain, model.final_bias)
    return model.token_embeddings @ row[0], new_cache
    ### END SOLUTION
