"""Makes a class of any size from a few right solutions and a list of mistakes for each."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.editing import Edits, edited, scratch_function, unwritten

# How many mistakes each student makes. The list repeats, so the first 10 or 30 students have the
# same mix as a class of 300. Where there are experiments, every fifth student leaves one in.
MISTAKES_IN_TEN_STUDENTS = [2, 0, 1, 4, 0, 2, 1, 3, 4, 3]
UNFINISHED_IN_TEN = 5  # the index in that list of the student whose work is unfinished
MOST_DRAWS = 200  # how often a mistake is picked at random, before giving up


@dataclass
class Solution:
    """Right work, and the mistakes that can be put into it."""

    source: str
    mistakes: list[Edits]
    # Says whether a version with mistakes can be used: it must fail a check, and never loop.
    is_usable: Callable[[str], bool] = lambda source: True


@dataclass
class Workload:
    """A course with its class, ready to be graded."""

    root: Path
    id: str
    arguments: list[str]  # of `autograder grade`, typed in `root`
    students: dict[str, str]  # the source of each one's work


def is_right(student: str) -> bool:
    return student.endswith("-right")


def make_students(
    solutions: list[Solution], functions: list[str], size: int, experiment: str = ""
) -> dict[str, str]:
    """Each student's source, by a name that says what is wrong with it.

    `functions` are in the order of the handout. Unfinished work lacks the last of them.
    """
    students = {}
    for number in range(size):
        rng = random.Random(number)
        # Each round starts one solution later, so that each gets every number of mistakes.
        solution = solutions[(number + number // len(solutions)) % len(solutions)]
        count = MISTAKES_IN_TEN_STUDENTS[number % 10]
        source = _with_mistakes(solution, count, rng)
        kind = f"wrong{count}" if count else "right"
        if number % 10 == UNFINISHED_IN_TEN:
            finished = rng.randint(1, len(functions) - 1)
            source, kind = unwritten(source, functions[finished:]), "unfinished"
        source += "\n\n# %%\n" + scratch_function(rng)
        if experiment and number % 5 == 4:
            source += "\n\n# %%\n" + experiment
            kind = f"experiment-{kind}"
        students[f"s{number:04}-{kind}"] = source
    return students


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def _with_mistakes(solution: Solution, count: int, rng: random.Random) -> str:
    source, made = solution.source, 0
    for _ in range(MOST_DRAWS):
        if made == count:
            return source
        mistake = rng.choice(solution.mistakes)
        alone, together = edited(solution.source, mistake), edited(source, mistake)
        if not alone or not together or together == source:
            continue
        # One mistake can hide another, so each is also tried alone.
        if solution.is_usable(alone) and solution.is_usable(together):
            source, made = together, made + 1
    raise ValueError(f"Found no {count} mistakes that fit together. List more mistakes.")
