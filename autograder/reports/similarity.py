"""Finds submissions that share unusual code. It only lists them, and never changes a grade.

Code is cut into overlapping runs of tokens, without its names, comments and layout. Runs that the
stub has are ignored, and runs that many students have do not count as shared.
"""

import builtins
import keyword
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, combinations

from autograder.harness.spec import is_code

RUN_LENGTH = 7  # tokens
MIN_SHARED_RUNS = 60  # a few one-line formulas stay below this
MIN_SHARE = 0.5
# A run that more solutions have is common. The limit also keeps the work linear in the class size.
MAX_SOLUTIONS_WITH_RUN = 12
REFERENCE = "the reference solution"

# Closing quotes are optional, so that a string that is never closed causes no backtracking.
COMMENT_OR_STRING = re.compile(
    "|".join(
        [
            r"#[^\n]*",
            r'"""[^"]*(?:"(?!"")[^"]*)*"{0,3}',
            r"'''[^']*(?:'(?!'')[^']*)*'{0,3}",
            r'"(?:[^"\\\n]+|\\.)*+"?',
            r"'(?:[^'\\\n]+|\\.)*+'?",
        ]
    )
)
COMMENT_STARTS = ("#", '"""', "'''")  # docstrings count as comments
TOKEN = re.compile(r"\.?\w+|[^\w\s]")
KEPT_TOKENS = frozenset([*keyword.kwlist, *dir(builtins), *'+-*/%<>=![]{}&|^@~"'])


@dataclass
class Pair:
    """Two similar submissions, by their students' names. The second may be REFERENCE."""

    first: str
    second: str
    share: float  # of the smaller submission's own code


@dataclass
class _Solution:
    """The runs of one submission, and all the students who have exactly those runs."""

    runs: "array[int]"  # a set would take six times the memory
    students: list[str] = field(default_factory=list)


