"""Word vectors: from counts to nearest neighbours and a small classifier."""

import numpy as np


def cooccurrence(sentences, vocabulary, window=2):
    """How often each pair of words is at most `window` places apart. Unknown words are skipped."""
    index = {word: number for number, word in enumerate(vocabulary)}
    counts = np.zeros((len(index), len(index)))
    for sentence in sentences:
        ids = [index[word] for word in sentence if word in index]
        for place, word in enumerate(ids):
            for other in ids[max(0, place - window) : place]:
                counts[word, other] += 1
                counts[other, word] += 1
    return counts


def ppmi(counts):
    """Positive pointwise mutual information, in bits."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    ratio = np.divide(counts, expected, out=np.ones(counts.shape), where=counts > 0)
    return np.maximum(np.log2(ratio), 0)


def normalise(vectors):
    """A copy with rows of length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths == 0, 1, lengths)


def cosine_similarities(first, second):
    """The cosine of each row of `first` with each row of `second`."""
    return normalise(first) @ normalise(second).T


def nearest(vectors, row, k=3):
    """The numbers of the `k` other rows that are most similar to this one, best first."""
    similarities = cosine_similarities(vectors[[row]], vectors)[0]
    similarities[row] = -np.inf
    return np.argsort(-similarities)[:k]


def reduce_dimensions(vectors, k):
    """The centred rows, projected on their first `k` principal components."""
    centred = vectors - vectors.mean(axis=0)
    _, _, components = np.linalg.svd(centred, full_matrices=False)
    return centred @ components[:k].T


def softmax(scores):
    """A row of probabilities for each row of scores."""
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def cross_entropy(probabilities, labels):
    """The mean negative natural logarithm of the right labels' probabilities."""
    return -np.mean(np.log(probabilities[np.arange(len(labels)), labels]))


def gradient(weights, x, labels):
    """The gradient of the cross-entropy of `softmax(x @ weights)`."""
    errors = softmax(x @ weights)
    errors[np.arange(len(labels)), labels] -= 1
    return x.T @ errors / len(labels)


def train(x, labels, steps=100, rate=0.5):
    """Gradient descent, starting from weights of zero."""
    weights = np.zeros((x.shape[1], labels.max() + 1))
    for _ in range(steps):
        weights -= rate * gradient(weights, x, labels)
    return weights
