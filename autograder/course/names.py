"""When two spellings of a name or an id are the same."""

import re
import unicodedata
from collections.abc import Sequence

# Moodle drops these from the names in its zips.
DROPPED = re.compile(r"['’`\"&<>|:/\\]|\.(?!\w)")
SEPARATORS = re.compile(r"[\s_,-]+")


def id_key(text: str) -> str:
    """An id or email address for comparing. Only letter case is ignored: 007 is not 7."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def name_key(name: str) -> str:
    """A name for comparing. Case and punctuation are ignored; accents and word order are not.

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
    """A name without its spaces, as Canvas writes it."""
    return name_key(name).replace(" ", "").replace(".", "")


def loose_words(text: str) -> set[str]:
    """The words of a name or id without accents and leading zeros. Only for suggestions."""
    letters = unicodedata.normalize("NFKD", name_key(text.partition("@")[0].replace(".", " ")))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return {word.lstrip("0") or "0" for word in plain.split()}


def listed(names: Sequence[str], limit: int = 20) -> str:
    """Names for a message, cut short if there are many."""
    shown = ", ".join(names[:limit])
    return f"{shown} and {len(names) - limit} more" if len(names) > limit else shown


def counted(number: float, noun: str) -> str:
    """Such as "1 day" or "2 days"."""
    return f"{number:g} {noun}" if number == 1 else f"{number:g} {noun}s"
