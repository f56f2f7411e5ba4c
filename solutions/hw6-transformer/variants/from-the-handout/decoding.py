"""Written by a model that had only the released zip. The given docstrings are left out."""

from collections.abc import Callable

import numpy as np
from transformer import softmax

# Any language model: it takes all the ids so far, and returns the logits of the next token.
NextLogits = Callable[[list[int]], np.ndarray]


def with_temperature(logits: np.ndarray, temperature: float) -> np.ndarray:
    return softmax(logits / temperature)


def nucleus(probabilities: np.ndarray, top_p: float) -> np.ndarray:
    order = np.argsort(-probabilities)
    count = np.searchsorted(np.cumsum(probabilities[order]), top_p) + 1
    kept = np.zeros_like(probabilities)
    kept[order[:count]] = probabilities[order[:count]]
    return kept / kept.sum()


def sample(
    next_logits: NextLogits,
    prompt: list[int],
    max_tokens: int,
    rng: np.random.Generator,
    temperature: float = 1.0,
    top_p: float = 1.0,
    end: int | None = None,
) -> list[int]:
    new = []
    for _ in range(max_tokens):
        p = nucleus(with_temperature(next_logits(prompt + new), temperature), top_p)
        new.append(int(rng.choice(len(p), p=p)))
        if new[-1] == end:
            break
    return new


def beam_search(
    next_logits: NextLogits, prompt: list[int], max_tokens: int, width: int, end: int | None = None
) -> tuple[list[int], float]:
    beam = [([], 0.0)]
    for _ in range(max_tokens):
        candidates = []
        for ids, score in beam:
            if ids and ids[-1] == end:
                candidates.append((ids, score))
                continue
            log_p = np.log(softmax(next_logits(prompt + ids)))
            for token in range(len(log_p)):
                candidates.append((ids + [token], score + float(log_p[token])))
        beam = sorted(candidates, key=lambda h: -h[1])[:width]
    return beam[0]
