"""Runs tuning.py on a few sentences, and reads and judges what it prints."""

import re
from itertools import islice
from typing import NamedTuple

from autograder.harness import expect, require, review, same

from .helpers import NUMBER, ROUNDING
from .script_runs import is_reading, run_script

SCRIPT = "tuning.py"
TRAIN, EVAL, TEST = "train_data/train.txt", "eval_data/eval.txt", "test_data/test.txt"
KINDS = {"k": "values of k", "lambdas": "lists of weights"}
SPLIT = re.compile(r"(?<![a-z])(eval|dev\b|valid|test)")
SETTING = re.compile(
    rf"(?<![\w-])(?:(?P<k>k)\b[\s=:'\"]*(?P<value>{NUMBER})?"
    rf"|(?:lambdas?|weights)\b[\s=:'\"]*(?P<list>[\[(]?\s*{NUMBER}(?:[\s,;]+{NUMBER}){{2}})?)"
)
SCORE = re.compile(rf"(?:perplexity|ppl?)\b[^\d]*?({NUMBER}|inf\b|nan\b)")


class Trial(NamedTuple):
    """One line of results that the script has printed."""

    split: str  # "eval" or "test"
    kind: str  # "k" or "lambdas"
    setting: float | tuple[float, ...] | None  # None if the line does not give it
    perplexity: float


def corpus(words, familiar):
    """Return files on which the eval and test texts rank settings in opposite orders.

    The text that `familiar` names repeats the training sentences, so less smoothing is better. The
    other has those words backwards, so more smoothing is better. `words` needs 32 words or more.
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
        TRAIN: "\n".join([*lines, lines[3]]) + "\n",
        EVAL: texts["eval"],
        TEST: texts["test"],
    }


def parse(printed):
    """Return the trials in a text, and the other lines that may hold a result."""
    labelled = []  # trials whose figure is called a perplexity
    bare = []  # trials that only have a figure after the setting
    unread = []
    for line in re.sub(r"np\.\w+\(|array\(", "", printed.lower()).splitlines():
        line = re.sub(r"(?<=\d)\)", " ", line[:500])
        line = re.sub(r"(?<![\d.])(\d{1,3}),(\d{3}\.\d)", r"\1\2", line)  # 1,234.56
        splits = ["test" if word == "test" else "eval" for word in SPLIT.findall(line)]
        is_clear = len(set(splits)) == 1 or SPLIT.match(line.strip())
        found = _find_setting(line)
        if is_clear and found:
            kind, setting = _read_setting(found)
            if score := SCORE.search(line[: found.start()] + " " + line[found.end() :]):
                labelled.append(Trial(splits[0], kind, setting, float(score[1])))
                continue
            if score := re.fullmatch(rf"\W*?({NUMBER})\W*", line[found.end() :]):
                bare.append(Trial(splits[0], kind, setting, float(score[1])))
                continue
        if re.search(r"\d\.\d|(perplex|ppl).*\d", line):
            unread.append(line)
    covered = {(trial.split, trial.kind) for trial in labelled}
    others = [trial for trial in bare if (trial.split, trial.kind) not in covered]
    return labelled + others, unread


def _find_setting(line):
    """Return the first mention of a setting in a line. One that has a value is preferred."""
    mentions = list(SETTING.finditer(line))
    for mention in mentions:
        if mention["value"] or mention["list"]:
            return mention
    return mentions[0] if mentions else None


def _read_setting(mention):
    """Return the kind of a setting, and its value or None."""
    if mention["k"]:
        return "k", float(mention["value"]) if mention["value"] else None
    weights = tuple(map(float, re.findall(NUMBER, mention["list"] or "")))
    return "lambdas", weights or None


def trials_of(output):
    """Return the trials in the first of a run's texts that has any."""
    for text in output.texts:
        trials, _ = parse(text)
        if trials:
            return trials
    return []


