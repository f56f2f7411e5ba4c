"""Classify documents in three languages and find their topics. README.md gives the rules."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

MAX_WORDS = 100  # the longest text that a translator accepts

Vectors = dict[str, np.ndarray]
Translator = Callable[[list[str], str, str], list[str]]  # (texts, source, target) to texts


def read_vectors(path: str | Path) -> Vectors:
    """Read fastText's .vec format: a header, then a word and its numbers on each line."""
    vectors = {}
    with open(path, encoding="utf-8", newline="\n") as lines:
        next(lines)
        for line in lines:
            word, *numbers = line.rstrip().split(" ")
            vectors[word] = np.array(numbers, dtype=np.float32)
    return vectors


@cache
def stop_words(language: str) -> set[str]:
    """The stop words of 'en', 'fr' or 'es', and none for another language. Do not change them."""
    file = Path(__file__).with_name("stopwords") / f"{language}.txt"
    return set(file.read_text(encoding="utf-8").split()) if file.exists() else set()


class NamedClassifier:
    """Wraps a fitted model that predicts 0, 1, 2... so that it predicts names[0], names[1]..."""

    def __init__(self, model: Any, names: list[str]) -> None:
        self.model = model
        self.names = names

    def predict(self, x: np.ndarray) -> list[str]:
        return [self.names[int(number)] for number in self.model.predict(x)]


def clean(text: str) -> str:
    """The text without markup or web addresses, and with single spaces between its words.

    >>> clean("<p>Caf&eacute;  [[Paris]]</p> {{ref}} http://example.org/menu")
    'Café Paris'

    TODO (5 points): write this, then run `python test.py --test clean`.
    """
    raise NotImplementedError


def detect_language(text: str) -> str:
    """The two-letter code of the text's language.

    >>> detect_language("Le chat dort sur la table de la cuisine.")
    'fr'

    TODO (5 points): write this, then run `python test.py --test detect_language`.
    """
    raise NotImplementedError


def translate(texts: list[str], translator: Translator, pivot: str = "es") -> list[str]:
    """Every text in the pivot language, in the order given.

    TODO (15 points): write this, then run `python test.py --test translate`.
    """
    raise NotImplementedError


def normalize(text: str, language: str) -> list[str]:
    """The text's different words, in lower case and in order, without stop words.

    >>> normalize("The cat saw the other CAT in 1999.", "xx")
    ['the', 'cat', 'saw', 'other', 'in']

    TODO (10 points): write this, then run `python test.py --test normalize`.
    """
    raise NotImplementedError


def embed(tokens: list[str], vectors: Vectors) -> np.ndarray:
    """The mean vector of the tokens that have one, or zeros if none has.

    >>> embed(["cat", "zzz", "dog"], {"cat": np.array([1, 0]), "dog": np.array([0, 3])}).tolist()
    [0.5, 1.5]

    TODO (10 points): write this, then run `python test.py --test embed`.
    """
    raise NotImplementedError


def split(groups: list[str], test_size: float = 0.1, seed: int = 0) -> list[int]:
    """The indices of the documents to hold out. Document i belongs to groups[i].

    TODO (10 points): write this, then run `python test.py --test split`.
    """
    raise NotImplementedError


def train_classifier(x: np.ndarray, labels: list[str]) -> Any:
    """A fitted XGBoost model whose predict(x) gives one of the labels for each row.

    TODO (10 points): write this, then run `python test.py --test train_classifier`.
    """
    raise NotImplementedError


def report(actual: list[str], predicted: list[str]) -> dict[str, Any]:
    """A row of scores for each class, then 'accuracy', 'macro avg' and 'weighted avg'.

    TODO (10 points): write this, then run `python test.py --test report`.
    """
    raise NotImplementedError


def kmeans_topics(
    x: np.ndarray, vectors: Vectors, n_topics: int = 6, n_words: int = 50
) -> list[list[str]]:
    """For each cluster of the rows of x, the words nearest its centre, nearest first.

    TODO (7 points): write this, then run `python test.py --test kmeans_topics`.
    """
    raise NotImplementedError


def lda_topics(
    token_lists: list[list[str]], n_topics: int = 6, n_words: int = 50
) -> list[list[str]]:
    """For each topic that LDA finds, its heaviest words, heaviest first.

    TODO (8 points): write this, then run `python test.py --test lda_topics`.
    """
    raise NotImplementedError


def classify(texts: list[str], model: Any, vectors: Vectors) -> list[str]:
    """The model's label for each raw text, whatever its language.

    TODO (5 points): write this, then run `python test.py --test unseen_language`.
    """
    raise NotImplementedError
