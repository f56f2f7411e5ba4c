"""Finds out which steps a preprocessing function takes, from what it does to short texts."""

from functools import cache, lru_cache

from autograder.harness import require

from .helpers import tokens

STOP_WORDS = ["از", "به", "در", "که", "را", "با", "این", "برای", "خیلی"]
MARKS = ".,!?:()،؛؟«»"
HALF_SPACE = "\u200c"


def surviving(notebook, words):
    """Return the words that preprocessing keeps, either whole or as a stem."""
    found = tokens(notebook, " ".join(words))
    return [w for w in words if any(t[:3] == w[:3] and len(t) <= len(w) + 1 for t in found)]


@lru_cache(maxsize=4)  # several checks ask this about the same notebook
def probes(notebook, first, last):
    """Return for each step a list that says which of its parts are done.

    Each test puts something between the content words `first` and `last`.
    """

    @cache
    def read(middle):
        return [t for t in tokens(notebook, f"{first} {middle} {last}") if t.strip()]

    def gone(middle):
        return read(middle) == read("")

    def alike(one, other):
        return read(one) == read(other) and not gone(one)

    joined = "".join(read(" ".join(f"{first}{mark}" for mark in MARKS)))
    digits = [read("250") == read("۲۵۰")]
    if gone("250") or gone("۲۵۰"):
        digits.append(True)  # removing only one kind of digits counts as partly done
    halves = [("کتاب", "خانه"), ("کتاب", "ها")]
    return {
        "stop words": [gone(word) for word in STOP_WORDS],
        "punctuation": [mark not in joined for mark in MARKS],
        "digits": digits,
        "Arabic letter forms": [alike("ميز", "میز"), alike("كمد", "کمد")],
        "half-spaces": [
            any(alike(a + HALF_SPACE + b, a + gap + b) for a, b in halves for gap in ("", " "))
        ],
        "diacritics": [alike("مُبل", "مبل") and alike("کِتاب", "کتاب")],
        "Latin case": [alike("Samsung", "samsung")],
        "stretched letters": [alike("شیییییک", "شییییییییک") or alike("شیـــک", "شیک")],
        "emoji": [gone("😍") and gone("🚗")],
        "stemming": [any(alike(word + "ها", word) for word in ("کتاب", "لباس", "ماشین"))],
    }


def require_steps(notebook, words, count):
    kept = surviving(notebook, words)
    require(len(kept) >= 2, "Steps count only if content words survive them.")
    found = probes(notebook, kept[0], kept[-1])
    done = [step for step, parts in found.items() if all(parts)]
    partly = [step for step, parts in found.items() if any(parts) and not all(parts)]
    note = f" Only partly done: {', '.join(partly)}." if partly else ""
    require(len(done) >= count, f"Too few steps were found.{note}", actual=done)


def require_content(notebook, words):
    kept = surviving(notebook, words)
    require(kept == words, "Some words that name things for sale were lost.", actual=kept)
    require_steps(notebook, words, 1)  # or a function that does nothing would pass
