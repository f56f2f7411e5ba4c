"""Makes a result for each stored attempt. Code runs only if no stored result can be used."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from autograder.files import digest
from autograder.harness.notebook import is_notebook
from autograder.intake.download import matcher_for
from autograder.intake.matching import Matcher, Submission
from autograder.intake.notebooks import added_text
from autograder.judge.judge import Judge, Settings
from autograder.judge.key import Inputs, assignment_inputs, reading_key, settings_inputs
from autograder.judge.pool import Fault, Job, Pool
from autograder.policy.attempts import History
from autograder.policy.grades import Work
from autograder.store.records import Attempt, Result
from autograder.workflows.gradebook import Records

# Two of the reasons why a result can be out of date, as messages name them.
FILES = "the choice of files"
NEW_WORK = "the work"

Counting = tuple[History, Attempt]  # all of a student's attempts, and the one that counts
# A function that yields the students that it is given, and shows a progress bar meanwhile.
Progress = Callable[[list[Counting]], Iterable[Counting]]


class Judging:
    """Finds the results of a class that are out of date, and makes them again.

    A result is out of date if any of its inputs has changed, such as the work or the checks.
    Student code runs as `user`, if one is given, and cannot read the `secrets`.
    """

    def __init__(
        self, records: Records, secrets: tuple[Path, ...] = (), user: int | None = None
    ) -> None:
        self.records = records
        self.assignment = assignment = records.assignment
        self.store = records.store
        self.secrets, self.user = secrets, user
        self.seed = assignment.seed(was_used=self.store.has_results())
        self.shared_inputs = assignment_inputs(assignment)
        self.reading_key = reading_key(assignment)
        self.works: dict[str, Work] = {}
        self.outdated: dict[str, list[str]] = {}  # for each such student, what has changed

    def plan(self, history: History, attempt: Attempt, sandbox: bool) -> tuple[Settings, Inputs]:
        """Return the settings for grading one attempt, and a digest of each of its inputs."""
        settings = Settings(
            self.assignment.course.root,
            self.assignment.id,
            self._seed_for(history, attempt),
            sandbox,
            self.secrets,
            tuple(self.records.rules.waived),
            self.user,
            home=self.assignment.home,
        )
        chosen = history.decisions.files.get(attempt.id, [])
        files = digest([self.reading_key, attempt.contents, *chosen])[:12]
        return settings, self.shared_inputs | settings_inputs(settings) | {FILES: files}

    def check(self) -> list[Work]:
        """Return each student's work with its stored result, and fill in `outdated`.

        No student code runs.
        """
        for history, attempt in self.records.counting():
            result = self.store.result(history.student, attempt.id)
            self._use(history, attempt, result)
            if changes := self._changed_inputs(history, attempt, result):
                self.outdated[history.student] = changes
        return list(self.works.values())

    def run(self, pool: Pool, sandbox: bool, progress: Progress, only: str = "") -> list[Work]:
        """Bring every result up to date, and return each student's work.

        If `only` names a student, that student is graded again, and no other code runs.
        """
        counting = self.records.counting()
        jobs = self._jobs(progress(counting), sandbox, only)
        for (history, attempt, submission, result, earlier), answer in pool.run(jobs):
            if isinstance(answer, Fault):
                result.error = answer.reason
            else:
                result.items, result.skipped = answer
                for item in self.assignment.spec.automatic:
                    graded = result.items[item.id]
                    graded.review = submission.review_of(item.file, graded.passed) or graded.review
            self._save(history, attempt, result, earlier)
        return [self.works[history.student] for history, _ in counting]

    def why_outdated(self) -> str:
        """Return a message that says what has changed, and what to do."""
        causes = dict.fromkeys(cause for each in self.outdated.values() for cause in each)
        return (
            f"{len(self.outdated)} results in {self.store.root} are out of date, after a change "
            f"of {' and '.join(causes)}. Run `autograder grade {self.assignment.id}` first."
        )

    @cached_property
    def matcher(self) -> Matcher:
        return matcher_for(self.assignment)

    def _seed_for(self, history: History, attempt: Attempt) -> str:
        """Return the seed from which an attempt's hidden inputs are made."""
        if not self.seed or not self.records.rules.fresh_inputs:
            return self.seed
        # Feedback shows the hidden inputs that failed, so each new attempt gets new ones.
        earlier_count = history.attempt_ids.index(attempt.id)
        return digest([self.seed, str(earlier_count)]) if earlier_count else self.seed

    def _jobs(self, counting: Iterable[Counting], sandbox: bool, only: str) -> Iterator[Job]:
        """Yield a job for each student whose code must run. Record the others' results at once."""
        for history, attempt in counting:
            stored = self.store.result(history.student, attempt.id)
            settings, inputs = self.plan(history, attempt, sandbox)
            is_asked_for = history.student == only
            if stored and stored.inputs == inputs and not stored.error and not is_asked_for:
                self._use(history, attempt, stored)
                continue
            chosen = history.decisions.files.get(attempt.id, [])
            contents = self.store.contents(attempt.contents, self.matcher.needs_notebooks)
            submission = self.matcher.match(contents, chosen)
            result = _without_verdicts(attempt, submission, inputs, sandbox)
            earlier = stored or self.store.latest_result(history.student)
            if not submission.files or submission.review:  # there is nothing to run
                self._save(history, attempt, result, stored)
            elif earlier and earlier.items and earlier.key == result.key and not is_asked_for:
                # The files to grade and the checks are the same as before.
                result.items, result.skipped = earlier.items, earlier.skipped
                self._save(history, attempt, result, earlier)
            elif is_asked_for or not only:
                tag = (history, attempt, submission, result, stored)
                yield Job(tag, settings, Judge.grade_student, (submission.to_run(),))
            else:
                self._postpone(history, attempt, earlier)

    def _postpone(self, history: History, attempt: Attempt, earlier: Result | None) -> None:
        """Leave a student's work for a later run, and use their last result until then."""
        copies = history.copies(earlier.attempt) if earlier else []
        if copies:
            self._use(history, copies[-1].attempt, earlier)
        else:
            self._use(history, attempt, None)
        self.outdated[history.student] = [NEW_WORK]

    def _use(self, history: History, attempt: Attempt, result: Result | None) -> None:
        """Make this the result that the student's grade is computed from."""
        self.works[history.student] = self.records.summarise(history, attempt, result)

    def _changed_inputs(
        self, history: History, attempt: Attempt, result: Result | None
    ) -> list[str]:
        """Return the names of the inputs that have changed since a result was made."""
        if result is None:
            return [NEW_WORK]
        _, inputs = self.plan(history, attempt, result.sandbox)
        if result.inputs == inputs:
            return []
        changed = [name for name in result.inputs if result.inputs[name] != inputs.get(name)]
        return changed or ["the kit"]  # a newer kit has an input that the result lacks

    def _save(
        self, history: History, attempt: Attempt, result: Result, earlier: Result | None
    ) -> None:
        """Store a result and use it. `earlier` is an older result for the same work."""
        if earlier:
            result.lowest_shares = _lower_shares(earlier, result)
        result.text_cells = result.text_cells or self._text_cells(attempt, result.paths)
        self.store.save_result(result)
        self._use(history, attempt, result)

    def _text_cells(self, attempt: Attempt, paths: dict[str, str]) -> dict[str, str]:
        """Return the written answers in each notebook that a person marks."""
        marked = {item.file for item in self.assignment.spec.items if item.manual}
        found = {}
        for name in filter(is_notebook, marked & paths.keys()):
            notebooks = self.store.contents(attempt.contents, with_notebooks=True).notebooks
            if handed_in := notebooks.get(paths[name]):
                handout = (self.assignment.folder / name).read_text("utf-8")
                found[name] = added_text(handed_in, handout)
        return found


def _lower_shares(earlier: Result, result: Result) -> dict[str, float]:
    """Return the lowest earlier score of each item whose score has risen, from 0 to 1.

    A person may have given a mark while the score was that low, and must then look again.
    """
    before = dict.fromkeys(earlier.items, 0.0) | earlier.shares() | earlier.lowest_shares
    now = result.shares()
    return {id: share for id, share in before.items() if share < now.get(id, 1)}


def _without_verdicts(
    attempt: Attempt, submission: Submission, inputs: Inputs, sandbox: bool
) -> Result:
    """Return the result of an attempt as it is before any check has run."""
    other_inputs = [value for name, value in inputs.items() if name != FILES]
    return Result(
        student=attempt.student,
        attempt=attempt.id,
        key=digest([*other_inputs, submission.key()]),
        inputs=inputs,
        sandbox=sandbox,
        sources=submission.files,
        assumed=submission.assumed,
        paths=submission.paths,
        unused=submission.unused,
        text_cells=submission.answers,
        review=submission.review,
        needs_file_choice=submission.needs_file_choice,
    )
