"""Is a restaurant review positive or negative? Run it with: python sentiment.py

Only the files that this program writes are graded. The functions are a suggestion: change,
rename or delete them as you like.
"""

import math
import string
from pathlib import Path
from typing import NamedTuple

TRAINING_FILE = "trainingSet.txt"
TEST_FILE = "testSet.txt"

Sentence = tuple[list[str], int]  # its words and its label
Row = tuple[list[int], int]  # a 0 or 1 for each word of the vocabulary, and the label


class ClassModel(NamedTuple):
    """What naive Bayes knows about one class."""

    prior: float  # P(class)
    likelihoods: list[float]  # P(word is present | class), in the order of the vocabulary


def tokenize(text: str) -> list[str]:
    """The words of a text, without punctuation.

    >>> tokenize("good food, (very) good!")
    ['good', 'food', 'very', 'good']

    TODO: write this.
    """
    raise NotImplementedError


def read_sentences(path: str) -> list[Sentence]:
    """The words and the label of each line of a UTF-8 file. The label has spaces around it.

    TODO: write this.
    """
    raise NotImplementedError


def build_vocabulary(sentences: list[Sentence]) -> list[str]:
    """Each word of the sentences once, in alphabetical order.

    >>> build_vocabulary([(["good", "food"], 1), (["bad", "food"], 0)])
    ['bad', 'food', 'good']

    TODO: write this.
    """
    raise NotImplementedError


def featurize(sentences: list[Sentence], vocabulary: list[str]) -> list[Row]:
    """For each sentence, which words of the vocabulary it has, and its label.

    >>> featurize([(["good", "good", "soup"], 1)], ["bad", "food", "good"])
    [([0, 0, 1], 1)]

    TODO: write this.
    """
    raise NotImplementedError


def write_features(path: str, vocabulary: list[str], rows: list[Row]) -> None:
    """Write a header that ends in classlabel, then one comma-separated line for each row.

    TODO: write this.
    """
    raise NotImplementedError


def train(rows: list[Row]) -> dict[int, ClassModel]:
    """The prior and the smoothed likelihoods of the classes 0 and 1.

    >>> train([([1, 0], 1), ([1, 1], 1), ([0, 1], 0), ([0, 0], 0)])[1]
    ClassModel(prior=0.5, likelihoods=[0.75, 0.5])

    TODO: write this.
    """
    raise NotImplementedError


def score(features: list[int], known: ClassModel) -> float:
    """log P(class) + log P(features | class). Absent words count too.

    >>> round(math.exp(score([1, 0], ClassModel(0.5, [0.75, 0.2]))), 4)
    0.3

    TODO: write this.
    """
    raise NotImplementedError


def predict(features: list[int], model: dict[int, ClassModel]) -> int:
    """The class with the higher score.

    TODO: write this.
    """
    raise NotImplementedError


def accuracy(rows: list[Row], model: dict[int, ClassModel]) -> float:
    """The share of the rows whose label is predicted correctly.

    TODO: write this.
    """
    raise NotImplementedError


def main() -> None:
    """Write preprocessed_train.txt and preprocessed_test.txt.

    Then train, and write results.txt. The two feature files come first: they are graded even while
    the classifier is unfinished.

    TODO: write this.
    """
    raise NotImplementedError


if __name__ == "__main__":
    main()
