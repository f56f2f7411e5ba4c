"""What the kit caches or skips, for a peer to do too. A peer's tests import this file first."""

import functools
import gc
import importlib
from collections.abc import Callable
from typing import Any

# The kit's file of this name is copied beside this one, since a peer's environment has no kit.
stand_ins = importlib.import_module("stand_ins")


def load_libraries(load: Callable[[], None]) -> None:
    """The kit's garbage collector never looks through the libraries, so the peer's need not."""
    gc.disable()
    load()
    gc.freeze()
    gc.enable()


def for_ngrams() -> None:
    """As in hw2's warm-up: NLTK loads without NumPy, and tokenises each text only once."""
    with stand_ins.without("numpy", "scipy", "sklearn"):
        import nltk

    for name in ("sent_tokenize", "word_tokenize"):
        tokenise = _remembering(getattr(nltk, name))
        setattr(nltk, name, tokenise)
        setattr(nltk.tokenize, name, tokenise)


def for_divar() -> None:
    """As in hw4's warm-up: nothing is drawn."""
    import pandas

    importlib.import_module("scipy.sparse")
    stand_ins.silence("matplotlib")
    pandas.DataFrame.plot = pandas.Series.plot = stand_ins.Inert()


def for_pandas() -> None:
    importlib.import_module("pandas")


def for_numpy() -> None:
    importlib.import_module("numpy.testing")


def _remembering(tokenise: Callable[..., list[str]]) -> Callable[..., list[str]]:
    cached = functools.lru_cache(1024)(tokenise)

    def fresh_copy(*args: Any, **kwargs: Any) -> list[str]:
        return list(cached(*args, **kwargs))

    return fresh_copy
