"""Programs with two known mistakes in one item: which hints they get, and what they score."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import msgspec

from autograder.authoring.cases import Mistake, as_submission, patched, read_cases
from autograder.authoring.jobs import ROUNDING_ERROR, run_jobs
from autograder.course import Assignment
from autograder.harness.checking.hints import Hint, recognise
from autograder.harness.checking.results import ItemResult
from autograder.harness.checking.showing import fingerprint
from autograder.harness.spec import UsageError
from autograder.judge.judge import Judge, Settings
from autograder.judge.pool import Job, Pool

BOTH_HINTS_RATE = 0.8  # at least this share of the pairs must get both hints
WRONG_HINT_RATE = 0.02  # less than this share may get a wrong hint
MAX_LISTED = 20
ResultsAlone = dict[str, ItemResult]  # for each mistake, the result of its own item


@dataclass(eq=False)
class Pair:
    """Two known mistakes, and the reference with both of them made."""

    first: Mistake
    second: Mistake
    sources: dict[str, str]

    @property
    def ids(self) -> frozenset[str]:
        return frozenset({self.first.id, self.second.id})

    def __str__(self) -> str:
        return f"{self.first.id} with {self.second.id}"


def pairs_of(assignment: Assignment, alone: ResultsAlone) -> list[Pair]:
    """Return the pairs of mistakes within an item whose edits can both be made.

    A mistake that goes to review by itself is left out: it has no score, and may be slow.
    So is one whose share is 0, because no second mistake can show in work that is missing.
    """
    known = read_cases(assignment).mistakes
    mistakes = [m for m in known if not alone[m.id].review and m.share != 0]
    pairs = []
    for first, second in combinations(mistakes, 2):
        if first.item != second.item:
            continue
        if sources := _with_both(assignment, first, second):
            pairs.append(Pair(first, second, sources))
    return pairs


def grade_pairs(pairs: list[Pair], settings: Settings, pool: Pool) -> dict[Pair, ItemResult]:
    """Return the result of each pair's item."""
    jobs = [
        Job(pair, settings, Judge.grade, (as_submission(pair.sources), (pair.first.item,)))
        for pair in pairs
    ]
    return {pair: answer[0][pair.first.item] for pair, answer in run_jobs(pool, jobs).items()}


def with_pairs(hints: list[Hint], graded: dict[Pair, ItemResult]) -> list[Hint]:
    """Return the hints, with the answers of each pair that they would not otherwise recognise."""
    by_answers: dict[str, list[Pair]] = defaultdict(list)
    for pair, result in graded.items():
        by_answers[fingerprint(result.public_answers)].append(pair)
    hints = _without_pairs(hints)
    stored: dict[str, list[str]] = defaultdict(list)
    for answers_fingerprint, group in by_answers.items():
        result = graded[group[0]]
        is_like_one_mistake = any(hint.answers == result.public_answers for hint in hints)
        # If several pairs give the same answers, only a mistake that is in all of them is certain.
        certain = frozenset.intersection(*(_expected_hints(pair, hints) for pair in group))
        found = {
            _first_with_same_text(hint, hints) for hint in _recognised(group[0], result, hints)
        }
        if result.public_answers and not is_like_one_mistake and certain != found:
            for id in certain:
                stored[id].append(answers_fingerprint)
    return [msgspec.structs.replace(hint, pairs=sorted(stored[hint.id])) for hint in hints]


