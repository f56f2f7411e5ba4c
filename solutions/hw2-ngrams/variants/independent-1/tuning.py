"""Choose the smoothing of a trigram model. Run it with: python tuning.py"""

from ngram import NGram

# Counts come from train_data, settings are chosen on eval_data, and only the winners see
# test_data, so the test figure is not biased by the choice. The search is a 3 + 3 grid;
# I have not run it on the full data, so I have no results to describe.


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
    for name, values in grid.items():
        results = []
        for v in values:
            ppl = model.test("eval_data/eval.txt", params={name: v})
            print(f"eval {name}={v} perplexity={ppl:.4f}")
            results.append((ppl, v))
        best = min(results)[1]
        ppl = model.test("test_data/test.txt", params={name: best})
        print(f"test {name}={best} perplexity={ppl:.4f}")


if __name__ == "__main__":
    main()
