import numpy as np
import pytest

from autograder.harness import expect

from . import helpers
from .drawn import themes, words


def by_kmeans(work, *args):
    return helpers.topics(work.module("documents").kmeans_topics(*args))


def by_lda(work, *args):
    return helpers.topics(work.module("documents").lda_topics(*args))


@pytest.mark.item("kmeans_topics")
@pytest.mark.weight(2)
def test_four_clusters(work, seeded):
    """Four clusters are found."""
    helpers.expect_clusters(work, themes(seeded("four"), 4, 5))


@pytest.mark.item("kmeans_topics")
def test_words_of_clusters(work, seeded):
    """Four clusters get the words that point their way, however long their vectors are."""
    lengths = (0.1, 6, 0.3, 1, 40)
    planted = themes(seeded("clusters"), 4, 5)
    answer = by_kmeans(work, *helpers.clusters(planted, lengths), 4, 3)
    expect(helpers.unordered(answer), helpers.unordered([theme[:3] for theme in planted]))


@pytest.mark.item("kmeans_topics")
def test_ranking(work, seeded):
    """Words are ranked by nearness."""
    planted = themes(seeded("ranking"), 3, 7)
    expect(sorted(by_kmeans(work, *helpers.clusters(planted), 3, 7)), sorted(planted))


@pytest.mark.item("kmeans_topics")
def test_mean_of_rows(work, seeded):
    """The word at the mean of the rows is nearer to the centre than the words at single rows."""
    names = words(seeded("mean"), 4)
    lookup = dict(zip(names, [*np.eye(3), np.full(3, 3**-0.5)], strict=True))
    expect(by_kmeans(work, np.eye(3), lookup, 1, 1), [names[3:]])


@pytest.mark.item("kmeans_topics")
def test_six_clusters(work, seeded):
    """By default there are six lists of fifty words."""
    rows, lookup = helpers.clusters(themes(seeded("six"), 8, 8))
    helpers.require_shape(by_kmeans(work, rows, lookup), lookup, 6, 50)


@pytest.mark.item("lda_topics")
def test_recovery(work, seeded):
    """Three topics that share no word are found."""
    rng = seeded("recovery")
    helpers.require_planted(work, themes(rng, 3, 6), rng)


@pytest.mark.item("lda_topics")
def test_weights(work, seeded):
    """With one topic, the most frequent word comes first."""
    a, b, c, d, e = words(seeded("weights"), 5)
    corpus = [[c, a, a, a, a, c]] * 5 + [[b] * 15, [d] * 5, [e]]
    expect(by_lda(work, corpus, 1, 4), [[a, b, c, d]])


@pytest.mark.item("lda_topics")
def test_odd_tokens(work, seeded):
    """Short, hyphenated and capitalised tokens survive."""
    a, b = words(seeded("odd"), 2)
    odd = ["q", f"{a}-{b}", a.upper(), "the"]
    expect(helpers.unordered(by_lda(work, [odd, odd[:2]], 1, 4)), [sorted(odd)])


@pytest.mark.item("lda_topics")
def test_six_topics(work, seeded):
    """By default there are six lists of fifty words."""
    corpus = themes(seeded("six"), 7, 9)
    helpers.require_shape(by_lda(work, corpus), sum(corpus, []), 6, 50)
