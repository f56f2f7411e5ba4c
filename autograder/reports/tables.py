"""Writes spreadsheets, in which text from users cannot act as a formula."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from autograder.files import write_if_changed
from autograder.harness.spec import Spec
from autograder.policy.grades import Grade

Cell = str | float | None


def cell(value: Cell) -> str:
    """Return a value as a cell's text. Text that looks like a formula gets a quote mark first."""
    if isinstance(value, str):
        is_formula = value.lstrip().startswith(("=", "+", "-", "@")) and value != "-"
        return "'" + value if is_formula else value
    return "" if value is None else f"{value:g}"


def write_csv(path: Path, rows: Iterable[Iterable[Cell]], for_spreadsheet: bool = False) -> None:
    write_text_csv(path, (map(cell, row) for row in rows), for_spreadsheet)


def write_text_csv(path: Path, rows: Iterable[Iterable[str]], for_spreadsheet: bool) -> None:
    """Write cells exactly as they are. Excel reads UTF-8 only after a byte order mark."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    write_if_changed(path, text.getvalue().encode("utf-8-sig" if for_spreadsheet else "utf-8"))


def write_grades(path: Path, grades: list[Grade], spec: Spec) -> None:
    """Write grades.csv, with a row for each student and a column for each item."""
    header = ["student", "status", "auto", "total", "max", *(i.id for i in spec.items), "reason"]
    rows: list[list[Cell]] = [
        [g.student, g.status, g.auto, g.total, spec.points, *g.points.values(), g.reason]
        for g in grades
    ]
    write_csv(path, [header, *rows])
