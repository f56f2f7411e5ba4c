import pandas as pd
import pytest

from autograder.harness import expect, require

from .drawn import LETTERS
from .helpers import labels, plain
from .rules import count_pairs, expect_metrics, fold_scores, require_complements, require_partition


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
    given = *(rng.choices(data.categories, k=90) for _ in range(2)), data.categories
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


@pytest.mark.item("k_fold")
def test_refitted(notebook, data):
    """fold_scores comes from models that learnt from the other folds, and not from their own."""
    mean = fold_scores(notebook).mean()
    ads = pd.read_csv(data.folder / "trainset.csv")
    recalled = notebook.predict_category(ads[["title", "desc"]])
    right = ads["cat1"] == labels(recalled, len(ads), "The result of predict_category")
    riddles = ads["title"].str.match(f"([{LETTERS}]{{6}} ?){{3}}")
    # A tenth of the ads are riddles. A model that knows most of them by heart loses over 0.05
    # when they are held out. With one that does not, only near perfection is suspect.
    ceiling = right.mean() - 0.02 if right[riddles].mean() > 0.7 else 0.95
    require(mean < ceiling, "The scores are too high for ads that the model has not seen.")
    require(mean > right.mean() / 3, "The scores are far below your model's accuracy.")
