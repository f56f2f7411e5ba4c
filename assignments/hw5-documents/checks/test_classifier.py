import numpy as np
import pytest

from autograder.harness import expect

from . import helpers
from .helpers import case, entry, held_out, listed, stand_ins, trained
from .test_text import ENGLISH, FRENCH, SPANISH

# Two hundred documents in English. Half exist in French too, and a quarter in Spanish.
GROUPS = [f"d{n}" for step in (1, 2, 4) for n in range(0, 200, step)]
CATEGORIES = ["Wikipedia", "APR", "PAN11", "Conference_papers"]


@pytest.mark.item("split")
@pytest.mark.weight(3)
def test_groups_stay_together(work):
    """No group is on both sides."""
    helpers.require_whole_groups(work, GROUPS)


@pytest.mark.item("split")
@pytest.mark.weight(2)
def test_default_share(work):
    """A tenth is held out by default."""
    helpers.require_share(work, GROUPS, 0.1)


@pytest.mark.item("split")
def test_another_share(work):
    """test_size sets the share."""
    helpers.require_share(work, GROUPS, 0.4, test_size=0.4)


@pytest.mark.item("split")
@pytest.mark.weight(2)
def test_same_seed(work):
    """The same seed gives the same split."""
    helpers.require_repeatable(work, GROUPS, 0)


@pytest.mark.item("split")
@pytest.mark.weight(4)
def test_another_seed(work):
    """Another seed holds out other groups."""
    helpers.require_seed_matters(work, GROUPS, 1)


@pytest.mark.item("split")
def test_few_groups(work):
    """One group is held out even if a tenth of them is less than one."""
    held = held_out(work, ["a", "a", "b", "b", "c", "c"])
    expect(len({index // 2 for index in held}), 1, "the number of groups held out")
    expect(len(held), 2, "the number of documents held out")


@pytest.mark.item("train_classifier")
@pytest.mark.weight(2)
def test_predicts_labels(work):
    """The model gives new rows their labels."""
    model, centres = trained(work, CATEGORIES)
    expect(listed(model.predict(centres), "labels"), CATEGORIES)


@pytest.mark.item("train_classifier")
def test_two_models(work):
    """Any labels work, and training a second model does not change the first."""
    first, centres = trained(work, ["bird", "cat", "dog"])
    trained(work, ["x", "y", "z"])
    expect(listed(first.predict(centres), "labels"), ["bird", "cat", "dog"])


@pytest.mark.item("train_classifier")
@pytest.mark.weight(5)
def test_softmax(work):
    """The model is XGBoost with softmax."""
    helpers.require_softmax(work, trained(work, CATEGORIES[:3])[0])


@pytest.mark.item("train_classifier")
def test_pickle(work):
    """The model can be saved with pickle."""
    helpers.require_survives_pickle(work, *trained(work, CATEGORIES[:3]))


@pytest.mark.item("report")
@pytest.mark.parametrize(
    ("score", "values"),
    [
        case("precision", "precision", [1, 1 / 2]),
        case("recall", "recall", [2 / 3, 1]),
        case("f1-score", "f1-score", [4 / 5, 2 / 3], weight=2),
        case("support", "support", [3, 1]),
    ],
)
def test_class_rows(work, score, values):
    """Each class has its own scores."""
    report = work.module("documents").report(list("aaab"), list("aabb"))
    expect([entry(report, name, score) for name in "ab"], values, f"the {score} of a and b")


@pytest.mark.item("report")
def test_accuracy(work):
    """Accuracy is the share of right predictions."""
    expect(entry(work.module("documents").report(list("aaab"), list("aabb")), "accuracy"), 0.75)


@pytest.mark.item("report")
@pytest.mark.parametrize(
    ("name", "values"),
    [("macro avg", [3 / 4, 5 / 6, 11 / 15, 4]), ("weighted avg", [7 / 8, 3 / 4, 23 / 30, 4])],
    ids=["macro", "weighted"],
)
def test_averages(work, name, values):
    """An average row holds the means of the classes' scores, and the total support."""
    report = work.module("documents").report(list("aaab"), list("aabb"))
    helpers.expect_average(report, name, dict(zip(helpers.SCORES, values, strict=True)), ["a", "b"])


@pytest.mark.item("report")
@pytest.mark.parametrize(
    ("actual", "predicted", "support"), [("ab", "aa", 1), ("aa", "ab", 0)], ids=["missed", "absent"]
)
def test_zero_over_zero(work, actual, predicted, support):
    """A class that is in only one of the lists has a row, in which 0 / 0 is 0."""
    report = work.module("documents").report(list(actual), list(predicted))
    helpers.expect_zeros(report, "b", support)


FOOD, TRAVEL, NOISE = np.eye(3)
ALIGNED = {"bread": FOOD, "pain": FOOD, "pan": FOOD, "train": TRAVEL, "tren": TRAVEL}
JOURNEY = "Ma sœur marche chaque matin jusqu'à la gare et lit son journal dans le train."


def classified(work, texts, vectors):
    model = stand_ins(work).LargestColumn(["food", "travel", "noise"])
    return listed(work.module("documents").classify(texts, model, vectors), "labels")


@pytest.mark.item("unseen_language")
def test_markup_is_no_evidence(work):
    """Texts are cleaned first."""
    texts = [f"<span>{ENGLISH}</span>", JOURNEY]
    expect(classified(work, texts, ALIGNED | {"span": 9 * NOISE}), ["food", "travel"])


@pytest.mark.item("unseen_language")
def test_own_stop_words(work):
    """Each text loses the stop words of its own language."""
    vectors = ALIGNED | dict.fromkeys(["the", "le", "el"], 9 * NOISE)
    expect(classified(work, [ENGLISH, JOURNEY, SPANISH], vectors), ["food", "travel", "food"])


@pytest.mark.item("unseen_language")
def test_french_after_english(work):
    """A model trained near the vectors of English words labels French texts."""
    model, centres = trained(work, ["food", "sport", "travel"])
    vectors = {"bread": centres[0], "pain": centres[0], "train": centres[2]}
    labels = work.module("documents").classify([JOURNEY, FRENCH], model, vectors)
    expect(listed(labels, "labels"), ["travel", "food"])
