"""From stored attempts to stored results, running student code only where it must."""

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

FILES = "the choice of files"  # the input that says which attempt was read, and how
NEW_WORK = "the work"

Counting = tuple[History, Attempt]
# Is given the students, and yields them again while it shows how far the run has got.
Progress = Callable[[list[Counting]], Iterable[Counting]]


class Judging:
    """Knows what each student's result must be made from, and makes those that are not."""

    def __init__(
        self, records: Records, secrets: tuple[Path, ...] = (), user: int | None = None
    ) -> None:
        self.records = records
        self.assignment = assignment = records.assignment
        self.store = records.store
        self.secrets, self.user = secrets, user
        self.seed = assignment.seed(was_used=self.store.has_results())
        self.shared_inputs = assignment_inputs(assignment)
        self.reading = reading_key(assignment)
        self.works: dict[str, Work] = {}
        self.outdated: dict[str, list[str]] = {}  # for each such student, what has changed

    def plan(self, history: History, attempt: Attempt, sandbox: bool) -> tuple[Settings, Inputs]:
        """How one attempt is graded, and a digest of all that goes into its result."""
        course, waived = self.assignment.course.root, tuple(self.records.rules.waived)
        # Feedback shows the hidden inputs that failed, so each new attempt gets new ones.
        earlier = history.attempt_ids.index(attempt.id) if self.records.rules.fresh_inputs else 0
        seed = digest([self.seed, str(earlier)]) if earlier and self.seed else self.seed
        settings = Settings(
            course,
            self.assignment.id,
            seed,
            sandbox,
            self.secrets,
            waived,
            self.user,
            home=self.assignment.home,
        )
        chosen = history.decisions.files.get(attempt.id, [])
        files = digest([self.reading, attempt.contents, *chosen])[:12]
        return settings, self.shared_inputs | settings_inputs(settings) | {FILES: files}

    def check(self) -> list[Work]:
        """The stored work, with `outdated` filled in. No code runs."""
        for history, attempt in self.records.counting():
            self._keep(history, attempt, self.store.result(history.student, attempt.id))
        return list(self.works.values())

    def run(self, pool: Pool, sandbox: bool, progress: Progress, only: str = "") -> list[Work]:
        """Bring every result up to date, or else grade the one student `only` afresh."""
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
        causes = dict.fromkeys(cause for each in self.outdated.values() for cause in each)
        return (
            f"{len(self.outdated)} results in {self.store.root} are out of date, after a change "
            f"of {' and '.join(causes)}. Run `autograder grade {self.assignment.id}` first."
        )

    @cached_property
    def matcher(self) -> Matcher:
        return matcher_for(self.assignment)

    def _jobs(self, counting: Iterable[Counting], sandbox: bool, only: str) -> Iterator[Job]:
        for history, attempt in counting:
            stored = self.store.result(history.student, attempt.id)
            settings, inputs = self.plan(history, attempt, sandbox)
            is_asked_for = history.student == only
            if stored and stored.inputs == inputs and not stored.error and not is_asked_for:
                self.works[history.student] = self.records.summarise(history, attempt, stored)
                continue
            chosen = history.decisions.files.get(attempt.id, [])
            contents = self.store.contents(attempt.contents, self.matcher.needs_notebooks)
            submission = self.matcher.match(contents, chosen)
            result = _without_verdicts(attempt, submission, inputs, sandbox)
            earlier = stored or self.store.latest_result(history.student)
            if not submission.files or submission.review:
                self._save(history, attempt, result, stored)
            elif earlier and earlier.items and earlier.key == result.key and not is_asked_for:
                result.items, result.skipped = earlier.items, earlier.skipped
                self._save(history, attempt, result, earlier)
            elif is_asked_for or not only:
                tag = (history, attempt, submission, result, stored)
                yield Job(tag, settings, Judge.grade_student, (submission.to_run(),))
            else:
                self._put_off(history, attempt, earlier)

    def _put_off(self, history: History, attempt: Attempt, earlier: Result | None) -> None:
        """Until the whole class is graded again, the last known result is shown."""
        copies = history.copies(earlier.attempt) if earlier else []
        if copies:
            self.works[history.student] = self.records.summarise(
                history, copies[-1].attempt, earlier
            )
        else:
            self.works[history.student] = self.records.summarise(history, attempt, None)
        self.outdated[history.student] = [NEW_WORK]

    def _keep(self, history: History, attempt: Attempt, result: Result | None) -> None:
        self.works[history.student] = self.records.summarise(history, attempt, result)
        if result is None:
            self.outdated[history.student] = [NEW_WORK]
            return
        _, inputs = self.plan(history, attempt, result.sandbox)
        if result.inputs != inputs:
            changed = [name for name in result.inputs if result.inputs[name] != inputs.get(name)]
            self.outdated[history.student] = changed or ["the kit"]

    def _save(
        self, history: History, attempt: Attempt, result: Result, earlier: Result | None
    ) -> None:
        """`earlier` is a result for the same work, which marks may have been based on."""
        if earlier:
            before = dict.fromkeys(earlier.items, 0.0) | earlier.shares() | earlier.lowest_shares
            now = result.shares()
            result.lowest_shares = {id: s for id, s in before.items() if s < now.get(id, 1)}
        result.text_cells = result.text_cells or self._text_cells(attempt, result.paths)
        self.store.save_result(result)
        self.works[history.student] = self.records.summarise(history, attempt, result)

    def _text_cells(self, attempt: Attempt, paths: dict[str, str]) -> dict[str, str]:
        """The written answers in each notebook that a person marks."""
        marked = {item.file for item in self.assignment.spec.items if item.manual}
        found = {}
        for name in filter(is_notebook, marked & paths.keys()):
            notebooks = self.store.contents(attempt.contents, with_notebooks=True).notebooks
            if handed_in := notebooks.get(paths[name]):
                handout = (self.assignment.folder / name).read_text("utf-8")
                found[name] = added_text(handed_in, handout)
        return found


def _without_verdicts(
    attempt: Attempt, submission: Submission, inputs: Inputs, sandbox: bool
) -> Result:
    rubric = [value for name, value in inputs.items() if name != FILES]
    return Result(
        student=attempt.student,
        attempt=attempt.id,
        key=digest([*rubric, submission.key()]),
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
