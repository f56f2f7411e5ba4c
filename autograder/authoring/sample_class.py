"""A class made from the known mistakes and right variants, for the demo."""

import random
import re
import textwrap
from itertools import groupby
from pathlib import Path

from autograder.authoring.cases import as_handed_in, patched, read_cases
from autograder.authoring.markers import marker_word
from autograder.authoring.sync import stubs
from autograder.course import Assignment
from autograder.harness.notebook import is_notebook
from autograder.harness.spec import is_code


def write_sample_class(assignment: Assignment, folder: Path) -> str:
    """Write the submissions. Return the name of the student who makes the `showcase` mistakes."""
    cases = read_cases(assignment)
    showcase = [mistake for mistake in cases.mistakes if mistake.id in cases.showcase]
    first = "a-bit-of-everything"
    work = {first: patched(assignment, *showcase), "not-started": stubs(assignment)}
    work |= {f"right-{case.id}": patched(assignment, case) for case in cases.variants}
    for item in assignment.spec.automatic:
        own = [mistake for mistake in cases.mistakes if mistake.item == item.id]
        work |= {f"wrong-{case.id}": patched(assignment, case) for case in own[:2]}
    written = {item.file for item in assignment.spec.items if item.manual}
    for student, sources in work.items():
        for name in written:
            if not is_notebook(name):
                rng = random.Random(student)
                sources[name] = _partly_answered(name, sources[name], assignment.stub(name), rng)
        for name, data in as_handed_in(sources, assignment.spec).items():
            (folder / student / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / student / name).write_bytes(data)
    return first


def _partly_answered(name: str, source: str, stub: str, rng: random.Random) -> str:
    """Leave out some sentences of the model answer, so that there is something to mark."""
    given = set(stub.split("\n"))
    prefix = "# " if is_code(name) else ""

    def is_answer(line: str) -> bool:
        return line.startswith(prefix) and line not in given and not marker_word(line)

    lines: list[str] = []
    for is_part_of_answer, run in groupby(source.split("\n"), is_answer):
        if not is_part_of_answer:
            lines += run
            continue
        sentences = re.split(r"(?<=\.) ", " ".join(line.removeprefix(prefix) for line in run))
        kept = " ".join(sentence for sentence in sentences if rng.random() < 0.6)
        is_marking_note = sentences[0].startswith("Marking")
        if not is_marking_note:
            lines += [prefix + line for line in textwrap.wrap(kept, 96)]
    return "\n".join(lines)
