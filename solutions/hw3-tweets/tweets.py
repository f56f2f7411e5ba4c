"""Logistic regression on tweets. README.md gives the rules and works the examples by hand."""

import re
import string
from collections import Counter
from pathlib import Path
from typing import Any

import nltk
import numpy as np
from nltk.corpus import stopwords, twitter_samples
from nltk.stem import PorterStemmer
from nltk.tokenize import TweetTokenizer
from nltk.tokenize.casual import EMOTICON_RE

# The handout carries the tweets and the stop words, so there is nothing to download.
NLTK_DATA = Path(__file__).with_name("nltk_data")
if NLTK_DATA.is_dir():
    nltk.data.path.insert(0, str(NLTK_DATA.resolve()))

# Labels and weights reach your functions flat, as (m,). Set this to get columns, (m, 1).
COLUMNS = False

Freqs = dict[tuple[str, int], int]  # {('sun', 1): 2, ...}

### BEGIN SOLUTION
URL = re.compile(r"https?://\S+")
TOKENIZER = TweetTokenizer(preserve_case=False, strip_handles=True, reduce_len=True)
STEMMER = PorterStemmer()
UNWANTED = set(stopwords.words("english")) | set(string.punctuation)
### END SOLUTION


def process_tweet(tweet: str) -> list[str]:
    """Return the tweet's stems, without handles, URLs, stop words and punctuation.

    >>> process_tweet("@sky_7 The clouds are clearing! https://example.org/a :)")
    ['cloud', 'clear', ':)']
    """
    ### BEGIN SOLUTION
    tokens = TOKENIZER.tokenize(URL.sub(" ", tweet))
    # Filter first: the stem of a stop word may not be on the list.
    return [STEMMER.stem(token) for token in tokens if token not in UNWANTED]
    ### END SOLUTION


def build_freqs(tweets: list[str], labels: np.ndarray) -> Freqs:
    """Count how often each token occurs in the tweets of each label.

    >>> build_freqs(["Sun, sun and rain", "Rain!"], np.array([1, 0]))
    {('sun', 1): 2, ('rain', 1): 1, ('rain', 0): 1}
    """
    ### BEGIN SOLUTION
    freqs: Counter[tuple[str, int]] = Counter()
    for tweet, label in zip(tweets, np.ravel(labels), strict=True):
        for word in process_tweet(tweet):
            freqs[word, int(label)] += 1
    return dict(freqs)
    ### END SOLUTION


def extract_features(tweet: str, freqs: Freqs) -> np.ndarray:
    """Return [1, the sum of the tokens' positive counts, the sum of their negative counts].

    >>> extract_features("Rain, rain, sun", {("sun", 1): 2, ("rain", 1): 1, ("rain", 0): 1})
    array([1., 4., 2.])
    """
    ### BEGIN SOLUTION
    words = process_tweet(tweet)
    positive = sum(freqs.get((word, 1), 0) for word in words)
    negative = sum(freqs.get((word, 0), 0) for word in words)
    return np.array([1, positive, negative], dtype=float)
    ### END SOLUTION


def sigmoid(z: float | np.ndarray) -> Any:
    """Return the sigmoid of a number, or of each element of an array, leaving `z` as it is.

    >>> sigmoid(np.array([-1, 0, 1])).round(4)
    array([0.2689, 0.5   , 0.7311])
    """
    ### BEGIN SOLUTION
    return 1 / (1 + np.exp(-z))
    ### END SOLUTION


def cost(x: np.ndarray, y: np.ndarray, theta: np.ndarray) -> float:
    """Return the mean log loss of the weights `theta` on the rows of `x`, whose labels are `y`.

    >>> round(cost(np.array([[1.0, 5, 1], [1, 1, 1]]), np.array([1, 0]), np.zeros(3)), 4)
    0.6931
    """
    ### BEGIN SOLUTION
    h = sigmoid(x @ theta)
    return float(-np.mean(y * np.log(h) + (1 - y) * np.log(1 - h)))
    ### END SOLUTION


def gradient_descent(
    x: np.ndarray, y: np.ndarray, theta: np.ndarray, alpha: float, num_iters: int
) -> tuple[float, np.ndarray]:
    """Take `num_iters` steps of batch gradient descent from `theta`. Return (cost, weights).

    >>> x = np.array([[1.0, 5, 1], [1, 1, 1]])
    >>> gradient_descent(x, np.array([1, 0]), np.zeros(3), 0.1, 1)
    (0.6092..., array([0. , 0.1, 0. ]))
    """
    ### BEGIN SOLUTION
    for _ in range(num_iters):
        errors = sigmoid(x @ theta) - y
        gradient = x.T @ errors / len(x)
        theta = theta - alpha * gradient
    return cost(x, y, theta), theta
    ### END SOLUTION


