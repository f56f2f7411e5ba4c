"""What must hold for every assignment of the course."""

import zipfile

import pytest
from support import ROOT, grade, run, write_class

from autograder.authoring.cases import read_cases
from autograder.authoring.stubs import regions
from autograder.course import Course

COURSE = Course(ROOT)


def telling(lines):
    """Lines such as `return total` or an import give nothing away."""
    stripped = (line.strip() for line in lines)
    common = ("import ", "from ", "@pytest", "pytestmark")
    return {line for line in stripped if len(line) > 30 and not line.startswith(common)}


@pytest.mark.parametrize("id", COURSE.ids())
def test_a_release_holds_no_line_of_a_solution_or_hidden_check(id, tmp_path):
    assignment = COURSE.assignment(id)
    assert run(COURSE, "release", id, "--sample", "--out", tmp_path) == 0
    secret = set()
    for name, source in assignment.reference().items():
        for region in regions(source, name, assignment.spec):
            secret |= telling(source.split("\n")[region.begin : region.end - 1])
    for path in (assignment.solution / "checks").glob("*.py"):
        secret |= telling(path.read_text("utf-8").split("\n"))
    for mistake in read_cases(assignment).mistakes:
        secret |= telling(new for _, new in mistake.edits)
    assert len(secret) > 20
    with zipfile.ZipFile(tmp_path / f"{id}.zip") as archive:
        names = [name for name in archive.namelist() if not name.endswith((".txt", ".csv"))]
        released = "\n".join(archive.read(name).decode(errors="replace") for name in names)
    assert [line for line in secret if line in released] == []
    assert COURSE.seed() not in released


SLOWED = """
def slowed(function, running=[]):
    def slow(*args, **kwargs):
        import time
        start = time.process_time()
        running.append(function)
        try:
            return function(*args, **kwargs)
        finally:
            running.pop()
            until = start + 50 * (time.process_time() - start)
            while not running and time.process_time() < until:
                pass
    return slow
"""


def test_right_work_that_is_fifty_times_slower_gets_full_marks(tmp_path):
    hw2 = COURSE.assignment("hw2-ngrams")
    sources = hw2.reference()
    names = [name for item in hw2.spec.items for name in item.defines]
    sources["ngram.py"] += SLOWED + "".join(f"{name} = slowed({name})\n" for name in names)
    source = write_class(tmp_path / "in", {"slow": sources})
    assert grade(COURSE, source, tmp_path / "out", id=hw2.id)["slow"]["auto"] == "197"
