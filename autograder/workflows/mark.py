"""`autograder mark`: sheets for what a person must mark."""

from dataclasses import dataclass
from pathlib import Path

from autograder.course import Assignment
from autograder.harness.spec import UsageError
from autograder.reports.marking import write_sheets
from autograder.store.folder import Store
from autograder.workflows.gradebook import Gradebook, Records, gradebook, publish
from autograder.workflows.judging import FILES, NEW_WORK, Judging


@dataclass
class Marking:
    """The result of `autograder mark`."""

    book: Gradebook
    sheets: dict[Path, int]  # each new sheet, with its number of rows
    notes: list[str]


def mark(assignment: Assignment, store: Store, markers: list[str]) -> Marking:
    """Read the existing sheets, and write new ones for what is on none of them."""
    with store.locked():
        records = Records(assignment, store)
        judging = Judging(records)
        works = judging.check()
        # Marking may continue after the checks have changed, but not with work that is ungraded.
        if any(causes in ([NEW_WORK], [FILES]) for causes in judging.outdated.values()):
            raise UsageError(
                f"Grading in {store.root} is not finished. Run `autograder grade {assignment.id}`."
            )
        book = gradebook(records, works)
        publish(records, book)
        sheets = write_sheets(assignment, book.grades, book.sheet_rows, store, markers)
    return Marking(book, sheets, [judging.why_outdated()] if judging.outdated else [])
