"""Tells a teacher how good the tests of an existing assignment are."""

import re
from collections.abc import Iterator

from autograder.authoring.jobs import Results, run_job
from autograder.authoring.mutants import Mutant, mutants_of
from autograder.authoring.verify import Report
from autograder.course.existing import ExistingAssignment
from autograder.course.notebook_marks import lines_of_answers
from autograder.harness.checking.results import Problem
from autograder.harness.notebook import is_notebook, place
from autograder.harness.spec import UsageError
from autograder.judge.existing.judge import TestJudge
from autograder.judge.existing.runner import SKIPPED
from autograder.judge.judge import Settings
from autograder.judge.pool import Job, Pool

# What to do about a test that cannot run with the sandbox. Each key is a pattern for the reason.
ADVICE = {
    "subclass": "Use an object of the student's class, or move the subclass into a function that "
    "is marked with @in_sandbox.",
    "__eq__|equal": "Compare the object's attributes with plain values.",
    "`is` cannot": "Write isinstance(value, TheClass).",
    "pickle": "Have student code load the file, and compare what it returns.",
    "program that is not|needs a shell|talks with": "Start the student's script directly, with all "
    "of its input at once.",
    "as code|outside the sandbox": "Import the student's module, or use ast.literal_eval.",
    "collected once": "Move that line into a test or a fixture.",
    "no fixture": "Define it in conftest.py. Of pytest's plugins, only pytest-mock is loaded.",
    "no score": "End the cell with an assertion, or put a semicolon after its last line.",
    "not installed|ModuleNotFoundError": "Install it beside the kit.",
    "needs a file|does not allow": "Put the file into the folder of the tests.",
    "limit on time": "Set seconds_per_test in policy.toml.",
    "magic|not valid Python": "",
}
USUAL_ADVICE = 'See "Unsupported operations" in course_docs/checks.md, or mark this test by hand.'


class TestsVerifier:
    """Runs existing tests on the teacher's solution, on blank work and on mutants."""

    def __init__(self, assignment: ExistingAssignment, settings: Settings, pool: Pool) -> None:
        self.assignment, self.settings, self.pool = assignment, settings, pool
        self.tests = assignment.reading.tests
        self.points = {item.id: item.points for item in assignment.spec.automatic}
        self.has_solution = assignment.has_solution

    def run(self, with_mutants: bool) -> Iterator[Report]:
        if with_mutants and not self.has_solution:
            raise UsageError("--mutants changes a solution. Name its folder with --solution.")
        blank = self._results(self._blank_work())
        solved = self._results(self.assignment.reference_files()) if self.has_solution else None
        if solved:  # `grade` leaves out the tests that skip themselves for the solution
            skipped = {id for id, result in solved.items() if result.review == SKIPPED}
            solved = {id: result for id, result in solved.items() if id not in skipped}
            blank = {id: blank[id] for id in solved}
        yield self._solution(solved)
        yield self._sandbox(solved or blank, has_solution=solved is not None)
        yield self._blank(blank)
        if with_mutants and solved:
            yield self._mutants(solved)

    def _solution(self, solved: Results | None) -> Report:
        if solved is None:
            return Report("solution", [], "not tried: name one with --solution", [])
        faults = [
            f"{self._name(id)} fails your solution: {_describe(result.problems[0])}"
            for id, result in solved.items()
            if not result.passed and not result.review
        ]
        passed = sum(result.passed for result in solved.values())
        return Report("solution", faults, f"it passes {passed} of {len(solved)} tests", [])

    def _sandbox(self, results: Results, has_solution: bool) -> Report:
        faults = [
            f"{self._name(id)}: {result.review.rstrip('.')}. {_advice(result.review)}".strip()
            for id, result in results.items()
            if result.review
        ]
        summary = f"{len(faults)} tests cannot run with it" if faults else "every test runs with it"
        if not has_solution:
            summary += ", as far as blank work shows"
        notes = ["`grade` sends these tests to review. They never give a zero."] if faults else []
        return Report("sandbox", faults, summary, notes)

    def _blank(self, blank: Results) -> Report:
        faults = []
        earned = 0.0
        for id, result in blank.items():
            points = self.points[id] * result.share
            if points and not result.review:
                earned += points
                faults.append(f"{self._name(id)} gives {points:g} to blank work.")
        possible = sum(self.points[id] for id in blank)
        summary = f"work with nothing written earns {earned:g} of {possible:g} points"
        return Report("blank", faults, summary, [])

    def _mutants(self, solved: Results) -> Report:
        """Report the mutants that get full marks."""
        # Only a test that is worth points, and that the solution passes, can catch a mutant.
        counting = tuple(id for id, result in solved.items() if result.passed and self.points[id])
        files = self.assignment.reference_files()
        changes = list(self._mutants_of_student_code())
        jobs = (
            Job(mutant, self.settings, TestJudge.catches, (files | _encoded(mutant), counting))
            for mutant in changes
        )
        missed = [mutant for mutant, is_caught in self.pool.run(jobs) if is_caught is False]
        faults = []
        for mutant in sorted(missed, key=lambda mutant: (mutant.file, mutant.line)):
            where = place(mutant.file, mutant.line, mutant.sources[mutant.file])
            change = mutant.id.removeprefix(f"{mutant.file}: ")
            faults.append(f"{where} gets full marks with: {change}")
        summary = f"the tests catch {len(changes) - len(missed)} of {len(changes)} changes"
        notes = ["Add a test for each change that makes the solution wrong."] if missed else []
        return Report("mutants", faults, summary, notes)

    def _mutants_of_student_code(self) -> Iterator[Mutant]:
        """Yield mutants of the lines that are in the solution, but not in the starting files."""
        tested = {cell for test in self.tests.values() for cell in test.answers}
        for file, source in self.assignment.reference().items():
            lines = source.split("\n")
            numbers = set(range(1, len(lines) + 1))
            if is_notebook(file):
                places = [lines for id, lines in lines_of_answers(source).items() if id in tested]
                numbers = {number for first, last in places for number in range(first, last)}
            given = {line.strip() for line in self.assignment.stub(file).split("\n")}
            written = {number for number in numbers if lines[number - 1].strip() not in given}
            yield from mutants_of(file, source, written)

    def _blank_work(self) -> dict[str, bytes]:
        """Return the teacher's stubs. For a file with no stub, make each function do nothing."""
        files = {}
        for name in self.assignment.spec.files:
            text = self.assignment.stub(name)
            if not is_notebook(name) and text == self.assignment.outline(name):
                text = text.replace("raise NotImplementedError", "pass")
            files[name] = text.encode()
        return files

    def _results(self, files: dict[str, bytes]) -> Results:
        job = Job(f"the tests of {self.assignment.id}", self.settings, TestJudge.as_it_is, (files,))
        results: Results = run_job(self.pool, job)[0]
        return results

    def _name(self, id: str) -> str:
        test = self.tests[id]
        return f"{test.check.rpartition('::')[2]} ({test.place})"


def _encoded(mutant: Mutant) -> dict[str, bytes]:
    return {name: text.encode() for name, text in mutant.sources.items()}


def _describe(problem: Problem) -> str:
    if problem.error:
        return f"{problem.message} {problem.error}"
    return " ".join(filter(None, [problem.message, problem.difference]))


def _advice(reason: str) -> str:
    for pattern, advice in ADVICE.items():
        if re.search(pattern, reason):
            return advice
    return USUAL_ADVICE
