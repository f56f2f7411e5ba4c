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


### BEGIN SOLUTION
def followers(ngrams: Tables, context: Gram) -> dict[str, int]:
    """How often each word came after the context."""
    table = ngrams[f"{len(context) + 1}gram"]
    return table.get(" ".join(context), {}) if context else table


### END SOLUTION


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
        """Replace this model with the one that `save` wrote."""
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
        """
        ### BEGIN SOLUTION
        grams = []
        for sentence in sent_tokenize(data.lower()):
            words = [w if w in self.vocab else self.unk for w in word_tokenize(sentence)]
            padded = [self.bos] * (size - 1) + words + [self.eos]
            grams += [tuple(padded[i : i + size]) for i in range(len(padded) - size + 1)]
        return grams
        ### END SOLUTION

    def mle(self, data: str, ngrams: Tables) -> Tables:
        """Add a text's counts, for every order from 1 to `ngram_size`, to `ngrams` and return it.

        `ngrams` may be empty or hold earlier counts. A context is its tokens joined by spaces.

        >>> tables = NGram(2, "tiny_vocab.txt").mle("dog dog", {})
        >>> tables["1gram"]
        {'dog': 2, '</s>': 1}
        >>> tables["2gram"]
        {'<s>': {'dog': 1}, 'dog': {'dog': 1, '</s>': 1}}
        """
        ### BEGIN SOLUTION
        for order in range(1, self.ngram_size + 1):
            table = ngrams.setdefault(f"{order}gram", {})
            for *context, word in self.get_ngrams(data, order):
                row = table.setdefault(" ".join(context), {}) if context else table
                row[word] = row.get(word, 0) + 1
        return ngrams
        ### END SOLUTION

    def addK_prob(self, ngram: Gram, k: float) -> float:
        """(count + k) / (context total + k * V), from the table for the n-gram's own length.

        V is the size of the vocabulary plus two, for `self.unk` and `self.eos`. 0 / 0 is 0.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> model.addK_prob(("cat", "sat"), 0.2)  # (1 + 0.2) / (2 + 0.2 * 10)
        0.3
        """
        ### BEGIN SOLUTION
        counts = followers(self.ngrams, ngram[:-1])
        outcomes = len(self.vocab) + 2  # <unk> and </s> can come next; <s> never does
        denominator = sum(counts.values()) + k * outcomes
        return (counts.get(ngram[-1], 0) + k) / denominator if denominator else 0.0
        ### END SOLUTION

    def interpolation_prob(self, ngram: Gram, lambdas: list[float]) -> float:
        """Mix the unsmoothed probabilities of every order. The highest order's weight is first.

        An unseen context adds 0. Raise AssertionError if the weights do not sum to one (allow for
        rounding) or if the n-gram does not have `ngram_size` tokens.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> round(model.interpolation_prob(("the", "dog"), [0.7, 0.3]), 4)  # .7 * 1/3 + .3 * 1/15
        0.2533
        """
        ### BEGIN SOLUTION
        assert math.isclose(sum(lambdas), 1), "the weights must sum to one"
        assert len(ngram) == self.ngram_size, "the n-gram must be of the model's order"
        return sum(weight * self.addK_prob(ngram[i:], 0) for i, weight in enumerate(lambdas))
        ### END SOLUTION

    def surprisal(self, ngram: Gram, params: Params = {}, epsilon: float = 1e-10) -> float:
        """-log2 of the n-gram's probability. `epsilon` replaces a probability of 0 only.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> model.surprisal(("cat", "ran"))
        1.0
        """
        ### BEGIN SOLUTION
        p = self.prob(ngram, params)
        return -math.log2(p if p > 0 else epsilon)
        ### END SOLUTION

    def perplexity(self, data: str, params: Params = {}) -> float:
        """2 to the power of the mean surprisal of a text's n-grams of `ngram_size`.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> round(model.perplexity("The dog sat."), 4)
        1.2457
        """
        ### BEGIN SOLUTION
        bits = [self.surprisal(gram, params) for gram in self.get_ngrams(data, self.ngram_size)]
        return 2 ** (sum(bits) / len(bits))
        ### END SOLUTION

    def entropy(self, context: Gram, params: Params = {}, epsilon: float = 1e-10) -> float:
        """-sum(p * log2 p) over all that can follow: the vocabulary, `self.unk` and `self.eos`.

        `context` has `ngram_size - 1` tokens. Where p is 0, drop the term or use `epsilon` for p.

        >>> model = NGram(2, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("The cat sat. The cat ran. The dog sat.", {})
        >>> round(model.entropy(("the",)), 4)
        0.9183
        """
        ### BEGIN SOLUTION
        # Sorted, because the order of a set changes between runs, and rounding with it.
        candidates = sorted(self.vocab | {self.unk, self.eos})
        probs = [self.prob((*context, word), params) for word in candidates]
        return sum(-p * math.log2(p) for p in probs if p > 0)
        ### END SOLUTION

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
        """
        ### BEGIN SOLUTION
        print("word\tsurprisal\tentropy\treduction")
        previous = 0.0  # no entropy is below 0, so the first reduction is 0
        for gram in self.get_ngrams(data, self.ngram_size):
            surprisal = self.surprisal(gram, params)
            entropy = self.entropy(gram[:-1], params)
            reduction = max(previous - entropy, 0)
            print(f"{gram[-1]}\t{surprisal:z.4f}\t{entropy:z.4f}\t{reduction:z.4f}")
            previous = entropy
        ### END SOLUTION

    def generate(self, n: int) -> list[str]:
        """Sample `n` sentences, each a string of tokens joined by spaces, padding included.

        Start from `ngram_size - 1` copies of `self.bos`. Draw each token in proportion to its count
        after the current context, in the table for `ngram_size`, until you draw `self.eos`.

        >>> model = NGram(3, "tiny_vocab.txt")
        >>> model.ngrams = model.mle("A bird sat", {})
        >>> model.generate(2)
        ['<s> <s> a bird sat </s>', '<s> <s> a bird sat </s>']
        """
        ### BEGIN SOLUTION
        sentences = []
        for _ in range(n):
            context = (self.bos,) * (self.ngram_size - 1)
            tokens = list(context)
            while self.eos not in tokens[-1:]:
                counts = followers(self.ngrams, context)
                [word] = random.choices(list(counts), weights=list(counts.values()))
                tokens.append(word)
                context = (*context, word)[1:]
            sentences.append(" ".join(tokens))
        return sentences
        ### END SOLUTION
