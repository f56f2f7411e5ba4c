"""Written by a model that had only the released zip. The given docstrings are left out."""

from collections import Counter
from itertools import pairwise

import regex

Tokens = tuple[bytes, ...]  # (b'b', b'an', b'an', b'a')
Pair = tuple[bytes, bytes]  # (b'a', b'n')

# GPT-2's rule: an English ending; letters, digits or other signs after an optional space; spaces.
CHUNK = regex.compile(r"'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+")


def split_into_chunks(text: str) -> list[str]:
    return CHUNK.findall(text)


def single_bytes(chunk: str) -> Tokens:
    return tuple(bytes([byte]) for byte in chunk.encode("utf-8"))


def make_vocabulary(merges: list[Pair]) -> list[bytes]:
    return [bytes([number]) for number in range(256)] + [left + right for left, right in merges]


def count_pairs(chunks: dict[Tokens, int]) -> dict[Pair, int]:
    totals = Counter()
    for tokens, times in chunks.items():
        for pair in pairwise(tokens):
            totals[pair] += times
    return dict(totals)


def merge_pair(tokens: Tokens, pair: Pair) -> Tokens:
    out = []
    i = 0
    while i < len(tokens):
        if i + 1 < len(tokens) and (tokens[i], tokens[i + 1]) == pair:
            out.append(tokens[i] + tokens[i + 1])
            i += 2
        else:
            out.append(tokens[i])
            i += 1
    return tuple(out)


def train_bpe(text: str, num_merges: int) -> list[Pair]:
    chunks = Counter(single_bytes(chunk) for chunk in split_into_chunks(text))
    learnt = []
    while len(learnt) < num_merges:
        counts = count_pairs(chunks)
        if not counts:
            break
        best = min(counts, key=lambda pair: (-counts[pair], pair))
        learnt.append(best)
        chunks = {merge_pair(tokens, best): times for tokens, times in chunks.items()}
    return learnt


class Tokenizer:
    def __init__(self, merges: list[Pair], vocabulary: list[bytes] | None = None) -> None:
        if vocabulary is None:
            vocabulary = make_vocabulary(merges)
        self.vocabulary = list(vocabulary)
        self.id_of = {token: i for i, token in enumerate(vocabulary)}
        self.rank = {pair: i for i, pair in enumerate(merges)}

    def tokenize(self, text: str) -> list[bytes]:
        out = []
        for chunk in split_into_chunks(text):
            tokens = single_bytes(chunk)
            while fitting := [pair for pair in pairwise(tokens) if pair in self.rank]:
                tokens = merge_pair(tokens, min(fitting, key=self.rank.get))
            out.extend(tokens)
        return out

    def encode(self, text: str) -> list[int]:
        return [self.id_of[token] for token in self.tokenize(text)]

    def decode(self, ids: list[int]) -> str:
        return b"".join(self.vocabulary[i] for i in ids).decode("utf-8", errors="replace")
