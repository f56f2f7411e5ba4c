"""The rules of task 2, judged from the accuracies that the program reports."""

from collections.abc import Callable
from typing import Any, NamedTuple

from autograder.harness import require, review

from .designs import Case
from .lost_lines import Lost, lost_lines, with_spare_lines
from .outputs import Results
from .reports import report_on
from .runs import Corpus, missing, run_on

EXACT = 0.0101  # two decimals, rounded or cut off
# One wrong prediction changes an accuracy by more than this. A small error in counting does not.
ROUGH = 0.07
HARD_SENTENCES = 0.25  # the share of "ab" among the test sentences of the rule "absent"
RULE_MESSAGES = {
    "absent": "The words that a sentence lacks do not count as they should.",
    "smoothing": "The likelihoods are not (count + 1) / (class size + 2).",
    "prior": "The class's share of the training sentences does not count as it should.",
    "label": "The words do not decide where they say little. Can the model see the label?",
    "logs": "Very long sentences get the wrong class, as they do when a product underflows.",
    "every word": "The first or the last word of the vocabulary does not count.",
}
# Takes a run, its data, and "train" or "test". Returns the accuracies that a right classifier
# could get from the run's own feature files.
FromFeatures = Callable[[Any, Corpus, str], list[float]]


class Cases(NamedTuple):
    """The data sets on which the program is run."""

    easy: Case
    opposite: Case  # the same test file, with the training labels swapped
    uneven: Case  # the two files differ in size
    rules: dict[str, Case]

    def with_spare_lines_for(self, lost: Lost) -> "Cases":
        def padded(case: Case) -> Case:
            return case._replace(corpus=with_spare_lines(case.corpus, lost))

        rules = {rule: padded(case) for rule, case in self.rules.items()}
        return Cases(padded(self.easy), padded(self.opposite), padded(self.uneven), rules)


class Reading(NamedTuple):
    """How to read a program's figures, so that a mistake in reporting them hides no other one."""

    is_swapped: bool = False  # the two accuracies have changed places
    is_inverted: bool = False  # each is the share of wrong answers

    def apply(self, results: Results) -> Results:
        shares = [results.train, results.test]
        if self.is_swapped:
            shares.reverse()
        if self.is_inverted:
            shares = [None if share is None else 1 - share for share in shares]
        return Results(*shares, results.named)


READINGS = [
    Reading(),
    Reading(is_swapped=True),
    Reading(is_inverted=True),
    Reading(is_swapped=True, is_inverted=True),
]


class Classifier:
    """Checks the student's program against the rules of task 2.

    The constructor first tests that the program learns from the training file. If it does not, no
    check of this task passes.
    """

    def __init__(self, work: Any, cases: Cases, from_features: FromFeatures) -> None:
        self.work, self.from_features = work, from_features
        self.cases = cases.with_spare_lines_for(lost_lines(work, cases.easy.corpus))
        self.reading = self._find_reading()

    def expect_file(self) -> None:
        corpus = self.cases.easy.corpus
        if report_on(self.work, corpus).place != "results.txt":
            missing(run_on(self.work, corpus), "The accuracies are not in results.txt.")

    def expect_names(self) -> None:
        is_named = self._results(self.cases.easy).named
        require(is_named, "Name the files used beside each accuracy.")
        require(not self.reading.is_swapped, "Each accuracy stands beside the other's files.")

    def expect_accuracy(self, split: str) -> None:
        self._require_not_inverted()
        case = self.cases.uneven
        found = getattr(self._results(case), split)
        if found is None:
            run = run_on(self.work, case.corpus)
            missing(run, f"The accuracy on the {split} sentences is not reported.")
        right = case.accuracy(split)
        message = f"The accuracy on the {split} sentences should be {right:.3f}."
        require(self._agrees(case, split, EXACT), message, actual=found)

    def expect_rule(self, rule: str) -> None:
        case = self.cases.rules[rule]
        right = case.test_accuracy
        message = f"{RULE_MESSAGES[rule]} The accuracy on this test file should be {right:.3f}."
        is_right = self._agrees(case, "test", ROUGH)
        if rule == "absent":
            is_right = is_right or self._counts_absent_words_weakly()
        require(is_right, message, actual=self._results(case).test)
        if rule == "smoothing":
            message = "Absent words count for too little. Their factor is 1 - P(word | class)."
            require(not self._counts_absent_words_weakly(), message)

    def expect_whole_model(self) -> None:
        rules = [case for rule, case in self.cases.rules.items() if rule != "every word"]
        is_right = all(self._agrees(case, "test", ROUGH) for case in rules)
        require(is_right and not self.reading.is_inverted, "Fix the failed checks above first.")

    def _counts_absent_words_weakly(self) -> bool:
        """Return whether only the hard sentence is wrong, which points to wrong likelihoods."""
        case = self.cases.rules["absent"]
        is_close = _is_near(self._results(case).test, case.test_accuracy, HARD_SENTENCES + ROUGH)
        return is_close and not self._agrees(case, "test", ROUGH)

    def _require_not_inverted(self) -> None:
        message = "The accuracy is the share of sentences that a right model gets wrong."
        require(not self.reading.is_inverted, message)

    def _results(self, case: Case) -> Results:
        return self.reading.apply(report_on(self.work, case.corpus).results)

    def _agrees(self, case: Case, split: str, tolerance: float) -> bool:
        """Return whether the reported accuracy is right, or follows from the feature files.

        A mistake in those files has cost points in task 1 already, so it costs none here.
        """
        found = getattr(self._results(case), split)
        if _is_near(found, case.accuracy(split), tolerance):
            return True
        # Feature files that do not explain the easiest data can only agree by chance.
        easiest = [self.cases.easy, self.cases.opposite]
        is_explained = self._follows_from_features(case, split)
        return is_explained and all(self._follows_from_features(c, "test") for c in easiest)

    def _follows_from_features(self, case: Case, split: str) -> bool:
        found = getattr(self._results(case), split)
        own = self.from_features(run_on(self.work, case.corpus), case.corpus, split)
        return any(_is_near(found, share, EXACT) for share in own)

    def _find_reading(self) -> Reading:
        """Return the reading under which the accuracies on the easiest data are right."""
        pair = [self.cases.easy, self.cases.opposite]
        reported = [report_on(self.work, case.corpus).results for case in pair]
        for reading in READINGS:
            found = [reading.apply(results).test for results in reported]
            right = [case.test_accuracy for case in pair]
            if all(_is_near(a, b, ROUGH) for a, b in zip(found, right, strict=True)):
                return reading
        reported.append(report_on(self.work, self.cases.uneven.corpus).results)
        if all(results.train in (0, None) and results.test == 0 for results in reported):
            review(
                "Every accuracy is 0, which says nothing about the model. Look for // in place "
                "of /, and take off about a seventh if the rest is right."
            )
        require(len(set(reported)) > 1, "The accuracies are the same whatever the data.")
        if reported[0].test is None:
            cause = "Only the accuracy on the training file is reported"
        elif reported[0].test == reported[1].test:
            cause = "The test accuracy does not change when the training labels are swapped"
        else:
            cause = "The accuracies are wrong even on the easiest data"
        review(
            f"{cause}, so the rules of the model cannot be checked. Read the code: give nothing "
            "if there is no model, and about half if the model is right except for one mistake."
        )


def _is_near(found: float | None, right: float, tolerance: float) -> bool:
    return found is not None and abs(found - right) <= tolerance
