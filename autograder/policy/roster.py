"""`roster.csv`: who takes the course, and which of them a submission's name can mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from autograder.course import Assignment
from autograder.policy.rules import Rules
from autograder.policy.sheets import EMPTY, Row, Sheet, label

NAMES = ("name", "full name", "student", "student name", "vollständiger name")
FIRST_NAMES = ("first name", "firstname", "given name")
LAST_NAMES = ("last name", "lastname", "surname", "family name")
EMAILS = ("email", "email address", "e mail", "e mail address", "e mail adresse")
IDS = ("id", "student id", "id number", "student number", "sis user id", "username", "login")
YES, NO = {"yes", "y", "x", "true", "1", "ex", "excused"}, {"no", "n", "false", "0", *EMPTY}


@dataclass(eq=False)
class Person:
    name: str
    ids: tuple[str, ...] = ()  # and email
    group: str = ""
    due: datetime | None = None  # with their extension
    excused: bool = False


def fold(text: str) -> str:
    """A name or id without the accents, case, order and leading zeros that systems change."""
    if "@" in text:
        return text.casefold()
    return " ".join(sorted(word.lstrip("0") for word in _words(text)))


class Roster:
    def __init__(self, people: list[Person]) -> None:
        self.people = people
        self.by_id: dict[str, list[Person]] = defaultdict(list)
        self.by_name: dict[str, list[Person]] = defaultdict(list)
        self.groups: dict[str, list[Person]] = defaultdict(list)
        for person in people:
            for key in {fold(i) for id in person.ids for i in (id, id.partition("@")[0])}:
                self.by_id[key].append(person)
            for key in {fold(person.name), *_run_together(person.name)}:
                self.by_name[key].append(person)
            if person.group:
                self.groups["".join(_words(person.group))].append(person)

    def group(self, name: str) -> list[Person]:
        """Canvas writes `Team A` as `teama`."""
        return self.groups.get("".join(_words(name)), [])

    def find(self, name: str, ids: Iterable[str] = ()) -> list[Person]:
        """More than one means that the name is ambiguous."""
        # Old Moodle puts the team before the name, and some sites a login.
        tails = [name[match.end() :] for match in re.finditer("-", name)]
        keys = [(self.by_id, id) for id in ids if id] + [(self.by_name, name), (self.by_id, name)]
        keys += [(self.by_name, tail) for tail in tails] + [(self.by_id, name.partition(" ")[0])]
        return next((index[fold(key)] for index, key in keys if fold(key) in index), [])


def read_roster(assignment: Assignment, rules: Rules) -> Roster | None:
    path = assignment.course.root / "roster.csv"
    if not path.exists():
        return None
    sheet = Sheet(path, lambda labels: {*NAMES, *LAST_NAMES} & set(labels), "a `name` column")
    group, extension, excused = (
        sheet.column(f"{assignment.id} {name}", f"{name} {assignment.id}", name)
        for name in ("group", "extension", "excused")
    )
    names = [sheet.column(*FIRST_NAMES), sheet.column(*LAST_NAMES)]
    names = [sheet.column(*NAMES)] if names[1] is None else names
    columns = [sheet.column(name) for name in (*IDS, *EMAILS)]
    people: dict[tuple[str, ...], Person] = {}
    for row in sheet.rows:
        name = " ".join(" ".join(map(row.text, names)).split())
        ids = tuple(id for id in map(row.text, columns) if id.casefold() not in EMPTY)
        if not name:
            raise row.fault("the name is empty.")
        if (key := (fold(name), *map(fold, ids))) in people:
            raise row.fault(f"{name} is listed twice. Give namesakes different ids.")
        team = "" if row.text(group).casefold() in EMPTY else row.text(group)
        is_excused = _is_excused(row, excused, assignment)
        people[key] = Person(name, ids, team, _due(row, extension, rules), is_excused)
    return Roster(list(people.values()))


def _due(row: Row, column: int | None, rules: Rules) -> datetime | None:
    if days := re.fullmatch(r"(?i)\+?(\d{1,3}(?:[.,]\d+)?) ?(?:d|days?)?", row.text(column)):
        return rules.due and rules.due + timedelta(days=float(days[1].replace(",", ".")))
    return row.time(column, rules.zone, day_ends=True)


def _is_excused(row: Row, column: int | None, assignment: Assignment) -> bool:
    text = row.text(column).casefold()
    if text in YES | NO:
        return text in YES
    listed = set(re.split(r"[,;\s]+", text))
    if listed <= {id.casefold() for id in assignment.course.ids()}:
        return assignment.id.casefold() in listed
    raise row.fault(f"excused should be yes, no or a list of assignments, not {text!r}.")


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text)
    return label("".join(c for c in letters if not unicodedata.combining(c))).split()


def _run_together(name: str) -> Iterator[str]:
    """Canvas writes `One, Student` as `onestudent`."""
    words = _words(name)
    return ("".join(words[start:] + words[:start]) for start in range(len(words)))
