"""Helpers for the checks of generate, whose results are random."""

import math
from collections import Counter, defaultdict
from functools import cache

from autograder.harness import require

# The chance that right work fails one check on random samples. The item has three such checks.
FALSE_ALARM = 2e-7


def generated(model, n):
    """Call generate, and require a list of strings."""
    sentences = model.generate(n)
    is_text = isinstance(sentences, list | tuple) and all(isinstance(s, str) for s in sentences)
    require(is_text and sentences, "The result should be a list of strings.", actual=sentences)
    return sentences


def unpadded(sentence):
    return " ".join(word for word in sentence.split() if word not in ("<s>", "</s>"))


def with_lower_orders(top):
    """Return the tables of all orders, given the table of the highest order."""
    size = len(next(iter(top)).split()) + 1
    tables = {}
    for dropped in range(size):
        merged = defaultdict(Counter)
        for context, row in top.items():
            merged[" ".join(context.split()[dropped:])].update(row)
        tables[f"{size - dropped}gram"] = {context: dict(row) for context, row in merged.items()}
    return tables | {"1gram": tables["1gram"][""]}


def expect_padding(model, size, words):
    """Require <s> and </s> in the right places. The `words` between them may be in any order."""
    sentences = generated(model, 30)
    for sentence in sentences:
        middle = unpadded(sentence).split()
        starts = [1, 2] if size == 2 else [size - 1]
        is_right = any(sentence == " ".join(["<s>"] * n + middle + ["</s>"]) for n in starts)
        message = f"A sentence should have {size - 1} <s>, its words and </s>, one space apart."
        require(is_right, message, actual=sentence)
    expect_words(sentences, words)


def expect_words(sentences, words):
    used = {word for sentence in sentences for word in unpadded(sentence).split()}
    require(used == set(words), "The sentences should use the words that were counted.", used)


def expect_sentences(model, n, possible):
    """Require each of n samples to be one of `possible`. Padding is ignored."""
    for sentence in generated(model, n):
        message = "The counts do not allow this sentence."
        require(unpadded(sentence) in possible, message, actual=sentence)


def expect_share(model, n, sentence, p):
    """Require that about n * p of n samples are `sentence`."""
    samples = Counter(generated(model, n))
    require(samples.total() == n, f"There should be {n} sentences.", actual=samples.total())
    seen = sum(times for sample, times in samples.items() if unpadded(sample) == sentence)
    low, high = plausible(n, p)
    if seen == 0:
        verdict = "never"
    elif seen < low:
        verdict = "too seldom"
    else:
        verdict = "too often"
    message = f"{sentence!r} came up {verdict}: {low} to {high} times in {n} would be right."
    require(low <= seen <= high, message, actual=seen)


@cache
def plausible(n, p):
    """Return the range of a binomial count. It is outside with a probability below FALSE_ALARM."""
    mass = [math.comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(n + 1)]
    low = next(i for i in range(n + 1) if sum(mass[: i + 1]) > FALSE_ALARM / 2)
    high = next(i for i in range(n, -1, -1) if sum(mass[i:]) > FALSE_ALARM / 2)
    return low, high
