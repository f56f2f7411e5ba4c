"""A second solution: explicit loops, helper methods, NumPy, and the given code rewritten."""

import glob
import os
from collections import Counter, defaultdict, deque

import nltk
import numpy as np


class NGram:
    def __init__(
        self,
        ngram_size=3,
        vocab_file="vocab.txt",
        bos_token="<s>",
        eos_token="</s>",
        unk_token="<unk>",
    ):
        self.ngram_size, self.vocab_file = ngram_size, vocab_file
        self.bos, self.eos, self.unk = bos_token, eos_token, unk_token
        self.vocab = self.load_vocab(vocab_file)
        self.ngrams = {}

    def load_vocab(self, fname):
        return set(self._read(fname).split())

    def prob(self, ngram, params={}):
        if not params:
            return self._relative_frequency(ngram)
        if "k" in params:
            return self.addK_prob(ngram, params["k"])
        return self.interpolation_prob(ngram, params["lambdas"])

    def train(self, directory):
        for fname in glob.glob(os.path.join(directory, "*.txt")):
            self.mle(self._read(fname), self.ngrams)

    def test(self, fname, evalType="ppl", params={}):
        method = {"ppl": self.perplexity, "byWordMetrics": self.byWordMetrics}[evalType]
        return method(self._read(fname), params)

    @staticmethod
    def _read(fname):
        with open(fname, encoding="utf-8") as file:
            return file.read().replace("\n", " ")

    def _row(self, history):
        if len(history) == 0:
            return self.ngrams["1gram"]
        table, key = self.ngrams[str(len(history) + 1) + "gram"], " ".join(history)
        if key not in table:
            return {}
        return table[key]

    def _relative_frequency(self, ngram):
        row = self._row(ngram[:-1])
        if ngram[-1] not in row:
            return 0
        return row[ngram[-1]] / sum(row.values())

    def get_ngrams(self, data, size):
        result = []
        for sentence in nltk.tokenize.sent_tokenize(data.lower()):
            window = deque([self.bos] * size, maxlen=size)
            for token in nltk.tokenize.word_tokenize(sentence, preserve_line=True):
                window.append(token if token in self.vocab else self.unk)
                result.append(tuple(window))
            window.append(self.eos)
            result.append(tuple(window))
        return result

    def mle(self, data, ngrams):
        longest = Counter(self.get_ngrams(data, self.ngram_size))
        for n in range(self.ngram_size, 0, -1):
            name = str(n) + "gram"
            if n == 1:
                table = Counter(ngrams.get(name))
                for gram, count in longest.items():
                    table[gram[-1]] += count
            else:
                earlier = ngrams.get(name, {})
                table = defaultdict(Counter, {key: Counter(earlier[key]) for key in earlier})
                for gram, count in longest.items():
                    table[" ".join(gram[-n:-1])][gram[-1]] += count
            ngrams[name] = table
        return ngrams

    def addK_prob(self, ngram, k):
        row = self._row(ngram[:-1])
        total = 0
        for word in row:
            total += row[word]
        try:
            return (row.get(ngram[-1], 0) + k) / (total + k * (len(self.vocab) + 2))
        except ZeroDivisionError:
            return 0

    def interpolation_prob(self, ngram, lambdas):
        if round(sum(lambdas), 6) != 1 or not len(ngram) == len(lambdas) == self.ngram_size:
            raise AssertionError("bad arguments")
        estimates = [self._relative_frequency(ngram[-n:]) for n in range(len(ngram), 0, -1)]
        return np.dot(lambdas, estimates)

    def surprisal(self, ngram, params={}, epsilon=1e-10):
        return np.log(1 / (self.prob(ngram, params) or epsilon)) / np.log(2)

    def perplexity(self, data, params={}):
        grams = self.get_ngrams(data, self.ngram_size)
        return np.exp2(np.mean([self.surprisal(gram, params) for gram in grams]))

    def entropy(self, context, params={}, epsilon=1e-10):
        words = list(self.vocab) + [self.eos, self.unk]
        p = np.array([self.prob(context + (word,), params) for word in words], dtype=float)
        p[p == 0] = epsilon
        return -(p @ np.log2(p))

    def byWordMetrics(self, data, params={}):
        grams = self.get_ngrams(data, self.ngram_size)
        entropies = np.array([self.entropy(gram[:-1], params) for gram in grams])
        drops = np.clip(-np.diff(entropies, prepend=entropies[0]), 0, None)
        print("Token".ljust(12), "Surprisal", "Entropy", "Entropy Reduction")
        print("-" * 48)
        for i, gram in enumerate(grams):
            print(gram[-1].ljust(12), self.surprisal(gram, params), entropies[i], drops[i])

    def _continue(self, history):
        import random

        while True:
            bag = list(Counter(self._row(history)).elements())
            word = random.choice(bag)
            yield word
            if word == self.eos:
                return
            history = (history + [word])[1:]

    def generate(self, n):
        start = [self.bos] * (self.ngram_size - 1)
        return [" ".join(start + list(self._continue(start))) for _ in range(n)]
