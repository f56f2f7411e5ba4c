"""Classify documents in three languages and find their topics. README.md gives the rules."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

### BEGIN SOLUTION
# isort: split
import html
import random
import re
from collections import defaultdict

import py3langid
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from xgboost import XGBClassifier

### END SOLUTION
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
    """
    ### BEGIN SOLUTION
    text = html.unescape(text)  # first, because &lt;br&gt; hides a tag
    tag, template = r"</?[A-Za-z][^<>]*>", r"\{\{[^{}]*\}\}"
    address, wiki_mark = r"https?://\S+", r"[\[\]|=]"
    for noise in (tag, template, address, wiki_mark):
        text = re.sub(noise, " ", text)
    return " ".join(text.split())
    ### END SOLUTION


def detect_language(text: str) -> str:
    """The two-letter code of the text's language.

    >>> detect_language("Le chat dort sur la table de la cuisine.")
    'fr'
    """
    ### BEGIN SOLUTION
    # Some dialects have three-letter codes: take the likeliest language that has two.
    return next(code for code, _ in py3langid.rank(text) if len(code) == 2)
    ### END SOLUTION


### BEGIN SOLUTION
def chunks(text: str) -> list[str]:
    """The text's sentences, with any that is too long cut between words."""
    pieces = []
    for sentence in re.split(r"(?<=[.!?])\s+", text):
        words = sentence.split()
        for start in range(0, len(words), MAX_WORDS):
            pieces.append(" ".join(words[start : start + MAX_WORDS]))
    return pieces


### END SOLUTION
def translate(texts: list[str], translator: Translator, pivot: str = "es") -> list[str]:
    """Every text in the pivot language, in the order given."""
    ### BEGIN SOLUTION
    waiting = defaultdict(list)  # for each language, the positions of its texts
    for position, text in enumerate(texts):
        language = detect_language(text)
        if text.strip() and language != pivot:
            waiting[language].append(position)
    results = list(texts)
    for language, positions in waiting.items():
        pieces = {position: chunks(texts[position]) for position in positions}
        batch = [piece for own in pieces.values() for piece in own]
        translated = iter(translator(batch, language, pivot))
        for position, own in pieces.items():
            results[position] = " ".join(next(translated) for _ in own)
    return results
    ### END SOLUTION


def normalize(text: str, language: str) -> list[str]:
    """The text's different words, in lower case and in order, without stop words.

    >>> normalize("The cat saw the other CAT in 1999.", "xx")
    ['the', 'cat', 'saw', 'other', 'in']
    """
    ### BEGIN SOLUTION
    words = re.findall(r"[^\W\d_]+", text.lower())
    unwanted = stop_words(language)
    return [word for word in dict.fromkeys(words) if word not in unwanted]
    ### END SOLUTION


def embed(tokens: list[str], vectors: Vectors) -> np.ndarray:
    """The mean vector of the tokens that have one, or zeros if none has.

    >>> embed(["cat", "zzz", "dog"], {"cat": np.array([1, 0]), "dog": np.array([0, 3])}).tolist()
    [0.5, 1.5]
    """
    ### BEGIN SOLUTION
    known = [vectors[token] for token in tokens if token in vectors]
    if not known:
        return np.zeros_like(next(iter(vectors.values())))
    return np.mean(known, axis=0)
    ### END SOLUTION


def split(groups: list[str], test_size: float = 0.1, seed: int = 0) -> list[int]:
    """The indices of the documents to hold out. Document i belongs to groups[i]."""
    ### BEGIN SOLUTION
    names = sorted(set(groups))  # a set's own order changes from one run to the next
    count = max(1, round(test_size * len(names)))
    held_out = set(random.Random(seed).sample(names, count))
    return [index for index, group in enumerate(groups) if group in held_out]
    ### END SOLUTION


def train_classifier(x: np.ndarray, labels: list[str]) -> Any:
    """A fitted XGBoost model whose predict(x) gives one of the labels for each row."""
    ### BEGIN SOLUTION
    names = sorted(set(labels))
    numbers = [names.index(label) for label in labels]
    # Coarse bins make training several times faster on dense vectors.
    trees = XGBClassifier(objective="multi:softmax", num_class=len(names), max_bin=64)
    trees.fit(x, numbers)
    return NamedClassifier(trees, names)
    ### END SOLUTION


### BEGIN SOLUTION
def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


### END SOLUTION
def report(actual: list[str], predicted: list[str]) -> dict[str, Any]:
    """A row of scores for each class, then 'accuracy', 'macro avg' and 'weighted avg'."""
    ### BEGIN SOLUTION
    hits = [truth for truth, guess in zip(actual, predicted, strict=True) if truth == guess]
    rows = {}
    for label in sorted({*actual, *predicted}):
        precision = ratio(hits.count(label), predicted.count(label))
        recall = ratio(hits.count(label), actual.count(label))
        rows[label] = {
            "precision": precision,
            "recall": recall,
            "f1-score": ratio(2 * precision * recall, precision + recall),
            "support": actual.count(label),
        }

    def average(weights: list[float] | None) -> dict[str, float]:
        means = {
            score: float(np.average([row[score] for row in rows.values()], weights=weights))
            for score in ("precision", "recall", "f1-score")
        }
        return means | {"support": len(actual)}

    return rows | {
        "accuracy": len(hits) / len(actual),
        "macro avg": average(None),
        "weighted avg": average([row["support"] for row in rows.values()]),
    }
    ### END SOLUTION


def kmeans_topics(
    x: np.ndarray, vectors: Vectors, n_topics: int = 6, n_words: int = 50
) -> list[list[str]]:
    """For each cluster of the rows of x, the words nearest its centre, nearest first."""
    ### BEGIN SOLUTION
    centres = KMeans(n_topics, n_init=10, random_state=0).fit(x).cluster_centers_
    similarities = cosine_similarity(centres, np.array(list(vectors.values())))
    words = list(vectors)
    return [[words[i] for i in np.argsort(-row)[:n_words]] for row in similarities]
    ### END SOLUTION


def lda_topics(
    token_lists: list[list[str]], n_topics: int = 6, n_words: int = 50
) -> list[list[str]]:
    """For each topic that LDA finds, its heaviest words, heaviest first."""
    ### BEGIN SOLUTION
    counter = CountVectorizer(analyzer=list)  # the documents are tokenised already
    counts = counter.fit_transform(token_lists)
    lda = LatentDirichletAllocation(n_topics, random_state=0).fit(counts)
    words = counter.get_feature_names_out().tolist()
    return [[words[i] for i in np.argsort(-weights)[:n_words]] for weights in lda.components_]
    ### END SOLUTION


def classify(texts: list[str], model: Any, vectors: Vectors) -> list[str]:
    """The model's label for each raw text, whatever its language."""
    ### BEGIN SOLUTION
    rows = []
    for text in map(clean, texts):
        tokens = normalize(text, detect_language(text))
        rows.append(embed(tokens, vectors))
    return list(model.predict(np.array(rows)))
    ### END SOLUTION
