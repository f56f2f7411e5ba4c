"""Choose the smoothing of a trigram model. Run it with: python tuning.py"""

from ngram import NGram

# I count on train_data, choose settings on eval_data and report only the winners on test_data.
# Choosing on the test text would make its score look too good. I compare three values of k and
# three lists of weights, but have not run the full data, so I do not know yet which win.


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
    best_k = None
    best = None
    for k in [0.001, 0.01, 0.1]:
        ppl = model.test("eval_data/eval.txt", params={"k": k})
        print(f"eval k={k} perplexity={ppl:.4f}")
        if best is None or ppl < best:
            best = ppl
            best_k = k
    print("DEBUG best k", best_k, best)
    best_l = None
    best = None
    for l in [[0.2, 0.5, 0.3], [0.1, 0.5, 0.4], [0.6, 0.3, 0.1]]:
        ppl = model.test("eval_data/eval.txt", params={"lambdas": l})
        print(f"eval lambdas={l} perplexity={ppl:.4f}")
        if best is None or ppl < best:
            best = ppl
            best_l = l
    ppl = model.test("test_data/test.txt", params={"k": best_k})
    print(f"test k={best_k} perplexity={ppl:.4f}")
    ppl = model.test("test_data/test.txt", params={"lambdas": best_l})
    print(f"test lambdas={best_l} perplexity={ppl:.4f}")


if __name__ == "__main__":
    main()
