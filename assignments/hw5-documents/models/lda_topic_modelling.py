"""Find topics with latent Dirichlet allocation, and draw them as word clouds."""

import argparse

import documents

from models import topic_commands
from models.corpus_steps import Corpus


def find(args: argparse.Namespace, corpus: Corpus, rows: list[int]) -> list[list[str]]:
    tokens = corpus.tokens()
    common = topic_commands.common_words([tokens[i] for i in rows])
    kept = [[word for word in tokens[i] if word in common] for i in rows]
    return documents.lda_topics(kept, args.topics, args.words)


if __name__ == "__main__":
    topic_commands.run("lda", find, __doc__, with_vectors=False)
