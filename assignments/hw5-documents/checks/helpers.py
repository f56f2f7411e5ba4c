"""Helpers for the checks: they read results, and make small problems with known answers."""

import random
import re
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from autograder.harness import Remote, expect, require, same

SCORES = ("precision", "recall", "f1-score", "support")


def case(name: str, *values: Any, weight: float = 1) -> Any:
    """Return the parameters of one check, with its title and weight."""
    return pytest.param(*values, id=name, marks=pytest.mark.weight(weight))


def stand_ins(work: Any) -> Any:
    """Return the module stand_ins.py, loaded in the same process as the student's code."""
    return work.module("checks.stand_ins")


def listed(value: Any, what: str) -> list[Any]:
    """Return a tuple, an array or any other sequence as a list. Fail for anything else."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    elif isinstance(value, Remote):
        value = list(value)
    require(isinstance(value, list | tuple), f"Expected a list of {what}.", value)
    return list(value)


def strings(value: Any, what: str) -> list[str]:
    found = listed(value, what)
    require(all(isinstance(each, str) for each in found), f"The {what} must be strings.", value)
    return [str(each) for each in found]


def detected(work: Any, text: str) -> Any:
    """Return the code of the text's language. One other check tests that no score comes with it."""
    answer = work.module("documents").detect_language(text)
    if isinstance(answer, list | tuple) and answer:
        return answer[0]
    return answer


# Translation


def translated(work: Any, texts: list[str], *pivot: str) -> tuple[list[str], list[Any]]:
    """Call translate. Return its results, and the arguments of each call to the translator."""
    translator = stand_ins(work).ToyTranslator()
    results = strings(work.module("documents").translate(texts, translator, *pivot), "texts")
    require(len(results) == len(texts), "There must be one result for each text.", results)
    return results, translator.calls


def into_spanish(work: Any, texts: list[str]) -> list[str]:
    """Return the translations, accepting a swapped source and target. Other checks test those."""
    return [re.sub(r"es>(en|fr):", r"\1>es:", text) for text in translated(work, texts)[0]]


def toy(text: str, source: str, target: str = "es") -> str:
    """Return what the toy translator makes of a text."""
    return " ".join(f"{source}>{target}:{word}" for word in text.split())


def stretched(text: str, length: int) -> str:
    """Repeat a text until it has that many words."""
    return " ".join((text.split() * length)[:length])


def require_short_pieces(work: Any, texts: list[str]) -> None:
    results, calls = translated(work, texts)
    lengths = [len(piece.split()) for pieces, _, _ in calls for piece in pieces]
    require(lengths, "The translator was given nothing.")
    require(max(lengths) <= 100, "The translator was given over 100 words in one piece.", lengths)
    # The toy translator puts one ">" before each word, however the pieces are joined.
    is_whole = "".join(results).count(">") >= sum(len(text.split()) for text in texts)
    require(is_whole, "The pieces do not add up to the text.", lengths)


def require_one_call_each(work: Any, texts: list[str], sources: list[str]) -> None:
    _, calls = translated(work, texts)
    called = sorted(str(source) for _, source, _ in calls if source != "es")
    expect(called, sources, "the source language of each call to the translator")


def require_left_alone(work: Any, others: list[str], text: str) -> None:
    """Require that `others` come back unchanged, and that only `text` reaches the translator."""
    results, calls = translated(work, [*others, text])
    expect(results[:-1], others, "the texts that need no translation")
    sent = [piece for pieces, _, _ in calls for piece in pieces]
    require(sent, "The translator was given nothing.")
    needless = [piece for piece in sent if not piece.strip() or piece.split()[0] not in text]
    require(not needless, "The translator was given text that needs no translation.", needless)


# Splitting


def held_out(work: Any, groups: list[str], **options: float) -> set[int]:
    """Call split, and return the indices of the hold-out set. Fail if they are not valid."""
    answer = work.module("documents").split(groups, **options)
    indices = listed(list(answer) if isinstance(answer, set | frozenset) else answer, "indices")
    are_integers = all(isinstance(i, int | np.integer) and not isinstance(i, bool) for i in indices)
    require(are_integers, "Return the hold-out indices alone, as whole numbers.", answer)
    require(all(0 <= i < len(groups) for i in indices), "An index is out of range.", answer)
    require(len(set(indices)) == len(indices), "An index occurs twice.", answer)
    require(indices, "Nothing is held out.")
    require(len(indices) < len(groups), "Everything is held out.")
    return set(map(int, indices))


def require_whole_groups(work: Any, groups: list[str]) -> None:
    held = held_out(work, groups, test_size=0.3)
    kept = {name for i, name in enumerate(groups) if i not in held}
    on_both_sides = sorted(kept & {groups[i] for i in held})
    require(not on_both_sides, "These groups have documents on both sides.", on_both_sides)


def require_share(work: Any, groups: list[str], share: float, **options: float) -> None:
    """Require that about this share of the documents, or of the groups, is held out."""
    held = held_out(work, groups, **options)
    of_documents = len(held) / len(groups)
    of_groups = len({groups[i] for i in held}) / len(set(groups))
    if abs(of_documents - share) > 0.03 and abs(of_groups - share) > 0.03:
        side = "many" if of_documents > share else "few"
        message = f"Too {side} documents are held out for a test_size of {share}."
        require(False, message, of_documents)


def require_repeatable(work: Any, groups: list[str], seed: int) -> None:
    first = held_out(work, groups, seed=seed)
    second = held_out(work, groups, seed=seed)
    require(first == second, "The same seed gave two different splits.")
    require(len(first) > 1, "Too little is held out to tell.", first)


