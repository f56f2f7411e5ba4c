"""Names for pulled students and their work. Marks are stored under these, so they never change."""

from collections import Counter, defaultdict

from autograder.course.names import id_key, joined
from autograder.policy.attempts import History
from autograder.store.pulled import Enrolled


def give_names(
    students: list[Enrolled], before: list[Enrolled], histories: dict[str, History]
) -> None:
    """Fill in `row` and `work` of each student. No two names differ only in letter case.

    `before` is the class list of the last pull. Its names are kept.
    """
    rows = {student.user: student.row for student in before}
    works = {student.owner: student.work for student in before}
    works |= _from_other_downloads(students, works, histories)
    taken = {id_key(name) for name in (*rows.values(), *works.values(), *histories)}
    students_with_name = Counter(id_key(student.name) for student in students)
    used_rows = {id_key(row) for row in rows.values()}

    def take_free_name(name: str, owner: str) -> str:
        while id_key(name) in taken:
            name = f"{name} ({owner})"
        taken.add(id_key(name))
        return name

    for student in students:
        key, user = id_key(student.name), f"user {student.user}"
        work_has_their_name = not student.team and id_key(works.get(student.owner, "")) == key
        if student.user in rows:
            student.row = rows[student.user]
        elif work_has_their_name and key not in used_rows:
            student.row = student.name
        elif students_with_name[key] > 1:
            student.row = take_free_name(f"{student.name} ({user})", user)
        else:
            student.row = take_free_name(student.name, user)
    for student in students:
        if student.owner in works:
            student.work = works[student.owner]
        elif student.team:
            student.work = take_free_name(student.team, student.owner)
        else:
            student.work = student.row
        works[student.owner] = student.work


def _from_other_downloads(
    students: list[Enrolled], works: dict[str, str], histories: dict[str, History]
) -> dict[str, str]:
    """Return the name of work that came in a zip or a folder, by its owner if that is certain."""
    owners: dict[str, set[str]] = defaultdict(set)
    for student in students:
        owners[joined(student.team or student.name)].add(student.owner)
        if student.system == "Canvas" and not student.team:
            owners[f"canvas {student.user}"].add(student.owner)
    found: dict[str, list[str]] = defaultdict(list)
    pulled = set(works.values())
    for name, history in histories.items():
        sender = history.arrivals[-1].attempt.sender
        key = f"canvas {sender.number}" if sender.system == "canvas" else joined(sender.name)
        if name in pulled or history.decisions.person:
            continue
        if len(owners[key]) == 1:
            (owner,) = owners[key]
            found[owner].append(name)
    return {
        owner: names[0] for owner, names in found.items() if len(names) == 1 and owner not in works
    }
