"""Exports use only up-to-date results, and arrive as they were meant."""

import json
from datetime import UTC, datetime

import pytest
from semester import LATE, RIGHT, RUBRIC, WRONG, canvas, moodle, person, sheet, table
from support import edit, run, submission, write, write_class

from autograder.sandbox import can_sandbox
from autograder.store.folder import Store
from autograder.workflows import gradescope


@pytest.fixture
def with_data(staff):
    staff.write("datasets/extra/sample/list.txt", "one")
    edit(staff.course, RUBRIC, "[limits]", '[data]\nx = "extra/list.txt"\n[limits]')
    return staff


@pytest.mark.parametrize(
    "file, text, cause",
    [
        ("policy.toml", '[words]\nwaived = ["test_public::test_split[1]"]', "the waived checks"),
        ("data/extra/list.txt", "real", "the data"),
        ("libraries/a-2.dist-info/METADATA", "Name: a\nVersion: 2\n", "Python or its libraries"),
        ("course.seed", "another", "the seed"),
    ],
)
def test_no_export_uses_results_that_are_out_of_date(
    with_data, tmp_path, monkeypatch, capsys, file, text, cause
):
    staff = with_data
    monkeypatch.setenv("PYTHONPATH", str(staff.course.root / "libraries"))
    staff.write("libraries/a-2.dist-info/METADATA", "Name: a\nVersion: 1\n")
    staff.grade(moodle(tmp_path, {"One_1": RIGHT}))
    staff.write(file, text)
    options = ["--sample", "--sheet", sheet(tmp_path, [person(1, "One")])]
    for system in ("moodle", "canvas", "nbgrader", "term"):
        assert staff.run("export", "--to", system, *options) == 2
        assert f"out of date, after a change of {cause}." in capsys.readouterr().err
    assert not (staff.out / "export").exists()
    assert staff.run("mark") == 0
    staff.grade()
    assert staff.run("export", "--to", "moodle", *options) == 0


def test_sample_data_is_announced_and_must_be_allowed(with_data, tmp_path, capsys):
    with_data.grade(canvas(tmp_path, {("one_1", 10): RIGHT}))
    assert "Graded with synthetic sample data for extra" in capsys.readouterr().out
    for system in ("canvas", "nbgrader", "nbgrader-source", "gradescope"):
        assert with_data.run("export", "--to", system) == 2
        assert "pass --sample" in capsys.readouterr().err
    assert with_data.run("export", "--to", "canvas", "--sample") == 0


@pytest.mark.parametrize("graded", ["-", "пятница, 1 января 2027, 13:22"])
def test_a_regrade_gets_a_date_that_moodle_accepts(staff, tmp_path, graded):
    def dates():
        return [row[-2] for row in table(staff.out / "export/moodle-worksheet.csv")[1:]]

    absent = person(2, "Two", None, "No submission", grade="7", graded=graded)
    staff.grade(moodle(tmp_path, {"One_1": WRONG}))
    staff.to_moodle(sheet(tmp_path, [person(1, "One"), absent]))
    assert dates() == ["-", graded]
    write(staff.out, {"marking/a.csv": "student,item,points\nOne,split,9\n"})
    start = datetime.now(UTC).replace(microsecond=0)
    again = sheet(tmp_path, [person(1, "One", graded=graded), absent])
    assert staff.to_moodle(again) == {1: "39", 2: "7"}
    assert datetime.fromisoformat(dates()[0]) >= start and dates()[1] == graded


def test_the_policy_says_who_takes_a_late_penalty_in_canvas(staff, tmp_path, capsys):
    staff.write("policy.toml", LATE)
    times = staff.write("t.csv", "id,time\n2,2027-03-02 10:00\n")
    staff.grade(canvas(tmp_path, {("one_LATE_2", 10): RIGHT}), "--times", times)
    assert staff.run("export", "--to", "canvas") == 2
    assert "penalty_taken_by" in capsys.readouterr().err
    for system, score in (("kit", "36"), ("canvas", "40")):
        staff.write("policy.toml", LATE + f'penalty_taken_by = "{system}"\n')
        assert staff.run("export", "--to", "canvas") == 0
        assert table(staff.out / "export/canvas-gradebook.csv")[1] == ["one", "2", "", score]
    assert "Canvas takes any penalty" in (staff.out / "feedback/one.html").read_text()


def test_only_the_assignments_own_canvas_column_is_filled(staff, tmp_path):
    staff.grade(canvas(tmp_path, {("one_2", 10): RIGHT}))
    cases = {
        "Final exam (5)": None,
        "Exam on counting words (5)": None,
        "Exam (5),Homework 1: Counting Words (6)": "Homework 1: Counting Words (6)",
    }
    for columns, expected in cases.items():
        book = staff.write("book.csv", f"Student,ID,Section,{columns}\nOne,2,A,\n")
        assert staff.run("export", "--to", "canvas", "--sheet", book) == (0 if expected else 2)
    assert table(staff.out / "export/canvas-gradebook.csv")[0][-1] == expected
    book = staff.write(
        "book.csv",
        "ID,Section,Student,Week 1 again (5),Week 1 (6)\n,,Points Possible,5,10\n2,A,One,,\n",
    )
    assert staff.run("export", "--to", "canvas", "--sheet", book, "--column", "week 1") == 0
    assert [row[-1] for row in table(staff.out / "export/canvas-gradebook.csv")] == [
        "Week 1 (6)",
        "10",
    ]


def test_the_terms_table_waits_for_a_run(staff, tmp_path, capsys):
    staff.grade(write_class(tmp_path / "in", {"one": {}}))
    with Store(staff.out, "words").locked():
        assert run(staff.course, "export", "--to", "term") == 2
    assert "Another run" in capsys.readouterr().err
    assert not (staff.course.root / "out/term.csv").exists()


@pytest.mark.skipif(not can_sandbox(), reason="needs Linux")
@pytest.mark.parametrize(
    "files, score, words",
    [
        ({"homework.docx": "PK"}, 0, "homework.docx"),
        ({}, 0, "There are no files"),
        (submission(longest="while True: pass"), 30, "longest has no score yet"),
        ({"mine.py": RIGHT["words.py"], "report.py": RIGHT["report.py"], "x.pdf": ""}, 40, "x.pdf"),
    ],
)
def test_gradescope_always_gets_a_score_and_the_cause(course, tmp_path, files, score, words):
    course.root.rename(tmp_path / "source")
    write(tmp_path / "submission", files).mkdir(exist_ok=True)
    gradescope.run("words", tmp_path)
    report = json.loads((tmp_path / "results/results.json").read_text())
    assert report["score"] == score and words in report["output"]


@pytest.mark.skipif(not can_sandbox(), reason="needs Linux")
def test_gradescope_is_told_only_how_many_hidden_checks_fail(course, tmp_path):
    course.root.rename(tmp_path / "source")
    write(tmp_path / "submission", submission(longest="return ''"))
    gradescope.run("words", tmp_path)
    report = json.loads((tmp_path / "results/results.json").read_text())
    (failed,) = [test for test in report["tests"] if test["status"] == "failed"]
    assert failed["output"].endswith("1 hidden check fails.")
