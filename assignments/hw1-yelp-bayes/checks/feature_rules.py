"""The rules of task 1. Each ignores what the others test, so that a mistake costs points once."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest

from autograder.harness import require, review

from .outputs import Table
from .runs import FEATURE_FILES, Corpus, Labelled, crashed, feature_table, missing, run_on, words_of


class Features:
    """The feature files that the program writes for one corpus."""

    def __init__(self, work: Any, corpus: Corpus) -> None:
        self.corpus, self.run = corpus, run_on(work, corpus)
        self.tables: dict[str, Table] = {}

    def table(self, split: str) -> Table:
        if split not in self.tables:
            self.tables[split] = self._read(split)
        return self.tables[split]

    def marked(self, split: str) -> list[list[str]]:
        """Return for each row the words whose value is not 0."""
        table = self.table(split)
        return [
            [word for word, value in zip(table.words, row, strict=False) if value]
            for row in table.rows
        ]

    def sentences(self, split: str) -> Labelled:
        """Return the sentences that have a row, so that a skipped first line costs points once."""
        sentences = getattr(self.corpus, split)
        found = [row[-1] for row in self.table(split).rows]
        return sentences[1:] if found == [label for _, label in sentences[1:]] else sentences

    def row_for(self, split: str, text: str) -> list[str]:
        """Return the words that are marked in the row of one sentence."""
        words = []
        for (sentence, _), marked in zip(self.sentences(split), self.marked(split), strict=False):
            if sentence == text:
                words += [word for word in marked if word]
        return words

    def wanted(self, split: str, header: list[str]) -> list[list[str]]:
        """Return for each sentence the words of the header that it contains."""
        return [
            [word for word in header if word in text.split()] for text, _ in self.sentences(split)
        ]

    def _read(self, split: str) -> Table:
        name = FEATURE_FILES[split]
        table = feature_table(self.run, split)
        others = [other for other in self.run.files if other not in FEATURE_FILES.values()]
        if table is None and any(re.search("rocessed|^out", other) for other in others):
            review(
                f"There is no {name}, but it may have been given another name. If only the name "
                "is wrong, take off about a tenth."
            )
        if table is None or not table.rows:
            missing(self.run, f"{name} was not written, or has no rows.")
        if crashed(self.run) and len(table.rows) < len(getattr(self.corpus, split)):
            missing(self.run, f"{name} is not complete.")
        if not table.words:
            review(
                f"{name} has no header, so the word of each column is not known. If the rows are "
                "right, take off about a fifth."
            )
        known = words_of(self.corpus.train + self.corpus.test)
        has_known_word = any(word.startswith(tuple(known)) for word in table.words)
        message = f"The header of {name} has no word of these sentences."
        require(has_known_word, message, table.words)
        return table


def require_features(files: Features) -> None:
    """Fail unless the rows depend on the words of their sentences. Other rows earn nothing.

    One file is enough, with its columns in any order, because other rules test those things.
    """
    for split in FEATURE_FILES:
        wanted = files.wanted(split, files.table(split).words)
        pairs = list(zip(files.marked(split), wanted, strict=False))
        right = [marked for marked, words in pairs if marked and len(marked) == len(words)]
        most_are_right = len(right) > 0.7 * len(pairs)
        different_rows = {tuple(marked) for marked in right}
        if most_are_right and len(different_rows) > 2:
            return
    require(False, "The rows do not say which words their sentences have.", files.marked("train"))


def vocabulary(files: Features) -> None:
    found = sorted(word for word in files.table("train").words if word)
    wanted = words_of(files.sentences("train"))
    require(
        set(found) <= set(wanted), "The training header has words of no training sentence.", found
    )
    require(found == wanted, f"The training header should have these words, once: {wanted}", found)


def order(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        words = files.table(split).words
        require(words == sorted(words), f"The header of {name} is out of order.", words)


def classlabel(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        found = re.sub("[ _]", "", files.table(split).label_name)
        require(found == "classlabel", f"The header of {name} must end in classlabel.")


def line_end(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        table = files.table(split)
        require(not table.has_row_in_header, f"The header of {name} needs a line of its own.")


def same_columns(files: Features) -> None:
    found = sorted(files.table("test").words)
    wanted = sorted(files.table("train").words)
    require(found == wanted, "The two headers have different words.", found)
    unknown = set(words_of(files.corpus.test)) - set(words_of(files.corpus.train))
    require(not unknown & set(found), "A word of the test file alone has a column.", found)


def row_count(files: Features) -> None:
    for split in ("test", "train"):
        found, wanted = len(files.table(split).rows), len(getattr(files.corpus, split))
        require(found == wanted, f"{FEATURE_FILES[split]} should have {wanted} rows.", found)


def labels(files: Features) -> None:
    for split in ("test", "train"):
        name, table = FEATURE_FILES[split], files.table(split)
        extra_values = [len(row) - len(table.words) for row in table.rows]
        fewest, most = min(extra_values), max(extra_values)
        require(fewest >= 1, f"A row of {name} has no value after the last word's column.")
        require(most == 1, f"A row of {name} has more values than the header has names.")
        pairs = zip(table.rows, files.sentences(split), strict=False)
        require(all(row[-1] == label for row, (_, label) in pairs), f"{name} has wrong labels.")


def expect_rows(files: Features, split: str, header: list[str]) -> None:
    name, sentences = FEATURE_FILES[split], files.sentences(split)
    rows = zip(sentences, files.marked(split), files.wanted(split, header), strict=False)
    wrong = {text: marked for (text, _), marked, wanted in rows if set(marked) != set(wanted)}
    require(not wrong, f"In {name}, the rows of these sentences mark other words.", wrong)


def training_rows(files: Features) -> None:
    expect_rows(files, "train", files.table("train").words)


def rows_of_test(files: Features) -> None:
    expect_rows(files, "test", files.table("test").words)


def messy(words: list[str], inner: str, outer: str) -> Corpus:
    """Return sentences with capitals, punctuation and repeated words, for the rules below.

    `words` has 12 words. `inner` is a word that is also part of the longer word `outer`.
    """
    a, b, c, d, e, f, g, h, i, j, k, m = words
    capitals_and_repeats = [
        (f"{a.title()} {b.upper()} {c}", 1),
        (f"{outer} {c}", 0),
        (f"{c} {c} {c} {m}", 1),
    ]
    punctuated = [
        (f'({d}) "{e}" ! {f}...{g}, {m}.', 0),
        (f"{h}/{i}; ${j} & *{k}*: {m}? +{m}% [{m}] #{m}", 1),
    ]
    rest = [(f"{inner} {m}", 0), (f"{c} isn't well-done 2 times", 0), (f"{m} {c}", 1)]
    first = [(f"{m} {c}", 0)]  # no rule depends on the first sentence or on the last
    in_both_files = first + capitals_and_repeats + punctuated
    return Corpus(in_both_files + rest, in_both_files + rest[:2])


def presence(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        values = {value for row in files.table(split).rows for value in row}
        require(values == {0, 1}, f"The values in {name} must be 0 and 1.", sorted(values))


def no_punctuation(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        bad = [word for word in files.table(split).words if re.search(r"[^\w'-]", word)]
        require(not bad, f"The header of {name} still holds punctuation.", bad)


def no_empty_word(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        words = files.table(split).words
        require(all(words), f"The header of {name} has an empty word.", words)


def words_are_kept(files: Features) -> None:
    """Punctuation may be deleted or replaced by a space. Both keep the letters around it."""
    header = " ".join(files.table("train").words)
    punctuated = " ".join(text for text, _ in files.corpus.train[4:6])
    lost = [word for word in re.findall("[a-z]+", punctuated) if word not in header]
    require(not lost, "Words beside punctuation are missing from the vocabulary.", lost)


def whole_words(files: Features) -> None:
    for split, name in FEATURE_FILES.items():
        text = files.corpus.train[2][0]
        words = files.row_for(split, text)
        require(len(words) == 2, f"The row for {text!r} in {name} should mark two words.", words)


def same_case(files: Features) -> None:
    text = files.corpus.train[1][0]
    first, again = (files.row_for(split, text) for split in FEATURE_FILES)
    message = f"{text!r} is in both files, and should mark three words in each."
    require(len(first) == 3 and len(again) == 3, message, {"train": first, "test": again})


class Rule(NamedTuple):
    check: Callable[[Features], None]
    weight: int  # all weights and WHOLE_WEIGHT add up to 100
    corpus: str  # "plain" or "messy"
    is_about_rows: bool = True


RULES = {
    "the vocabulary is the training words, each once": Rule(
        vocabulary, 6, "plain", is_about_rows=False
    ),
    "the vocabulary is in alphabetical order": Rule(order, 8, "plain", is_about_rows=False),
    "the header ends in classlabel": Rule(classlabel, 4, "plain", is_about_rows=False),
    "punctuation is stripped": Rule(no_punctuation, 6, "messy", is_about_rows=False),
    "an empty string is not a word": Rule(no_empty_word, 3, "messy", is_about_rows=False),
    "words beside punctuation are kept": Rule(words_are_kept, 5, "messy", is_about_rows=False),
    "the header has a line of its own": Rule(line_end, 4, "plain"),
    "both files use the training vocabulary": Rule(same_columns, 10, "plain"),
    "each sentence has one row": Rule(row_count, 5, "plain"),
    "each row ends in its label": Rule(labels, 5, "plain"),
    "training rows mark the words of their sentences": Rule(training_rows, 10, "plain"),
    "test rows mark the words of their sentences": Rule(rows_of_test, 10, "plain"),
    "a repeated word is still 1": Rule(presence, 4, "messy"),
    "only whole words match": Rule(whole_words, 6, "messy"),
    "capitals are treated alike in both files": Rule(same_case, 2, "messy"),
}
WHOLE_WEIGHT = 12
WEIGHTED = [
    pytest.param(rule, id=title, marks=pytest.mark.weight(rule.weight))
    for title, rule in RULES.items()
]


def apply(rule: Rule, work: Any, corpora: dict[str, Corpus]) -> None:
    if rule.is_about_rows:
        require_features(Features(work, corpora["plain"]))
    rule.check(Features(work, corpora[rule.corpus]))


def expect_usable(work: Any, corpora: dict[str, Corpus]) -> None:
    """Check all rules about rows, since a classifier cannot use files with any wrong row."""
    for rule in RULES.values():
        if rule.is_about_rows and rule.check is not line_end:
            apply(rule, work, corpora)
