"""Writes grades for Canvas's gradebook. A score that is not known is never written."""

import re
from collections import Counter
from pathlib import Path

from autograder.course import Assignment
from autograder.course.names import joined, name_key
from autograder.course.roster import Person
from autograder.course.rules import Rules
from autograder.course.sheets import Row, Sheet, label, read_sheet
from autograder.harness.spec import UsageError
from autograder.integrations.exports import left_out, scaled
from autograder.policy.grades import Grade
from autograder.policy.people import People
from autograder.reports.tables import Cell, write_csv
from autograder.store.folder import Store

SCHOOL_ID_COLUMNS = ("SIS User ID", "SIS Login ID", "Integration ID")  # a roster may have these
ID_COLUMNS = ("ID", *SCHOOL_ID_COLUMNS, "Root Account", "Section")
ASSIGNMENT_NUMBER = re.compile(r"[(（]\d+[)）]\s*$")
# A word that may stand beside an assignment's title in the header of its column.
ORDINARY_WORD = re.compile(r"(hw|homework|assignment|programming|lab)?\d*")

# Grades, each with the cells that tell Canvas whose it is.
GradesWithIds = list[tuple[Grade, list[str]]]


def export(
    assignment: Assignment,
    grades: list[Grade],
    store: Store,
    rules: Rules,
    gradebook: Path | None,
    title: str,
) -> list[str]:
    """Write the CSV to import, and return what to tell the teacher."""
    lines = _about_penalty(assignment.id, grades, rules)
    maximum = assignment.spec.points
    if gradebook:
        sheet = read_sheet(gradebook, {"id", "section"}.issubset, "Canvas's `ID` and `Section`")
        column = _assignment_column(sheet, assignment, title)
        title = sheet.header[column].strip()
        for row in sheet.rows:
            if "points possible" in map(label, row.cells):
                maximum = row.number(column) or maximum
        header, people = _from_gradebook(sheet, grades)
    else:
        header, people = _from_download(grades)
    rows: list[list[Cell]] = [[*header, title or assignment.spec.title]]
    placed = set()
    for grade, cells in people:
        if grade.excused:
            rows.append([*cells, "EX"])
        elif grade.total is not None:
            rows.append([*cells, scaled(grade.total, assignment.spec, maximum)])
        else:
            continue
        placed.add(grade)
    target = store.export_folder / "canvas-gradebook.csv"
    write_csv(target, rows)
    lines += left_out(grades, placed, gradebook or "the Canvas download (pass --sheet)")
    return [*lines, f"Wrote {len(rows) - 1} grades to {target}."]


def _about_penalty(id: str, grades: list[Grade], rules: Rules) -> list[str]:
    """Make sure that lateness is not punished twice, and return any note about it.

    Canvas applies its own late policy to imported scores.
    """
    is_anyone_late = any(g.days_late or (g.work and g.work.sender.late) for g in grades)
    if not rules.kit_takes_penalty or not is_anyone_late:
        return []
    if not rules.penalty_taken_by:
        raise UsageError(
            "Canvas may take its own late penalty on top of the kit's. Under "
            f'[{id}] in policy.toml, write penalty_taken_by = "kit" if Canvas\'s late policy is '
            'off, or penalty_taken_by = "canvas" to export the scores without a penalty.'
        )
    return ["These scores include the late penalty, so Canvas's own late policy must be off."]


def _user_id(grade: Grade) -> str:
    """Return Canvas's id for a student, from `pull` or the name of their upload, or ""."""
    if grade.enrolled and grade.enrolled.system == "Canvas":
        return grade.enrolled.user
    if grade.team:
        return ""  # a group's file has the id of one member, but not which
    sender = grade.own.sender if grade.own else None
    if sender and sender.system == "canvas" and not sender.name.startswith("anon_"):
        return sender.number
    return ""


def _from_download(grades: list[Grade]) -> tuple[list[str], GradesWithIds]:
    """Return the id columns and each grade's cells, when there is no gradebook to match.

    Canvas matches a row without an id by its name, so that must be one person's real name.
    """
    names = Counter(name_key(grade.person.name) for grade in grades if grade.person)
    people = []
    for grade in grades:
        name = grade.person.name if grade.person else grade.student
        number = _user_id(grade)
        if number or (grade.is_on_roster and names[name_key(name)] == 1):
            people.append((grade, [name, number, ""]))
    return ["Student", "ID", "Section"], people


def _from_gradebook(sheet: Sheet, grades: list[Grade]) -> tuple[list[str], GradesWithIds]:
    """Return the id columns and each grade's cells, copied from Canvas's own gradebook."""
    name_columns = [sheet.column(name) for name in ("student", "lastname", "firstname")]
    columns = {name: sheet.column(name) for name in ID_COLUMNS}
    id_columns = {name: column for name, column in columns.items() if column is not None}

    def name_in(row: Row) -> str:
        return ", ".join(row.text(column) for column in name_columns if row.text(column))

    rows = [row for row in sheet.rows if row.text(id_columns["ID"])]
    rows_with_name = Counter(name_key(name_in(row)) for row in rows)
    by_user_id = {_user_id(grade): grade for grade in grades}
    # Only grades without a Canvas id are found by name, or two people could get the same grade.
    others = {
        grade.person or Person(grade.student): grade for grade in grades if not _user_id(grade)
    }
    people = People(others)
    placed = []
    for row in rows:
        name, user_id = name_in(row), row.text(id_columns["ID"])
        grade = by_user_id.get(user_id)
        if not grade:
            ids = [row.text(id_columns.get(column)) for column in SCHOOL_ID_COLUMNS]
            is_unique_name = rows_with_name[name_key(name)] == 1
            found = people.find(name if is_unique_name else "", ids)
            # The roster's ids need not be Canvas's, so Canvas's counts only if the name agrees.
            found = found or [p for p in people.find(user_id) if joined(p.name) == joined(name)]
            grade = others[found[0]] if len(found) == 1 else None
        if grade:
            placed.append((grade, [name, *map(row.text, id_columns.values())]))
    times_found = Counter(grade for grade, _ in placed)
    certain = [(grade, cells) for grade, cells in placed if times_found[grade] == 1]
    return ["Student", *id_columns], certain


def _assignment_column(sheet: Sheet, assignment: Assignment, title: str) -> int:
    """Return the column that `title` names, or else the one that is clearly this assignment's."""
    headers = {n: h.strip() for n, h in enumerate(sheet.header) if ASSIGNMENT_NUMBER.search(h)}
    titles = {n: label(ASSIGNMENT_NUMBER.sub("", header)) for n, header in headers.items()}
    if title:
        found = [n for n in headers if label(title) in (titles[n], label(headers[n]))]
        found = found or [n for n in headers if f" {label(title)} " in f" {label(headers[n])} "]
    else:
        found = [n for n in headers if _is_about(titles[n], assignment)]
    if len(found) != 1:
        raise UsageError(
            f"Say which column is {assignment.id}, with --column. "
            f"{sheet.place} has: {'; '.join(headers.values()) or 'no assignments'}"
        )
    return found[0]


def _is_about(title: str, assignment: Assignment) -> bool:
    """Return whether a column's title names this assignment.

    `Homework 2: <title>` does, but `Exam on <title>` does not.
    """
    names = [label(assignment.spec.title), label(assignment.id)]
    if not any(f" {name} " in f" {title} " for name in names):
        return False
    other_words = set(title.split()) - set(" ".join(names).split())
    return all(ORDINARY_WORD.fullmatch(word) for word in other_words)
