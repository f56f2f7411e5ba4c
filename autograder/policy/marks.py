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
        self.by_row_name = {id_key(grade.student): grade for grade in grades}
        self.by_work_name: dict[str, Grade] = {}
        self.by_any_name: dict[str, set[Grade]] = defaultdict(set)
        for grade in grades:
            if grade.own:
                self.by_work_name.setdefault(id_key(grade.own.student), grade)
            names = [grade.student]
            if grade.person:
                names += [grade.person.name, *grade.person.ids]
            for name in names:
                self.by_any_name[name_key(name)].add(grade)

    def find(self, name: str) -> Grade | None:
        """Find a row by its name in grades.csv, its submission's, or its person's name or id."""
        exact = self.by_row_name.get(id_key(name)) or self.by_work_name.get(id_key(name))
        if exact:
            return exact
        found = list(self.by_any_name.get(name_key(name), []))
        return found[0] if len(found) == 1 else None


def automatic_share(work: Work | None, item: str, lowest: bool = False) -> float | None:
    """Return the share of an item's points that the judge gave. For TOTAL, return their sum.

    With `lowest`, use the least that any grading of this work gave.
    """
    if work is None:
        return None
    shares = work.shares
    if lowest:
        shares = shares | work.lowest_shares
    if item == TOTAL:
        return round(sum(shares.values()), 6)
    return shares.get(item)


def changes_in_sheets(
    rows: list[SheetRow],
    recorded: list[Mark],
    finder: GradeFinder,
    absent: Collection[str],
    now: datetime,
) -> list[Mark]:
    """Return the new, moved and withdrawn marks that make the log agree with the sheets.

    `absent` are the students whose work was left out or undone. Their rows do not count.
    """
    from_sheets = {mark.id: mark for mark in recorded if mark.sheet and not mark.withdrawn}
    # The recorded marks for which no row has been found yet, by what they say.
    unmatched: dict[tuple[object, ...], list[Mark]] = defaultdict(list)
    for mark in from_sheets.values():
        unmatched[_content(mark, finder.find(mark.student))].append(mark)
    earlier = {
        (finder.find(mark.student), mark.item, mark.points): mark
        for mark in recorded
        if not mark.action
    }
    changes = []
    for row in rows:
        if row.is_blank:
            continue
        grade = finder.find(row.student)
        if grade is None:
            if id_key(row.student) in absent:
                continue
            raise UsageError(
                f"{row.sheet}, line {row.line}: {row.student!r} is not exactly one of the "
                "students in grades.csv. Use the name from there, an id or an email address."
            )
        known = _take_match(unmatched[_content(row, grade)], row)
        if known is None:
            changes.append(_new_mark(row, grade, earlier.get((grade, row.item, row.points)), now))
        elif known.line != row.line:
            changes.append(replace(known, line=row.line))
    for marks in unmatched.values():
        changes += [replace(mark, withdrawn=now) for mark in marks]
    return changes


def _take_match(marks: list[Mark], row: SheetRow) -> Mark | None:
    """Remove and return the first mark with the row's version. A row with none fits any."""
    for mark in marks:
        if not row.version or row.version == mark.version:
            marks.remove(mark)
            return mark
    return None


def in_force(marks: list[Mark], version: str) -> list[Mark]:
    """Return those of an item's marks that count. Marks on this version replace older ones."""
    # A mark from the app decides its item, even if it is empty. A sheet's row without points
    # only adds a comment.
    deciding = [mark for mark in marks if mark.points is not None or mark.action]
    current = [mark for mark in deciding if mark.version == version]
    kept = _not_replaced(current or deciding)
    comments = [mark for mark in _not_replaced(marks) if mark not in deciding]
    return [mark for mark in marks if mark in kept or mark in comments]


def _not_replaced(marks: list[Mark]) -> list[Mark]:
    """Return the last marks that have `replaces`, and any after them."""
    replacing = [mark.time for mark in marks if mark.replaces]
    if not replacing:
        return marks
    last = max(replacing)
    return [mark for mark in marks if mark.time > last or (mark.time == last and mark.replaces)]


def _content(mark: Mark | SheetRow, grade: Grade | None) -> tuple[object, ...]:
    """Return what a mark or a row says, so that the two can be compared."""
    return grade, mark.sheet, mark.item, mark.points, mark.comment, mark.replaces, mark.author


def _new_mark(row: SheetRow, grade: Grade, earlier: Mark | None, now: datetime) -> Mark:
    """Make a mark from a sheet's row.

    `earlier` is a mark with the same points, which may be this row before it was moved.
    """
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
