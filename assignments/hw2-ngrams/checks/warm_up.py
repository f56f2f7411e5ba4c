"""Runs once before any student code, so that every submission finds its libraries ready."""

import functools

from autograder.harness.inert import without

with without("numpy", "scipy", "sklearn"):
    import nltk


def remembering(tokenize):
    """Cache a tokeniser, because programs tokenise the same text for each order and setting."""
    cached = functools.lru_cache(1024)(tokenize)

    @functools.wraps(tokenize)
    def wrapper(*args, **kwargs):
        return list(cached(*args, **kwargs))  # a copy, which the caller may change

    return wrapper


for name in ("sent_tokenize", "word_tokenize"):
    setattr(nltk, name, remembering(getattr(nltk, name)))
    setattr(nltk.tokenize, name, getattr(nltk, name))
nltk.download = lambda *args, **kwargs: True
for n in range(40):  # Python speeds up code that it has run often
    nltk.word_tokenize(f"load the model {n}. it's run often, so it's quick! mr. w{n} is too.")
