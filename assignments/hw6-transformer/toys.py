"""Tiny models for the examples and the checks. Use them to repeat a failed check yourself."""

import random
from typing import Any

import numpy as np
from weights import Block, Model


def hand_model() -> Model:
    """Return the model that README.md works by hand: three tokens, width 2, one block, one head."""
    identities = {name: np.eye(2) for name in ("w_k", "w_v", "w_o", "w_up", "w_down")}
    gains = {name: np.ones(2) for name in ("gain_1", "gain_2")}
    names = ("bias_1", "bias_2", "b_q", "b_k", "b_v", "b_o", "b_up", "b_down")
    biases = {name: np.zeros(2) for name in names}
    return Model(
        token_embeddings=np.array([[1.0, 0.0], [0.0, 2.0], [1.0, 1.0]]),
        position_embeddings=np.array([[1.0, 0.0], [0.0, 1.0], [2.0, 0.0]]),
        blocks=[Block(heads=1, w_q=np.zeros((2, 2)), **identities, **gains, **biases)],
        final_gain=np.ones(2),
        final_bias=np.zeros(2),
    )


def random_block(seed: int, width: int = 6, heads: int = 2) -> Block:
    """Return a block with random weights. The same seed always gives the same ones."""
    rng = np.random.RandomState(seed)
    inner = width + 3
    shapes: dict[str, Any] = {"w_up": (width, inner), "b_up": inner, "w_down": (inner, width)}
    shapes |= dict.fromkeys(["w_q", "w_k", "w_v", "w_o"], (width, width))
    shapes |= dict.fromkeys(["b_q", "b_k", "b_v", "b_o", "b_down", "bias_1", "bias_2"], width)
    arrays = {name: rng.uniform(-0.7, 0.7, shape) for name, shape in shapes.items()}
    gain_1, gain_2 = rng.uniform(0.5, 1.5, (2, width))
    return Block(heads=heads, gain_1=gain_1, gain_2=gain_2, **arrays)


def random_model(
    seed: int, blocks: int = 2, width: int = 6, heads: int = 2, positions: bool = True
) -> Model:
    """Return a model with random weights, for the tokens 0 to 4 and inputs of up to 8 tokens.

    With positions=False, all of its position embeddings are zero.
    """
    rng = np.random.RandomState(seed)
    model = Model(
        token_embeddings=rng.uniform(-1, 1, (5, width)),
        position_embeddings=rng.uniform(-1, 1, (8, width)),
        blocks=[random_block(seed + 1 + number, width, heads) for number in range(blocks)],
        final_gain=rng.uniform(0.5, 1.5, width),
        final_bias=rng.uniform(-0.7, 0.7, width),
    )
    if not positions:
        model.position_embeddings[:] = 0
    return model


class Bigram:
    """A model to decode from. After the token i, the next one is drawn from row i of the table.

    Its logits are the logarithms of that row. A row need not add up to 1: softmax rescales it.
    """

    def __init__(self, table: list[list[float]]) -> None:
        self.logits = np.log(table)

    def __call__(self, ids: list[int]) -> np.ndarray:
        return self.logits[ids[-1]].copy()


class Adder:
    """A model to decode from that needs the whole input.

    It is almost certain that the next token is the sum of all the ids so far, modulo `size`.
    """

    def __init__(self, size: int) -> None:
        self.size = size

    def __call__(self, ids: list[int]) -> np.ndarray:
        return np.where(np.arange(self.size) == sum(ids) % self.size, 0.0, -30.0)


class Arbitrary:
    """A model to decode from, with four tokens. Each input has random logits of its own."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def __call__(self, ids: list[int]) -> np.ndarray:
        rng = random.Random(f"{self.seed} {[int(id) for id in ids]}")
        return np.array([rng.uniform(0, 3) for _ in range(4)])
