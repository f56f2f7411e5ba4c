"""Writes grades and feedback for Moodle. A score that is not known is never written."""

import html
import io
import re
import shutil
import zipfile
from datetime import UTC, datetime

from autograder.course.names import listed
from autograder.course.sheets import Row
from autograder.files import write_atomically, write_if_changed
from autograder.harness.spec import Spec, UsageError
from autograder.integrations.exports import left_out, scaled
from autograder.integrations.moodle_worksheet import Worksheet
from autograder.policy.grades import Grade
from autograder.reports.tables import cell, write_text_csv
from autograder.store.folder import Store

NO = {"no", "nein", "non", "нет", "nee", "não", "nie"}
SUMMARY_START = "Points by item: "


def export(spec: Spec, grades: list[Grade], store: Store, worksheet: Worksheet) -> list[str]:
    """Write the worksheet and the feedback zip, and return what to tell the teacher."""
    if worksheet.is_on_scale:
        raise UsageError(f"{worksheet.sheet.place} grades on a scale. Set Moodle to use points.")
    by_number: dict[str, list[Grade]] = {}
    for grade in grades:
        for participant in grade.participants:
            by_number.setdefault(participant.number, []).append(grade)
    has_teams = any(g.team and g.own and g.own.sender.system == "moodle" for g in grades)
    writer = _Writer(spec, store, worksheet, has_teams)
    for row in worksheet.rows:
        # A row has several grades if it is anonymous, and the roster names its team's members.
        of_row = by_number.get(worksheet.number(row), [])
        known = [grade for grade in of_row if grade.total is not None and not grade.excused]
        if known:
            writer.fill(row, known[0])
            writer.placed.update(known)
    lines = writer.write()
    return left_out(grades, writer.placed, worksheet.sheet.place) + lines


def _is_default_group(grade: Grade) -> bool:
    """Return whether this is from Moodle's team of all those who are in no group."""
    return bool(grade.team and grade.own and not grade.own.sender.number)


