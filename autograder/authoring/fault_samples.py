"""Chooses the wrong programs for the tests `once` and `twice` of `verify --mutants`.

They test that one mistake costs points in one item, and that two mistakes cost points in two.
"""

import random
from itertools import combinations

from autograder.authoring.cases import Cases, Mistake, patched
from autograder.authoring.jobs import Sources
from autograder.authoring.mutants import Mutant, mutants_with_typos
from autograder.authoring.pairs import Pair
from autograder.course import Assignment
from autograder.harness.spec import UsageError, is_code
from autograder.judge.program import Key, Program

MUTANTS_PER_SOLUTION = 40  # each is graded in full, so a sample is taken
MAX_PAIRS = 100


def sampled_mutants(assignment: Assignment, cases: Cases) -> dict[str, Mutant]:
    """Return mutants of the reference and of each variant with its own files, by a label.

    Changes outside the items' own functions are preferred, since only they can fail several items.
    """
    solutions = {"the reference": assignment.reference()}
    for variant in cases.variants:
        if variant.folder:
            solutions[variant.id] = patched(assignment, variant)
    chosen = {}
    for name, sources in solutions.items():
        found = list(mutants_with_typos(sources))
        random.Random(name).shuffle(found)
        item_lines = _lines_of_items(assignment, sources)
        inside = [mutant for mutant in found if (mutant.file, mutant.line) in item_lines]
        outside = [mutant for mutant in found if (mutant.file, mutant.line) not in item_lines]
        room_for_inside = min(len(inside), MUTANTS_PER_SOLUTION // 4)
        sample = outside[: MUTANTS_PER_SOLUTION - room_for_inside]
        sample += inside[: MUTANTS_PER_SOLUTION - len(sample)]
        for mutant in sample:
            chosen[f"In {name}, line {mutant.line} of {mutant.id}"] = mutant
    return chosen


def pairs_across_items(assignment: Assignment, mistakes: list[Mistake]) -> list[Pair]:
    """Return a sample of the pairs of mistakes in different items whose edits can both be made.

    If one script does both items, no retry can separate the mistakes. Every such pair is taken.
    """
    scripts = {item.id: item.file for item in assignment.spec.automatic if not item.defines}
    candidates = [(a, b) for a, b in combinations(mistakes, 2) if a.item != b.item]
    random.Random(0).shuffle(candidates)
    pairs: list[Pair] = []
    for first, second in candidates:
        if first.folder or second.folder:
            continue
        is_one_script = first.item in scripts and scripts[first.item] == scripts.get(second.item)
        if len(pairs) >= MAX_PAIRS and not is_one_script:
            continue
        try:
            pairs.append(Pair(first, second, patched(assignment, first, second)))
        except UsageError:  # both edit the same text
            continue
    return pairs


def _lines_of_items(assignment: Assignment, sources: Sources) -> set[tuple[str, int]]:
    """Return the lines of what the items define, and all lines of a script that is one item."""
    program = Program({name: text for name, text in sources.items() if is_code(name)})
    files = [item.file for item in assignment.spec.automatic]
    lines = set()
    for item in assignment.spec.automatic:
        nodes = []
        for name in item.defines:
            nodes += program.definitions.get(Key(item.file, name), [])
        if not item.defines and files.count(item.file) == 1:
            nodes = program.bodies[item.file]
        for node in nodes:
            for number in range(node.lineno, (node.end_lineno or 0) + 1):
                lines.add((item.file, number))
    return lines
