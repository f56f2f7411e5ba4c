"""Runs rubric items so that a fault in one does not affect the others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from typing import TYPE_CHECKING

from autograder.harness.checking.hints import Hint, add_hints
from autograder.harness.checking.results import ItemResult, Outcome, Problem
from autograder.harness.checking.session import Session
from autograder.harness.checking.state import StudentAnswer
from autograder.harness.checking.stops import stops_of
from autograder.harness.protocol.messages import Error, Splice
from autograder.harness.spec import Item

if TYPE_CHECKING:
    from autograder.harness.checking.checks import Check
    from autograder.harness.checking.suite import Suite, Verdict


@dataclass
class Observed:
    """What an item's checks did, beyond their verdicts."""

    answers: set[StudentAnswer] = field(default_factory=set)  # in the checks that passed
    skipped: set[str] = field(default_factory=set)  # the ids of checks
    used_names: set[str] = field(default_factory=set)  # of the student's, in those that failed
    all_used_names: set[str] = field(default_factory=set)  # and in any of them
    changes_at_later_cell: bool = False  # it gave other answers at a later place in its notebook


@dataclass
class FirstPass:
    """What the checks find in the student's code as it is, with all items in one process."""

    results: dict[str, ItemResult]
    skipped: list[Error]  # the top-level statements that failed
    had_own_process: set[str]  # no other item can have disturbed these
    failed_in_clean_process: set[str]  # earlier items had changed no value in their process
    has_lasting_fixture: bool = False  # it may carry one item's answers into another's checks


class Runner:
    """Runs the checks of each item, and retries the failed ones in a fresh process."""

    def __init__(self, suite: "Suite", hints: list[Hint], waived: Iterable[str] = ()) -> None:
        self.suite = suite
        self.hints = hints
        self.waived = set(waived)
        self.slowest: dict[str, float] = {}  # the most seconds that a check of each item took
        self.observed: dict[str, Observed] = {}  # since the latest first pass began, by item
        self.is_process_sound = False  # the latest retry passed, so the next may share its process

    def run(self, session: Session, items: list[Item]) -> tuple[dict[str, ItemResult], list[Error]]:
        """Check work without a reference. Return each item's result, and the skipped statements."""
        try:
            first = self.first_pass(session, items)
            results, timeout_stubs = first.results, session.workspace.splices
            failing: set[str] = set()
            for item in items:
                result = results[item.id]
                is_settled = result.passed or is_unwritten(item, result)
                if not is_settled and item.id not in first.had_own_process:
                    stubs = [stub for stub in timeout_stubs if stub.name in failing]
                    results[item.id] = self.again(session, item, result, stubs)
                if not results[item.id].passed:
                    failing.update(item.defines)
            return results, first.skipped
        finally:
            session.reset()

    def first_pass(self, session: Session, items: list[Item]) -> FirstPass:
        """Run all items once on the student's code as it is."""
        self.observed = {item.id: Observed() for item in items}
        self.is_process_sound = False
        workspace = session.workspace
        results: dict[str, ItemResult] = {}
        had_own_process, failed_in_clean_process = set(), set()
        visits = [(stop, item) for item in items for stop in self.stops(session, item)]
        for stop, item in sorted(visits, key=lambda visit: visit[0]):
            earlier = results.get(item.id)
            if earlier and earlier.passed:
                continue
            session.stop_at(item.file, stop)
            if session.process is None and not earlier:
                had_own_process.add(item.id)
            session.start_item()
            if earlier:
                result = self._run_at_later_cell(session, item, earlier)
                results[item.id] = _better_stop(earlier, result)
            else:
                result = results[item.id] = self.run_item(session, item)
                if self.failed_undisturbed(session, result):
                    failed_in_clean_process.add(item.id)
            if result.has_overrun:
                stubs = [timeout_stub(item.file, name) for name in item.defines]
                session.reset(workspace.splices + stubs)
        in_order = {item.id: results[item.id] for item in items}
        # Read now: what later runs report may have come from the reference.
        skipped = list(workspace.skipped.values())
        has_lasting_fixture = bool(self.suite.bridge.class_wide.per_student)
        return FirstPass(
            in_order, skipped, had_own_process, failed_in_clean_process, has_lasting_fixture
        )

    def _run_at_later_cell(self, session: Session, item: Item, earlier: ItemResult) -> ItemResult:
        """Check a failed item at a later place in its notebook, starting with what has failed."""
        result = self.run_item(session, item, earlier)
        if _answers(result) == _answers(earlier):
            return result
        self.observed[item.id].changes_at_later_cell = True
        return result if result.review else self.run_item(session, item)

    def failed_undisturbed(self, session: Session, result: ItemResult) -> bool:
        """Whether the latest item has failed in a process that was as good as a fresh one."""
        if result.passed or result.review or not session.was_undisturbed:
            return False
        has_moved = session.lasting_folder not in ("", str(session.workspace.folder / "work"))
        if len(session.modules) > 1 or session.lasting_patches or has_moved:
            return False
        return not self.suite.bridge.baseline.has_changed()

    def may_do_better_at(self, session: Session, item: Item, result: ItemResult, stop: int) -> bool:
        """Whether a retry should check an item again further down in its notebook."""
        return not result.passed

    def again(
        self, session: Session, item: Item, earlier: ItemResult, splices: list[Splice]
    ) -> ItemResult:
        """Run an item's failed checks again in a fresh process, with these splices in place."""
        stops = self.stops(session, item)
        if self.is_process_sound and splices == session.workspace.splices:
            session.stop_at(item.file, stops[0])
            if (result := self.run_item(session, item, earlier)).passed:
                return result
        session.reset(splices)
        best = None
        for stop in stops:
            if best and not self.may_do_better_at(session, item, best, stop):
                continue
            session.stop_at(item.file, stop)
            result = self.run_item(session, item, earlier)
            best = _better_stop(best, result) if best else result
            if best.passed or result.has_overrun:
                break
        assert best
        self.is_process_sound = best.passed
        return best

    def stops(self, session: Session, item: Item) -> list[int]:
        """The lines of its file at which an item is checked."""
        return stops_of(item, session.workspace.spec, session.workspace.files)

    def has_waiver(self, item: Item) -> bool:
        return any(check.id in self.waived for check in self.suite.checks[item.id])

    def passes(self, session: Session, item: Item) -> bool:
        """Whether every check passes at the first try. It stops at the first that does not."""
        session.stop_at(item.file, self.stops(session, item)[0])
        checks = self.suite.checks[item.id]
        pairs = zip_longest(checks, checks[1:])
        return not any(self.suite.run(check, session, after).problem for check, after in pairs)

    def run_item(
        self, session: Session, item: Item, earlier: ItemResult | None = None
    ) -> ItemResult:
        """Run the checks of an item, except those that passed in an `earlier` run."""
        result = ItemResult([])
        passed = {o.id for o in earlier.outcomes if not o.problem} if earlier else set()
        checks = self.suite.checks[item.id]
        counting = [check for check in checks if check.id not in self.waived]
        due = [check for check in counting if check.id not in passed]
        following = dict(pairwise(due))
        for check in counting:
            problem = None
            if check.id not in passed:
                if not earlier and check is due[-1]:
                    session.asks_about_state = True  # the item's own checks may have changed it
                verdict = self._run_check(session, check, following.get(check))
                if verdict.is_skipped and not verdict.problem:
                    continue
                problem = verdict.problem
            result.outcomes.append(_outcome(check, problem))
            if problem and problem.undecided:
                result.review = problem.message
                break
        has_weight = any(outcome.weight for outcome in result.outcomes)
        if counting and not has_weight and not result.review:
            result.review = "Every check of this item is skipped or weighs nothing."
        add_hints(result, item.id, self.hints, self.waived)
        # A waived check counts as passed, except that it earns nothing for work that is not there.
        if not result.outcomes or len(result.problems) < len(result.outcomes):
            result.outcomes += [_outcome(c, None) for c in checks if c.id in self.waived]
        return result

    def _run_check(self, session: Session, check: "Check", following: "Check | None") -> "Verdict":
        verdict = with_one_wait(session, lambda: self.suite.run(check, session, following))
        if verdict.has_debug and verdict.problem and verdict.problem.kind in ("wrong", "unsure"):
            # A debug print in another item's function must not spoil this item's output.
            quiet = self.suite.run(check, session, following, hide_debug=True)
            verdict = verdict if quiet.problem else quiet
        self._observe(check, verdict)
        return verdict

    def _observe(self, check: "Check", verdict: "Verdict") -> None:
        id = check.item.id
        self.slowest[id] = max(self.slowest.get(id, 0), verdict.seconds)
        self.observed[id].all_used_names |= verdict.used_names
        if verdict.problem:
            self.observed[id].used_names |= verdict.used_names
        else:
            self.observed[id].answers |= verdict.answers
            if verdict.is_skipped:
                self.observed[id].skipped.add(check.id)


