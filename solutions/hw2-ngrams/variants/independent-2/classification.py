"""Classify film reviews with naive Bayes. Run it with: python classification.py"""

import math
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
    models = {}
    sizes = {}
    memo = {"pos": {}, "neg": {}}
    for c in ["pos", "neg"]:
        models[c] = NGram(1, "imdb.vocab")
        models[c].train("sentiment_data/train/" + c)
        sizes[c] = len(list(Path("sentiment_data/train/" + c).glob("*.txt")))
    counts = {"pos": {"pos": 0, "neg": 0}, "neg": {"pos": 0, "neg": 0}}
    total = 0
    for gold in ["pos", "neg"]:
        for path in Path("sentiment_data/test/" + gold).glob("*.txt"):
            grams = models["pos"].get_ngrams(read_text(path), 1)
            score = {}
            for c in ["pos", "neg"]:
                score[c] = math.log(sizes[c] / (sizes["pos"] + sizes["neg"]))
                for g in grams:
                    if g not in memo[c]:
                        memo[c][g] = math.log(models[c].prob(g, {"k": 0.01}))
                    score[c] += memo[c][g]
            if score["pos"] > score["neg"]:
                counts[gold]["pos"] += 1
            else:
                counts[gold]["neg"] += 1
            total += 1
    print("DEBUG", counts)
    print("Accuracy", (counts["pos"]["pos"] + counts["neg"]["neg"]) / total)
    for c in ["pos", "neg"]:
        if c == "pos":
            print("Positive")
        else:
            print("Negative")
        p = counts[c][c] / (counts["pos"][c] + counts["neg"][c])
        r = counts[c][c] / (counts[c]["pos"] + counts[c]["neg"])
        print("    Precision", p)
        print("    Recall", r)
        print("    F-1", 2 * p * r / (p + r))


if __name__ == "__main__":
    main()
