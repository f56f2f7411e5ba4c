"""Puts the app together: its views, templates and error messages."""

from functools import cache
from typing import Any

import jinja2
from flask import Flask, Response, current_app, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from autograder.harness.spec import UsageError
from autograder.intake.submission import for_staff
from autograder.reports.rendering import environment
from autograder.store.records import DAYS_LATE, TOTAL
from autograder.web import context, markdown
from autograder.web.access import Access
from autograder.web.views import groups, history, marking, pairs, queue, students, waivers
from autograder.workflows.live.decisions import decisions_token
from autograder.workflows.live.marking import MAX_COMMENT, Conflict, describe, marks_token
from autograder.workflows.live.session import MarkingSession
from autograder.workflows.live.state import key_of
from autograder.workflows.settle import attempts_of

MAX_REQUEST_BYTES = 2**20  # a group of 20,000 students fits


def create_app(sessions: dict[str, MarkingSession], access: Access) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = MAX_REQUEST_BYTES
    app.extensions |= {"sessions": sessions, "templates": _templates()}
    app.before_request(access.check)
    app.after_request(access.finish)
    app.add_url_rule("/", view_func=home)
    app.add_url_rule("/search.js", view_func=search_script)
    for module in (queue, marking, students, groups, waivers, pairs, history):
        app.register_blueprint(module.views, url_prefix="/class/<name>")
    for kind in (HTTPException, UsageError, OSError):
        app.register_error_handler(kind, error_response)
    return app


@cache
def _templates() -> jinja2.Environment:
    """Load the shared templates and the app's own, with the functions that they call."""
    templates = environment("autograder.web")
    filters: dict[str, Any] = {
        "for_staff": for_staff,
        "html": markdown.to_html,
        "key": key_of,
        "name": context.name_of,
        "without_commands": context.without_commands,
    }
    templates.filters |= filters
    templates.globals |= {
        "DAYS_LATE": DAYS_LATE,
        "MAX_COMMENT": MAX_COMMENT,
        "TOTAL": TOTAL,
        "attempts_of": attempts_of,
        "decisions_token": decisions_token,
        "describe": describe,
        "g": g,
        "hides_names": context.hides_names,
        "link": context.link,
        "marks_token": marks_token,
        "request": request,
        "url_for": url_for,
    }
    return templates


def home() -> ResponseReturnValue:
    """Show the list of classes, or go straight to the only one."""
    sessions = current_app.extensions["sessions"]
    if len(sessions) == 1:
        (name,) = sessions
        return redirect(url_for("queue.show", name=name, token=request.args.get("token")))
    return context.render("home.html", sessions=sessions)


def search_script() -> Response:
    return Response(context.render("search.js"), mimetype="text/javascript")


def error_response(error: Exception) -> ResponseReturnValue:
    """Say what went wrong: as a page, or as an answer to the form that was sent."""
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or ""
    elif isinstance(error, Conflict):
        return {"message": message, "conflict": True, "seen": error.seen}, 409
    elif isinstance(error, OSError):
        status = 500
    if request.method == "POST":
        return {"message": message}, status
    return context.render("refusal.html", message=message), status
