"""generate. A right answer fails these checks by chance less than once in a million runs."""

import pytest

from autograder.harness import expect, require

from .helpers import counts_of, expect_sentences, expect_share, generated, trained, unpadded

pytestmark = pytest.mark.item("generate")


def test_padding(work):
    """It returns n strings, each with its padding."""
    model = trained(work, 3, counts_of(3, {"a bird sat": 1}))
    expect(model.generate(3), ["<s> <s> a bird sat </s>"] * 3)


def test_bigrams(work):
    """Each word is drawn from those that followed the word before."""
    possible = {"a bird sat": 1, "the dog ran .": 1}
    model = trained(work, 2, counts_of(2, possible))
    expect_sentences(model, 10, possible)


def test_whole_context(work):
    """The whole context counts: here the first word decides the fourth."""
    possible = {"a cat sat bird": 1, "the cat sat dog": 1}
    expect_sentences(trained(work, 4, counts_of(4, possible)), 20, possible)


def test_unigram_model(work):
    """A unigram model needs no context, and its sentences have no <s>."""
    sentences = generated(trained(work, 1, {"1gram": {"cat": 1, "</s>": 1}}), 40)
    for sentence in sentences:
        is_right = sentence.split() == ["cat"] * sentence.count("cat") + ["</s>"]
        require(is_right, "This should be any number of cats, then </s>.", actual=sentence)
    require(len(set(sentences)) > 1, "The sentences should vary in length.", actual=sentences)


def test_long_sentence(work):
    """Only </s> ends a sentence, however long it grows."""
    words = " ".join(f"w{number}" for number in range(120))
    vocab = work.write("long_vocab.txt", words.replace(" ", "\n"))
    sentence = generated(trained(work, 2, counts_of(2, {words: 1}), vocab), 1)[0]
    message = "The only possible sentence runs from w0 to w119."
    require(unpadded(sentence) == words, message, actual=sentence)


def test_distribution(work):
    """Words are drawn in proportion to their counts."""
    expect_share(trained(work, 2, counts_of(2, {"cat": 1, "dog": 3})), 400, "cat", 1 / 4)
