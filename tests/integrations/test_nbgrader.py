"""Against the real nbgrader: its own commands must accept what the kit writes."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, TOY, edit, grade, run, write

from autograder.authoring.cases import as_handed_in, patched, read_cases
from autograder.course import Course

pytest.importorskip("nbgrader")
BIN = Path(sys.executable).parent
SCRIPT = "<script>alert(1)</script>"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def nbgrader(folder, *args):
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "HOME": str(folder)}
    env.pop("XDG_DATA_HOME", None)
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
    options = ["--into", home, "--sample"]
    assert run(course, "export", id, "--to", "nbgrader-source", *options) == 0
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
        assert run(course, "export", id, "--to", "nbgrader", *options, "--out", out) == 0
    by_hand = everything - float(grades["right"][mistake.item]) + 1
    assert exported(home) == pytest.approx(
        {"right": by_hand, "wrong": float(grades["wrong"]["total"])}
    )
    with Gradebook(url) as book:
        assert str(book.find_submission(id, "wrong").timestamp) == "2027-03-03 14:05:09.123456"
    nbgrader(home, "generate_feedback", id)
    page = (home / "feedback/wrong" / id / f"{stem}.html").read_text("utf-8")
    assert "Hint: " + mistake.hint[:12] in page


def test_from_submit_to_fetch_feedback(course, tmp_path):
    from nbgrader.api import Gradebook

    rubric = "assignments/means/assignment.toml"
    edit(course, rubric, "points = 30", "points = 20")
    edit(course, rubric, 'id = "centre"', 'id = "centre"\nbonus = true')
    home, laptop, out = tmp_path / "teacher", tmp_path / "student", tmp_path / "out"
    (tmp_path / "exchange").mkdir(0o777)
    config = f"c.CourseDirectory.course_id = 'nlp'\nc.Exchange.root = '{tmp_path}/exchange'\n"
    for folder in (home, laptop):
        write(folder, {"nbgrader_config.py": config})
    assert run(course, "export", "means", "--to", "nbgrader-source", "--into", home) == 0
    nbgrader(home, "generate_assignment", "means")
    nbgrader(home, "release_assignment", "means")
    nbgrader(laptop, "fetch_assignment", "means")

    means, path = course.assignment("means"), laptop / "means/means.ipynb"
    work = json.loads(solved(path, as_handed_in(means.reference(), means.spec)["means.ipynb"]))
    plot = {"image/png": PIXEL, "text/html": SCRIPT, "text/plain": "<Figure>"}
    output = {"output_type": "display_data", "metadata": {}, "data": plot}
    work["cells"] += [
        {"cell_type": "markdown", "metadata": {}, "source": f"My own thoughts. {SCRIPT}"},
        {"cell_type": "code", "metadata": {}, "source": "1", "outputs": [output]},
    ]
    path.write_text(json.dumps(work))
    nbgrader(laptop, "submit", "means")
    nbgrader(home, "collect", "means")
    (student,) = (folder.name for folder in (home / "submitted").iterdir())

    endless = json.dumps(work).replace("def mean(", "def mean(*_):\\n    while 1: pass\\ndef old(")
    stamp = {"timestamp.txt": "2999-01-02 12:00:00 UTC"}
    write(home / "submitted/late/means", {"means.ipynb": endless} | stamp)
    write(home / "submitted/lowered/means", {"means.ipynb": json.dumps(work)})
    policy = "[means]\ndue = 2999-01-01T23:59:00Z\npercent_per_day = 10\n"
    write(course.root, {"policy.toml": policy})
    marks = f"student,item,points,comment\nlowered,total,5,\n{student},mean,9,Name it better\n"
    write(out, {"marking/a.csv": marks})
    assert grade(course, home / "submitted", out, id="means")["late"]["status"] == "review"
    export = ["export", "means", "--to", "nbgrader", "--into", home, "--out", out]
    assert run(course, *export) == 0
    with Gradebook(f"sqlite:///{home}/gradebook.db") as book:
        late = book.find_submission("means", "late")
        assert late.late_submission_penalty == pytest.approx(late.score / 10) and late.score
        comments = [each.auto_comment for each in late.notebooks[0].comments if each.auto_comment]
        assert comments == ["A person will look at your work before the score is final."]
        # What formgrader saves when its "full credit" button is pressed on each of these.
        book.find_grade("centre", "means", "means", student).manual_score = 0
        book.find_grade("mean", "means", "means", "late").manual_score = 10
        book.db.commit()
    assert run(course, *export) == 0
    assert exported(home) == {student: 29, "lowered": 5, "late": 27}

    nbgrader(home, "generate_feedback", "means")
    nbgrader(home, "release_feedback", "means")
    nbgrader(laptop, "fetch_feedback", "means")
    (page,) = (path.read_text("utf-8") for path in laptop.glob("means/feedback/*/means.html"))
    for part in ("29.0 / 20.0", "Name it better", "My own thoughts.", PIXEL):
        assert part in page
    assert SCRIPT not in page
