"""A class made from the known mistakes and right variants, for the demo."""

from pathlib import Path

from autograder.authoring.cases import as_handed_in, patched, read_cases
from autograder.authoring.sync import stubs
from autograder.course import Assignment


def write_sample_class(assignment: Assignment, folder: Path) -> str:
    """Returns the student to look at first: the one who makes all the `showcase` mistakes."""
    cases = read_cases(assignment)
    showcase = [mistake for mistake in cases.mistakes if mistake.id in cases.showcase]
    first = "a-bit-of-everything"
    work = {first: patched(assignment, *showcase), "not-started": stubs(assignment)}
    work |= {f"right-{case.id}": patched(assignment, case) for case in cases.variants}
    for item in assignment.spec.automatic:
        own = [mistake for mistake in cases.mistakes if mistake.item == item.id]
        work |= {f"wrong-{case.id}": patched(assignment, case) for case in own[:2]}
    for student, sources in work.items():
        for name, data in as_handed_in(sources, assignment.spec).items():
            (folder / student / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / student / name).write_bytes(data)
    return first
