"""tuning.py, run on a few sentences. Your own NGram class recomputes the numbers that it prints."""

import pytest

from autograder.harness import require

from .helpers import counted, untrained
from .tuning_runs import Search, corpus

WORDS = """
    old owls watch every barn young foxes chase quick hares grey wolves cross frozen lakes
    small mice steal ripe grain wild geese leave cold shores tired horses pull heavy carts
    moss fern
""".split()  # noqa: SIM905
FILES = corpus(WORDS, familiar="test")

pytestmark = pytest.mark.item("tuning")
both_kinds = pytest.mark.parametrize("kind", ["k", "lambdas"], ids=["add-k", "interpolation"])


def text(split):
    return FILES[f"{split}_data/{split}.txt"].replace("\n", " ")


@pytest.fixture
def search(work, kind):
    models = []

    def perplexity(split, params):
        if not models:
            models.append(untrained(work, 3, work.write("small_vocab.txt", FILES["vocab.txt"])))
            models[0].ngrams = counted(models[0], text("train"), {})
        value = models[0].perplexity(text(split), params)
        require(isinstance(value, int | float), "perplexity should return a number.", actual=value)
        work.run("tuning.py", FILES)  # no new run: it makes a failure name the script
        return value

    return Search(work, FILES, kind, perplexity)


@both_kinds
def test_three_settings(search):
    """At least three settings are tried on eval_data."""
    search.expect_three()


@both_kinds
def test_eval_numbers(search):
    """The eval lines come from a trigram model trained on train_data alone."""
    search.expect_numbers("eval")


@both_kinds
def test_winner(search):
    """The test line names the setting that did best on eval_data."""
    search.expect_winner()


@both_kinds
def test_test_number(search):
    """The test line gives that model's perplexity on test_data."""
    search.expect_numbers("test")
