"""Disguised copies planted among solutions that were written independently of each other."""

import ast
import random

import pytest
from support import ROOT

from autograder.authoring.cases import patched, read_cases
from autograder.course import Course
from autograder.reports.similarity import REFERENCE, Similarity

HW2 = Course(ROOT).assignment("hw2-ngrams")
HONEST = {case.id: patched(HW2, case) for case in read_cases(HW2).variants if case.folder}
# One model wrote these two from the same instructions, and their ngram.py differ in twelve lines.
TWINS = frozenset(("independent-1", "independent-4"))
STUBS = {name: HW2.stub(name) for name in HW2.spec.files}


def functions(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def reformat(tree, rng):
    """Unparsing alone drops the comments and changes the layout and the quotes."""


def rename(tree, rng):
    for function in functions(tree):
        names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
        new = {n.id: f"v{rng.randrange(10**6)}" for n in names if isinstance(n.ctx, ast.Store)}
        for name in names:
            name.id = new.get(name.id, name.id)


def reorder(tree, rng):
    for owner in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        rng.shuffle(owner.body)


def pad(tree, rng):
    for function in functions(tree):
        for _ in range(2):
            filler = ast.parse(f"unused = {rng.randrange(99)}").body[0]
            function.body.insert(rng.randint(1, len(function.body)), filler)


def everything(tree, rng):
    for change in (rename, reorder, pad):
        change(tree, rng)


def disguised(sources, change):
    trees = {name: ast.parse(source) for name, source in sources.items()}
    for tree in trees.values():
        change(tree, random.Random(0))
    return {name: ast.unparse(tree) for name, tree in trees.items()}


def flagged(students):
    similarity = Similarity(STUBS, HW2.reference())
    for student, sources in students.items():
        similarity.add(student, sources)
    return {frozenset((pair.first, pair.second)) for pair in similarity.pairs()}


def test_honest_and_untouched_work_raises_no_alarm_but_for_the_twins():
    assert len(HONEST) >= 5
    assert flagged(HONEST | {"idle": STUBS, "idle too": disguised(STUBS, reformat)}) == {TWINS}


@pytest.mark.parametrize("change", [reformat, rename, reorder, pad, everything])
@pytest.mark.parametrize("source", [*HONEST, REFERENCE])
def test_a_disguised_copy_is_paired_with_its_source_alone(source, change):
    copy = disguised(HONEST.get(source) or HW2.reference(), change)
    pairs = flagged(HONEST | {"copy": copy})
    assert frozenset((source, "copy")) in pairs
    related = {source, "copy", *TWINS} if source in TWINS else {source, "copy"}
    assert all(pair <= related or pair == TWINS for pair in pairs)


def test_a_ring_of_identical_copies_is_not_taken_for_common_code():
    source, work = next(iter(HONEST.items()))
    ring = {f"copy {number}": disguised(work, rename) for number in range(30)}
    assert set().union(*flagged(HONEST | ring)) == {source, *ring, *TWINS}
