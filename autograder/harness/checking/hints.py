"""Recognises known mistakes by the answers that they give to the public checks.

A program may have several mistakes, and not all of them are known. So a mistake need not explain
every failure. It is enough that its own checks fail, and that some answer is the one it gives.
"""

from collections.abc import Collection
from pathlib import Path

import msgspec

from autograder.harness.checking.results import ItemResult
from autograder.harness.checking.showing import fingerprint

Answers = dict[str, str]  # the fingerprint of the wrong answer, for each public check that fails


class Hint(msgspec.Struct, omit_defaults=True):
    """A known mistake: the answers by which it is recognised, and the advice for it."""

    id: str
    item: str
    text: str
    answers: Answers
    # Two mistakes may change the same answers, so that neither can be recognised by its own.
    # For each such pair, this has one fingerprint of all the answers.
    pairs: list[str] = []


def read_hints(handout: Path) -> list[Hint]:
    path = handout / "checks" / "hints.json"
    return msgspec.json.decode(path.read_bytes(), type=list[Hint]) if path.exists() else []


def add_hints(
    result: ItemResult, item: str, hints: list[Hint], waived: Collection[str] = ()
) -> None:
    """Set `result.mistake` and `result.hint`, with a line for each known mistake that shows."""
    own = [_without(hint, waived) for hint in hints if hint.item == item]
    found = recognise(result, own)
    result.mistake = "\n".join(hint.id for hint in found)
    result.hint = "\n".join(" ".join(hint.text.split()) for hint in found)


def recognise(result: ItemResult, hints: list[Hint]) -> list[Hint]:
    """Which of an item's hints fit its result, in the order of their first failed checks."""
    answers = result.public_answers
    if not answers:
        return []
    if exact_matches := [hint for hint in hints if hint.answers == answers]:
        return exact_matches[-1:]
    combined_fingerprint = fingerprint(answers)
    found = [hint for hint in hints if combined_fingerprint in hint.pairs]
    if not found:
        found = _by_some_answers(result, hints)
    return sorted(found, key=lambda hint: [id not in hint.answers for id in answers])


def _by_some_answers(result: ItemResult, hints: list[Hint]) -> list[Hint]:
    """Find the mistakes that explain part of the answers.

    Each one must explain an answer that no more likely mistake explains.
    """
    answers = result.public_answers
    passed = {outcome.id for outcome in result.outcomes if not outcome.problem}
    possible = [hint for hint in hints if passed.isdisjoint(hint.answers)]
    evidence = {hint.id: _evidence(hint, answers) for hint in possible}
    # The likeliest has the most answers in its favour, and then the fewest against it.
    possible.sort(key=lambda hint: (-len(evidence[hint.id]), len(hint.answers)))
    found: list[Hint] = []
    explained: set[str] = set()
    for hint in possible:
        if evidence[hint.id] - explained:
            found.append(hint)
            explained |= evidence[hint.id]
    if explained == answers.keys():
        return found
    # Something unknown is wrong too, and it may give a few of the same answers by chance.
    return [hint for hint in found if _is_convincing(hint, evidence)]


def _is_convincing(hint: Hint, evidence: dict[str, set[str]]) -> bool:
    """Whether half of the mistake's answers show, with one that no other mistake would give."""
    own = evidence[hint.id]
    others = [checks for id, checks in evidence.items() if id != hint.id]
    return 2 * len(own) >= len(hint.answers) and bool(own.difference(*others))


def _evidence(hint: Hint, answers: Answers) -> set[str]:
    """The checks at which the program answers as the mistake does."""
    # An error or a constant that also comes where the mistake is harmless has another cause.
    elsewhere = {answer for id, answer in answers.items() if id not in hint.answers}
    return {
        id
        for id, answer in hint.answers.items()
        if answer and answer == answers.get(id) and answer not in elsewhere
    }


def _without(hint: Hint, waived: Collection[str]) -> Hint:
    """A copy of a hint without the answers of waived checks."""
    answers = {id: answer for id, answer in hint.answers.items() if id not in waived}
    return msgspec.structs.replace(hint, answers=answers)
