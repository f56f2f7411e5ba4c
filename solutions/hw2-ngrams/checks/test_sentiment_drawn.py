"""The public checks of classification.py again, on drawn words and other numbers of reviews."""

import pytest

from . import test_sentiment as public
from .drawn import WORDS
from .sentiment_runs import reviews

pytestmark = public.pytestmark
classifier = public.classifier


@pytest.fixture(scope="module")
def films(seeded):
    rng = seeded("sentiment")
    words = rng.sample(WORDS, 6)
    # Each pair is `right` and `wrong` for `reviews`.
    # In each of these, a class's precision, recall and F-1 all differ.
    plain = rng.choice([((5, 1), (1, 3)), ((1, 4), (2, 1)), ((2, 5), (3, 1)), ((1, 1), (4, 2))])
    shapes = {
        "plain": plain,
        "vocabulary": ((2, 3), (1, 0)),
        "unigrams": ((0, 0), (1, 0)),
        "priors": ((1, 3), (0, 1)),
        "repeats": ((1, 2), (1, 0)),
        "unseen": ((0, 1), (1, 1)),
        "long": ((0, 0), (2, 1)),
    }
    made = {rule: reviews(rule, words[:3], words[3:], *shape) for rule, shape in shapes.items()}
    return made | {"opposite": made["plain"].opposite()}


test_drawn_accuracy = public.test_accuracy
test_drawn_metric = public.test_metric
test_drawn_vocabulary = public.test_vocabulary
test_drawn_unigrams = public.test_unigrams
test_drawn_priors = public.test_priors
test_drawn_prior_counts_once = public.test_prior_counts_once
test_drawn_repeats = public.test_repeats
test_drawn_smoothing = public.test_smoothing
test_drawn_long_reviews = public.test_long_reviews
test_drawn_whole_model = public.test_whole_model
