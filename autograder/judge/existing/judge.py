"""The judge of an assignment that was written for another tool."""

import os
from functools import cached_property
from pathlib import Path

from autograder.course import Assignment
from autograder.course.existing import ExistingAssignment
from autograder.harness.checking.items import FirstPass, Observed, Runner
from autograder.harness.checking.results import ItemResult, Problem
from autograder.harness.checking.session import Session
from autograder.harness.protocol.sources import is_code, source_text
from autograder.harness.spec import Item
from autograder.judge.existing.evidence import TestEvidence
from autograder.judge.existing.runner import TestRunner
from autograder.judge.existing.suite import TestSuite
from autograder.judge.judge import Judge, Settings, waived_checks
from autograder.judge.splices import Reference

MUTANT_SECONDS = 1
OTHER_RANDOM_NUMBERS = (
    "This test needs the random numbers that follow the earlier tests, and one of those has "
    "failed. See whether the code that it tests is right."
)


class TestJudge(Judge):
    assignment: ExistingAssignment
    suite: TestSuite
    runner: TestRunner

    def __init__(self, settings: Settings, assignment: Assignment | None = None) -> None:
        super().__init__(settings, assignment)
        # The failed tests of the latest work whose random numbers another mistake may have changed.
        self.after_other_mistake: set[str] = set()
        self.fails_alone: dict[str, bool] = {}  # how the solution does on a test, once it is known

    def use_seed(self, seed: str) -> None:
        super().use_seed("")  # these tests draw nothing from it

    @property
    def reference_failure(self) -> str:
        """Always "": if the solution fails one of its own tests, only that test is in doubt."""
        return ""

    @cached_property
    def names_for_checks(self) -> dict[str, set[str]]:
        notebooks = self.suite.cells.notebooks if self.suite.cells else {}
        of_cells = {file: names.names_for_tests() for file, names in notebooks.items()}
        return super().names_for_checks | of_cells

    def as_it_is(
        self, files: dict[str, bytes]
    ) -> tuple[dict[str, ItemResult], dict[str, Observed]]:
        """The results of some work with no retries, and what its tests did."""
        session = self._session(files)
        try:
            results = self.runner.first_pass(session, self.spec.automatic).results
            return results, self.runner.observed
        finally:
            session.reset()

    def catches(self, files: dict[str, bytes], only: tuple[str, ...]) -> bool:
        """Whether a mutant loses points in these items, under a short time limit."""
        _ = self.reference_run  # it sets `usual_seconds`
        limits = {item.id: item.cpu_seconds for item in self.spec.automatic}
        items = [item for item in self.spec.automatic if item.id in only]
        session = self._session(files)
        try:
            for item in items:
                item.cpu_seconds = max(MUTANT_SECONDS, 10 * self.usual_seconds.get(item.id, 0))
            return self.runner.first_failure(session, items) is not None
        finally:
            session.reset()
            for item in items:
                item.cpu_seconds = limits[item.id]

    def _new_runner(self, seed: str, scratch: Path) -> Runner:
        os.environ.update(self.assignment.environment())  # the tests use the same libraries
        suite = TestSuite(self.assignment, scratch)
        ids = [test.check for test in self.assignment.reading.tests.values()]
        waived = list(waived_checks(ids, self.settings.waived))
        if self.settings.public_only:
            waived += [c.id for checks in suite.checks.values() for c in checks if c.hidden]
        if self.settings.public_only and suite.cells:
            suite.cells.skips_hidden_tests = True
        return TestRunner(suite, waived)

    def _cut_reference(self) -> Reference:
        assignment = self.assignment
        outlines = {name: assignment.outline(name) for name in self.spec.files}
        files = assignment.given | assignment.reference_files()
        sources = {name: source_text(data) for name, data in files.items() if is_code(name)}
        return Reference(self.spec, outlines | sources, outlines)

    def _run_reference(self) -> tuple[dict[str, ItemResult], dict[str, Observed]]:
        self.runner.slowest.clear()
        run = self.as_it_is(self.assignment.reference_files())
        self.usual_seconds = dict(self.runner.slowest)
        return run

    def _session(self, files: dict[str, bytes]) -> Session:
        session = super()._session(files)
        self.suite.prepare(session)
        return session

    def _settle(self, first: FirstPass, session: Session) -> dict[str, ItemResult]:
        evidence = TestEvidence(self.assignment, self.reference, self.runner, session)
        results = evidence.settle(first)
        self._show_what_is_public(results, session)
        if session.seeds_each_check or self.suite.cells:
            self.after_other_mistake = set()
        else:  # the random numbers go on from one test to the next
            self.after_other_mistake = self._failed_after_others(first)
        for id, result in results.items():
            message = self.assignment.reading.tests[id].failure_message
            if message and result.problems and not result.review:
                (outcome,) = result.outcomes
                outcome.problem, outcome.secret = Problem("wrong", message), False
        return results

    def _failed_after_others(self, first: FirstPass) -> set[str]:
        """The tests that have failed after a test of other code has failed."""
        tested = [item for item in self.runner.order if item.id in first.results]
        failed = [item for item in tested if not first.results[item.id].passed]
        return {
            item.id
            for position, item in enumerate(failed)
            if any(earlier.defines != item.defines for earlier in failed[:position])
        }

    def _needs_earlier_tests(self, item: Item) -> bool:
        """Whether the solution fails a test that runs in a process of its own."""
        if item.id not in self.fails_alone:
            session = self._session(self.assignment.reference_files())
            try:
                self.fails_alone[item.id] = bool(self.runner.first_failure(session, [item]))
            finally:
                session.reset()
        return self.fails_alone[item.id]

    def _show_what_is_public(self, results: dict[str, ItemResult], session: Session) -> None:
        """Show a public test's failure as it appears in a process that has run no hidden test.

        In any other process, student code could repeat a hidden test's inputs in its answer.
        """
        public = [item for item in self.spec.automatic if not item.secret and item.id in results]
        items = [i for i in public if any(p.is_private for p in results[i.id].problems)]
        # The visible part of a cell has passed if its failure came later.
        items = [item for item in items if item.id not in self.runner.failed_in_hidden_part]
        shown = self.runner.without_secrets(session, items) if items else {}
        for id, again in shown.items():
            (outcome,) = results[id].outcomes
            if not again.problems or not outcome.problem:
                continue
            if outcome.problem.kind == again.problems[0].kind:
                if results[id].review == outcome.problem.message:
                    results[id].review = again.review
                outcome.problem, outcome.secret = again.problems[0], False

    def _doubt(self, item: Item, result: ItemResult, observed: Observed) -> str:
        """Why a test says nothing about this work, judging by how the solution does on it."""
        if not self.assignment.has_solution:
            return ""
        if result.passed:
            return self._unlike_reference(item, observed)
        usual = self.reference_run[0][item.id]
        may_be_right = item.id in self.after_other_mistake and not result.is_unwritten
        if usual.passed and may_be_right and self._needs_earlier_tests(item):
            return OTHER_RANDOM_NUMBERS
        # A test with partial credit may be meant to give full marks to nobody.
        if usual.passed or usual.credit or result.review:
            return ""
        return (
            "The teacher's solution does not pass this either, so the test or the machine may be "
            f"at fault. See why with: autograder verify {self.assignment.id}"
        )
