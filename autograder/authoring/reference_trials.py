"""Grades the reference under several seeds, to find checks that are unreliable or slow."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from autograder.authoring.cases import as_submission
from autograder.authoring.jobs import Results, run_jobs
from autograder.course import Assignment
from autograder.harness.checking.state import StudentAnswer
from autograder.harness.spec import Item
from autograder.judge.judge import Judge, Settings
from autograder.judge.pool import Job, Pool

SEEDS = 3
TIME_MARGIN = 100  # a check's limit must be this many times what the reference needs


class Trial(NamedTuple):
    """How the reference does under one seed."""

    results: Results
    needs_retries: bool  # it passes, but not at the first try
    seconds: dict[str, float]  # of the slowest check, by item
    answers: list[StudentAnswer]  # the assertions that student code can answer itself


def reference_trials(assignment: Assignment, settings: Settings, pool: Pool) -> list[Trial]:
    """Try the reference under the course's seed, and then under others."""
    files = as_submission(assignment.reference())
    seeds = [settings.seed + "+" * number for number in range(SEEDS)]
    jobs = [
        Job(f"the reference under seed {number}", replace(settings, seed=seed), _try, (files,))
        for number, seed in enumerate(seeds, 1)
    ]
    return list(run_jobs(pool, jobs).values())


def trial_faults(trials: list[Trial], items: list[Item]) -> Iterator[str]:
    """Yield what is wrong with the checks, apart from the points that the reference loses."""
    if any(trial.needs_retries for trial in trials):
        yield (
            "The reference passes only when it is retried, so one check changes something "
            "that a later check needs. Make the checks independent of each other."
        )
    for item in items:
        if {outcome.hidden for outcome in trials[0].results[item.id].outcomes} != {True, False}:
            yield f"{item.id} needs both public and hidden checks."
        seconds = min(trial.seconds.get(item.id, 0) for trial in trials)
        if seconds * TIME_MARGIN > (item.cpu_seconds or 0):
            yield (
                f"A check of {item.id} takes {seconds:.3f} s. "
                f"Make it faster, or allow {TIME_MARGIN} times that in `cpu_seconds`."
            )


def _try(judge: Judge, files: dict[str, bytes]) -> Trial:
    judge.runner.slowest.clear()
    results, _ = judge.grade(files)
    seconds = dict(judge.runner.slowest)
    answers = {answer for seen in judge.runner.observed.values() for answer in seen.answers}
    has_passed = all(result.passed for result in results.values())
    needs_retries = has_passed and judge.loses(files, tuple(results))
    return Trial(results, needs_retries, seconds, sorted(answers))
