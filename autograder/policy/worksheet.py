"""Moodle's grading worksheet, whose headers are in the teacher's language."""

import re
from pathlib import Path

from autograder.harness.spec import UsageError
from autograder.policy.roster import EMAILS, NAMES
from autograder.policy.sheets import Row, Sheet

PARTICIPANT = re.compile(r"\D*[^\W\d]\D*(\d+)")
GRADES = ("grade", "bewertung", "note", "calificación")


class Worksheet(Sheet):
    def __init__(self, path: Path) -> None:
        super().__init__(path, lambda labels: sum(map(bool, labels)) > 4, "Moodle's columns")
        self.identifier = self.column("identifier", "id") or 0
        for row in self.rows:
            if not PARTICIPANT.fullmatch(row.text(self.identifier)):
                raise row.fault("the identifier should look like `Participant 4711`.")
        self.email = self.column(*EMAILS)
        self.name = self.column(*NAMES, "nom complet", "nombre completo")
        self.group = self.column("group", "gruppe", "groupe", "grupo")

    def participant(self, row: Row) -> str:
        return re.findall(r"\d+", row.text(self.identifier))[-1]

    def grade_column(self) -> int:
        """In any language it comes just before the maximum, which is the same in every row."""
        if self.column("scale", "skala") is not None:
            raise UsageError(f"{self.path} grades on a scale. Set the assignment to points.")
        if (column := self.column(*GRADES)) is not None:
            return column
        for column in reversed(range(1, len(self.header))):
            values = {row.text(column) for row in self.rows}
            if len(values) == 1 and re.fullmatch(r"\d+([.,]\d+)?", values.pop()):
                return column - 1
        raise UsageError(f"{self.path} has no column of grades followed by their maximum.")

    def time_column(self) -> int | None:
        named = self.column("last modified submission", "zuletzt geändert abgabe")
        # In other languages, it is the first of the two that end in a word in brackets.
        bracketed = [n for n, header in enumerate(self.header) if header.strip().endswith(")")]
        return named if named is not None else bracketed[0] if len(bracketed) == 2 else None
