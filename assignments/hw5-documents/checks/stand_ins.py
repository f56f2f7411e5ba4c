"""Test helpers that run in the same process as documents.py."""

import gc
import json
import pickle
from types import FunctionType, ModuleType
from typing import Any

import numpy as np


class ToyTranslator:
    """A fake translator that records its calls. It turns 'le chat' into 'fr>es:le fr>es:chat'."""

    def __init__(self) -> None:
        self.calls: list[tuple[list[str], str, str]] = []

    def __call__(self, texts: list[str], source: str, target: str) -> list[str]:
        if isinstance(texts, str):
            raise TypeError("a translator takes a list of texts, not one text")
        texts = list(texts)
        self.calls.append((texts, source, target))
        return [" ".join(f"{source}>{target}:{word}" for word in text.split()) for text in texts]


class LargestColumn:
    """A model that gives each row the name of its largest column."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def predict(self, x: np.ndarray) -> list[str]:
        return [self.names[column] for column in np.argmax(x, axis=1)]


def saved_and_loaded(model: Any) -> Any:
    return pickle.loads(pickle.dumps(model))


def objectives(model: Any) -> list[str]:
    """Return the training objective of each XGBoost model that this object refers to."""
    from xgboost import Booster

    found, seen, waiting = [], set(), [model]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, ModuleType):
            continue
        seen.add(id(part))
        if isinstance(part, Booster):
            found.append(json.loads(part.save_config())["learner"]["objective"]["name"])
        elif isinstance(part, FunctionType):
            waiting += part.__closure__ or ()
        elif isinstance(part, type):
            if "<locals>" in part.__qualname__:  # a class made inside a function may hold a model
                waiting += vars(part).values()
        else:
            waiting += gc.get_referents(part)
    return found
