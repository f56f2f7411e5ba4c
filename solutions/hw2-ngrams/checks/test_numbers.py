"""The five methods that return a number. Each case is a few calls with different answers."""

import pytest

from autograder.harness import expect_error

from .helpers import expect_in_any_base


def cases(*names):
    return pytest.mark.parametrize("case", names, ids=names)


@pytest.fixture(scope="module")
def add_k(language):
    def ask(size, calls, n=2):
        return language.questions("addK_prob", size, calls, n)

    seen, k, new = language.seen, language.k, language.unseen[0]
    return {
        "unsmoothed": ask(4, [(gram, 0) for gram in seen(4)]),
        "smoothed": ask(3, [(gram, k()) for gram in seen(3)]),
        "unseen": ask(2, [((new, new), k()), ((language.common[0], new), k())]),
        "lower orders": ask(4, [(seen(order)[0], 0) for order in (1, 2, 3)], 3),
    }


@pytest.mark.item("addK_prob")
@cases("unsmoothed", "smoothed", "unseen", "lower orders")
def test_add_k(work, language, add_k, case):
    """Probabilities in another language are right."""
    language.ask(work, add_k[case])


@pytest.fixture(scope="module")
def mixtures(language):
    def ask(size, grams, weights):
        return language.questions("interpolation_prob", size, [(g, weights) for g in grams])

    seen, weights, new = language.seen, language.weights, language.unseen[0]
    outer = weights(2)[1]
    even = [outer, 1 - 2 * outer, outer]  # the same in either direction
    return {
        "trigrams": ask(3, seen(3), even),
        "unseen contexts": ask(3, [(new, *gram) for gram in seen(2)], even),
        "other orders": ask(2, seen(2), weights(2)) + ask(4, seen(4), weights(4))[:1],
    }


@pytest.mark.item("interpolation_prob")
@cases("trigrams", "unseen contexts", "other orders")
def test_interpolation(work, language, mixtures, case):
    """Probabilities in another language are right."""
    language.ask(work, mixtures[case])


@pytest.mark.item("interpolation_prob")
def test_refusals(work, language):
    """A bigram model refuses bad weights and trigrams, and nothing else."""
    model, (a, b, c, _) = language.trained(work, 2), language.common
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
        "epsilon": ask(1, [((new,), {}, k() / 1e5), (seen(1)[0], {}, 0.9)]),
    }


@pytest.mark.item("surprisal")
@cases("unsmoothed", "smoothed", "epsilon")
def test_surprisal(work, language, surprisals, case):
    """Surprisals in another language are right."""
    if case == "unsmoothed":
        language.ask(work, surprisals[case], abs=1e-6)
    else:
        language.ask(work, surprisals[case], expect_in_any_base)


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
@cases("trigrams", "smoothed", "other orders")
def test_perplexity(work, language, perplexities, case):
    """Perplexities in another language are right."""
    if case == "trigrams":
        language.ask(work, perplexities[case])
    else:
        language.ask(work, perplexities[case], expect_in_any_base, is_power=True)


@pytest.fixture(scope="module")
def entropies(language):
    def ask(size, calls):
        return language.questions("entropy", size, calls)

    context = language.seen(2)[0][:-1]
    return {
        # Only words of the vocabulary follow these contexts.
        "unsmoothed": ask(3, [((word, language.hub),) for word in language.common[:2]]),
        "add-k": ask(1, [((), {"k": language.k()})]) + ask(2, [(context, {"k": language.k()})]),
        "interpolated": ask(2, [(g[:-1], {"lambdas": [0.5, 0.5]}) for g in language.seen(2)]),
    }


@pytest.mark.item("entropy")
@cases("unsmoothed", "add-k", "interpolated")
def test_entropy(work, language, entropies, case):
    """Entropies in another language are right."""
    if case == "unsmoothed":
        language.ask(work, entropies[case], abs=1e-6)
    else:
        language.ask(work, entropies[case], expect_in_any_base)
