"""Roster, deadlines, marking and exports, through the commands that staff type."""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from semester import LATE, RIGHT, RUBRIC, WRONG, fill, moodle, totals, worksheet
from support import (
    ROOT,
    edit,
    grade,
    python_for_nobody,
    rows,
    run,
    submission,
    under,
    write,
    write_class,
    zipped,
)

from autograder.sandbox import can_sandbox

NOTES = '\n[[item]]\nid = "notes"\ntitle = "Explain"\npoints = 5\nmanual = true\n'


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def with_notes(course):
    edit(course, RUBRIC, "points = 40", "points = 45")
    (course.root / RUBRIC).write_text((course.root / RUBRIC).read_text() + NOTES)
    return course


def test_the_roster_shows_the_missing_and_gives_partners_one_grade(course, tmp_path, out):
    roster = (
        "Class list\n\nLast name;First name;ID;Group;Excused\nÖne;Student;001;A;\nTwo;Student;2;a;\n"
        "Three;Student;3;;\nFour;Student;4;;yes\nFive;Student;5;B;\nSix;Student;6;B;\n"
        "Seven;Student;7;;\nSeven;Student;77;;\n"
    )
    write(course.root, {"roster.csv": roster})
    work = {"student öne": WRONG, "5": RIGHT, "6": WRONG, "Student Seven": RIGHT, "guest": RIGHT}
    source = write_class(tmp_path / "in", work)
    assert totals(grade(course, source, out)) == {
        "student öne": "35",
        "Student Two": "35",
        "Student Three": "missing",
        "Student Four": "missing",
        "5": "review",
        "6": "review",
        "Student Seven": "review",
        "Student Seven (7)": "missing",
        "Student Seven (77)": "missing",
        "guest": "review",
    }
    assert "student öne" not in (out / "feedback/Student Two.html").read_text()
    for words in (("6", "--ignore"), ("Seven", "--is", "77"), ("guest", "--is", "Student Three")):
        assert run(course, "settle", "words", *words, "--out", out) == 0
    after = totals(grade(course, source, out))
    assert [after[n] for n in ("5", "Student Six", "Student Seven", "guest")] == ["40"] * 4


def test_two_submissions_from_one_person_clash(course, tmp_path, out):
    write(course.root, {"roster.csv": "name,id\nStudent One,s1\n"})
    source = write_class(tmp_path / "in", {"s1": RIGHT, "Student One": WRONG})
    assert totals(grade(course, source, out)) == {"s1": "review", "Student One": "review"}


def test_lateness_comes_from_the_worksheet(course, tmp_path, out):
    roster = "name,extension\nA,\nB,\nC,\nD,2\nE,3 March 2027\nF,\n"
    write(course.root, {"policy.toml": LATE, "roster.csv": roster})
    times = {"A": "Tuesday, 2 March 2027, 12:14 AM", "B": "Tuesday, 2 March 2027, 12:15 AM"}
    times |= dict.fromkeys("CDE", "Mittwoch, 3. März 2027, 14:05") | {"F": "-"}
    people = [(n, name, "", time) for n, (name, time) in enumerate(times.items(), 1)]
    source = moodle(tmp_path, {f"{name}_{n}": RIGHT for n, name, *_ in people})
    assert set(totals(grade(course, source, out)).values()) == {"review"}
    write(tmp_path, {"sheet.csv": worksheet(*people)})
    grades = totals(grade(course, source, out, "--times", tmp_path / "sheet.csv"))
    assert grades == {"A": "40", "B": "36", "C": "32", "D": "40", "E": "40", "F": "review"}
    again = totals(grade(course, moodle(tmp_path, {"A_1": WRONG}, "late.zip"), out))
    assert again == grades | {"A": "review"}


