"""The five methods that return a number. Each case is a few calls with different answers."""

import pytest

from autograder.harness import expect, expect_error

from .helpers import (
    HUGE,
    expect_in_any_base,
    expect_perplexity,
    full_row,
    own_v,
    unweighted,
    with_counts,
)


def cases(*names):
    return pytest.mark.parametrize("case", names, ids=names)


@pytest.fixture(scope="module")
def ones(language):
    """Counts that are all 1, so that only the checks about totals depend on adding them up."""
    return with_counts(lambda count: 1, language.counts)


@pytest.fixture(scope="module")
def add_k(language, ones):
    seen = language.seen
    return {
        "unsmoothed": language.questions("addK_prob", 4, [(gram, 0) for gram in seen(4)]),
        "v": language.questions("addK_prob", 3, [(gram, 1) for gram in seen(3)], counts=ones),
        "lower orders": language.questions(
            "addK_prob", 4, [(seen(order)[0], 0) for order in (1, 2, 3)], 3, ones
        ),
        "k": language.k(),
    }


def v_of(work, language):
    """Return the V that the student's model uses."""
    model = language.trained(work, 2, language.counts | {"2gram": {"<s>": {".": 1}}})
    return own_v(model, ("<s>", "."), len(language.vocab.split()) + 2)


@pytest.mark.item("addK_prob")
@pytest.mark.weight(2)
def test_unsmoothed(work, language, add_k):
    """Unsmoothed probabilities on other words are right."""
    language.ask(work, add_k["unsmoothed"])


@pytest.mark.item("addK_prob")
@pytest.mark.weight(2)
@cases("v", "lower orders")
def test_add_k(work, language, add_k, ones, case):
    """V is right, and so is the table that is read."""
    language.ask(work, add_k[case], counts=ones)


@pytest.mark.item("addK_prob")
@pytest.mark.weight(2)
def test_smoothed(work, language, add_k):
    """k is added to each of the V counts."""
    k, v, model = add_k["k"], v_of(work, language), language.trained(work, 2)
    row = language.counts["2gram"][language.hub]
    for word in [*row, language.unseen[0]]:
        p = (row.get(word, 0) + k) / (sum(row.values()) + k * v)
        expect(model.addK_prob((language.hub, word), k), p)


@pytest.mark.item("addK_prob")
def test_unseen(work, language, add_k, ones):
    """Unseen contexts and words are smoothed like the others."""
    k, v, model = add_k["k"], v_of(work, language), language.trained(work, 2, ones)
    new, hub = language.unseen[0], language.hub
    expect(model.addK_prob((new, new), k), 1 / v)
    expect(model.addK_prob((hub, new), k), k / (len(ones["2gram"][hub]) + k * v))


@pytest.fixture(scope="module")
def mixtures(language):
    """For each case, its questions and their counts. Smoothing does not show in large counts."""

    def ask(size, grams, weights):
        return language.questions("interpolation_prob", size, [(g, weights) for g in grams])

    seen, weights, new = language.seen, language.weights, language.unseen[0]
    outer = weights(2)[1]
    even = [outer, 1 - 2 * outer, outer]  # the same in either direction
    large = with_counts(lambda count: count * HUGE, language.counts)
    return {
        "trigrams": (ask(3, seen(3), even), large),
        "small counts": (ask(2, seen(2), [1, 0]), None),
        "unseen contexts": (ask(3, [(new, *gram) for gram in seen(2)], even), None),
        "other orders": (ask(2, seen(2), weights(2)) + ask(4, seen(4), weights(4))[:1], large),
    }


@pytest.mark.item("interpolation_prob")
@cases("trigrams", "small counts", "unseen contexts", "other orders")
def test_interpolation(work, language, mixtures, case):
    """Probabilities on other words are right."""
    questions, counts = mixtures[case]
    language.ask(work, questions, counts=counts)


@pytest.mark.item("interpolation_prob")
def test_refusals(work, language):
    """A bigram model refuses bad weights and trigrams, and nothing else."""
    model = language.trained(work, 2)
    a, b, c, _ = language.common
    model.interpolation_prob((a, b), [0.5, 0.5])
    expect_error(AssertionError, model.interpolation_prob, (a, b), [0.5, 0.25])
    expect_error(AssertionError, model.interpolation_prob, (a, b, c), [0.5, 0.5])


@pytest.fixture(scope="module")
def surprisals(language):
    def ask(size, calls, n=2):
        return language.questions("surprisal", size, calls, n)

    seen, k, new = language.seen, language.k, language.unseen[0]
    smoothings = [{"k": k()}, {"lambdas": language.weights(3)}]
    return {
        "unsmoothed": ask(4, [(gram,) for gram in seen(4)]),
        "smoothed": ask(3, [(gram, params) for gram in seen(3) for params in smoothings]),
        "epsilon": ask(1, [((new,), {}, k() / 1e5), ((new,), {}, k() / 1e7)]),
        "below epsilon": ask(1, [(gram, {}, 0.9) for gram in seen(1)]),
    }


