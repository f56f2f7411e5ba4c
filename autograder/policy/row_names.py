"""The names of the gradebook's rows."""

from collections import Counter

from autograder.course.names import id_key, name_key
from autograder.policy.grades import Grade


def make_names_unique(grades: list[Grade]) -> None:
    """Rename rows that have the same name. Letter case does not count: these become file names."""
    counts = Counter(id_key(grade.student) for grade in grades)
    # A row that has the name of its own submission keeps that name, so those go first.
    first = [grade for grade in grades if _has_name_of_own_work(grade)]
    others = [grade for grade in grades if not _has_name_of_own_work(grade)]
    taken: set[str] = set()
    for grade in first + others:
        name = grade.student
        if counts[id_key(name)] > 1 and not _has_name_of_own_work(grade):
            name += f" ({_distinction(grade)})"
        unique, number = name, 1
        while id_key(unique) in taken:
            number += 1
            unique = f"{name} ({number})"
        grade.student = unique
        taken.add(id_key(unique))


def _has_name_of_own_work(grade: Grade) -> bool:
    return grade.own is not None and grade.own.student == grade.student


def _distinction(grade: Grade) -> str:
    """Return something that tells this row from others with the same name."""
    if grade.work and name_key(grade.work.student) != name_key(grade.student):
        return grade.work.student
    if grade.person and grade.person.ids:
        return grade.person.ids[0]
    return grade.participants[0].number if grade.participants else "roster"
