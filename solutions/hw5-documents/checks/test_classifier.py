import numpy as np
import pytest

from autograder.harness import expect

from . import helpers
from .drawn import prose, themes, words
from .helpers import case


@pytest.fixture(scope="module")
def groups(seeded):
    rng = seeded("groups")
    members = [name for name in words(rng, 200) for _ in range(rng.randint(1, 3))]
    return rng.sample(members, len(members))


@pytest.mark.item("split")
@pytest.mark.weight(3)
def test_no_leak(work, groups):
    """The members of a group stay together, even if they are not neighbours in the list."""
    helpers.require_whole_groups(work, groups)


@pytest.mark.item("split")
@pytest.mark.parametrize(
    "options", [case("default", {}, weight=2), case("quarter", {"test_size": 0.25})]
)
def test_size_of_hold_out(work, groups, options):
    """The share held out is near test_size."""
    helpers.require_share(work, groups, options.get("test_size", 0.1), **options)


@pytest.mark.item("split")
@pytest.mark.weight(2)
def test_repeatable(work, groups):
    """A seed fixes the split."""
    helpers.require_repeatable(work, groups, 17)


@pytest.mark.item("split")
@pytest.mark.weight(4)
def test_random(work, groups):
    """The groups that are held out depend on the seed."""
    helpers.require_seed_matters(work, groups, 40)


@pytest.mark.item("split")
def test_never_empty(work, seeded):
    """A tiny share still holds out one group."""
    members = words(seeded("tiny"), 4) * 3
    chosen = [members[i] for i in helpers.held_out(work, members, test_size=0.05)]
    expect(chosen, chosen[:1] * 3, "the groups of the documents held out")


@pytest.mark.item("train_classifier")
@pytest.mark.weight(2)
def test_learns(work, seeded):
    """Labels that first appear out of alphabetical order are learnt."""
    classes = sorted(words(seeded("learns"), 5), reverse=True)
    fitted, centres = helpers.trained(work, classes, 1)
    expect(helpers.listed(fitted.predict(centres[::-1].copy()), "labels"), classes[::-1])


@pytest.mark.item("train_classifier")
def test_independent(work, seeded):
    """A model keeps its labels when another is trained."""
    earlier, later = map(sorted, themes(seeded("independent"), 2, 3))
    fitted, centres = helpers.trained(work, earlier, 2)
    helpers.trained(work, later, 3)
    expect(helpers.listed(fitted.predict(centres), "labels"), earlier)


@pytest.mark.item("train_classifier")
@pytest.mark.weight(5)
def test_objective(work, seeded):
    """XGBoost is trained with a softmax objective."""
    fitted, _ = helpers.trained(work, words(seeded("objective"), 3))
    helpers.require_softmax(work, fitted)


@pytest.mark.item("train_classifier")
def test_saving(work, seeded):
    """A saved model predicts as before."""
    fitted, centres = helpers.trained(work, words(seeded("saving"), 3))
    helpers.require_survives_pickle(work, fitted, centres)


@pytest.fixture(scope="module")
def outcomes(seeded):
    """Uneven classes, of which the first is predicted too seldom and the last too often."""
    rng = seeded("outcomes")
    a, b, c = words(rng, 3)
    counts = {(a, a): 11, (a, b): 3, (a, c): 6, (b, b): 5, (b, c): 3, (c, c): 2, (c, a): 1}
    pairs = [pair for pair, count in counts.items() for _ in range(count + rng.randint(0, 1))]
    rng.shuffle(pairs)
    return [truth for truth, _ in pairs], [guess for _, guess in pairs]


@pytest.mark.item("report")
@pytest.mark.parametrize(
    "column", [case(s, s, weight=2 if s == "f1-score" else 1) for s in helpers.SCORES]
)
def test_columns(work, reference, outcomes, column):
    """Three uneven classes get their scores."""
    answer = work.module("documents").report(*outcomes)
    right = reference("documents").report(*outcomes)
    for label in sorted(set(outcomes[0])):
        expect(helpers.entry(answer, label, column), right[label][column], column)


@pytest.mark.item("report")
@pytest.mark.parametrize("key", ["accuracy", "macro avg", "weighted avg"])
def test_summaries(work, reference, outcomes, key):
    """The summaries of three uneven classes are right."""
    answer = work.module("documents").report(*outcomes)
    right = reference("documents").report(*outcomes)[key]
    if key == "accuracy":
        expect(helpers.entry(answer, key), right, key)
    else:
        helpers.expect_average(answer, key, right, sorted(set(outcomes[0])))


@pytest.mark.item("report")
@pytest.mark.parametrize("side", [0, 1], ids=["missed", "absent"])
def test_one_sided_class(work, outcomes, side):
    """A class in one list alone scores zeros."""
    lists = [labels + labels[:2] for labels in outcomes]
    lists[side][-2:] = ["rare", "rare"]  # side 0 has the true labels, and side 1 the predictions
    support = 2 if side == 0 else 0
    helpers.expect_zeros(work.module("documents").report(*lists), "rare", support)


@pytest.mark.item("unseen_language")
@pytest.mark.parametrize("noise", [["small", "href"], ["the", "le", "el"]], ids=["markup", "stops"])
def test_pipeline(work, seeded, noise):
    """Markup and each language's stop words do not reach the model."""
    rng, axes = seeded("pipeline"), np.eye(4)
    keys = words(rng, 3)
    lookup = dict(zip(keys, axes, strict=False)) | dict.fromkeys(noise, 20 * axes[3])
    pairs = zip(["fr", "es", "en"], keys, strict=True)
    raw = [f"{prose(rng, code)} {key.title()}!" for code, key in pairs]
    if "href" in noise:
        raw = [f"<small><a href='x'>{text}</a></small>" for text in raw]
    chooser = helpers.stand_ins(work).LargestColumn([*keys, "noise"])
    expect(helpers.listed(work.module("documents").classify(raw, chooser, lookup), "labels"), keys)


@pytest.mark.item("unseen_language")
def test_spanish_after_training(work, seeded):
    """Only the aligned vectors tie these Spanish texts to their classes."""
    rng = seeded("unseen")
    classes, keys = themes(rng, 2, 3)
    fitted, centres = helpers.trained(work, classes)
    order = rng.sample([0, 1, 2, 0], 4)
    raw = [f"{prose(rng, 'es')} {keys[index]}" for index in order]
    answer = work.module("documents").classify(raw, fitted, dict(zip(keys, centres, strict=True)))
    expect(helpers.listed(answer, "labels"), [classes[index] for index in order])
