"""The benchmark's classes are what their names say. Nothing here is timed."""

import pytest
from existing_courses import command
from support import rows

from autograder.sandbox import can_sandbox
from bench.students import is_right
from bench.write import WORKLOADS

SIZE = 6  # the sixth student is the first with unfinished work
SLOW = pytest.mark.full


@pytest.mark.skipif(not can_sandbox(), reason="the checks are recorded in the sandbox")
@pytest.mark.parametrize(
    "part",
    [
        "experiments",
        "numpy",
        pytest.param("notebook", marks=SLOW),
        pytest.param("pandas", marks=SLOW),
    ],
)
def test_work_is_distinct_and_only_right_work_gets_full_marks(tmp_path, part):
    workload = WORKLOADS[part](tmp_path, SIZE)
    assert len(set(workload.students.values())) == SIZE
    status, printed = command(workload.root, "grade", *workload.arguments)
    assert status == 0, printed
    grades = rows(workload.root / "out" / workload.id / "grades.csv")
    full = [student for student, row in grades.items() if row["total"] == row["max"]]
    assert full == list(filter(is_right, workload.students)) and len(full) == 2
