"""Spreads jobs over judges in other processes, and repeats a job whose process has died."""

import gc
import itertools
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from concurrent.futures.process import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing.util import Finalize
from typing import Any, Self

from autograder.harness.spec import UsageError
from autograder.judge.judge import Judge, Settings

ATTEMPTS = 3
NEW_OBJECTS_PER_COLLECTION = 50_000
JOBS_PER_FULL_COLLECTION = 10
_judges: dict[int, Judge] = {}  # by thread
_job_numbers = itertools.count(1)


@dataclass(eq=False)
class Job:
    tag: Any  # stays here, and comes back with the answer
    settings: Settings
    function: Callable[..., Any]  # it is called with a Judge, followed by `args`
    args: tuple[Any, ...]


@dataclass
class Fault:
    """The answer to a job that failed every time."""

    reason: str


def cores() -> int:
    """How many processors this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pool:
    """Runs jobs in worker processes on this machine."""

    def __init__(self, size: int | None = None) -> None:
        self.size = size or cores()
        self.executor: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if error:
            for process in multiprocessing.active_children():
                process.kill()
        self._discard()

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[Any, Any]]:
        """Each job's tag and answer, as they come. Only a few jobs are held at a time."""
        waiting, retries = iter(jobs), deque[Job]()
        running: dict[Future[Any], Job] = {}
        failures = Counter[Job]()
        while True:
            # A retry runs alone, so that a job that kills its judge takes no other with it again.
            if retries and not running:
                job = retries.popleft()
                running[self._submit(job)] = job
            while not retries and len(running) < 2 * self.size and not failures:
                if (fresh := next(waiting, None)) is None:
                    break
                running[self._submit(fresh)] = fresh
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                try:
                    answer = future.result()
                except UsageError:
                    raise
                except Exception as error:
                    failures[job] += 1
                    if failures[job] < ATTEMPTS:
                        retries.append(job)
                        continue
                    answer = Fault("".join(traceback.format_exception_only(error)).strip())
                del failures[job]
                yield job.tag, answer

    def _submit(self, job: Job) -> Future[Any]:
        if self.executor is None:
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            self.executor = ProcessPoolExecutor(self.size, context, _follow_parent)
        try:
            return self.executor.submit(run_job, job.settings, job.function, job.args)
        except BrokenExecutor:
            self._discard()
            return self._submit(job)

    def _discard(self) -> None:
        if self.executor:
            self.executor.shutdown(cancel_futures=True)
        self.executor = None


def run_job(settings: Settings, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """Run one job in a worker, which keeps its judge from one job to the next."""
    thread = threading.get_ident()
    judge = _judges.get(thread)
    is_first_job = judge is None or replace(judge.settings, seed=settings.seed) != settings
    if is_first_job:
        if judge:
            gc.unfreeze()  # that judge is about to become garbage
        close_judges()
        _judges[thread] = new_judge(settings)
    try:
        _judges[thread].use_seed(settings.seed)
        return function(_judges[thread], *args)
    except OSError:  # its sandboxes may be beyond repair
        close_judges()
        raise
    finally:
        _collect_garbage(is_first_job)


def _collect_garbage(is_first_job: bool) -> None:
    """Free what a job has left behind, so that the collector seldom runs during the next one."""
    if is_first_job:
        gc.collect()
        # The libraries and the checks stay. Looking through them would cost more than a job.
        gc.freeze()
        gc.set_threshold(NEW_OBJECTS_PER_COLLECTION)
        return
    if next(_job_numbers) % JOBS_PER_FULL_COLLECTION == 0:
        gc.collect()
    else:
        gc.collect(generation=1)  # only the objects that are new


def new_judge(settings: Settings) -> Judge:
    assignment = settings.assignment()
    if assignment.home is None:
        return Judge(settings, assignment)
    from autograder.judge.existing.judge import TestJudge

    return TestJudge(settings, assignment)


def close_judges(every_thread: bool = False) -> None:
    """Close the judge of this thread, or of every thread."""
    threads = list(_judges) if every_thread else [threading.get_ident()]
    for thread in threads:
        if judge := _judges.pop(thread, None):
            judge.close()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.freeze()  # or the collector would touch, and so copy, all of the parent's memory
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Finalize(None, close_judges, exitpriority=0)
    threading.Thread(target=watch, daemon=True).start()