def test_canvas_lateness_needs_a_time_only_for_the_late(course, tmp_path, out, capsys):
    files = under("one_1_10_", RIGHT) | under("two_LATE_2_11_", RIGHT)
    source = write(tmp_path, {"submissions.zip": zipped(files)}) / "submissions.zip"
    assert totals(grade(course, source, out)) == {"one": "40", "two": "40"}
    write(course.root, {"policy.toml": LATE})
    assert totals(grade(course, source, out)) == {"one": "40", "two": "review"}
    times = write(tmp_path, {"t.csv": "ID,Time\n2,02/03/2027 10:00\n"}) / "t.csv"
    assert run(course, "grade", "words", "--out", out, "--times", times, "--no-sandbox") == 2
    assert "line 2: '02/03/2027 10:00' could be day/month" in capsys.readouterr().err
    times.write_text("ID,Time\n2,2027-03-02 10:00\n")
    assert totals(grade(course, source, out, "--times", times)) == {"one": "40", "two": "36"}


def test_marks_survive_regrading_and_changed_work_is_flagged(with_notes, tmp_path, out):
    course, looping = with_notes, submission(top="# Why.", longest="while True: pass")
    source = write_class(tmp_path / "in", {"=one": RIGHT, "two": looping})
    assert totals(grade(course, source, out)) == {"'=one": "pending", "two": "review"}
    assert run(course, "mark", "words", "--out", out, "--by", "ta1", "ta2") == 0
    (row,) = fill(out / "marking/ta1.csv", "2,5", "<b>Thin</b>")
    assert (row["item"], row["text"]) == ("notes", "Because.")
    assert [row["item"] for row in fill(out / "marking/ta2.csv", "0")] == ["longest", "notes"]
    typed = (out / "marking/ta1.csv").read_bytes()
    (course.root / "course.seed").write_text("another")
    assert totals(grade(course, source, out)) == {"'=one": "42.5", "two": "30"}
    assert "&lt;b&gt;Thin" in (out / "feedback/=one.html").read_text()
    write(source / "=one", submission(top="# Because, and more."))
    assert "changed since it was marked" in grade(course, source, out)["'=one"]["reason"]
    assert run(course, "mark", "words", "--out", out, "--by", "ta1") == 0
    fill(out / "marking/ta1-2.csv", "5")
    assert grade(course, source, out)["'=one"]["total"] == "45"
    assert (out / "marking/ta1.csv").read_bytes() == typed


def test_overrides_and_conflicts(course, tmp_path, out):
    source = write_class(tmp_path / "in", {"one": WRONG, "two": WRONG, "rar": {"a.rar": "Rar!"}})
    sheets = {
        "a.csv": "one,split,8\ntwo,split,8\nrar,total,20\n",
        "b.csv": "ONE,Split,8\ntwo,split,9\n",
    }
    write(out / "marking", {name: "student,item,points\n" + text for name, text in sheets.items()})
    grades = grade(course, source, out)
    assert totals(grades) == {"one": "38", "two": "review", "rar": "20"}
    assert "8 (a.csv, line 3) and 9 (b.csv, line 3)" in grades["two"]["reason"]
    assert grades["two"]["split"] == ""
    write(source / "one", RIGHT)
    assert "changed since" in grade(course, source, out)["one"]["reason"]


@pytest.mark.parametrize(
    "name, text, complaint",
    [
        ("a.csv", "student,item,points\none,split,11\n", "line 2: 11 cannot be given"),
        ("a.csv", "student,item,points\none,split,good\n", "'good' is not a number"),
        ("a.csv", "student,item,points\none,splat,1\n", "'splat' is not an item"),
        ("a.csv", "student,item,points\nuno,split,1\n", "'uno' is not exactly one"),
        ("a.csv", "student,item,points\none,split,2,5\n", "more cells than the header"),
        ("a.xlsx", "PK\x03\x04", "Save it as CSV"),
    ],
)
def test_a_bad_sheet_is_named(course, tmp_path, out, capsys, name, text, complaint):
    source = write_class(tmp_path / "in", {"one": {}})
    write(out / "marking", {name: text})
    assert run(course, "grade", "words", source, "--out", out, "--no-sandbox") == 2
    assert complaint in capsys.readouterr().err


