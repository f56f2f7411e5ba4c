"""Reads the sheets that staff keep in `marking/`."""

import re
from pathlib import Path

from autograder.course.roster import NO, YES
from autograder.course.sheets import Row, Sheet, label, read_sheets
from autograder.harness.spec import Spec, UsageError
from autograder.store.records import TOTAL, SheetRow

HEADER = ("student", "item", "points", "max", "comment", "text", "version", "replaces")
SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def read_marking_sheets(folder: Path, spec: Spec) -> tuple[list[SheetRow], list[str]]:
    """The rows of all sheets, and a note on each thing that was not read."""
    rows: list[SheetRow] = []
    notes = []
    for path in sorted(folder.glob("*")):
        if path.name.startswith((".", "~")) or path.name.casefold() in SYSTEM_FILES:
            continue
        if path.is_dir():
            notes.append(f"Sheets in {path} do not count. To use one, move it up a folder.")
            continue
        needs = "`student`, `item` and `points`"
        sheets, other_tabs = read_sheets(path, {"student", "item"}.issubset, needs)
        notes += [f"The tab {tab} of {path} is not read: it lacks {needs}." for tab in other_tabs]
        for sheet in sheets:
            reader = _Reader(sheet, path, spec)
            rows += filter(None, map(reader.read, sheet.rows))
            if reader.unused:
                headers = ", ".join(repr(sheet.header[column]) for column in reader.unused)
                notes.append(f"These columns of {sheet.place} are not read: {headers}.")
    return rows, notes


class _Reader:
    def __init__(self, sheet: Sheet, path: Path, spec: Spec) -> None:
        self.name = path.name + sheet.place.removeprefix(str(path))
        self.owner = re.sub(r"-\d+$", "", path.stem)  # `mark` numbers a marker's later sheets
        self.items = {label(item.test): item.id for item in spec.items}
        self.items |= {label(item.id): item.id for item in spec.items} | {TOTAL: TOTAL, "": ""}
        self.dropped = {label(name) for item in spec.dropped for name in (item.id, item.test)}
        self.maxima = {item.id: item.points for item in spec.items}
        self.maxima[TOTAL] = sum(self.maxima.values())
        self.columns = {name: sheet.column(name) for name in HEADER}
        self.columns["points"] = sheet.column("points", "score", "mark")
        self.columns["comment"] = sheet.column("comment", "comments", "feedback")
        self.columns["by"] = sheet.column("by", "marker", "author")
        if self.columns["points"] is None:
            raise UsageError(f"{sheet.place} needs a `points` column.")
        self.unused = sheet.unused_columns(self.columns.values())

    def read(self, row: Row) -> SheetRow | None:
        text = {name: row.text(column) for name, column in self.columns.items()}
        points, item = row.number(self.columns["points"]), self.items.get(label(text["item"]))
        self._refuse_swallowed_rows(row)
        if item is None:
            if (points is None and not text["comment"]) or label(text["item"]) in self.dropped:
                return None
            raise row.error(f"{text['item']!r} is none of {', '.join(self.maxima)}")
        if points is not None:
            if not item:
                raise row.error(f"{text['points']} cannot be given: points need an item.")
            self._refuse_split_points(row, item)
            if points > self.maxima[item]:
                limit = f"{item} is out of {self.maxima[item]:g}"
                raise row.error(f"{text['points']} cannot be given: {limit}.")
        replaces = text["replaces"].casefold()
        if replaces not in YES | NO and not row.is_blank(self.columns["replaces"]):
            raise row.error(f"`replaces` should be yes or empty, not {text['replaces']!r}.")
        return SheetRow(
            student=text["student"],
            item=item,
            points=points,
            comment=text["comment"],
            version=text["version"].lower(),
            replaces=replaces in YES,
            author=text["by"] or self.owner,
            sheet=self.name,
            line=row.line,
        )

    def _refuse_split_points(self, row: Row, item: str) -> None:
        """`12,5` without quotes puts the 5 into the next column, whatever that is for."""
        column = self.columns["points"]
        assert column is not None
        if row.width > len(row.cells):
            is_suspect = True
        elif column + 1 == self.columns["max"]:
            is_in_place = row.text(self.columns["version"]).lower().startswith("v")
            is_suspect = not is_in_place and row.text(column + 1) != f"{self.maxima[item]:g}"
        else:
            is_suspect = column + 1 in self.columns.values()
        if is_suspect:
            row.refuse_split_number(column)

    def _refuse_swallowed_rows(self, row: Row) -> None:
        """A later quote can close an open one, and the rows between then look like a comment."""
        if not row.sheet.separator:
            return
        for column, cell in enumerate(row.cells):
            if "\n" in cell and column != self.columns["text"]:  # students may write anything
                lines = (line.split(row.sheet.separator) for line in cell.split("\n")[1:])
                if any(map(self._looks_like_row, lines)):
                    raise row.error(
                        "a quote opens here and is not closed, so later rows would become part "
                        "of this one. Close the quote."
                    )

    def _looks_like_row(self, cells: list[str]) -> bool:
        item, points = self.columns["item"] or 0, self.columns["points"] or 0
        if len(cells) <= max(item, points) or label(cells[item]) not in self.items:
            return False
        return re.fullmatch(r'[\d.,"\s]*', cells[points]) is not None
