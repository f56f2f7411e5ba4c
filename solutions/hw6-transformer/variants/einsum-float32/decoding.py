"""No loop over tokens: cumulative sums, Gumbel noise, and a beam that is one matrix."""

import numpy as np
from transformer import softmax


def with_temperature(logits, temperature):
    return softmax(np.float32(logits - logits.max()) / temperature)


def nucleus(probabilities, top_p):
    p = np.array(probabilities, dtype=np.float32)
    order = p.argsort()[::-1]
    p[order[np.searchsorted(p[order].cumsum(), top_p) + 1 :]] = 0
    return p / p.sum()


def sample(next_logits, prompt, max_tokens, rng, temperature=1.0, top_p=1.0, end=None):
    out = []
    while len(out) < max_tokens and out[-1:] != [end]:
        p = nucleus(with_temperature(next_logits([*prompt, *out]), temperature), top_p)
        with np.errstate(divide="ignore"):
            out.append(np.argmax(np.log(p) + rng.gumbel(size=p.shape)))
    return np.array(out)


def beam_search(next_logits, prompt, max_tokens, width, end=None):
    texts, scores = [()], np.zeros(1, dtype=np.float32)
    for _ in range(max_tokens):
        if end in texts[0]:  # scores only fall, so nothing can overtake it
            break
        logits = np.float32([next_logits([*prompt, *text]) for text in texts])
        table = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        for row, text in zip(table, texts):
            if end in text:
                row[:] = np.where(np.arange(len(row)) == end, 0, -np.inf)
        table += scores[:, None]
        rows, tokens = np.unravel_index(np.argsort(-table, axis=None)[:width], table.shape)
        texts = [texts[r] if end in texts[r] else (*texts[r], t) for r, t in zip(rows, tokens)]
        scores = table[rows, tokens]
    return texts[0], scores[0]
