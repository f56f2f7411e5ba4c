"""Runs sentiment.py on a few sentences, laid out exactly as the real files are."""

import re
from typing import Any, NamedTuple, NoReturn

from autograder.harness import require, review

from .outputs import Table, Unreadable, read_table

Labelled = list[tuple[str, int]]
FEATURE_FILES = {"train": "preprocessed_train.txt", "test": "preprocessed_test.txt"}
OUTPUTS = ["*rocessed*.txt", "*rocessed*.csv", "*esult*.txt", "out*.txt", "accura*.txt", "*.log"]


class Corpus(NamedTuple):
    train: Labelled
    test: Labelled

    def files(self) -> dict[str, str]:
        return {
            name: "".join(f"{text} \t {label} \r\n" for text, label in sentences)
            for name, sentences in [("trainingSet.txt", self.train), ("testSet.txt", self.test)]
        }


def words_of(sentences: Labelled) -> list[str]:
    return sorted({word for text, _ in sentences for word in text.split()})


def run_on(work: Any, corpus: Corpus) -> Any:
    return work.run("sentiment.py", corpus.files(), OUTPUTS)


def crashed(run: Any) -> bool:
    return run.error is not None and run.error.type != "NotImplementedError"


def missing(run: Any, message: str) -> NoReturn:
    """After a crash, nobody can tell from the output how much of the program is right."""
    said = f"{run.printed} {run.stderr} {run.error or ''}"
    if not run.files and re.search(r"(?i)\busage\b", said):
        review(f"{message} It printed how to use it. Run it by hand as its usage message says.")
    if crashed(run):
        review(
            f"{message} The program stopped with {run.error.type}. Read on from that line, and "
            "take off only what this one slip deserves."
        )
    require(False, message)
    raise AssertionError


def table_if_readable(run: Any, split: str) -> Table | None:
    """A feature file for the checks of task 2, which do not judge its layout."""
    try:
        return read_table(run.files.get(FEATURE_FILES[split], b""))
    except Unreadable:
        return None


def feature_table(run: Any, split: str) -> Table | None:
    name = FEATURE_FILES[split]
    try:
        return read_table(run.files[name]) if name in run.files else None
    except Unreadable as reason:
        review(
            f"{name} could not be read: {reason}. If only the layout is wrong, take off about "
            "a fifth."
        )
