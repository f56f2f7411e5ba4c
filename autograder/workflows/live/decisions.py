"""Settles cases from the app: people, files, attempts and similar pairs."""

from typing import Any

import msgspec

from autograder.files import digest
from autograder.reports.pairs import works_of
from autograder.reports.similarity import Pair
from autograder.store.records import Decisions, PairVerdict, Settlement
from autograder.workflows.live.marking import Conflict, check_comment, new_entry, part_of_entry
from autograder.workflows.live.state import ClassState
from autograder.workflows.settle import settle


def decisions_token(state: ClassState, student: str) -> str:
    """Return a digest of the decisions about a student. Forms send it back, to show changes."""
    return _digest(state.histories[student].decisions)


def settle_case(
    state: ClassState, author: str, student: str, seen: str, summary: str, **choice: Any
) -> None:
    """Do what `autograder settle` does, and record who did it. It takes effect with a regrade."""
    before = stored_decisions(state, student)
    if _digest(before) != seen:
        raise Conflict("Someone has just settled this case.")
    settle(state.assignment, state.store, student, **choice)
    after = stored_decisions(state, student)
    entry = Settlement(**new_entry(author), summary=summary, before=before, after=after)
    state.store.rulings.add([entry])


def stored_decisions(state: ClassState, student: str) -> Decisions:
    return state.store.decisions().get(student) or Decisions(student=student)


def was_sandboxed(state: ClassState) -> bool:
    """Return False if staff chose to grade all of this class without the sandbox."""
    results = filter(None, map(state.store.latest_result, state.histories))
    has_results = False
    for result in results:
        if result.sandbox:
            return True
        has_results = True
    return not has_results


def verdict_on_pair(state: ClassState, pair: Pair) -> PairVerdict | None:
    return state.scorer.rulings.verdicts.get(works_of(pair, state.finder))


def save_pair_verdicts(
    state: ClassState,
    author: str,
    pairs: dict[str, Pair],
    *,
    seen: str,
    needs_follow_up: bool,
    comment: str,
) -> None:
    """Record the same verdict for each pair. `seen` is the id of the verdict that it replaces."""
    check_comment(comment)
    with state.store.rulings.lock:
        state.catch_up()
        entry = new_entry(author)
        verdicts = []
        for key, pair in pairs.items():
            current = verdict_on_pair(state, pair)
            if current and current.id != seen:
                said = "to be followed up" if current.needs_follow_up else "of no concern"
                message = f"{current.author} has just found this pair {said}. {current.comment}"
                raise Conflict(message, current.id if len(pairs) == 1 else None)
            verdict = PairVerdict(
                **part_of_entry(entry, key),
                works=works_of(pair, state.finder),
                students=(pair.first, pair.second),
                needs_follow_up=needs_follow_up,
                comment=comment,
            )
            verdicts.append(verdict)
        state.store.rulings.add(verdicts)
        state.catch_up()


def _digest(decisions: Decisions) -> str:
    return digest([msgspec.json.encode(decisions)])[:12]
