"""Small data sets, each of which tests one rule of the model and no other.

Each test sentence is listed with the class that the right model gives it. None is close to a tie.
A model that breaks the rule gives one sentence the other class. A model that breaks another rule
does not. The words have no punctuation, never repeat in a sentence and all occur in both files, so
the choice of tokeniser changes nothing.
"""

from itertools import cycle, islice, product
from typing import NamedTuple

from .runs import Corpus, Labelled

LETTERS = "abcdefghij"
MADE_UP = ["".join(parts) for parts in product("bdfgklmnpr", "aeiou", "zvx", "aeio")]


class Design(NamedTuple):
    """A data set in short form: each of the letters a to j in a sentence stands for a word."""

    negative: list[str]
    positive: list[str]
    test: Labelled  # with the right model's answers
    star_words: int = 0  # how many made-up words a * stands for


class Case(NamedTuple):
    """A data set, and the accuracies that the right model gets on it."""

    corpus: Corpus
    test_accuracy: float
    train_accuracy: float | None = None

    def accuracy(self, split: str) -> float | None:
        return self.train_accuracy if split == "train" else self.test_accuracy


def build(
    design: Design,
    words: list[str],
    misses: int = 1,
    *,
    size: int = 0,
    swap: bool = False,
    contrary: bool = False,
) -> Case:
    """Turn a design into a data set. The test sentences repeat to `size`, or to the training size.

    Each test sentence is labelled with the right model's answer, except for `misses` copies of the
    first one. `contrary` flips the test labels, so that a wrong model scores higher than the right
    one. `swap` exchanges the two classes in both files.
    """
    spelling = dict(zip(LETTERS, words, strict=True))
    spelling["*"] = " ".join(MADE_UP[: design.star_words])

    def spell(sentences: Labelled) -> Labelled:
        return [
            (" ".join(spelling[letter] for letter in letters), 1 - label if swap else label)
            for letters, label in sentences
        ]

    train = [(s, 0) for s in design.negative] + [(s, 1) for s in design.positive]
    if swap:
        # If a program skips the first or last line, that now favours the other class.
        train.reverse()
    test = list(islice(cycle(design.test), size or len(train)))
    first_sentence, first_label = design.test[0]
    for copy in range(misses):
        test[copy * len(design.test)] = (first_sentence, 1 - first_label)
    right = len(test) - misses
    if contrary:
        test = [(letters, 1 - label) for letters, label in test]
        right = misses
    mixed_train = train[::2] + train[1::2]  # so that the file is not sorted by class
    return Case(Corpus(spell(mixed_train), spell(test)), right / len(test))


def easy(words: list[str], noise: int, misses: int, **options: int) -> Case:
    """Return a data set that any model can learn. `noise` of each class's ten labels are wrong."""
    usual = 10 - noise
    negative = usual * ["abcd"] + noise * ["efgh"]
    positive = usual * ["efgh"] + noise * ["abcd"]
    design = Design(negative, positive, [("abcd", 0), ("efgh", 1)])
    return build(design, words, misses, **options)._replace(train_accuracy=usual / 10)


RULES = {
    # "a" is a negative word, but alone it lacks six others that nearly all negative sentences have.
    # "ab" is harder. A model also gets it wrong if absent words count, but count too little.
    "absent": Design(
        18 * ["abcdefghij"] + ["abcdefg", "hij"],
        19 * ["hij"] + ["abcdefg"],
        [("abcdefg", 0), ("a", 1), ("ab", 1), ("hij", 1)],
    ),
    # With the right smoothing the made-up words are as likely in one class as in the other, 2/10
    # and 4/20. With any other, 200 small differences add up and outweigh "abc" or "d".
    "smoothing": Design(
        6 * ["abc"] + ["abc*", "d"],
        3 * ["d*"] + 2 * ["abc"] + 13 * ["d"],
        [("abc", 0), ("d", 1), ("abc*", 0), ("d*", 1)],
        star_words=200,
    ),
    # A prior of 3 to 1 outweighs "c", which leans a little to the negative class, but not "d".
    "prior": Design(
        ["abcj", "d", "d"] + 3 * ["cd"] + 2 * ["c"],
        4 * ["abj"] + 10 * ["b"] + 2 * ["bc"] + 6 * ["c"] + 2 * ["cd"],
        [("abj", 1), ("d", 0), ("c", 1), ("d", 0)],
    ),
    # The words say so little that a model which sees the label follows the label.
    "label": Design(7 * ["a"] + 3 * ["b"], 7 * ["b"] + 3 * ["a"], [("a", 0), ("b", 1)]),
    # A long sentence has a probability below 1e-390 in either class.
    "logs": Design(
        ["ab*", "cd"] + 6 * ["ab"],
        ["cd*", "ab"] + 6 * ["cd"],
        [("ab", 0), ("cd", 1), ("ab*", 0), ("cd*", 1), ("cd*", 1)],
        star_words=560,
    ),
    # Only the first word of the vocabulary, or only the last, outweighs "c".
    "every word": Design(
        2 * ["ad", "acd", "dj", "cdj", "d"],
        7 * ["cd"] + 3 * ["d"],
        [("cd", 1), ("acd", 0), ("cdj", 0)],
    ),
}
