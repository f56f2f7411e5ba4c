"""generate. A right answer fails these checks by chance less than once in a million runs."""

from itertools import pairwise

import pytest

from autograder.harness import expect, require

from .helpers import expect_sentences, expect_share, generated, trained, unpadded, with_lower_orders

pytestmark = pytest.mark.item("generate")


def test_padding(work):
    """It returns n strings, each with its padding."""
    trigrams = {"<s> <s>": {"the": 1}, "<s> the": {"dog": 1}, "the dog": {"</s>": 1}}
    model = trained(work, 3, with_lower_orders(trigrams))
    expect(model.generate(3), ["<s> <s> the dog </s>"] * 3)


def test_bigrams(work):
    """Each word is drawn from those that followed the word before."""
    bigrams = {"<s>": {"a": 1, "the": 1}, "a": {"bird": 1}, "the": {"dog": 1}}
    bigrams |= {"bird": {"</s>": 1}, "dog": {"</s>": 1}}
    expect_sentences(trained(work, 2, with_lower_orders(bigrams)), 10, ["a bird", "the dog"])


def test_whole_context(work):
    """The whole context counts: here the first word decides the fourth."""
    fourgrams = {
        "<s> <s> <s>": {"a": 1, "the": 1},
        "<s> <s> a": {"cat": 1},
        "<s> <s> the": {"cat": 1},
        "<s> a cat": {"sat": 1},
        "<s> the cat": {"sat": 1},
        "a cat sat": {".": 1},
        "the cat sat": {"</s>": 1},
        "cat sat .": {"</s>": 1},
    }
    model = trained(work, 4, with_lower_orders(fourgrams))
    expect_sentences(model, 20, ["a cat sat .", "the cat sat"])


def test_unigram_model(work):
    """A unigram model needs no context, and its sentences have no <s>."""
    sentences = generated(trained(work, 1, {"1gram": {"cat": 1, "</s>": 1}}), 40)
    for sentence in sentences:
        is_right = sentence.split() == ["cat"] * sentence.count("cat") + ["</s>"]
        require(is_right, "This should be any number of cats, then </s>.", actual=sentence)
    require(len(set(sentences)) > 1, "The sentences should vary in length.", actual=sentences)


def test_long_sentence(work):
    """Only </s> ends a sentence, however long it grows."""
    words = [f"w{number}" for number in range(120)]
    bigrams = {word: {after: 1} for word, after in pairwise(["<s>", *words, "</s>"])}
    vocab = work.write("long_vocab.txt", "\n".join(words))
    sentence = generated(trained(work, 2, with_lower_orders(bigrams), vocab), 1)[0]
    message = "The only possible sentence runs from w0 to w119."
    require(unpadded(sentence).split() == words, message, actual=sentence)


def test_distribution(work):
    """Words are drawn in proportion to their counts."""
    bigrams = {"<s>": {"cat": 1, "dog": 3}, "cat": {"</s>": 1}, "dog": {"</s>": 3}}
    expect_share(trained(work, 2, with_lower_orders(bigrams)), 400, "cat", 1 / 4)
