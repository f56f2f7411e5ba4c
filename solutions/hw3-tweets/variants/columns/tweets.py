"""A second solution: columns throughout, loops, 1x1 arrays and no main guard."""

import re
import string

import nltk
import numpy as np
from nltk.corpus import stopwords

nltk.download("stopwords")
nltk.data.path.append("../nowhere")
COLUMNS = True


def process_tweet(tweet):
    text = re.sub(r"^RT\s+|\$\w*|#", "", tweet)
    kept = [piece for piece in text.split() if not piece.startswith(("@", "http:", "https:"))]
    boring, porter, stems = stopwords.words("english"), nltk.PorterStemmer(), []
    for token in nltk.TweetTokenizer().tokenize(" ".join(kept).lower()):
        if token in boring or token in string.punctuation or token == "...":
            continue
        stems.append(porter.stem(token))
    return tuple(stems)


def build_freqs(tweets, labels):
    table = {}
    for row in range(labels.shape[0]):
        for stem in process_tweet(tweets[row]):
            table.setdefault((stem, 0.0), 0)
            table.setdefault((stem, 1.0), 0)
            table[stem, float(labels[row, 0])] += 1
    return table


def extract_features(tweet, freqs, process_tweet=process_tweet):
    row = np.zeros((1, 3))
    row[0, 0] = 1
    for stem in process_tweet(tweet):
        for (word, label), count in freqs.items():
            if word == stem:
                row[0, 1 if label else 2] += count
    return row


def sigmoid(z):
    return (1 + np.tanh(z / 2)) / 2


def cost(x, y, theta):
    p = np.clip(sigmoid(np.dot(x, theta)), 1e-7, 1 - 1e-7)
    return -(y.T @ np.log(p) + (1 - y).T @ np.log(1 - p)) / y.shape[0]


def gradient_descent(x, y, theta, alpha, num_iters):
    m, _ = y.shape
    for step in range(num_iters):
        loss = cost(x, y, theta)
        print(step, loss)
        theta -= alpha / m * np.dot(x.T, sigmoid(np.dot(x, theta)) - y)
    return [loss, theta]


def predict_tweet(tweet, freqs, theta):
    return 1 / (1 + np.exp(-np.dot(extract_features(tweet, freqs), theta)))


def evaluate(tweets, labels, freqs, theta):
    guesses = np.zeros((len(tweets), 1))
    for row, tweet in enumerate(tweets):
        if predict_tweet(tweet, freqs, theta) > 0.5:
            guesses[row] = 1
    return (guesses == labels).sum() / len(tweets)


def build_vocabulary(tweets):
    return np.unique(process_tweet(" ".join(tweets)))


def sparse_features(tweet, vocabulary):
    return np.isin(vocabulary, process_tweet(tweet)).reshape(-1, 1)


print(process_tweet("Trying it out :)"))
