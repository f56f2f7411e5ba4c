"""Small data sets on which a given wrong model must get another accuracy than the right one.

Their words are plain, never repeat within a sentence and all occur in both files, so no choice of
tokeniser changes a prediction. Nothing is near a tie.
"""

from itertools import cycle, islice, product
from typing import NamedTuple

from .runs import Corpus, Labelled


class Design(NamedTuple):
    """Sentences are spelt with the letters a to e, each of which stands for a word."""

    negative: str
    positive: str
    easy: str  # one sentence of each class, on which the usual wrong models are right too
    probes: str = ""  # those on which the wrong model differs
    labels: str = ""  # often the opposite of the right prediction: a wrong model scores higher

    def corpus(self, words: list[str], misses: int, size: int = 0, swap: bool = False) -> Corpus:
        """`misses` easy sentences are mislabelled. By default both files are of one size."""

        def spell(sentences: Labelled) -> Labelled:
            word = dict(zip("abcde", words, strict=True))
            return [(" ".join(map(word.__getitem__, s)), y ^ swap) for s, y in sentences]

        train = [(s, y) for y in (0, 1) for s in (self.negative, self.positive)[y].split()]
        probes = 2 * list(zip(self.probes.split(), map(int, self.labels), strict=True))
        easy = islice(cycle(enumerate(self.easy.split())), (size or len(train)) - len(probes))
        test = probes + [(s, y ^ (i < misses)) for i, (y, s) in enumerate(easy)]
        return Corpus(spell(train[::2] + train[1::2]), spell(test))


def long_sentences(good: str, bad: str, misses: int) -> Corpus:
    """Two test sentences have a probability below 1e-330 under either class."""
    words = ["".join(parts) for parts in product("bdfgklmnpr", "aeiou", "zvx", "aeio")]
    ours, theirs = words[::2], words[1::2]
    train = [(" ".join([*ours, good]), 1), (" ".join([*theirs, bad]), 0)]
    test = [(" ".join(ours + theirs[:260]), 1), (" ".join(theirs + ours[:260]), 0)]
    short = 3 * [(good, 1), (bad, 0)]
    return Corpus(train + short, test + [(s, y ^ (i < misses)) for i, (s, y) in enumerate(short)])
