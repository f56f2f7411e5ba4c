"""Classify film reviews with naive Bayes. Run it with: python classification.py"""

import math
from collections import Counter
from functools import cache
from pathlib import Path

from ngram import NGram, read_text


def main() -> None:
    """Train on sentiment_data/train/, classify sentiment_data/test/ and print the metrics.

    Use one unigram model for each class, the vocabulary imdb.vocab, add-k smoothing with any k
    from 0.001 to 2, and class priors from the training reviews. Print in this format:

        Accuracy 0.75
        Positive
            Precision 0.6667
            Recall 1.0
            F-1 0.8
        Negative
            Precision 1.0
            Recall 0.5
            F-1 0.6667

    TODO (20 points): write this, then run `python test.py --test sentiment`.
    """
    root = Path("sentiment_data")
    names = {"pos": "Positive", "neg": "Negative"}
    models, sizes = {}, {}
    for c in names:
        models[c] = NGram(1, "imdb.vocab")
        models[c].train(root / "train" / c)
        sizes[c] = len(list((root / "train" / c).glob("*.txt")))

    @cache
    def logp(c, g):
        return math.log(models[c].addK_prob(g, 0.01))

    seen = Counter()
    for gold in names:
        for path in (root / "test" / gold).glob("*.txt"):
            grams = models[gold].get_ngrams(read_text(path), 1)
            guess = max(
                names,
                key=lambda c: (
                    math.log(sizes[c] / sum(sizes.values())) + sum(logp(c, g) for g in grams)
                ),
            )
            seen[gold, guess] += 1
    print(f"Accuracy {sum(seen[c, c] for c in names) / seen.total():.4f}")
    for c, name in names.items():
        p = seen[c, c] / sum(seen[g, c] for g in names)
        r = seen[c, c] / sum(seen[c, g] for g in names)
        print(
            f"{name}\n    Precision {p:.4f}\n    Recall {r:.4f}\n    F-1 {2 * p * r / (p + r):.4f}"
        )


if __name__ == "__main__":
    main()
