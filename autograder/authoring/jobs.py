"""Runs the grading jobs of `sync`, `verify` and `release`."""

from collections.abc import Iterable
from typing import Any

from autograder.harness.checking.results import ItemResult
from autograder.harness.spec import UsageError
from autograder.judge.pool import Fault, Job, Pool

Results = dict[str, ItemResult]  # by item
Sources = dict[str, str]  # the text of each file, by its name
ROUNDING_ERROR = 1e-9


def run_jobs(pool: Pool, jobs: Iterable[Job]) -> dict[Any, Any]:
    """Return the answer of each job by its tag, in the order of the jobs."""
    by_tag = {job.tag: job for job in jobs}
    answers = {}
    for tag, answer in pool.run(by_tag.values()):
        if isinstance(answer, Fault):
            raise UsageError(
                f"Grading {tag} failed: {answer.reason}\n"
                "Correct this error, and run the command again."
            )
        answers[tag] = answer
    return {tag: answers[tag] for tag in by_tag}


def run_job(pool: Pool, job: Job) -> Any:
    """Return the answer of one job. Its tag names it in the message of an error."""
    return run_jobs(pool, [job])[job.tag]
