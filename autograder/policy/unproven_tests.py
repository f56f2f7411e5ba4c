"""Holds back the scores of a test that may be impossible to pass.

Without a solution, only a student who passes a test shows that the test works with the kit.
"""

from collections import Counter
from dataclasses import replace

from autograder.policy.grades import Work

MIN_TRIES = 5  # fewer students may well all be wrong
DOUBT = (
    "No student passes this test, so the test may be at fault. "
    "To find out, grade again with a solution. Or waive the test in `autograder serve`."
)


def hold_back_unproven_tests(works: list[Work]) -> list[Work]:
    """Return these works, with a review in place of each zero from a test that nobody passes."""
    passed = {item for work in works for item, share in work.shares.items() if share}
    tries = Counter(item for work in works for item in work.shares.keys() - work.unwritten)
    unproven = {item for item, count in tries.items() if count >= MIN_TRIES} - passed
    return [_with_doubts(work, unproven) for work in works] if unproven else works


def _with_doubts(work: Work, unproven: set[str]) -> Work:
    doubtful = [item for item in work.shares if item in unproven - work.unwritten]
    shares = {item: share for item, share in work.shares.items() if item not in doubtful}
    return replace(work, shares=shares, doubts=work.doubts | dict.fromkeys(doubtful, DOUBT))
