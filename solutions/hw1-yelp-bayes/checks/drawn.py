"""Random inputs for the hidden checks. No word here is in a public check, or part of another."""

from random import Random

from .accuracy_rules import Cases
from .designs import LETTERS, RULES, build, easy
from .runs import Corpus, Labelled

MENU = (
    "awful bacon bland burger chef clean coffee crispy curry dinner dirty friendly garlic greasy "
    "juicy lemon menu noodle onion patio pizza quick rude salty sushi table taco tender waffle"
)
WORDS = MENU.split()
NESTED = [("eat", "meatball"), ("tea", "steak"), ("old", "golden"), ("pot", "spotless")]


def plain_corpus(rng: Random) -> Corpus:
    """Return sentences in which each file has words that the other lacks.

    The words first appear in reverse alphabetical order, so an unsorted vocabulary is noticed.
    """
    drawn = rng.sample(WORDS, 12)
    known, new = sorted(drawn[:10], reverse=True), drawn[10:]
    train = [f"{known[i]} {known[i + 1]}" for i in range(0, 10, 2)]
    train += [" ".join(rng.sample(known, 3)) for _ in range(rng.randint(2, 4))]
    test = [" ".join([*rng.sample(known[:8], 2), new[i % 2]]) for i in range(rng.randint(4, 6))]
    first_label = rng.randrange(2)

    def with_alternating_labels(sentences: list[str]) -> Labelled:
        return [(text, (first_label + index) % 2) for index, text in enumerate(sentences)]

    return Corpus(with_alternating_labels(train), with_alternating_labels(test))


def classifier_cases(rng: Random) -> Cases:
    """Return data sets with random accuracies, so that a program must compute them."""

    def words() -> list[str]:
        return sorted(rng.sample(WORDS, len(LETTERS)))

    shared, misses = words(), rng.choice([2, 6, 7])  # the public checks have 4
    swap, contrary = rng.choice([True, False]), rng.choice([True, False])
    return Cases(
        easy=easy(shared, 1, misses, swap=swap, contrary=contrary),
        opposite=easy(shared, 1, misses, swap=not swap, contrary=not contrary),
        uneven=easy(words(), 2, rng.randint(1, 4), size=rng.choice([9, 11, 13])),
        rules={
            rule: build(design, words(), swap=True, contrary=_is_contrary(rule, rng))
            for rule, design in RULES.items()
        },
    )


def _is_contrary(rule: str, rng: Random) -> bool:
    """Choose whether to flip the test labels, so that seeing the label fails only that rule."""
    if rule in ("absent", "smoothing", "logs"):
        return rng.choice([True, False])
    return rule == "label"
