"""`autograder export`: grades in other systems' formats, and only from up-to-date results."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from autograder.course import Assignment, Course
from autograder.course.rules import Rules, read_policy, read_term
from autograder.harness.spec import UsageError
from autograder.integrations import canvas, gradescope, moodle, times
from autograder.integrations.moodle_worksheet import read_worksheet
from autograder.policy.grades import Work
from autograder.policy.rulings import Rulings
from autograder.reports.term import write_term
from autograder.store.folder import Store, lock_folder
from autograder.workflows.gradebook import Gradebook, Records, gradebook, publish
from autograder.workflows.judging import Judging
from autograder.workflows.opening import Wanted, nbgrader_writer, open_assignment


@dataclass
class Exported:
    lines: list[str]  # what was written and left out, and what to do next
    books: list[Gradebook] = field(default_factory=list)


def to_moodle(assignment: Assignment, store: Store, sheet: Path, allow_samples: bool) -> Exported:
    """Fill in the teacher's worksheet. What it says of teams and deadlines is taken in first."""
    check_samples(assignment, allow_samples)
    with current_results(assignment, store) as (records, works):
        worksheet = read_worksheet(sheet, {work.sender.name for work in works})
        rows, attempts = worksheet.participants(), records.latest_attempts()
        records.participants = times.merge_participants(records.participants, rows, False)
        has_newer_work = times.flag_newer_work(times.rows_of(rows, attempts), attempts)
        book = gradebook(records, records.works() if has_newer_work else works)
        numbers = {row.number for row in rows}
        if not any(g.own and p.number in numbers for g in book.grades for p in g.participants):
            raise UsageError(
                f"{sheet} names none of the submissions. Is it the worksheet of another assignment?"
            )
        active = [download for download in records.downloads if not download.undone]
        active[-1].participants = records.participants
        for download in active:
            store.save_download(download)
        publish(records, book)
        return Exported(moodle.export(assignment.spec, book.grades, store, worksheet), [book])


def to_canvas(
    assignment: Assignment, store: Store, sheet: Path | None, column: str, allow_samples: bool
) -> Exported:
    check_samples(assignment, allow_samples)
    with current_results(assignment, store) as (records, works):
        book = gradebook(records, works)
        lines = canvas.export(assignment, book.grades, store, records.rules, sheet, column)
        publish(records, book)
        return Exported(lines, [book])


def to_nbgrader(
    assignment: Assignment, store: Store, course: Path | None, allow_samples: bool
) -> Exported:
    from autograder.integrations import nbgrader  # it brings in all of the authors' tools

    check_samples(assignment, allow_samples)
    with current_results(assignment, store) as (records, works):
        book = gradebook(records, works)
        publish(records, book)
        elsewhere = store.export_folder / "nbgrader"
        writer = nbgrader_writer(assignment, store, course)
        if writer := writer or nbgrader_writer(assignment, store, elsewhere):
            return Exported(writer.write(book.grades), [book])
        course = course or elsewhere
        return Exported(nbgrader.export_scores(assignment, book.grades, store, course), [book])


def to_nbgrader_source(
    assignment: Assignment, store: Store, course: Path | None, allow_samples: bool
) -> Exported:
    from autograder.integrations import nbgrader

    check_samples(assignment, allow_samples)
    store.check_owner()
    if assignment.home:
        raise UsageError(
            f"{assignment.id} is not in the kit's own format, so it has no source to export."
        )
    folder = nbgrader.export_source(assignment, course or store.export_folder / "nbgrader")
    return Exported([f"Wrote {folder}"])


def to_gradescope(assignment: Assignment, store: Store, allow_samples: bool) -> Exported:
    check_samples(assignment, allow_samples)
    store.check_owner()
    rules = read_policy(assignment.course).get(assignment.id, Rules())
    rules.waived += Rulings(store.rulings.read()).waived
    return Exported([f"Upload {gradescope.write_zip(assignment, rules, store.export_folder)}"])


def to_term(course: Course, top: Path | None) -> Exported:
    """One table for all the assignments whose grades lie in `top`, which stay locked meanwhile."""
    top = top or course.root / "out"
    stores = [store for id in course.ids() if (store := Store(top / id, id)).has_grades()]
    if not stores:
        raise UsageError(f"{top} holds no folder of grades named after an assignment.")
    books, points, lines = {}, {}, []
    with ExitStack() as stack:
        stack.enter_context(lock_folder(top))
        for store in stores:
            assignment, _ = open_assignment(course, Wanted(store.assignment_id, store.root))
            records, works = stack.enter_context(current_results(assignment, store))
            books[assignment.id] = book = gradebook(records, works)
            publish(records, book)
            if assignment.samples():
                lines.append(f"{assignment.id} was graded with synthetic sample data.")
            if system := records.rules.lms_taking_penalty:
                lines.append(f"{assignment.id} is without the late penalty that {system} takes.")
            if (due := records.deadlines().first_due) and due > datetime.now(UTC):
                lines.append(f"{assignment.id} is not due yet, but counts in the total.")
            points[assignment.id] = assignment.spec.points
        grades = {id: book.grades for id, book in books.items()}
        policy = read_policy(course)
        write_term(grades, points, policy, read_term(course), top / "term.csv")
        weights = (f"{id} {policy.get(id, Rules()).weight:g}" for id in books)
        lines.append(
            f"`total` is a percentage, and counts missing work as 0. Weights: {', '.join(weights)}."
        )
    return Exported([*lines, f"Wrote {top / 'term.csv'}"], list(books.values()))


@contextmanager
def current_results(assignment: Assignment, store: Store) -> Iterator[tuple[Records, list[Work]]]:
    """Lock the store, and refuse if any result in it is out of date."""
    with store.locked():
        records = Records(assignment, store)
        judging = Judging(records)
        works = judging.check()
        if judging.outdated:
            raise UsageError(judging.why_outdated())
        yield records, works


def check_samples(assignment: Assignment, allowed: bool) -> None:
    if (samples := assignment.samples()) and not allowed:
        raise UsageError(
            f"{assignment.id} has only synthetic sample data here. For real grades, run "
            f"`autograder data {' '.join(samples)}` and grade again. To go on all the same, "
            "pass --sample."
        )
