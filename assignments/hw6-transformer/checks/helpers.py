"""Short ways to write inputs, and ways to read results in every form that the handout allows."""

import numpy as np
import pytest

TOLERANCE = 2e-4


def rule(title, *values, weight=1):
    """Return the parameters of one check, with its title and weight."""
    return pytest.param(*values, id=title, marks=pytest.mark.weight(weight))


def tokens(text):
    """Turn "b|an|a" into (b"b", b"an", b"a")."""
    return tuple(text.encode().split(b"|"))


def pairs(*texts):
    return [tokens(text) for text in texts]


def as_pairs(merges):
    return [tuple(pair) for pair in merges]


def as_counts(counts):
    return {pair: count for pair, count in counts.items() if count != 0}


def as_ids(ids):
    return np.array(list(ids)).tolist()


def floats(values):
    return np.array(values, dtype=float)


def rounded(result):
    """Return the numbers of a result, with as many decimals as the checks show."""
    return floats(result).round(4) + 0.0  # adding 0.0 turns -0.0 into 0.0


def approx(expected):
    """Match an array of the same shape with nearly the same numbers. 32-bit floats are enough."""
    return pytest.approx(rounded(expected), abs=TOLERANCE)
