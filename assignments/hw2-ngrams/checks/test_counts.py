"""get_ngrams and mle."""

import pytest

from autograder.harness import attempt, expect, require

from .helpers import COUNTS, TEXT, counted, expect_table, untrained, up_to, words_of


@pytest.mark.item("get_ngrams")
def test_lower_case(work):
    """The text is lower-cased."""
    grams = untrained(work, 1).get_ngrams("The CAT sat", 1)
    expect(words_of(grams), ["the", "cat", "sat"], "the words, padding aside")


@pytest.mark.item("get_ngrams")
def test_unknown_words(work):
    """Words outside the vocabulary become <unk>."""
    grams = untrained(work, 1).get_ngrams("the red fox ran", 1)
    expect(words_of(grams), ["the", "<unk>", "<unk>", "ran"], "the words, padding aside")


@pytest.mark.item("get_ngrams")
def test_word_tokenize(work):
    """Punctuation and endings such as 's are tokens, as word_tokenize makes them."""
    grams = untrained(work, 1).get_ngrams("a dog's cat, a bird.", 1)
    words = ["a", "dog", "<unk>", "cat", "<unk>", "a", "bird", "."]
    expect(words_of(grams), words, "the words, padding aside")


@pytest.mark.item("get_ngrams")
def test_sentences(work):
    """Each sentence is padded on its own."""
    first = [("<s>", "cat"), ("cat", "."), (".", "</s>")]
    second = [("<s>", "dog"), ("dog", "."), (".", "</s>")]
    expect(untrained(work, 2).get_ngrams("cat. dog.", 2), first + second)


@pytest.mark.item("get_ngrams")
def test_order_of_steps(work):
    """Sentences are split after lower-casing, which makes "2. the" look like one sentence."""
    grams = untrained(work, 2).get_ngrams("Dog 2. The cat", 2)
    middle = [("dog", "<unk>"), ("<unk>", "the"), ("the", "cat")]
    expect(grams, [("<s>", "dog"), *middle, ("cat", "</s>")])


@pytest.mark.item("get_ngrams")
def test_unigrams(work):
    """Unigrams are tuples of one token, with </s> but no <s>."""
    expect(untrained(work, 1).get_ngrams("a cat", 1), [("a",), ("cat",), ("</s>",)])


@pytest.mark.item("get_ngrams")
def test_long_grams(work):
    """There are size - 1 copies of <s> and one </s>, whatever the model's own order."""
    grams = [("<s>", "<s>", "<s>", "a"), ("<s>", "<s>", "a", "cat"), ("<s>", "a", "cat", "</s>")]
    expect(untrained(work, 3).get_ngrams("a cat", 4), grams)


@pytest.mark.item("get_ngrams")
def test_own_tokens(work):
    """The three special tokens are those that the model was made with."""
    model = untrained(work, 2, bos_token="BOS", eos_token="EOS", unk_token="UNK")
    expect(model.get_ngrams("fox", 2), [("BOS", "UNK"), ("UNK", "EOS")])


@pytest.mark.item("mle")
def test_unigram_table(work):
    """The unigram table maps each word to its count."""
    expect_table(counted(untrained(work, 1), TEXT, {}), "1gram", COUNTS["1gram"])


@pytest.mark.item("mle")
@pytest.mark.parametrize("order", [2, 4])
def test_top_table(work, order):
    """Longer tables map a context, joined by spaces, to the counts of what followed it."""
    name = f"{order}gram"
    expect_table(counted(untrained(work, order), TEXT, {}), name, COUNTS[name])


@pytest.mark.item("mle")
def test_every_order(work):
    """There is a table for each order up to ngram_size, each padded for itself."""
    expect(counted(untrained(work, 3), TEXT, {}), up_to(3))


@pytest.mark.item("mle")
def test_adds_to_earlier_counts(work):
    """Counts that are already there are kept and added to."""
    earlier = {"1gram": {"a": 5, "dog": 2}, "2gram": {"a": {"dog": 2, "cat": 3}}}
    tables = counted(untrained(work, 2), "a cat", earlier)
    expect_table(tables, "1gram", {"a": 6, "dog": 2, "cat": 1, "</s>": 1})
    bigrams = {"a": {"dog": 2, "cat": 4}, "<s>": {"a": 1}, "cat": {"</s>": 1}}
    expect_table(tables, "2gram", bigrams)


@pytest.mark.item("mle")
def test_given_dictionary(work):
    """The counts go into the dictionary that was passed in, and that is returned."""
    call = attempt(untrained(work, 1).mle, "a cat", {})
    tables = call.result()
    require(isinstance(tables, dict) and tables, "It should return the tables.", actual=tables)
    expect(call.args[1], tables, "the dictionary that was passed in, after the call")
