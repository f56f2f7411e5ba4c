"""Draws with one uniform number, multiplies probabilities, and sets finished hypotheses aside."""

import math

import numpy as np
import transformer


def with_temperature(logits, temperature):
    return transformer.softmax(np.array([logit / temperature for logit in logits]))


def nucleus(probabilities, top_p):
    waiting = sorted(range(len(probabilities)), key=lambda i: probabilities[i])
    chosen, mass = set(), 0
    while waiting and mass < top_p:
        mass += probabilities[waiting[-1]]
        chosen.add(waiting.pop())
    return [p / mass if i in chosen else 0 for i, p in enumerate(probabilities)]


def sample(next_logits, prompt, max_tokens, rng, temperature=1.0, top_p=1.0, end=None):
    text = list(prompt)
    while len(text) < len(prompt) + max_tokens:
        left = rng.random()
        for token, p in enumerate(nucleus(with_temperature(next_logits(text), temperature), top_p)):
            left -= p
            if left < 0:
                break
        text.append(token)
        if end is not None and token == end:
            break
    return text[len(prompt) :]


def beam_search(next_logits, prompt, max_tokens, width, end=None):
    alive, done = [(1.0, [])], []
    for step in range(max_tokens):
        grown = []
        for p, ids in alive:
            for token, q in enumerate(with_temperature(next_logits(prompt + ids), 1)):
                grown.append((p * q, ids + [token]))
        grown.sort(reverse=True)
        done += [h for h in grown[:width] if h[1][-1] == end]
        alive = [h for h in grown[:width] if h[1][-1] != end]
    p, ids = max(alive + done)
    return ids, math.log(p)
