"""Choose the smoothing of a trigram model. Run it with: python tuning.py"""

from ngram import NGram

# Tuning notes, marked by a person: replace this comment with your own. Which data did you use for
# what, and why? How did the search go?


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
    raise NotImplementedError


if __name__ == "__main__":
    main()
