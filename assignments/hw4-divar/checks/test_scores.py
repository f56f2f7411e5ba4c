import pytest

from autograder.harness import expect, require, same

from .helpers import labels, mapping, numbers, plain
from .rules import (
    allowed_metrics,
    count_pairs,
    expect_metrics,
    fold_scores,
    require_complements,
    require_partition,
    require_unrounded,
)

MATRIX = [[4, 1, 1], [0, 2, 0], [0, 1, 1]]


@pytest.mark.item("evaluation")
def test_rows_are_true_classes(notebook):
    """Rows are true classes, and columns are predictions."""
    matrix = notebook.confusion_matrix(["a", "a", "a", "b"], ["a", "b", "b", "b"], ["a", "b"])
    expect(plain(matrix), [[1, 2], [0, 1]])


@pytest.mark.item("evaluation")
def test_order_of_labels(notebook):
    """Rows and columns follow `labels`, even for a class that never occurs."""
    matrix = notebook.confusion_matrix(["a", "c", "c"], ["a", "c", "c"], ["c", "b", "a"])
    expect(plain(matrix), [[2, 0, 0], [0, 0, 0], [0, 0, 1]])


@pytest.mark.item("evaluation")
@pytest.mark.parametrize("metric", ["accuracy", "precision", "recall", "f1_score"])
def test_metric(notebook, metric):
    """The handout's example."""
    expect_metrics(notebook, MATRIX, metric)


@pytest.mark.item("evaluation")
def test_zero_over_zero(notebook):
    """A class that is never predicted has precision 0, and still counts in the mean."""
    expect_metrics(notebook, [[3, 0], [1, 0]], "precision", "f1_score")


@pytest.mark.item("evaluation")
@pytest.mark.weight(3)
def test_valid_matrix(notebook, data):
    """valid_matrix follows from valid_predictions, with the categories sorted."""
    predicted = labels(notebook.valid_predictions, len(data.valid), "valid_predictions")
    given = list(data.valid["cat1"]), predicted, data.categories
    matrix = numbers(notebook.valid_matrix, "valid_matrix")
    # Also accept the result of a wrong confusion_matrix, which has cost points above.
    follows = same(matrix, count_pairs(*given))
    if not follows and matrix.sum() == len(predicted):
        follows = same(matrix, plain(notebook.confusion_matrix(*given)))
    require(follows, "This is not the confusion matrix of valid_predictions.", actual=matrix)


@pytest.mark.item("evaluation")
def test_valid_metrics(notebook, data):
    """valid_metrics follows from valid_matrix."""
    found = mapping(notebook.valid_metrics, "valid_metrics")
    matrix = numbers(notebook.valid_matrix, "valid_matrix")
    require(matrix.ndim == 2 and len(matrix) == len(matrix.T), "valid_matrix should be square.")
    # Also accept a matrix of the training ads, which has cost points in the check above.
    counts_ads = matrix.sum() in (len(data.valid), len(data.train))
    require(counts_ads, "valid_matrix does not count the ads.", actual=matrix)
    follows = all(
        any(same(found.get(name), value, abs=1e-4) for value in values)
        for name, values in allowed_metrics(matrix).items()
    )
    if not follows:
        # A wrong `metrics` has cost points above. Accept its result, unless that is a constant.
        other = mapping(notebook.metrics(matrix + 1), "The result of metrics")
        own = mapping(notebook.metrics(matrix), "The result of metrics")
        follows = same(found, own) and not same(own, other)
    require(follows, "These are not the metrics of valid_matrix.", actual=found)


@pytest.mark.item("k_fold")
def test_partition(notebook):
    """11 examples in 3 folds: each is tested once, in folds of 4, 4 and 3."""
    require_partition(notebook, 11, 3)


@pytest.mark.item("k_fold")
def test_complements(notebook):
    """Each pair trains on the other folds."""
    require_complements(notebook, 12, 4)


@pytest.mark.item("k_fold")
@pytest.mark.weight(0)  # anyone can type such numbers; grading tests where they come from
def test_fold_scores(notebook, data):
    """fold_scores has an unrounded accuracy for each fold of the training ads."""
    require_unrounded(notebook, fold_scores(notebook), len(data.train))
