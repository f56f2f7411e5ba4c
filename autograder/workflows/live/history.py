"""What markers have done, step by step, and taking a step back."""

from collections import defaultdict
from datetime import UTC, datetime

from msgspec.structs import replace

from autograder.harness.spec import UsageError
from autograder.store.records import Deduction, Entry, Mark, Ruling, Settlement
from autograder.workflows.live.decisions import stored_decisions
from autograder.workflows.live.state import ClassState

Step = list[Entry]  # all that one action saved, or one row of a sheet


def steps(state: ClassState) -> list[Step]:
    """The newest first, with those that were undone."""
    by_action: dict[str, Step] = defaultdict(list)
    for entry in state.entries():
        by_action[entry.action or entry.id].append(entry)
    return sorted(by_action.values(), key=lambda step: step[0].time, reverse=True)


def last_action(state: ClassState, author: str) -> str:
    own = (e for e in state.entries() if e.author == author and e.action and not e.withdrawn)
    if last := max(own, key=lambda entry: entry.time, default=None):
        return last.action
    raise UsageError("You have nothing to undo.")


def set_undone(state: ClassState, author: str, action: str, is_undone: bool) -> Step:
    """Undo one action, or bring it back. What it replaced counts again; later marks stay."""
    step = [entry for entry in state.entries() if action and entry.action == action]
    if not step:
        raise UsageError("That step is not on record. A mark from a sheet is changed in the sheet.")
    if bool(step[0].withdrawn) == is_undone:
        raise UsageError(f"That step is {'undone' if is_undone else 'in force'} already.")
    if is_undone and isinstance(step[0], Deduction) and step[0].key == step[0].id:
        key = step[0].key
        if any(each.key == key for grade in state.grades for each in grade.deductions):
            raise UsageError(
                "Students have that deduction. To take it from all, edit and remove it."
            )
    if isinstance(step[0], Settlement):
        _put_back(state, step[0], is_undone)
    time, by = (datetime.now(UTC), author) if is_undone else (None, "")
    changed = [replace(entry, withdrawn=time, withdrawn_by=by) for entry in step]
    state.store.marks.add(entry for entry in changed if isinstance(entry, Mark))
    state.store.rulings.add(entry for entry in changed if isinstance(entry, Ruling))
    state.catch_up()
    return changed


def _put_back(state: ClassState, entry: Settlement, is_undone: bool) -> None:
    expected, wanted = (entry.after, entry.before) if is_undone else (entry.before, entry.after)
    with state.store.locked():
        if stored_decisions(state, expected.student) != expected:
            raise UsageError("More has been decided about this student since. Undo that first.")
        state.store.save_decisions(wanted)
