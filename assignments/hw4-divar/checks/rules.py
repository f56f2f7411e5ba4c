"""Rules that the public and hidden checks share. Each check gives them its own inputs."""

import math
import random
from collections import Counter
from itertools import permutations

import numpy as np

from autograder.harness import expect, require, same

from .helpers import (
    Fitted,
    agreement,
    labels,
    mapping,
    numbers,
    plain,
    require_keeps_words,
    token,
    tokens,
    vector,
)

TOLERANCE = 0.1  # for a probability; it allows for regularisation, or for stopping a little early


def require_whole(notebook, name, rows):
    """Require that `train` or `valid`, and its length, cover the whole file."""
    length = getattr(notebook, f"{name}_len")
    require(same(length, rows), f"{name}_len is not the number of ads in the file.", actual=length)
    if hasattr(notebook, name):  # it may have been deleted, to save memory
        frame = getattr(notebook, name)
        shape = getattr(frame, "shape", [None])
        require(same(shape[0], rows), f"{name} is not the whole file.")


def require_counts(notebook, data):
    counts = mapping(notebook.category_counts, "category_counts")
    whole = Counter(data.train["cat1"])
    if same(counts, whole):
        return
    message = "category_counts does not give the number of training ads in each category."
    # Accept the counts of a `train` that is only a part of the file. Another check tests that.
    frame = notebook.train if hasattr(notebook, "train") else None
    read = Counter(plain(frame["cat1"])) if hasattr(frame, "cat1") else Counter()
    is_part_of_file = read and read <= whole
    require(is_part_of_file and same(counts, read), message, actual=counts)


def expect_idf(notebook, texts):
    require_keeps_words(notebook)
    df = Counter(word for text in texts for word in set(tokens(notebook, text)))
    expected = {word: math.log((1 + len(texts)) / (1 + n)) + 1 for word, n in df.items()}
    expect(mapping(notebook.fit_idf(texts), "The result of fit_idf"), expected, "the idf")


def require_texts_counted(notebook, texts):
    """Require that repeats within a text do not change the idf, whichever formula is used."""
    require_keeps_words(notebook)
    without_repeats = [" ".join(dict.fromkeys(text.split())) for text in texts]
    expected = mapping(notebook.fit_idf(without_repeats), "The result of fit_idf")
    found = mapping(notebook.fit_idf(texts), "The result of fit_idf")
    expect(found, expected, "the idf, compared with your own for the same texts without repeats")
    df = Counter(word for text in texts for word in set(tokens(notebook, text)))
    ranking = [word for word, _ in df.most_common()]
    commonest, *_, rarest = ranking
    is_lower = commonest in found and rarest in found and found[commonest] < found[rarest]
    require(is_lower, "A word that more texts have should get a lower idf.", actual=found)


def expect_idf_words(notebook, texts):
    require_keeps_words(notebook)
    expected = {word for text in texts for word in tokens(notebook, text)}
    found = mapping(notebook.fit_idf(texts), "The result of fit_idf")
    expect(set(found), expected, "the words that have an idf")


def expect_vector(notebook, text, weights, in_order=True):
    idf = dict(sorted((token(notebook, word), weight) for word, weight in weights.items()))
    counts = Counter(tokens(notebook, text))
    expected = [counts[word] * weight for word, weight in idf.items()]
    given = idf if in_order else dict(reversed(idf.items()))
    expect(vector(notebook.tf_idf(text, given), len(idf)), expected, "the tf-idf vector")


def examples(groups):
    """Return shuffled x and y, from pairs of a feature row and how often each label has it."""
    rows = [(x, label) for x, counts in groups for label in Counter(counts).elements()]
    random.Random(0).shuffle(rows)
    return [x for x, _ in rows], [label for _, label in rows]


def require_frequencies(notebook, groups, message):
    """Require that each group's probabilities are close to the frequencies of its labels.

    The groups are chosen so that the best weights give exactly those frequencies.
    """
    model = Fitted(notebook, *examples(groups))
    wanted = []
    for _, counts in groups:
        wanted.append([counts[label] / sum(counts.values()) for label in model.classes])
    p = model.probabilities([x for x, _ in groups])
    # Accept the columns in any order. Another check tests their order.
    orders = [list(order) for order in permutations(range(len(model.classes)))]
    is_close = any(np.allclose(p[:, order], wanted, rtol=0, atol=TOLERANCE) for order in orders)
    require(is_close, message, actual=p.round(3))


