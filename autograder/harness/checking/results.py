"""What the checks find: a problem for each failed check, and a result for each item."""

from typing import Literal

import msgspec

from autograder.harness.protocol.messages import Error

Kind = Literal["unwritten", "crash", "raised", "wrong", "overrun", "unsure"]


class Problem(msgspec.Struct, omit_defaults=True):
    """Why one check did not pass."""

    kind: Kind
    message: str
    calls: list[str] = []
    inputs: dict[str, str] = {}  # the files that a script was given
    expected: str = ""
    actual: str = ""  # what the last of the calls gives
    difference: str = ""
    error: Error | None = None
    chatter: str = ""
    fingerprint: str = ""  # equal for equal wrong answers
    compared: str = ""  # what the check worked out and judged, if that is not `actual` itself
    caveat: str = ""  # why `calls` may not give `actual` when a student runs them
    is_private: bool = False  # student code had been given a secret check's inputs
    is_outline: bool = False  # `calls` cannot be run as they stand

    @property
    def first_difference(self) -> str:
        """The difference, unless it would only repeat the two values."""
        judged = self.compared or self.actual
        is_repeat = self.difference == f"expected {self.expected}, got {judged}"
        return "" if is_repeat else self.difference

    @property
    def undecided(self) -> bool:
        """Whether a person must decide, because the failure does not prove a mistake."""
        return self.kind in ("overrun", "unsure")


class Failure(Exception):
    """Ends a check that cannot pass."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem


class Outcome(msgspec.Struct, omit_defaults=True):
    """The result of one check."""

    id: str
    title: str
    hidden: bool = False
    problem: Problem | None = None
    weight: float = 1
    secret: bool = False  # a student may see its title and whether it passed, and nothing else
    credit: float | None = None  # the share that a check with partial credit has awarded

    @property
    def share(self) -> float:
        if self.credit is not None:
            return self.credit
        return 0 if self.problem else 1


class ItemResult(msgspec.Struct, omit_defaults=True):
    """The results of all the checks of one item."""

    outcomes: list[Outcome] = []
    review: str = ""  # why the score is unknown
    mistake: str = ""  # the ids of the known mistakes that it shows, one a line
    hint: str = ""  # their hints, one a line
    carried: list[str] = []  # earlier items for which the reference stood in
    tainted: bool = False  # the values shown may be spoilt by an earlier item's mistake
    retried: dict[str, str] = {}  # if so, `wrong_answers` without that mistake; for staff only

    @property
    def problems(self) -> list[Problem]:
        return [outcome.problem for outcome in self.outcomes if outcome.problem]

    @property
    def hints(self) -> dict[str, str]:
        """The hint of each known mistake, by the mistake's id."""
        ids = self.mistake.splitlines()
        return dict(zip(ids, self.hint.split("\n", len(ids) - 1), strict=False))

    @property
    def passed(self) -> bool:
        return bool(self.outcomes) and not self.review and not self.problems

    @property
    def has_overrun(self) -> bool:
        """Whether a check was stopped at a limit."""
        return any(problem.kind == "overrun" for problem in self.problems)

    @property
    def is_unwritten(self) -> bool:
        """Whether every check failed on unwritten code of this item, not of an earlier one."""
        kinds = {outcome.problem.kind if outcome.problem else None for outcome in self.outcomes}
        return kinds == {"unwritten"} and not self.tainted

    @property
    def share(self) -> float:
        """The part of the points earned. Hidden checks cap it, so pasted answers earn nothing."""
        hidden = self.capping
        cap = 2 * _passing_share(hidden) if hidden else 1
        return min(_passing_share(self.outcomes), cap)

    @property
    def credit(self) -> float:
        """What its checks with partial credit have awarded."""
        return sum(outcome.credit or 0 for outcome in self.outcomes)

    @property
    def capping(self) -> list[Outcome]:
        """The hidden checks that cap the item's share."""
        return [outcome for outcome in self.outcomes if outcome.hidden and outcome.weight]

    @property
    def is_capped(self) -> bool:
        return self.share < _passing_share(self.outcomes)

    @property
    def public_answers(self) -> dict[str, str]:
        """The fingerprint of each failed public check, by its id."""
        return {o.id: o.problem.fingerprint for o in self.outcomes if o.problem and not o.hidden}

    @property
    def wrong_answers(self) -> dict[str, str]:
        """The fingerprints of the failed checks, by id, for grouping students by mistake.

        They are the same for all who made the same mistake in this item, whatever came before it.
        """
        if self.tainted and self.retried:
            return self.retried
        decided = {o.id: o for o in self.outcomes if o.problem and not o.problem.undecided}
        if public := {id: text for id, text in self.public_answers.items() if id in decided}:
            return public
        # Hidden inputs differ between attempts, so only the ids of such checks can be compared.
        return {
            id: outcome.problem.fingerprint if outcome.problem and outcome.secret else ""
            for id, outcome in decided.items()
        }


def _passing_share(outcomes: list[Outcome]) -> float:
    total = sum(outcome.weight for outcome in outcomes)
    passing = sum(outcome.weight * outcome.share for outcome in outcomes)
    return passing / total if total else 0
