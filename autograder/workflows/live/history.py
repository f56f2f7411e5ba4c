"""Lists what markers have done, and undoes or restores a step."""

from collections import defaultdict
from datetime import UTC, datetime

from msgspec.structs import replace

from autograder.harness.spec import UsageError
from autograder.store.records import Deduction, Entry, Mark, Ruling, Settlement
from autograder.workflows.live.decisions import stored_decisions
from autograder.workflows.live.state import ClassState

Step = list[Entry]  # all that one action saved, or one row of a sheet


def steps(state: ClassState) -> list[Step]:
    """Return all steps, the newest first. Those that were undone are included."""
    by_action: dict[str, Step] = defaultdict(list)
    for entry in state.entries():
        by_action[entry.action or entry.id].append(entry)
    return sorted(by_action.values(), key=lambda step: step[0].time, reverse=True)


def last_action(state: ClassState, author: str) -> str:
    """Return the id of a marker's last action that has not been undone."""
    own = (e for e in state.entries() if e.author == author and e.action and not e.withdrawn)
    last = max(own, key=lambda entry: entry.time, default=None)
    if last is None:
        raise UsageError("You have nothing to undo.")
    return last.action


def set_undone(state: ClassState, author: str, action: str, is_undone: bool) -> Step:
    """Undo one action, or bring it back. What it replaced counts again; later marks stay."""
    step = [entry for entry in state.entries() if action and entry.action == action]
    if not step:
        raise UsageError("That step is not in the history. If it is from a sheet, edit the sheet.")
    first = step[0]
    if is_undone and first.withdrawn:
        raise UsageError("That step is undone already.")
    if not is_undone and not first.withdrawn:
        raise UsageError("That step is not undone, so there is nothing to restore.")
    if is_undone and isinstance(first, Deduction):
        _refuse_if_in_use(state, first)
    if isinstance(first, Settlement):
        _restore_decisions(state, first, is_undone)
    if is_undone:
        now = datetime.now(UTC)
        changed = [replace(entry, withdrawn=now, withdrawn_by=author) for entry in step]
    else:
        changed = [replace(entry, withdrawn=None, withdrawn_by="") for entry in step]
    state.store.marks.add(entry for entry in changed if isinstance(entry, Mark))
    state.store.rulings.add(entry for entry in changed if isinstance(entry, Ruling))
    state.catch_up()
    return changed


def _refuse_if_in_use(state: ClassState, deduction: Deduction) -> None:
    """Refuse to undo the step that added a deduction, while students have that deduction."""
    is_first_version = deduction.key == deduction.id
    given = (each.key for grade in state.grades for each in grade.deductions)
    if is_first_version and deduction.key in given:
        raise UsageError("Students have that deduction. To take it from all, edit and remove it.")


def _restore_decisions(state: ClassState, entry: Settlement, is_undone: bool) -> None:
    expected, wanted = (entry.after, entry.before) if is_undone else (entry.before, entry.after)
    with state.store.locked():
        if stored_decisions(state, expected.student) != expected:
            raise UsageError("More has been decided about this student since. Undo that first.")
        state.store.save_decisions(wanted)
