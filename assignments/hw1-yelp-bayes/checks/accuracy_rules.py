"""The rules of task 2, judged from the accuracies that a run reports."""

from collections.abc import Iterator
from math import prod
from typing import Any

from autograder.harness import expect, require, review

from .outputs import Results, Unreadable, decode, read_results
from .runs import FEATURE_FILES, Corpus, feature_table, missing, run_on, words_of

Rows = list[tuple[list[bool], float]]
TOLERANCE = 0.0101  # two decimals, rounded or cut off; one sentence is worth far more


def right_counts(train: Rows, rows: Rows) -> Iterator[int]:
    """How many rows a right classifier gets, with the prior smoothed or not and ties either way."""
    sides = [[x for x, y in train if y == side] for side in (0, 1)]
    totals = [[sum(column) for column in zip(*side, strict=False)] for side in sides]
    for extra in (0, 1):
        sure = tied = 0
        for x, y in rows:
            # Whole numbers with the denominators multiplied out, so that a tie is exact.
            no, yes = (
                (len(side) + extra)
                * (len(train) - len(side) + 2) ** len(x)
                * prod(1 + (k if on else len(side) - k) for on, k in zip(x, ks, strict=False))
                for side, ks in zip(sides, totals, strict=True)
            )
            sure += no != yes and (yes > no) == y
            tied += no == yes
        yield from range(sure, sure + tied + 1)


def right_accuracy(corpus: Corpus) -> Results:
    words = words_of(corpus.train)
    train, test = (
        [([w in has for w in words], float(y)) for text, y in part for has in [set(text.split())]]
        for part in corpus
    )
    return Results(*(next(right_counts(train, rows)) / len(rows) for rows in (train, test)))


def own_accuracies(run: Any, corpus: Corpus, split: str) -> list[float]:
    """What follows from the program's own feature files, slips included."""
    found: dict[str, Rows] = {}
    for name in FEATURE_FILES:
        table = feature_table(run, name)
        if not table or len(table.rows) < 2 or not {*table.words} & {*words_of(corpus.train)}:
            return []
        rows = table.rows
        if len(rows[0]) <= len(table.words):  # the labels were left out
            rows = [[*row, y] for row, (_, y) in zip(rows, getattr(corpus, name), strict=False)]
        found[name] = [([x > 0 for x in row[:-1]], row[-1]) for row in rows]
    if not all(any(any(x) for x, _ in rows) for rows in found.values()):
        return []
    return [right / len(found[split]) for right in right_counts(found["train"], found[split])]


def reported(run: Any) -> Results:
    """Without results.txt, a file of another name or the printed output stands in for it."""
    others = [decode(data) for name, data in run.files.items() if "rocessed" not in name]
    name = "results.txt" if "results.txt" in run.files else "The output"
    text = decode(run.files[name]) if name in run.files else "\n".join(others) or run.printed
    try:
        results = read_results(text)
    except Unreadable as reason:
        if name in run.files or "accura" in text.lower():
            review(f"{name} could not be read: {reason}.")
        results = Results()
    if results == Results():
        missing(run, "No accuracy was written to results.txt.")
    return results


class Case:
    """A corpus, and the right accuracies on it."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.right = corpus, right_accuracy(corpus)

    def expect(self, work: Any, split: str) -> None:
        run = run_on(work, self.corpus)
        results = reported(run)
        found, right = getattr(results, split), getattr(self.right, split)
        if found is None:
            missing(run, f"The accuracy on the {split} sentences is not reported.")
        swapped = zip(results[:2], self.right[1::-1], strict=True)
        if not results.named and all(abs(a - b) <= TOLERANCE for a, b in swapped):
            return
        if abs(found - right) > TOLERANCE:
            own = own_accuracies(run, self.corpus, split)
            if all(abs(found - share) > TOLERANCE for share in own):
                what = f"the accuracy on the {split} sentences"
                expect(round(found, 3), round(right, 3), what, abs=0)


def require_computed(work: Any, *cases: Case) -> None:
    """A pasted report is the same for all data, and earns nothing even where it happens to fit."""
    reports = {reported(run_on(work, case.corpus)) for case in cases}
    if all(report.train in (0, 1) and report.test == 0 for report in reports):
        review("Every test accuracy is 0, which says nothing about the model.")
    require(len(reports) > 1, "The accuracies are the same whatever the data. Compute them.")
