"""The counts that the public checks use, and ways to look at one aspect of an answer."""

import math
import re
from collections import Counter, defaultdict
from functools import cache

from autograder.harness import attempt, expect, require, same

# With tiny_vocab.txt, V is 8 + 2 = 10. "fox" is unknown; "bird" and "dog" are known but unseen.
TEXT = "the cat sat. the cat ran. the fox sat. a cat sat."
COUNTS = {
    "1gram": {"the": 3, "cat": 3, "sat": 3, ".": 4, "</s>": 4, "ran": 1, "<unk>": 1, "a": 1},
    "2gram": {
        "<s>": {"the": 3, "a": 1},
        "the": {"cat": 2, "<unk>": 1},
        "cat": {"sat": 2, "ran": 1},
        "sat": {".": 3},
        ".": {"</s>": 4},
        "ran": {".": 1},
        "<unk>": {"sat": 1},
        "a": {"cat": 1},
    },
    "3gram": {
        "<s> <s>": {"the": 3, "a": 1},
        "<s> the": {"cat": 2, "<unk>": 1},
        "the cat": {"sat": 1, "ran": 1},
        "cat sat": {".": 2},
        "sat .": {"</s>": 3},
        "cat ran": {".": 1},
        "ran .": {"</s>": 1},
        "the <unk>": {"sat": 1},
        "<unk> sat": {".": 1},
        "<s> a": {"cat": 1},
        "a cat": {"sat": 1},
    },
    "4gram": {
        "<s> <s> <s>": {"the": 3, "a": 1},
        "<s> <s> the": {"cat": 2, "<unk>": 1},
        "<s> the cat": {"sat": 1, "ran": 1},
        "the cat sat": {".": 1},
        "cat sat .": {"</s>": 2},
        "the cat ran": {".": 1},
        "cat ran .": {"</s>": 1},
        "<s> the <unk>": {"sat": 1},
        "the <unk> sat": {".": 1},
        "<unk> sat .": {"</s>": 1},
        "<s> <s> a": {"cat": 1},
        "<s> a cat": {"sat": 1},
        "a cat sat": {".": 1},
    },
}
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
ROUNDING = 0.0101  # two decimals, cut off or rounded
FALSE_ALARM = 2e-7  # of one check on random samples; an item has two


def untrained(work, size, vocab="tiny_vocab.txt", **tokens):
    return work.module("ngram").NGram(size, vocab, **tokens)


def up_to(size, counts=COUNTS):
    return {f"{order}gram": counts[f"{order}gram"] for order in range(1, size + 1)}


def trained(work, size, counts=COUNTS, vocab="tiny_vocab.txt"):
    """A new model with the right counts, so that a slip in mle does not matter."""
    model = untrained(work, size, vocab)
    model.ngrams = up_to(size, counts)
    return model


def words_of(grams):
    """The words in a list of unigrams, whatever the padding."""
    require(isinstance(grams, list | tuple), "The result should be a list.", actual=grams)
    words = [gram[-1] if isinstance(gram, list | tuple) and gram else gram for gram in grams]
    return [word for word in words if word not in ("<s>", "</s>")]


def counted(model, text, ngrams):
    """The tables after mle, whether it returned them or only filled them in."""
    call = attempt(model.mle, text, ngrams)
    return call.value if isinstance(call.result(), dict) else call.args[1]


def expect_table(tables, name, expected):
    require(name in tables, f"There should be a table called {name!r}.", actual=tables)
    expect(tables[name], expected, f"the table {name!r}")


def expect_in_any_base(actual, expected, is_power=False):
    """For checks of other rules: the wrong logarithm or sign has a check of its own."""
    factors = [math.log(2), 1 / math.log(2), math.log10(2), -1]
    slips = [expected**factor if is_power else expected * factor for factor in factors]
    if not any(same(actual, slip, abs=1e-6) for slip in slips):
        expect(actual, expected, abs=1e-6)


class Table:
    """What byWordMetrics printed, column by column. Other lines are ignored."""

    def __init__(self, model, length, *args):
        call = attempt(model.byWordMetrics, *args)
        call.result()
        lines = [line.replace("|", " ").split() for line in call.printed.splitlines()]
        rows = [line for line in lines if len(line) > 3 and all(map(is_number, line[-3:]))]
        if len(rows) > length:  # debug output may end in numbers too
            rows = [
                row for row in rows if len(row) == 4 and not row[0].endswith((":", "="))
            ] or rows
        message = "It should print rows of a word and three numbers."
        require(rows, message, actual=call.printed)
        self.printed = call.printed
        self.has_header = any(len(line) >= 4 for line in lines[: lines.index(rows[0])])
        self.words = [" ".join(row[:-3]) for row in rows]
        self.surprisal, self.entropy, self.reduction = (
            [float(row[column]) for row in rows] for column in (-3, -2, -1)
        )

    def expect(self, column, expected):
        expect(getattr(self, column), expected, f"the {column} column", abs=ROUNDING)

    def expect_reductions(self, expected):
        """Wrong entropies have cost points already, so the drops between them will do."""
        before = [0, *self.entropy]
        drops = [max(a - b, 0) for a, b in zip(before, self.entropy, strict=False)]
        is_plausible = len(drops) == len(expected) and max(drops) > 0.1
        if not (is_plausible and same(self.reduction, drops, abs=2 * ROUNDING)):
            self.expect("reduction", expected)


def is_number(text):
    return re.fullmatch(f"{NUMBER}|-?inf|nan", text, re.IGNORECASE)


def generated(model, n):
    sentences = model.generate(n)
    is_text = isinstance(sentences, list | tuple) and all(isinstance(s, str) for s in sentences)
    require(is_text and sentences, "The result should be a list of strings.", actual=sentences)
    return sentences


def unpadded(sentence):
    return " ".join(word for word in sentence.split() if word not in ("<s>", "</s>"))


def with_lower_orders(top):
    """All tables, given the longest. Forgetting a context's first token gives the next shorter."""
    size = len(next(iter(top)).split()) + 1
    tables = {}
    for dropped in range(size):
        merged = defaultdict(Counter)
        for context, row in top.items():
            merged[" ".join(context.split()[dropped:])].update(row)
        tables[f"{size - dropped}gram"] = {context: dict(row) for context, row in merged.items()}
    return tables | {"1gram": tables["1gram"][""]}


def expect_sentences(model, n, possible):
    """Every sample is one of `possible`, padding aside."""
    for sentence in generated(model, n):
        message = "The counts do not allow this sentence."
        require(unpadded(sentence) in possible, message, actual=sentence)


def expect_share(model, n, sentence, p):
    """Of n samples, about n * p are `sentence`."""
    samples = Counter(generated(model, n))
    require(samples.total() == n, f"There should be {n} sentences.", actual=samples.total())
    seen = sum(times for sample, times in samples.items() if unpadded(sample) == sentence)
    low, high = plausible(n, p)
    verdict = "never" if not seen else "too seldom" if seen < low else "too often"
    message = f"{sentence!r} came up {verdict}: {low} to {high} times in {n} would be right."
    require(low <= seen <= high, message, actual=seen)


@cache
def plausible(n, p):
    """The range that a binomial count leaves with a probability below FALSE_ALARM."""
    mass = [math.comb(n, i) * p**i * (1 - p) ** (n - i) for i in range(n + 1)]
    low = next(i for i in range(n + 1) if sum(mass[: i + 1]) > FALSE_ALARM / 2)
    high = next(i for i in range(n, -1, -1) if sum(mass[i:]) > FALSE_ALARM / 2)
    return low, high
