"""addK_prob and interpolation_prob. The counts are those of helpers.TEXT."""

import pytest

from autograder.harness import expect, expect_error

from .helpers import HUGE, own_v, trained, with_counts

# With such large counts, smoothing changes nothing. So only test_no_smoothing notices it.
LARGE_COUNTS = with_counts(lambda count: count * HUGE)


def v_of(work):
    """Return the V that the model uses. It should be 10, but only test_add_one tests that."""
    return own_v(trained(work, 2), ("a", "cat"), 10)


@pytest.mark.item("addK_prob")
@pytest.mark.weight(2)
def test_unsmoothed(work):
    """With k = 0 it is the count over the context's total."""
    model = trained(work, 3)
    expect(model.addK_prob(("<s>", "the", "cat"), 0), 2 / 3)
    expect(model.addK_prob(("<s>", "<s>", "a"), 0), 1 / 4)


@pytest.mark.item("addK_prob")
@pytest.mark.weight(2)
def test_add_one(work):
    """V counts the vocabulary, <unk> and </s>."""
    expect(trained(work, 2).addK_prob(("a", "cat"), 1), (1 + 1) / (1 + 10))


@pytest.mark.item("addK_prob")
def test_unseen_word(work):
    """A word that never followed its context gets k, which may be a fraction."""
    v, model = v_of(work), trained(work, 4)
    expect(model.addK_prob(("<s>", "the", "cat", "dog"), 0.5), 0.5 / (2 + 0.5 * v))


@pytest.mark.item("addK_prob")
def test_unseen_context(work):
    """After an unseen context all V outcomes are equally likely."""
    v = v_of(work)
    expect(trained(work, 2).addK_prob(("bird", "sat"), 2), 1 / v)


@pytest.mark.item("addK_prob")
def test_zero_over_zero(work):
    """With k = 0, an unseen context gives 0."""
    model = trained(work, 2)
    expect(model.addK_prob(("bird", "sat"), 0), 0)
    expect(model.addK_prob(("a", "cat"), 0), 1)


@pytest.mark.item("addK_prob")
def test_unigram(work):
    """A unigram, seen or not, uses the number of all tokens as its total."""
    v, model = v_of(work), trained(work, 1)
    expect(model.addK_prob(("cat",), 0), 3 / 20)
    expect(model.addK_prob(("bird",), 1), 1 / (20 + v))


@pytest.mark.item("addK_prob")
def test_lower_order(work):
    """The n-gram's length chooses the table, not the model's order."""
    model = trained(work, 4)
    expect(model.addK_prob(("the", "cat", "sat"), 0), 1 / 2)
    expect(model.addK_prob(("a", "cat"), 0), 1)


@pytest.mark.item("interpolation_prob")
def test_mixture(work):
    """The probabilities of all orders are weighted and added."""
    p = trained(work, 3, LARGE_COUNTS).interpolation_prob(("the", "cat", "sat"), [0.25, 0.5, 0.25])
    expect(p, 0.25 * 1 / 2 + 0.5 * 2 / 3 + 0.25 * 3 / 20)


@pytest.mark.item("interpolation_prob")
def test_no_smoothing(work):
    """The probabilities that are mixed are unsmoothed."""
    p = trained(work, 2).interpolation_prob(("the", "cat"), [0.5, 0.5])
    expect(p, 0.5 * 2 / 3 + 0.5 * 3 / 20)


@pytest.mark.item("interpolation_prob")
def test_longest_first(work):
    """The first weight belongs to the longest n-gram."""
    model = trained(work, 3, LARGE_COUNTS)
    p = model.interpolation_prob(("the", "cat", "sat"), [0.625, 0.25, 0.125])
    expect(p, 0.625 * 1 / 2 + 0.25 * 2 / 3 + 0.125 * 3 / 20)


@pytest.mark.item("interpolation_prob")
def test_unseen_context_adds_nothing(work):
    """An unseen context adds 0, and its weight does not go to the others."""
    p = trained(work, 3).interpolation_prob(("bird", "cat", "sat"), [0.25, 0.5, 0.25])
    expect(p, 0.5 * 2 / 3 + 0.25 * 3 / 20)


@pytest.mark.item("interpolation_prob")
def test_other_orders(work):
    """It works for models of any order."""
    expect(trained(work, 1, LARGE_COUNTS).interpolation_prob(("cat",), [1]), 3 / 20)
    p = trained(work, 4, LARGE_COUNTS).interpolation_prob(("<s>", "the", "cat", "ran"), [0.25] * 4)
    expect(p, (1 / 2 + 1 / 2 + 1 / 3 + 1 / 20) / 4)


@pytest.mark.item("interpolation_prob")
def test_rounding(work):
    """Weights that miss 1 only through floating-point rounding are accepted."""
    model = trained(work, 3, LARGE_COUNTS)
    p = model.interpolation_prob(("the", "cat", "sat"), [0.57, 0.35, 0.08])
    expect(p, 0.57 * 1 / 2 + 0.35 * 2 / 3 + 0.08 * 3 / 20)


@pytest.mark.item("interpolation_prob")
def test_bad_weights(work):
    """Weights that sum to more or less than 1 raise AssertionError."""
    model, gram = trained(work, 3), ("the", "cat", "sat")
    model.interpolation_prob(gram, [0.25, 0.5, 0.25])
    expect_error(AssertionError, model.interpolation_prob, gram, [0.25, 0.52, 0.25])
    expect_error(AssertionError, model.interpolation_prob, gram, [0.25, 0.48, 0.25])


@pytest.mark.item("interpolation_prob")
def test_bad_length(work):
    """An n-gram that is shorter or longer than ngram_size raises AssertionError."""
    model = trained(work, 3)
    model.interpolation_prob(("the", "cat", "sat"), [0.25, 0.5, 0.25])
    expect_error(AssertionError, model.interpolation_prob, ("cat", "sat"), [0.5, 0.5])
    expect_error(AssertionError, model.interpolation_prob, ("a", "cat", "sat", "."), [0.25] * 4)
