"""Written by a model that had only the released zip. The given docstrings are left out."""

import math

import numpy as np
from weights import Block, Cache, Model

EPSILON = 1e-5  # of layer norm


def softmax(x: np.ndarray) -> np.ndarray:
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


def attention(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
    n, c = q.shape
    m = len(k)
    scores = q @ k.T / math.sqrt(c)
    visible = np.tri(n, m, m - n, dtype=bool)
    return softmax(np.where(visible, scores, -np.inf)) @ v


def multi_head_attention(q: np.ndarray, k: np.ndarray, v: np.ndarray, heads: int) -> np.ndarray:
    parts = zip(np.hsplit(q, heads), np.hsplit(k, heads), np.hsplit(v, heads))
    return np.hstack([attention(*part) for part in parts])


def project(x, block):
    """Return the queries, keys and values of the rows of x."""
    return x @ block.w_q + block.b_q, x @ block.w_k + block.b_k, x @ block.w_v + block.b_v


def self_attention(x: np.ndarray, block: Block) -> np.ndarray:
    q, k, v = project(x, block)
    return multi_head_attention(q, k, v, block.heads) @ block.w_o + block.b_o


def layer_norm(x: np.ndarray, gain: np.ndarray, bias: np.ndarray) -> np.ndarray:
    centred = x - x.mean(axis=-1, keepdims=True)
    return gain * centred / np.sqrt(x.var(axis=-1, keepdims=True) + EPSILON) + bias


def gelu(x: np.ndarray) -> np.ndarray:
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def feed_forward(x: np.ndarray, block: Block) -> np.ndarray:
    return gelu(x @ block.w_up + block.b_up) @ block.w_down + block.b_down


def transformer_block(x: np.ndarray, block: Block) -> np.ndarray:
    y = x + self_attention(layer_norm(x, block.gain_1, block.bias_1), block)
    return y + feed_forward(layer_norm(y, block.gain_2, block.bias_2), block)


def forward(ids: list[int], model: Model) -> np.ndarray:
    x = model.token_embeddings[ids] + model.position_embeddings[: len(ids)]
    for block in model.blocks:
        x = transformer_block(x, block)
    return layer_norm(x, model.final_gain, model.final_bias) @ model.token_embeddings.T


def forward_step(token: int, model: Model, cache: Cache) -> tuple[np.ndarray, Cache]:
    t = len(cache[0][0])
    x = model.token_embeddings[[token]] + model.position_embeddings[t]
    new_cache = []
    for block, (old_keys, old_values) in zip(model.blocks, cache):
        q, k, v = project(layer_norm(x, block.gain_1, block.bias_1), block)
        keys, values = np.vstack([old_keys, k]), np.vstack([old_values, v])
        new_cache.append((keys, values))
        x = x + multi_head_attention(q, keys, values, block.heads) @ block.w_o + block.b_o
        x = x + feed_forward(layer_norm(x, block.gain_2, block.bias_2), block)
    logits = layer_norm(x, model.final_gain, model.final_bias) @ model.token_embeddings.T
    return logits[0], new_cache
