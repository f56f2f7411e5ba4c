"""Reads the sheets that staff keep in `marking/`."""

import re
from pathlib import Path

from autograder.course.roster import NO, YES
from autograder.course.sheets import Row, Sheet, label, read_sheets
from autograder.harness.spec import Spec, UsageError
from autograder.store.records import TOTAL, WHOLE_WORK, SheetRow

HEADER = ("student", "item", "points", "max", "comment", "text", "version", "replaces")
SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def read_marking_sheets(folder: Path, spec: Spec) -> tuple[list[SheetRow], list[str]]:
    """Return the rows of all sheets, and a note on each thing that was not read."""
    rows: list[SheetRow] = []
    notes = []
    for path in sorted(folder.glob("*")):
        if path.name.startswith((".", "~")) or path.name.casefold() in SYSTEM_FILES:
            continue
        if path.is_dir():
            notes.append(f"Sheets in {path} do not count. To use one, move it up a folder.")
            continue
        needs = "`student`, `item` and `points`"
        sheets, other_tabs = read_sheets(path, _is_header, needs)
        for tab in other_tabs:
            notes.append(
                f"The tab {tab} of {path} is not read. If it holds marks, give it a header row "
                f"with {needs}."
            )
        for sheet in sheets:
            reader = _SheetReader(sheet, path, spec)
            for row in sheet.rows:
                if typed := reader.read(row):
                    rows.append(typed)
            if reader.unused:
                headers = ", ".join(repr(sheet.header[column]) for column in reader.unused)
                notes.append(
                    f"These columns of {sheet.place} are not read: {headers}. If they hold marks "
                    "or comments, move those to the columns `points` and `comment`."
                )
    return rows, notes


def _is_header(labels: list[str]) -> bool:
    return "student" in labels and "item" in labels


class _SheetReader:
    """Checks the rows of one sheet, and turns each into a `SheetRow`."""

    def __init__(self, sheet: Sheet, path: Path, spec: Spec) -> None:
        self.name = path.name + sheet.place.removeprefix(str(path))
        self.owner = re.sub(r"-\d+$", "", path.stem)  # `mark` numbers a marker's later sheets
        # The id for each text that may stand in the `item` column.
        self.items = {label(item.test): item.id for item in spec.items}
        self.items |= {label(item.id): item.id for item in spec.items}
        self.items |= {TOTAL: TOTAL, "": WHOLE_WORK}
        self.dropped = {label(name) for item in spec.dropped for name in (item.id, item.test)}
        self.maxima = {item.id: item.points for item in spec.items}
        self.maxima[TOTAL] = sum(self.maxima.values())
        self.columns = {name: sheet.column(name) for name in HEADER}
        self.columns["points"] = sheet.column("points", "score", "mark")
        self.columns["comment"] = sheet.column("comment", "comments", "feedback")
        self.columns["by"] = sheet.column("by", "marker", "author")
        if self.columns["points"] is None:
            raise UsageError(f"{sheet.place} needs a `points` column. Add it to the header row.")
        self.unused = sheet.unused_columns(self.columns.values())

    def read(self, row: Row) -> SheetRow | None:
        """Return what a row says, or None if its item is dropped, or unknown and not marked."""
        text = {name: row.text(column) for name, column in self.columns.items()}
        points = row.number(self.columns["points"])
        item = self.items.get(label(text["item"]))
        self._refuse_unclosed_quote(row)
        if item is None:
            is_blank = points is None and not text["comment"]
            if is_blank or label(text["item"]) in self.dropped:
                return None
            raise row.error(f"{text['item']!r} is not an item. Use one of {', '.join(self.maxima)}")
        if points is not None:
            self._check_points(row, item, points)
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

    def _check_points(self, row: Row, item: str, points: float) -> None:
        refusal = f"{row.text(self.columns['points'])} cannot be given"
        if item == WHOLE_WORK:
            raise row.error(f"{refusal}: points need an item. Write its id, or `total`.")
        self._refuse_split_points(row, item)
        if points > self.maxima[item]:
            raise row.error(f"{refusal}: {item} is out of {self.maxima[item]:g}. Lower the mark.")

    def _refuse_split_points(self, row: Row, item: str) -> None:
        """Refuse `12,5` without quotes, which puts the 5 into the next column."""
        column = self.columns["points"]
        assert column is not None
        next_column = column + 1
        if row.width > len(row.cells):
            may_be_split = True
        elif next_column == self.columns["max"]:
            version_is_in_place = row.text(self.columns["version"]).lower().startswith("v")
            maximum_is_in_place = row.text(next_column) == f"{self.maxima[item]:g}"
            may_be_split = not version_is_in_place and not maximum_is_in_place
        else:
            may_be_split = next_column in self.columns.values()
        if may_be_split:
            row.refuse_split_number(column)

    def _refuse_unclosed_quote(self, row: Row) -> None:
        """Refuse a cell that contains whole rows.

        A later quote can close an open one, and the rows between them then look like a comment.
        """
        separator = row.sheet.separator
        if not separator:  # it is a workbook
            return
        for column, cell in enumerate(row.cells):
            if column == self.columns["text"]:  # students may write anything
                continue
            for line in cell.split("\n")[1:]:
                if self._looks_like_row(line.split(separator)):
                    raise row.error(
                        "a quote opens here and is not closed, so later rows would become part "
                        "of this one. Close the quote."
                    )

    def _looks_like_row(self, cells: list[str]) -> bool:
        item_column = self.columns["item"] or 0
        points_column = self.columns["points"] or 0
        if len(cells) <= max(item_column, points_column):
            return False
        has_item = label(cells[item_column]) in self.items
        has_number_or_blank = re.fullmatch(r'[\d.,"\s]*', cells[points_column]) is not None
        return has_item and has_number_or_blank
