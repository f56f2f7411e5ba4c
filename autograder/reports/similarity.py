"""Finds submissions that share unusual code. It points; it never decides or changes a grade.

Code becomes overlapping runs of tokens, with names, comments and layout removed. Runs that the
stub has do not count at all, and runs that many students have do not count as shared.
"""

import builtins
import keyword
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations

from autograder.harness.spec import is_code

RUN = 7
MIN_SHARED = 60  # runs; a few one-line formulas stay below this
MIN_SHARE = 0.5
MAX_HOLDERS = 12  # of a run that still counts; it also keeps the work linear in the class
REFERENCE = "the reference solution"
NOISE = re.compile(
    r"""(\#[^\n]*|\"{3}[^"]*(?:"(?!"")[^"]*)*\"{0,3}|'{3}[^']*(?:'(?!'')[^']*)*'{0,3})"""
    r"""|"(?:[^"\\\n]+|\\.)*+"?|'(?:[^'\\\n]+|\\.)*+'?"""  # closing is optional: no backtracking
)
TOKEN = re.compile(r"\.?\w+|[^\w\s]")
KEPT = frozenset(list(keyword.kwlist) + dir(builtins) + list('+-*/%<>=![]{}&|^@~"'))


@dataclass
class Pair:
    first: str
    second: str
    share: float  # of the smaller submission's own code


def code_lines(source: str) -> list[str]:
    """Line for line, without comments and docstrings and with every string made alike."""
    return NOISE.sub(lambda m: "\n" * m[0].count("\n") if m[1] else '"', source).split("\n")


class Similarity:
    def __init__(self, stubs: dict[str, str], reference: dict[str, str]) -> None:
        self.stubs = stubs
        lines = (line for n, source in stubs.items() if is_code(n) for line in code_lines(source))
        self.given_lines = set(map(str.strip, lines))
        self.words = _Words({word: word for word in KEPT})
        self.given_runs: set[int] = set()
        self.given_runs = self._runs_of(stubs, whole=True)
        self.copies: dict[bytes, list[str]] = defaultdict(
            list
        )  # packed: a set takes six times more
        self.reference = self._runs_of(reference)

    def add(self, student: str, sources: dict[str, str]) -> None:
        runs = self._runs_of(sources)
        if len(runs) >= MIN_SHARED:
            self.copies[array("q", sorted(runs)).tobytes()].append(student)

    def pairs(self) -> list[Pair]:
        """The most alike first. Of identical submissions, each is paired with the first."""
        works = [memoryview(packed).cast("q") for packed in self.copies]
        counts = Counter(chain.from_iterable(works))
        limit = min(MAX_HOLDERS, max(3, len(works) // 4))
        holders: dict[int, list[int]] = defaultdict(list)
        rare = {run for run, count in counts.items() if 1 < count <= limit}
        for index, runs in enumerate(works):
            for run in rare.intersection(runs):
                holders[run].append(index)
        shared = Counter[tuple[int, int]]()
        for indices, times in Counter(map(tuple, holders.values())).items():
            for two in combinations(indices, 2):
                shared[two] += times
        common = {run for run, count in counts.items() if count > limit}
        sizes = [len(runs) - len(common.intersection(runs)) for runs in works]
        names = list(self.copies.values())
        found = [Pair(first, other, 1) for first, *others in names for other in others]
        for (a, b), count in shared.items():
            if count >= MIN_SHARED:
                found.append(Pair(names[a][0], names[b][0], count / min(sizes[a], sizes[b])))
        for runs, students in zip(works, names, strict=True):
            # A leaked solution is common by its nature, so nothing is discounted here.
            if (count := len(self.reference.intersection(runs))) >= MIN_SHARED:
                share = count / min(len(runs), len(self.reference))
                found += [Pair(student, REFERENCE, share) for student in students]
        found = [pair for pair in found if pair.share >= MIN_SHARE]
        return sorted(found, key=lambda pair: (-pair.share, pair.first, pair.second))

    def shared_lines(self, sources: dict[str, str], other: dict[str, str]) -> dict[str, set[int]]:
        theirs, marked = self._runs_of(other), defaultdict(set)
        for name in filter(is_code, sources):
            numbered = list(self._own_lines(sources[name]))
            lines = [number for number, line in numbered for _ in self._tokens(line)]
            for start, run in enumerate(_runs(self._tokens("\n".join(t for _, t in numbered)))):
                if run in theirs:
                    marked[name].update(lines[start + 2 : start + RUN - 2])
        return marked

    def _runs_of(self, sources: dict[str, str], whole: bool = False) -> set[int]:
        runs: set[int] = set()
        for name in filter(is_code, sources):
            own = [line for _, line in self._own_lines(sources[name])]
            runs.update(_runs(self._tokens("\n".join(code_lines(sources[name]) if whole else own))))
        return runs - self.given_runs

    def _own_lines(self, source: str) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(map(str.strip, code_lines(source)), 1):
            if line not in self.given_lines and not line.startswith(("import ", "from ")):
                yield number, line

    def _tokens(self, code: str) -> list[str]:
        return list(filter(None, map(self.words.__getitem__, TOKEN.findall(code))))


class _Words(dict[str, str]):
    """Attributes and numbers stay, names become alike, and the punctuation of layout goes."""

    def __missing__(self, token: str) -> str:
        is_kept = token[0] == "." or token[0].isdigit()
        self[token] = token if is_kept else "name" if token.isidentifier() else ""
        return self[token]


def _runs(tokens: list[str]) -> Iterable[int]:
    return map(hash, zip(*(tokens[start:] for start in range(RUN)), strict=False))
