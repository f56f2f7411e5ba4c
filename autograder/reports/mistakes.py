"""Counts who has made which mistake, for the class page."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from autograder.harness.checking.results import ItemResult, Outcome
from autograder.store.records import Result

MAX_GROUPS = 50  # of one item; each is compared with all of the item's other answers
Answers = frozenset[tuple[str, str]]  # the id of each failed check, and the answer's fingerprint


@dataclass
class Group:
    """The submissions that show one mistake."""

    item: str
    example: Outcome
    checks: list[str]  # the ids of the checks that the example fails
    hint: str = ""
    is_tainted: bool = False  # the example's values may come from an earlier mistake
    students: list[str] = field(default_factory=list)
    with_more: list[str] = field(default_factory=list)  # who fail further checks of the item too

    @property
    def everyone(self) -> list[str]:
        return self.students + self.with_more


@dataclass
class CheckCount:
    title: str
    failed: int = 0


class Mistakes:
    def __init__(self) -> None:
        self.known: dict[str, Group] = {}  # by the id of the mistake
        self.unwritten: dict[str, list[str]] = defaultdict(list)  # by item, as are those below
        self.checks: dict[str, dict[str, CheckCount]] = defaultdict(dict)
        # Those who gave exactly the same answers. The first part of a key is their known mistakes.
        self.alike: dict[str, dict[tuple[str, Answers], Group]] = defaultdict(dict)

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
        """An item that is one test is best known by that test's id."""
        checks = self.checks.get(item, {})
        return next(iter(checks)) if len(checks) == 1 else item

    def commonest(self) -> list[tuple[str, Group]]:
        return sorted(self.known.items(), key=lambda known: -len(known[1].students))

    def shared_answers(self, across_items: bool = False) -> list[Group]:
        """The wrong answers that several submissions give, and that no known mistake explains.

        Where items are single tests, one mistake fails many. `across_items` joins their groups.
        """
        groups = [group for item in self.alike for group in self._shared_in(item)]
        if across_items:
            joined: dict[frozenset[str], Group] = {}
            for group in sorted(groups, key=lambda group: group.example.secret):
                first = joined.setdefault(frozenset(group.everyone), replace(group, checks=[]))
                first.checks += group.checks
            groups = list(joined.values())
        return sorted(groups, key=lambda group: -len(group.everyone))

    def _add_failure(self, student: str, item: str, graded: ItemResult) -> None:
        for mistake, hint in graded.hints.items():
            _join(self.known, mistake, student, _example(item, graded, hint))
        if answers := frozenset(graded.wrong_answers.items()):
            _join(self.alike[item], (graded.mistake, answers), student, _example(item, graded))

    def _shared_in(self, item: str) -> list[Group]:
        alike = self.alike[item]
        plainest: dict[str, Answers] = {}  # what each known mistake gives on its own
        for mistake, answers in sorted(alike, key=lambda key: len(key[1])):
            plainest.setdefault(mistake, answers if mistake else frozenset())
        sizes = Counter(
            {a: len(group.students) for (known, a), group in alike.items() if not known}
        )
        found = []
        for answers, _ in sizes.most_common(MAX_GROUPS):
            group = alike["", answers]
            group.with_more = [
                student
                for (mistake, others), other in alike.items()
                if other is not group and _is_part_of(answers, others, plainest[mistake])
                for student in other.students
            ]
            if len(group.everyone) > 1:
                found.append(group)
        return found


def _is_part_of(answers: Answers, others: Answers, explained: Answers) -> bool:
    """Whether a mistake shows among other answers. A second one may have changed half of them."""
    if 2 * len((answers & others) - explained) < len(answers):
        return False
    return {id for id, _ in answers} < {id for id, _ in others}


def _example(item: str, graded: ItemResult, hint: str = "") -> Group:
    failed = [outcome for outcome in graded.outcomes if outcome.problem]
    example = min(failed, key=lambda outcome: outcome.hidden)
    return Group(item, example, [outcome.id for outcome in failed], hint, graded.tainted)


def _join(groups: dict, key: object, student: str, own: Group) -> None:
    """Add a student to a group. Values that no earlier mistake has spoilt are the best example."""
    group = groups.setdefault(key, own)
    if (own.is_tainted, len(own.checks)) < (group.is_tainted, len(group.checks)):
        group.example, group.checks, group.is_tainted = own.example, own.checks, own.is_tainted
    group.students.append(student)
