"""Runs a teacher's tests in their own order, and brings a notebook back to a test's place."""

from itertools import pairwise

from autograder.course.notebook_marks import lines_of_tests
from autograder.harness.checking.checks import Check
from autograder.harness.checking.items import FirstPass, Observed, Runner, with_one_wait
from autograder.harness.checking.results import ItemResult, Outcome, Problem
from autograder.harness.checking.session import Session
from autograder.harness.checking.suite import Verdict
from autograder.harness.protocol.messages import Splice
from autograder.harness.protocol.sources import is_notebook, source_text
from autograder.harness.spec import Item
from autograder.judge.existing.suite import TestSuite

SKIPPED = "The test skipped itself for this work. See whether it should count."


class TestRunner(Runner):
    suite: TestSuite

    def __init__(self, suite: TestSuite, waived: list[str]) -> None:
        super().__init__(suite, [], waived)
        self.tests = suite.reading.tests
        self.slowest_loading = 0.0  # the most seconds that top-level code took before one test
        self.order: list[Item] = []
        self.lines: dict[str, int] = {}  # of each test cell in the student's notebook
        self.done: list[Item] = []  # the test cells that the present process has run
        self.fatal: set[str] = set()  # those that end the process
        self.failed_in_hidden_part: set[str] = set()

    def first_pass(self, session: Session, items: list[Item]) -> FirstPass:
        """Run each test once, in the tests' own order."""
        self._start(session)
        wanted = {item.id for item in items}
        due = [item for item in self.order if item.id in wanted]
        following = {item.id: self._check(after) for item, after in pairwise(due)}
        results: dict[str, ItemResult] = {}
        undisturbed, failed_in_clean_process, has_failure = set(), set(), False
        for item in due:
            if session.needs_reset:
                has_failure = False  # this test gets a fresh process
            if not has_failure:
                undisturbed.add(item.id)
            session.start_item()
            results[item.id] = self._run(session, item, following.get(item.id))
            if has_failure and self.failed_undisturbed(session, results[item.id]):
                failed_in_clean_process.add(item.id)
            if not results[item.id].passed:
                has_failure = True
            if self.suite.cells and self.suite.cells.is_in_hidden_part:
                self.failed_in_hidden_part.add(item.id)
        in_order = {item.id: results[item.id] for item in items}
        skipped = list(session.workspace.skipped.values())
        return FirstPass(in_order, skipped, undisturbed, failed_in_clean_process)

    def again(
        self, session: Session, item: Item, earlier: ItemResult, splices: list[Splice]
    ) -> ItemResult:
        """Run a test with these splices, in the present process if that is safe."""
        may_go_on = self.is_process_sound or is_notebook(item.file)
        if may_go_on and splices and splices == session.workspace.splices:
            result = self._run(session, item)
            if result.passed or is_notebook(item.file):
                return result
        session.reset(splices)
        result = self._run(session, item)
        self.is_process_sound = result.passed
        return result

    def without_secrets(self, session: Session, items: list[Item]) -> dict[str, ItemResult]:
        """Run tests as far as students can see them, in a process that is told nothing else."""
        session.reset([])
        cells = self.suite.cells
        if cells:
            cells.skips_hidden_tests = True
        try:
            return {item.id: self._run(session, item) for item in self.order if item in items}
        finally:
            if cells:
                cells.skips_hidden_tests = False

    def first_failure(self, session: Session, items: list[Item]) -> Item | None:
        self._start(session)
        due = [item for item in self.order if item in items]
        return next((item for item in due if self._run(session, item).share < 1), None)

    def _start(self, session: Session) -> None:
        """Forget the last submission, and work out the order of the tests for this one."""
        items = self.suite.spec.automatic
        self.observed = {item.id: Observed() for item in items}
        self.is_process_sound, self.done, self.fatal = False, [], set()
        self.failed_in_hidden_part = set()
        if not self.suite.cells:
            positions = {id: position for position, id in enumerate(self.suite.nodes)}
            self.order = sorted(items, key=lambda i: positions.get(self.tests[i.id].check, -1))
            return
        files = session.workspace.files
        found = {
            name: lines_of_tests(source_text(files.get(name, b"")))
            for name in session.workspace.spec.files
        }
        self.lines = {i.id: found[i.file].get(self.tests[i.id].cell, 0) for i in items}
        self.order = sorted(items, key=lambda item: (item.file, self.lines[item.id]))

    def _check(self, item: Item) -> Check | None:
        return next(iter(self.suite.checks[item.id]), None)

    def _run(self, session: Session, item: Item, following: Check | None = None) -> ItemResult:
        test, check = self.tests[item.id], self._check(item)
        if is_notebook(item.file) and item.file not in session.workspace.files:
            verdict = Verdict(Problem("unwritten", f"{item.file} was not handed in."))
        elif test.check in self.waived:
            verdict = Verdict()
        elif test.refusal or check is None:
            reason = test.refusal or f"pytest no longer finds {test.check}"
            verdict = Verdict(Problem("unsure", f"This test cannot run here: {reason}"))
        else:
            if is_notebook(item.file):
                verdict = with_one_wait(session, lambda: self._run_cell(session, check))
            else:
                verdict = with_one_wait(session, lambda: self.suite.run(check, session, following))
            self._observe(check, verdict)
            self.slowest_loading = max(self.slowest_loading, session.state.budget.used_for_loading)
        problem = verdict.problem
        if verdict.is_skipped and not problem:
            problem = Problem("unsure", SKIPPED)
        outcome = Outcome(test.check, item.title, item.secret, problem, credit=verdict.credit)
        outcome.secret = item.secret or bool(problem and problem.is_private)
        review = problem.message if problem and problem.undecided else ""
        return ItemResult([outcome], review=review)

    def _first_missing(self, above: list[Item]) -> Check | None:
        """The first of these test cells that the present process has yet to run."""
        for item in above:
            if item in self.done or item.id in self.fatal:
                continue
            if check := self._check(item):
                return check
        return None

    def _run_cell(self, session: Session, check: Check) -> Verdict:
        """Run a test cell, after the test cells above it, whose effects it may need."""
        position = self.order.index(check.item)
        above = [item for item in self.order[:position] if item.file == check.item.file]
        has_gone_past = not {item.id for item in self.done} <= {item.id for item in above}
        if session.needs_reset or has_gone_past:
            session.reset()
        while True:
            if session.link is None:
                self.done = []
            due = self._first_missing(above) or check
            stuck = len(session.workspace.stuck)
            session.stop_at(due.item.file, self.lines[due.item.id])
            verdict = self.suite.run(due, session)
            if len(session.workspace.stuck) > stuck and self.done:
                session.reset()  # a cell never ended, and the new process has missed some tests
                continue
            self.done.append(due.item)
            if session.needs_reset and (due is not check or session.share_of_time == 1):
                self.fatal.add(due.item.id)
            if due is check:
                return verdict
            if session.needs_reset:
                session.reset()
