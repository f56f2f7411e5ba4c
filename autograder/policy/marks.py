"""Which marks count, and how the rows of marking sheets become recorded marks."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from msgspec.structs import replace

from autograder.course.names import id_key, name_key
from autograder.files import digest
from autograder.harness.spec import UsageError
from autograder.policy.grades import Grade, Work
from autograder.store.records import TOTAL, Mark, SheetRow


class GradeFinder:
    """Finds the row of the gradebook that a marker means."""

    def __init__(self, grades: list[Grade]) -> None:
        self.rows = {id_key(grade.student): grade for grade in grades}
        self.stored = {id_key(grade.own.student): grade for grade in reversed(grades) if grade.own}
        self.others: dict[str, set[Grade]] = defaultdict(set)
        for grade in grades:
            person = grade.person
            for name in (grade.student, *((person.name, *person.ids) if person else ())):
                self.others[name_key(name)].add(grade)

    def find(self, name: str) -> Grade | None:
        """By the name in grades.csv, the name of the submission, or the person's name or id."""
        if exact := self.rows.get(id_key(name)) or self.stored.get(id_key(name)):
            return exact
        found = self.others.get(name_key(name), set())
        return next(iter(found)) if len(found) == 1 else None


def automatic_share(work: Work | None, item: str, lowest: bool = False) -> float | None:
    """What the judge gave for an item, or for all of them. With `lowest`, the least it has."""
    if work is None:
        return None
    shares = work.shares | work.lowest_shares if lowest else work.shares
    return round(sum(shares.values()), 6) if item == TOTAL else shares.get(item)


def changes_in_sheets(
    rows: list[SheetRow],
    recorded: list[Mark],
    names: GradeFinder,
    absent: Collection[str],
    now: datetime,
) -> list[Mark]:
    """The marks to record so that the record agrees with the sheets: new, moved and withdrawn.

    `absent` are those whose work was left out or undone. Their rows do not count.
    """
    from_sheets = {mark.id: mark for mark in recorded if mark.sheet and not mark.withdrawn}
    waiting: dict[tuple[object, ...], list[Mark]] = defaultdict(list)
    for mark in from_sheets.values():
        waiting[_content(mark, names.find(mark.student))].append(mark)
    earlier = {(names.find(m.student), m.item, m.points): m for m in recorded if not m.action}
    changes = []
    for row in rows:
        if row.is_blank:
            continue
        if not (grade := names.find(row.student)):
            if id_key(row.student) in absent:
                continue
            raise UsageError(
                f"{row.sheet}, line {row.line}: {row.student!r} is not exactly one of the "
                "students in grades.csv. Use the name from there, an id or an email address."
            )
        same = (m for m in waiting[_content(row, grade)] if row.version in ("", m.version))
        if known := next(same, None):
            waiting[_content(row, grade)].remove(known)
            if known.line != row.line:
                changes.append(replace(known, line=row.line))
        else:
            changes.append(_new_mark(row, grade, earlier.get((grade, row.item, row.points)), now))
    gone = (mark for marks in waiting.values() for mark in marks)
    return changes + [replace(mark, withdrawn=now) for mark in gone]


def in_force(marks: list[Mark], version: str) -> list[Mark]:
    """Of the marks on one item, those that count. Marks on the present work replace older ones."""
    # A mark from the app says all about its item, even if it is empty. A sheet's row may only
    # add a comment, which replaces no points.
    deciding = [mark for mark in marks if mark.points is not None or mark.action]
    current = [mark for mark in deciding if mark.version == version]
    kept = _not_replaced(current or deciding)
    comments = [mark for mark in _not_replaced(marks) if mark not in deciding]
    return [mark for mark in marks if mark in kept or mark in comments]


def _not_replaced(marks: list[Mark]) -> list[Mark]:
    replacing = [mark.time for mark in marks if mark.replaces]
    if not replacing:
        return marks
    last = max(replacing)
    return [mark for mark in marks if mark.time > last or (mark.time == last and mark.replaces)]


def _content(mark: Mark | SheetRow, grade: Grade | None) -> tuple[object, ...]:
    return grade, mark.sheet, mark.item, mark.points, mark.comment, mark.replaces, mark.author


def _new_mark(row: SheetRow, grade: Grade, earlier: Mark | None, now: datetime) -> Mark:
    """`earlier` is a mark with the same points, which may be this row before it was moved."""
    version = grade.version(row.item)
    if earlier and not row.replaces:
        version = earlier.version  # a row typed by hand is about the work when it first appeared
    return Mark(
        id=digest([now.isoformat(), row.sheet, str(row.line)])[:12],
        student=grade.student,
        item=row.item,
        points=row.points,
        comment=row.comment,
        author=row.author,
        time=now,
        version=row.version or version,
        # A sheet may come back long after it was filled in, when the judge still gave less.
        automatic=automatic_share(grade.work, row.item, lowest=not row.replaces),
        replaces=row.replaces,
        sheet=row.sheet,
        line=row.line,
    )
