"""Lets a peer cache and skip what the kit does, to be fair. Its tests import this file first."""

import functools
import gc
import importlib
from collections.abc import Callable
from typing import Any

# The kit's file of this name is copied beside this one, since a peer's environment has no kit.
stand_ins = importlib.import_module("stand_ins")


def load_libraries(load: Callable[[], None]) -> None:
    """Call `load`, and keep the garbage collector away from what it loads, as the kit does."""
    gc.disable()
    load()
    gc.freeze()
    gc.enable()


def for_ngrams() -> None:
    """Load NLTK without NumPy, and tokenise each text only once, as hw2's warm-up does."""
    with stand_ins.without("numpy", "scipy", "sklearn"):
        import nltk

    for name in ("sent_tokenize", "word_tokenize"):
        tokenise = _with_cache(getattr(nltk, name))
        setattr(nltk, name, tokenise)
        setattr(nltk.tokenize, name, tokenise)


def for_divar() -> None:
    """Load the libraries and turn off plotting, as hw4's warm-up does."""
    import pandas

    importlib.import_module("scipy.sparse")
    stand_ins.silence("matplotlib")
    pandas.DataFrame.plot = pandas.Series.plot = stand_ins.Inert()


def for_pandas() -> None:
    importlib.import_module("pandas")


def for_numpy() -> None:
    importlib.import_module("numpy.testing")


def _with_cache(tokenise: Callable[..., list[str]]) -> Callable[..., list[str]]:
    cached = functools.lru_cache(1024)(tokenise)

    def fresh_copy(*args: Any, **kwargs: Any) -> list[str]:
        return list(cached(*args, **kwargs))

    return fresh_copy
