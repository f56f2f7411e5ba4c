"""The two feature files. The rules themselves are in feature_rules.py."""

import pytest

from .feature_rules import RULES, apply, messy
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
MESSY = messy(WORDS.split(), "ice", "service")


@pytest.mark.item("preprocessing")
@pytest.mark.parametrize("rule", RULES, ids=list(RULES))
def test_features(work, rule):
    """The feature files follow the rule."""
    apply(rule, work, PLAIN, MESSY)