def with_one_wait(session: Session, run: Callable[[], "Verdict"]) -> "Verdict":
    """Run a check, without waiting again for a function that is known to loop.

    If such a function is known, the check first gets a short time limit. If it then runs out of
    time in other code, it is run again with the full limit.
    """
    loops = session.workspace.loops
    for share in loops.shares_to_try():
        session.share_of_time = share
        try:
            verdict = run()
        finally:
            session.share_of_time = 1.0
        stack = session.state.overran_in
        is_decided = stack is None or loops.has_any_of(stack)
        loops.note_check(session.state.item.id, stack, had_full_time=share == 1)
        if is_decided:
            break
    return verdict


def is_unwritten(item: Item, result: ItemResult) -> bool:
    """Whether every check has failed because the item's own code is not written yet."""
    if not result.is_unwritten:
        return False
    errors = [problem.error for problem in result.problems]
    if not item.defines:
        return all(error and error.file == item.file for error in errors)
    own = {name.rpartition(".")[2] for name in item.defines}
    return all(error and error.function in own for error in errors)


def _answers(result: ItemResult) -> list[tuple[str, str, str]]:
    """What the failed checks have found, in a form that can be compared between two runs."""
    return [(o.id, o.problem.kind, o.problem.fingerprint) for o in result.outcomes if o.problem]


def _better_stop(earlier: ItemResult, later: ItemResult) -> ItemResult:
    """Of an item's results at two places in a notebook, the one that counts."""
    if later.review:  # work may stand there, unless some was found further up
        return later if earlier.is_unwritten else earlier
    if earlier.review:
        return later if later.passed else earlier
    return later if later.share > earlier.share or earlier.is_unwritten else earlier


def _outcome(check: "Check", problem: Problem | None) -> Outcome:
    return Outcome(check.id, check.title, check.hidden, problem, check.weight)


def timeout_stub(file: str, name: str) -> Splice:
    """Make a stub for a function that ran out of time, so that later items do not wait for it."""
    function = name.rpartition(".")[2]
    owner = indent = ""
    if "." in name:
        owner, indent = f"class {name.partition('.')[0]}:\n", "    "
    source = (
        "from autograder.harness.execution.doubts import Unfinished\n"
        f"{owner}{indent}def {function}(*args, **kwargs):\n"
        f"{indent}    raise Unfinished('it needs {function}, which did not finish')"
    )
    return Splice(file, name, source, is_reference=False)
