"""Classify film reviews with naive Bayes. Run it with: python classification.py"""

from functools import cache
from pathlib import Path

import numpy as np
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
    classes = ["pos", "neg"]
    files = lambda split, c: sorted(Path("sentiment_data", split, c).glob("*.txt"))
    models = [NGram(1, "imdb.vocab") for _ in classes]
    for m, c in zip(models, classes):
        m.train(f"sentiment_data/train/{c}")
    n = np.array([len(files("train", c)) for c in classes])
    logp = cache(lambda g: np.log([m.addK_prob(g, 1) for m in models]))
    predict = lambda f: np.argmax(
        np.log(n / n.sum()) + sum(map(logp, models[0].get_ngrams(read_text(f), 1)))
    )
    cm = np.array(
        [np.bincount([predict(f) for f in files("test", c)], minlength=2) for c in classes]
    )
    p, r = cm.diagonal() / cm.sum(0), cm.diagonal() / cm.sum(1)
    print(f"Accuracy {cm.trace() / cm.sum():.4f}")
    for name, a, b, f in zip(["Positive", "Negative"], p, r, 2 * p * r / (p + r)):
        print(f"{name}\n    Precision {a:.4f}\n    Recall {b:.4f}\n    F-1 {f:.4f}")


if __name__ == "__main__":
    main()
