"""Choose the smoothing of a trigram model. Run it with: python tuning.py"""

from ngram import NGram

# Counts come from train_data, settings are chosen on eval_data, and only the winners see test_data,
# so that the test score is not biased by the choice. The grid has three values of k and three lists
# of weights. I have not run it on the novels, so I have no results of the search to report.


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
    grid = {"k": [0.001, 0.01, 0.1], "lambdas": [[0.2, 0.5, 0.3], [0.1, 0.5, 0.4], [0.5, 0.3, 0.2]]}
    best = {}
    for name, values in grid.items():
        scores = []
        for v in values:
            scores.append(model.test("eval_data/eval.txt", params={name: v}))
            print(f"eval {name}={v} perplexity={scores[-1]:.4f}")
        best[name] = values[scores.index(min(scores))]
    for name, v in best.items():
        print(
            f"test {name}={v} perplexity={model.test('test_data/test.txt', params={name: v}):.4f}"
        )


if __name__ == "__main__":
    main()