class PairsTest:
    """Tests that pairs get the right hints, and score no more than either mistake alone."""

    def __init__(
        self, graded: dict[Pair, ItemResult], alone: ResultsAlone, hints: list[Hint]
    ) -> None:
        self.graded = graded
        self.alone = alone
        self.found = {
            pair: _hinted_mistakes(pair, result, hints) for pair, result in graded.items()
        }
        plain = _without_pairs(hints)
        self.found_without_pairs = {
            pair: _hinted_mistakes(pair, result, plain) for pair, result in graded.items()
        }

    def summary(self) -> str:
        if not self.graded:
            return "0"
        return (
            f"{len(self.graded)}: {_rates(self.found)} "
            f"(without the stored answers of pairs: {_rates(self.found_without_pairs)})"
        )

    def hint_faults(self) -> Iterator[str]:
        total = len(self.graded)
        missed, misled = _missing_a_hint(self.found), _given_a_wrong_hint(self.found)
        if missed and (total - len(missed)) / total < BOTH_HINTS_RATE:
            yield (
                f"Under {BOTH_HINTS_RATE:.0%} of the pairs get both hints. Add public checks "
                "that show each mistake beside the other, or list the pair as [[cancelling]]:"
            )
            yield from (f"    {pair}" for pair in missed[:MAX_LISTED])
        if misled and len(misled) / total >= WRONG_HINT_RATE:
            yield (
                f"{WRONG_HINT_RATE:.0%} or more of the pairs get a wrong hint. "
                "Add public checks that distinguish these:"
            )
            for pair in misled[:MAX_LISTED]:
                yield f"    {pair} looks like {' and '.join(sorted(self.found[pair] - pair.ids))}"

    def score_faults(self) -> Iterator[str]:
        for pair, result in self.graded.items():
            worse = min(sorted(pair.ids), key=lambda id: self.alone[id].share)
            limit = self.alone[worse].share
            if result.share > limit + ROUNDING_ERROR and not result.review:
                yield (
                    f"{pair} keeps {result.share:.0%} of {pair.first.item}, but {worse} alone "
                    f"keeps {limit:.0%}. Add a check, or list the pair as [[cancelling]]."
                )


def _with_both(assignment: Assignment, first: Mistake, second: Mistake) -> dict[str, str] | None:
    """Return the reference with both mistakes, or None if one edit removes or undoes the other."""
    with_only_one = patched(assignment, first), patched(assignment, second)
    for order in (first, second), (second, first):
        try:
            sources = patched(assignment, *order)
        except UsageError:
            continue
        if sources not in with_only_one:
            return sources
    return None


def _without_pairs(hints: list[Hint]) -> list[Hint]:
    return [msgspec.structs.replace(hint, pairs=[]) for hint in hints]


def _hinted_mistakes(pair: Pair, result: ItemResult, hints: list[Hint]) -> set[str]:
    """Return the mistakes whose hints this pair gets. One hint may contain another's text."""
    found: set[str] = set()
    for hint in _recognised(pair, result, hints):
        covered = {mistake.id for mistake in (pair.first, pair.second) if mistake.hint in hint.text}
        found |= covered or {hint.id}
    return found


def _recognised(pair: Pair, result: ItemResult, hints: list[Hint]) -> list[Hint]:
    return recognise(result, [hint for hint in hints if hint.item == pair.first.item])


def _expected_hints(pair: Pair, hints: list[Hint]) -> frozenset[str]:
    return frozenset(_first_with_same_text(hint, hints) for hint in hints if hint.id in pair.ids)


def _first_with_same_text(hint: Hint, hints: list[Hint]) -> str:
    """Return the id of the item's first hint with this text, so that equal hints count as one."""
    return next(other.id for other in hints if (other.item, other.text) == (hint.item, hint.text))


def _missing_a_hint(found: dict[Pair, set[str]]) -> list[Pair]:
    return [pair for pair, ids in found.items() if not pair.ids <= ids]


def _given_a_wrong_hint(found: dict[Pair, set[str]]) -> list[Pair]:
    return [pair for pair, ids in found.items() if ids - pair.ids]


def _rates(found: dict[Pair, set[str]]) -> str:
    both = 1 - len(_missing_a_hint(found)) / len(found)
    wrong = len(_given_a_wrong_hint(found)) / len(found)
    return f"both hints in {both:.0%}, a wrong one in {wrong:.1%}"