def require_distributions(model, x):
    p = model.probabilities(x)
    require(np.isfinite(p).all(), "Some probabilities are nan or infinite.", actual=p)
    is_valid = (p >= 0).all() and np.allclose(p.sum(axis=1), 1, atol=1e-4)
    require(is_valid, "Each row should be probabilities that sum to 1.", actual=p)
    require(np.ptp(p, axis=0).max() > 0.01, "Every example gets the same probabilities.")


def require_predicted(notebook, data):
    """Require that valid_predictions comes from predict_category."""
    ads = data.valid[["title", "desc"]].head(300)
    fresh = labels(notebook.predict_category(ads), len(ads), "The result of predict_category")
    saved = labels(notebook.valid_predictions, len(data.valid), "valid_predictions")
    message = "valid_predictions is not what predict_category gives for the validation ads."
    require(agreement(fresh, saved[: len(ads)]) >= 0.95, message)


def count_pairs(actual, predicted, classes):
    """Return the right confusion matrix."""
    pairs = Counter(zip(actual, predicted, strict=True))
    return [[pairs[truth, guess] for guess in classes] for truth in classes]


def allowed_metrics(matrix):
    """Return the right values of each metric. Macro F1 has two definitions in common use."""

    def ratio(a, b):
        return a / b if b else 0

    def harmonic(p, r):
        return ratio(2 * p * r, p + r)

    matrix = np.array(matrix, dtype=float)
    precisions = list(map(ratio, matrix.diagonal(), matrix.sum(axis=0)))
    recalls = list(map(ratio, matrix.diagonal(), matrix.sum(axis=1)))
    p, r = np.mean(precisions), np.mean(recalls)
    return {
        "accuracy": [ratio(matrix.trace(), matrix.sum())],
        "precision": [p],
        "recall": [r],
        "f1_score": [np.mean(list(map(harmonic, precisions, recalls))), harmonic(p, r)],
    }


def expect_metrics(notebook, matrix, *names):
    found = mapping(notebook.metrics(np.array(matrix)), "The result of metrics")
    for name in names:
        require(name in found, f"The result of metrics has no {name!r}.", actual=found)
        allowed = allowed_metrics(matrix)[name]
        if not any(same(found[name], value, abs=1e-4) for value in allowed):
            expect(found[name], float(allowed[0]), name)


def folds(notebook, n, k):
    """Call k_fold, and return its pairs (train, test) as sorted lists."""
    pairs = plain(notebook.k_fold(n, k))
    fits = isinstance(pairs, list | tuple) and len(pairs) == k
    fits = fits and all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs)
    require(fits, "k_fold should give k pairs (train, test).", actual=pairs)
    return [[sorted(numbers(part, "A fold").ravel().tolist()) for part in pair] for pair in pairs]


def require_partition(notebook, n, k):
    tests = [test for _, test in folds(notebook, n, k)]
    tested = sorted(index for test in tests for index in test)
    require(tested == list(range(n)), "Each index should be tested exactly once.", actual=tests)
    sizes = [len(test) for test in tests]
    require(max(sizes) - min(sizes) <= 1, "Fold sizes should differ by 1 at most.", actual=sizes)


def require_complements(notebook, n, k):
    for train, test in folds(notebook, n, k):
        message = "A pair should train on all the indices that it does not test, and no others."
        require(test and sorted(train + test) == list(range(n)), message, actual=(train, test))


def fold_scores(notebook):
    scores = numbers(notebook.fold_scores, "fold_scores").ravel()
    fits = len(scores) >= 3 and ((scores >= 0) & (scores <= 1)).all()
    require(fits, "fold_scores should be 3 or more accuracies from 0 to 1.", actual=scores)
    return scores


def require_unrounded(notebook, scores, ads):
    """Require each score to be a whole number of ads, divided by the size of its fold."""

    def is_whole(values):
        return np.isclose(values, values.round(), rtol=0, atol=1e-3)

    size = ads // len(scores)
    if (is_whole(scores * size) | is_whole(scores * (size + 1))).all():
        return
    # The notebook's own folds may have other sizes. Another check tests those.
    own_sizes = [len(test) for _, test in folds(notebook, ads, len(scores))]
    message = "These are not accuracies on the folds of k_fold(train_len, k)."
    require(is_whole(scores * own_sizes).all(), message, actual=scores)