class Similarity:
    """Collects the submissions of a class, and then lists the similar pairs."""

    def __init__(self, stubs: dict[str, str], reference: dict[str, str]) -> None:
        self.stubs = stubs
        self.given_lines: set[str] = set()
        self.given_runs: set[int] = set()
        for name in filter(is_code, stubs):
            lines = _code_lines(stubs[name])
            self.given_lines.update(lines)
            self.given_runs.update(_runs("\n".join(lines)))
        self.reference = self._own_runs(reference)
        self.solutions: dict[int, _Solution] = {}  # by a hash of their runs

    def add(self, student: str, sources: dict[str, str]) -> None:
        runs = self._own_runs(sources)
        if len(runs) < MIN_SHARED_RUNS:
            return
        key = hash(runs)
        if key not in self.solutions:
            self.solutions[key] = _Solution(array("q", runs))
        self.solutions[key].students.append(student)

    def pairs(self) -> list[Pair]:
        """Return the similar pairs, the most alike first."""
        found = [*self._identical_pairs(), *self._overlapping_pairs(), *self._reference_pairs()]
        similar = [pair for pair in found if pair.share >= MIN_SHARE]
        return sorted(similar, key=lambda pair: (-pair.share, pair.first, pair.second))

    def shared_lines(self, sources: dict[str, str], other: dict[str, str]) -> dict[str, set[int]]:
        """Return, for each file in `sources`, the numbers of the lines that `other` has too."""
        other_runs = self._own_runs(other)
        shared = defaultdict(set)
        for name in filter(is_code, sources):
            lines = self._own_lines(sources[name])
            line_of_token = [number for number, line in lines.items() for _ in _tokens(line)]
            for start, run in enumerate(_runs("\n".join(lines.values()))):
                if run in other_runs:
                    # The ends of a run may reach into lines that are otherwise different.
                    shared[name].update(line_of_token[start + 2 : start + RUN_LENGTH - 2])
        return shared

    def _identical_pairs(self) -> Iterator[Pair]:
        """Pair each copy with the first one only, so that many copies give a short list."""
        for solution in self.solutions.values():
            first, *others = solution.students
            for other in others:
                yield Pair(first, other, 1.0)

    def _overlapping_pairs(self) -> Iterator[Pair]:
        """Yield the pairs of different solutions that share many rare runs."""
        solutions = list(self.solutions.values())
        counts = Counter(chain.from_iterable(solution.runs for solution in solutions))
        limit = min(MAX_SOLUTIONS_WITH_RUN, max(3, len(solutions) // 4))
        common = {run for run, count in counts.items() if count > limit}
        rare = {run for run, count in counts.items() if 1 < count <= limit}
        sizes = [len(each.runs) - len(common.intersection(each.runs)) for each in solutions]
        for (first, second), count in _count_shared(solutions, rare).items():
            if count >= MIN_SHARED_RUNS:
                share = count / min(sizes[first], sizes[second])
                yield Pair(solutions[first].students[0], solutions[second].students[0], share)

    def _reference_pairs(self) -> Iterator[Pair]:
        """Compare everyone with the reference. If it has leaked it is common, so all runs count."""
        for solution in self.solutions.values():
            count = len(self.reference.intersection(solution.runs))
            if count >= MIN_SHARED_RUNS:
                share = count / min(len(solution.runs), len(self.reference))
                for student in solution.students:
                    yield Pair(student, REFERENCE, share)

    def _own_runs(self, sources: dict[str, str]) -> frozenset[int]:
        """Return the runs in the code that a student has added to the stubs."""
        codes = ["\n".join(self._own_lines(sources[n]).values()) for n in filter(is_code, sources)]
        return frozenset(chain.from_iterable(map(_runs, codes))) - self.given_runs

    def _own_lines(self, source: str) -> dict[int, str]:
        """Return the lines that are neither in a stub nor imports, by their numbers."""
        return {
            number: line
            for number, line in enumerate(_code_lines(source), 1)
            if line not in self.given_lines and not line.startswith(("import ", "from "))
        }


def comments(source: str) -> Iterator[tuple[int, str]]:
    """Yield each comment and docstring, with the number of its first line."""
    number, position = 1, 0
    for match in COMMENT_OR_STRING.finditer(source):
        if match[0].startswith(COMMENT_STARTS):
            number += source.count("\n", position, match.start())
            position = match.start()
            yield number, match[0]


def _count_shared(solutions: list[_Solution], runs: set[int]) -> Counter[tuple[int, int]]:
    """Count how many of `runs` each two solutions share. The keys are their indices."""
    solutions_with: dict[int, list[int]] = defaultdict(list)
    for index, solution in enumerate(solutions):
        for run in runs.intersection(solution.runs):
            solutions_with[run].append(index)
    # Many runs belong to the same group of solutions, so each group is handled only once.
    groups = Counter(tuple(indices) for indices in solutions_with.values())
    shared: Counter[tuple[int, int]] = Counter()
    for group, run_count in groups.items():
        for pair in combinations(group, 2):
            shared[pair] += run_count
    return shared


def _code_lines(source: str) -> list[str]:
    """Return the lines without comments and indentation, and with each string as one quote mark."""

    def replacement(match: re.Match[str]) -> str:
        text = match[0]
        if text.startswith(COMMENT_STARTS):
            return "\n" * text.count("\n")  # so that the lines after it keep their numbers
        return '"'

    return [line.strip() for line in COMMENT_OR_STRING.sub(replacement, source).split("\n")]


def _runs(code: str) -> Iterator[int]:
    """Return a hash of each RUN_LENGTH tokens that follow one another."""
    tokens = _tokens(code)
    shifted = [tokens[start:] for start in range(RUN_LENGTH)]
    return map(hash, zip(*shifted, strict=False))


def _tokens(code: str) -> list[str]:
    return list(filter(None, map(_normalised, TOKEN.findall(code))))


@lru_cache(maxsize=10_000)
def _normalised(token: str) -> str:
    """Return a token as it is compared. All variables are alike, and layout becomes ""."""
    is_attribute_or_number = token.startswith(".") or token[0].isdigit()
    if is_attribute_or_number or token in KEPT_TOKENS:
        return token
    return "name" if token.isidentifier() else ""
