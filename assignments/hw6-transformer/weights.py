"""The weights of a GPT-2 model, under the names that README.md uses.

In the shapes, d is the model's width and f is the width inside the feed-forward network.
"""

from dataclasses import dataclass

import numpy as np

# For each block, its keys and its values: two arrays with a row of width d for each token so far.
Cache = list[tuple[np.ndarray, np.ndarray]]


@dataclass
class Block:
    """One layer. A row x is multiplied from the left, as in x @ w_q + b_q."""

    heads: int
    gain_1: np.ndarray  # (d,), of the layer norm before attention
    bias_1: np.ndarray  # (d,)
    w_q: np.ndarray  # (d, d), queries
    b_q: np.ndarray  # (d,)
    w_k: np.ndarray  # (d, d), keys
    b_k: np.ndarray  # (d,)
    w_v: np.ndarray  # (d, d), values
    b_v: np.ndarray  # (d,)
    w_o: np.ndarray  # (d, d), the output of attention
    b_o: np.ndarray  # (d,)
    gain_2: np.ndarray  # (d,), of the layer norm before the feed-forward network
    bias_2: np.ndarray  # (d,)
    w_up: np.ndarray  # (d, f)
    b_up: np.ndarray  # (f,)
    w_down: np.ndarray  # (f, d)
    b_down: np.ndarray  # (d,)


@dataclass
class Model:
    """A whole language model."""

    token_embeddings: np.ndarray  # (size of the vocabulary, d)
    position_embeddings: np.ndarray  # (length of the longest input, d)
    blocks: list[Block]
    final_gain: np.ndarray  # (d,), of the layer norm after the last block
    final_bias: np.ndarray  # (d,)


def empty_cache(model: Model) -> Cache:
    """Return the cache before the first token: arrays of shape (0, d)."""
    no_rows = model.token_embeddings[:0]
    return [(no_rows.copy(), no_rows.copy()) for _ in model.blocks]
