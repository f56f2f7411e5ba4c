"""generate. A right answer fails these checks by chance less than once in a million runs."""

from itertools import pairwise

import pytest

from autograder.harness import expect, require

from .helpers import trained
from .samples import (
    expect_padding,
    expect_sentences,
    expect_share,
    expect_words,
    generated,
    unpadded,
    with_lower_orders,
)

pytestmark = pytest.mark.item("generate")

THE_DOG = with_lower_orders({"<s> <s>": {"the": 1}, "<s> the": {"dog": 1}, "the dog": {"</s>": 1}})


def test_number(work):
    """It returns n strings, made of the words that were counted."""
    sentences = generated(trained(work, 3, THE_DOG), 30)
    expect(len(sentences), 30, "the number of sentences")
    expect_words(sentences, ["the", "dog"])


def test_padding(work):
    """Each sentence has its padding."""
    expect_padding(trained(work, 3, THE_DOG), 3, ["the", "dog"])


@pytest.mark.weight(2)
def test_bigrams(work):
    """Each word is drawn from those that followed the word before."""
    bigrams = {"<s>": {"a": 1, "the": 1}, "a": {"bird": 1}, "the": {"dog": 1}}
    bigrams |= {"bird": {"</s>": 1}, "dog": {"</s>": 1}}
    expect_sentences(trained(work, 2, with_lower_orders(bigrams)), 10, ["a bird", "the dog"])


@pytest.mark.weight(3)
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
    expect_sentences(model, 30, ["a cat sat .", "the cat sat"])


def test_unigram_model(work):
    """A unigram model needs no context, and its sentences have no <s>."""
    sentences = generated(trained(work, 1, {"1gram": {"cat": 1, "</s>": 1}}), 40)
    for sentence in sentences:
        is_right = set(sentence.removesuffix("</s>").split()) <= {"cat"}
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


@pytest.mark.weight(2)
def test_distribution(work):
    """Words are drawn in proportion to their counts."""
    bigrams = {"<s>": {"cat": 1, "dog": 3}, "cat": {"</s>": 1}, "dog": {"</s>": 3}}
    expect_share(trained(work, 2, with_lower_orders(bigrams)), 400, "cat", 1 / 4)