def test_a_waived_check_costs_nobody_and_pays_no_stub(course, tmp_path, out, capsys):
    work = {
        "wrong": submission(split="return text.lower().split()"),
        "stub": submission(split="pass"),
    }
    source = write_class(tmp_path / "in", work)
    assert totals(grade(course, source, out)) == {"wrong": "37.5", "stub": "30"}
    write(course.root, {"policy.toml": '[words]\nwaived = ["test_public::test_split[1]"]'})
    assert totals(grade(course, source, out)) == {"wrong": "40", "stub": "30"}
    assert "Scores changed for 1:\n  wrong: split 7.5 -> 10" in capsys.readouterr().out


def test_one_student_is_regraded_and_shown(course, tmp_path, out, capsys):
    source = write_class(tmp_path / "in", {"Student One": WRONG, "Student Two": WRONG})
    grade(course, source, out)
    write(source / "Student Two", RIGHT)
    assert set(totals(grade(course, source, out, "--student", "one")).values()) == {"35"}
    printed = capsys.readouterr().out
    assert ">>> words.split('The end.')" in printed and "Right, once split is fixed" in printed
    assert run(course, "export", "words", "--to", "canvas", "--out", out) == 2


def test_moodle_gets_known_scores_only_and_no_more_than_its_maximum(course, tmp_path, out, capsys):
    edit(course, RUBRIC, "points = 40", "points = 30")
    edit(course, RUBRIC, 'id = "longest"', 'id = "longest"\nbonus = true')
    students = {"Same Name_1": RIGHT, "Same Name_2": submission(split="pass", longest="pass")}
    students |= {"Broken_3": {"a.rar": "Rar!"}, "Team A_4": submission(longest="pass")}
    grade(course, moodle(tmp_path, students), out)
    names = ["Same Name", "Same Name", "Broken", "Absent", "Member", "Partner"]
    people = [(n, name, "Team A" * (n > 4), "-") for n, name in enumerate(names, 1)]
    sheet = write(tmp_path, {"sheet.csv": worksheet(*people, maximum="60.00")}) / "sheet.csv"
    assert run(course, "export", "words", "--to", "moodle", "--sheet", sheet, "--out", out) == 0
    before = list(csv.reader(sheet.read_text("utf-8-sig").splitlines()))
    after = list(
        csv.reader((out / "export/moodle-worksheet.csv").read_text("utf-8-sig").splitlines())
    )
    assert [row.pop(5) for row in after[1:]] == ["60", "40", "", "", "60", "60"]
    assert after == [before[0]] + [row[:5] + row[6:] for row in before[1:]]
    assert "Same Name (1) had 80" in capsys.readouterr().out
    prefixes = ("Same Name_1", "Same Name_2", "Team A_4")
    expected = [f"{prefix}_assignsubmission_file_/feedback.html" for prefix in prefixes]
    assert zipfile.ZipFile(out / "export/moodle-feedback.zip").namelist() == expected


def test_a_worksheet_in_another_language_under_blind_marking(course, tmp_path, out):
    grade(course, moodle(tmp_path, {"Deelnemer_7": WRONG, "Deelnemer_8": RIGHT}), out)
    header = "Identificatie;Status;Cijfer;Maximumcijfer;Wijzigbaar;Laatst gewijzigd (cijfer)\n"
    text = header + "Deelnemer7;Ingestuurd;;10,00;Ja;-\nDeelnemer8;Ingestuurd;;10,00;Ja;-\n"
    sheet = write(tmp_path, {"sheet.csv": text}) / "sheet.csv"
    assert run(course, "export", "words", "--to", "moodle", "--sheet", sheet, "--out", out) == 0
    lines = (out / "export/moodle-worksheet.csv").read_text("utf-8-sig").splitlines()
    assert [line.split(",")[2] for line in lines] == ["Cijfer", "8.75", "10"]


