"""surprisal, perplexity, entropy and byWordMetrics. The counts are those of helpers.TEXT."""

from math import log2

import pytest

from autograder.harness import expect, require

from .helpers import Table, expect_in_any_base, expect_perplexity, full_row, trained, unweighted

# Counts in which no probability is 0, for the checks of entropy that are about something else.
WORDS = ["a", "the", "bird", "cat", "dog", "ran", "sat", "."]
FULL = {
    "1gram": full_row(WORDS, {"a": 1, "the": 1, "cat": 1, "dog": 1}),
    "2gram": {
        "a": full_row(WORDS, {"cat": 1, "dog": 1}),
        "the": full_row(WORDS, {"cat": 3, "dog": 1}),
        "sat": full_row(WORDS, {".": 1, "<unk>": 1, "</s>": 2}),
    },
}


@pytest.mark.item("surprisal")
@pytest.mark.weight(2)
def test_bits(work):
    """Surprisal is measured in bits, and is 0 for a certain word."""
    model = trained(work, 2)
    expect(model.surprisal(("cat", "ran")), log2(3))
    expect(model.surprisal(("a", "cat")), 0, abs=1e-6)


@pytest.mark.item("surprisal")
@pytest.mark.weight(2)
def test_surprisal_params(work):
    """`params` chooses the smoothing."""
    model = trained(work, 2)
    expect_in_any_base(model.surprisal(("cat", "dog"), {"k": 1}), log2(13))
    expect_in_any_base(model.surprisal(("cat", "the"), {"lambdas": [0.5, 0.5]}), log2(40 / 3))


@pytest.mark.item("surprisal")
@pytest.mark.weight(2)
def test_epsilon(work):
    """`epsilon` replaces a probability of 0."""
    model = trained(work, 2)
    expect_in_any_base(model.surprisal(("cat", "dog")), log2(1e10))
    expect_in_any_base(model.surprisal(("cat", "dog"), {}, 1 / 32), 5)


@pytest.mark.item("surprisal")
def test_epsilon_only_for_zero(work):
    """Any other probability is left alone, even one below `epsilon`."""
    expect_in_any_base(trained(work, 2).surprisal(("<s>", "a"), {}, 0.5), 2)


@pytest.mark.item("perplexity")
def test_one_sentence(work):
    """Perplexity is 2 to the mean surprisal, </s> included."""
    expect(trained(work, 3).perplexity("the cat ran."), (4 / 3 * 3 / 2 * 2) ** (1 / 5))


@pytest.mark.item("perplexity")
def test_several_sentences(work):
    """The mean is taken over all n-grams of the text, also those with probability 0."""
    expect_perplexity(trained(work, 3).perplexity("a cat sat. a cat"), (4 * 4 * 1e10) ** (1 / 8))


@pytest.mark.item("perplexity")
def test_power_of_two(work):
    """The surprisals are in bits, so the base is 2."""
    expect_perplexity(trained(work, 3).perplexity("a cat sat."), 4 ** (1 / 5), grams=5, bases=[1])


@pytest.mark.item("perplexity")
@pytest.mark.weight(2)
def test_model_order(work):
    """The n-grams have the model's own order."""
    found = trained(work, 1).perplexity("the cat")
    expect_perplexity(found, (20 / 3 * 20 / 3 * 20 / 4) ** (1 / 3), grams=3)
    found = trained(work, 2).perplexity("a cat sat.")
    expect_perplexity(found, (4 * 3 / 2) ** (1 / 5), grams=5)


@pytest.mark.item("perplexity")
@pytest.mark.weight(2)
def test_perplexity_params(work):
    """`params` chooses the smoothing."""
    model = trained(work, 3)
    found = model.perplexity("a dog", {"k": 1})
    expect_perplexity(found, (14 / 2 * 11 * 10) ** (1 / 3), grams=3)
    found = model.perplexity("a", {"lambdas": [0.25, 0.25, 0.5]})
    p = (0.5 * 1 / 4 + 0.5 * 1 / 20) * (0.5 * 4 / 20)
    expect_perplexity(found, p ** (-1 / 2), grams=2)


