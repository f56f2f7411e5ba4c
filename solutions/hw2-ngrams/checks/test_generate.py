"""generate on drawn words."""

from collections import Counter, defaultdict

import pytest

from .samples import expect_padding, expect_sentences, expect_share, with_lower_orders

pytestmark = pytest.mark.item("generate")


def counts_of(size, sentences):
    """Return the tables for {sentence: how often}, with the tokens separated by spaces."""
    top = defaultdict(Counter)
    for sentence, times in sentences.items():
        tokens = ["<s>"] * (size - 1) + sentence.split() + ["</s>"]
        for end in range(size - 1, len(tokens)):
            top[" ".join(tokens[end - size + 1 : end])][tokens[end]] += times
    return with_lower_orders(top)


@pytest.mark.parametrize("size", [1, 2, 4])
def test_padding(work, language, size):
    """A sentence has size - 1 copies of <s>. A bigram model may write two."""
    words = language.unseen[:3]
    expect_padding(language.trained(work, size, counts_of(size, {" ".join(words): 2})), size, words)


@pytest.mark.weight(3)
def test_whole_context(work, language):
    """Every trigram of a sentence is one that was counted."""
    a, b, c, d, e, *_ = language.unseen
    possible = {f"{a} {c} {d}": 1, f"{b} {c} {e} <unk>": 1}
    expect_sentences(language.trained(work, 3, counts_of(3, possible)), 30, possible)


@pytest.mark.weight(2)
def test_distribution(work, language):
    """Later words, </s> among them, are drawn in proportion to their counts too."""
    a, b, c, _ = language.common
    counts = counts_of(3, {f"{a} {b}": 1, a: 6, f"{a} {c}": 1})
    expect_share(language.trained(work, 3, counts), 200, a, 3 / 4)


@pytest.mark.weight(2)
def test_unigram_distribution(work, language):
    """A unigram model draws in proportion to its counts too."""
    a, b, *_ = language.common
    counts = {"1gram": {a: 9, b: 1, "</s>": 10}}
    expect_share(language.trained(work, 1, counts), 800, a, 9 / 20 * 10 / 20)
