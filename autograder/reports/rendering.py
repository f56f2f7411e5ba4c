"""Sets up the templates that the static pages and the marking app share."""

import base64
import io
import zipfile
from collections.abc import Callable
from functools import cache, partial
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
    """Load the shared templates, and those in the `templates` folder of each of `packages`."""
    loaders = [jinja2.PackageLoader(name) for name in (*packages, "autograder.reports")]
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # optimizing takes longer than it saves
    )
    filters: dict[str, Any] = {
        "mark_difference": excerpts.mark_difference,
        "counted": counted,
        "isolate": excerpts.isolate,
        "number": cell,
        "page": lambda name: quote(file_name(name)),
        "percent": lambda share: f"{round(100 * share)}%",
        "search_text": search_text,
        "signed": explanations.signed,
        "state": score_state,
        "status": status_of,
        "with_code": excerpts.with_code,
        "zip_address": zip_address,
    }
    templates.filters |= filters
    templates.globals |= {
        "REFERENCE": REFERENCE,
        "STYLE": STYLE,
        "explain": explanations,
        "place": place,
    }
    return templates


def page_renderer(assignment: Assignment, name: str) -> Callable[..., str]:
    """Return a function that renders a static page, and gives it the assignment's details."""
    template = _static_environment().get_template(name)
    return partial(
        template.render, spec=assignment.spec, id=assignment.id, datasets=assignment.datasets()
    )


@cache
def _static_environment() -> jinja2.Environment:
    """Return the one environment for all static pages, so that each template is compiled once."""
    return environment()


def zip_address(files: dict[str, str]) -> str:
    """Return a data URL that holds a zip of the files. The same files give the same URL."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return "data:application/zip;base64," + base64.b64encode(buffer.getvalue()).decode()


def score_state(points: float | None, out_of: float) -> str:
    """Return "full", "part", "zero" or "open" (not known yet). Each is also a CSS class."""
    if points is None:
        return "open"
    if points >= out_of:
        return "full"
    return "part" if points > 0 else "zero"


def status_of(grade: Grade) -> str:
    """Return the status as pages show it. An excused student is not missing."""
    return "excused" if grade.excused else grade.status


def search_text(grade: Grade) -> str:
    """Return the names, ids and status by which staff can find a student, one on each line."""
    texts = [grade.student, grade.team, status_of(grade), "late" if grade.days_late else ""]
    if person := grade.person:
        texts += [person.name, *person.ids, person.group]
    for row in grade.participants:
        texts += [row.name, row.number, *row.ids, row.group]
    enrolled = grade.enrolled
    if enrolled and not enrolled.is_anonymous:
        texts += [enrolled.name, enrolled.user, *enrolled.ids, enrolled.team]
    if grade.own:
        sender = grade.own.sender
        texts += [sender.name, sender.number, *chain.from_iterable(sender.members)]
    return "\n".join(dict.fromkeys(filter(None, texts)))
