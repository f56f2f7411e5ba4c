"""A small random language, with the reference's answers to questions about it."""

import itertools
from typing import NamedTuple

from autograder.harness import expect, same

from .helpers import trained, untrained

# No Punkt model takes one of these for an abbreviation, and word_tokenize splits none.
WORDS = """
    abbey amber anchor apple arrow attic badge basket beacon bell blade bridge cabin candle castle
    cellar chapel cloak clover coach crow dagger dawn diary ember fable ferry flame forest garden
    ghost glove harbour hearth island ivory jewel kettle ladder lantern letter manor meadow mirror
    needle orchard parlour pebble quill raven ribbon saddle shadow spire thorn tower valley willow
""".split()  # noqa: SIM905
VOCAB_FILE = "drawn_vocab.txt"


class Question(NamedTuple):
    """A call of one method on a model of some order, and the reference's answer."""

    method: str
    size: int
    args: tuple
    answer: float


class Language:
    """A random vocabulary, a training text and the counts of that text.

    `common` words occur in the text. `unseen` words are only in the vocabulary, and the `unknown`
    word is only in the text. The `hub` is a word that only words of the vocabulary follow.
    """

    def __init__(self, rng, ngram, scratch):
        self.rng = rng
        words = rng.sample(WORDS, rng.randint(12, 15))
        self.unknown = words[0]
        self.common = words[1:5]
        self.hub = words[5]
        self.unseen = words[6:]
        self.vocab = "\n".join([*words[1:], ".", "!", ","])
        self.path = scratch / VOCAB_FILE
        self.path.write_text(self.vocab)
        self.ngram = ngram
        # These sentences give each order a context that several words follow, with unequal counts.
        a, b, c, d = self.common
        hub = self.hub
        fixed = f"{a} {b} {c} {d}. {a} {b} {c} {d}! {a} {b} {c} {self.unknown}. {d} {b} {c} {a}."
        hubs = f"{a} {hub} {c} {a} {hub} {c} {a} {hub} {d} {b} {hub} {c} {b} {hub} {d}."
        self.text = f"{fixed} {hubs} {self.sentences(4)}"
        self.counts = {}  # `reference` reads this
        self.counts = self.reference(4).mle(self.text, {})

    def sentences(self, n):
        """Return a text of n random sentences."""
        words = [*self.common, self.unknown]
        drawn = (self.rng.choices(words, k=self.rng.randint(2, 4)) for _ in range(n))
        return " ".join(" ".join(sentence) + self.rng.choice("..!") for sentence in drawn)

    def reference(self, size, **tokens):
        """Return the reference's model of this order, with the counts of the training text."""
        model = self.ngram.NGram(size, str(self.path), **tokens)
        model.ngrams = self.counts
        return model

    def seen(self, order):
        """Return the n-grams of the training text. Contexts with more followers come first."""
        grams = list(dict.fromkeys(self.reference(order).get_ngrams(self.text, order)))
        self.rng.shuffle(grams)
        contexts = [gram[:-1] for gram in grams]
        return sorted(grams, key=lambda gram: -contexts.count(gram[:-1]))

    def k(self):
        return self.rng.randint(5, 95) / 100

    def weights(self, n):
        """Return n unequal multiples of 1/64, which sum to exactly 1."""
        rest = self.rng.sample(range(2, 14), n - 1)
        return [part / 64 for part in (64 - sum(rest), *rest)]

    def questions(self, method, size, calls, n=2, counts=None):
        """Choose the first n calls whose answers differ, so that returning a constant fails."""
        chosen, model = [], self.reference(size)
        model.ngrams = counts or self.counts
        for args in calls:
            answer = getattr(model, method)(*args)
            if not any(same(answer, other.answer, rel=1e-3) for other in chosen):
                chosen.append(Question(method, size, args, answer))
            if len(chosen) == n:
                break
        return chosen

    def untrained(self, work, size, **tokens):
        return untrained(work, size, work.write(VOCAB_FILE, self.vocab), **tokens)

    def trained(self, work, size, counts=None):
        return trained(work, size, counts or self.counts, work.write(VOCAB_FILE, self.vocab))

    def ask(self, work, questions, compare=expect, counts=None, **options):
        """Make each call on the student's model, and compare the result with the right answer."""
        for size, group in itertools.groupby(questions, key=lambda question: question.size):
            model = self.trained(work, size, counts)
            for question in group:
                method = getattr(model, question.method)
                compare(method(*question.args), question.answer, **options)
