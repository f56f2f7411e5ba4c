import numpy as np
import pytest

from autograder.harness import Remote, require, same

from .helpers import mapping, plain, require_keeps_words, token, vector
from .rules import (
    expect_idf,
    expect_idf_words,
    expect_vector,
    require_counts,
    require_texts_counted,
    require_whole,
)
from .steps import require_content, require_steps

WORDS = ["یخچال", "مبل", "دوربین", "کفش", "پراید", "فرش"]


@pytest.mark.item("dataset")
@pytest.mark.weight(2)
def test_train(notebook, data):
    """train and train_len cover the whole training file."""
    require_whole(notebook, "train", len(data.train))


@pytest.mark.item("dataset")
def test_valid(notebook, data):
    """valid and valid_len cover the whole validation file."""
    require_whole(notebook, "valid", len(data.valid))


@pytest.mark.item("dataset")
def test_preview(notebook, data):
    """preview is ten rows of train."""
    preview = notebook.preview
    has_titles = isinstance(preview, Remote) and hasattr(preview, "columns")
    require(has_titles and hasattr(preview, "title"), "preview should be a data frame of ads.")
    require(len(preview) == 10, "preview should have ten rows.", actual=len(preview))
    titles = {title for title in plain(preview["title"]) if isinstance(title, str)}
    require(titles <= set(data.train["title"]), "preview should show training ads.")


@pytest.mark.item("dataset")
def test_category_counts(notebook, data):
    """category_counts counts the training ads."""
    require_counts(notebook, data)


@pytest.mark.item("preprocessing")
@pytest.mark.parametrize("steps", [2, 3, 4])
def test_steps(notebook, steps):
    """Enough steps of the handout's table are taken."""
    require_steps(notebook, WORDS, steps)


@pytest.mark.item("preprocessing")
@pytest.mark.weight(2)
def test_content(notebook):
    """Fridge, sofa, camera, shoe, Pride (a car) and carpet survive the cleaning."""
    require_content(notebook, WORDS)


@pytest.mark.item("tf_idf")
@pytest.mark.weight(2)
def test_idf_formula(notebook):
    """The idf is ln((1 + n) / (1 + df)) + 1."""
    expect_idf(notebook, ["مبل میز", "مبل فرش", "مبل میز کمد"])


@pytest.mark.item("tf_idf")
def test_document_frequency(notebook):
    """A text counts once towards df, however often it has the word."""
    require_texts_counted(notebook, ["مبل مبل میز", "میز فرش", "میز"])


@pytest.mark.item("tf_idf")
@pytest.mark.weight(2)
def test_idf_preprocesses(notebook):
    """fit_idf works on the tokens that your preprocessing gives."""
    expect_idf_words(notebook, ["مبل و ميز!", "فرش 12 Sony"])


@pytest.mark.item("tf_idf")
@pytest.mark.weight(2)
def test_raw_counts(notebook):
    """An entry is the raw count times the idf."""
    expect_vector(notebook, "مبل میز مبل", {"فرش": 3.0, "مبل": 1.5, "میز": 2.0})


@pytest.mark.item("tf_idf")
def test_order(notebook):
    """Entries follow sorted(idf), whatever the dictionary's own order."""
    expect_vector(notebook, "فرش", {"فرش": 3.0, "مبل": 1.5, "میز": 2.0}, in_order=False)


@pytest.mark.item("tf_idf")
def test_unknown_words(notebook):
    """tf_idf preprocesses its text, and ignores words that have no idf."""
    expect_vector(notebook, "یخچال ميز مبل !", {"مبل": 1.5, "میز": 2.0})


@pytest.mark.item("tf_idf")
def test_default_idf(notebook, data):
    """Without a second argument, tf_idf uses the notebook's idf."""
    idf = mapping(notebook.idf, "idf")
    text = " ".join(data.valid[["title", "desc"]].head(20).dropna().to_numpy().ravel())
    default = vector(notebook.tf_idf(text), len(idf))
    given = vector(notebook.tf_idf(text, idf), len(idf))
    require(given.any() and same(default, given), "tf_idf(text) differs from tf_idf(text, idf).")


@pytest.mark.item("tf_idf")
@pytest.mark.weight(2)
def test_idf_of_training_ads(notebook, data):
    """idf is fitted on one text for each training ad, and on nothing else."""
    require_keeps_words(notebook)
    values = list(mapping(notebook.idf, "idf").values())
    is_numeric = values and all(isinstance(value, int | float) for value in values)
    require(is_numeric, "idf should map words to numbers.")
    # The formula, solved for df. With any other n, it does not give whole numbers.
    df = (1 + len(data.train)) / np.exp(np.array(values) - 1) - 1
    if df.min() > 0.5 and np.allclose(df, df.round(), rtol=1e-5):
        return
    # Another check tests the formula. With any formula, a word of only one ad has the highest idf.
    own = mapping(notebook.fit_idf(["مبل"] + ["فرش"] * (len(data.train) - 1)), "fit_idf's result")
    message = "These are not the values that the formula gives for n = the number of training ads."
    fits = len(set(values)) > 2 and same(max(values), own.get(token(notebook, "مبل")))
    require(fits, message)
