"""What is known about one failing item while it is retried, and what may be shown of that."""

import re
from dataclasses import dataclass, field

from msgspec.structs import replace

from autograder.harness.checking.items import is_unwritten
from autograder.harness.checking.results import ItemResult, Problem
from autograder.harness.protocol.messages import Splice
from autograder.harness.spec import Item
from autograder.judge.program import Key

MISSING_ATTRIBUTE = re.compile(r"'(\w+)' object has no attribute '\w+'")
UNSEEN = "This fails even when the code that it uses is replaced by right code."
STILL_UNDECIDED = (
    "It went over a limit or could not be judged, even with the code that it uses replaced by "
    "right code. A person has to try it."
)


@dataclass(eq=False)
class Finding:
    """One item that failed in the first pass, and what its retries have shown."""

    item: Item
    own: ItemResult  # from a run of the student's code alone: only this may be shown
    latest: ItemResult  # from the best run so far, which may have held reference code
    splices: list[Splice] = field(default_factory=list)  # those that were in place for it
    carried: list[str] = field(default_factory=list)  # what the reference has stood in for
    cleared: set[Key] = field(default_factory=set)  # code that is known not to be the cause
    misfits: list[str] = field(default_factory=list)  # replaced items that broke the file's loading
    review: str = ""

    @property
    def is_unwritten(self) -> bool:
        return is_unwritten(self.item, self.latest)

    def is_improved_by(self, again: ItemResult) -> bool:
        """Whether a retry did better than the best run so far."""
        if again.review:
            return False
        has_fewer = len(again.problems) < len(self.latest.problems)
        has_more_credit = again.credit > self.latest.credit
        return bool(self.latest.review) or has_fewer or has_more_credit

    def is_upset_by(self, again: ItemResult) -> bool:
        """Whether a replacement has broken the item in a new way, and so does not fit its code."""
        known = {o.id: o.problem.fingerprint for o in self.latest.outcomes if o.problem}
        for outcome in again.outcomes:
            problem = outcome.problem
            if problem and problem.kind != "wrong" and known.get(outcome.id) != problem.fingerprint:
                return True
        return False

    def is_stopped_on_loading(self, again: ItemResult) -> bool:
        """Whether a retry fails in a top-level statement that worked with the student's code.

        It may pass an argument, or rely on a form of result, that only their own version has.
        """
        own = [problem.error for problem in self.own.problems]
        errors = [problem.error for problem in again.problems if problem.kind == "raised"]
        new = [error for error in errors if error and error.on_import and error not in own]
        return any(error.type != "NameError" for error in new)  # a missing name is missing work

    def errors(self, own_classes: set[str]) -> set[object]:
        """Values by which the same exception is recognised in another item."""
        marks: set[object] = set()
        for problem in self.latest.problems:
            error = problem.error
            if not error or problem.kind == "unwritten":
                continue
            if error.file:
                marks.add((error.file, error.line))
            if error.type == "NameError":  # one lost import takes several names with it
                marks.add(error.type)
            missing = MISSING_ATTRIBUTE.search(error.message)
            if missing and missing[1] in own_classes:
                marks.add(missing[0])
        return marks

    def result(self) -> ItemResult:
        """The item's final result: the verdicts of the best run, with the messages of the first.

        Messages from a retry are not shown, since student code could have read the reference.
        """
        own, latest = self.own, self.latest
        if latest is own:
            own.review = own.review or self.review
            return own
        shown = {outcome.id: outcome for outcome in own.outcomes}
        outcomes = []
        for outcome in latest.outcomes:
            seen = shown.get(outcome.id) or replace(outcome, problem=None)
            problem = None
            if outcome.problem:
                problem = seen.problem or Problem("wrong", UNSEEN)
            outcomes.append(replace(outcome, problem=problem, secret=seen.secret))
        review = ""
        if latest.review:
            review = own.review or STILL_UNDECIDED
        result = ItemResult(outcomes, self.review or review, latest.mistake, latest.hint)
        # If the replacements made no difference here, what the student's own run shows is true.
        result.tainted = not latest.passed and latest.public_answers != own.public_answers
        if own.mistake and not latest.mistake and len(own.problems) == len(latest.problems):
            # The replacements mended nothing, and only hid a known mistake.
            result.mistake, result.hint, result.tainted = own.mistake, own.hint, False
        if result.tainted:
            result.retried = latest.wrong_answers
        result.carried = [] if latest.review else self.carried
        return result
