"""The counts that the public checks use, and helpers that each test one aspect of an answer."""

import math
import re
from collections import Counter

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
HUGE = 10**12  # compared with such counts, a count of 1 or any smoothing makes no difference
# What a result in bits is multiplied by if it is right, uses another base, or has the wrong sign.
LOG_FACTORS = [1, math.log(2), 1 / math.log(2), math.log10(2), -1]


def untrained(work, size, vocab="tiny_vocab.txt", **tokens):
    return work.module("ngram").NGram(size, vocab, **tokens)


def up_to(size, counts=COUNTS):
    """Return the tables of the orders from 1 to `size`."""
    return {f"{order}gram": counts[f"{order}gram"] for order in range(1, size + 1)}


def trained(work, size, counts=COUNTS, vocab="tiny_vocab.txt"):
    """Return a new model with the right counts, so that a mistake in mle does not matter."""
    model = untrained(work, size, vocab)
    model.ngrams = up_to(size, counts)
    return model


def require_list(grams):
    require(isinstance(grams, list | tuple), "The result should be a list.", actual=grams)


def words_of(grams):
    """Return the last token of each n-gram, without <s> and </s>."""
    require_list(grams)
    words = [gram[-1] if isinstance(gram, list | tuple) and gram else gram for gram in grams]
    return [word for word in words if word not in ("<s>", "</s>")]


def starts_of(grams):
    """Return the n-grams that begin a sentence."""
    require_list(grams)
    return [gram for gram in grams if isinstance(gram, list | tuple) and "<s>" in gram[:1]]


def with_counts(change, counts=COUNTS):
    """Return the same tables, with `change` applied to every count."""
    return {
        key: with_counts(change, value) if isinstance(value, dict) else change(value)
        for key, value in counts.items()
    }


def counted(model, text, ngrams):
    """Call mle and return the tables, whether it returned them or only filled them in."""
    call = attempt(model.mle, text, ngrams)
    return call.value if isinstance(call.result(), dict) else call.args[1]


def table_of(tables, name):
    require(isinstance(tables.get(name), dict), f"There should be a table called {name!r}.", tables)
    return tables[name]


def expect_table(tables, name, expected, with_numbers=True):
    """Compare one table with the expected one.

    This accepts tuples as contexts, and <s> as a unigram, because other checks test those.
    """
    found = {}
    for key, row in table_of(tables, name).items():
        context = " ".join(map(str, key)) if isinstance(key, tuple) else key
        if isinstance(row, dict) and isinstance(found.get(context), dict):
            row = Counter(found[context]) + Counter(row)
        if (name, context) != ("1gram", "<s>"):
            found[context] = row
    if with_numbers:
        expect(found, expected, f"the table {name!r}")
    else:
        found, expected = with_counts(bool, found), with_counts(bool, expected)
        expect(found, expected, f"which n-grams the table {name!r} has")


def expect_text_contexts(tables, name):
    contexts = list(table_of(tables, name))
    is_text = contexts and all(isinstance(context, str) for context in contexts)
    require(is_text, "A context should be one string.", actual=contexts)


def own_v(model, gram, v):
    """Return the V that a model uses, so that a wrong V fails only the checks about V.

    `gram` was seen once, and nothing else followed its context. `v` is the right V.
    """
    p = model.addK_prob(gram, 1)
    for candidate in range(1, 2 * v):
        if same(p, 2 / (1 + candidate)):
            return candidate
    return v


def expect_in_any_base(actual, expected, *also_accepted):
    """Compare a number of bits, but accept the wrong logarithm or sign. Another check tests those.

    `also_accepted` are the results of further mistakes that other checks test.
    """
    accepted = [value * factor for value in (expected, *also_accepted) for factor in LOG_FACTORS]
    if not any(same(actual, value, abs=1e-6) for value in accepted):
        expect(actual, expected, abs=1e-6)


def expect_perplexity(actual, expected, grams=0, bases=LOG_FACTORS):
    """Compare a perplexity, but accept an exponent that is multiplied by any of `bases`.

    If `grams`, the number of n-grams, is given, also accept a mean that divides by a wrong number.
    """
    divisors = [grams / other for other in range(1, grams + 5)] if grams else [1]
    if isinstance(actual, int | float) and actual > 0 and expected != 1:
        power = math.log(actual) / math.log(expected)
        if any(same(power, base * divisor, rel=1e-7) for base in bases for divisor in divisors):
            return
    expect(actual, expected)


def full_row(words, common):
    """Return counts in which every outcome is possible, but only those of `common` are likely."""
    row = dict.fromkeys([*words, "<unk>", "</s>"], 1)
    return row | {word: count * HUGE for word, count in common.items()}


def unweighted(row):
    """Return what entropy gives for these counts if it forgets to weight the surprisals."""
    return sum(math.log2(sum(row.values()) / count) for count in row.values())


class Table:
    """What byWordMetrics printed, column by column. Other lines are ignored."""

    def __init__(self, model, length, *args):
        call = attempt(model.byWordMetrics, *args)
        call.result()
        lines = [line.replace("|", " ").split() for line in call.printed.splitlines()]
        rows = [line for line in lines if len(line) > 3 and all(map(is_number, line[-3:]))]
        if len(rows) > length:  # debug output may end in numbers too
            clear_rows = [row for row in rows if len(row) == 4 and not row[0].endswith((":", "="))]
            rows = clear_rows or rows
        message = "It should print rows of a word and three numbers."
        require(rows, message, actual=call.printed)
        self.printed = call.printed
        self.has_header = any(len(line) >= 4 for line in lines[: lines.index(rows[0])])
        self.words = [" ".join(row[:-3]) for row in rows]
        self.surprisal = [float(row[-3]) for row in rows]
        self.entropy = [float(row[-2]) for row in rows]
        self.reduction = [float(row[-1]) for row in rows]

    def expect(self, column, expected):
        expect(getattr(self, column), expected, f"the {column} column", abs=ROUNDING)

    def expect_first_row(self, surprisal, entropy):
        found = [self.surprisal[0], self.entropy[0]]
        expect(found, [surprisal, entropy], "the first row's surprisal and entropy", abs=ROUNDING)

    def expect_reductions(self, expected):
        """Require the reductions to be right, or to follow from the table's own entropies.

        Wrong entropies have cost points in another check already.
        """
        before = [0, *self.entropy]
        drops = [max(a - b, 0) for a, b in zip(before, self.entropy, strict=False)]
        is_plausible = len(drops) == len(expected) and max(drops) > 0.1
        if not (is_plausible and same(self.reduction, drops, abs=2 * ROUNDING)):
            self.expect("reduction", expected)


def is_number(text):
    return re.fullmatch(f"{NUMBER}|-?inf|nan", text, re.IGNORECASE)
