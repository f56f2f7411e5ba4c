"""A right solution in another style: library calls, arrays for lists and XGBoost's own API."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import py3langid
import xgboost
from sklearn import cluster, decomposition, metrics, model_selection, preprocessing

NOISE = re.compile(r"</?[a-z][^>]*>|\{\{.*?\}\}|https?://\S+|[][|=]", re.I | re.S)


def clean(text: str) -> str:
    return re.sub(r"\s+", " ", NOISE.sub(" ", html.unescape(text))).strip()


def detect_language(text: str) -> str:
    return py3langid.classify(text[:2000])[0][:2] if text.strip() else "en"


def halves(words: list[str]) -> Iterator[str]:
    if len(words) <= 60:
        yield " ".join(words)
    else:
        yield from halves(words[: len(words) // 2])
        yield from halves(words[len(words) // 2 :])


def translate(texts: list[str], translator: Callable[..., list[str]], pivot: str = "es") -> Any:
    codes = [detect_language(t) if t.split() else pivot for t in texts]
    done: dict[int, list[str]] = {}
    for code in set(codes) - {pivot}:
        jobs = [(i, p) for i, t in enumerate(texts) if codes[i] == code for p in halves(t.split())]
        print("translating", len(jobs), "pieces")
        outputs = translator(texts=[p for _, p in jobs], source=code, target=pivot)
        for (i, _), output in zip(jobs, outputs, strict=True):
            done.setdefault(i, []).append(output)
    return tuple(" ".join(done.get(i, [t])) for i, t in enumerate(texts))


def normalize(text: str, language: str) -> list[str]:
    file = Path("stopwords", language + ".txt")
    seen = set(file.read_text("utf-8").split()) if file.exists() else set()
    kept = []
    for word in "".join(c if c.isalpha() else " " for c in text).lower().split():
        if word not in seen:
            seen.add(word)
            kept.append(word)
    return kept


def embed(tokens: list[str], vectors: dict[str, np.ndarray]) -> np.ndarray:
    total, n = np.zeros(len(next(iter(vectors.values()))), np.float32), 0
    for token in filter(vectors.__contains__, tokens):
        total += vectors[token]
        n += 1
    return total / max(n, 1)


def split(groups: list[str], test_size: float = 0.1, seed: int = 0) -> np.ndarray:
    splitter = model_selection.GroupShuffleSplit(1, test_size=test_size, random_state=seed)
    return next(splitter.split(groups, groups=groups))[1]


class Forest:
    def __init__(self, x: np.ndarray, labels: list[str]) -> None:
        self.classes, y = np.unique(labels, return_inverse=True)
        settings = {"objective": "multi:softprob", "num_class": len(self.classes), "subsample": 0.8}
        self.booster = xgboost.train(settings, xgboost.DMatrix(x, y), 30)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.classes[self.booster.predict(xgboost.DMatrix(x)).argmax(axis=1)]


def train_classifier(x: np.ndarray, labels: list[str]) -> Forest:
    return Forest(x, labels)


def report(actual: list[str], predicted: list[str]) -> dict[str, Any]:
    return metrics.classification_report(actual, predicted, output_dict=True, zero_division=0)


def kmeans_topics(x: np.ndarray, vectors: Any, n_topics: int = 6, n_words: int = 50) -> np.ndarray:
    centres = cluster.KMeans(n_clusters=n_topics).fit(x).cluster_centers_
    closeness = centres @ preprocessing.normalize(np.stack([*vectors.values()])).T
    return np.array([*vectors])[closeness.argsort()[:, ::-1][:, :n_words]]


def lda_topics(token_lists: list[list[str]], n_topics: int = 6, n_words: int = 50) -> list[Any]:
    bags = [Counter(tokens) for tokens in token_lists]
    vocabulary = list(sum(bags, Counter[str]()))
    lda = decomposition.LatentDirichletAllocation(n_topics, learning_method="online", n_jobs=-1)
    lda.fit(np.array([[bag[word] for word in vocabulary] for bag in bags]))
    ranked = (sorted(zip(row, vocabulary, strict=True), reverse=True) for row in lda.components_)
    return [tuple(word for _, word in pairs[:n_words]) for pairs in ranked]


def classify(texts: list[str], model: Any, vectors: dict[str, np.ndarray]) -> np.ndarray:
    bags = (normalize(clean(t), detect_language(clean(t))) for t in texts)
    return np.array([model.predict(embed(bag, vectors)[None])[0] for bag in bags])
