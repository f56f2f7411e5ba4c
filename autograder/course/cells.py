"""Turns a CSV file or an Excel workbook into rows of text."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.files import MEGABYTE
from autograder.harness.spec import UsageError

MAX_BYTES = 64 * MEGABYTE
MAX_UNPACKED_BYTES = 256 * MEGABYTE
MAX_CELLS = 5_000_000
csv.field_size_limit(MAX_BYTES)

# Each row with the number of the line on which it starts.
Lines = Iterator[tuple[int, list[str]]]


def csv_lines(path: Path, text: str, separator: str, check_quotes: bool = True) -> Lines:
    """Yield the rows of a CSV file. A quote that is never closed is an error."""
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for cells in reader:
        end = reader.line_num
        # Only a row of several lines, or the last row, can have an open quote.
        needs_check = check_quotes and (end - start > 1 or end == len(lines))
        if needs_check and _has_open_quote(lines[start:end], cells, separator):
            raise UsageError(
                f"{path}, line {start + 1}: a quote opens here and is not closed. "
                'Close it, and write "" for a quote within quoted text.'
            )
        yield start + 1, cells
        start = end


def _has_open_quote(lines: list[str], cells: list[str], separator: str) -> bool:
    """Return whether one row, given as its lines and as its cells, leaves a quote open."""
    try:
        list(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error:
        has_odd_quotes = lines[0].count('"') % 2 == 1
        return has_odd_quotes or any("\n" in cell for cell in cells)
    return False


def workbook_tabs(path: Path, data: bytes) -> dict[str, list[list[str]]]:
    """Return the rows of each tab of an `.xlsx` file, by the tab's title."""
    import openpyxl  # slow to import

    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // MEGABYTE} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
            values = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
            return {tab.title: _tab_rows(tab, formulas[tab.title]) for tab in values.worksheets}
    except Exception as error:  # a damaged file can make the library fail in any way
        raise UsageError(
            f"{path} cannot be read as an Excel workbook ({error}). Save it as CSV or as .xlsx."
        ) from None


def _tab_rows(values: Any, formulas: Any) -> list[list[str]]:
    # Some programs state a wrong size, which would cut rows off.
    values.reset_dimensions()
    formulas.reset_dimensions()
    rows, count = [], 0
    for row, formula_row in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        count += len(row) + 1
        if count > MAX_CELLS:
            raise ValueError(f"a tab has more than {MAX_CELLS:,} cells")
        rows.append([_text(cell, typed) for cell, typed in zip(row, formula_row, strict=True)])
    return rows


def _text(cell: Any, typed: Any) -> str:
    """Return a cell's text. Dates, percentages and ids are as the spreadsheet shows them.

    `typed` is the same cell with its formula in place of its value.
    """
    value, style = cell.value, cell.number_format or ""
    if value is None:
        # A formula that was never calculated must not be taken for an empty cell.
        is_uncalculated = typed.data_type == "f" and cell.data_type == "n"
        return str(typed.value) if is_uncalculated else ""
    if isinstance(value, datetime):
        is_midnight = value.time() == datetime.min.time()
        if is_midnight and "h" not in style.lower():
            return value.date().isoformat()
        if is_midnight and "ss" not in style.lower():
            return value.isoformat(" ", "minutes")
        return value.isoformat(" ")
    if isinstance(value, int | float) and "%" in style:
        return f"{value * 100:g}%"
    if isinstance(value, int) and set(style) == {"0"}:  # an id such as 007
        return str(value).zfill(len(style))
    return str(value)
