import shutil
from contextlib import ExitStack, closing

import jinja2
import lms_servers
import pytest
from hypothesis import settings
from semester import Staff
from support import TOY

from autograder.course import Course
from autograder.judge.judge import Judge, Settings
from autograder.sandbox import can_sandbox

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("quick")


@pytest.fixture
def course(tmp_path):
    """A copy of the toy course that a test may change."""
    return Course(shutil.copytree(TOY, tmp_path / "course"))


@pytest.fixture(scope="module")
def judge():
    judge = Judge(Settings(TOY, "words", "seed", can_sandbox()))
    yield judge
    judge.close()


@pytest.fixture
def staff(course):
    return Staff(course)


compile_template, compiled = jinja2.Environment.compile, {}


def compile_once(environment, source, *args):
    """Compiling the templates anew for each command would take half of these tests' time."""
    if source not in compiled:
        compiled[source] = compile_template(environment, source, *args)
    return compiled[source]


@pytest.fixture
def open_site(monkeypatch):
    """Starts servers on loopback, with the token set and no waiting between tries."""
    monkeypatch.setenv("MOODLE_TOKEN", lms_servers.TOKEN)
    monkeypatch.setenv("CANVAS_TOKEN", lms_servers.TOKEN)
    monkeypatch.setattr("autograder.integrations.api.connection.FIRST_WAIT", 0)
    monkeypatch.setattr(jinja2.Environment, "compile", compile_once)
    with ExitStack() as stack:
        yield lambda kind: stack.enter_context(closing(kind()))


@pytest.fixture(params=[lms_servers.Moodle, lms_servers.Canvas], ids=["moodle", "canvas"])
def lms(request, open_site):
    return open_site(request.param)
