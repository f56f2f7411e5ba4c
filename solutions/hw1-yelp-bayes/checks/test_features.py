"""The rules of the feature files, on drawn sentences."""

import pytest

from . import feature_rules
from .drawn import NESTED, WORDS, plain_corpus


@pytest.fixture(scope="module")
def corpora(seeded):
    rng = seeded("preprocessing")
    return plain_corpus(rng), feature_rules.messy(rng.sample(WORDS, 12), *rng.choice(NESTED))


@pytest.mark.item("preprocessing")
@pytest.mark.parametrize("name", feature_rules.RULES, ids=list(feature_rules.RULES))
def test_drawn_features(work, corpora, name):
    """On other sentences, the feature files follow the rule."""
    feature_rules.apply(name, work, *corpora)