def require_seed_matters(work: Any, groups: list[str], seed: int) -> None:
    first = held_out(work, groups, seed=seed)
    second = held_out(work, groups, seed=seed + 1)
    require(first != second, "Two different seeds gave the same split.")
    held = {groups[i] for i in first}
    is_whole = all(i in first for i, name in enumerate(groups) if name in held)
    require(is_whole, "The seed should choose among groups, not among documents.")


# Classification


def blobs(names: list[str], seed: int = 0) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Return sixty rows around each class's centre, their labels, and the centres."""
    centres = np.tile(np.eye(len(names)), 2)
    x = np.tile(centres, (60, 1))
    noise = np.random.default_rng(seed).uniform(-0.2, 0.2, x.shape)
    return (x + noise).round(2), names * 60, centres


def trained(work: Any, names: list[str], seed: int = 0) -> tuple[Any, np.ndarray]:
    x, labels, centres = blobs(names, seed)
    model = work.module("documents").train_classifier(x, labels)
    require(isinstance(model, Remote), "Return a model with a predict method.", model)
    return model, centres


def require_softmax(work: Any, model: Any) -> None:
    found = stand_ins(work).objectives(model)
    require(found, "The model holds no trained XGBoost model.")
    softmax = set(found) <= {"multi:softmax", "multi:softprob"}
    require(softmax, "XGBoost's objective is not softmax.", found)


def require_survives_pickle(work: Any, model: Any, rows: np.ndarray) -> None:
    before = listed(model.predict(rows), "labels")
    after = listed(stand_ins(work).saved_and_loaded(model).predict(rows), "labels")
    expect(after, before, "the predictions after saving and loading")


def entry(report: Any, *keys: str) -> Any:
    """Return `report[key][key]...`, and fail with a clear message if a key is missing."""
    for key in keys:
        require(isinstance(report, dict), "Expected a dictionary.", report)
        require(key in report, f"The key {key!r} is missing.", report)
        report = report[key]
    return report


def row(report: Any, name: str) -> dict[str, Any]:
    return {score: entry(report, name, score) for score in SCORES}


def expect_average(report: Any, name: str, right: dict[str, float], classes: list[str]) -> None:
    """Require a row of averages to be right, or to follow from the report's own class rows.

    Other checks test those rows, so a mistake in them costs no points here.
    """
    found = row(report, name)
    if same(found, right):
        return
    own = np.array([list(row(report, label).values()) for label in classes])
    precisions, scores, supports = own[:, 0], own[:, :3], own[:, 3]
    is_numeric = own.dtype.kind in "iuf"
    # If all classes have the same precision, the report may be a constant.
    if is_numeric and supports.sum() > 0 and precisions.max() > precisions.min():
        weights = supports if name == "weighted avg" else None
        means = [*np.average(scores, axis=0, weights=weights), supports.sum()]
        if same(list(found.values()), means):
            return
    expect(found, right, name)


def expect_zeros(report: Any, label: str, support: int) -> None:
    """Require zeros for a class that is only among the true or only among the predicted labels."""
    found = row(report, label)
    expect([found[score] for score in SCORES[:3]], [0, 0, 0], f"the three scores of {label}")
    if support:
        expect(found["support"], support, f"the support of {label}")


# Topics


def topics(answer: Any) -> list[list[str]]:
    return [strings(words, "words") for words in listed(answer, "topics")]


def unordered(found: list[list[str]]) -> list[list[str]]:
    return sorted(map(sorted, found))


def clusters(themes: list[list[str]], lengths: tuple[float, ...] = (1,)) -> tuple[Any, Any]:
    """Return rows that form a tight cluster for each theme, and a vector for each word.

    Each word of a theme points further away from its cluster than the word before it. The vectors
    take their lengths from `lengths` in turn.
    """
    axes, vectors = np.eye(len(themes) + 1), {}
    for axis, words in zip(axes, themes, strict=False):
        for rank, word in enumerate(words):
            angle = 1.2 * (rank + 1) / len(words)
            direction = np.cos(angle) * axis + np.sin(angle) * axes[-1]
            vectors[word] = (direction * lengths[rank % len(lengths)]).round(4)
    x = np.array([axis + shift * axes[-1] for shift in (-0.01, 0, 0.01) for axis in axes[:-1]])
    return x, dict(sorted(vectors.items()))


def expect_clusters(work: Any, themes: list[list[str]]) -> None:
    """Require each theme at one end of a cluster's ranking. Other checks test which end."""
    x, vectors = clusters(themes)
    found = topics(work.module("documents").kmeans_topics(x, vectors, len(themes), len(vectors)))
    nearest = unordered([theme[:2] for theme in themes])
    if unordered([words[-2:] for words in found]) != nearest:
        expect(unordered([words[:2] for words in found]), nearest, "each topic's first two words")


def require_shape(found: list[list[str]], known: Any, n_topics: int, n_words: int) -> None:
    expect([len(set(words)) for words in found], [n_words] * n_topics, "the topics' sizes")
    require(all(word in known for words in found for word in words), "A word is unknown.", found)


def require_planted(work: Any, themes: list[list[str]], rng: random.Random) -> None:
    """Require LDA to find the themes. It may fail by chance, so it gets up to eight corpora."""
    size = len(themes[0])
    for attempt in range(8):
        # Extra words shift the columns, so that even a fixed seed gives a different start.
        texts = [rng.choices(theme, k=30) for theme in themes * 6]
        for extra in range(attempt):
            texts[extra].append(f"aa{extra}")
        found = topics(work.module("documents").lda_topics(texts, len(themes), size))
        if unordered(found) == unordered(themes):
            return
    require(False, "The planted topics were not found in any of eight corpora.", found)