class _Writer:
    """Fills in the rows of a worksheet, and then writes it together with the feedback zip."""

    def __init__(self, spec: Spec, store: Store, worksheet: Worksheet, has_teams: bool) -> None:
        self.spec = spec
        self.store = store
        self.worksheet = worksheet
        self.has_teams = has_teams
        self.target = store.export_folder / "moodle-worksheet.csv"
        sent = store.sent("moodle")
        self.sent = sent or {}
        self.has_unrecorded_export = sent is None and self.target.exists()
        self.count = 0
        self.is_regrade = False
        self.placed: set[Grade] = set()
        self.pages: dict[str, Grade] = {}  # by the name of their folder in the zip
        self.by_hand: set[Grade] = set()  # whose pages the teacher may have to attach
        self.capped: list[str] = []
        self.changed: list[str] = []
        self.locked: list[str] = []

    def fill(self, row: Row, grade: Grade) -> None:
        """Put a grade into a row, and note where its feedback page goes."""
        worksheet = self.worksheet
        assert grade.total is not None
        if row.text(worksheet.can_change).casefold() in NO:
            self.locked.append(grade.student)
        maximum = row.number(worksheet.maximum)
        if not maximum:
            raise row.error("the maximum grade is missing. Download the worksheet again.")
        points = scaled(grade.total, self.spec, maximum)
        if points > maximum:
            self.capped.append(f"{grade.student} had {points:g}")
            points = maximum
        before = row.number(worksheet.grade)
        if before is not None and before != points:
            self.changed.append(f"{grade.student} {before:g} -> {points:g}")
        row.cells[worksheet.grade] = cell(points)
        self._allow_regrade(row, points, before)
        self.count += 1
        if prefix := self._prefix(row, grade):
            self.pages.setdefault(prefix, grade)
        if not prefix or _is_default_group(grade):
            self.by_hand.add(grade)
            self._add_summary(row, grade)

    def write(self) -> list[str]:
        """Write the files, and return what to tell the teacher."""
        sheet, folder = self.worksheet.sheet, self.store.export_folder
        rows = [sheet.header, *(self._cells(row) for row in sheet.rows)]
        self.store.save_sent("moodle", self.sent)
        write_text_csv(self.target, rows, for_spreadsheet=True)
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
            for prefix, grade in self.pages.items():
                name = f"{prefix}_assignsubmission_file_/feedback.html"
                zipped.write(self.store.feedback_page(grade.student), name)
        write_atomically(folder / "moodle-feedback.zip", archive.getvalue())
        by_hand = folder / "moodle-feedback-by-hand"
        shutil.rmtree(by_hand, ignore_errors=True)
        for page in (self.store.feedback_page(grade.student) for grade in self.by_hand):
            write_if_changed(by_hand / page.name, page.read_bytes())
        lists = {
            "Capped, as Moodle rejects more than its maximum": self.capped,
            "This replaces grades that Moodle has": self.changed,
            "Moodle will skip these locked grades until you unlock them": self.locked,
            "Moodle may skip the feedback of those who are in no group. Attach their pages "
            f"yourself, from {by_hand}": [grade.student for grade in self.by_hand],
        }
        lines = [f"{text}: {listed(sorted(set(names)))}." for text, names in lists.items() if names]
        if self.is_regrade:
            lines.append(
                "If Moodle skips rows as changed since this export, tick its box that allows "
                "updating records that were modified more recently."
            )
        upload = "Upload it first, then moodle-feedback.zip."
        return [*lines, f"Wrote {self.count} grades to {self.target}. {upload}"]

    def _allow_regrade(self, row: Row, points: float, before: float | None) -> None:
        """Update the row's date if it is a regrade, so that Moodle accepts it.

        Moodle skips a row whose "Last modified (grade)" is older than its own record, and it
        can read that date only in English or in ISO form.
        """
        column = self.worksheet.graded_at
        sent = self.sent.setdefault(self.worksheet.number(row), [])
        was_sent_another = self.has_unrecorded_export or any(score != points for score in sent)
        if points not in sent:
            sent.append(points)
        is_in_moodle = before is not None or not row.is_blank(column)
        if column is not None and (was_sent_another or is_in_moodle):
            shown = self.worksheet.date(row, column) or datetime.min
            time = max(datetime.now(UTC), shown.replace(tzinfo=UTC))
            row.cells[column] = time.isoformat(timespec="seconds")
            self.is_regrade = True

    def _prefix(self, row: Row, grade: Grade) -> str:
        """Return the start of a file name that tells Moodle whose it is, or "" if none does."""
        sender = grade.own.sender if grade.own else None
        if sender and sender.prefix and (grade.team or sender.number == self.worksheet.number(row)):
            # That of the default group has no number, so it cannot reach the wrong people.
            return sender.prefix
        if self.has_teams:  # Moodle would read a participant's number as a group's
            return ""
        name = re.sub(r"[_/\\]", " ", row.text(self.worksheet.name)) or "Participant"
        return f"{name}_{self.worksheet.number(row)}"

    def _add_summary(self, row: Row, grade: Grade) -> None:
        """Put the points into the comment, unless the teacher has written one."""
        column = self.worksheet.comments
        if column is None or not (row.is_blank(column) or SUMMARY_START in row.text(column)):
            return
        items = (f"{i.title} {cell(grade.points[i.id])}/{i.points:g}" for i in self.spec.items)
        parts = [f"{SUMMARY_START}{'; '.join(items)}."]
        if grade.penalty:
            parts.append(f"Lateness cost {grade.penalty:g}.")
        parts += [comment for _, comment in grade.remarks]
        row.cells[column] = html.escape(" ".join(parts), quote=False)

    def _cells(self, row: Row) -> list[str]:
        """Return a row's cells, made safe for a spreadsheet.

        The comment is left alone, since Moodle would show the added quote mark to the student.
        """
        comments = self.worksheet.comments
        return [text if n == comments else cell(text) for n, text in enumerate(row.cells)]
