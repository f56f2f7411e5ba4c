"""Find topics by clustering the documents' vectors, and draw them as word clouds."""

import argparse

import documents

from models import topic_commands
from models.corpus_steps import Corpus
from models.word_vectors import vectors_for


def find(args: argparse.Namespace, corpus: Corpus, rows: list[int]) -> list[list[str]]:
    x = corpus.features(args.vectors)[rows]
    tokens = corpus.tokens()
    common = topic_commands.common_words([tokens[i] for i in rows])
    table = {word: v for word, v in vectors_for(common, args.vectors).items() if word in common}
    return documents.kmeans_topics(x, table, args.topics, args.words)


if __name__ == "__main__":
    topic_commands.run("kmeans", find, __doc__, with_vectors=True)