class Search:
    """Checks tuning.py against the rules of the search for the best settings.

    The constructor first tests that the script measures a model on the texts. If it does not, no
    check of this task passes. `perplexity(split, params)` says what each trial should have given.
    """

    def __init__(self, work, files, perplexity):
        self.work, self.files, self.perplexity = work, files, perplexity
        self.expected = {}  # by split and setting
        self.output = run_script(work, SCRIPT, files)
        self.trials = trials_of(self.output)
        if not self.trials:
            self.on("eval", "k")  # this fails, or asks a person
        # Look for two right figures, because one of many made-up figures may be right by chance.
        right = list(islice(filter(self._is_right, self.trials), 2))
        if len(right) < min(2, len(self.trials)) and not self._has_a_model():
            self._refuse()

    def on(self, split, kind):
        """Return the trials of one kind on one text. Fail, or ask a person, if there are none."""
        trials = self._trials(split, kind)
        if not trials and self._has_unread_lines() and not self.output.error:
            review(
                f"{SCRIPT} prints figures, but no '{split} {kind}=...' line could be read. Compare "
                "them with the code. If they are right, take off at most a tenth for the format."
            )
        self.require(trials, f"There should be a line of the form '{split} {kind}=...'.")
        return trials

    def require(self, condition, message):
        self._show_main_run()
        require(condition, message, actual=self.output.text)

    def expect_three(self, kind):
        settings = {trial.setting for trial in self.on("eval", kind)} - {None}
        message = f"At least three different {KINDS[kind]} should be tried on eval_data."
        self.require(len(settings) >= 3, message)

    def expect_named(self):
        for kind in KINDS:
            is_named = all(trial.setting is not None for trial in self.on("test", kind))
            self.require(is_named, "Each test line should give the setting used.")

    def expect_numbers(self, split, kind):
        for trial in self.on(split, kind):
            self.require(
                _is_valid(trial.setting), "No setting may be negative, and weights sum to 1."
            )
            if not self._is_right(trial):
                other = "eval" if split == "test" else "test"
                is_mixed_up = self._is_right(trial._replace(split=other))
                self.require(not is_mixed_up, f"The {split} lines measure the {other} text.")
                setting = self._settings(trial)[0]
                expected = self._recomputed(split, setting) if setting is not None else None
                self._show_main_run()
                expect(trial.perplexity, expected, f"the {split} perplexity with {kind}={setting}")

    def expect_winner(self, kind):
        tried, chosen = self.on("eval", kind), self.on("test", kind)
        self.require(len(tried) > 1, f"Several {KINDS[kind]} should be compared.")
        message = f"Only the best of the {KINDS[kind]} should be tried on test_data."
        self.require(len({trial.setting for trial in chosen}) == 1, message)
        message = f"The {kind} on the test line should have the lowest perplexity on eval_data."
        self.require(self._is_winner(chosen[0]) and self._is_blind(), message)

    def expect_blind(self):
        self.on("eval", "k")
        self.require(self._is_blind(), "With another test text, the trials or the winners change.")

    def _trials(self, split, kind):
        return [trial for trial in self.trials if trial.split == split and trial.kind == kind]

    def _has_unread_lines(self):
        _, unread = parse(self.output.text)
        return bool(unread)

    def _show_main_run(self):
        """Make a failure show the run on the usual files. Runs are cached, so this is quick."""
        run_script(self.work, SCRIPT, self.files)

    def _is_winner(self, chosen):
        """Return whether a test line has the setting that did best on the eval text.

        The script's own figures decide, because a faulty model has cost points already.
        """
        tried = self._trials("eval", chosen.kind)
        lowest = min((trial.perplexity for trial in tried), default=None)
        winners = [t.setting for t in tried if t.perplexity == lowest and t.setting is not None]
        if chosen.setting is None:
            return any(self._is_right(chosen._replace(setting=winner)) for winner in winners)
        return any(_alike(chosen.setting, winner) for winner in winners)

    def _is_blind(self):
        """Return whether the test text plays no part in the search."""
        checks = {"eval": self._is_right, "test": self._is_winner}
        if all(checks[trial.split](trial) for trial in self.trials):
            return True  # the two texts favour opposite settings, so no second run is needed

        other = trials_of(run_script(self.work, SCRIPT, self.files | {TEST: self.files[EVAL]}))
        if len(other) != len(self.trials):
            return False
        # The two texts are now the same, so a figure shows which setting an unnamed line is for.
        settings = {(t.kind, t.perplexity): t.setting for t in other if t.split == "eval"}
        for before, after in zip(self.trials, other, strict=True):
            if before.split == "eval":
                is_same = before == after
            elif before.setting is not None:
                is_same = before.setting == after.setting
            else:
                chosen = before._replace(setting=settings.get((after.kind, after.perplexity)))
                is_same = self._is_right(chosen) or not self._is_right(before)
            if not is_same:
                return False
        return True

    def _settings(self, trial):
        """Return the line's own setting or, if it gives none, all that were tried."""
        if trial.setting is not None:
            return [trial.setting]
        tried = [t.setting for t in self.trials if t.kind == trial.kind and t.setting is not None]
        return tried or [None]

    def _is_right(self, trial):
        rounding = ROUNDING if trial.perplexity == round(trial.perplexity, 2) else ROUNDING / 10
        for setting in self._settings(trial):
            if setting is not None and _is_valid(setting):
                expected = self._recomputed(trial.split, setting)
                if same(trial.perplexity, expected, rel=_tolerance(setting), abs=rounding):
                    return True
        return False

    def _recomputed(self, split, setting):
        if (split, setting) not in self.expected:
            params = {"k": setting}
            if isinstance(setting, tuple):
                params = {"lambdas": [weight / sum(setting) for weight in setting]}
            self.expected[split, setting] = self.perplexity(split, params)
        return self.expected[split, setting]

    def _has_a_model(self):
        """Return whether the perplexities depend on the training text as a model's would.

        Even a faulty model gives a text a lower perplexity after it was trained on that text.
        """
        text = self.files[TRAIN]
        first, second = self.files["vocab.txt"].split()[-3:-1]  # two words that no text has
        files = self.files | {EVAL: text, TEST: text}
        other_text = f"{first} {second} {second}.\n" * 10
        familiar = trials_of(run_script(self.work, SCRIPT, files))
        strange = trials_of(run_script(self.work, SCRIPT, files | {TRAIN: other_text}))
        pairs = zip(familiar, strange, strict=False)
        gains = [high.perplexity - low.perplexity for low, high in pairs]
        return sum(gain > 0 for gain in gains) >= 3 and min(gains) >= 0

    def _refuse(self):
        """Fail a script that shows no sign of a model, or ask a person if it reads the texts."""
        if not self.output.error and is_reading(self.work, SCRIPT, self.files, [EVAL, TEST], parse):
            review(
                f"The perplexities of {SCRIPT} do not follow from the training text. Read the "
                "code: give nothing if there is no model, and about half if there is one mistake."
            )
        self.require(False, "The perplexities do not come from a model of these texts.")


def _is_valid(setting):
    if isinstance(setting, tuple):
        return min(setting) >= 0 and abs(sum(setting) - 1) < 0.02
    return setting is None or setting >= 0


def _numbers(setting):
    return setting if isinstance(setting, tuple) else (setting,)


def _tolerance(setting):
    """Return the relative error to allow. A setting such as 0.333 may be rounded for printing."""
    numbers = _numbers(setting)
    has_over_two_digits = any(abs(float(f"{x:.1e}") - x) > 1e-9 * x for x in numbers)
    has_wrong_sum = len(numbers) > 1 and abs(sum(numbers) - 1) > 1e-9
    return 0.02 if has_over_two_digits or has_wrong_sum else 1e-6


def _alike(a, b):
    return all(abs(x - y) <= 0.02 * y for x, y in zip(_numbers(a), _numbers(b), strict=True))
