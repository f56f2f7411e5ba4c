"""Against the real nbgrader: its own commands must accept what the kit writes."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, TOY, grade, run, write

from autograder.authoring.cases import as_handed_in, patched, read_cases
from autograder.course import Course

pytest.importorskip("nbgrader")
BIN = Path(sys.executable).parent


def nbgrader(folder, *args):
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "HOME": str(folder)}
    done = subprocess.run(
        [BIN / "nbgrader", *args], cwd=folder, env=env, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def solved(released, answers):
    """The released notebook, with its answer cells filled in as a student would."""
    notebook = json.loads(released.read_text("utf-8"))
    for cell, answer in zip(notebook["cells"], json.loads(answers)["cells"], strict=True):
        cell["source"] = answer["source"]
    return json.dumps(notebook)


def exported(folder):
    nbgrader(folder, "export")
    with (folder / "grades.csv").open() as file:
        return {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}


@pytest.mark.parametrize(
    "root, id",
    [(TOY, "means"), pytest.param(ROOT, "hw4-divar", marks=pytest.mark.full)],
)
def test_a_course_that_runs_nbgrader(tmp_path, root, id):
    from nbgrader.api import Gradebook

    course, home = Course(root), tmp_path / "nbgrader"
    assignment = course.assignment(id)
    (name,) = assignment.spec.files
    everything = sum(item.points for item in assignment.spec.items)
    assert (
        run(course, "export", id, "--to", "nbgrader-source", "--into", home, "--out", tmp_path) == 0
    )
    write(home / "source" / id, {"numbers.txt": "1 2 6"})
    nbgrader(home, "generate_assignment", id)
    assert "BEGIN SOLUTION" not in (home / "release" / id / name).read_text("utf-8")

    folder = shutil.copytree(home / "release" / id, tmp_path / "student")
    shutil.copy(assignment.folder / name, folder)
    assert "VALIDATION FAILED" in nbgrader(folder, "validate", name)
    right = solved(folder / name, as_handed_in(assignment.reference(), assignment.spec)[name])
    write(folder, {name: right})
    assert "Success!" in nbgrader(folder, "validate", name)

    mistake = read_cases(assignment).mistakes[0]
    wrong = solved(folder / name, as_handed_in(patched(assignment, mistake), assignment.spec)[name])
    stamp = {"timestamp.txt": "2027-03-03 14:05:09.123456 UTC"}
    write(home / "submitted/right" / id, {name: right} | stamp)
    write(home / "submitted/wrong" / id, {name: wrong} | stamp)
    nbgrader(home, "autograde", id, "--student", "right")
    assert exported(home) == {"right": assignment.spec.points}

    url, stem = f"sqlite:///{home}/gradebook.db", Path(name).stem
    with Gradebook(url) as book:
        book.find_grade(mistake.item, stem, id, "right").manual_score = 1
        book.db.commit()
    grades = grade(course, home / "submitted", out := tmp_path / "out", id=id)
    assert float(grades["right"]["total"]) == everything > float(grades["wrong"]["total"])
    for _ in range(2):
        assert run(course, "export", id, "--to", "nbgrader", "--into", home, "--out", out) == 0
    by_hand = everything - float(grades["right"][mistake.item]) + 1
    assert exported(home) == pytest.approx(
        {"right": by_hand, "wrong": float(grades["wrong"]["total"])}
    )
    with Gradebook(url) as book:
        assert str(book.find_submission(id, "wrong").timestamp) == "2027-03-03 14:05:09.123456"
    nbgrader(home, "generate_feedback", id)
    page = (home / "feedback/wrong" / id / f"{stem}.html").read_text("utf-8")
    assert "Hint: " + mistake.hint[:12] in page
