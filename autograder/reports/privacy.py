"""Removes from a result what its student may not see."""

import builtins

from msgspec.structs import replace

from autograder.harness.checking.results import ItemResult, Outcome, Problem
from autograder.harness.protocol.messages import Error
from autograder.store.records import Result

SECRET_FAILS = "This hidden check does not pass. Its details are not shown."
SECRET_REVIEW = "A hidden check could not be judged automatically."


def without_secrets(result: Result) -> Result:
    """Return the result with only the title of each secret check, and whether it passed."""
    if not any(o.secret for graded in result.items.values() for o in graded.outcomes):
        return result
    items = {id: _item_without_secrets(graded) for id, graded in result.items.items()}
    return replace(result, items=items, skipped=[_without_message(e) for e in result.skipped])


def public_part(result: Result) -> Result:
    """Return the result of the public checks alone. An item that has none is left out."""
    items = {}
    result = without_secrets(result)
    for id, graded in result.items.items():
        public = [o for o in graded.outcomes if not o.hidden and not o.secret]
        others = (o.problem for o in graded.outcomes if o.problem and (o.hidden or o.secret))
        is_from_hidden = any(problem.undecided for problem in others)
        if public:
            review = "" if is_from_hidden else graded.review
            items[id] = replace(graded, outcomes=public, review=review)
    return replace(result, items=items)


def _item_without_secrets(graded: ItemResult) -> ItemResult:
    if not any(outcome.secret and outcome.problem for outcome in graded.outcomes):
        return graded
    outcomes = [_without_details(o) if o.secret else o for o in graded.outcomes]
    # The reason for a review may quote a check's values.
    return replace(graded, outcomes=outcomes, review=SECRET_REVIEW if graded.review else "")


def _without_details(outcome: Outcome) -> Outcome:
    if outcome.problem is None:
        return outcome
    problem = Problem("unsure" if outcome.problem.undecided else "wrong", SECRET_FAILS)
    return replace(outcome, problem=problem)


def _without_message(error: Error) -> Error:
    """Remove an error's message, which may quote the input of a secret check."""
    kind = error.type if hasattr(builtins, error.type) else "Exception"
    return Error(kind, "", file=error.file, line=error.line)
