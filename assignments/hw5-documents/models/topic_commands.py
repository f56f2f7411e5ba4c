"""What the two topic models share: their options, their scores and their word clouds."""

import argparse
import json
import math
import textwrap
from collections import Counter
from collections.abc import Callable
from importlib.util import find_spec
from itertools import chain, combinations
from pathlib import Path
from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from models import corpus_steps as steps

COLOUR = "#1f4e79"
VOCABULARY = 10_000
TOP = 10  # words printed and scored for each topic

# Takes the options, the corpus and the chosen rows. Returns the words of each topic.
Finder = Callable[[argparse.Namespace, steps.Corpus, list[int]], list[list[str]]]


def common_words(corpus_tokens: list[list[str]]) -> set[str]:
    """Return the words that may describe a topic: not rare names, and not very short codes."""
    counts = Counter(word for word in chain(*corpus_tokens) if len(word) > 2)
    return {word for word, _ in counts.most_common(VOCABULARY)}


def coherence(words: list[str], bags: list[set[str]]) -> float:
    """Score a topic by the mean NPMI (normalised pointwise mutual information) of its word pairs.

    A pair gets 1 if its words always occur in the same documents, 0 if they do so by chance, and
    -1 if they never do. `bags` has the words of each document.
    """
    places = [{i for i, bag in enumerate(bags) if word in bag} for word in words]

    def npmi(first: set[int], second: set[int]) -> float:
        both = len(first & second) / len(bags)
        if both == 0:
            return -1
        if both == 1:
            return 1
        return math.log(both * len(bags) ** 2 / (len(first) * len(second))) / -math.log(both)

    return fmean([npmi(*pair) for pair in combinations(places, 2)] or [0])


def draw(topics: list[list[str]], file: Path) -> None:
    columns = min(3, len(topics))
    rows = math.ceil(len(topics) / columns)
    figure = Figure(figsize=(5 * columns, 3.7 * rows), layout="constrained")
    for number, words in enumerate(topics, 1):
        axes = figure.add_subplot(rows, columns, number, title=f"Topic {number}")
        axes.set(xticks=[], yticks=[])
        if words and find_spec("wordcloud"):
            draw_cloud(words, axes)
        elif words:  # that library cannot be installed on every system
            text = textwrap.fill("  ".join(words), 50)
            axes.text(0.5, 0.5, text, ha="center", va="center", color=COLOUR, linespacing=1.6)
    figure.savefig(file, dpi=120)


def draw_cloud(words: list[str], axes: Axes) -> None:
    from wordcloud import WordCloud

    cloud = WordCloud(width=600, height=400, background_color="white", random_state=0)
    cloud.color_func = lambda *args, **kwargs: COLOUR
    cloud.max_font_size = 80
    # The topics come without weights, so size shows rank.
    cloud.generate_from_frequencies({w: 1 / (i + 5) for i, w in enumerate(words)})
    axes.imshow(cloud.to_array())


def rows_in(corpus: steps.Corpus, languages: list[str]) -> list[int]:
    rows = [i for i, language in enumerate(corpus.languages) if language in languages]
    if not rows:
        raise SystemExit(f"{corpus.folder} has no documents in {' or '.join(languages)}.")
    return rows


def train(args: argparse.Namespace, find: Finder, file: Path) -> None:
    corpus = steps.Corpus(args.corpus)
    rows = rows_in(corpus, args.languages)
    if args.topics > len(rows):
        raise SystemExit(f"{len(rows)} documents are too few for {args.topics} topics.")
    found = [[str(word) for word in words] for words in find(args, corpus, rows)]
    saved = {"corpus": str(args.corpus), "languages": args.languages, "topics": found}
    steps.write(file, json.dumps(saved, indent=2, ensure_ascii=False).encode())
    print(f"Saved {file}")


def evaluate(file: Path) -> None:
    if not file.exists():
        raise SystemExit(f"There is no {file} yet. Run this command with `train` first.")
    saved = json.loads(file.read_bytes())
    corpus, tops = steps.Corpus(Path(saved["corpus"])), [each[:TOP] for each in saved["topics"]]
    tokens, shown = corpus.tokens(), set(chain(*tops))
    bags = [shown.intersection(tokens[i]) for i in rows_in(corpus, saved["languages"])]
    for number, words in enumerate(tops, 1):
        print(f"Topic {number} (coherence {coherence(words, bags):5.2f}): {' '.join(words)}")
    print(f"{len(shown)} of these {sum(map(len, tops))} words are different.")
    draw(saved["topics"], file.with_suffix(".png"))
    print(f"Drew {file.with_suffix('.png')}")


def run(method: str, find: Finder, about: str | None, with_vectors: bool) -> None:
    name = f"python -m models.{method}_topic_modelling"
    parser = argparse.ArgumentParser(name, description=about)
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("train", help="find the topics and save them")
    steps.add_corpus_option(command)
    if with_vectors:
        steps.add_vectors_option(command)
    command.add_argument("--topics", type=steps.positive, default=6, help="default: 6")
    command.add_argument("--words", type=steps.positive, default=50, help="per topic; default: 50")
    command.add_argument("--languages", nargs="+", choices=steps.LANGUAGES, default=steps.LANGUAGES)
    commands.add_parser("evaluate", help="score the saved topics and draw their word clouds")
    args, file = parser.parse_args(), steps.OUTPUT / f"{method}_topics.json"
    if args.command == "train":
        train(args, find, file)
    else:
        evaluate(file)
