"""The text functions on drawn words."""

from collections import Counter

import pytest

from . import helpers

# Every mode of PorterStemmer agrees on these.
INFLECTED = """studies relaxing hopeful kindness connected relational ponies agreed hopping happily
organization argued caresses electricity adjustable dependent"""


@pytest.fixture(scope="module")
def stop_words(seeded, solution):
    listed = [word for word in solution.stopwords.words("english") if word.isalpha()]
    disguised = [word for word in listed if solution.STEMMER.stem(word) not in listed]
    rng = seeded("stop words")
    return rng.sample(listed, 8) + rng.sample(disguised, 2)


@pytest.fixture(scope="module")
def inflected(seeded, solution):
    tweet = " ".join(seeded("inflected").sample(INFLECTED.split(), 5))
    return tweet, solution.process_tweet(tweet)


@pytest.fixture(scope="module")
def table(seeded, nouns):
    counts = iter(seeded("table").sample(range(2, 500), 8))
    return {(noun, label): next(counts) for noun in nouns[:4] for label in (1, 0)}


def summed(table, words):
    return [1, *(sum(table.get((w, label), 0) for w in words) for label in (1, 0))]


def dressed(words):
    """A tweet that only process_tweet turns back into the words."""
    return ", and the ".join(f"{word.title()}s" for word in words) + "!"


@pytest.mark.item("process_tweet")
def test_drawn_handles(work, nouns):
    """Handles at the start and at the end."""
    tweet = "@{2}_42 @{3}X {0} {1} @{4}".format(*nouns)
    helpers.expect_tokens(work, tweet, nouns[:2])


@pytest.mark.item("process_tweet")
def test_drawn_urls(work, nouns):
    """URLs at the start, before a line break and at the end."""
    link = f"example.org/{nouns[2]}"
    tweet = f"http://{link} {nouns[0]} https://{link}/7Q\n{nouns[1]} https://{link}"
    helpers.expect_tokens(work, tweet, nouns[:2])


@pytest.mark.item("process_tweet")
def test_drawn_case(work, nouns):
    """Words and stop words in capitals."""
    tweet = f"{nouns[0].upper()} AND {nouns[1].title()} In {nouns[2]}"
    helpers.expect_tokens(work, tweet, nouns[:3])


@pytest.mark.item("process_tweet")
def test_drawn_stop_words(work, nouns, stop_words):
    """Words drawn from the stop-word list."""
    helpers.expect_tokens(work, " ".join([nouns[0], *stop_words, nouns[1]]), nouns[:2])


@pytest.mark.item("process_tweet")
def test_drawn_punctuation(work, nouns):
    """Quotation marks, dashes and other single marks."""
    tweet = '"{}" - {}, {} / {} * {}!'.format(*nouns)
    helpers.expect_tokens(work, tweet, nouns[:5])


@pytest.mark.item("process_tweet")
def test_drawn_emoticons(work, nouns):
    """Other emoticons, between other words."""
    tokens = [":(", nouns[0], ";)", nouns[1], ":-)"]
    helpers.expect_tokens(work, " ".join(tokens), tokens)


@pytest.mark.item("process_tweet")
def test_drawn_stems(work, inflected):
    """Words with many kinds of ending."""
    helpers.expect_tokens(work, *inflected)


@pytest.mark.item("process_tweet")
def test_drawn_repeats(work, nouns):
    """A tweet that says things twice."""
    tokens = nouns[:3] + nouns[2::-1]
    helpers.expect_tokens(work, " ".join(tokens), tokens)


@pytest.mark.item("build_freqs")
def test_drawn_keys(work, nouns):
    """Labels in no particular order."""
    labels = [0, 1, 1, 0, 1, 0, 0, 0]
    helpers.expect_freqs(work, nouns, labels, Counter(zip(nouns, labels, strict=True)))


@pytest.mark.item("build_freqs")
def test_drawn_totals(work, nouns):
    """Words that occur in several tweets of both classes."""
    tweets, labels = nouns[:2] * 4, [1, 0, 1, 0, 0, 0, 1, 1]
    helpers.expect_freqs(work, tweets, labels, Counter(zip(tweets, labels, strict=True)))


@pytest.mark.item("build_freqs")
def test_drawn_repeats_in_a_tweet(work, nouns):
    """Tweets that repeat their words."""
    a, b = nouns[:2]
    expected = {(a, 0): 2, (b, 0): 1, (b, 1): 4}
    helpers.expect_freqs(work, [f"{a} {b} {a}", " ".join([b] * 4)], [0, 1], expected)


@pytest.mark.item("build_freqs")
def test_drawn_raw_tweets(work, nouns):
    """Tweets that need processing before they are counted."""
    expected = {(noun, int(i < 2)): 1 for i, noun in enumerate(nouns[:4])}
    helpers.expect_freqs(work, [dressed(nouns[:2]), dressed(nouns[2:4])], [1, 0], expected)


@pytest.mark.item("extract_features")
def test_drawn_sums(work, nouns, table):
    """Four words that both classes know."""
    helpers.expect_features(work, " ".join(nouns[:4]), table, summed(table, nouns[:4]))


@pytest.mark.item("extract_features")
def test_drawn_repeated_word(work, nouns, table):
    """Two words, each said twice."""
    words = nouns[:2] * 2
    helpers.expect_features(work, " ".join(words), table, summed(table, words))


@pytest.mark.item("extract_features")
def test_drawn_missing_pairs(work, nouns, table):
    """Words that one class lacks, or both."""
    gaps = table | {(nouns[5], 0): 17, (nouns[6], 1): 29}
    helpers.expect_features(work, " ".join(nouns[3:]), gaps, summed(gaps, nouns[3:]))


@pytest.mark.item("extract_features")
def test_drawn_raw_tweet(work, nouns, table):
    """A tweet that needs processing before it is looked up."""
    helpers.expect_features(work, dressed(nouns[:3]), table, summed(table, nouns[:3]))


@pytest.mark.item("sparse_features")
def test_drawn_vocabulary(work, nouns):
    """Tweets that share some words."""
    tweets = [" ".join(nouns[:5]), " ".join(nouns[3:])]
    helpers.expect_vocabulary(work, tweets, sorted(nouns))


@pytest.mark.item("sparse_features")
def test_drawn_raw_vocabulary(work, nouns):
    """Tweets that need processing before they are listed."""
    helpers.expect_vocabulary(work, [dressed(sorted(nouns))], sorted(nouns))


@pytest.mark.item("sparse_features")
def test_drawn_presence(work, nouns):
    """A tweet with repeated and unknown words."""
    known, said = sorted(nouns[:6]), nouns[3:] * 2
    helpers.expect_presence(work, " ".join(said), known, [int(w in said) for w in known])


@pytest.mark.item("sparse_features")
def test_drawn_whole_tokens(work, nouns):
    """A tweet with one known word inside a longer one."""
    known, tweet = sorted(nouns), dressed([*nouns[:2], f"mega{nouns[2]}"])
    helpers.expect_presence(work, tweet, known, [int(w in nouns[:2]) for w in known])
