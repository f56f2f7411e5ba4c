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
from autograder.workflows.opening import AssignmentArguments, nbgrader_writer, open_assignment


@dataclass
class Exported:
    """The result of an export."""

    lines: list[str]  # what was written and left out, and what to do next
    books: list[Gradebook] = field(default_factory=list)


def to_moodle(assignment: Assignment, store: Store, sheet: Path) -> Exported:
    """Fill in Moodle's grading worksheet. The teams and deadlines in it are stored first."""
    with current_results(assignment, store) as (records, works):
        worksheet = read_worksheet(sheet, {work.sender.name for work in works})
        rows = worksheet.participants()
        attempts = records.latest_attempts()
        records.participants = times.merge_participants(records.participants, rows, False)
        has_newer_work = times.flag_newer_work(times.rows_of(rows, attempts), attempts)
        book = gradebook(records, records.works() if has_newer_work else works)
        if _moodle_numbers(book).isdisjoint(row.number for row in rows):
            raise UsageError(
                f"{sheet} names none of the submissions. Is it the worksheet of another assignment?"
            )
        records.active_downloads[-1].participants = records.participants
        for download in records.active_downloads:
            store.save_download(download)
        publish(records, book)
        return Exported(moodle.export(assignment.spec, book.grades, store, worksheet), [book])


def _moodle_numbers(book: Gradebook) -> set[str]:
    """Return Moodle's numbers for the students who have handed in work."""
    with_work = [grade for grade in book.grades if grade.own]
    return {participant.number for grade in with_work for participant in grade.participants}


def to_canvas(assignment: Assignment, store: Store, sheet: Path | None, column: str) -> Exported:
    """Write a file for Canvas's gradebook import."""
    with current_results(assignment, store) as (records, works):
        book = gradebook(records, works)
        lines = canvas.export(assignment, book.grades, store, records.rules, sheet, column)
        publish(records, book)
        return Exported(lines, [book])


def to_nbgrader(assignment: Assignment, store: Store, course: Path | None) -> Exported:
    """Write the grades into an nbgrader course."""
    from autograder.integrations import nbgrader  # slow to import

    with current_results(assignment, store) as (records, works):
        book = gradebook(records, works)
        publish(records, book)
        default_folder = store.export_folder / "nbgrader"
        writer = nbgrader_writer(assignment, store, course)
        if writer is None:
            writer = nbgrader_writer(assignment, store, default_folder)
        if writer:
            return Exported(writer.write(book.grades), [book])
        course = course or default_folder
        return Exported(nbgrader.export_scores(assignment, book.grades, store, course), [book])


def to_nbgrader_source(assignment: Assignment, store: Store, course: Path | None) -> Exported:
    """Write the assignment as a source notebook for nbgrader."""
    from autograder.integrations import nbgrader

    store.check_owner()
    if assignment.home:
        raise UsageError(
            f"{assignment.id} is not in the kit's own format, so it has no source to export. "
            "To export its grades, use --to nbgrader."
        )
    folder = nbgrader.export_source(assignment, course or store.export_folder / "nbgrader")
    return Exported([f"Wrote {folder}"])


def to_gradescope(assignment: Assignment, store: Store) -> Exported:
    """Write the zip that sets up the assignment's autograder in Gradescope."""
    store.check_owner()
    rules = read_policy(assignment.course).get(assignment.id, Rules())
    rules.waived += Rulings(store.rulings.read()).waived
    return Exported([f"Upload {gradescope.write_zip(assignment, rules, store.export_folder)}"])


def to_term(course: Course, top: Path | None) -> Exported:
    """Write one table for all the assignments whose grades are in `top`."""
    top = top or course.root / "out"
    stores = [Store(top / id, id) for id in course.ids()]
    stores = [store for store in stores if store.has_grades()]
    if not stores:
        raise UsageError(
            f"{top} holds no folder of grades named after an assignment. Grade an assignment "
            "first, or name the folder that holds them with --out."
        )
    books, points, lines = {}, {}, []
    with ExitStack() as stack:  # every folder stays locked until the table is written
        stack.enter_context(lock_folder(top))
        for store in stores:
            arguments = AssignmentArguments(store.assignment_id, store.root)
            assignment, _ = open_assignment(course, arguments)
            records, works = stack.enter_context(current_results(assignment, store))
            book = gradebook(records, works)
            publish(records, book)
            books[assignment.id] = book
            points[assignment.id] = assignment.spec.points
            lines += _notes_for_term(records)
        grades = {id: book.grades for id, book in books.items()}
        policy = read_policy(course)
        write_term(grades, points, policy, read_term(course), top / "term.csv")
    weights = ", ".join(f"{id} {policy.get(id, Rules()).weight:g}" for id in books)
    lines.append(f"`total` is a percentage, and counts missing work as 0. Weights: {weights}.")
    lines.append(f"Wrote {top / 'term.csv'}")
    return Exported(lines, list(books.values()))


def _notes_for_term(records: Records) -> list[str]:
    """Return what staff should know about one assignment's column in the term's table."""
    id = records.assignment.id
    notes = []
    if records.assignment.samples():
        notes.append(f"{id} was graded with synthetic sample data.")
    if system := records.rules.lms_taking_penalty:
        notes.append(f"{id} is without the late penalty that {system} takes.")
    due = records.deadlines().first_due
    if due and due > datetime.now(UTC):
        notes.append(f"{id} is not due yet, but counts in the total.")
    return notes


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
    """Refuse to go on if the assignment has only sample data, unless that is `allowed`."""
    samples = assignment.samples()
    if samples and not allowed:
        raise UsageError(
            f"{assignment.id} has only synthetic sample data here. For real grades, run "
            f"`autograder data {' '.join(samples)}` and grade again. To continue anyway, "
            "pass --sample."
        )
