"""Split either edition of the Divar ads into training, validation and hidden files."""

import csv
import hashlib
from collections import Counter
from pathlib import Path

Ad = tuple[str, str, str]  # title, description, category

HEADER = ("title", "desc", "cat1")
HIDDEN_PER_CLASS = 100
FULL_TRAIN = 700_000
FULL_VALIDATION = 147_635


def prepare(upstream: Path, out: Path) -> None:
    if (full := upstream / "divar_posts_dataset.csv").exists():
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
    lines = (upstream / "persian_stopwords.txt").read_text("utf-8").replace("\ufeff", "")
    words = dict.fromkeys(filter(None, map(str.strip, lines.splitlines())))
    (out / "stopwords.txt").write_text("\n".join(words) + "\n", "utf-8", newline="\n")


def read(path: Path, columns: tuple[str, str, str]) -> list[Ad]:
    """The ads of a file, shuffled."""
    title, desc, category = columns
    # Line ends become \n, because Python versions differ on whether to quote a lone \r.
    with path.open(encoding="utf-8-sig") as file:
        ads = [(row[title], row[desc], row[category]) for row in csv.DictReader(file)]
    return shuffled(ads, "all")


def shuffled(ads: list[Ad], seed: str) -> list[Ad]:
    """Ordered by hash, because `random.shuffle` may change between Python versions."""

    def key(index: int) -> bytes:
        return hashlib.sha256(f"{seed} {index}".encode()).digest()

    return [ads[index] for index in sorted(range(len(ads)), key=key)]


def choose_hidden(pool: list[Ad], everything: list[Ad]) -> list[Ad]:
    """A balanced split of ads whose text occurs only once, so that students have seen none."""
    copies = Counter(ad[:2] for ad in everything)
    hidden = []
    for category in sorted({ad[2] for ad in everything}):
        unique = [ad for ad in pool if ad[2] == category and copies[ad[:2]] == 1]
        if len(unique) < HIDDEN_PER_CLASS:
            raise ValueError(f"only {len(unique)} ads of {category!r} can be hidden")
        hidden += unique[:HIDDEN_PER_CLASS]
    return shuffled(hidden, "hidden")
