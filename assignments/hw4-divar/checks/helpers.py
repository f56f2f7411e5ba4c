"""Reads the data files, and reads results in every form that the handout allows."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from autograder.harness import Remote, attempt, require

FILES = ["trainset.csv", "validationset.csv", "stopwords.txt"]


@dataclass
class Data:
    """The data files on which the notebook runs."""

    folder: Path
    files: dict[str, bytes] = field(default_factory=dict)  # to put beside the notebook

    @classmethod
    def to_copy(cls, folder):
        """Return data whose files are copied to the notebook's folder before it runs."""
        return cls(folder, {name: (folder / name).read_bytes() for name in FILES})

    @cached_property
    def train(self):
        return pd.read_csv(self.folder / "trainset.csv", usecols=["title", "cat1"])

    @cached_property
    def valid(self):
        return pd.read_csv(self.folder / "validationset.csv", usecols=["title", "desc", "cat1"])

    @cached_property
    def categories(self):
        return sorted(set(self.train["cat1"]))


def plain(value):
    """Turn an array, a sparse matrix or a pandas object into a list. Leave other values alone."""
    if isinstance(value, Remote):
        for method in ("toarray", "to_numpy"):
            if hasattr(value, method):
                return plain(getattr(value, method)())
    return value.tolist() if isinstance(value, np.ndarray) else value


def mapping(value, name):
    """Return a dictionary or a pandas series as a dictionary. Fail for anything else."""
    if isinstance(value, Remote) and hasattr(value, "to_dict"):
        value = value.to_dict()
    require(isinstance(value, dict), f"{name} should be a dictionary.", actual=value)
    return value


def numbers(value, name):
    """Return a result as an array of floats, or fail."""
    value = plain(value)
    try:
        array = np.array(value, dtype=float) if isinstance(value, list | tuple) else None
    except (TypeError, ValueError):
        array = None
    require(array is not None, f"{name} should be an array or a list of numbers.", actual=value)
    return array


def labels(value, count, name):
    """Return a flat list of `count` labels, from a row or a column."""
    value = plain(value)
    fits = isinstance(value, list | tuple) and len(value) == count
    require(fits, f"{name} should hold one label for each example.", actual=value)
    value = [v[0] if isinstance(v, list) and len(v) == 1 else v for v in value]
    is_text = all(isinstance(label, str) for label in value)
    require(is_text, f"{name} should hold the labels themselves, as strings.", actual=value)
    return value


def agreement(these, those):
    """Return the share of positions at which two lists are equal."""
    return float(np.mean([a == b for a, b in zip(these, those, strict=True)]))


def tokens(notebook, text):
    value = plain(notebook.preprocessing(text))
    words = value.split() if isinstance(value, str) else value
    is_text = isinstance(words, list | tuple) and all(isinstance(word, str) for word in words)
    require(is_text, "preprocessing should return a string or a list of strings.", actual=value)
    return list(words)


def token(notebook, word):
    """Return the token that the notebook's preprocessing makes of a content word."""
    found = [t for t in tokens(notebook, word) if t.startswith(word[:2])]
    require(found, "This needs a preprocessing that keeps content words.")
    return found[0]


def require_keeps_words(notebook):
    """Fail if the preprocessing loses even an ordinary word, here the word for sofa."""
    token(notebook, "مبل")


def vector(value, size):
    """Return a dense or sparse result of tf_idf as a flat array."""
    if isinstance(value, dict) and value and all(isinstance(k, int | tuple) for k in value):
        entries = {np.max(key): entry for key, entry in value.items()}  # SciPy's DOK format
        value = [entries.get(index, 0) for index in range(size)]
    return numbers(value, "The result of tf_idf").ravel()


class Fitted:
    """The notebook's classifier. It gets dense arrays, or sparse ones if it takes only those."""

    def __init__(self, notebook, x, y):
        self.model = notebook.LogisticRegression()
        require(isinstance(self.model, Remote), "LogisticRegression should be a class.")
        self.fit(x, y)

    def fit(self, x, y):
        self.classes = sorted(set(y))
        self._call(self.model.fit, x, np.array(y))

    def predict(self, x):
        return labels(self._call(self.model.predict, x), len(x), "The result of predict")

    def probabilities(self, x):
        p = numbers(self._call(self.model.predict_proba, x), "The result of predict_proba")
        message = "predict_proba should give a row for each example and a column for each class."
        require(p.shape == (len(x), len(self.classes)), message, actual=p)
        return p

    def _call(self, method, x, *rest):
        dense = attempt(method, np.array(x, dtype=float), *rest)
        if dense.error:
            again = attempt(method, sparse.csr_matrix(np.array(x, dtype=float)), *rest)
            if not again.error:
                return again.value
        return dense.result()
