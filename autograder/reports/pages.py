"""The feedback pages and the class page."""

from pathlib import Path
from urllib.parse import quote

import jinja2

from autograder.course import Assignment
from autograder.policy.grades import Grade
from autograder.reports.tables import cell
from autograder.results import Result
from autograder.storage import file_name, write_atomically


class Pages:
    def __init__(self, assignment: Assignment, out: Path) -> None:
        self.out = out
        self.templates = jinja2.Environment(
            loader=jinja2.PackageLoader("autograder.reports"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self.templates.filters |= {"number": cell, "page": lambda name: quote(file_name(name))}
        self.templates.globals |= {"spec": assignment.spec, "datasets": assignment.datasets()}
        (out / "feedback").mkdir(exist_ok=True)

    def write_feedback(self, result: Result, grade: Grade) -> None:
        path = self.out / "feedback" / f"{file_name(result.student)}.html"
        self._write(path, "feedback.html", result=result, grade=grade)

    def write_index(self, grades: list[Grade]) -> None:
        self._write(self.out / "index.html", "index.html", grades=grades)

    def _write(self, path: Path, template: str, **values: object) -> None:
        write_atomically(path, self.templates.get_template(template).render(values).encode())
