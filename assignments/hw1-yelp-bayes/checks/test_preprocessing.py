"""The two feature files. The rules themselves are in feature_rules.py."""

import pytest

from .feature_rules import WEIGHTED, WHOLE_WEIGHT, apply, expect_usable, messy
from .runs import Corpus

PLAIN = Corpus(
    train=[
        ("good food", 1),
        ("slow waiter", 0),
        ("good staff", 1),
        ("bad food", 0),
        ("tasty food good staff", 1),
        ("bad waiter slow food", 0),
    ],
    test=[("bad staff", 0), ("good soup", 1), ("slow food", 0), ("tasty pie", 1)],
)
WORDS = "lovely pasta bread soup salad wow yummy beef pork cheap fresh lunch"
CORPORA = {"plain": PLAIN, "messy": messy(WORDS.split(), "ice", "service")}

pytestmark = pytest.mark.item("preprocessing")


@pytest.mark.parametrize("rule", WEIGHTED)
def test_features(work, rule):
    """The feature files follow the rule."""
    apply(rule, work, CORPORA)


@pytest.mark.weight(WHOLE_WEIGHT)
def test_whole_table(work):
    """Taken together, the rows can be used to train and test a classifier."""
    expect_usable(work, CORPORA)
