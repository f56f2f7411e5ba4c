"""byWordMetrics on drawn text."""

import pytest

from autograder.harness import expect

from .helpers import Table

pytestmark = pytest.mark.item("byWordMetrics")


@pytest.fixture(scope="module")
def rows(language):
    a, b, c, _ = language.common
    # The first sentence ends in an unseen context, so under smoothing the next starts with a drop.
    text = f"{a} {b} {c} {language.unknown} {language.unseen[0]}! {a}"
    model, smoothed = language.reference(3), {"k": language.k() / 4}
    grams = model.get_ngrams(text, 3)
    entropies = [model.entropy(gram[:-1], smoothed) for gram in grams]
    return {
        "text": text,
        "params": smoothed,
        "words": [gram[-1] for gram in grams],
        "surprisal": [model.surprisal(gram) for gram in grams],
        "entropy": entropies,
        "reduction": [max(x - y, 0) for x, y in zip([0, *entropies], entropies, strict=False)],
    }


def table(work, language, rows, *params):
    return Table(language.trained(work, 3), len(rows["words"]), rows["text"], *params)


def test_words(work, language, rows):
    """There is a row for each n-gram of each sentence."""
    expect(table(work, language, rows).words, rows["words"], "the first column")


def test_surprisal(work, language, rows):
    """The surprisals are right."""
    table(work, language, rows).expect("surprisal", rows["surprisal"])


def test_entropy(work, language, rows):
    """The entropies are right under smoothing."""
    table(work, language, rows, rows["params"]).expect("entropy", rows["entropy"])


def test_reduction(work, language, rows):
    """The reductions are right across sentences."""
    printed = table(work, language, rows, rows["params"])
    if printed.words == rows["words"]:  # so the table is not a copy of a public one
        printed.expect_reductions(rows["reduction"])
    else:
        printed.expect("reduction", rows["reduction"])


def test_unigram_row(work, language):
    """A unigram model's first row is right."""
    word, reference = language.common[0], language.reference(1)
    printed = Table(language.trained(work, 1), 2, word)
    printed.expect_first_row(reference.surprisal((word,)), reference.entropy(()))
