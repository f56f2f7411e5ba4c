"""The classifier, on other designs than the public ones, with drawn words and labels."""

import pytest

from . import test_classifier as public
from .drawn import classifier_cases

CHECKED = {
    "training accuracy": ("basic", "train"),
    "test accuracy": ("basic", "test"),
    "absent words": ("absent", "test"),
    "prior": ("prior", "test"),
    "smoothing": ("smoothing", "test"),
    "log space": ("long", "test"),
    "close calls": ("mixed", "test"),
}


@pytest.fixture(scope="module")
def cases(seeded):
    return classifier_cases(seeded("classifier"))


@pytest.mark.item("classifier")
@pytest.mark.parametrize(("name", "split"), CHECKED.values(), ids=list(CHECKED))
def test_drawn_accuracy(work, cases, name, split):
    """On other sentences, the accuracy is that of Bernoulli naive Bayes."""
    public.check(work, cases[name], split)
