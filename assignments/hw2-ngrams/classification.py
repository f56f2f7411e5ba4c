"""Classify film reviews with naive Bayes. Run it with: python classification.py"""

import math
from collections import Counter
from functools import cache
from pathlib import Path

from ngram import Gram, NGram, read_text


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
    raise NotImplementedError


if __name__ == "__main__":
    main()
