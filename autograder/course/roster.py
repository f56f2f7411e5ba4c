"""The roster: who takes the course, with their partners, extensions and excuses."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from difflib import get_close_matches
from pathlib import Path

from autograder.course import Course
from autograder.course.dates import possible_dates
from autograder.course.names import id_key, name_key
from autograder.course.sheets import Row, Sheet, label, read_sheet
from autograder.harness.spec import UsageError

NAMES = ("name", "full name", "student", "student name", "vollständiger name")
FIRST_NAMES = ("first name", "firstname", "given name")
LAST_NAMES = ("last name", "lastname", "surname", "family name")
EMAILS = ("email", "email address", "e mail", "e mail address", "e mail adresse")
IDS = (
    *("id", "student id", "id number", "student number", "sis user id"),
    *("username", "login", "sis login id"),
)
YES = {"yes", "y", "x", "true", "1", "ex", "excused"}
NO = {"no", "n", "false", "0"}
SUFFIXES = (".csv", ".tsv", ".xlsx")
OTHER_SUFFIXES = (".txt", ".xls", ".xlsm", ".ods", ".numbers")  # sheets that are not read
# What each kind of column may be called, once any assignment's id is taken out of its header.
KINDS = {
    "group": re.compile(r"(group|team)( name)?"),
    "extension": re.compile(r"(deadline )?extensions?( in)?( (days?|hours?|date|until))?"),
    "excused": re.compile(r"excused?|exempt"),
}
# Names of the rows that spreadsheets and Canvas's gradebook add to a list of students.
NO_STUDENT = re.compile(
    r"((grand |sub ?|class )?(totals?|average|count)|summe|gesamt|итого|points possible)"
    r"( students)?( \d+)?( students)?|\d+ students"
)
DEADLINE_WORDS = ("extension", "extended", "deadline", "due", "days", "verlängerung", "продление")
DURATION = re.compile(r"\+?(\d{1,3}(?:[.,]\d+)?(?:e\+0[01])?) ?(d|days?|h|hours?|w|weeks?)?")
UNITS = {"d": timedelta(days=1), "h": timedelta(hours=1), "w": timedelta(weeks=1)}


@dataclass(eq=False)
class Person:
    name: str
    ids: tuple[str, ...] = ()  # with any email address
    last_name: str = ""  # if the roster has a column for it
    group: str = ""
    extension: timedelta | datetime | None = None
    extension_is_general: bool = False  # its column names no assignment
    unread: str = ""  # a cell that may be an extension, in a column that was not understood
    excused: bool = False


@dataclass
class Roster:
    people: list[Person]
    notes: list[str] = field(default_factory=list)  # what was not read


def read_roster(course: Course, id: str) -> Roster | None:
    """The roster as it applies to one assignment, or None if the course has none."""
    similar = sorted(p for p in course.root.iterdir() if p.name.casefold().startswith("roster"))
    similar = [path for path in similar if path.suffix.lower() in SUFFIXES + OTHER_SUFFIXES]
    paths = [p for p in similar if p.stem.casefold() == "roster" and p.suffix.lower() in SUFFIXES]
    if not paths:
        if similar:
            raise UsageError(
                f"{similar[0]} is not read. Save it as roster.csv or roster.xlsx, or move it away."
            )
        return None
    roster, *copies = [_read(path, id, sorted({id, *course.ids()})) for path in paths]
    for path, copy in zip(paths[1:], copies, strict=True):
        if list(map(vars, copy.people)) != list(map(vars, roster.people)):
            raise UsageError(f"{paths[0]} and {path} differ. Keep only the one that is right.")
    others = (path for path in similar if path not in paths)
    roster.notes += [f"{path.name} is not read: the roster is {paths[0].name}." for path in others]
    return roster


def _read(path: Path, id: str, all_ids: list[str]) -> Roster:
    sheet = read_sheet(path, lambda labels: {*NAMES, *LAST_NAMES} & set(labels), "a `name` column")
    first, last, whole = (sheet.column(*names) for names in (FIRST_NAMES, LAST_NAMES, NAMES))
    if last is None and first is not None and sheet.labels[whole or 0] == "name":
        last = whole  # `Name` beside `First name`
    name_columns = [whole] if last is None else [first, last]
    if first is None and whole is not None:
        name_columns, last = [whole], None
    id_columns = [sheet.column(name) for name in (*IDS, *EMAILS)]
    columns = _PolicyColumns(sheet, id, all_ids)
    unused = sheet.unused_columns([first, last, whole, *id_columns, *columns.known])
    about_deadlines = [n for n in unused if _may_be_extension(sheet.labels[n])]

    people: dict[tuple[str, ...], Person] = {}
    notes = []
    for row in sheet.rows:
        name = " ".join(" ".join(map(row.text, name_columns)).split())
        if _is_summary(row, name):
            notes.append(f"Line {row.line} of {path.name} is taken for a summary, not a student.")
            continue
        if not name:
            raise row.error("the name is empty.")
        if any("\n" in row.text(column) for column in [*name_columns, *id_columns]):
            raise row.error("a name or id runs over several lines. Is a quote not closed?")
        ids = tuple(row.text(column) for column in id_columns if not row.is_blank(column))
        person = Person(name, ids, row.text(last), row.text(columns.find(row, "group")))
        if (column := columns.find(row, "extension")) is not None:
            person.extension = _extension(row, column)
            person.extension_is_general = column == columns.general.get("extension")
        for column in about_deadlines:
            if not row.is_blank(column) and not person.extension:
                person.unread = f"{row.text(column)!r} under {sheet.header[column]!r}"
        person.excused = _is_excused(row, columns.find(row, "excused"), id, all_ids)
        key = (name_key(name), *map(id_key, ids))
        if key in people:
            raise row.error(f"{name} is listed twice. Give namesakes different ids.")
        people[key] = person

    roster = Roster(list(people.values()), notes)
    if unused:
        headers = ", ".join(repr(sheet.header[column]) for column in unused)
        roster.notes.append(f"These columns of {path.name} are not read: {headers}.")
    return roster


def _is_summary(row: Row, name: str) -> bool:
    """A row such as `Total`. That word may stand in the first column, and a count under `name`."""
    if any("@" in cell for cell in row.cells):
        return False
    has_name = any(letter.isalpha() for letter in name)
    return bool(NO_STUDENT.fullmatch(label(name if has_name else row.text(0))))


class _PolicyColumns:
    """The columns for groups, extensions and excuses: general ones, and this assignment's own."""

    def __init__(self, sheet: Sheet, id: str, all_ids: list[str]) -> None:
        self.general: dict[str, int] = {}
        self.own: dict[str, int] = {}
        self.known: list[int] = []  # with those of other assignments
        for column, header in enumerate(sheet.labels):
            owner, rest = _split_header(header, all_ids)
            if owner and owner != id:
                self.known.append(column)
                continue
            for kind, pattern in KINDS.items():
                if pattern.fullmatch(rest):
                    found = self.own if owner else self.general
                    if kind in found:
                        both = f"{sheet.header[found[kind]]!r} and {sheet.header[column]!r}"
                        raise UsageError(f"{sheet.place} has both {both}. Keep only one.")
                    found[kind] = column
                    self.known.append(column)

    def find(self, row: Row, kind: str) -> int | None:
        """The cell that applies. A blank in the assignment's own column leaves the general one."""
        for column in (self.own.get(kind), self.general.get(kind)):
            if not row.is_blank(column):
                return column
        return None


