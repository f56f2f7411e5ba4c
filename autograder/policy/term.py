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
    """Each student's grades by assignment. They are joined by an id, or else by the exact name."""
    shared_names = _shared_names(books)
    students: list[StudentGrades] = []
    by_key: dict[str, StudentGrades] = {}
    for id, grades in books.items():
        for grade in grades:
            keys = _id_keys(grade)
            own = next((by_key[key] for key in keys if key in by_key), None)
            name = _name_key(grade)
            if not grade.is_on_roster and not grade.is_anonymous and name not in shared_names:
                keys.append(name)
                if own is None and name in by_key and not _contradicts(grade, by_key[name]):
                    own = by_key[name]
            if own is None or id in own:
                own = {}
                students.append(own)
            own[id] = grade
            for key in keys:
                by_key.setdefault(key, own)
    return students


def unidentified(books: Gradebooks) -> set[Grade]:
    """The rows that may belong to a student who has another row in another assignment."""
    shared_names = _shared_names(books)
    return {
        grade
        for grades in books.values()
        for grade in grades
        if not _id_keys(grade)
        if grade.is_anonymous or Topic.PERSON in grade.doubts or _name_key(grade) in shared_names
    }


@dataclass
class Total:
    percent: float | None  # None while a score is unknown
    dropped: list[str] = field(default_factory=list)  # the ids of the assignments


def term_total(shares: dict[str, float | None], policy: dict[str, Rules], drop: int) -> Total:
    """The weighted mean of a student's shares of the points, without the `drop` lowest.

    The assignments from which the student is excused are not in `shares`.
    """
    rules = {id: policy.get(id, Rules()) for id in shares}
    known = {id: share for id, share in shares.items() if share is not None and rules[id].weight}
    if not known or any(share is None and rules[id].weight for id, share in shares.items()):
        return Total(None)
    droppable = [id for id in known if rules[id].droppable]
    # Of two equal scores, losing the heavier one helps more.
    droppable.sort(key=lambda id: (known[id], -rules[id].weight))
    dropped = droppable[: min(drop, len(known) - 1)]
    weights = {id: rules[id].weight for id in known if id not in dropped}
    mean = sum(known[id] * weight for id, weight in weights.items()) / sum(weights.values())
    return Total(round(100 * mean, 2), dropped)


def _shared_names(books: Gradebooks) -> set[str]:
    shared = set()
    for grades in books.values():
        counts = Counter(_name_key(grade) for grade in grades)
        shared |= {name for name, count in counts.items() if count > 1}
    return shared


def _id_keys(grade: Grade) -> list[str]:
    """The ids that stay the same all term. The numbers in Moodle's zips do not."""
    person = grade.person or Person("")
    keys = [f"{grade.enrolled.system.lower()}:{grade.enrolled.user}"] if grade.enrolled else []
    if grade.is_on_roster:
        return [*keys, f"roster:{person.name}:{person.ids}"]
    keys += [f"{'email' if '@' in id else 'id'}:{id_key(id)}" for id in person.ids]
    if grade.own and grade.own.sender.system == "canvas" and not grade.is_anonymous:
        keys.append(f"canvas:{grade.own.sender.number}")
    return keys


def _contradicts(grade: Grade, own: StudentGrades) -> bool:
    """Whether both have an id of one kind. Since no id matched, they are two people."""
    kinds = {key.partition(":")[0] for other in own.values() for key in _id_keys(other)}
    return any(key.partition(":")[0] in kinds for key in _id_keys(grade))


def _name_key(grade: Grade) -> str:
    return f"name:{name_key(grade.person.name if grade.person else grade.student)}"
