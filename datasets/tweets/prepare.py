"""Arrange the files as NLTK expects. Keep each tweet's text, and nothing about its author."""

import json
from pathlib import Path


def prepare(upstream: Path, out: Path) -> None:
    corpora = out / "nltk_data" / "corpora"
    (corpora / "stopwords").mkdir(parents=True)
    (corpora / "stopwords" / "english").write_bytes((upstream / "english").read_bytes())
    (corpora / "twitter_samples").mkdir()
    for name in "positive_tweets.json", "negative_tweets.json":
        tweets = (json.loads(line) for line in (upstream / name).read_bytes().splitlines() if line)
        lines = (json.dumps({"text": tweet["text"]}) + "\n" for tweet in tweets)
        (corpora / "twitter_samples" / name).write_bytes("".join(lines).encode())
