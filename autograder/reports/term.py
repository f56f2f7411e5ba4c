"""The term's table: a row per student, a column per assignment, and the total."""

from pathlib import Path

from autograder.course.rules import Rules, Term
from autograder.policy.grades import Grade
from autograder.policy.term import (
    Gradebooks,
    StudentGrades,
    join_students,
    term_total,
    unidentified,
)
from autograder.reports.tables import Cell, write_csv


def write_term(
    books: Gradebooks, points: dict[str, float], policy: dict[str, Rules], term: Term, path: Path
) -> None:
    """Write the table. Where a score is unknown, the cell is empty and the notes say why."""
    unclear = unidentified(books)
    has_unclear_work = {id: any(g.work and g in unclear for g in books[id]) for id in books}
    slip_days = ["slip days used"] if term.slip_days else []
    rows: list[list[Cell]] = [["student", "id", *books, "total", *slip_days, "notes"]]
    for own in sorted(join_students(books), key=lambda own: _name(own).casefold()):
        cells: list[Cell] = []
        shares: dict[str, float | None] = {}
        notes = []
        for id in books:
            grade = own.get(id)
            if grade and grade.excused:
                cells.append(None)
                notes.append(f"{id} excused")
                continue
            cells.append(grade.total if grade else None)
            status = grade.status if grade else "missing"
            if grade and grade.total is not None:
                shares[id] = grade.total / (points[id] or 1)
            elif status == "missing" and (has_unclear_work[id] or unclear & set(own.values())):
                shares[id] = None  # their work may be in another row
                notes.append(f"{id} not identified")
            else:
                shares[id] = 0 if status == "missing" else None
                notes.append(f"{id} {status}")
        total = term_total(shares, policy, term.drop_lowest)
        cells.append(total.percent)
        if term.slip_days:
            cells.append(sum(grade.slip_days_used for grade in own.values()))
        notes += [f"{id} dropped" for id in total.dropped]
        ids = [id for grade in own.values() if grade.person for id in grade.person.ids]
        rows.append([_name(own), ids[0] if ids else "", *cells, "; ".join(notes)])
    write_csv(path, rows, for_spreadsheet=True)


def _name(own: StudentGrades) -> str:
    """Namesakes without an id keep the number that tells them apart."""
    grade: Grade = min(own.values(), key=lambda grade: grade.is_anonymous)
    person = grade.person
    told = grade.own and grade.own.decisions.person
    return person.name if person and (grade.is_on_roster or person.ids or told) else grade.student
