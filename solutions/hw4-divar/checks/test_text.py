import pytest

from autograder.harness import require, same

from .drawn import PLANTED, TRAIN_WORD, VALID_WORD, WORDS
from .helpers import mapping, token
from .rules import (
    expect_idf,
    expect_idf_words,
    expect_vector,
    require_counts,
    require_texts_counted,
    require_whole,
)
from .steps import require_content, require_steps


@pytest.fixture
def rng(seeded):
    return seeded("text")


@pytest.fixture
def weights(rng):
    return {word: round(rng.uniform(1, 8), 3) for word in rng.sample(WORDS, 9)}


@pytest.mark.item("dataset")
@pytest.mark.weight(2)
def test_training_file(notebook, data):
    """The training file is read in full."""
    require_whole(notebook, "train", rows=len(data.train))


@pytest.mark.item("dataset")
def test_validation_file(notebook, data):
    """The validation file is read in full."""
    require_whole(notebook, "valid", rows=len(data.valid))


@pytest.mark.item("dataset")
def test_counts_of_the_slice(notebook, data):
    """The categories are counted from the file."""
    require_counts(notebook, data)


@pytest.mark.item("preprocessing")
@pytest.mark.parametrize("steps", [1, 2, 3, 4])
def test_steps(notebook, rng, steps):
    """The steps are taken among other words too."""
    require_steps(notebook, rng.sample(WORDS, 6), steps)


@pytest.mark.item("preprocessing")
@pytest.mark.weight(2)
def test_content(notebook, rng):
    """Other content words survive."""
    require_content(notebook, rng.sample(WORDS, len(WORDS)))


@pytest.mark.item("tf_idf")
@pytest.mark.weight(2)
def test_idf_formula(notebook, rng):
    """The idf of more texts, some of which are equal."""
    drawn = [" ".join(rng.sample(WORDS, rng.randint(1, 6))) for _ in range(13)]
    expect_idf(notebook, drawn + drawn[:3])


@pytest.mark.item("tf_idf")
def test_document_frequency(notebook, rng):
    """Repeats within a text do not count."""
    rare, *others = rng.sample(WORDS, 6)
    drawn = [" ".join(rng.choices(others, k=6)) for _ in range(4)]
    require_texts_counted(notebook, [f"{rare} {rare}", *drawn, *drawn])


@pytest.mark.item("tf_idf")
@pytest.mark.weight(2)
def test_words_of_the_idf(notebook, rng):
    """Texts are preprocessed before their words are counted."""
    a, b, c = rng.sample(WORDS, 3)
    expect_idf_words(notebook, [f"{a}، از {b}!", f"LG ۲۵۰ 250 {c} ميز 😍 لباسها"])


@pytest.mark.item("tf_idf")
@pytest.mark.weight(2)
def test_raw_counts(notebook, rng, weights):
    """Raw counts in a longer text."""
    expect_vector(notebook, " ".join(rng.choices(list(weights), k=20)), weights)


@pytest.mark.item("tf_idf")
def test_order(notebook, weights):
    """Entries follow sorted(idf)."""
    expect_vector(notebook, min(weights), weights, in_order=False)


@pytest.mark.item("tf_idf")
def test_unknown_words(notebook, weights):
    """The text is preprocessed, and words without an idf are ignored."""
    others = [word for word in WORDS if word != min(weights)]  # repeats have a check of their own
    expect_vector(notebook, "، ".join(others) + " " + min(weights), weights)


@pytest.mark.item("tf_idf")
def test_no_validation_words(notebook):
    """idf has the words of the training ads, and none that only validation ads have."""
    known = mapping(notebook.idf, "idf")
    require(token(notebook, TRAIN_WORD) in known, "A word of the training ads has no idf.")
    require(token(notebook, VALID_WORD) not in known, "A word of the validation ads has an idf.")


@pytest.mark.item("tf_idf")
def test_idf_of_the_slice(notebook, data):
    """idf is what fit_idf gives for one text per training ad."""
    word = token(notebook, TRAIN_WORD)
    texts = [f"{TRAIN_WORD} {TRAIN_WORD}"] * PLANTED + [WORDS[0]] * (len(data.train) - PLANTED)
    own = mapping(notebook.fit_idf(texts), "The result of fit_idf")
    fits = word in own and same(mapping(notebook.idf, "idf").get(word), own[word])
    require(fits, "idf does not follow from the training ads.")
