"""Names for pulled students and their work. Marks are stored under these, so they never change."""

from collections import Counter, defaultdict

from autograder.course.names import id_key, joined
from autograder.policy.attempts import History
from autograder.store.pulled import Enrolled


def give_names(
    students: list[Enrolled], before: list[Enrolled], histories: dict[str, History]
) -> None:
    """Fill in `row` and `work` of each student. No two names differ only in letter case."""
    rows = {student.user: student.row for student in before}
    works = {student.owner: student.work for student in before}
    works |= _from_other_downloads(students, works, histories)
    taken = {id_key(name) for name in (*rows.values(), *works.values(), *histories)}
    namesakes = Counter(id_key(student.name) for student in students)
    used_rows = set(map(id_key, rows.values()))

    def free(name: str, owner: str, is_shared: bool = False) -> str:
        name = f"{name} ({owner})" if is_shared else name
        while id_key(name) in taken:
            name = f"{name} ({owner})"
        taken.add(id_key(name))
        return name

    for student in students:
        key = id_key(student.name)
        is_own_work = not student.team and id_key(works.get(student.owner, "")) == key
        if student.user in rows:
            student.row = rows[student.user]
        elif is_own_work and key not in used_rows:
            student.row = student.name
        else:
            student.row = free(student.name, f"user {student.user}", namesakes[key] > 1)
    for student in students:
        if student.owner not in works:
            works[student.owner] = (
                free(student.team, student.owner) if student.team else student.row
            )
        student.work = works[student.owner]


def _from_other_downloads(
    students: list[Enrolled], works: dict[str, str], histories: dict[str, History]
) -> dict[str, str]:
    """Work that came in a zip or a folder goes on under its name, if its owner is certain."""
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
        if name not in pulled and not history.decisions.person and len(owners[key]) == 1:
            found[min(owners[key])].append(name)
    return {
        owner: names[0] for owner, names in found.items() if len(names) == 1 and owner not in works
    }
