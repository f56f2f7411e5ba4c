"""Writes marking sheets. It only ever adds a file, so nothing that was typed can be lost."""

from pathlib import Path
from typing import NamedTuple

from autograder.course import Assignment
from autograder.files import file_name
from autograder.harness.spec import Item
from autograder.policy.grades import Grade
from autograder.policy.marks import GradeFinder
from autograder.policy.work import text_to_mark
from autograder.reports.feedback import result_of
from autograder.reports.tables import Cell, write_csv
from autograder.store.folder import Store
from autograder.store.marking_sheets import HEADER
from autograder.store.records import TOTAL, Result, SheetRow

MAX_CELL = 30_000  # characters; a spreadsheet's cell holds little more
NOTHING_WRITTEN = "(nothing was written)"


class RowKey(NamedTuple):
    """What a row of a sheet asks for. Two rows with the same key ask for the same mark."""

    work_name: str
    item: str
    version: str
    replaces: bool  # whether it replaces earlier marks


def write_sheets(
    assignment: Assignment,
    grades: list[Grade],
    sheet_rows: list[SheetRow],
    store: Store,
    markers: list[str],
) -> dict[Path, int]:
    """Write a sheet for each marker, and return each new sheet's number of rows.

    The markers get students in turn, and only what needs a mark and is on no sheet yet.
    """
    students = _new_rows(assignment, grades, sheet_rows, store)
    written = {}
    for turn, marker in enumerate(markers):
        own_students = students[turn :: len(markers)]
        rows = [row for student in own_students for row in student]
        if rows:
            path = _unused_path(store.marking_folder, file_name(marker))
            write_csv(path, [HEADER, *rows], for_spreadsheet=True)
            written[path] = len(rows)
    return written


def _new_rows(
    assignment: Assignment, grades: list[Grade], sheet_rows: list[SheetRow], store: Store
) -> list[list[list[Cell]]]:
    """Return the rows to add, as one list for each student who needs any."""
    finder = GradeFinder(grades)
    waiting, has_marks = _on_sheets(sheet_rows, finder)
    has_marks |= _marked_in_app(store, finder)
    students = []
    for grade in grades:
        rows: list[list[Cell]] = []
        for item, maximum in _open_items(grade, assignment).items():
            replaces = (grade.work_name, item) in has_marks
            key = RowKey(grade.work_name, item, grade.version(item), replaces)
            if key not in waiting:
                waiting.add(key)
                text = _text_for_marker(grade, item, assignment, store)[:MAX_CELL]
                flag = "yes" if replaces else ""
                rows.append([grade.student, item, None, maximum, "", text, key.version, flag])
        if rows:
            students.append(rows)
    return students


def _on_sheets(
    sheet_rows: list[SheetRow], finder: GradeFinder
) -> tuple[set[RowKey], set[tuple[str, str]]]:
    """Return the rows that wait to be filled in, and the work and item of those with points."""
    blank: set[tuple[str, RowKey]] = set()
    filled: set[tuple[str, RowKey]] = set()
    for row in sheet_rows:
        grade = finder.find(row.student)
        if grade is None:
            continue
        # A workbook that was saved from a CSV has the same name, and fills in its rows.
        sheet = Path(row.sheet.partition(", tab ")[0]).stem
        key = RowKey(grade.work_name, row.item, row.version, row.replaces)
        if row.points is None:
            blank.add((sheet, key))
        else:
            filled.add((sheet, key))
    return {key for _, key in blank - filled}, {(key.work_name, key.item) for _, key in filled}


def _marked_in_app(store: Store, finder: GradeFinder) -> set[tuple[str, str]]:
    """Return the work and item of each mark that was given in the app and still counts."""
    marked = set()
    for mark in store.marks.read():
        if mark.action and not mark.withdrawn:
            grade = finder.find(mark.student)
            if grade:
                marked.add((grade.work_name, mark.item))
    return marked


def _open_items(grade: Grade, assignment: Assignment) -> dict[str, float]:
    """Return the items that need a person, with the points that each is worth."""
    maxima = {item.id: item.points for item in assignment.spec.items}
    maxima[TOTAL] = assignment.spec.points
    return {item: points for item, points in maxima.items() if grade.needs_mark(item)}


def _text_for_marker(grade: Grade, id: str, assignment: Assignment, store: Store) -> str:
    """Return what the marker needs to see: why the item is open, and any written answer."""
    paragraphs = [grade.doubts.get(id, "")]
    item = next((item for item in assignment.spec.items if item.id == id), None)
    if item and item.manual and grade.work:
        answer = written_answer(item, result_of(grade, store), assignment.stub(item.file))
        paragraphs.append(answer or NOTHING_WRITTEN)
    return "\n\n".join(filter(None, paragraphs)).strip()


def written_answer(item: Item, result: Result | None, stub: str) -> str:
    """Return what a student wrote for an item that a person marks."""
    if result is None:
        return ""
    if item.id in result.text_cells:  # in an nbgrader notebook, the item has a cell of its own
        return result.text_cells[item.id]
    parts = [result.text_cells.get(item.file, ""), text_to_mark(item, result.sources, stub)]
    return "\n\n".join(filter(None, parts))


def _unused_path(folder: Path, name: str) -> Path:
    """Return the path for a new sheet: NAME.csv, or else NAME-2.csv, and so on."""
    taken = {path.stem.casefold() for path in folder.glob("*")}
    stem, number = name, 1
    while stem.casefold() in taken:
        number += 1
        stem = f"{name}-{number}"
    return folder / f"{stem}.csv"
