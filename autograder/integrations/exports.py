"""What the exports to different systems have in common."""

from collections import defaultdict
from collections.abc import Collection

from autograder.course.names import listed
from autograder.harness.spec import Spec
from autograder.policy.grades import Grade


def scaled(total: float, spec: Spec, maximum: float) -> float:
    """Convert a total for a system in which the assignment is worth `maximum` points."""
    return round(total * maximum / (spec.points or 1), 2)


def left_out(grades: list[Grade], placed: Collection[Grade], source: object) -> list[str]:
    """Return a line for each reason why grades were not written, with the students' names."""
    students: dict[str, list[str]] = defaultdict(list)
    for grade in grades:
        if grade in placed:
            continue
        if grade.excused:
            cause = "excused"
        elif grade.status == "graded":
            cause = f"not found in {source}"
        else:
            cause = grade.status
        students[cause].append(grade.student)
    return [f"Left as they were, {cause}: {listed(names)}." for cause, names in students.items()]
