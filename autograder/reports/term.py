"""Writes the term's table: a row for each student, a column for each assignment, and a total."""

from dataclasses import dataclass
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


@dataclass
class _Entry:
    """What the table says about one student in one assignment."""

    points: float | None = None
    share: float | None = None  # of the assignment's points; None if it is not known
    note: str = ""
    is_excused: bool = False


def write_term(
    books: Gradebooks, points: dict[str, float], policy: dict[str, Rules], term: Term, path: Path
) -> None:
    """Write the table. Where a score is unknown, the cell is empty and the notes say why."""
    unclear = unidentified(books)
    with_unclear_work = {
        id for id, grades in books.items() if any(g.work and g in unclear for g in grades)
    }
    slip_days = ["slip days used"] if term.slip_days else []
    rows: list[list[Cell]] = [["student", "id", *books, "total", *slip_days, "notes"]]
    for student in sorted(join_students(books), key=lambda student: _name(student).casefold()):
        is_unclear = any(grade in unclear for grade in student.values())
        entries = {
            id: _entry(student.get(id), points[id], is_unclear or id in with_unclear_work)
            for id in books
        }
        shares = {id: entry.share for id, entry in entries.items() if not entry.is_excused}
        total = term_total(shares, policy, term.drop_lowest)
        notes = [f"{id} {entry.note}" for id, entry in entries.items() if entry.note]
        notes += [f"{id} dropped" for id in total.dropped]
        row: list[Cell] = [_name(student), _first_id(student)]
        row += [entry.points for entry in entries.values()]
        row.append(total.percent)
        if term.slip_days:
            row.append(sum(grade.slip_days_used for grade in student.values()))
        rows.append([*row, "; ".join(notes)])
    write_csv(path, rows, for_spreadsheet=True)


def _entry(grade: Grade | None, out_of: float, may_be_in_other_row: bool) -> _Entry:
    if grade and grade.excused:
        return _Entry(note="excused", is_excused=True)
    if grade and grade.total is not None:
        return _Entry(points=grade.total, share=grade.total / (out_of or 1))
    if grade and grade.status != "missing":
        return _Entry(note=grade.status)
    if may_be_in_other_row:
        return _Entry(note="not identified")
    return _Entry(share=0, note="missing")


def _name(student: StudentGrades) -> str:
    """Return the name to show. Two students with one name and no id keep their numbers."""
    grade = min(student.values(), key=lambda grade: grade.is_anonymous)
    named_by_staff = grade.own and grade.own.decisions.person
    if grade.person and (grade.is_on_roster or grade.person.ids or named_by_staff):
        return grade.person.name
    return grade.student


def _first_id(student: StudentGrades) -> str:
    for grade in student.values():
        if grade.person and grade.person.ids:
            return grade.person.ids[0]
    return ""