def _split_header(header: str, all_ids: list[str]) -> tuple[str, str]:
    """The assignment that a header names, in full or as `hw2`, and the rest of the header."""
    first_words = [label(id).partition(" ")[0] for id in all_ids]
    names = {label(id): id for id in all_ids}
    for word, id in zip(first_words, all_ids, strict=True):
        if first_words.count(word) == 1:
            names.setdefault(word, id)
    for name in sorted(names, key=len, reverse=True):
        before, found, after = f" {header} ".partition(f" {name} ")
        if found:
            words = f"{before} {after}".split()
            return names[name], " ".join(word for word in words if word != "for")
    return "", header


def _may_be_extension(header: str) -> bool:
    return any(get_close_matches(word, DEADLINE_WORDS, cutoff=0.8) for word in header.split())


def _extension(row: Row, column: int) -> timedelta | datetime | None:
    text = id_key(row.text(column))
    if text in NO:
        return None
    if row.width > len(row.cells):
        row.refuse_split_number(column)
    if duration := DURATION.fullmatch(text):
        unit = duration[2] or ("h" if "hour" in row.sheet.labels[column] else "d")
        return float(duration[1].replace(",", ".")) * UNITS[unit[0]]
    if not possible_dates(row.text(column)):
        raise row.error(
            f"the extension {row.text(column)!r} is neither a number of days, such as 2, "
            "nor a date, such as 2027-03-01."
        )
    return row.time(column, day_ends=True)


def _is_excused(row: Row, column: int | None, id: str, all_ids: list[str]) -> bool:
    text = row.text(column).casefold()
    if not text or text in NO:
        return False
    if text in YES:
        return True
    named = [_split_header(label(word), all_ids) for word in re.split(r"[,;\s]+", text) if word]
    if any(rest or not owner for owner, rest in named):
        raise row.error(f"excused should be yes, no or a list of assignments, not {text!r}.")
    return (id, "") in named
