"""Measures what a command costs, and prints the figures as Markdown tables."""

import csv
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from bench.students import Workload

AUTOGRADER = (sys.executable, "-m", "autograder")

# This program runs a command and prints its cost. It is a separate, small process, because a
# child's peak memory starts at that of its parent. It also waits for any processes that the
# command leaves running, so that their CPU time counts too.
STOPWATCH = """
import contextlib, ctypes, os, resource, subprocess, sys, time
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stderr)
wall = time.perf_counter() - start
with contextlib.suppress(ChildProcessError):
    while True:
        os.wait()
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)
sys.exit(status)
"""


class Cost(NamedTuple):
    cpu: float  # in seconds, of all processes together
    wall: float
    megabytes: float  # of the largest single process

    def per(self, count: int) -> "Cost":
        return Cost(self.cpu / count, self.wall / count, self.megabytes)


class Graded(NamedTuple):
    """How one tool graded a class."""

    cost: Cost  # for each submission
    has_full_marks: dict[str, bool]  # for each student that it graded


def measure(*command: object, cwd: Path | None = None, env: dict[str, str] | None = None) -> Cost:
    """Run a command. If it fails, the benchmark stops and shows what it printed."""
    words = [str(word) for word in command]
    line = [sys.executable, "-S", "-c", STOPWATCH, *words]
    done = subprocess.run(line, cwd=cwd, env=os.environ | (env or {}), capture_output=True)
    if done.returncode:
        sys.exit(f"`{' '.join(words)}` failed:\n{done.stderr.decode(errors='replace')[-3000:]}")
    return Cost(*map(float, done.stdout.split()))


def time_grading(workload: Workload, *options: object) -> Cost:
    """The cost of `autograder grade` for the whole class."""
    return measure(*AUTOGRADER, "grade", *workload.arguments, *options, cwd=workload.root)


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def print_header(*titles: str, text_columns: int = 1) -> None:
    """Begin a table. The columns after the first `text_columns` hold numbers."""
    print()
    print_row(*titles)
    print("|" + "---|" * text_columns + "--:|" * (len(titles) - text_columns))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
