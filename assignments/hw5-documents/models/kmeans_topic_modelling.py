"""Find topics by clustering the documents' vectors, and draw them as word clouds."""

import argparse

import documents
import numpy as np

from models import topic_commands
from models.corpus_steps import Corpus
from models.word_vectors import vectors_for


def directions(x: np.ndarray, languages: np.ndarray) -> np.ndarray:
    """Subtract from each document's vector the mean of its language, and scale it to length 1.

    Means of many words are very similar. Without this step they cluster by language, and the same
    vague words are nearest to every centre.
    """
    x = x.copy()
    for language in set(languages):
        x[languages == language] -= x[languages == language].mean(axis=0)
    return x / np.linalg.norm(x, axis=1, keepdims=True).clip(min=1e-9)


def find(args: argparse.Namespace, corpus: Corpus, rows: list[int]) -> list[list[str]]:
    x = directions(corpus.features(args.vectors)[rows], np.array(corpus.languages)[rows])
    tokens = corpus.tokens()
    common = topic_commands.common_words([tokens[i] for i in rows])
    table = {word: v for word, v in vectors_for(common, args.vectors).items() if word in common}
    return documents.kmeans_topics(x, table, args.topics, args.words)


if __name__ == "__main__":
    topic_commands.run("kmeans", find, __doc__, with_vectors=True)
