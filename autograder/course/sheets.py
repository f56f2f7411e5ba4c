"""Reads tables as people and spreadsheets save them. What is ambiguous is an error."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from autograder.course.cells import MAX_BYTES, Lines, csv_lines, workbook_tabs
from autograder.course.dates import has_time_of_day, possible_dates
from autograder.files import MEGABYTE, decode_text
from autograder.harness.spec import UsageError

MAX_TITLE_ROWS = 20
SEPARATORS = ",;\t|"
EMPTY = {"", "-", "–", "—", "n/a", "na", "none", "null", "#n/a"}
WORD = re.compile(r"[^\W_]+")
NUMBER = re.compile(r"(?i)\+?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d\d?)?")
TEXT_MARK = re.compile(r"^'(?=[=+\-@\d])|^=\"(.*)\"$")  # how spreadsheets say "this is text"
# How the files of Excel's two formats start.
XLS_START = b"\xd0\xcf\x11\xe0"
XLSX_START = b"PK\x03\x04"

# A function that takes the labels of a row, and returns whether that row is the header.
HeaderTest = Callable[[list[str]], bool]


def label(text: str) -> str:
    """Return a header or keyword in lower case, with plain spaces and no punctuation."""
    return " ".join(WORD.findall(text.casefold()))


@dataclass
class Row:
    """One row of a sheet. Its methods take None for a column that the sheet does not have."""

    sheet: "Sheet"
    line: int
    cells: list[str]  # as many as the header has
    width: int  # how many cells the file had

    def text(self, column: int | None) -> str:
        """Return the text of a cell, without what a spreadsheet may have added to it."""
        if column is None:
            return ""
        value = self.cells[column].strip()
        if value.endswith(".0") and value[:-2].isdigit():  # an id that passed through a float
            return value[:-2]
        return TEXT_MARK.sub(r"\1", value) if value.startswith(("'", "=")) else value

    def is_blank(self, column: int | None) -> bool:
        return self.text(column).casefold() in EMPTY

    def error(self, message: str) -> UsageError:
        """Return an error about this row, for the caller to raise."""
        return UsageError(f"{self.sheet.place}, line {self.line}: {message}")

    def number(self, column: int | None) -> float | None:
        if self.is_blank(column):
            return None
        text = unicodedata.normalize("NFKC", self.text(column))
        if not NUMBER.fullmatch(text):
            raise self.error(f"{text!r} is not a number from 0 up, such as 2 or 2.5.")
        return float(text.replace(",", "."))

    def refuse_split_number(self, column: int) -> None:
        """Stop if this cell and the next look like `12,5` typed without quotes."""
        if self.sheet.separator != "," or column + 1 >= len(self.cells):
            return
        both = f"{self.text(column)},{self.text(column + 1)}"
        if re.fullmatch(r"\d+,\d{1,3}", both):
            raise self.error(
                f"{both} may be one number or two cells, since commas separate the cells here. "
                f"For one number, write {both.replace(',', '.')}."
            )

    def time(self, column: int | None, day_ends: bool = False) -> datetime | None:
        """Return the date and time in a cell. It has a zone only if the cell names one.

        With `day_ends`, a bare date is accepted and means the end of that day.
        """
        if self.is_blank(column):
            return None
        text = self.text(column)
        if day_ends and not self.sheet.separator:
            text = text.removesuffix(" 00:00:00")  # how programs write a bare date into a workbook
        found = possible_dates(text)
        advice = "Write it like 2027-03-01 14:05."
        if len(found) > 1:
            raise self.error(f"{text!r} could be day/month or month/day. {advice}")
        if not found or not (has_time_of_day(text) or day_ends):
            raise self.error(f"{text!r} is not a date and time. {advice}")
        (moment,) = found
        return moment if has_time_of_day(text) else datetime.combine(moment, time(23, 59, 59))


class Sheet:
    """One table: a CSV file, or a tab of a workbook."""

    def __init__(self, place: str, header: list[str], body: Lines, separator: str = "") -> None:
        self.place = place  # for messages
        self.separator = separator  # empty for a workbook
        self.header = header
        self.labels = [label(cell) for cell in header]
        self.rows: list[Row] = []
        width = len(header)
        for line, cells in body:
            if self._is_filler(cells):
                continue
            padded = cells + [""] * width
            row = Row(self, line, padded[:width], len(cells))
            if any(cell.strip() for cell in cells[width:]):
                raise row.error(
                    "it has more cells than the header. Give every column a header, "
                    "and quote text that has commas."
                )
            self.rows.append(row)

    def column(self, *names: str) -> int | None:
        """Return the index of the column with the first of these headers that the sheet has."""
        for name in map(label, names):
            if self.labels.count(name) > 1:
                raise UsageError(f"{self.place} has two columns called {name!r}. Keep only one.")
            if name in self.labels:
                return self.labels.index(name)
        return None

    def unused_columns(self, used: Iterable[int | None]) -> list[int]:
        """Return the columns that are not in `used` and are not empty."""
        others = set(range(len(self.header))) - set(used)
        return [n for n in sorted(others) if not all(row.is_blank(n) for row in self.rows)]

    def _is_filler(self, cells: list[str]) -> bool:
        """Return whether a row is empty, a ruled line, a comment, or the header again."""
        filled = [cell for cell in cells if WORD.search(cell)]
        if not filled:
            return True
        if len(filled) == 1 and cells[0].startswith("# "):
            return True
        return label(cells[0]) == self.labels[0] and list(map(label, cells)) == self.labels


def read_sheets(path: Path, is_header: HeaderTest, needs: str) -> tuple[list[Sheet], list[str]]:
    """Return the tables in a file, and the names of tabs that have text but no header.

    `needs` describes the header, for the error if there is none.
    """
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(
            f"{path} is larger than {MAX_BYTES // MEGABYTE} MB. Remove what is not needed from it."
        )
    data = path.read_bytes()
    if data.startswith(XLS_START):
        raise UsageError(f"{path} is an old or protected workbook. Save it as CSV or as .xlsx.")
    if data.startswith(XLSX_START):
        sheets, other_tabs = _from_workbook(path, data, is_header)
    else:
        sheets, other_tabs = _from_text(path, decode_text(data), is_header), []
    if not sheets:
        raise UsageError(f"{path} needs a header row with {needs}.")
    return sheets, other_tabs


def read_sheet(path: Path, is_header: HeaderTest, needs: str) -> Sheet:
    """Return the table in a file that must have exactly one."""
    sheets, _ = read_sheets(path, is_header, needs)
    if len(sheets) > 1:
        places = " and ".join(sheet.place for sheet in sheets)
        raise UsageError(f"There is more than one table: {places}. Join them, or keep only one.")
    return sheets[0]


class _Header(NamedTuple):
    line: int
    cells: list[str]


def _from_text(path: Path, text: str, is_header: HeaderTest) -> list[Sheet]:
    """Read a CSV file with the separator that gives its header the most columns."""
    headers = {}
    for separator in SEPARATORS:
        if found := _find_header(csv_lines(path, text, separator, check_quotes=False), is_header):
            headers[separator] = found
    if not headers:
        return []
    separator = max(headers, key=lambda each: len(headers[each].cells))
    header = headers[separator]
    lines = csv_lines(path, text, separator)
    body = ((line, cells) for line, cells in lines if line > header.line)
    return [Sheet(str(path), header.cells, body, separator)]


def _from_workbook(path: Path, data: bytes, is_header: HeaderTest) -> tuple[list[Sheet], list[str]]:
    sheets, other_tabs = [], []
    tabs = workbook_tabs(path, data)
    for title, rows in tabs.items():
        lines = enumerate(rows, 1)
        if header := _find_header(lines, is_header):
            place = f"{path}, tab {title}" if len(tabs) > 1 else str(path)
            sheets.append(Sheet(place, header.cells, lines))  # `lines` goes on after the header
        elif any(cell for row in rows for cell in row):
            other_tabs.append(title)
    return sheets, other_tabs


def _find_header(lines: Lines, is_header: HeaderTest) -> _Header | None:
    """Return the first row that `is_header` accepts. A title may stand above it."""
    filled = ((line, cells) for line, cells in lines if any(cells))
    for line, cells in islice(filled, MAX_TITLE_ROWS):
        if is_header([label(cell) for cell in cells]):
            return _Header(line, cells)
    return None
