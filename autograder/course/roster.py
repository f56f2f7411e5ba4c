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
# Such as `2`, `+1.5 days` or `36h`. A spreadsheet may write 2 as `2.00E+00`.
DURATION = re.compile(r"\+?(\d{1,3}(?:[.,]\d+)?(?:e\+0[01])?) ?(d|days?|h|hours?|w|weeks?)?")
UNITS = {"d": timedelta(days=1), "h": timedelta(hours=1), "w": timedelta(weeks=1)}


@dataclass(eq=False)
class Person:
    """A student, with what the roster says about them for one assignment."""

    name: str
    ids: tuple[str, ...] = ()  # including any email address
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
    """Read the roster as it applies to one assignment. Return None if the course has none."""
    similar = sorted(path for path in course.root.iterdir() if _looks_like_roster(path))
    if not similar:
        return None
    paths = [p for p in similar if p.stem.casefold() == "roster" and p.suffix.lower() in SUFFIXES]
    if not paths:
        raise UsageError(
            f"{similar[0]} is not read. Save it as roster.csv or roster.xlsx, or move it away."
        )
    all_ids = sorted({id, *course.ids()})
    first, *copies = paths
    roster = _read(first, id, all_ids)
    for path in copies:
        if _details(_read(path, id, all_ids)) != _details(roster):
            raise UsageError(f"{first} and {path} differ. Keep only the one that is right.")
    others = [path for path in similar if path not in paths]
    for path in others:
        roster.notes.append(
            f"{path.name} is not read: the roster is {first.name}. Keep only the one that is right."
        )
    return roster


def _looks_like_roster(path: Path) -> bool:
    is_sheet = path.suffix.lower() in SUFFIXES + OTHER_SUFFIXES
    return is_sheet and path.name.casefold().startswith("roster")


def _details(roster: Roster) -> list[dict[str, object]]:
    """Return the fields of each person, since two `Person` objects are never equal."""
    return [vars(person) for person in roster.people]


def _is_header(labels: list[str]) -> bool:
    return any(name in labels for name in NAMES + LAST_NAMES)


def _read(path: Path, id: str, all_ids: list[str]) -> Roster:
    """Read one roster file for the assignment `id`. `all_ids` are the course's assignments."""
    sheet = read_sheet(path, _is_header, "a `name` column")
    names = _NameColumns(sheet)
    id_columns = [sheet.column(name) for name in (*IDS, *EMAILS)]
    columns = _PolicyColumns(sheet, id, all_ids)
    unused = sheet.unused_columns(
        [names.first, names.last, names.whole, *id_columns, *columns.known]
    )
    about_deadlines = [column for column in unused if _may_be_extension(sheet.labels[column])]

    people: dict[tuple[str, ...], Person] = {}
    notes = []
    for row in sheet.rows:
        name = names.full_name(row)
        if _is_summary(row, name):
            notes.append(f"Line {row.line} of {path.name} is taken for a summary, not a student.")
            continue
        if not name:
            raise row.error("the name is empty. Fill it in, or delete the row.")
        if any("\n" in row.text(column) for column in [*names.parts, *id_columns]):
            raise row.error("a name or id runs over several lines. Check for an unclosed quote.")
        ids = tuple(row.text(column) for column in id_columns if not row.is_blank(column))
        person = Person(name, ids, row.text(names.last), row.text(columns.find(row, "group")))
        extension_column = columns.find(row, "extension")
        if extension_column is not None:
            person.extension = _extension(row, extension_column)
            person.extension_is_general = extension_column == columns.general.get("extension")
        for column in about_deadlines:
            if not row.is_blank(column) and not person.extension:
                person.unread = f"{row.text(column)!r} under {sheet.header[column]!r}"
        person.excused = _is_excused(row, columns.find(row, "excused"), id, all_ids)
        key = (name_key(name), *map(id_key, ids))
        if key in people:
            raise row.error(
                f"{name} is listed twice. Delete one row, or give the two people different ids."
            )
        people[key] = person

    if unused:
        headers = ", ".join(repr(sheet.header[column]) for column in unused)
        notes.append(
            f"These columns of {path.name} are not read: {headers}. If one should count, rename "
            f"it to `id`, `email`, `group`, `extension {id}` or `excused {id}`."
        )
    return Roster(list(people.values()), notes)


class _NameColumns:
    """The columns with the students' names: one whole name, or a first and a last name."""

    def __init__(self, sheet: Sheet) -> None:
        self.first = sheet.column(*FIRST_NAMES)
        self.last = sheet.column(*LAST_NAMES)
        self.whole = sheet.column(*NAMES)
        if self.whole is not None:
            if self.first is None:
                self.last = None  # a last name alone is of no use
            elif self.last is None and sheet.labels[self.whole] == "name":
                self.last = self.whole  # `Name` beside `First name` means the last name
        self.parts = [self.whole] if self.last is None else [self.first, self.last]

    def full_name(self, row: Row) -> str:
        words = [word for column in self.parts for word in row.text(column).split()]
        return " ".join(words)


def _is_summary(row: Row, name: str) -> bool:
    """Return whether a row is a summary, such as `Total`, and not a student.

    That word may stand in the first column, with a number under `name`.
    """
    if any("@" in cell for cell in row.cells):
        return False
    has_name = any(letter.isalpha() for letter in name)
    return bool(NO_STUDENT.fullmatch(label(name if has_name else row.text(0))))


class _PolicyColumns:
    """The columns for groups, extensions and excuses: general ones, and this assignment's own."""

    def __init__(self, sheet: Sheet, id: str, all_ids: list[str]) -> None:
        self.general: dict[str, int] = {}
        self.own: dict[str, int] = {}
        self.known: list[int] = []  # including those of other assignments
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
        """Return the assignment's own column if its cell is filled, or else the general one."""
        for column in (self.own.get(kind), self.general.get(kind)):
            if not row.is_blank(column):
                return column
        return None


def _split_header(header: str, all_ids: list[str]) -> tuple[str, str]:
    """Return the assignment that a header names, in full or as `hw2`, and the header's rest."""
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
    """Read an extension: a length of time, a new deadline, or None for a word such as `no`."""
    text = id_key(row.text(column))
    if text in NO:
        return None
    if row.width > len(row.cells):
        row.refuse_split_number(column)
    if duration := DURATION.fullmatch(text):
        number, unit = duration.groups()
        if not unit:
            unit = "hours" if "hour" in row.sheet.labels[column] else "days"
        return float(number.replace(",", ".")) * UNITS[unit[0]]
    if not possible_dates(row.text(column)):
        raise row.error(
            f"the extension {row.text(column)!r} is neither a number of days nor a date. "
            "Write it like 2 or 2027-03-01."
        )
    return row.time(column, day_ends=True)


def _is_excused(row: Row, column: int | None, id: str, all_ids: list[str]) -> bool:
    text = row.text(column).casefold()
    if not text or text in NO:
        return False
    if text in YES:
        return True
    excused_from = []
    for word in re.findall(r"[^,;\s]+", text):
        assignment, rest = _split_header(label(word), all_ids)
        if rest or not assignment:
            raise row.error(f"excused should be yes, no or a list of assignments, not {text!r}.")
        excused_from.append(assignment)
    return id in excused_from
