"""Runs tuning.py on a few sentences, and reads and judges what it prints."""

import re
from typing import NamedTuple

from autograder.harness import expect, require, review

from .helpers import NUMBER, ROUNDING

KINDS = {"k": "values of k", "lambdas": "lists of weights"}
SPLIT = re.compile(r"(?<![a-z])(eval|dev\b|valid|test)")
SETTING = re.compile(
    rf"(?<![\w-])(?:(?P<k>k)\b[\s=:'\"]*(?P<value>{NUMBER})?"
    rf"|(?:lambdas?|weights)\b[\s=:'\"]*(?P<list>[\[(]?\s*{NUMBER}(?:[\s,;]+{NUMBER}){{2}})?)"
)
SCORE = re.compile(rf"(?:perplexity|ppl?)\b[^\d]*?({NUMBER}|inf\b|nan\b)")


class Trial(NamedTuple):
    split: str
    kind: str
    setting: float | tuple[float, ...] | None
    perplexity: float


def corpus(words, familiar):
    """Files on which the eval and test texts rank settings in opposite orders.

    One text repeats the training sentences, so the less smoothing the better. The other is those
    words backwards, so the more the better. `familiar` says which is which. Takes 32 words.
    """
    sentences = [words[start : start + 5] for start in range(0, 30, 5)]
    sentences[1][2] = sentences[0][2]  # the one word after which a trigram beats a bigram
    sentences[2][3] = "zyzzyva"  # not in the vocabulary
    lines = [f"{' '.join(s[:2]).capitalize()}\n{' '.join(s[2:])}." for s in sentences]
    backwards = [word for sentence in sentences for word in sentence][::-1]
    texts = dict.fromkeys(["eval", "test"], " ".join(backwards) + ".\n")
    texts[familiar] = " ".join(lines[1:]) + "\n"
    return {
        "vocab.txt": "\n".join([*words, "."]) + "\n",
        "train_data/train.txt": "\n".join([*lines, lines[3]]) + "\n",
        "eval_data/eval.txt": texts["eval"],
        "test_data/test.txt": texts["test"],
    }


def parse(printed):
    """The trials, and the other lines that may hold a result."""
    labelled, bare, unread = [], [], []
    for line in re.sub(r"np\.\w+\(|array\(", "", printed.lower()).splitlines():
        line = re.sub(r"(?<=\d)\)", " ", line[:500])
        splits = ["test" if word == "test" else "eval" for word in SPLIT.findall(line)]
        is_clear = len(set(splits)) == 1 or SPLIT.match(line.strip())
        named = list(SETTING.finditer(line))
        found = next((m for m in named if m["value"] or m["list"]), named[0] if named else None)
        if is_clear and found:
            numbers = tuple(map(float, re.findall(NUMBER, found["value"] or found["list"] or "")))
            kind = "k" if found["k"] else "lambdas"
            setting = None if not numbers else numbers[0] if found["k"] else numbers
            if score := SCORE.search(line[: found.start()] + " " + line[found.end() :]):
                labelled.append(Trial(splits[0], kind, setting, float(score[1])))
                continue
            if score := re.fullmatch(rf"\W*?({NUMBER})\W*", line[found.end() :]):
                bare.append(Trial(splits[0], kind, setting, float(score[1])))
                continue
        if re.search(r"\d\.\d", line):
            unread.append(line)
    covered = {trial[:2] for trial in labelled}
    return labelled + [trial for trial in bare if trial[:2] not in covered], unread


class Search:
    """The trials of one kind. `perplexity(split, params)` says what each should have given."""

    def __init__(self, work, files, kind, perplexity):
        self.run = work.run("tuning.py", files)
        self.trials, self.unread = parse(self.run.printed)
        self.kind = kind
        self.perplexity = perplexity

    def on(self, split):
        trials = [trial for trial in self.trials if trial[:2] == (split, self.kind)]
        if not trials and self.unread and not self.run.error:
            review("tuning.py prints results, but not in the handout's format.")
        self.require(trials, f"There should be a line of the form '{split} {self.kind}=...'.")
        return trials

    def settings(self, split):
        settings = dict.fromkeys(trial.setting for trial in self.on(split))
        self.require(None not in settings, f"Each {split} line should give the {self.kind} used.")
        return list(settings)

    def require(self, condition, message):
        require(condition, message, actual=self.run.printed)

    def recomputed(self, split, setting):
        if self.kind == "k":
            self.require(setting >= 0, "k should not be negative.")
            return self.perplexity(split, {"k": setting})
        is_valid = min(setting) >= 0 and abs(sum(setting) - 1) < 0.02
        self.require(is_valid, "Weights should sum to one, and none should be negative.")
        return self.perplexity(split, {"lambdas": [weight / sum(setting) for weight in setting]})

    def expect_three(self):
        message = f"At least three different {KINDS[self.kind]} should be tried on eval_data."
        self.require(len(self.settings("eval")) >= 3, message)

    def expect_numbers(self, split):
        for trial in self.on(split):
            setting = self.winners()[0] if trial.setting is None else trial.setting
            expected = self.recomputed(split, setting)
            what = f"the {split} perplexity of a trigram model with {self.kind}={setting}"
            expect(trial.perplexity, expected, what, rel=_slack(setting), abs=ROUNDING)

    def winners(self):
        scores = {setting: self.recomputed("eval", setting) for setting in self.settings("eval")}
        self.require(len(scores) > 1, f"Several {KINDS[self.kind]} should be compared.")
        best = min(scores.values())
        return [setting for setting, score in scores.items() if score <= best * (1 + 1e-9)]

    def expect_winner(self):
        chosen = self.settings("test")
        message = f"Only the best of the {KINDS[self.kind]} should be tried on test_data."
        self.require(len(chosen) == 1, message)
        winners = self.winners()
        # Comparing rounded perplexities is no mistake.
        printed = {trial.setting: trial.perplexity for trial in self.on("eval")}
        winners += [setting for setting in printed if printed[setting] == printed[winners[0]]]
        # A faulty model has cost points already. Its own ranking will do, unless that was made on
        # the test text, in which case the test line repeats an eval line's number.
        if self.on("test")[0].perplexity not in printed.values():
            winners.append(min(printed, key=printed.get))
        message = (
            f"The {self.kind} on the test line should have the lowest perplexity on eval_data."
        )
        self.require(any(_alike(chosen[0], winner) for winner in winners), message)


def _numbers(setting):
    return setting if isinstance(setting, tuple) else (setting,)


def _slack(setting):
    """A setting such as 0.333 or 0.0316 may have been rounded for printing."""
    numbers = _numbers(setting)
    is_rounded = any(abs(float(f"{x:.1e}") - x) > 1e-9 * x for x in numbers)
    return 0.02 if is_rounded or (len(numbers) > 1 and abs(sum(numbers) - 1) > 1e-9) else 1e-6


def _alike(a, b):
    return all(abs(x - y) <= 0.02 * y for x, y in zip(_numbers(a), _numbers(b), strict=True))