def test_canvas_and_the_terms_table(course, tmp_path):
    roster = (
        "name,group,excused\nStudent One,A,\nStudent Two,A,\nStudent Three,,words\nStudent Four,,\n"
    )
    write(course.root, {"roster.csv": roster})
    source = write(tmp_path, {"s.zip": zipped(under("onestudent_11_500_", WRONG))}) / "s.zip"
    grade(course, source, out := course.root / "out/words")
    lines = ["Student,ID,Section,Quiz (1),Counting words (98)", "    Points Possible,,,5.00,40.00"]
    lines += [f'"{n}, Student",1{i},A,3,' for i, n in enumerate(["One", "Two", "Three", "Four"], 1)]
    sheet = write(tmp_path, {"book.csv": "\n".join(lines)}) / "book.csv"
    assert run(course, "export", "words", "--to", "canvas", "--sheet", sheet) == 0
    assert (out / "export/canvas-gradebook.csv").read_text().splitlines() == [
        "Student,ID,Section,Counting words (98)",
        '"One, Student",11,A,35',
        '"Two, Student",12,A,35',
        '"Three, Student",13,A,EX',
    ]
    assert run(course, "export", "--to", "term") == 0
    term = {
        n: (row["words"], row["notes"]) for n, row in rows(course.root / "out/term.csv").items()
    }
    assert term == {
        "Student One": ("35", ""),
        "Student Two": ("35", ""),
        "Student Three": ("", "words excused"),
        "Student Four": ("", "words missing"),
    }


@pytest.mark.skipif(not can_sandbox(), reason="needs Linux")
@pytest.mark.parametrize("has_landlock", [True, False])
def test_gradescope_grades_in_its_own_layout_and_hides_the_solutions(course, out, has_landlock):
    if not has_landlock and os.geteuid():
        pytest.skip("only root can become another user, as in Gradescope's container")
    assert run(course, "export", "words", "--to", "gradescope", "--out", out) == 0
    with tempfile.TemporaryDirectory() as folder:
        (top := Path(folder)).chmod(0o755)
        zipfile.ZipFile(out / "export/gradescope.zip").extractall(top / "source")
        python = sys.executable
        if not has_landlock:
            python = str(python_for_nobody(top / "venv")[0])
            confine = top / "source/autograder/sandbox/confine.py"
            confine.write_text(confine.read_text().replace("landlock.get_abi_version()", "0"))
        thief = f"open('{top}/source/solutions/words/words.py'); return max(words, key=len)"
        forger = f"open('{top}/results/results.json', 'a'); return self.counts"
        write(
            top / "submission/hw",
            submission(longest=thief, count=forger, split="return text.split()"),
        )
        shutil.copy(top / "source/run_autograder", top)
        env = os.environ | {"AUTOGRADER_PYTHON": python}
        subprocess.run(["bash", top / "run_autograder"], check=True, env=env, cwd=ROOT)
        report = json.loads((top / "results/results.json").read_text())
    scores = [test.get("score") for test in report["tests"]]
    assert report["score"] == 15 and scores == [5, None, None, 10]
    assert all("PermissionError" in test["output"] for test in report["tests"][1:3])


def test_a_teams_feedback_goes_back_under_the_teams_number(course, tmp_path, out):
    write(course.root, {"roster.csv": "name,group\nMember,Team A\nPartner,Team A\n"})
    grade(course, moodle(tmp_path, {"Team A_52": WRONG}), out)
    people = [(1, "Member", "", "-"), (52, "Partner", "", "-")]
    sheet = write(tmp_path, {"sheet.csv": worksheet(*people)}) / "sheet.csv"
    assert run(course, "export", "words", "--to", "moodle", "--sheet", sheet, "--out", out) == 0
    assert (out / "export/moodle-worksheet.csv").read_text("utf-8").count(",35,") == 2
    names = zipfile.ZipFile(out / "export/moodle-feedback.zip").namelist()
    assert names == ["Team A_52_assignsubmission_file_/feedback.html"]
