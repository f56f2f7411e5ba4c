"""The public checks of tuning.py again, on drawn words, with the reference's perplexities."""

from functools import cache

import pytest

from . import test_tuning as public
from .drawn import WORDS
from .tuning_runs import Search, corpus

pytestmark = public.pytestmark


@pytest.fixture(scope="module")
def novels(seeded, reference, scratch):
    """Files for tuning.py, and a function that gives the right perplexities on them.

    Here little smoothing is best, unlike in the public checks. So a hard-coded winner fails.
    """
    rng = seeded("tuning")
    files = corpus(rng.sample(WORDS, rng.randint(40, len(WORDS))), familiar="eval")
    for name, text in files.items():
        (scratch / name).parent.mkdir(exist_ok=True)
        (scratch / name).write_text(text)
    model = reference("ngram").NGram(3, str(scratch / "vocab.txt"))
    model.train(scratch / "train_data")
    # Each student's grid is scored on the same two texts.
    model.get_ngrams = cache(model.get_ngrams)
    texts = {split: files[f"{split}_data/{split}.txt"] for split in ("eval", "test")}
    return files, lambda split, params: model.perplexity(texts[split], params)


@pytest.fixture
def search(work, novels):
    return Search(work, *novels)


test_drawn_three_settings = public.test_three_settings
test_drawn_eval_numbers = public.test_eval_numbers
test_drawn_choice_is_blind = public.test_choice_is_blind
test_drawn_winner = public.test_winner
test_drawn_winners_are_named = public.test_winners_are_named
test_drawn_test_number = public.test_test_number
