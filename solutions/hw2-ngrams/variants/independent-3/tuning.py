"""Choose the smoothing of a trigram model. Run it with: python tuning.py"""

from itertools import product

import numpy as np
from ngram import NGram

# Counts come from train, settings are chosen on eval, and only winners see test, so that the
# test figure is unbiased. The search is a grid; I have not run it on the full data.


def main() -> None:
    """Train on train_data/, compare settings on eval_data/ and report the winners on test_data/.

    Try at least three values of k and three lists of weights. Print a line for each trial, and
    one for the best k and the best weights on the test text, in this format:

        eval k=0.5 perplexity=123.4567
        eval lambdas=[0.5, 0.3, 0.2] perplexity=123.4567
        test k=0.5 perplexity=123.4567
        test lambdas=[0.5, 0.3, 0.2] perplexity=123.4567

    TODO (12 points): write this, then run `python test.py --test tuning`.
    """
    model = NGram(3, "vocab.txt")
    model.train("train_data")
    grids = {
        "k": np.logspace(-3, 0, 4),
        "lambdas": [
            np.array(w) / 10
            for w in product(range(1, 8, 2), range(1, 8, 2), (2, 4))
            if sum(w) == 10
        ],
    }
    for name, grid in grids.items():
        scores = [model.test("eval_data/eval.txt", params={name: v}) for v in grid]
        for v, s in zip(grid, scores):
            print(f"eval {name}={v} perplexity={s:.4f}")
        best = grid[np.argmin(scores)]
        print(
            f"test {name}={best} perplexity={model.test('test_data/test.txt', params={name: best}):.4f}"
        )


if __name__ == "__main__":
    main()
