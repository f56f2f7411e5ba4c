"""The public version of a fixture that does more in grading."""

import pytest

from autograder.harness import require

from .runs import FEATURE_FILES, feature_table, words_of


@pytest.fixture(scope="session")
def from_features():
    """Say when a wrong accuracy may be caused by wrong feature files.

    Grading also accepts the accuracy that follows from your own feature files. To work that out,
    it needs a naive Bayes classifier, and that is your task. So this version can only warn you.
    """

    def accuracies(run, corpus, split):
        for name in FEATURE_FILES:
            table = feature_table(run, name)
            require(
                table is None or has_right_rows(table, corpus, name),
                "The accuracy is not as expected, but nor are the feature files. Fix task 1 "
                "first. In grading, a mistake there costs points only once.",
            )
        return []

    return accuracies


def has_right_rows(table, corpus, split):
    words = words_of(corpus.train)
    rows = []
    for text, label in getattr(corpus, split):
        present = set(text.split())
        rows.append([word in present for word in words] + [label])
    return table.rows == rows
