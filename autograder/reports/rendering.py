"""Sets up the templates that the static pages and the marking app share."""

import base64
import io
import zipfile
from itertools import chain
from typing import Any
from urllib.parse import quote

import jinja2

from autograder.course import Assignment
from autograder.course.names import counted
from autograder.files import file_name
from autograder.harness.notebook import place
from autograder.policy.grades import Grade
from autograder.reports import excerpts, explanations
from autograder.reports.similarity import REFERENCE
from autograder.reports.tables import cell
from autograder.store.records import STYLE


def environment(*packages: str) -> jinja2.Environment:
    """The shared templates, and those in the `templates` folder of each of `packages`."""
    loaders = [jinja2.PackageLoader(name) for name in (*packages, "autograder.reports")]
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters: dict[str, Any] = {
        "against": excerpts.against,
        "counted": counted,
        "isolate": excerpts.isolate,
        "number": cell,
        "page": lambda name: quote(file_name(name)),
        "search_text": search_text,
        "signed": explanations.signed,
        "state": state,
        "status": status_of,
        "with_code": excerpts.with_code,
        "zip_address": zip_address,
    }
    templates.filters |= filters
    templates.globals |= {"REFERENCE": REFERENCE, "place": place, "excerpt": excerpts.excerpt}
    templates.globals |= {"explain": explanations, "STYLE": STYLE}
    return templates


def assignment_environment(assignment: Assignment) -> jinja2.Environment:
    """The shared templates, for the static pages of one assignment."""
    templates = environment()
    templates.globals |= {"spec": assignment.spec, "id": assignment.id}
    templates.globals |= {"datasets": assignment.datasets()}
    return templates


def zip_address(files: dict[str, str]) -> str:
    """A link that holds a zip of some files. The same files always give the same link."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return "data:application/zip;base64," + base64.b64encode(buffer.getvalue()).decode()


def state(points: float | None, out_of: float) -> str:
    """The CSS class for a score."""
    if points is None:
        return "open"
    if points >= out_of:
        return "full"
    return "part" if points > 0 else "zero"


def status_of(grade: Grade) -> str:
    """The status as pages show it. An excused student is not missing."""
    return "excused" if grade.excused else grade.status


def search_text(grade: Grade) -> str:
    """Every name and id by which staff may look for a student, and the status, one a line."""
    texts = [grade.student, grade.team, status_of(grade), "late" if grade.days_late else ""]
    if person := grade.person:
        texts += [person.name, *person.ids, person.group]
    for row in grade.participants:
        texts += [row.name, row.number, *row.ids, row.group]
    if (enrolled := grade.enrolled) and not enrolled.is_anonymous:
        texts += [enrolled.name, enrolled.user, *enrolled.ids, enrolled.team]
    if grade.own:
        sender = grade.own.sender
        texts += [sender.name, sender.number, *chain.from_iterable(sender.members)]
    return "\n".join(dict.fromkeys(filter(None, texts)))
