"""generate on drawn words."""

from collections import Counter, defaultdict

import pytest

from autograder.harness import expect, require

from .helpers import expect_sentences, expect_share, generated, with_lower_orders

pytestmark = pytest.mark.item("generate")


def counts_of(size, sentences):
    """Tables for {sentence: how often}, with the tokens separated by spaces."""
    top = defaultdict(Counter)
    for sentence, times in sentences.items():
        tokens = ["<s>"] * (size - 1) + sentence.split() + ["</s>"]
        for end in range(size - 1, len(tokens)):
            top[" ".join(tokens[end - size + 1 : end])][tokens[end]] += times
    return with_lower_orders(top)


def test_padding(work, language):
    """A 4-gram model pads its sentences with three <s>."""
    words = " ".join(language.unseen[:5])
    model = language.trained(work, 4, counts_of(4, {words: 2}))
    expect(model.generate(2), [f"<s> <s> <s> {words} </s>"] * 2)


def test_bigram_padding(work, language):
    """A bigram model's sentences start with <s>, once or twice, and may hold <unk>."""
    words = f"{language.unseen[0]} <unk> {language.unseen[1]}"
    sentence = generated(language.trained(work, 2, counts_of(2, {words: 1})), 1)[0]
    expected = f"<s> {words} </s>"
    is_right = sentence in (expected, f"<s> {expected}")
    require(is_right, f"The only possible sentence is {expected!r}.", actual=sentence)


def test_whole_context(work, language):
    """Every trigram of a sentence is one that was counted."""
    a, b, c, d, e, *_ = language.unseen
    possible = {f"{a} {c} {d}": 1, f"{b} {c} {e}": 1}
    expect_sentences(language.trained(work, 3, counts_of(3, possible)), 20, possible)


def test_distribution(work, language):
    """Later words, </s> among them, are drawn in proportion to their counts too."""
    a, b, c, _ = language.common
    counts = counts_of(3, {f"{a} {b}": 1, a: 6, f"{a} {c}": 1})
    expect_share(language.trained(work, 3, counts), 200, a, 3 / 4)
