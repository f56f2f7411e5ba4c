"""Tests the rubric: it must tell right work from wrong, and deduct for each mistake once."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

from autograder.authoring import fault_samples, sync
from autograder.authoring.assigned import assigned_reference
from autograder.authoring.cases import as_submission, patched, read_cases
from autograder.authoring.cheats import Answers, cheats, run_examples
from autograder.authoring.handout import without_generated_text
from autograder.authoring.jobs import ROUNDING_ERROR, Results, Sources, run_job, run_jobs
from autograder.authoring.mutants import mutants
from autograder.authoring.pairs import PairsTest, ResultsAlone, grade_pairs, pairs_of, with_pairs
from autograder.authoring.reference_trials import reference_trials, trial_faults
from autograder.authoring.release import refusals
from autograder.authoring.sections import headings_without_item
from autograder.course import Assignment
from autograder.harness.checking.results import ItemResult
from autograder.judge.judge import Judge, Settings
from autograder.judge.pool import Job, Pool

MAX_CHEAT_SHARE = 0.1  # of an item's points
SHARE_TOLERANCE = 0.15  # of an item's points
PUBLIC_CATCH_RATE = 0.9  # of the known mistakes
MAX_REVIEWED_PAIRS = 0.1  # of the pairs of mistakes in different items

STRICTER_CHECKS = "Make its checks stricter."


class Report(NamedTuple):
    """What one test of a rubric has found."""

    test: str
    faults: list[str]
    summary: str
    notes: list[str]


class Verifier:
    """Runs the tests of `verify` on an assignment in the kit's own format.

    Each test is a method that yields the faults that it finds. It may set `summary` and `notes`.
    """

    def __init__(self, assignment: Assignment, settings: Settings, pool: Pool) -> None:
        self.assignment = assignment
        self.settings = settings
        self.pool = pool
        self.cases = read_cases(assignment)
        self.answers: Answers = {}
        self.summary = ""
        self.notes: list[str] = []  # what an author should know, although it is no fault

    def run(self, with_mutants: bool) -> Iterator[Report]:
        tests = [self.files, self.stubs, self.release, self.cheats, self.mistakes, self.variants]
        if with_mutants:
            tests += [self.pairs, self.mutants, self.once, self.twice]
        for test in [*tests, self.reference]:
            self.summary, self.notes = "", []
            faults = list(test())
            yield Report(test.__name__, faults, self.summary, self.notes)

    @cached_property
    def graded_mistakes(self) -> dict[str, Results]:
        """The results of the reference with one known mistake, by that mistake's id."""
        return self._grade({m.id: patched(self.assignment, m) for m in self.cases.mistakes})

    @cached_property
    def alone(self) -> ResultsAlone:
        """The result of each known mistake on its own item."""
        return {m.id: self.graded_mistakes[m.id][m.item] for m in self.cases.mistakes}

    def files(self) -> Iterator[str]:
        """Test that the generated files are up to date, and that the docstring examples hold."""
        spec = self.assignment.spec
        files = sync.generated(self.assignment)
        yield from self._outdated(files)
        if fault := sync.wrong_total(spec):
            yield fault
        yield from self.cases.broken
        lines = without_generated_text(files["README.md"]).split("\n")
        self.notes = [
            f"Note: the points in `{line}` do not follow the rubric. Add <!-- item ID --> to it."
            for line in headings_without_item(lines, spec, "README.md")
        ]
        failures, self.answers = self._run(run_examples)
        if failures:
            yield f"Docstring examples do not hold:\n{failures}"

    def reference(self) -> Iterator[str]:
        """Test that the reference passes every check under several seeds, and quickly."""
        trials = reference_trials(self.assignment, self.settings, self.pool)
        for number, trial in enumerate(trials, 1):
            yield from _losses(f"Under seed {number}, the reference", trial.results)
        yield from trial_faults(trials, self.assignment.spec.automatic)
        checks = sum(len(result.outcomes) for result in trials[0].results.values())
        self.summary = f"{checks} checks, {len(trials)} seeds"
        self.notes = [
            f"Note: student code can answer this assertion itself, through {answer.what} "
            f"({answer.place}). Compare plain data as well."
            for answer in trials[0].answers
        ]

    def stubs(self) -> Iterator[str]:
        """Test that the stubs earn nothing, and need no review."""
        for id, result in self._grade({"stubs": sync.stubs(self.assignment)})["stubs"].items():
            if result.share or result.review:
                yield f"The stubs do not get 0 for {id}. {result.review or STRICTER_CHECKS}"

    def release(self) -> Iterator[str]:
        yield from refusals(self.assignment, self.settings, self.pool)

    def cheats(self) -> Iterator[str]:
        """Test that constants and memorised answers earn almost nothing."""
        for name, results in self._grade(cheats(self.assignment, self.answers)).items():
            for id, result in results.items():
                if result.review:
                    yield f"{name}: {id} goes to review. {result.review}"
                elif result.share > MAX_CHEAT_SHARE:
                    yield f"{name}: earns {result.share:.0%} of {id}. {STRICTER_CHECKS}"

    def mistakes(self) -> Iterator[str]:
        """Test that each known mistake loses its fair share of one item, and gets its own hint."""
        mistakes = self.cases.mistakes
        for mistake in mistakes:
            other_results = dict(self.graded_mistakes[mistake.id])
            result = other_results.pop(mistake.item)
            if result.passed:
                yield f"{mistake.id} loses nothing on {mistake.item}. Add a check that catches it."
            elif _is_unfair(result, mistake.share):
                yield (
                    f"{mistake.id} keeps {result.share:.0%} of {mistake.item}, but its share "
                    f"is {mistake.share:.0%}. Weight or split the checks to match."
                )
            yield from _losses(mistake.id, other_results)
        hints = sync.hints_of(self.assignment, self.alone)
        for first, second in combinations(hints, 2):
            if first.answers == second.answers and first.text != second.text:
                yield f"No public check distinguishes {first.id} from {second.id}. Add one."
        yield from self._outdated({sync.HINTS: sync.hints_file(hints)})
        missed = [id for id, result in self.alone.items() if not result.public_answers]
        caught = len(mistakes) - len(missed)
        self.summary = f"{len(mistakes)}, of which public checks catch {caught}"
        if caught < len(mistakes) * PUBLIC_CATCH_RATE - ROUNDING_ERROR:
            yield f"Public checks miss too many: {', '.join(missed)}. Add public checks for these."

    def variants(self) -> Iterator[str]:
        """Test that each right variant gets full marks, and so does work without dropped items."""
        variants = {v.id: patched(self.assignment, v) for v in self.cases.variants}
        for id, results in self._grade(variants).items():
            yield from _losses(id, results)
        self.summary = str(len(variants))
        spec = self.assignment.spec
        if any(item.defines for item in spec.dropped):
            completed = as_submission(assigned_reference(self.assignment))
            ids = tuple(item.id for item in spec.automatic)
            if self._run(Judge.loses, completed, ids):
                yield (
                    "Right work fails without the code of the dropped items, so a check needs it. "
                    "Change that check, or give the item `points = 0` and do not drop it."
                )

    def pairs(self) -> Iterator[str]:
        """Test the hints and the scores of two mistakes within one item."""
        graded = grade_pairs(pairs_of(self.assignment, self.alone), self.settings, self.pool)
        hints = with_pairs(sync.hints_of(self.assignment, self.alone), graded)
        yield from self._outdated({sync.HINTS: sync.hints_file(hints)})
        excused = {frozenset(entry.mistakes) for entry in self.cases.cancelling}
        unknown = excused - {pair.ids for pair in graded}
        for ids in sorted(map(sorted, unknown)):
            yield f"Delete this [[cancelling]] entry. There is no such pair: {' with '.join(ids)}"
        counted = {pair: result for pair, result in graded.items() if pair.ids not in excused}
        test = PairsTest(counted, self.alone, hints)
        yield from test.hint_faults()
        yield from test.score_faults()
        self.summary = test.summary()
        if excused:
            self.summary += f"; {len(excused)} more cancel"

    def mutants(self) -> Iterator[str]:
        """Test that each mutant loses points, unless it is listed as equivalent."""
        excused = {equivalent.mutant for equivalent in self.cases.equivalents}
        by_id = {mutant.id: mutant for mutant in mutants(self.assignment)}
        jobs = [
            Job(id, self.settings, Judge.loses, (as_submission(mutant.sources), mutant.items))
            for id, mutant in by_id.items()
        ]
        survivors = [id for id, loses in run_jobs(self.pool, jobs).items() if not loses]
        unexcused = [by_id[id] for id in survivors if id not in excused]
        for mutant in sorted(unexcused, key=lambda mutant: mutant.line):
            yield f"No check notices this change to line {mutant.line}: {mutant.id}"
        if unexcused:
            self.notes = ["Add a check for each change, or list it as [[equivalent]]."]
        if not self.assignment.spec.dropped:  # otherwise an entry may be for a dropped item
            for id in sorted(excused - by_id.keys()):
                yield f"Delete this [[equivalent]] entry. There is no such mutant: {id}"
        killed = len(jobs) - len(survivors)
        equivalent = len(survivors) - len(unexcused)
        self.summary = f"{killed} of {len(jobs)} killed, {equivalent} equivalent"

    def once(self) -> Iterator[str]:
        """Test that one change costs points in at most one item, even in shared code."""
        sample = fault_samples.sampled_mutants(self.assignment, self.cases)
        graded = self._grade({label: mutant.sources for label, mutant in sample.items()})
        for label, results in graded.items():
            losing = _items_that_lose(results)
            if len(losing) > 1:
                yield f"{label}: this one change costs points in {' and '.join(losing)}."
        reviewed = [label for label, results in graded.items() if _needs_review(results)]
        self.summary = f"{len(graded)} changes, of which {len(reviewed)} go to review"

    def twice(self) -> Iterator[str]:
        """Test that mistakes in two items cost points in both, and no less than they do alone."""
        costly = [mistake for mistake in self.cases.mistakes if _loses(self.alone[mistake.id])]
        pairs = fault_samples.pairs_across_items(self.assignment, costly)
        graded = self._grade({str(pair): pair.sources for pair in pairs})
        reviewed = []
        for pair in pairs:
            results = graded[str(pair)]
            losing = _items_that_lose(results)
            if _needs_review(results):
                reviewed.append(str(pair))
            elif set(losing) != {pair.first.item, pair.second.item}:
                yield (
                    f"{pair} should cost points in {pair.first.item} and {pair.second.item}, "
                    f"but does so in {' and '.join(losing) or 'no item'}."
                )
            for mistake in pair.first, pair.second:
                together, single = results[mistake.item], self.alone[mistake.id]
                if together.share > single.share + ROUNDING_ERROR and not together.review:
                    yield (
                        f"{pair} keeps {together.share:.0%} of {mistake.item}, but {mistake.id} "
                        f"alone keeps {single.share:.0%}. A further mistake must not raise a score."
                    )
        self.summary = f"{len(pairs)} pairs, of which {len(reviewed)} go to review"
        if len(reviewed) > len(pairs) * MAX_REVIEWED_PAIRS:
            yield f"Too many pairs go to review: {', '.join(reviewed)}."

    def _outdated(self, files: dict[str, str]) -> Iterator[str]:
        for name in sync.outdated(self.assignment, files):
            yield f"{name} is out of date. Run `autograder sync {self.assignment.id}`."

    def _grade(self, submissions: dict[str, Sources]) -> dict[str, Results]:
        """Grade each submission, and return the results under the same labels."""
        jobs = [
            Job(label, self.settings, Judge.grade, (as_submission(sources),))
            for label, sources in submissions.items()
        ]
        return {label: answer[0] for label, answer in run_jobs(self.pool, jobs).items()}

    def _run(self, function: Callable[..., Any], *args: Any) -> Any:
        """Call `function(judge, *args)` in a worker process, and return its answer."""
        return run_job(self.pool, Job(self.assignment.id, self.settings, function, args))


def _loses(result: ItemResult) -> bool:
    """Whether an item loses points without going to review."""
    return not result.passed and not result.review


def _items_that_lose(results: Results) -> list[str]:
    return [id for id, result in results.items() if _loses(result)]


def _needs_review(results: Results) -> bool:
    return any(result.review for result in results.values())


def _is_unfair(result: ItemResult, share: float | None) -> bool:
    if share is None or result.review:
        return False
    return abs(result.share - share) > SHARE_TOLERANCE + ROUNDING_ERROR


def _losses(name: str, results: Results) -> Iterator[str]:
    """Yield a message for each item that does not get full marks."""
    for id, result in results.items():
        if not result.passed:
            yield f"{name} loses on {id}. {_first_failure(result) or result.review}"


def _first_failure(result: ItemResult) -> str:
    for outcome in result.outcomes:
        if problem := outcome.problem:
            found = problem.difference or problem.compared or problem.actual
            parts = (problem.message, found, problem.error)
            return f"{outcome.id}: {' '.join(str(part) for part in parts if part)}"
    return ""
