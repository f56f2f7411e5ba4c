"""results.txt, on a few sentences. designs.py shows how they are made."""

import pytest

from autograder.harness import require

from .accuracy_rules import Case, reported, require_computed
from .designs import Design, long_sentences
from .runs import missing, run_on

WORDS = ["bread", "fish", "pasta", "salad", "wine"]
DESIGNS = {
    "basic": Design("ade be acd c abc", "ade c abe de bd abd abe", "ac bde"),
    "absent": Design("bd bd d bc", "ad ace cde bce abc e acd abe cde", "bd ace", "d", "1"),
    "prior": Design("ce abe ade d", "ab ade bde bc d bde bd", "ace bd", "cd", "0"),
    "smoothing": Design("ad c cde ac", "d be d b e abd bc", "acd be", "abc ad", "00"),
    "mixed": Design("bd be be de", "cde bcd ace cd bcd cd c ce", "be acd", "a ad", "10"),
}
CASES = {name: Case(design.corpus(WORDS, misses=1)) for name, design in DESIGNS.items()}
CASES["basic"] = Case(DESIGNS["basic"].corpus(WORDS, misses=3, size=7))
CASES["long"] = Case(long_sentences("tasty", "stale", misses=1))

pytestmark = pytest.mark.item("classifier")


def check(work, case, split="test"):
    require_computed(work, CASES["basic"], CASES["absent"], CASES["smoothing"])
    case.expect(work, split)


def basic_run(work):
    require_computed(work, CASES["basic"], CASES["absent"], CASES["smoothing"])
    return run_on(work, CASES["basic"].corpus)


def test_results_file(work):
    """The program writes its accuracies to results.txt."""
    if "results.txt" not in (run := basic_run(work)).files:
        missing(run, "results.txt was not written.")


def test_names(work):
    """Each accuracy says which files it is for."""
    require(reported(basic_run(work)).named, "Name the files used beside each accuracy.")


def test_on_training(work):
    """Trained and tested on trainingSet.txt, the accuracy is right."""
    check(work, CASES["basic"], "train")


def test_on_test(work):
    """Trained on trainingSet.txt and tested on testSet.txt, the accuracy is right."""
    check(work, CASES["basic"])


def test_absent_words(work):
    """The words that a sentence lacks count too."""
    check(work, CASES["absent"])


def test_prior(work):
    """The prior is the class's share of the training sentences."""
    check(work, CASES["prior"])


def test_smoothing(work):
    """A likelihood is (count + 1) / (class size + 2)."""
    check(work, CASES["smoothing"])


def test_log_space(work):
    """A very long sentence's score does not underflow."""
    check(work, CASES["long"])


def test_whole_model(work):
    """Close calls, where any departure from the model changes a prediction."""
    check(work, CASES["mixed"])
