"""get_ngrams and mle on drawn text and on a passage of a novel."""

import pytest

from autograder.harness import expect, require, same

from .helpers import (
    counted,
    expect_table,
    expect_text_contexts,
    require_list,
    starts_of,
    untrained,
    up_to,
    words_of,
)


@pytest.fixture(scope="module")
def passage(seeded, dataset, reference, scratch):
    """Three sentences with real punctuation, a vocabulary for most of them, and their bigrams."""
    rng, ngram = seeded("passage"), reference("ngram")
    sent_tokenize, word_tokenize = ngram.sent_tokenize, ngram.word_tokenize
    novel = (dataset("novels") / "train_data" / "train.txt").read_text("utf-8")
    for _ in range(1000):
        start = rng.randrange(len(novel))
        whole_sentences = sent_tokenize(novel[start : start + 800])[1:-1]
        text = " ".join(" ".join(whole_sentences[:3]).split())
        sentences = sent_tokenize(text.lower())
        words = [word for sentence in sentences for word in word_tokenize(sentence)]
        # word_tokenize looks for sentences again unless told not to. Either way is right.
        kept = [word for s in sentences for word in word_tokenize(s, preserve_line=True)]
        if len(sentences) > 1 and 12 < len(words) < 50 and words == kept:
            break
    vocab = "\n".join(sorted(set(words) - set(rng.sample(words, 2))))
    (scratch / "passage_vocab.txt").write_text(vocab, "utf-8")
    model = ngram.NGram(2, str(scratch / "passage_vocab.txt"))
    return text, vocab, model.get_ngrams(text, 2)


@pytest.fixture(scope="module")
def texts(seeded, language):
    rng = seeded("texts")
    known = " ".join(rng.sample(language.unseen, 4))
    inputs = {
        "capitals": (known.title(), 1),
        "unknown": (f"{language.unknown} {known} {language.unknown}", 1),
        1: (known, 1),
        3: (f"{known}! {language.common[0]}. {language.common[1]}", 3),
        5: (known, 5),
    }
    model = language.reference(1)
    return {name: (text, model.get_ngrams(text, size)) for name, (text, size) in inputs.items()}


@pytest.mark.item("get_ngrams")
@pytest.mark.parametrize("case", ["capitals", "unknown"], ids=["capitals", "unknown words"])
def test_words(work, language, texts, case):
    """Words are brought into the vocabulary's form."""
    text, grams = texts[case]
    found = language.untrained(work, 1).get_ngrams(text, 1)
    expect(words_of(found), words_of(grams), "the words, without padding")


@pytest.mark.item("get_ngrams")
@pytest.mark.parametrize("size", [1, 3, 5])
def test_padding(work, language, texts, size):
    """Each sentence is padded for the size asked for."""
    text, grams = texts[size]
    expect(language.untrained(work, size).get_ngrams(text, size), grams)


@pytest.mark.item("get_ngrams")
def test_passage(work, passage):
    """A passage of a novel is split as NLTK splits it."""
    text, vocab, grams = passage
    found = untrained(work, 2, work.write("passage_vocab.txt", vocab)).get_ngrams(text, 2)
    expect(words_of(found), words_of(grams), "the words, without padding")
    expect(starts_of(found), starts_of(grams), "the bigrams that start with <s>")


@pytest.mark.item("get_ngrams")
def test_size(work, language):
    """A bigram model can be asked for longer n-grams."""
    words = language.unseen[:5]
    grams = language.untrained(work, 2).get_ngrams(" ".join(words), 4)
    require_list(grams)
    is_there = any(same(gram, words[:4]) for gram in grams)
    require(is_there, "The first four words should be among the 4-grams.", actual=grams)


@pytest.fixture(scope="module")
def counts(language):
    """A new text, its tables, and the tables of it and the training text together."""
    text = " ".join([language.sentences(1)] * 2)
    model = language.reference(3)
    return text, model.mle(text, {}), model.mle(text, model.mle(language.text, {}))


@pytest.mark.item("mle")
@pytest.mark.parametrize("order", [1, 3])
def test_top_table(work, language, counts, order):
    """The table of the model's own order has the right entries."""
    text, tables, _ = counts
    name, found = f"{order}gram", counted(language.untrained(work, order), text, {})
    expect_table(found, name, tables[name], with_numbers=False)


@pytest.mark.item("mle")
@pytest.mark.weight(3)
def test_counts(work, language, counts):
    """On drawn text, an entry says how often its n-gram occurred."""
    text, tables, _ = counts
    expect_table(counted(language.untrained(work, 3), text, {}), "3gram", tables["3gram"])


@pytest.mark.item("mle")
def test_contexts(work, language, counts):
    """On drawn text, a context is its tokens joined by spaces."""
    text, tables, _ = counts
    found = counted(language.untrained(work, 3), text, {})
    expect_table(found, "3gram", tables["3gram"], with_numbers=False)
    expect_text_contexts(found, "3gram")


@pytest.mark.item("mle")
@pytest.mark.weight(2)
def test_orders(work, language, counts):
    """There is a table for each order up to ngram_size, and no other."""
    text, tables, _ = counts
    found = counted(language.untrained(work, 2), text, {})
    expect(set(found), {"1gram", "2gram"}, "the names of the tables")
    expect_table(found, "1gram", tables["1gram"], with_numbers=False)


@pytest.mark.item("mle")
@pytest.mark.weight(2)
def test_every_order(work, language, counts):
    """On drawn text too, the tables are right."""
    text, tables, _ = counts
    expect(counted(language.untrained(work, 2), text, {}), up_to(2, tables))


@pytest.mark.item("mle")
@pytest.mark.weight(2)
def test_adds_to_earlier_counts(work, language, counts):
    """A second text adds to the counts of the first."""
    text, _, both = counts
    tables = counted(language.untrained(work, 3), text, up_to(3, language.counts))
    expect_table(tables, "3gram", both["3gram"])
