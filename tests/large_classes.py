"""Classes of any size: distinct submissions, a third of them with a known mistake."""

import random
from pathlib import Path

from autograder.authoring.cases import as_handed_in, patched, read_cases
from autograder.course import Assignment
from autograder.harness.checking.hints import read_hints
from autograder.harness.checking.showing import fingerprint

Sources = dict[str, str]


def make_class(assignment: Assignment, size: int) -> dict[str, Sources]:
    """Without the mistakes that never end, on which a peer would hang."""
    hints = read_hints(assignment.folder)
    endless = {hint.id for hint in hints if fingerprint("overrun") in hint.answers.values()}
    mistakes = [m for m in read_cases(assignment).mistakes if m.id not in endless]
    rng, students = random.Random(0), {}
    for number in range(size):
        is_wrong = number % 3 == 2
        mistake = rng.choice(mistakes)
        sources = patched(assignment, mistake) if is_wrong else patched(assignment)
        terms = " ".join(f"{rng.choice('+-*/')} {rng.randint(1, 999)}" for _ in range(12))
        sources[assignment.spec.files[0]] += (
            f"\n# %%\ndef scratch_{number}(x):\n    return x {terms}\n"
        )
        students[f"{number:04}-{'wrong' if is_wrong else 'right'}"] = sources
    return students


def write_class(assignment: Assignment, students: dict[str, Sources], folder: Path) -> Path:
    for student, sources in students.items():
        (folder / student).mkdir(parents=True)
        for name, data in as_handed_in(sources, assignment.spec).items():
            (folder / student / name).write_bytes(data)
    return folder