def predict_tweet(tweet: str, freqs: Freqs, theta: np.ndarray) -> float:
    """Return the probability that the tweet is positive.

    >>> round(predict_tweet("Sun!", {("sun", 1): 2}, np.array([0, 0.5, -1])), 4)
    0.7311
    """
    ### BEGIN SOLUTION
    score = extract_features(tweet, freqs) @ theta
    return sigmoid(score).item()
    ### END SOLUTION


def evaluate(tweets: list[str], labels: np.ndarray, freqs: Freqs, theta: np.ndarray) -> float:
    """Return the share of tweets classified correctly. Positive means a probability above 0.5.

    >>> evaluate(["Sun", "Snow"], np.array([1, 1]), {("sun", 1): 2}, np.array([0, 0.5, -1]))
    0.5
    """
    ### BEGIN SOLUTION
    predicted = [predict_tweet(tweet, freqs, theta) > 0.5 for tweet in tweets]
    return float(np.mean(np.ravel(labels) == predicted))
    ### END SOLUTION


def build_vocabulary(tweets: list[str]) -> list[str]:
    """Return the distinct tokens of the tweets, sorted.

    >>> build_vocabulary(["Sun, sun and rain", "Rain!"])
    ['rain', 'sun']
    """
    ### BEGIN SOLUTION
    return sorted({word for tweet in tweets for word in process_tweet(tweet)})
    ### END SOLUTION


def sparse_features(tweet: str, vocabulary: list[str]) -> np.ndarray:
    """Return 1 for each word of the vocabulary that is among the tweet's tokens, else 0.

    >>> sparse_features("Sun, sun and snow", ["rain", "sun"])
    array([0, 1])
    """
    ### BEGIN SOLUTION
    present = set(process_tweet(tweet))
    return np.array([int(word in present) for word in vocabulary])
    ### END SOLUTION


# The rest is given to you: the experiment that `python tweets.py` runs.

Labelled = tuple[list[str], np.ndarray]


def shaped(values: Any) -> np.ndarray:
    """Labels or weights in the shape that COLUMNS asks for."""
    return np.reshape(values, (-1, 1) if COLUMNS else -1)


def load_tweets() -> tuple[Labelled, Labelled]:
    """The first four fifths of each class for training, and the rest for testing."""
    positive = twitter_samples.strings("positive_tweets.json")
    negative = twitter_samples.strings("negative_tweets.json")

    def take(part: slice) -> Labelled:
        labels = [1] * len(positive[part]) + [0] * len(negative[part])
        return positive[part] + negative[part], shaped(labels)

    cut = len(positive) * 4 // 5
    return take(slice(cut)), take(slice(cut, None))


def without_emoticons(data: Labelled) -> Labelled:
    """Remove the emoticons. This works on tokens, because the :/ of a URL looks like one too."""
    tweets, labels = data
    tokenizer = TweetTokenizer()
    cleaned = []
    for tweet in tweets:
        kept = [token for token in tokenizer.tokenize(tweet) if not EMOTICON_RE.fullmatch(token)]
        cleaned.append(" ".join(kept))
    return cleaned, labels


def experiment(title: str, train: Labelled, test: Labelled, rescale: bool = False) -> None:
    """Train a model, and print its cost in training and its accuracy on the test tweets."""
    tweets, labels = train
    freqs = build_freqs(tweets, labels)
    x = np.array([np.ravel(extract_features(tweet, freqs)) for tweet in tweets], dtype=float)
    # Counts in the thousands force tiny steps. Features near 1 allow steps that reach the minimum.
    if rescale:
        scale, alpha = np.sqrt(np.mean(x**2, axis=0)), 1.0
    else:
        scale, alpha = np.ones(3), 1e-9
    loss, theta = gradient_descent(x / scale, labels, shaped(np.zeros(3)), alpha, 1500)
    theta = np.ravel(theta) / scale
    accuracy = evaluate(*test, freqs, shaped(theta))
    commonest = sorted(freqs, key=lambda pair: freqs[pair], reverse=True)
    print(f"{title}: cost {np.ravel(loss)[0]:.4f}, accuracy {np.ravel(accuracy)[0]:.4f}")
    print("    weights:", *(f"{weight:.3g}" for weight in theta))
    for name, label in ("positive", 1), ("negative", 0):
        top = [f"{ascii(key[0])} {freqs[key]}" for key in commonest if key[1] == label][:4]
        print(f"    commonest in {name} tweets:", ", ".join(top))


def main() -> None:
    train, test = load_tweets()
    experiment("With emoticons", train, test)
    plain = without_emoticons(train), without_emoticons(test)
    experiment("Without emoticons", *plain)
    experiment("Without emoticons, converged", *plain, rescale=True)
    vector = sparse_features(train[0][0], build_vocabulary(train[0]))
    print(f"Sparse features: {np.size(vector)}, of which the first tweet has {np.sum(vector):.0f}")


if __name__ == "__main__":
    main()
