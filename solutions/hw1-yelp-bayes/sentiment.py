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


# <!-- if classifier -->
class ClassModel(NamedTuple):
    """What naive Bayes knows about one class."""

    prior: float  # P(class)
    likelihoods: list[float]  # P(word is present | class), in the order of the vocabulary


# <!-- /if -->
def tokenize(text: str) -> list[str]:
    """The words of a text, without punctuation.

    >>> tokenize("good food, (very) good!")
    ['good', 'food', 'very', 'good']
    """
    ### BEGIN SOLUTION
    kept = (char for char in text.lower() if char not in string.punctuation)
    return "".join(kept).split()
    ### END SOLUTION


def read_sentences(path: str) -> list[Sentence]:
    """The words and the label of each line of a UTF-8 file. The label has spaces around it."""
    ### BEGIN SOLUTION
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    fields = (line.split("\t") for line in lines)
    return [(tokenize(text), int(label)) for text, label in fields]
    ### END SOLUTION


def build_vocabulary(sentences: list[Sentence]) -> list[str]:
    """Each word of the sentences once, in alphabetical order.

    >>> build_vocabulary([(["good", "food"], 1), (["bad", "food"], 0)])
    ['bad', 'food', 'good']
    """
    ### BEGIN SOLUTION
    return sorted({word for words, _ in sentences for word in words})
    ### END SOLUTION


def featurize(sentences: list[Sentence], vocabulary: list[str]) -> list[Row]:
    """For each sentence, which words of the vocabulary it has, and its label.

    >>> featurize([(["good", "good", "soup"], 1)], ["bad", "food", "good"])
    [([0, 0, 1], 1)]
    """
    ### BEGIN SOLUTION
    return [([int(word in words) for word in vocabulary], label) for words, label in sentences]
    ### END SOLUTION


def write_features(path: str, vocabulary: list[str], rows: list[Row]) -> None:
    """Write a header that ends in classlabel, then one comma-separated line for each row."""
    ### BEGIN SOLUTION
    with open(path, "w", encoding="utf-8") as file:
        print(*vocabulary, "classlabel", sep=",", file=file)
        for features, label in rows:
            file.write(",".join(map(str, [*features, label])) + "\n")
    ### END SOLUTION


# <!-- if classifier -->
def train(rows: list[Row]) -> dict[int, ClassModel]:
    """The prior and the smoothed likelihoods of the classes 0 and 1.

    >>> train([([1, 0], 1), ([1, 1], 1), ([0, 1], 0), ([0, 0], 0)])[1]
    ClassModel(prior=0.5, likelihoods=[0.75, 0.5])
    """
    ### BEGIN SOLUTION
    model = {}
    for target in (0, 1):
        members = [features for features, label in rows if label == target]
        size = len(members)
        counts = map(sum, zip(*members, strict=True))
        # As if the class had two more sentences: one with the word and one without.
        likelihoods = [(count + 1) / (size + 2) for count in counts]
        model[target] = ClassModel(size / len(rows), likelihoods)
    return model
    ### END SOLUTION


def score(features: list[int], known: ClassModel) -> float:
    """log P(class) + log P(features | class). Absent words count too.

    >>> round(math.exp(score([1, 0], ClassModel(0.5, [0.75, 0.2]))), 4)
    0.3
    """
    ### BEGIN SOLUTION
    pairs = zip(features, known.likelihoods, strict=True)
    factors = [p if present else 1 - p for present, p in pairs]
    return math.log(known.prior) + sum(map(math.log, factors))
    ### END SOLUTION


def predict(features: list[int], model: dict[int, ClassModel]) -> int:
    """The class with the higher score."""
    ### BEGIN SOLUTION
    return max(model, key=lambda target: score(features, model[target]))
    ### END SOLUTION


def accuracy(rows: list[Row], model: dict[int, ClassModel]) -> float:
    """The share of the rows whose label is predicted correctly."""
    ### BEGIN SOLUTION
    right = sum(predict(features, model) == label for features, label in rows)
    return right / len(rows)
    ### END SOLUTION


# <!-- /if -->
def main() -> None:
    """Write preprocessed_train.txt and preprocessed_test.txt.
    <!-- if classifier -->

    Then train, and write results.txt. The two feature files come first: they are graded even while
    the classifier is unfinished.
    <!-- /if -->
    """
    ### BEGIN SOLUTION
    training, test = read_sentences(TRAINING_FILE), read_sentences(TEST_FILE)
    vocabulary = build_vocabulary(training)
    training_rows = featurize(training, vocabulary)
    test_rows = featurize(test, vocabulary)
    write_features("preprocessed_train.txt", vocabulary, training_rows)
    write_features("preprocessed_test.txt", vocabulary, test_rows)

    model = train(training_rows)
    with open("results.txt", "w", encoding="utf-8") as results:
        for name, rows in [(TRAINING_FILE, training_rows), (TEST_FILE, test_rows)]:
            files = f"Trained on {TRAINING_FILE}, tested on {name}"
            print(f"{files}: accuracy {accuracy(rows, model):.4f}", file=results)
    ### END SOLUTION


if __name__ == "__main__":
    main()
