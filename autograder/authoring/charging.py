"""Work with which `verify --mutants` tests that one slip costs once, and that two cost twice."""

import random
from collections.abc import Iterator
from itertools import combinations

from autograder.authoring.cases import Cases, Mistake, patched
from autograder.authoring.mutants import Mutant, slips
from autograder.course import Assignment
from autograder.harness.checking.results import ItemResult
from autograder.harness.spec import UsageError, is_code
from autograder.judge.program import Key, Program

SLIPS_PER_SOLUTION = 40  # each is graded in full, so a sample is taken
MAX_PAIRS = 100
MAX_REVIEWED_PAIRS = 0.1
Results = dict[str, ItemResult]


def sampled_slips(assignment: Assignment, cases: Cases) -> dict[str, Mutant]:
    """Mutants of the reference and of each variant that has files of its own, by a label.

    Those outside the items' own functions come first, since only they can reach several items.
    """
    solutions = {"the reference": assignment.reference()}
    solutions |= {v.id: patched(assignment, v) for v in cases.variants if v.folder}
    size = SLIPS_PER_SOLUTION
    chosen: dict[str, Mutant] = {}
    for name, sources in solutions.items():
        found = list(slips(sources))
        random.Random(name).shuffle(found)
        own_lines = _lines_of_items(assignment, sources)
        inside = [m for m in found if (m.id.partition(":")[0], m.line) in own_lines]
        outside = [m for m in found if (m.id.partition(":")[0], m.line) not in own_lines]
        sample = outside[: max(size * 3 // 4, size - len(inside))]
        sample += inside[: size - len(sample)]
        chosen |= {f"In {name}, line {m.line} of {m.id}": m for m in sample}
    return chosen


def docked(results: Results) -> list[str]:
    """The items that lose points without a person being asked."""
    return [id for id, result in results.items() if not result.passed and not result.review]


def pairs_across_items(
    assignment: Assignment, mistakes: list[Mistake]
) -> Iterator[tuple[Mistake, Mistake, dict[str, str]]]:
    """A sample of the pairs of mistakes in different items whose edits can be made together.

    Where one script does both items, no retry can part the mistakes, so every pair is taken.
    """
    scripts = {item.id: item.file for item in assignment.spec.automatic if not item.defines}
    pairs = [(a, b) for a, b in combinations(mistakes, 2) if a.item != b.item]
    random.Random(0).shuffle(pairs)
    count = 0
    for first, second in pairs:
        is_one_script = first.item in scripts and scripts[first.item] == scripts.get(second.item)
        if first.folder or second.folder or (count >= MAX_PAIRS and not is_one_script):
            continue
        try:
            sources = patched(assignment, first, second)
        except UsageError:  # both edit the same text
            continue
        yield first, second, sources
        count += 1


def _lines_of_items(assignment: Assignment, sources: dict[str, str]) -> set[tuple[str, int]]:
    """The lines of what the items define, and all the lines of a script that is one item."""
    program = Program({name: text for name, text in sources.items() if is_code(name)})
    items, lines = assignment.spec.automatic, set[tuple[str, int]]()
    for item in items:
        nodes = [
            n for name in item.defines for n in program.definitions.get(Key(item.file, name), [])
        ]
        if not item.defines and sum(other.file == item.file for other in items) == 1:
            nodes = program.bodies[item.file]
        for node in nodes:
            lines |= {(item.file, n) for n in range(node.lineno, (node.end_lineno or 0) + 1)}
    return lines
