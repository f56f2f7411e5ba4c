"""An n-gram language model. README.md gives the rules and works the examples by hand."""

import json
import math
import random
from pathlib import Path
from typing import Any

import nltk
from nltk import sent_tokenize, word_tokenize

# The handout carries NLTK's sentence model, so there is nothing to download.
NLTK_DATA = Path(__file__).with_name("nltk_data")
if NLTK_DATA.is_dir():
    nltk.data.path.insert(0, str(NLTK_DATA.resolve()))

Gram = tuple[str, ...]  # ('the', 'cat')
Tables = dict[str, Any]  # {'1gram': {word: count}, '2gram': {context: {word: count}}, ...}
Params = dict[str, Any]  # {}, {'k': 0.1} or {'lambdas': [0.5, 0.3, 0.2]}


def read_text(fname: str | Path) -> str:
    """A file's text on one line: a line break does not end a sentence."""
    return Path(fname).read_text(encoding="utf-8").replace("\n", " ")


class NGram:
    """Predicts each word from the `ngram_size - 1` tokens before it."""

    def __init__(
        self,
        ngram_size: int = 3,
        vocab_file: str = "vocab.txt",
        bos_token: str = "<s>",
        eos_token: str = "</s>",
        unk_token: str = "<unk>",
    ) -> None:
        self.ngram_size = ngram_size
        self.vocab_file = vocab_file
        self.vocab = self.load_vocab(vocab_file)
        self.bos = bos_token
        self.eos = eos_token
        self.unk = unk_token
        self.ngrams: Tables = {}

    # Given to you.

    def load_vocab(self, fname: str) -> set[str]:
        """Return the words of a file that has one on each line."""
        with open(fname, encoding="utf-8") as lines:
            return {line.strip() for line in lines} - {""}

    def prob(self, ngram: Gram, params: Params = {}) -> float:
        """P(last token | the tokens before it), smoothed as `params` says."""
        if "lambdas" in params:
            return self.interpolation_prob(ngram, params["lambdas"])
        return self.addK_prob(ngram, params.get("k", 0))

    def train(self, directory: str | Path) -> None:
        """Add the counts of every .txt file in a directory to the model."""
        paths = sorted(Path(directory).glob("*.txt"))
        if not paths:
            raise FileNotFoundError(f"There are no .txt files in {directory}")
        for path in paths:
            self.ngrams = self.mle(read_text(path), self.ngrams)

    def test(self, fname: str | Path, evalType: str = "ppl", params: Params = {}) -> Any:
        """Return a file's perplexity ('ppl') or print its table ('byWordMetrics')."""
        if evalType == "ppl":
            return self.perplexity(read_text(fname), params)
        if evalType == "byWordMetrics":
            return self.byWordMetrics(read_text(fname), params)
        raise ValueError(f"evalType must be 'ppl' or 'byWordMetrics', not {evalType!r}")

    def save(self, fname: str | Path) -> None:
        """Write the model as JSON, which any text editor can show."""
        settings = ("ngram_size", "vocab_file", "bos", "eos", "unk", "ngrams")
        state = {name: getattr(self, name) for name in settings}
        state |= {"vocab_file": str(self.vocab_file), "vocab": sorted(self.vocab)}
        Path(fname).write_text(json.dumps(state, indent=1, default=int), encoding="utf-8")

    def load_pretrained(self, fname: str | Path) -> None:
        """Become the model that `save` wrote."""
        vars(self).update(json.loads(Path(fname).read_text(encoding="utf-8")))
        self.vocab = set(self.vocab)

    # Yours to write.

    def get_ngrams(self, data: str, size: int) -> list[Gram]:
        """List the n-grams of a text, in order, as tuples of `size` tokens.

        Lower-case the text, split it into sentences, then split those into words. Words outside
        the vocabulary become `self.unk`. Each sentence gets `size - 1` copies of `self.bos` before
        it and one `self.eos` after it.

        >>> NGram(2, "tiny_vocab.txt").get_ngrams("The fox ran", 2)
        [('<s>', 'the'), ('the', '<unk>'), ('<unk>', 'ran'), ('ran', '</s>')]

        TODO (25 points): write this, then run `python test.py --test ngrams`.
        """
        out = []
        for sent in sent_tokenize(data.lower()):
            words = [w if w in self.vocab else self.unk for w in word_tokenize(sent)]
            toks = [self.bos] * (size - 1) + words + [self.eos]
            out += [tuple(toks[i : i + size]) for i in range(len(toks) - size + 1)]
        return out

    def mle(self, data: str, ngrams: Tables) -> Tables:
        """Add a text's counts, for every order from 1 to `ngram_size`, to `ngrams` and return it.

        `ngrams` may be empty or hold earlier counts. A context is its tokens joined by spaces.

        >>> tables = NGram(2, "tiny_vocab.txt").mle("dog dog", {})
        >>> tables["1gram"]
        {'dog': 2, '</s>': 1}
        >>> tables["2gram"]
        {'<s>': {'dog': 1}, 'dog': {'dog': 1, '</s>': 1}}

        TODO (25 points): write this, then run `python test.py --test mle`.
        """
        for n in range(1, self.ngram_size + 1):
            table = ngrams.setdefault(f"{n}gram", {})
            for g in self.get_ngrams(data, n):
                row = table if n == 1 else table.setdefault(" ".join(g[:-1]), {})
                row[g[-1]] = row.get(g[-1], 0) + 1
        return ngrams

    def addK_prob(self, ngram: Gram, k: float) -> float:
        """(count + k) / (context total + k * V), from the table for the n-gram's own length.

        V is the size of the vocabulary plus two, for `self.unk` and `self.eos`. 0 / 0 is 0.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> model.addK_prob(("cat", "sat"), 0.2)  # (1 + 0.2) / (2 + 0.2 * 10)
        0.3

        TODO (25 points): write this, then run `python test.py --test addK`.
        """
        row = self.ngrams[f"{len(ngram)}gram"]
        if len(ngram) > 1:
            row = row.get(" ".join(ngram[:-1]), {})
        denom = sum(row.values()) + k * (len(self.vocab) + 2)
        return (row.get(ngram[-1], 0) + k) / denom if denom else 0.0

    def interpolation_prob(self, ngram: Gram, lambdas: list[float]) -> float:
        """Mix the unsmoothed probabilities of every order. The first weight is the longest's.

        An unseen context adds 0. Raise AssertionError if the weights do not sum to one (allow for
        rounding) or if the n-gram does not have `ngram_size` tokens.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> round(model.interpolation_prob(("the", "dog"), [0.7, 0.3]), 4)  # .7 * 1/3 + .3 * 1/15
        0.2533

        TODO (25 points): write this, then run `python test.py --test interpolate`.
        """
        assert len(ngram) == self.ngram_size
        assert math.isclose(sum(lambdas), 1)
        return sum(w * self.addK_prob(ngram[i:], 0) for i, w in enumerate(lambdas))

    def surprisal(self, ngram: Gram, params: Params = {}, epsilon: float = 1e-10) -> float:
        """-log2 of the n-gram's probability. `epsilon` stands in for a probability of 0 only.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> model.surprisal(("cat", "ran"))
        1.0

        TODO (10 points): write this, then run `python test.py --test surprisal`.
        """
        return -math.log2(self.prob(ngram, params) or epsilon)

    def perplexity(self, data: str, params: Params = {}) -> float:
        """2 to the power of the mean surprisal of a text's n-grams of `ngram_size`.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> round(model.perplexity("The dog sat."), 4)
        1.2457

        TODO (10 points): write this, then run `python test.py --test perplexity`.
        """
        grams = self.get_ngrams(data, self.ngram_size)
        return 2 ** (sum(self.surprisal(g, params) for g in grams) / len(grams))

    def entropy(self, context: Gram, params: Params = {}, epsilon: float = 1e-10) -> float:
        """-sum(p * log2 p) over all that can follow: the vocabulary, `self.unk` and `self.eos`.

        `context` has `ngram_size - 1` tokens. Where p is 0, drop the term or use `epsilon` for p.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> round(model.entropy(("the",)), 4)
        0.9183

        TODO (10 points): write this, then run `python test.py --test entropy`.
        """
        ps = [self.prob((*context, w), params) for w in self.vocab | {self.unk, self.eos}]
        return -sum(p * math.log2(p) for p in ps if p > 0)

    def byWordMetrics(self, data: str, params: Params = {}) -> None:
        """Print a header, then a row for each of the text's n-grams of `ngram_size`.

        A row has the last token, its surprisal, the entropy of the context before it, and
        max(previous row's entropy - this row's, 0), which is 0 in the very first row. Put any
        whitespace between the columns, and print two decimals or more.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> model.byWordMetrics("The dog sat.")  # doctest: +NORMALIZE_WHITESPACE
        word  surprisal  entropy  reduction
        the      0.0000   0.0000     0.0000
        dog      1.5850   0.9183     0.0000
        sat      0.0000   0.0000     0.9183
        .        0.0000   0.0000     0.0000
        </s>     0.0000   0.0000     0.0000

        TODO (10 points): write this, then run `python test.py --test byWordMetrics`.
        """
        print("word\tsurprisal\tentropy\treduction")
        prev = 0
        for g in self.get_ngrams(data, self.ngram_size):
            h = self.entropy(g[:-1], params)
            print(f"{g[-1]}\t{self.surprisal(g, params):.4f}\t{h:.4f}\t{max(prev - h, 0):.4f}")
            prev = h

    def generate(self, n: int) -> list[str]:
        """Sample `n` sentences, each a string of tokens joined by spaces, padding included.

        Start from `ngram_size - 1` copies of `self.bos`. Draw each token in proportion to its count
        after the current context, in the table for `ngram_size`, until you draw `self.eos`.

        >>> model = NGram(3, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("A bird sat", {})
        >>> model.generate(2)
        ['<s> <s> a bird sat </s>', '<s> <s> a bird sat </s>']

        TODO (25 points): write this, then run `python test.py --test generate`.
        """
        size = self.ngram_size
        table = self.ngrams[f"{size}gram"]
        out = []
        for _ in range(n):
            toks = [self.bos] * (size - 1)
            while not toks or toks[-1] != self.eos:
                row = table if size == 1 else table[" ".join(toks[-(size - 1) :])]
                toks += random.choices(list(row), weights=list(row.values()))
            out.append(" ".join(toks))
        return out
