"""Compares different spellings of names and ids, and lists names in messages."""

import re
import unicodedata
from collections.abc import Sequence

# Moodle drops these from the names in its zips.
DROPPED = re.compile(r"['’`\"&<>|:/\\]|\.(?!\w)")
SEPARATORS = re.compile(r"[\s_,-]+")


def id_key(text: str) -> str:
    """Return an id or email address in a form for comparing. Case is ignored, but 007 is not 7."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def name_key(name: str) -> str:
    """Return a name in a form for comparing, without letter case and punctuation.

    Accents and the order of words still matter.
    `One, Student` is the same as `Student One`.
    """
    text = id_key(name)
    if "@" in text:
        return text
    if text.count(",") == 1:
        last, first = text.split(",")
        text = f"{first} {last}"
    return SEPARATORS.sub(" ", DROPPED.sub("", text)).strip()


def joined(name: str) -> str:
    """Return a name without its spaces, as Canvas writes it."""
    return name_key(name).replace(" ", "").replace(".", "")


def loose_words(text: str) -> set[str]:
    """Return the words of a name or id without accents and leading zeros, for suggestions."""
    letters = unicodedata.normalize("NFKD", name_key(text.partition("@")[0].replace(".", " ")))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return {word.lstrip("0") or "0" for word in plain.split()}


def listed(names: Sequence[str], limit: int = 20) -> str:
    """Join names for a message. A long list is cut short."""
    shown = ", ".join(names[:limit])
    return f"{shown} and {len(names) - limit} more" if len(names) > limit else shown


def counted(number: float, noun: str) -> str:
    """Return a number with its noun, such as "1 day" or "2 days"."""
    return f"{number:g} {noun}" if number == 1 else f"{number:g} {noun}s"
