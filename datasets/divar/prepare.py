"""Split either edition of the Divar ads into training, validation and hidden files."""

import csv
import hashlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple


class Ad(NamedTuple):
    title: str
    description: str
    category: str


HEADER = ("title", "desc", "cat1")
HIDDEN_PER_CLASS = 100
FULL_TRAIN = 700_000
FULL_VALIDATION = 147_635


def prepare(upstream: Path, out: Path) -> None:
    full = upstream / "divar_posts_dataset.csv"
    if full.exists():
        ads = read(full, HEADER)
        end = FULL_TRAIN + FULL_VALIDATION
        train, validation = ads[:FULL_TRAIN], ads[FULL_TRAIN:end]
        hidden = choose_hidden(ads[end:], ads)
    else:
        columns = ("title", "description", "categories")
        pool = read(upstream / "divar_train.csv", columns)
        validation = read(upstream / "divar_test.csv", columns)
        hidden = choose_hidden(pool, pool + validation)
        taken = set(hidden)
        train = [ad for ad in pool if ad not in taken]
    for name, rows in {"trainset": train, "validationset": validation, "hidden": hidden}.items():
        with (out / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([HEADER, *rows])
    # One entry in the middle of the list starts with a byte-order mark.
    text = (upstream / "persian_stopwords.txt").read_text("utf-8").replace("\ufeff", "")
    entries = [line.strip() for line in text.splitlines() if line.strip()]
    words = dict.fromkeys(entries)  # without repeats, in the same order
    (out / "stopwords.txt").write_text("\n".join(words) + "\n", "utf-8", newline="\n")


def read(path: Path, columns: tuple[str, str, str]) -> list[Ad]:
    """Return the ads of a file, shuffled."""
    title, desc, category = columns
    # Line ends become \n, because Python versions differ on whether to quote a lone \r.
    with path.open(encoding="utf-8-sig") as file:
        ads = [Ad(row[title], row[desc], row[category]) for row in csv.DictReader(file)]
    return shuffled(ads, "all")


def shuffled(ads: list[Ad], seed: str) -> list[Ad]:
    """Shuffle by a hash, because `random.shuffle` may change between Python versions."""

    def key(index: int) -> bytes:
        return hashlib.sha256(f"{seed} {index}".encode()).digest()

    return [ads[index] for index in sorted(range(len(ads)), key=key)]


def choose_hidden(pool: list[Ad], everything: list[Ad]) -> list[Ad]:
    """Choose equally many ads of each category. Each text is unique, so students never see it."""
    copies = Counter((ad.title, ad.description) for ad in everything)
    hidden = []
    for category in sorted({ad.category for ad in everything}):
        in_category = [ad for ad in pool if ad.category == category]
        unique = [ad for ad in in_category if copies[ad.title, ad.description] == 1]
        if len(unique) < HIDDEN_PER_CLASS:
            raise ValueError(f"only {len(unique)} ads of {category!r} can be hidden")
        hidden += unique[:HIDDEN_PER_CLASS]
    return shuffled(hidden, "hidden")
