"""Settles cases from the app: people, files, attempts, waived checks and similar pairs."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from autograder.files import digest
from autograder.harness.checking.results import ItemResult
from autograder.policy.grades import Grade
from autograder.reports.pairs import works_of
from autograder.reports.similarity import Pair
from autograder.store.records import Decisions, PairVerdict, Settlement, Waiver
from autograder.workflows.live.marking import Collision, check_comment, new_entry
from autograder.workflows.live.state import ClassState
from autograder.workflows.live.survey import Check, Survey
from autograder.workflows.settle import settle


@dataclass
class Change:
    """What a waiver would do to one student."""

    before: Grade
    after: Grade
    is_unknown: bool  # their item ended early, so its other checks have yet to run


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


def twins(survey: Survey, check: Check) -> list[Check]:
    """The checks that test the same thing on the other side, hidden or public.

    They have the same name. Failing that, exactly the same students fail them.
    """

    def name(each: Check) -> str:
        return each.id.rpartition("::")[2]

    others = [c for c in survey.checks_by_item()[check.item.id] if c.hidden != check.hidden]
    function = name(check).partition("[")[0]
    return (
        [other for other in others if name(other) == name(check)]
        or [other for other in others if name(other).partition("[")[0] == function]
        or [other for other in others if check.failing and other.failing == check.failing]
    )


def preview_waiver(state: ClassState, checks: list[Check]) -> list[Change]:
    """Whose scores would change if these checks of one item were waived. No code runs."""
    item, ids = checks[0].item, {check.id for check in checks}
    failing = set().union(*(check.failing for check in checks))
    changes = []
    for grade in state.grades:
        result = state.result(grade) if grade.work_name in failing else None
        if not (grade.work and result and item.id in result.items):
            continue
        graded = result.items[item.id]
        if graded.review:
            if any(o.id in ids and o.problem and o.problem.undecided for o in graded.outcomes):
                changes.append(Change(grade, grade, is_unknown=True))
            continue
        after = copy.copy(grade)
        shares = grade.work.shares | {item.id: _share_without(graded, ids)}
        after.work = replace(grade.work, shares=shares)
        state.scorer.score(after, state.marks_of(grade))
        if (after.points, after.doubts) != (grade.points, grade.doubts):
            changes.append(Change(grade, after, is_unknown=False))
    return changes


def waive(state: ClassState, author: str, checks: list[Check]) -> None:
    """It takes effect with a regrade."""
    state.store.rulings.add([Waiver(**new_entry(author), checks=tuple(c.id for c in checks))])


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


def _share_without(graded: ItemResult, waived: set[str]) -> float:
    """As in grading, a waived check earns nothing for work that passes no other check."""
    others = [outcome for outcome in graded.outcomes if outcome.id not in waived]
    if others and all(outcome.problem for outcome in others):
        return 0
    outcomes = [
        msgspec.structs.replace(outcome, problem=None) if outcome.id in waived else outcome
        for outcome in graded.outcomes
    ]
    return msgspec.structs.replace(graded, outcomes=outcomes).share


def _digest(decisions: Decisions) -> str:
    return digest([msgspec.json.encode(decisions)])[:12]
