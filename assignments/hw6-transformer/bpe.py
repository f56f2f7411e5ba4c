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

    TODO (part of 15 points): write this, then run `python test.py --test bpe_train`.
    """
    raise NotImplementedError


def merge_pair(tokens: Tokens, pair: Pair) -> Tokens:
    """Join every occurrence of the pair into one token, from left to right.

    >>> merge_pair((b"b", b"a", b"n", b"a", b"n", b"a"), (b"a", b"n"))
    (b'b', b'an', b'an', b'a')

    TODO (part of 15 points): write this, then run `python test.py --test bpe_train`.
    """
    raise NotImplementedError


def train_bpe(text: str, num_merges: int) -> list[Pair]:
    """Return up to `num_merges` merges, in the order in which they are learnt from the text.

    >>> train_bpe("banana band band", 3)
    [(b'a', b'n'), (b'b', b'an'), (b' ', b'ban')]

    TODO (part of 15 points): write this, then run `python test.py --test bpe_train`.
    """
    raise NotImplementedError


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
        """Keep what the other methods need. A token's id is its index in `vocabulary`.

        TODO (part of 15 points): write this, then run `python test.py --test tokenizer`.
        """
        if vocabulary is None:
            vocabulary = make_vocabulary(merges)
        raise NotImplementedError

    def tokenize(self, text: str) -> list[bytes]:
        """Return the tokens of the text. Within a chunk, merges that were learnt first go first.

        TODO (part of 15 points): write this, then run `python test.py --test tokenizer`.
        """
        raise NotImplementedError

    def encode(self, text: str) -> list[int]:
        """Return the ids of the text's tokens.

        TODO (part of 15 points): write this, then run `python test.py --test tokenizer`.
        """
        raise NotImplementedError

    def decode(self, ids: list[int]) -> str:
        """Return the text that the ids stand for. Bytes that are not UTF-8 become U+FFFD.

        TODO (part of 15 points): write this, then run `python test.py --test tokenizer`.
        """
        raise NotImplementedError
