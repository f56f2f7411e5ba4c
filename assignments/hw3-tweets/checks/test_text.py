"""From tweets to features. Most words here are their own stems, so each check tests one rule."""

import pytest

from .helpers import (
    expect_features,
    expect_freqs,
    expect_presence,
    expect_tokens,
    expect_vocabulary,
)

FREQS = {
    ("sun", 1): 7,
    ("sun", 0): 2,
    ("rain", 1): 3,
    ("rain", 0): 11,
    ("cake", 1): 5,
    ("mud", 0): 4,
}


@pytest.mark.item("process_tweet")
def test_handles(work):
    """Handles are dropped."""
    expect_tokens(work, "@sky_7 warm sun @Cloud9 beach", ["warm", "sun", "beach"])


@pytest.mark.item("process_tweet")
def test_urls(work):
    """URLs are dropped, and the words after them stay."""
    tweet = "sun https://example.org/a1 rain http://example.org/B?c=2 wind"
    expect_tokens(work, tweet, ["sun", "rain", "wind"])


@pytest.mark.item("process_tweet")
def test_case(work):
    """Capitals make no difference, even to a stop word."""
    expect_tokens(work, "The Warm SUN", ["warm", "sun"])


@pytest.mark.item("process_tweet")
def test_stop_words(work):
    """Stop words are dropped before stemming can disguise them."""
    expect_tokens(work, "this cake was very good because of the jam", ["cake", "good", "jam"])


@pytest.mark.item("process_tweet")
def test_punctuation(work):
    """Punctuation marks are dropped, also where they touch a word."""
    expect_tokens(work, "sun, rain & wind! snow? fog.", ["sun", "rain", "wind", "snow", "fog"])


@pytest.mark.item("process_tweet")
def test_emoticons(work):
    """An emoticon is one token, and stays."""
    expect_tokens(work, "sun :) rain :-(", ["sun", ":)", "rain", ":-("])


@pytest.mark.item("process_tweet")
def test_stems(work):
    """Words are reduced to their Porter stems."""
    expect_tokens(work, "happy dogs running generously", ["happi", "dog", "run", "gener"])


@pytest.mark.item("process_tweet")
def test_repeats(work):
    """Tokens keep their order, and their repeats."""
    expect_tokens(work, "wind rain wind fog", ["wind", "rain", "wind", "fog"])


@pytest.mark.item("build_freqs")
def test_keys(work):
    """Each word is counted under its tweet's label."""
    expect_freqs(work, ["sun cake", "mud"], [1, 0], {("sun", 1): 1, ("cake", 1): 1, ("mud", 0): 1})


@pytest.mark.item("build_freqs")
def test_totals(work):
    """Counts add up over tweets, for each label apart."""
    expect_freqs(work, ["rain", "rain", "rain"], [0, 1, 0], {("rain", 0): 2, ("rain", 1): 1})


@pytest.mark.item("build_freqs")
def test_repeats_in_a_tweet(work):
    """A word counts each time that it occurs in a tweet."""
    expect_freqs(work, ["sun sun sun", "mud"], [1, 0], {("sun", 1): 3, ("mud", 0): 1})


@pytest.mark.item("build_freqs")
def test_counts_tokens(work):
    """What is counted is the output of process_tweet."""
    expect_freqs(work, ["The Cakes!", "raining"], [1, 0], {("cake", 1): 1, ("rain", 0): 1})


@pytest.mark.item("extract_features")
def test_sums(work):
    """The features are 1, the positive sum and the negative sum."""
    expect_features(work, "sun rain", FREQS, [1, 10, 13])


@pytest.mark.item("extract_features")
def test_repeated_word(work):
    """A repeated word adds its counts each time."""
    expect_features(work, "sun sun sun", FREQS, [1, 21, 6])


@pytest.mark.item("extract_features")
def test_missing_pairs(work):
    """A word may be known in one class only, or in neither."""
    expect_features(work, "mud zebra cake", FREQS, [1, 5, 4])


@pytest.mark.item("extract_features")
def test_looks_up_tokens(work):
    """What is looked up is the output of process_tweet."""
    expect_features(work, "Raining!", FREQS, [1, 3, 11])


@pytest.mark.item("sparse_features")
def test_vocabulary(work):
    """The vocabulary is a sorted list that has each token once."""
    expect_vocabulary(work, ["wind sun", "sun fog"], ["fog", "sun", "wind"])


@pytest.mark.item("sparse_features")
def test_vocabulary_of_tokens(work):
    """The vocabulary is made from the output of process_tweet."""
    expect_vocabulary(work, ["The Cakes!", "raining"], ["cake", "rain"])


@pytest.mark.item("sparse_features")
def test_presence(work):
    """A word gets 1 however often it occurs, and unknown words are ignored."""
    expect_presence(work, "wind zebra fog wind", ["fog", "rain", "sun", "wind"], [1, 0, 0, 1])


@pytest.mark.item("sparse_features")
def test_whole_tokens(work):
    """The vocabulary is matched against whole tokens from process_tweet."""
    expect_presence(work, "Cakes and a rainbow", ["cake", "rain", "sun"], [1, 0, 0])
