"""Choose the smoothing of a trigram model. Run it with: python tuning.py"""

from ngram import NGram

# <!-- if tuning_notes -->
# Tuning notes, marked by a person: replace this comment with your own. Which data did you use for
# what, and why? How did the search go?
# <!-- /if -->

### BEGIN SOLUTION
# The counts come from train_data alone. Settings are compared on eval_data, because on its own
# training text a model always looks best with no smoothing. test_data is read only for the two
# winners, because a score that has helped to choose a setting is too optimistic. The values of k go
# up by factors of ten, and on the novels the best, 0.01, lies inside the range. Most trigrams of a
# new author are unseen, so weight on the shorter contexts helps, and interpolation is far better.
KS = [0.001, 0.01, 0.1, 1]
LAMBDAS = [[0.6, 0.3, 0.1], [0.4, 0.4, 0.2], [0.2, 0.5, 0.3], [0.1, 0.3, 0.6]]


def report(model: NGram, split: str, name: str, value: object) -> float:
    """Print and return the perplexity of one setting on 'eval' or 'test'."""
    perplexity = model.test(f"{split}_data/{split}.txt", params={name: value})
    print(f"{split} {name}={value} perplexity={perplexity:.4f}")
    return perplexity


### END SOLUTION


def main() -> None:
    """Train on train_data/, compare settings on eval_data/ and report the winners on test_data/.

    Try at least three values of k and three lists of weights. Print a line for each trial, and
    one for the best k and the best weights on the test text, in this format:

        eval k=0.5 perplexity=123.4567
        eval lambdas=[0.5, 0.3, 0.2] perplexity=123.4567
        test k=0.5 perplexity=123.4567
        test lambdas=[0.5, 0.3, 0.2] perplexity=123.4567
    """
    ### BEGIN SOLUTION
    model = NGram(3, "vocab.txt")
    model.train("train_data")
    best_k = min(KS, key=lambda k: report(model, "eval", "k", k))
    best_lambdas = min(LAMBDAS, key=lambda lambdas: report(model, "eval", "lambdas", lambdas))
    report(model, "test", "k", best_k)
    report(model, "test", "lambdas", best_lambdas)
    ### END SOLUTION


if __name__ == "__main__":
    main()
