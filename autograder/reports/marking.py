"""Writes marking sheets. It only ever adds a file, so nothing that was typed can be lost."""

from itertools import count
from pathlib import Path

from autograder.course import Assignment
from autograder.files import file_name
from autograder.policy.grades import Grade
from autograder.policy.marks import GradeFinder
from autograder.policy.work import text_to_mark
from autograder.reports.tables import Cell, write_csv
from autograder.store.folder import Store
from autograder.store.marking_sheets import HEADER
from autograder.store.records import TOTAL, SheetRow

MAX_CELL = 30_000  # what spreadsheets hold

# The work, the item, its version, and whether the row replaces earlier marks.
RowKey = tuple[str, str, str, bool]


def write_sheets(
    assignment: Assignment,
    grades: list[Grade],
    typed: list[SheetRow],
    store: Store,
    markers: list[str],
) -> dict[Path, int]:
    """Share out, student by student, whatever needs a mark and is on no sheet yet."""
    names = GradeFinder(grades)
    waiting, has_marks = _on_sheets(typed, names)
    for mark in store.marks.read():
        if mark.action and not mark.withdrawn and (marked := names.find(mark.student)):
            has_marks.add((marked.work_name, mark.item))
    wanted: list[list[list[Cell]]] = []
    for grade in grades:
        rows: list[list[Cell]] = []
        for item, maximum in _open_items(grade, assignment).items():
            version, replaces = grade.version(item), (grade.work_name, item) in has_marks
            key = (grade.work_name, item, version, replaces)
            if key not in waiting:
                waiting.add(key)
                text = _text(grade, item, assignment, store)[:MAX_CELL]
                flag = "yes" if replaces else ""
                rows.append([grade.student, item, None, maximum, "", text, version, flag])
        if rows:
            wanted.append(rows)
    written = {}
    for turn, marker in enumerate(markers):
        if share := [row for rows in wanted[turn :: len(markers)] for row in rows]:
            path = _free_path(store.marking_folder, file_name(marker))
            write_csv(path, [HEADER, *share], for_spreadsheet=True)
            written[path] = len(share)
    return written


def _on_sheets(
    typed: list[SheetRow], names: GradeFinder
) -> tuple[set[RowKey], set[tuple[str, str]]]:
    """The rows that wait to be filled in, and the work and item of those that have points."""
    blank: set[tuple[str, RowKey]] = set()
    filled: set[tuple[str, RowKey]] = set()
    for row in typed:
        if grade := names.find(row.student):
            # A workbook that was saved from a CSV has the same name, and fills in its rows.
            sheet = Path(row.sheet.partition(", tab ")[0]).stem
            key = (grade.work_name, row.item, row.version, row.replaces)
            (blank if row.points is None else filled).add((sheet, key))
    return {key for _, key in blank - filled}, {key[:2] for _, key in filled}


def _open_items(grade: Grade, assignment: Assignment) -> dict[str, float]:
    """The items that need a person, with their points."""
    maxima = {item.id: item.points for item in assignment.spec.items}
    maxima[TOTAL] = assignment.spec.points
    return {item: points for item, points in maxima.items() if grade.needs_mark(item)}


def _text(grade: Grade, id: str, assignment: Assignment, store: Store) -> str:
    """What the marker needs to see: why the item is open, and any written answer."""
    parts = [grade.doubts.get(id, "")]
    item = next((item for item in assignment.spec.items if item.id == id), None)
    if item and item.manual and grade.work:
        result = store.result(grade.work.student, grade.work.attempt.id)
        if result and item.id in result.text_cells:
            return "\n\n".join(
                [*parts, result.text_cells[item.id] or "(nothing was written)"]
            ).strip()
        cells = result.text_cells.get(item.file, "") if result else ""
        rest = text_to_mark(item, result.sources if result else {}, assignment.stub(item.file))
        parts += [cells, rest] if cells or rest else ["(nothing was written)"]
    return "\n\n".join(filter(None, parts))


def _free_path(folder: Path, name: str) -> Path:
    taken = {path.stem.casefold() for path in folder.glob("*")}
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(folder / f"{name}.csv" for name in names if name.casefold() not in taken)
