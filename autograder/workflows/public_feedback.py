"""Feedback for before the deadline, from a run in which no hidden check takes part."""

from dataclasses import replace
from pathlib import Path

from autograder.course import Assignment
from autograder.files import write_if_changed
from autograder.judge.judge import Settings
from autograder.judge.key import Inputs
from autograder.judge.pool import Pool
from autograder.policy.attempts import History
from autograder.policy.grades import Grade
from autograder.reports.feedback import Feedback, result_of
from autograder.sandbox import require_sandbox
from autograder.store.folder import Store
from autograder.store.records import Attempt
from autograder.workflows.gradebook import Records
from autograder.workflows.judging import Judging, Progress


class _PublicJudging(Judging):
    """Filtering the usual results would not do: code can repeat a hidden input in a later check."""

    def plan(self, history: History, attempt: Attempt, sandbox: bool) -> tuple[Settings, Inputs]:
        settings, inputs = super().plan(history, attempt, sandbox)
        return replace(settings, public_only=True), inputs


def public_pages(
    assignment: Assignment, store: Store, sandbox: bool, jobs: int | None, progress: Progress
) -> dict[Grade, Path | None]:
    """Each row of the class, with its page if its work could be checked. The store is locked."""
    if sandbox:
        require_sandbox()
    store = store.for_public_checks()
    records = Records(assignment, store)
    with Pool(jobs) as pool:
        works = _PublicJudging(records, (store.root.resolve(),)).run(pool, sandbox, progress)
    feedback = Feedback(assignment)
    pages: dict[Grade, Path | None] = dict.fromkeys(records.class_list(works))
    for grade in pages:
        if (result := result_of(grade, store)) and not result.error:
            pages[grade] = path = store.feedback_page(grade.student)
            write_if_changed(
                path, feedback.public_page(grade.team or grade.student, result).encode()
            )
    return pages
