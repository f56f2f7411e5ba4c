"""get_ngrams and mle."""

import pytest

from autograder.harness import attempt, expect, require, same

from .helpers import (
    COUNTS,
    TEXT,
    counted,
    expect_table,
    expect_text_contexts,
    starts_of,
    table_of,
    untrained,
    up_to,
    words_of,
)


@pytest.mark.item("get_ngrams")
def test_lower_case(work):
    """The text is lower-cased."""
    grams = untrained(work, 1).get_ngrams("The CAT sat", 1)
    expect(words_of(grams), ["the", "cat", "sat"], "the words, without padding")


@pytest.mark.item("get_ngrams")
def test_unknown_words(work):
    """Words outside the vocabulary become <unk>."""
    grams = untrained(work, 1).get_ngrams("the red fox ran", 1)
    expect(words_of(grams), ["the", "<unk>", "<unk>", "ran"], "the words, without padding")


@pytest.mark.item("get_ngrams")
def test_word_tokenize(work):
    """Punctuation and endings such as 's are tokens, as word_tokenize makes them."""
    grams = untrained(work, 1).get_ngrams("a dog's cat, a bird.", 1)
    words = ["a", "dog", "<unk>", "cat", "<unk>", "a", "bird", "."]
    expect(words_of(grams), words, "the words, without padding")


@pytest.mark.item("get_ngrams")
def test_sentences(work):
    """Each sentence is padded on its own."""
    grams = untrained(work, 2).get_ngrams("cat. dog.", 2)
    expect(starts_of(grams), [("<s>", "cat"), ("<s>", "dog")], "the bigrams that start with <s>")
    expect(words_of(grams), ["cat", ".", "dog", "."], "the words, without padding")


@pytest.mark.item("get_ngrams")
def test_order_of_steps(work):
    """Sentences are split after lower-casing, which makes "2. the" look like one sentence."""
    grams = untrained(work, 2).get_ngrams("Dog 2. The cat", 2)
    expect(starts_of(grams), [("<s>", "dog")], "the bigrams that start with <s>")


@pytest.mark.item("get_ngrams")
def test_unigrams(work):
    """Unigrams are tuples of one token, with </s> but no <s>."""
    expect(untrained(work, 1).get_ngrams("a cat", 1), [("a",), ("cat",), ("</s>",)])


@pytest.mark.item("get_ngrams")
def test_long_grams(work):
    """There are size - 1 copies of <s> and one </s>."""
    grams = [("<s>", "<s>", "<s>", "a"), ("<s>", "<s>", "a", "cat"), ("<s>", "a", "cat", "</s>")]
    expect(untrained(work, 4).get_ngrams("a cat", 4), grams)


@pytest.mark.item("get_ngrams")
@pytest.mark.weight(2)
def test_size(work):
    """The n-grams have `size` tokens, whatever the model's own order."""
    grams = untrained(work, 3).get_ngrams("a cat sat", 2)
    require(words_of(grams), "There should be some n-grams.", actual=grams)
    is_right = all(isinstance(gram, list | tuple) and len(gram) == 2 for gram in grams)
    require(is_right, "Each n-gram should have two tokens.", actual=grams)


@pytest.mark.item("get_ngrams")
def test_own_tokens(work):
    """The three special tokens are those that the model was made with."""
    model = untrained(work, 2, bos_token="BOS", eos_token="EOS", unk_token="UNK")
    grams, right = model.get_ngrams("fox", 2), [("BOS", "UNK"), ("UNK", "EOS")]
    if not same(grams, right[:1]):  # a missing last n-gram has checks of its own
        expect(grams, right)


@pytest.mark.item("mle")
def test_unigram_table(work):
    """The unigram table has an entry for each word."""
    tables = counted(untrained(work, 1), TEXT, {})
    expect_table(tables, "1gram", COUNTS["1gram"], with_numbers=False)


@pytest.mark.item("mle")
@pytest.mark.parametrize("order", [2, 4])
def test_top_table(work, order):
    """Longer tables have a row for each context, with an entry for each word that followed it."""
    name, tables = f"{order}gram", counted(untrained(work, order), TEXT, {})
    expect_table(tables, name, COUNTS[name], with_numbers=False)


@pytest.mark.item("mle")
@pytest.mark.weight(3)
def test_counts(work):
    """An entry says how often its n-gram occurred."""
    for order in (1, 2):
        name = f"{order}gram"
        expect_table(counted(untrained(work, order), TEXT, {}), name, COUNTS[name])


@pytest.mark.item("mle")
def test_contexts(work):
    """A context is its tokens joined by spaces."""
    expect_text_contexts(counted(untrained(work, 3), "a cat", {}), "3gram")


@pytest.mark.item("mle")
def test_no_start_symbol(work):
    """Each order is padded for itself, so <s> is never a unigram."""
    words = table_of(counted(untrained(work, 1), "a cat", {}), "1gram")
    require(words and "<s>" not in words, "The unigrams should be a, cat and </s>.", actual=words)


@pytest.mark.item("mle")
@pytest.mark.weight(2)
def test_orders(work):
    """There is a table for each order up to ngram_size."""
    expect(set(counted(untrained(work, 4), "a cat", {})), set(COUNTS), "the names of the tables")


@pytest.mark.item("mle")
@pytest.mark.weight(2)
def test_every_order(work):
    """Taken together, the tables are right."""
    expect(counted(untrained(work, 3), TEXT, {}), up_to(3))


@pytest.mark.item("mle")
@pytest.mark.weight(2)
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
