"""Runs a right classifier on a program's own feature files. Never hand this file out."""

from math import prod
from typing import Any

from .runs import Corpus, table_if_readable

Rows = list[tuple[tuple[bool, ...], float]]


def right_counts(train: Rows, rows: Rows) -> set[int]:
    """Return each number of rows that a right classifier can get right.

    There may be several, because the prior may be smoothed or not, and a tie may go either way.
    """
    classes = [[features for features, label in train if label == side] for side in (0, 1)]
    counts = [[sum(column) for column in zip(*members, strict=False)] for members in classes]

    def likelihood(features: tuple[bool, ...], side: int) -> int:
        """Return the likelihood times both denominators: a whole number, so ties are exact."""
        size, other_size = len(classes[side]), len(classes[1 - side])
        pairs = zip(features, counts[side], strict=False)
        numerators = (count + 1 if present else size - count + 1 for present, count in pairs)
        return prod(numerators) * (other_size + 2) ** len(features)

    distinct = {features for features, _ in rows}
    likelihoods = {row: (likelihood(row, 0), likelihood(row, 1)) for row in distinct}
    possible: set[int] = set()
    for prior_smoothing in (0, 1):
        sure = tied = 0
        for features, label in rows:
            negative = (len(classes[0]) + prior_smoothing) * likelihoods[features][0]
            positive = (len(classes[1]) + prior_smoothing) * likelihoods[features][1]
            prediction = 1 if positive > negative else 0
            if negative == positive:
                tied += 1
            elif prediction == label:
                sure += 1
        possible.update(range(sure, sure + tied + 1))
    return possible


def accuracies_from_features(run: Any, corpus: Corpus, split: str) -> list[float]:
    """Return the accuracies that follow from the feature files, even if those have mistakes."""
    train, rows = _own_rows(run, corpus, "train"), _own_rows(run, corpus, split)
    if not train or not rows:
        return []
    labels = [label for _, label in corpus.train]
    if [label for _, label in train] not in (labels, labels[1:], labels[:-1]):
        return []  # these are not the rows that the model has learnt from
    return [right / len(rows) for right in right_counts(train, rows)]


def _own_rows(run: Any, corpus: Corpus, split: str) -> Rows:
    """Return the features and the label of each row that the program has written."""
    table = table_if_readable(run, split)
    if not table:
        return []
    rows = [row for row in table.rows if row]
    if rows and len(rows[0]) <= len(table.words):  # the labels were left out
        rows = [
            [*row, label] for row, (_, label) in zip(rows, getattr(corpus, split), strict=False)
        ]
    found = [(tuple(value > 0 for value in row[:-1]), row[-1]) for row in rows]
    # Rows of nothing but zeros, or of copies of the label, would excuse any model.
    return found if any(len(set(features)) > 1 for features, _ in found) else []
