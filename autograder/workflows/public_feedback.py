"""Makes feedback for before the deadline, from a run of the public checks alone."""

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
    """Runs only the public checks.

    Filtering the usual results is not safe: student code can show a hidden input in a later check.
    """

    def plan(self, history: History, attempt: Attempt, sandbox: bool) -> tuple[Settings, Inputs]:
        settings, inputs = super().plan(history, attempt, sandbox)
        return replace(settings, public_only=True), inputs


def public_pages(
    assignment: Assignment, store: Store, sandbox: bool, jobs: int | None, progress: Progress
) -> dict[Grade, Path | None]:
    """Write the pages, and return each student's. The caller must have locked the store.

    A student whose work could not be checked gets None.
    """
    if sandbox:
        require_sandbox()
    store = store.for_public_checks()
    records = Records(assignment, store)
    with Pool(jobs) as pool:
        works = _PublicJudging(records, (store.root.resolve(),)).run(pool, sandbox, progress)
    feedback = Feedback(assignment)
    pages: dict[Grade, Path | None] = dict.fromkeys(records.class_list(works))
    for grade in pages:
        result = result_of(grade, store)
        if result and not result.error:
            path = store.feedback_page(grade.student)
            html = feedback.public_page(grade.team or grade.student, result)
            write_if_changed(path, html.encode())
            pages[grade] = path
    return pages
