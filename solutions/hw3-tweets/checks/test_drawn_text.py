"""The text functions on drawn words. In the tables, {0} to {7} stand for drawn nouns."""

import pytest
import tweets

from .helpers import as_counts, as_list, in_either_shape, rule

# Every mode of PorterStemmer agrees on these.
INFLECTED = """studies relaxing hopeful kindness connected relational ponies agreed hopping happily
organization argued caresses electricity adjustable dependent"""
TOKENS = [
    rule("handles go", "@{2}_42 @{3}X {0} {1} @{4}"),
    rule("URLs go", "http://example.org/{2} {0} https://example.org/7Q\n{1} http://t.co/{3}"),
    rule("capitals do not matter", "{capitals} AND {1} In {2}"),
    rule("stop words go", "{0} {stop_words} {1}"),
    rule("stop words go before stemming", "{0} {disguised} {1}"),
    rule("punctuation goes", "{0} - {1} / {2} * {3} ?"),
    rule("marks that touch a word go", '"{0}" {1}, {2}!', weight=2),
    rule("emoticons stay", ":( {0} ;) {1} :-)"),
    rule("words are stemmed", "{inflected}", weight=2),
    rule("order and repeats stay", "{0} {1} {2} {2} {1} {0}"),
]
COUNTS = [
    rule("over tweets", ["{0}", "{1}"] * 4, [1, 0, 1, 0, 0, 0, 1, 1], weight=3),
    rule("within a tweet", ["{0} {1} {0}", "{1} {1} {1} {1}"], [0, 1], weight=3),
    rule("after process_tweet", ["The {0}s, and {1}s!", "{2}s of {3}?"], [1, 0], weight=3),
]
SUMS = [
    rule("a repeated word counts each time", "{0} {1} {0} {1}"),
    rule("a missing pair counts 0", "{3} {4} {5} {6} {7}", weight=2),
    rule("tokens come from process_tweet", "The {0}s, and the {1}s!"),
]
VOCABULARIES = [
    rule("sorted, each once", ["{0} {1} {2} {3} {4}", "{3} {4} {5} {6} {7}"]),
    rule("from process_tweet", ["The {0}s, and {1}s!", "{2}s of {3}?"]),
]
PRESENCE = [
    rule("however often", "{3} {4} {7} {5} {3} {4}"),
    rule("as a whole token from process_tweet", "The {0}s, {1}s and mega{2}!"),
]


@pytest.fixture(scope="module")
def words(seeded, solution, nouns):
    """Drawn words of special kinds, by the names that the tables use."""
    rng = seeded("words")
    listed = [word for word in solution.stopwords.words("english") if word.isalpha()]
    # Stop words whose stems are not on the list.
    disguised = [word for word in listed if solution.STEMMER.stem(word) not in listed]
    return {
        "capitals": f"{nouns[0].upper()} {nouns[3].title()}",
        "stop_words": " ".join(rng.sample([word for word in listed if word not in disguised], 8)),
        "disguised": " ".join(rng.sample(disguised, 2)),
        "inflected": " ".join(rng.sample(INFLECTED.split(), 5)),
    }


@pytest.fixture
def freqs(seeded, nouns):
    """Counts of four nouns in both classes, one in the negative only, and one in the positive."""
    keys = [(noun, label) for noun in nouns[:4] for label in (1, 0)]
    keys += [(nouns[5], 0), (nouns[6], 1)]
    return dict(zip(keys, seeded("table").sample(range(2, 500), len(keys)), strict=True))


@pytest.mark.item("process_tweet")
@pytest.mark.parametrize("form", TOKENS)
def test_tokens(solution, nouns, words, form):
    """Another tweet becomes its tokens."""
    tweet = form.format(*nouns, **words)
    assert as_list(tweets.process_tweet(tweet)) == solution.process_tweet(tweet)


@pytest.mark.item("build_freqs")
@pytest.mark.weight(2)
@in_either_shape
def test_keys(shape, nouns):
    """Each token comes before its label in a key."""
    labels = [0, 1, 1, 0, 1, 0, 0, 0]
    table = tweets.build_freqs(list(nouns), shape(labels))
    assert {key for key, n in table.items() if n} == set(zip(nouns, labels, strict=True))


@pytest.mark.item("build_freqs")
@pytest.mark.parametrize("forms, labels", COUNTS)
@in_either_shape
def test_counts(shape, solution, nouns, forms, labels):
    """Every occurrence of other tokens is counted."""
    texts = [form.format(*nouns) for form in forms]
    expected = solution.build_freqs(texts, labels)
    assert as_counts(tweets.build_freqs(texts, shape(labels))) == expected


@pytest.mark.item("extract_features")
def test_bias(nouns, freqs):
    """The first of the three features is always 1."""
    count = freqs[nouns[0], 1]
    freqs[nouns[0], 0] = count  # so that the order of the two sums does not matter
    assert as_list(tweets.extract_features(nouns[0], freqs)) == [1, count, count]


@pytest.mark.item("extract_features")
def test_order(nouns, freqs):
    """The second feature is positive, and the third negative."""
    expected = [freqs[nouns[1], 1], freqs[nouns[1], 0]]
    assert as_list(tweets.extract_features(nouns[1], freqs))[-2:] == expected


@pytest.mark.item("extract_features")
@pytest.mark.parametrize("form", SUMS)
def test_sums(solution, nouns, freqs, form):
    """The sums of other words are right, in whichever order."""
    tweet = form.format(*nouns)
    expected = sorted(solution.extract_features(tweet, freqs)[1:].tolist())
    assert sorted(as_list(tweets.extract_features(tweet, freqs))[-2:]) == expected


@pytest.mark.item("sparse_features")
@pytest.mark.parametrize("forms", VOCABULARIES)
def test_vocabulary(solution, nouns, forms):
    """The vocabulary lists other tokens."""
    texts = [form.format(*nouns) for form in forms]
    assert as_list(tweets.build_vocabulary(list(texts))) == solution.build_vocabulary(texts)


@pytest.mark.item("sparse_features")
@pytest.mark.parametrize("form", PRESENCE)
def test_presence(solution, nouns, form):
    """A word of another vocabulary gets 1 if it occurs."""
    tweet, vocabulary = form.format(*nouns), sorted(nouns[:7])
    expected = solution.sparse_features(tweet, vocabulary).tolist()
    assert as_list(tweets.sparse_features(tweet, vocabulary)) == expected
