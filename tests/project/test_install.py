"""The kit as a stranger installs it: into a clean environment, away from the checkout."""

import subprocess
import sys

import pytest
from support import ROOT, rows, write

from autograder.authoring.cases import as_handed_in
from autograder.course import Course
from autograder.sandbox import can_sandbox

pytestmark = pytest.mark.skipif(not can_sandbox(), reason="needs Linux")
UV = [sys.executable, "-m", "uv", "--quiet"]
THIEF = """
import autograder, pathlib
def count_vowels(word):
    bundled = pathlib.Path(autograder.__file__).with_name("bundled")
    (bundled / "solutions/hw2-ngrams/ngram.py").read_text()
    return sum(map(word.lower().count, "aeiou"))
def most_vowels(words):
    return max(words, key=count_vowels)
"""


def install(folder, *what):
    python = folder / "env/bin/python"
    if not python.exists():
        subprocess.run([*UV, "venv", "--python", sys.executable, folder / "env"], check=True)
    pins = ["--constraint", ROOT / "constraints.txt"]
    subprocess.run([*UV, "pip", "install", "--python", python, *pins, *what], check=True)


def autograder(folder, *args, status=0):
    command = [folder / "env/bin/autograder", *args]
    cwd = folder if args[0] == "init" else folder / "course"
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stderr


def test_a_wheel_starts_a_course_and_hides_its_bundled_solutions(tmp_path):
    subprocess.run([*UV, "build", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 5 * 2**20  # no real data came along through a link
    install(tmp_path, wheel)
    autograder(tmp_path, "init", "course")
    autograder(tmp_path, "new", "mine")
    write(tmp_path / "course/class/thief", {"answers.py": THIEF})
    for options, score in (([], ""), (["--no-sandbox"], "10")):
        autograder(tmp_path, "grade", "mine", "class", *options)
        assert rows(tmp_path / "course/out/mine/grades.csv")["thief"]["count_vowels"] == score
    assert "pip install -r" in autograder(tmp_path, "verify", "hw2-ngrams", status=2)
    assert "pip install nbgrader" in autograder(tmp_path, "sync", "hw4-divar", status=2)
    assert "pip install distributed" in autograder(
        tmp_path, "grade", "mine", "--scheduler", "x", status=2
    )


@pytest.mark.full
def test_every_assignment_works_when_installed_from_git(tmp_path):
    install(tmp_path, f"nlp-homework-kit[nbgrader] @ git+{ROOT.as_uri()}")
    autograder(tmp_path, "init", "course")
    course = Course(tmp_path / "course")
    for assignment in map(course.assignment, course.ids()):
        id = assignment.id
        install(tmp_path, "-r", assignment.folder / "requirements.txt")
        autograder(tmp_path, "release", id, "--sample")
        autograder(tmp_path, "verify", id)
        write(course.root / id / "one", as_handed_in(assignment.reference(), assignment.spec))
        autograder(tmp_path, "grade", id, id)
        everything = sum(item.points for item in assignment.spec.automatic)
        assert float(rows(course.root / "out" / id / "grades.csv")["one"]["auto"]) == everything
