from contextlib import suppress

import numpy as np
import pytest

from autograder.harness import expect, require, review

from .drawn import MOST_BY_CHANCE, noise_files
from .helpers import agreement, labels, plain
from .rules import (
    count_pairs,
    expect_metrics,
    fold_scores,
    require_complements,
    require_partition,
    require_unrounded,
)

# This script runs the notebook. It saves fold_scores at each check cell and at the end, because a
# later cell may reuse the name.
RUN_AGAIN = """
import os, sys, types
import numpy

NOTES = os.path.abspath("fold_scores.txt")

def note_the_scores(*names):
    try:
        line = " ".join(map(str, numpy.ravel(list(sys.modules["divar"].fold_scores))))
    except Exception:
        return
    with open(NOTES, "a") as notes:
        print(line, file=notes)

sys.modules["autograder.harness.live"] = types.SimpleNamespace(check=note_the_scores)
import divar
note_the_scores()
"""


@pytest.fixture
def rng(seeded):
    return seeded("scores")


@pytest.fixture
def matrix(rng):
    """Classes of very different sizes, so that macro and weighted means differ."""
    return [[rng.randint(1, 9) * size for _ in range(5)] for size in (1, 2, 5, 11, 30)]


@pytest.mark.item("evaluation")
def test_confusion_matrix(notebook, data, rng):
    """The confusion matrix of six classes."""
    actual = rng.choices(data.categories, k=90)
    predicted = rng.choices(data.categories, k=90)
    given = actual, predicted, data.categories
    expect(plain(notebook.confusion_matrix(*given)), count_pairs(*given))


@pytest.mark.item("evaluation")
def test_order_of_labels(notebook, rng):
    """Rows and columns follow `labels`."""
    actual = rng.choices("abcd", k=30)
    given = actual, actual, list("dxbac")
    expect(plain(notebook.confusion_matrix(*given)), count_pairs(*given))


@pytest.mark.item("evaluation")
@pytest.mark.parametrize("metric", ["accuracy", "precision", "recall", "f1_score"])
def test_metric(notebook, matrix, metric):
    """A metric of five unequal classes."""
    expect_metrics(notebook, matrix, metric)


@pytest.mark.item("evaluation")
def test_zero_over_zero(notebook, rng):
    """0 / 0 is 0 for a class that never occurs, and a class of one example counts in full."""
    matrix = [[rng.randint(2, 9), 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0], [1, 0, 0, 0]]
    expect_metrics(notebook, matrix, "precision", "recall", "f1_score")


@pytest.mark.item("k_fold")
def test_partition(notebook, rng):
    """Each index is tested once, when k does not divide n."""
    require_partition(notebook, 7 * rng.randint(5, 12) + rng.randint(2, 6), 7)


@pytest.mark.item("k_fold")
def test_complements(notebook, rng):
    """With other sizes too, the folds that are not tested are trained on."""
    require_complements(notebook, 5 * rng.randint(5, 12), 5)


@pytest.fixture(scope="module")
def noise(data, seeded):
    return data.files | noise_files(data.folder, seeded("noise"))


def scores_on(work, files, count):
    """Run the notebook again on these files, and return its fold_scores."""
    run = work.run("again.py", files | {"again.py": RUN_AGAIN}, ["fold_scores.txt"])
    for line in run.files.get("fold_scores.txt", b"").splitlines():
        with suppress(ValueError):
            scores = np.array(line.split(), dtype=float)
            if len(scores) == count and np.isfinite(scores).all():
                return scores
    review("On fewer ads, the notebook sets no fold_scores. See whether it cross-validates.")


def require_cross_validation(work, notebook, data, noise):
    """Require that each fold is scored by a model that has not seen it.

    Such a model cannot predict random labels, so with those its accuracy must fall to chance.
    """
    scores = fold_scores(notebook)
    if scores.mean() < data.train["cat1"].value_counts(normalize=True).max() + 0.15:
        # Scores near guessing are honest only if the student's own model is no better.
        guesses = notebook.predict_category(data.valid[["title", "desc"]])
        guesses = labels(guesses, len(data.valid), "The result of predict_category")
        is_near = scores.mean() > 0.6 * agreement(guesses, data.valid["cat1"])
        require(is_near, "The scores are far below your model's accuracy.", actual=scores)
    by_chance = scores_on(work, noise, len(scores))
    message = (
        "The scores stay high when the ads get random categories. Each must come from a new "
        "model, which has not seen the ads that it is tested on."
    )
    require(by_chance.mean() < min(MOST_BY_CHANCE, scores.mean() - 0.03), message, by_chance)
    require(np.ptp(scores) or np.ptp(by_chance), "Every fold gets the same score.", scores)


@pytest.mark.item("k_fold")
@pytest.mark.weight(3)
def test_refitted(work, notebook, data, noise):
    """fold_scores comes from models that learnt from the other folds, and not from their own."""
    require_cross_validation(work, notebook, data, noise)


@pytest.mark.item("k_fold")
def test_unrounded(work, notebook, data, noise):
    """Those models' accuracies are given in full."""
    require_unrounded(notebook, fold_scores(notebook), ads=len(data.train))
    require_cross_validation(work, notebook, data, noise)
