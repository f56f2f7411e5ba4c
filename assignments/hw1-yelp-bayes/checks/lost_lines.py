"""Compensates for a program that skips the first or the last line of a data file.

That mistake costs points in task 1. But one sentence less also changes the results on the small
data sets of task 2, and can hide a wrong model. So such a program gets a spare line in that place.
"""

from typing import Any, NamedTuple

from .reports import report_on
from .runs import Corpus, Labelled, run_on, table_if_readable


class Ends(NamedTuple):
    """How many lines are lost at each end of a file."""

    first: int = 0
    last: int = 0


Lost = tuple[Ends, Ends]  # of the training file and of the test file
NOTHING: Lost = (Ends(), Ends())


def lost_lines(work: Any, corpus: Corpus) -> Lost:
    """Return which lines reach neither the feature files nor the model."""
    run = run_on(work, corpus)
    lost = _without_row(run, corpus, "train"), _without_row(run, corpus, "test")
    if lost == NOTHING:
        return NOTHING
    # If the labels of the spare lines change an accuracy, the model does read those lines.
    negative = report_on(work, with_spare_lines(corpus, lost, label=0))
    positive = report_on(work, with_spare_lines(corpus, lost, label=1))
    return lost if negative.results == positive.results else NOTHING


def with_spare_lines(corpus: Corpus, lost: Lost, label: int = 0) -> Corpus:
    def padded(sentences: Labelled, ends: Ends) -> Labelled:
        spare = [(sentences[0][0], label)]
        return spare * ends.first + sentences + spare * ends.last

    train_ends, test_ends = lost
    return Corpus(padded(corpus.train, train_ends), padded(corpus.test, test_ends))


def _without_row(run: Any, corpus: Corpus, split: str) -> Ends:
    """Return which lines of one data file have no row in its feature file."""
    written = table_if_readable(run, split)
    if written is None:
        return Ends()
    found = [row[-1] for row in written.rows if row]
    labels = [label for _, label in getattr(corpus, split)]
    for ends in Ends(first=1), Ends(last=1), Ends(first=1, last=1):
        if found == labels[ends.first : len(labels) - ends.last]:
            return ends
    return Ends()