@pytest.mark.item("surprisal")
@pytest.mark.weight(2)
@cases("unsmoothed", "smoothed", "epsilon")
def test_surprisal(work, language, surprisals, case):
    """Surprisals on other words are right."""
    if case == "unsmoothed":
        language.ask(work, surprisals[case], abs=1e-6)
    else:
        language.ask(work, surprisals[case], expect_in_any_base)


@pytest.mark.item("surprisal")
def test_below_epsilon(work, language, surprisals):
    """A probability below epsilon is left alone."""
    language.ask(work, surprisals["below epsilon"], expect_in_any_base)


@pytest.fixture(scope="module")
def perplexities(language):
    def ask(size, *calls):
        return language.questions("perplexity", size, calls)

    first, second = language.text.split("!")[0].split(". ")
    text = language.sentences(2)
    return {
        "trigrams": ask(3, (f"{first}.",), (f"{first}. {second} {language.unseen[0]}.",)),
        "smoothed": ask(3, (text, {"k": language.k()}), (text, {"lambdas": language.weights(3)})),
        "other orders": ask(1, (text,)) + ask(4, (f"{first}.",)),
    }


@pytest.mark.item("perplexity")
def test_perplexity(work, language, perplexities):
    """Perplexities on other words are right."""
    language.ask(work, perplexities["trigrams"])


@pytest.mark.item("perplexity")
def test_mean(work, language, perplexities):
    """The mean is taken over all the n-grams."""
    language.ask(work, perplexities["trigrams"], expect_perplexity)


@pytest.mark.item("perplexity")
@pytest.mark.weight(2)
@cases("smoothed", "other orders")
def test_surprisals_summed(work, language, perplexities, case):
    """The right surprisals go into the mean."""
    for _, size, args, answer in perplexities[case]:
        grams = len(language.reference(size).get_ngrams(args[0], size))
        expect_perplexity(language.trained(work, size).perplexity(*args), answer, grams)


@pytest.fixture(scope="module")
def full(language):
    """Counts in which no probability is 0, and the entropies that follow from them."""
    words, rng = language.vocab.split(), language.rng
    a, b, c, d = language.common
    rows = {
        a: full_row(words, {b: rng.randint(2, 9), c: 1, d: 10}),
        b: full_row(words, {a: rng.randint(2, 9), d: 1}),
        c: full_row(words, {a: 1, "<unk>": rng.randint(2, 5), "</s>": rng.randint(6, 9)}),
    }
    counts = {"1gram": full_row(words, {c: 3, d: rng.randint(4, 9)}), "2gram": rows}
    model = language.reference(2)
    model.ngrams = counts
    return model, counts


@pytest.mark.item("entropy")
@pytest.mark.weight(2)
@pytest.mark.parametrize("compare", [expect, expect_in_any_base], ids=["bits", "weighting"])
def test_entropy(work, language, full, compare):
    """Entropies on other words are right."""
    reference, counts = full
    model = language.trained(work, 2, counts)
    for word in language.common[:2]:
        compare(model.entropy((word,)), reference.entropy((word,)))


@pytest.mark.item("entropy")
@pytest.mark.weight(2)
def test_outcomes(work, language, full):
    """<unk> and </s> are outcomes too."""
    reference, counts = full
    word = language.common[2]
    found = language.trained(work, 2, counts).entropy((word,))
    expect_in_any_base(found, reference.entropy((word,)), unweighted(counts["2gram"][word]))


@pytest.mark.item("entropy")
def test_interpolated_entropy(work, language, full):
    """`params` can choose interpolation."""
    reference, counts = full
    args = (language.common[0],), {"lambdas": [0, 1]}
    found = language.trained(work, 2, counts).entropy(*args)
    expect_in_any_base(found, reference.entropy(*args), unweighted(counts["1gram"]))


@pytest.fixture(scope="module")
def entropies(language):
    def ask(size, calls):
        return language.questions("entropy", size, calls)

    context = language.seen(2)[0][:-1]
    return {
        # Only words of the vocabulary follow these contexts.
        "zeros": ask(3, [((word, language.hub),) for word in language.common[:2]]),
        "add-k": ask(1, [((), {"k": language.k()})]) + ask(2, [(context, {"k": language.k()})]),
    }


@pytest.mark.item("entropy")
@pytest.mark.weight(2)
def test_impossible_words(work, language, entropies):
    """On drawn text, impossible words add nothing."""
    language.ask(work, entropies["zeros"], expect_in_any_base)


@pytest.mark.item("entropy")
def test_smoothed_entropy(work, language, entropies):
    """On drawn text, add-k smoothing gives every outcome a share, but <s> none."""
    language.ask(work, entropies["add-k"], expect_in_any_base)
