"""Reads results in every form that the handout allows, and makes arguments in both shapes."""

import functools
from collections.abc import Iterator, MappingView
from contextlib import suppress

import numpy as np
import pytest


def rule(title, *values, weight=1):
    """Return the parameters of one check, with its title and weight."""
    return pytest.param(*values, id=title, marks=pytest.mark.weight(weight))


def approx(expected):
    """Match a number closely, allowing for 32-bit floats and for a clipped probability."""
    return pytest.approx(expected, rel=1e-4, abs=1e-6)


def roughly(vector):
    """Match a vector within 3% of its length."""
    return pytest.approx(vector, abs=0.03 * np.linalg.norm(vector))


def as_array(result):
    is_lazy = isinstance(result, Iterator | MappingView)
    return np.asarray(list(result) if is_lazy else result)


def as_list(result):
    """Return a flat list, from a list, tuple, generator, series, row or column."""
    return as_array(result).ravel().tolist()


def as_number(result):
    """Return the only number in a result. Several values stay a list, which equals no number."""
    values = as_list(result)
    return values[0] if len(values) == 1 else values


def as_counts(freqs):
    """Return the counts that are not 0, with each key as (word, label).

    One check tests the order within a key, so the others accept both orders.
    """
    counts = {}
    for key, count in freqs.items():
        if count != 0:
            word_first = key if isinstance(key[0], str) else key[::-1]
            counts[word_first] = count
    return counts


def flat(values):
    return np.array(values)


def column(values):
    return np.array(values).reshape(-1, 1)


def in_either_shape(check):
    """Let a check pass if it passes with flat arrays or with columns."""

    @functools.wraps(check)
    def run(*args, shape, **fixtures):
        other_shape = column if shape is flat else flat
        for each in (shape, other_shape):
            with suppress(Exception):
                return check(*args, shape=each, **fixtures)
        # Both have failed. Fail again, so that the report shows the student's own shape.
        check(*args, shape=shape, **fixtures)

    return run
