"""Follows students from one assignment to the next, and works out their total for the term."""

from collections import Counter
from dataclasses import dataclass, field

from autograder.course.names import id_key, name_key
from autograder.course.roster import Person
from autograder.course.rules import Rules
from autograder.policy.grades import Grade, Topic

Gradebooks = dict[str, list[Grade]]  # the grades of each assignment, by its id
StudentGrades = dict[str, Grade]  # one student's grades, by the assignment's id


def join_students(books: Gradebooks) -> list[StudentGrades]:
    """Return each student's grades by assignment. Rows are matched by id, or else by exact name."""
    shared_names = _shared_names(books)
    students: list[StudentGrades] = []
    by_key: dict[str, StudentGrades] = {}
    for id, grades in books.items():
        for grade in grades:
            keys = _id_keys(grade)
            student = next((by_key[key] for key in keys if key in by_key), None)
            name = _name_key(grade)
            if not grade.is_on_roster and not grade.is_anonymous and name not in shared_names:
                keys.append(name)
                if student is None and name in by_key and not _contradicts(grade, by_key[name]):
                    student = by_key[name]
            if student is None or id in student:  # a student has one row in each assignment
                student = {}
                students.append(student)
            student[id] = grade
            for key in keys:
                by_key.setdefault(key, student)
    return students


def unidentified(books: Gradebooks) -> set[Grade]:
    """Return the rows that cannot be matched with certainty to those of other assignments."""
    shared_names = _shared_names(books)

    def name_is_uncertain(grade: Grade) -> bool:
        return (
            grade.is_anonymous or Topic.PERSON in grade.doubts or _name_key(grade) in shared_names
        )

    rows = [grade for grades in books.values() for grade in grades]
    return {grade for grade in rows if not _id_keys(grade) and name_is_uncertain(grade)}


@dataclass
class Total:
    percent: float | None  # None while a score is unknown
    dropped: list[str] = field(default_factory=list)  # the ids of the assignments


def term_total(shares: dict[str, float | None], policy: dict[str, Rules], drop: int) -> Total:
    """Return the weighted mean of a student's shares of the points, without the `drop` lowest.

    The assignments from which the student is excused are not in `shares`.
    """
    rules = {id: policy.get(id, Rules()) for id in shares}
    weighted = {id: share for id, share in shares.items() if rules[id].weight}
    known = {id: share for id, share in weighted.items() if share is not None}
    if not known or len(known) < len(weighted):
        return Total(None)
    droppable = [id for id in known if rules[id].droppable]
    # Of two equal scores, losing the heavier one helps more.
    droppable.sort(key=lambda id: (known[id], -rules[id].weight))
    dropped = droppable[: min(drop, len(known) - 1)]  # at least one score stays
    weights = {id: rules[id].weight for id in known if id not in dropped}
    mean = sum(known[id] * weight for id, weight in weights.items()) / sum(weights.values())
    return Total(round(100 * mean, 2), dropped)


def _shared_names(books: Gradebooks) -> set[str]:
    """Return the names that several rows of one assignment have."""
    shared = set()
    for grades in books.values():
        counts = Counter(_name_key(grade) for grade in grades)
        shared |= {name for name, count in counts.items() if count > 1}
    return shared


def _id_keys(grade: Grade) -> list[str]:
    """Return a student's ids that stay the same all term, each as `kind:value`.

    The numbers in Moodle's zips change with each assignment, so they are not among them.
    """
    person = grade.person or Person("")
    keys = []
    if grade.enrolled:
        keys.append(f"{grade.enrolled.system.lower()}:{grade.enrolled.user}")
    if grade.is_on_roster:
        return [*keys, f"roster:{person.name}:{person.ids}"]
    for id in person.ids:
        kind = "email" if "@" in id else "id"
        keys.append(f"{kind}:{id_key(id)}")
    if grade.own and grade.own.sender.system == "canvas" and not grade.is_anonymous:
        keys.append(f"canvas:{grade.own.sender.number}")
    return keys


def _contradicts(grade: Grade, own: StudentGrades) -> bool:
    """Return whether both have an id of the same kind. As no id matched, they are two people."""
    kinds = {key.partition(":")[0] for other in own.values() for key in _id_keys(other)}
    return any(key.partition(":")[0] in kinds for key in _id_keys(grade))


def _name_key(grade: Grade) -> str:
    return f"name:{name_key(grade.person.name if grade.person else grade.student)}"
