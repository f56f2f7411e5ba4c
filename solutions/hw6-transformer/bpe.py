"""Byte-pair encoding: tasks 1 and 2. README.md gives the rules and works the examples by hand."""

from collections import Counter
from itertools import pairwise

import regex

Tokens = tuple[bytes, ...]  # (b'b', b'an', b'an', b'a')
Pair = tuple[bytes, bytes]  # (b'a', b'n')

# GPT-2's rule: an English ending; letters, digits or other signs after an optional space; spaces.
CHUNK = regex.compile(r"'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+")


def split_into_chunks(text: str) -> list[str]:
    """Cut text into the chunks that no token may cross. This is given to you.

    >>> split_into_chunks("It's 42 km!")
    ['It', "'s", ' 42', ' km', '!']
    """
    return CHUNK.findall(text)


def single_bytes(chunk: str) -> Tokens:
    """Return the tokens of a chunk before any merge. This is given to you.

    >>> single_bytes("né")
    (b'n', b'\\xc3', b'\\xa9')
    """
    return tuple(bytes([byte]) for byte in chunk.encode("utf-8"))


def make_vocabulary(merges: list[Pair]) -> list[bytes]:
    """List the 256 single bytes, and then the token that each merge makes. This is given to you.

    >>> make_vocabulary([(b"a", b"n")])[255:]
    [b'\\xff', b'an']
    """
    return [bytes([number]) for number in range(256)] + [left + right for left, right in merges]


def count_pairs(chunks: dict[Tokens, int]) -> dict[Pair, int]:
    """Count the pairs of neighbouring tokens. `chunks` says how often each chunk occurs.

    >>> count_pairs({(b"a", b"n", b"a", b"n"): 3, (b"a", b"n"): 1})
    {(b'a', b'n'): 7, (b'n', b'a'): 3}
    """
    ### BEGIN SOLUTION
    counts: Counter[Pair] = Counter()
    for tokens, frequency in chunks.items():
        for pair in pairwise(tokens):
            counts[pair] += frequency
    return dict(counts)
    ### END SOLUTION


def merge_pair(tokens: Tokens, pair: Pair) -> Tokens:
    """Join every occurrence of the pair into one token, from left to right.

    >>> merge_pair((b"b", b"a", b"n", b"a", b"n", b"a"), (b"a", b"n"))
    (b'b', b'an', b'an', b'a')
    """
    ### BEGIN SOLUTION
    merged = []
    i = 0
    while i < len(tokens):
        if tuple(tokens[i : i + 2]) == tuple(pair):
            merged.append(tokens[i] + tokens[i + 1])
            i += 2
        else:
            merged.append(tokens[i])
            i += 1
    return tuple(merged)
    ### END SOLUTION


def train_bpe(text: str, num_merges: int) -> list[Pair]:
    """Return up to `num_merges` merges, in the order in which they are learnt from the text.

    >>> train_bpe("banana band band", 3)
    [(b'a', b'n'), (b'b', b'an'), (b' ', b'ban')]
    """
    ### BEGIN SOLUTION
    frequencies = Counter(split_into_chunks(text))
    chunks = {single_bytes(chunk): n for chunk, n in frequencies.items()}
    merges = []
    for _ in range(num_merges):
        counts = count_pairs(chunks)
        if not counts:
            break
        highest = max(counts.values())
        best = min(pair for pair in counts if counts[pair] == highest)
        merges.append(best)
        chunks = {merge_pair(tokens, best): n for tokens, n in chunks.items()}
    return merges
    ### END SOLUTION


class Tokenizer:
    """Turns any text into ids and back.

    >>> tokenizer = Tokenizer([(b"a", b"n"), (b"b", b"an"), (b" ", b"ban")])
    >>> tokenizer.tokenize("a bandana")
    [b'a', b' ban', b'd', b'an', b'a']
    >>> tokenizer.encode("a bandana")
    [97, 258, 100, 256, 97]
    >>> tokenizer.decode([257, 195, 169])
    'bané'
    """

    def __init__(self, merges: list[Pair], vocabulary: list[bytes] | None = None) -> None:
        """Keep what the other methods need. A token's id is its index in `vocabulary`."""
        if vocabulary is None:
            vocabulary = make_vocabulary(merges)
        ### BEGIN SOLUTION
        self.ranks = {pair: rank for rank, pair in enumerate(merges)}
        self.vocabulary = vocabulary
        self.ids = {token: id for id, token in enumerate(vocabulary)}
        ### END SOLUTION

    def tokenize(self, text: str) -> list[bytes]:
        """Return the tokens of the text. Within a chunk, merges that were learnt first go first."""
        ### BEGIN SOLUTION
        result: list[bytes] = []
        for chunk in split_into_chunks(text):
            tokens = single_bytes(chunk)
            while known := [pair for pair in pairwise(tokens) if pair in self.ranks]:
                earliest = min(known, key=lambda pair: self.ranks[pair])
                tokens = merge_pair(tokens, earliest)
            result.extend(tokens)
        return result
        ### END SOLUTION

    def encode(self, text: str) -> list[int]:
        """Return the ids of the text's tokens."""
        ### BEGIN SOLUTION
        return [self.ids[token] for token in self.tokenize(text)]
        ### END SOLUTION

    def decode(self, ids: list[int]) -> str:
        """Return the text that the ids stand for. Bytes that are not UTF-8 become U+FFFD."""
        ### BEGIN SOLUTION
        # One character may be spread over several tokens, so the bytes are joined first.
        joined = b"".join(self.vocabulary[id] for id in ids)
        return joined.decode("utf-8", errors="replace")
        ### END SOLUTION
