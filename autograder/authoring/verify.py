"""Tests the rubric: it must tell right from wrong, and charge each mistake once."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

from autograder.authoring import charging, sync
from autograder.authoring.as_set import as_set
from autograder.authoring.cases import as_submission, patched, read_cases
from autograder.authoring.cheats import Answers, cheats, run_examples
from autograder.authoring.handout import as_written
from autograder.authoring.mutants import mutants
from autograder.authoring.pairs import PairsTest, grade_pairs, pairs_of, with_pairs
from autograder.authoring.release import refusals
from autograder.authoring.sections import loose_headings
from autograder.course import Assignment
from autograder.harness.checking.results import ItemResult
from autograder.harness.spec import UsageError
from autograder.judge.judge import Judge, Settings
from autograder.judge.pool import Fault, Job, Pool

Results = dict[str, ItemResult]
Sources = dict[str, str]
HEADROOM = 100
SHARE_TOLERANCE = 0.15  # of an item's points
PUBLIC_CATCH_RATE = 0.9


class Report(NamedTuple):
    """What one test of a rubric has found."""

    test: str
    faults: list[str]
    summary: str
    notes: list[str]


class Verifier:
    """Each test yields the faults that it finds, and may leave a `summary` of what it covered."""

    def __init__(self, assignment: Assignment, settings: Settings, pool: Pool) -> None:
        self.assignment = assignment
        self.settings = settings
        self.pool = pool
        self.cases = read_cases(assignment)
        self.answers: Answers = {}
        self.alone: Results = {}  # for each mistake, the result of its own item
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

    def files(self) -> Iterator[str]:
        spec = self.assignment.spec
        files = sync.generated(self.assignment)
        yield from self._drift(files)
        yield from filter(None, [sync.wrong_total(spec), *self.cases.broken])
        lines = as_written(files["README.md"]).split("\n")
        self.notes = [
            f"Note: the points in `{line}` do not follow the rubric. Add <!-- item ID --> to it."
            for line in loose_headings(lines, spec, "README.md")
        ]
        ((_, (failures, self.answers)),) = self._run([Job(None, self.settings, run_examples, ())])
        if failures:
            yield f"Docstring examples do not hold:\n{failures}"

    def reference(self) -> Iterator[str]:
        reference = {"reference": self.assignment.reference()}
        timings: list[dict[str, float]] = []
        for number in range(3):
            seed = self.settings.seed + "+" * number
            results = self._grade(reference, seed)["reference"]
            yield from _losses(f"Under seed {number + 1}, the reference", results)
            everything = (as_submission(reference["reference"]), tuple(results))
            job = Job(None, replace(self.settings, seed=seed), Judge.loses, everything)
            if dict(self._run([job]))[None] and all(result.passed for result in results.values()):
                yield "The reference passes only when retried: one check spoils another."
            timings += self._ask(Judge.timings, reference, seed).values()
        for item in self.assignment.spec.automatic:
            if {outcome.hidden for outcome in results[item.id].outcomes} != {True, False}:
                yield f"{item.id} needs both public and hidden checks."
            seconds = min(timing.get(item.id, 0) for timing in timings)
            if seconds * HEADROOM > (item.cpu_seconds or 0):
                yield f"A check of {item.id} takes {seconds:.3f} s; allow {HEADROOM} times that."
        self.summary = f"{sum(len(r.outcomes) for r in results.values())} checks, 3 seeds"
        ((_, answers),) = self._run([Job(None, self.settings, Judge.student_answers, ())])
        self.notes = [
            f"Note: student code can answer this assertion itself, through {answer.what} "
            f"({answer.place}). Compare plain data as well."
            for answer in answers
        ]

    def stubs(self) -> Iterator[str]:
        for id, result in self._grade({"stubs": sync.stubs(self.assignment)})["stubs"].items():
            if result.share or result.review:
                yield f"The stubs do not get a plain 0 for {id}. {result.review}"

    def release(self) -> Iterator[str]:
        yield from refusals(self.assignment, self.settings, self.pool)

    def cheats(self) -> Iterator[str]:
        for name, results in self._grade(cheats(self.assignment, self.answers)).items():
            for id, result in results.items():
                if result.review:
                    yield f"{name}: {id} goes to review. {result.review}"
                elif result.share > 0.1:
                    yield f"{name}: earns {result.share:.0%} of {id}."

    def mistakes(self) -> Iterator[str]:
        mistakes = self.cases.mistakes
        graded = self._grade({m.id: patched(self.assignment, m) for m in mistakes})
        self.alone = own = {m.id: graded[m.id].pop(m.item) for m in mistakes}
        for mistake in mistakes:
            result = own[mistake.id]
            if result.passed:
                yield f"{mistake.id} loses nothing on {mistake.item}."
            elif _is_unfair(result, mistake.share):
                yield (
                    f"{mistake.id} keeps {result.share:.0%} of {mistake.item}, but its share "
                    f"is {mistake.share:.0%}. Weight or split the checks to match."
                )
            yield from _losses(mistake.id, graded[mistake.id])
        hints = sync.hints_of(self.assignment, own)
        for first, second in combinations(hints, 2):
            if first.answers == second.answers and first.text != second.text:
                yield f"No public check distinguishes {first.id} from {second.id}."
        yield from self._drift({sync.HINTS: sync.hints_file(hints)})
        missed = [id for id, result in own.items() if not result.public_answers]
        self.summary = f"{len(own)}, of which public checks catch {len(own) - len(missed)}"
        if len(missed) > len(own) * (1 - PUBLIC_CATCH_RATE) + 1e-9:
            yield f"Public checks miss too many: {', '.join(missed)}."

    def variants(self) -> Iterator[str]:
        variants = {v.id: patched(self.assignment, v) for v in self.cases.variants}
        for id, results in self._grade(variants).items():
            yield from _losses(id, results)
        self.summary = str(len(variants))
        spec = self.assignment.spec
        if any(item.defines for item in spec.dropped):
            completed = as_submission(as_set(self.assignment))
            ids = tuple(item.id for item in spec.automatic)
            if dict(self._run([Job(None, self.settings, Judge.loses, (completed, ids))]))[None]:
                yield (
                    "Right work fails without the code of the dropped items, so a check needs it. "
                    "Change that check, or give the item `points = 0` and do not drop it."
                )

    def pairs(self) -> Iterator[str]:
        graded = grade_pairs(pairs_of(self.assignment, self.alone), self.settings, self.pool)
        hints = with_pairs(sync.hints_of(self.assignment, self.alone), graded)
        yield from self._drift({sync.HINTS: sync.hints_file(hints)})
        excused = {frozenset(entry.mistakes) for entry in self.cases.cancelling}
        for ids in sorted(map(sorted, excused - {pair.ids for pair in graded})):
            yield f"Listed as cancelling, but there is no such pair: {' with '.join(ids)}"
        counted = {pair: result for pair, result in graded.items() if pair.ids not in excused}
        test = PairsTest(counted, self.alone, hints)
        yield from test.hint_faults()
        yield from test.score_faults()
        self.summary = test.summary()
        if excused:
            self.summary += f"; {len(excused)} more cancel"

    def mutants(self) -> Iterator[str]:
        excused = {equivalent.mutant for equivalent in self.cases.equivalents}
        jobs = [
            Job(mutant, self.settings, Judge.loses, (as_submission(mutant.sources), mutant.items))
            for mutant in mutants(self.assignment)
        ]
        survivors = {m.id: m.line for m, loses in self._run(jobs) if not loses}
        for id in sorted(survivors.keys() - excused, key=survivors.__getitem__):
            yield f"Line {survivors[id]} survives: {id}"
        for id in sorted(excused - {job.tag.id for job in jobs}):
            if not self.assignment.spec.dropped:  # otherwise it may be a dropped item's
                yield f"Listed as equivalent, but there is no such mutant: {id}"
        equivalent = len(survivors.keys() & excused)
        self.summary = (
            f"{len(jobs) - len(survivors)} of {len(jobs)} killed, {equivalent} equivalent"
        )

    def once(self) -> Iterator[str]:
        """One slip docks at most one item, also in a helper, a constructor or given code."""
        slips = charging.sampled_slips(self.assignment, self.cases)
        graded = self._grade({label: slip.sources for label, slip in slips.items()})
        for label, results in graded.items():
            if len(docked := charging.docked(results)) > 1:
                yield f"{label}: this one slip docks {' and '.join(docked)}."
        reviewed = sum(any(r.review for r in results.values()) for results in graded.values())
        self.summary = f"{len(graded)} slips, of which {reviewed} go to a person"

    def twice(self) -> Iterator[str]:
        """Two separate mistakes dock two items, excuse no part of each other."""
        alone = self._grade({m.id: patched(self.assignment, m) for m in self.cases.mistakes})
        docking = [m for m in self.cases.mistakes if m.item in charging.docked(alone[m.id])]
        pairs = list(charging.pairs_across_items(self.assignment, docking))
        graded = self._grade({f"{a.id} with {b.id}": sources for a, b, sources in pairs})
        reviewed = []
        for (first, second, _), (label, results) in zip(pairs, graded.items(), strict=True):
            if any(result.review for result in results.values()):
                reviewed.append(label)
            elif set(docked := charging.docked(results)) != {first.item, second.item}:
                yield f"{label} docks {' and '.join(docked) or 'nothing'}."
            for mistake in first, second:
                together, single = results[mistake.item], alone[mistake.id][mistake.item]
                if together.share > single.share + 1e-9 and not together.review:
                    yield (
                        f"{label} keeps {together.share:.0%} of {mistake.item}, but {mistake.id} "
                        f"alone keeps {single.share:.0%}. A further mistake must not raise a score."
                    )
        self.summary = f"{len(pairs)} pairs, of which {len(reviewed)} go to a person"
        if len(reviewed) > len(pairs) * charging.MAX_REVIEWED_PAIRS:
            yield f"Too many pairs go to a person: {', '.join(reviewed)}."

    def _drift(self, files: dict[str, str]) -> Iterator[str]:
        for name in sync.drifted(self.assignment, files):
            yield f"{name} has drifted: run `autograder sync {self.assignment.id}`."

    def _grade(self, submissions: dict[str, Sources], seed: str = "") -> dict[str, Results]:
        return {
            name: graded[0] for name, graded in self._ask(Judge.grade, submissions, seed).items()
        }

    def _ask(self, method: Any, submissions: dict[str, Sources], seed: str) -> dict[str, Any]:
        settings = replace(self.settings, seed=seed or self.settings.seed)
        jobs = [Job(n, settings, method, (as_submission(s),)) for n, s in submissions.items()]
        answers = dict(self._run(jobs))
        return {name: answers[name] for name in submissions}

    def _run(self, jobs: list[Job]) -> Iterator[tuple[Any, Any]]:
        for tag, answer in self.pool.run(jobs):
            if isinstance(answer, Fault):
                raise UsageError(f"{self.assignment.id} could not be graded: {answer.reason}")
            yield tag, answer


def _is_unfair(result: ItemResult, share: float | None) -> bool:
    if share is None or result.review:
        return False
    return abs(result.share - share) > SHARE_TOLERANCE + 1e-9


def _losses(name: str, results: Results) -> Iterator[str]:
    for id, result in results.items():
        if not result.passed:
            outcome = next((o for o in result.outcomes if o.problem), None)
            detail = ""
            if outcome and (problem := outcome.problem):
                found = problem.difference or problem.compared or problem.actual
                parts = (problem.message, found, problem.error)
                detail = f"{outcome.id}: {' '.join(str(part) for part in parts if part)}"
            yield f"{name} loses on {id}. {detail or result.review}"
