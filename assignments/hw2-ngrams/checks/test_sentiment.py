"""classification.py, run on a few reviews. sentiment_runs.py shows how they are made."""

import pytest

from .sentiment_runs import METRICS, Classifier, reviews

WORDS = ["great", "funny", "moving"], ["awful", "dull", "clumsy"]

pytestmark = pytest.mark.item("sentiment")


@pytest.fixture(scope="module")
def films():
    plain = reviews("plain", *WORDS, right=(4, 1), wrong=(1, 2))
    return {
        "plain": plain,
        "opposite": plain.opposite(),
        "vocabulary": reviews("vocabulary", *WORDS, right=(2, 2), wrong=(1, 0)),
        "unigrams": reviews("unigrams", *WORDS, right=(0, 0), wrong=(0, 1)),
        "priors": reviews("priors", *WORDS, right=(1, 2), wrong=(0, 2)),
        "repeats": reviews("repeats", *WORDS, right=(0, 1), wrong=(0, 1)),
        "unseen": reviews("unseen", *WORDS, right=(1, 0), wrong=(1, 0)),
        "long": reviews("long", *WORDS, right=(0, 1), wrong=(1, 0)),
    }


@pytest.fixture
def classifier(work, films):
    return Classifier(work, films)


@pytest.mark.weight(10)
def test_accuracy(classifier):
    """Accuracy is the share of test reviews that are classified correctly."""
    classifier.expect_accuracy()


@pytest.mark.weight(8)
@pytest.mark.parametrize("metric", METRICS, ids=METRICS)
def test_metric(classifier, metric):
    """The metric is given for each class."""
    classifier.expect_metric(metric)


@pytest.mark.weight(15)
def test_vocabulary(classifier):
    """The models' vocabulary is imdb.vocab."""
    classifier.expect_rule("vocabulary", "Words that only imdb.vocab has do not count.")


@pytest.mark.weight(2)
def test_unigrams(classifier):
    """The models are unigram models."""
    classifier.expect_rule("unigrams", "The order of the words changes the predicted class.")


@pytest.mark.weight(6)
def test_priors(classifier):
    """A class's prior is its share of the training reviews."""
    message = "Where the words say little, the larger training class should win."
    classifier.expect_rule("priors", message, excused=(0, 2))


@pytest.mark.weight(7)
def test_prior_counts_once(classifier):
    """The log prior is added once to the sum over the words."""
    message = "Where the words are clear, they should outweigh the prior."
    classifier.expect_rule("priors", message, excused=(1, 0))


@pytest.mark.weight(7)
def test_repeats(classifier):
    """A repeated word counts each time, in training and in testing."""
    classifier.expect_rule("repeats", "Reviews with a repeated word get the wrong class.")


@pytest.mark.weight(7)
def test_smoothing(classifier):
    """One word that a class has never seen does not make that class impossible."""
    classifier.expect_rule("unseen", "One unseen word outweighs all the others.")


@pytest.mark.weight(7)
def test_long_reviews(classifier):
    """A long review's probability does not underflow to 0."""
    classifier.expect_rule("long", "Long reviews get the wrong class.")


@pytest.mark.weight(15)
def test_whole_model(classifier):
    """Taken together, the model is naive Bayes."""
    classifier.expect_whole_model()
