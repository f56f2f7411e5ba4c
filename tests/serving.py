"""A small class for the tests of the marking app, and markers who use its forms."""

import json
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

from bs4 import BeautifulSoup
from semester import RUBRIC, Staff
from support import TOY, submission, write, write_class
from werkzeug.datastructures import MultiDict

from autograder.course import Course
from autograder.files import digest
from autograder.web.access import Access
from autograder.web.app import create_app
from autograder.workflows.live.session import MarkingSession
from autograder.workflows.live.sources import find_sources

INJECTION = "<img src=x onerror=alert(1)>"
WRITTEN_ITEM = """
[[item]]
id = "why"
title = "Explain it"
points = 5
file = "answers.md"
manual = true
"""
QUESTIONS = "## 1. Why lower case?\n\n{}\n\n## 2. What is a word?\n\n{}\n"
GUIDES = [f"### BEGIN SOLUTION\n{text}\n### END SOLUTION" for text in ("To merge.", "Letters.")]
NO_PUNCTUATION = "return text.lower().split()"  # fails one public check of four: 7.5 points


def work(first="Because.", second="Anything.", **bodies):
    return submission(**bodies) | {"answers.md": QUESTIONS.format(first, second)}


CLASS = {
    "ann": work("So that The is the.", "A run of letters."),
    "bob": work(split=NO_PUNCTUATION),
    "cyd": work(split=NO_PUNCTUATION, top="# Mine."),
    "dee": work(INJECTION, "کتاب نو", longest="return 1 / 0", top=f"# {INJECTION}"),
    "eve": work("No idea.", count="while True: pass"),
}


@cache
def _graded_course(folder):
    root = shutil.copytree(TOY, folder / "served")
    rubric = (root / RUBRIC).read_text().replace("points = 40", "points = 45")
    files = {
        RUBRIC: rubric.replace('"report.py"]', '"report.py", "answers.md"]') + WRITTEN_ITEM,
        "assignments/words/answers.md": QUESTIONS.format(*["Your answer here."] * 2),
        "solutions/words/answers.md": QUESTIONS.format(*GUIDES),
    }
    Staff(Course(write(root, files))).grade(write_class(folder / "served-class", CLASS))
    return root


def graded_class(tmp_path_factory):
    """The staff of a course of their own, in which CLASS has been graded. It is graded once."""
    original = _graded_course(tmp_path_factory.getbasetemp())
    return Staff(Course(shutil.copytree(original, tmp_path_factory.mktemp("app") / "course")))


def key(student):
    return digest([student])[:12]


class App:
    """The app in this process, with no server."""

    def __init__(self, course, id="words"):
        (source,) = find_sources(course, id, None)
        self.session, self.access = MarkingSession(source), Access(b"secret", ["ta1", "ta2"])
        self.flask = create_app({id: self.session}, self.access)
        self.ta1, self.ta2 = (Marker(self, name, f"/class/{id}") for name in ("ta1", "ta2"))

    def finish_regrade(self):
        self.session.regrading.wait(120)
        assert not self.session.regrading.has_failed, self.session.regrading.report


class Marker:
    def __init__(self, app, name, base):
        self.client, self.base = app.flask.test_client(), base
        self.client.get("/", query_string={"token": app.access.tokens[name]})
        self.headers = {"X-Form-Key": self.open("/history").select_one("#page")["data-form-key"]}

    def open(self, path):
        response = self.client.get(self.base + path.removeprefix(self.base), follow_redirects=True)
        assert response.status_code == 200, response.text[-300:]
        return BeautifulSoup(response.text, "html.parser")

    def post(self, path, status=200, **fields):
        path = self.base + path.removeprefix(self.base)
        response = self.client.post(path, data=MultiDict(fields), headers=self.headers)
        assert response.status_code == status, response.text
        return response.json

    def send(self, form, status=200, **changes):
        """Submit a form as a browser would, with some fields changed."""
        fields = {}
        for field in form.select("input[name], textarea[name]"):
            if field.get("type") != "checkbox" or field.has_attr("checked"):
                value = field.text if field.name == "textarea" else field.get("value", "")
                fields.setdefault(field["name"], []).append(value)
        return self.post(form["action"], status, **fields | changes)

    def form(self, student, item="why"):
        return self.open(f"/mark/{item}/{key(student)}").select_one("#verdict")

    def mark(self, student, item="why", status=200, **fields):
        return self.send(self.form(student, item), status, **fields)

    def score(self, student, item="why"):
        return self.open(f"/mark/{item}/{key(student)}").select_one(".big b").text

    def deduction(self, item, points, comment):
        return self.post(f"/rubric/{item}", points=points, comment=comment)["tick"]

    def case(self, student):
        """The forms of a student's case in the queue."""
        cases = self.open("/").select(".case")
        return [form for case in cases if student in case.a.text for form in case.select("form")]


@contextmanager
def server(course, port=0):
    """A real `autograder serve`. Gives its process, and the links of ta1 and ta2."""
    command = [sys.executable, "-m", "autograder", "--course", course.root, "serve"]
    command += ["--port", str(port), "--by", "ta1", "ta2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, [re.search(r"http\S+", process.stdout.readline())[0] for _ in range(2)]
        finally:
            process.send_signal(signal.SIGTERM)
            process.communicate(timeout=60)


def notebook_with(outputs, text):
    """The toy notebook as it is handed out, with a text cell and a cell that has these outputs."""
    notebook = json.loads((TOY / "assignments/means/means.ipynb").read_text())
    notebook["cells"] += [
        {"cell_type": "markdown", "source": text},
        {"cell_type": "code", "source": ["x = 1\n", "y = 2"], "outputs": outputs},
    ]
    return json.dumps(notebook)
