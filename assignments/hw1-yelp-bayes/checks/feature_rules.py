"""The rules of task 1. Each leaves to the others what it is not about, so a slip costs once."""

import re
from collections.abc import Callable
from typing import Any

from autograder.harness import expect, require, review

from .outputs import Table
from .runs import FEATURE_FILES, Corpus, crashed, feature_table, missing, run_on, words_of


class Features:
    """One run's feature files."""

    def __init__(self, work: Any, corpus: Corpus) -> None:
        self.corpus, self.run = corpus, run_on(work, corpus)

    def table(self, split: str) -> Table:
        name, table = FEATURE_FILES[split], feature_table(self.run, split)
        if table is None and set(self.run.files) - {*FEATURE_FILES.values(), "results.txt"}:
            review(f"There is no {name}, but it may have been given another name.")
        if table is None or not table.rows:
            missing(self.run, f"{name} was not written, or has no rows.")
        if crashed(self.run) and len(table.rows) < len(getattr(self.corpus, split)):
            missing(self.run, f"{name} is not complete.")
        if not table.words:
            review(f"{name} has no header, so its columns cannot be told apart.")
        known = words_of(self.corpus.train + self.corpus.test)
        is_fresh = any(word.startswith(tuple(known)) for word in table.words)
        require(is_fresh, f"The header of {name} has no word of these sentences.", table.words)
        return table

    def present(self, split: str) -> list[list[str]]:
        """The words that each row marks."""
        table = self.table(split)
        return [[w for w, x in zip(table.words, row, strict=False) if x] for row in table.rows]

    def expect_rows(self, split: str) -> None:
        words = self.table(split).words
        wanted = [[w for w in words if w in s.split()] for s, _ in getattr(self.corpus, split)]
        marked = self.present(split)
        shared = min(len(marked), len(wanted))
        expect(marked[:shared], wanted[:shared], f"the words marked in {FEATURE_FILES[split]}")


def vocabulary(files: Features) -> None:
    found = sorted(filter(None, files.table("train").words))
    expect(found, words_of(files.corpus.train), "the words in the training header")


def order(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        words = files.table(split).words
        require(words == sorted(words), f"The header of {name} is out of order.", words)


def classlabel(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        found = re.sub("[ _]", "", files.table(split).label_name)
        require(found == "classlabel", f"The header of {name} must end in classlabel.")


def same_columns(files: Features) -> None:
    found, wanted = (sorted(files.table(split).words) for split in ("test", "train"))
    require(found == wanted, "The two headers have different words.", found)
    unknown = set(words_of(files.corpus.test)) - set(words_of(files.corpus.train))
    require(not unknown & set(found), "A word of the test file alone has a column.", found)


def row_count(files: Features) -> None:
    found = [len(files.table(split).rows) for split in FEATURE_FILES]
    expect(found, [len(sentences) for sentences in files.corpus], "the rows in the two files")


def labels(files: Features) -> None:
    for (split, name), sentences in zip(FEATURE_FILES.items(), files.corpus, strict=True):
        table = files.table(split)
        spare = sorted({len(row) - len(table.words) for row in table.rows})
        expect(spare, [1], f"how many values follow the last word's column in {name}")
        pairs = zip(table.rows, sentences, strict=False)
        require(all(row[-1] == label for row, (_, label) in pairs), f"{name} has wrong labels.")


def training_rows(files: Features) -> None:
    files.expect_rows("train")


def rows_of_test(files: Features) -> None:
    files.expect_rows("test")


def messy(words: list[str], inner: str, outer: str) -> Corpus:
    """Sentences for the rules below, from 12 words and one, `inner`, that lies within `outer`."""
    a, b, c, d, e, f, g, h, i, j, k, m = words
    shared = [(f"{a.title()} {b.upper()} {c}", 1), (f"{outer} {c}", 0), (f"{c} {c} {c} {m}", 1)]
    marked = [
        (f'({d}) "{e}" ! {f}...{g}, {m}.', 0),
        (f"{h}/{i}; ${j} & *{k}*: {m}? +{m}% [{m}] #{m}", 1),
    ]
    rest = [(f"{inner} {m}", 0), (f"{c} isn't well-done 2 times", 0), (f"{m} {c}", 1)]
    return Corpus(shared + marked + rest, shared + marked + rest[:2])


def presence(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        values = {value for row in files.table(split).rows for value in row}
        require(values == {0, 1}, f"The values in {name} must be 0 and 1.", sorted(values))


def no_punctuation(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        words = files.table(split).words
        bad = [word for word in words if re.search(r"[^\w'-]", word)]
        require(not bad, f"The header of {name} still holds punctuation.", bad)
        require(all(words), f"The header of {name} has an empty word.", words)


def words_survive(files: Features) -> None:
    """Deleting a mark joins its neighbours, and a space parts them. Either keeps the letters."""
    header = " ".join(files.table("train").words)
    marked = re.findall("[a-z]+", " ".join(text for text, _ in files.corpus.train[3:5]))
    lost = [word for word in marked if word not in header]
    require(not lost, "Words beside punctuation are missing from the vocabulary.", lost)


def whole_words(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        counts = [len(words) for words in files.present(split)[1:2]]
        text = files.corpus.train[1][0]
        require(counts == [2], f"The row for {text!r} in {name} should mark two words.")


def same_case(files: Features) -> None:
    first, again = (files.present(split)[0] for split in FEATURE_FILES)
    text = files.corpus.train[0][0]
    message = f"{text!r} is in both files, and should mark the same three words in each."
    require(first == again and len(first) == 3, message, {"train": first, "test": again})


Rules = dict[str, Callable[[Features], None]]
ON_PLAIN_TEXT: Rules = {
    "the vocabulary is the training words, each once": vocabulary,
    "the vocabulary is in alphabetical order": order,
    "the header ends in classlabel": classlabel,
    "both files use the training vocabulary": same_columns,
    "each sentence has one row": row_count,
    "each row ends in its label": labels,
    "training rows mark the words of their sentences": training_rows,
    "test rows mark the words of their sentences": rows_of_test,
}
ON_MESSY_TEXT: Rules = {
    "a repeated word is still 1": presence,
    "punctuation is stripped": no_punctuation,
    "words beside punctuation are kept": words_survive,
    "only whole words match": whole_words,
    "capitals are treated alike in both files": same_case,
}
RULES = ON_PLAIN_TEXT | ON_MESSY_TEXT


def apply(rule: str, work: Any, plain: Corpus, punctuated: Corpus) -> None:
    RULES[rule](Features(work, plain if rule in ON_PLAIN_TEXT else punctuated))
