"""The rules of the feature files, on drawn sentences."""

import pytest

from .drawn import NESTED, WORDS, plain_corpus
from .feature_rules import WEIGHTED, WHOLE_WEIGHT, apply, expect_usable, messy

pytestmark = pytest.mark.item("preprocessing")


@pytest.fixture(scope="module")
def corpora(seeded):
    rng = seeded("preprocessing")
    return {"plain": plain_corpus(rng), "messy": messy(rng.sample(WORDS, 12), *rng.choice(NESTED))}


@pytest.mark.parametrize("rule", WEIGHTED)
def test_drawn_features(work, corpora, rule):
    """On other sentences, the feature files follow the rule."""
    apply(rule, work, corpora)


@pytest.mark.weight(WHOLE_WEIGHT)
def test_drawn_whole_table(work, corpora):
    """On other sentences, the rows can be used to train and test a classifier."""
    expect_usable(work, corpora)
