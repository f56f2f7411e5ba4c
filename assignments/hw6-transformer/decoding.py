"""From logits to text: task 6. README.md gives the rules and works the examples by hand."""

from collections.abc import Callable

import numpy as np
from transformer import softmax

# Any language model: it takes all the ids so far, and returns the logits of the next token.
NextLogits = Callable[[list[int]], np.ndarray]


def with_temperature(logits: np.ndarray, temperature: float) -> np.ndarray:
    """Return the probabilities of the next token at this temperature, which is above 0.

    >>> with_temperature(np.log([1.0, 3.0]), 0.5).round(4)
    array([0.1, 0.9])

    TODO (part of 15 points): write this, then run `python test.py --test decoding`.
    """
    raise NotImplementedError


def nucleus(probabilities: np.ndarray, top_p: float) -> np.ndarray:
    """Keep the fewest likeliest tokens that add up to top_p or more, and rescale them to sum to 1.

    >>> nucleus(np.array([0.15, 0.5, 0.05, 0.3]), 0.7).round(4)
    array([0.   , 0.625, 0.   , 0.375])

    TODO (part of 15 points): write this, then run `python test.py --test decoding`.
    """
    raise NotImplementedError


def sample(
    next_logits: NextLogits,
    prompt: list[int],
    max_tokens: int,
    rng: np.random.Generator,
    temperature: float = 1.0,
    top_p: float = 1.0,
    end: int | None = None,
) -> list[int]:
    """Draw up to `max_tokens` tokens, and stop after drawing `end`. Return the new tokens only.

    >>> from toys import Bigram
    >>> model = Bigram([[0.1, 0.5, 0.4], [0.4, 0.3, 0.3], [0.05, 0.05, 0.9]])
    >>> sample(model, [0], 3, np.random.default_rng(), top_p=0.2)
    [1, 0, 1]

    TODO (part of 15 points): write this, then run `python test.py --test decoding`.
    """
    raise NotImplementedError


def beam_search(
    next_logits: NextLogits, prompt: list[int], max_tokens: int, width: int, end: int | None = None
) -> tuple[list[int], float]:
    """Return the best new tokens that a beam of this width finds, and their log probability.

    >>> from toys import Bigram
    >>> model = Bigram([[0.1, 0.5, 0.4], [0.4, 0.3, 0.3], [0.05, 0.05, 0.9]])
    >>> beam_search(model, [0], 2, width=1)
    ([1, 0], -1.6094...)
    >>> beam_search(model, [0], 2, width=2)
    ([2, 2], -1.0216...)

    TODO (part of 15 points): write this, then run `python test.py --test decoding`.
    """
    raise NotImplementedError
