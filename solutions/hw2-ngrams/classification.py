"""Classify film reviews with naive Bayes. Run it with: python classification.py"""

import math
from collections import Counter
from functools import cache
from pathlib import Path

from ngram import Gram, NGram, read_text

### BEGIN SOLUTION
K = 0.01
CLASSES = {"pos": "Positive", "neg": "Negative"}


def reviews(split: str, label: str) -> list[Path]:
    return sorted(Path("sentiment_data", split, label).glob("*.txt"))


def train(label: str) -> NGram:
    model = NGram(1, "imdb.vocab")
    model.train(f"sentiment_data/train/{label}")
    return model


@cache  # a unigram probability adds up the whole table, so ask once for each word
def log_likelihood(model: NGram, gram: Gram) -> float:
    return math.log2(model.addK_prob(gram, K))


def score(text: str, model: NGram, prior: float) -> float:
    """log P(class) + log P(text | class). The product itself would underflow to 0."""
    grams = model.get_ngrams(text, 1)
    return math.log2(prior) + sum(log_likelihood(model, gram) for gram in grams)


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def report(outcomes: Counter[tuple[str, str]]) -> None:
    """Print the metrics, given the number of reviews for each (actual, predicted) pair."""
    print("Accuracy", ratio(sum(outcomes[c, c] for c in CLASSES), outcomes.total()))
    for label, name in CLASSES.items():
        hits = outcomes[label, label]
        precision = ratio(hits, sum(outcomes[actual, label] for actual in CLASSES))
        recall = ratio(hits, sum(outcomes[label, predicted] for predicted in CLASSES))
        print(name)
        print("    Precision", precision)
        print("    Recall", recall)
        print("    F-1", ratio(2 * precision * recall, precision + recall))


### END SOLUTION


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
    """
    ### BEGIN SOLUTION
    models = {label: train(label) for label in CLASSES}
    sizes = {label: len(reviews("train", label)) for label in CLASSES}
    priors = {label: size / sum(sizes.values()) for label, size in sizes.items()}

    def classify(path: Path) -> str:
        text = read_text(path)
        return max(CLASSES, key=lambda label: score(text, models[label], priors[label]))

    report(Counter((label, classify(path)) for label in CLASSES for path in reviews("test", label)))
    ### END SOLUTION


if __name__ == "__main__":
    main()
