"""Ranks in a dictionary, a cache of chunks, one merge at a time, and arrays of ids."""

from collections import Counter, defaultdict

import numpy as np
import regex

CHUNK = regex.compile(r"'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+")


def split_into_chunks(text):
    return CHUNK.findall(text)


def single_bytes(chunk):
    return tuple(bytes([byte]) for byte in chunk.encode("utf-8"))


def make_vocabulary(merges):
    return [bytes([number]) for number in range(256)] + [left + right for left, right in merges]


def count_pairs(chunks):
    stats = defaultdict(int)
    for word, n in chunks.items():
        for pair, times in Counter(zip(word, word[1:])).items():
            stats[pair] += n * times
    return stats


def merge_pair(tokens, pair):
    stack = []
    for token in tokens:
        if stack and (stack[-1], token) == pair:
            stack[-1] += token
        else:
            stack.append(token)
    return tuple(stack)


def train_bpe(text, num_merges):
    words, found = Counter(map(single_bytes, split_into_chunks(text))), []
    while len(found) != num_merges and (stats := count_pairs(words)):
        found.append(min(stats, key=lambda pair: (-stats[pair], pair)))
        words = Counter({merge_pair(word, found[-1]): n for word, n in words.items()})
    return tuple(found)


class Tokenizer:
    def __init__(self, merges, vocabulary=None):
        if vocabulary is None:
            vocabulary = make_vocabulary(merges)
        self._rank = dict(zip(merges, range(len(merges))))
        self._token_of = dict(enumerate(vocabulary))
        self._id_of = {token: i for i, token in self._token_of.items()}
        self._known = {}

    def _cut(self, chunk):
        parts = list(single_bytes(chunk))
        while len(parts) > 1:
            rank, i = min(
                (self._rank.get(p, np.inf), i) for i, p in enumerate(zip(parts, parts[1:]))
            )
            if rank == np.inf:
                break
            parts[i] += parts.pop(i + 1)
        return parts

    def tokenize(self, text):
        chunks = split_into_chunks(text)
        self._known |= {chunk: self._cut(chunk) for chunk in set(chunks) - self._known.keys()}
        return tuple(token for chunk in chunks for token in self._known[chunk])

    def encode(self, text):
        return np.array([self._id_of[token] for token in self.tokenize(text)], dtype=np.int32)

    def decode(self, ids):
        return b"".join(map(self._token_of.get, ids)).decode(errors="replace")
