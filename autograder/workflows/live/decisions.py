"""Settles cases from the app: people, files, attempts and similar pairs."""

from typing import Any

import msgspec

from autograder.files import digest
from autograder.reports.pairs import works_of
from autograder.reports.similarity import Pair
from autograder.store.records import Decisions, PairVerdict, Settlement
from autograder.workflows.live.marking import Collision, check_comment, new_entry
from autograder.workflows.live.state import ClassState
from autograder.workflows.settle import settle


def seen_decisions(state: ClassState, student: str) -> str:
    return _digest(state.histories[student].decisions)


def settle_case(
    state: ClassState, author: str, student: str, seen: str, summary: str, **choice: Any
) -> None:
    """As `autograder settle`, with a record of who and when. It takes effect with a regrade."""
    before = stored_decisions(state, student)
    if _digest(before) != seen:
        raise Collision("Someone has just settled this case.")
    settle(state.assignment, state.store, student, **choice)
    after = stored_decisions(state, student)
    entry = Settlement(**new_entry(author), summary=summary, before=before, after=after)
    state.store.rulings.add([entry])


def stored_decisions(state: ClassState, student: str) -> Decisions:
    return state.store.decisions().get(student) or Decisions(student=student)


def was_sandboxed(state: ClassState) -> bool:
    """False only if staff chose to grade all of this class without the sandbox."""
    results = filter(None, map(state.store.latest_result, state.histories))
    first = next(results, None)
    return first is None or first.sandbox or any(result.sandbox for result in results)


def verdict_on_pair(state: ClassState, pair: Pair) -> PairVerdict | None:
    return state.scorer.rulings.verdicts.get(works_of(pair, state.names))


def judge_pairs(
    state: ClassState, author: str, pairs: dict[str, Pair], seen: str, **verdict: Any
) -> None:
    """Record one verdict for each pair. `seen` is the id of the verdict that it replaces."""
    check_comment(verdict["comment"])
    with state.store.rulings.lock:
        state.catch_up()
        entry, entries = new_entry(author), []
        for key, pair in pairs.items():
            if (now := verdict_on_pair(state, pair)) and now.id != seen:
                said = "to be followed up" if now.needs_follow_up else "of no concern"
                message = f"{now.author} has just found this pair {said}. {now.comment}"
                raise Collision(message, now.id if len(pairs) == 1 else None)
            own: dict[str, Any] = entry | {"id": f"{entry['id']}-{key}"}
            students = (pair.first, pair.second)
            works = works_of(pair, state.names)
            entries.append(PairVerdict(**own, works=works, students=students, **verdict))
        state.store.rulings.add(entries)
        state.catch_up()


def _digest(decisions: Decisions) -> str:
    return digest([msgspec.json.encode(decisions)])[:12]
