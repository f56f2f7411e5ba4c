"""classification.py, run on a few reviews. sentiment_runs.py shows how they are made."""

import pytest

from .sentiment_runs import METRICS, Report, reviews

WORDS = ["great", "funny", "moving"], ["awful", "dull", "clumsy"]
PLAIN = reviews("plain", *WORDS, right=(3, 1), wrong=(1, 2))
PRIORS = reviews("priors", *WORDS, right=(0, 3), wrong=(0, 2))
REPEATS = reviews("repeats", *WORDS, right=(0, 1), wrong=(0, 1))
UNSEEN = reviews("unseen", *WORDS, right=(1, 0), wrong=(1, 0))
LONG = reviews("long", *WORDS, right=(0, 1), wrong=(1, 0))

pytestmark = pytest.mark.item("sentiment")


def test_accuracy(work):
    """Accuracy is the share of test reviews that are classified rightly."""
    Report(work, PLAIN).expect(["Accuracy"])


@pytest.mark.parametrize("metric", METRICS, ids=METRICS)
def test_metric(work, metric):
    """The metric is given for each class."""
    other = Report(work, PRIORS)
    report = Report(work, PLAIN)
    report.expect_metric(metric, is_computed=lambda: report.values != other.values)


def test_priors(work):
    """A class's prior is its share of the training reviews, and counts once for each review."""
    Report(work, PRIORS).expect_predictions()


def test_repeats(work):
    """A repeated word counts each time, in training and in testing."""
    Report(work, REPEATS).expect_predictions()


def test_smoothing(work):
    """One word that a class has never seen does not rule the class out."""
    Report(work, UNSEEN).expect_predictions()


def test_long_reviews(work):
    """A long review's probability does not underflow to 0."""
    Report(work, LONG).expect_predictions()
