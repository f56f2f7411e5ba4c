"""Reads results in every shape that the handout allows, and offers arguments in both."""

from contextlib import suppress

import numpy as np

from autograder.harness import Remote, attempt, expect, require, review, same
from autograder.harness.compare import Failure


def readable(value):
    if isinstance(value, Remote):
        review(f"The checks cannot read {value!r}. Return plain Python or NumPy values.")
    return value


def numbers(value):
    with suppress(ValueError):  # ragged lists
        if (array := np.asarray(readable(value))).dtype.kind in "biuf":
            return array.astype(float)
    require(False, "The result should be made of numbers.", value)


def number(value):
    array = numbers(value)
    require(array.size == 1, "The result should be a single number.", value)
    return array.item()


def vector(value):
    array = numbers(value)
    require(array.squeeze().ndim <= 1, "The result should be flat, a row or a column.", value)
    return array.ravel().tolist()


def flat(values):
    return np.array(values)


def column(values):
    return np.array(values).reshape(-1, 1)


def in_either_shape(work, check):
    """Pass if `check(module, shape)` does for flat arrays or for columns."""
    module = work.module("tweets")
    chosen, other = (column, flat) if getattr(module, "COLUMNS", False) else (flat, column)
    for shape in chosen, other:
        try:
            return check(module, shape)
        except Failure as failure:
            if failure.problem.undecided:
                raise
    check(module, chosen)  # a report shows the last call, so fail in the student's own shape


def expect_tokens(work, tweet, tokens):
    expect(readable(work.module("tweets").process_tweet(tweet)), tokens)


def expect_freqs(work, tweets, labels, counts):
    def check(module, shape):
        freqs = readable(module.build_freqs(tweets, shape(labels)))
        require(isinstance(freqs, dict), "The result should be a dictionary.", freqs)
        expect({key: count for key, count in freqs.items() if not same(count, 0)}, counts)

    in_either_shape(work, check)


def expect_features(work, tweet, freqs, features):
    expect(vector(work.module("tweets").extract_features(tweet, freqs)), features)


def expect_sigmoid(work, z, values):
    result = work.module("tweets").sigmoid(z)
    expect(numbers(result) if np.ndim(z) else number(result), values, rel=1e-5)


def expect_argument_kept(work, z, values):
    call = attempt(work.module("tweets").sigmoid, z.copy())
    expect(numbers(call.result()), values, rel=1e-5)
    expect(call.args[0], z, "the argument after the call")


def expect_cost(work, x, y, theta, loss):
    def check(module, shape):
        expect(number(module.cost(np.array(x), shape(y), shape(theta))), loss, rel=1e-4)

    in_either_shape(work, check)


def descend(module, shape, x, y, theta, alpha, steps, any_order=True):
    """The cost and the weights. Only one check minds which comes first."""
    pair = readable(module.gradient_descent(np.array(x), shape(y), shape(theta), alpha, steps))
    is_pair = isinstance(pair, tuple | list) and len(pair) == 2
    require(is_pair, "The result should be a pair, (cost, theta).", pair)
    if isinstance(pair[0], np.ndarray | list) and len(vector(pair[0])) > 1:
        require(any_order, "The cost should come first, and be a single number.", pair)
        if numbers(pair[1]).size == 1:
            return pair[1], vector(pair[0])
    return pair[0], vector(pair[1])


def expect_weights(work, problem, weights):
    def check(module, shape):
        expect(descend(module, shape, *problem)[1], weights, "theta", rel=1e-4, abs=1e-6)

    in_either_shape(work, check)


def expect_final_cost(work, problem):
    """Judged by the student's own weights, so that a wrong step does not cost twice."""
    x, y, theta, alpha, steps = problem

    def check(module, shape):
        loss, after = descend(module, shape, *problem, any_order=False)
        _, before = descend(module, shape, x, y, theta, alpha, steps - 1)
        require(len(before) == len(after) == len(theta), "theta should keep its length.", after)
        require(not same(after, theta), "theta should have moved.", after)
        margins = np.array([before, after]) @ np.transpose(x) * np.where(y, 1, -1)
        allowed = np.logaddexp(0, -margins).mean(axis=1)
        if not same(number(loss), allowed[0], rel=1e-4):
            expect(number(loss), allowed[1].item(), "the cost of your weights", rel=1e-4)

    in_either_shape(work, check)


def expect_probability(work, tweet, freqs, theta, probability):
    def check(module, shape):
        expect(number(module.predict_tweet(tweet, freqs, shape(theta))), probability, rel=1e-5)

    in_either_shape(work, check)


def expect_accuracy(work, tweets, labels, freqs, theta, accuracy):
    def check(module, shape):
        result = module.evaluate(tweets, shape(labels), freqs, shape(theta))
        expect(number(result), accuracy, abs=1e-4)

    in_either_shape(work, check)


def expect_vocabulary(work, tweets, words):
    expect(readable(work.module("tweets").build_vocabulary(tweets)), words)


def expect_presence(work, tweet, vocabulary, bits):
    expect(vector(work.module("tweets").sparse_features(tweet, vocabulary)), bits)
