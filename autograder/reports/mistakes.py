"""Counts who has made which mistake, for the class page."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from autograder.harness.checking.results import ItemResult, Outcome
from autograder.store.records import Result

MAX_GROUPS = 50  # of one item; each is compared with all of the item's other answers
Answers = frozenset[tuple[str, str]]  # the id of each failed check, and the answer's fingerprint


class Failure(NamedTuple):
    """How a submission fails one item."""

    known_mistakes: str  # their ids, or "" if it shows none
    answers: Answers


@dataclass
class Group:
    """The submissions that show one mistake."""

    item: str
    example: Outcome
    checks: list[str]  # the ids of the checks that the example fails
    hint: str = ""
    is_tainted: bool = False  # the example's values may come from an earlier mistake
    students: list[str] = field(default_factory=list)
    with_more: list[str] = field(default_factory=list)  # these fail further checks of the item too

    @property
    def everyone(self) -> list[str]:
        return self.students + self.with_more


@dataclass
class CheckCount:
    """How many submissions fail one check."""

    title: str
    failed: int = 0


class Mistakes:
    """Collects the results of a class, and groups the students by their mistakes."""

    def __init__(self) -> None:
        self.known: dict[str, Group] = {}  # by the id of the mistake
        self.unwritten: dict[str, list[str]] = defaultdict(list)  # by item, as are those below
        self.checks: dict[str, dict[str, CheckCount]] = defaultdict(dict)
        self.by_failure: dict[str, dict[Failure, Group]] = defaultdict(dict)

    def add(self, student: str, result: Result) -> None:
        for item, graded in result.items.items():
            counts = self.checks[item]
            for outcome in graded.outcomes:
                if outcome.id not in counts:
                    counts[outcome.id] = CheckCount(outcome.title)
                if outcome.problem and not graded.is_unwritten:
                    counts[outcome.id].failed += 1
            if graded.is_unwritten:
                self.unwritten[item].append(student)
            elif graded.problems:
                self._add_failure(student, item, graded)

    def name_of(self, item: str) -> str:
        """Return an item's id, or its test's id if the item is a single test."""
        checks = self.checks.get(item, {})
        return next(iter(checks)) if len(checks) == 1 else item

    def commonest(self) -> list[tuple[str, Group]]:
        """Return each known mistake's id and group, the largest group first."""
        return sorted(self.known.items(), key=lambda known: -len(known[1].students))

    def shared_answers(self, across_items: bool = False) -> list[Group]:
        """Return the groups that share a wrong answer which no known mistake explains.

        Where items are single tests, one mistake fails many. `across_items` joins their groups.
        """
        groups = [group for item in self.by_failure for group in self._shared_in(item)]
        if across_items:
            joined: dict[frozenset[str], Group] = {}
            for group in sorted(groups, key=lambda group: group.example.secret):
                first = joined.setdefault(frozenset(group.everyone), replace(group, checks=[]))
                first.checks += group.checks
            groups = list(joined.values())
        return sorted(groups, key=lambda group: -len(group.everyone))

    def _add_failure(self, student: str, item: str, graded: ItemResult) -> None:
        for mistake, hint in graded.hints.items():
            _add_to_group(self.known, mistake, student, _new_group(item, graded, hint))
        answers = frozenset(graded.wrong_answers.items())
        if answers:
            failure = Failure(graded.mistake, answers)
            _add_to_group(self.by_failure[item], failure, student, _new_group(item, graded))

    def _shared_in(self, item: str) -> list[Group]:
        """Return the groups of one item that share an unknown mistake."""
        groups = self.by_failure[item]
        # The shortest failure with a known mistake shows what that mistake causes on its own.
        explained_by: dict[str, Answers] = {"": frozenset()}
        for failure in sorted(groups, key=lambda failure: len(failure.answers)):
            explained_by.setdefault(failure.known_mistakes, failure.answers)
        unknown = [failure for failure in groups if not failure.known_mistakes]
        unknown.sort(key=lambda failure: len(groups[failure].students), reverse=True)
        shared = []
        for failure in unknown[:MAX_GROUPS]:
            group = groups[failure]
            group.with_more = []
            for other, other_group in groups.items():
                if _is_part_of(failure.answers, other.answers, explained_by[other.known_mistakes]):
                    group.with_more += other_group.students
            if len(group.everyone) > 1:
                shared.append(group)
        return shared


def _is_part_of(answers: Answers, others: Answers, explained: Answers) -> bool:
    """Return whether `others` show the mistake that gives `answers`, and a further one.

    The further mistake may have changed up to half of the answers. Answers that are `explained`
    by a known mistake are no evidence.
    """
    same_answers = (answers & others) - explained
    if len(same_answers) < len(answers) / 2:
        return False
    failed_checks = {id for id, _ in answers}
    other_failed_checks = {id for id, _ in others}
    return failed_checks < other_failed_checks


def _new_group(item: str, graded: ItemResult, hint: str = "") -> Group:
    """Return a group with no students yet. Its example is a public check if one fails."""
    failed = [outcome for outcome in graded.outcomes if outcome.problem]
    example = min(failed, key=lambda outcome: outcome.hidden)
    return Group(item, example, [outcome.id for outcome in failed], hint, graded.tainted)


def _add_to_group(groups: dict, key: object, student: str, own: Group) -> None:
    """Add a student to the group with this key. `own` is a group made from their failure alone."""
    group = groups.setdefault(key, own)
    # The best example has no earlier mistake in its values, and fails the fewest checks.
    if (own.is_tainted, len(own.checks)) < (group.is_tainted, len(group.checks)):
        group.example = own.example
        group.checks = own.checks
        group.is_tainted = own.is_tainted
    group.students.append(student)
