"""Runs sentiment.py on a few sentences, in files with the same layout as the real ones."""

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
    """End a check whose output is missing.

    After a crash, the output cannot show how much of the program is right, so a person decides.
    """
    output = f"{run.printed} {run.stderr} {run.error or ''}"
    if not run.files and re.search(r"(?i)\busage\b", output):
        review(f"{message} The program printed a usage message. Run it by hand as that says.")
    if crashed(run):
        review(
            f"{message} The program stopped with {run.error.type}. Read the code after that "
            "line, and take off points only for this one mistake."
        )
    require(False, message)
    raise AssertionError


def table_if_readable(run: Any, split: str) -> Table | None:
    """Read a feature file, or return None. This is for task 2, which does not grade its layout."""
    try:
        return read_table(run.files.get(FEATURE_FILES[split], b""))
    except Unreadable:
        return None


def feature_table(run: Any, split: str) -> Table | None:
    """Read a feature file, or return None if there is none. An unreadable one goes to review."""
    name = FEATURE_FILES[split]
    try:
        return read_table(run.files[name]) if name in run.files else None
    except Unreadable as reason:
        review(
            f"{name} could not be read: {reason}. If only the layout is wrong, take off about "
            "a fifth."
        )