@pytest.mark.item("entropy")
@pytest.mark.weight(2)
def test_entropy_in_bits(work):
    """Two equally likely words make one bit."""
    expect(trained(work, 2, FULL).entropy(("a",)), 1, abs=1e-6)


@pytest.mark.item("entropy")
@pytest.mark.weight(2)
def test_weighted(work):
    """Each word's surprisal is weighted by its probability."""
    bits = 3 / 4 * log2(4 / 3) + 1 / 4 * log2(4)
    expect_in_any_base(trained(work, 2, FULL).entropy(("the",)), bits)


@pytest.mark.item("entropy")
@pytest.mark.weight(2)
def test_impossible_words(work):
    """Impossible words add nothing."""
    model = trained(work, 3)
    expect_in_any_base(model.entropy(("the", "cat")), 1)
    expect_in_any_base(model.entropy(("<s>", "<s>")), 3 / 4 * log2(4 / 3) + 1 / 4 * log2(4))


@pytest.mark.item("entropy")
@pytest.mark.weight(2)
def test_outcomes(work):
    """<unk> and </s> are outcomes too. A unigram model's context is empty."""
    row = FULL["2gram"]["sat"]
    expect_in_any_base(trained(work, 1, {"1gram": row}).entropy(()), 1.5, unweighted(row))


@pytest.mark.item("entropy")
def test_entropy_params(work):
    """`params` chooses the smoothing. Here all the weight is on the unigrams."""
    found = trained(work, 2, FULL).entropy(("a",), {"lambdas": [0, 1]})
    expect_in_any_base(found, 2, unweighted(FULL["1gram"]))


@pytest.mark.item("entropy")
@pytest.mark.weight(2)
def test_smoothed_entropy(work):
    """Add-k smoothing gives every outcome a share, but <s> none."""
    bits = 2 / 11 * log2(11 / 2) + 9 / 11 * log2(11)
    expect_in_any_base(trained(work, 2).entropy(("a",), {"k": 1}), bits)


@pytest.mark.item("entropy")
def test_vocabulary_is_left_alone(work):
    """The model's vocabulary is the same afterwards."""
    model = trained(work, 2, FULL)
    before = model.vocab
    require(model.entropy(("the",)) != model.entropy(("a",)), "It should depend on the context.")
    expect(model.vocab, before, "the vocabulary after calling entropy")


@pytest.mark.item("byWordMetrics")
def test_header_and_words(work):
    """After a header, each row starts with its n-gram's last token, <unk> and </s> included."""
    table = Table(trained(work, 3), 5, "The fox sat.")
    expect(table.words, ["the", "<unk>", "sat", ".", "</s>"], "the first column")
    require(table.has_header, "A header should name the four columns.", actual=table.printed)


@pytest.mark.item("byWordMetrics")
def test_surprisal_column(work):
    """The second column is the word's surprisal."""
    Table(trained(work, 2), 5, "a cat ran.").expect("surprisal", [2, 0, 1.585, 0, 0])


@pytest.mark.item("byWordMetrics")
def test_entropy_column(work):
    """The third column is the entropy of the context before the word."""
    Table(trained(work, 3), 5, "the cat ran.").expect("entropy", [0.811, 0.918, 1, 0, 0])


@pytest.mark.item("byWordMetrics")
def test_reduction_column(work):
    """The fourth column is the drop in entropy since the row above: 0 at first, never negative."""
    Table(trained(work, 2), 5, "a cat ran.").expect_reductions([0, 0.811, 0, 0.918, 0])


@pytest.mark.item("byWordMetrics")
def test_runs_on(work):
    """The reduction continues from one sentence into the next."""
    table = Table(trained(work, 2), 5, "a! a", {"k": 0.1})
    table.expect_reductions([0, 0, 0, 0.554, 0])


@pytest.mark.item("byWordMetrics")
def test_table_params(work):
    """`params` chooses the smoothing of both measures."""
    table = Table(trained(work, 2), 2, "a", {"k": 1})
    table.expect("surprisal", [2.807, 3.459])
    table.expect("entropy", [3.093, 3.278])


@pytest.mark.item("byWordMetrics")
def test_unigram_row(work):
    """A unigram model has a table too. Its first row measures the first word."""
    Table(trained(work, 1), 2, "cat").expect_first_row(2.737, 2.809)
