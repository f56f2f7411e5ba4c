"""tuning.py, run on a few sentences. Your own NGram class recomputes the numbers that it prints."""

import pytest

from autograder.harness import require

from .tuning_runs import Search, corpus

WORDS = """
    old owls watch every barn young foxes chase quick hares grey wolves cross frozen lakes
    small mice steal ripe grain wild geese leave cold shores tired horses pull heavy carts
    moss fern
""".split()  # noqa: SIM905
FILES = corpus(WORDS, familiar="test")

pytestmark = pytest.mark.item("tuning")
both_kinds = pytest.mark.parametrize("kind", ["k", "lambdas"], ids=["add-k", "interpolation"])


@pytest.fixture
def search(work, kind):
    models = []

    def perplexity(split, params):
        if not models:
            models.append(work.module("ngram", FILES).NGram(3, "vocab.txt"))
            models[0].train("train_data")
        value = models[0].test(f"{split}_data/{split}.txt", "ppl", params)
        require(isinstance(value, int | float), "perplexity should return a number.", actual=value)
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
