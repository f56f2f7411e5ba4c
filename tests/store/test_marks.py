"""Marks are kept with their author and time, and none counts by mistake."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from semester import RIGHT, WRONG, fill, table, workbook
from support import TOY, grade, run, submission, write, write_class

from autograder.cli import main
from autograder.course import Course
from autograder.harness.spec import UsageError
from autograder.store.folder import Store
from autograder.store.marking_sheets import read_marking_sheets
from autograder.store.records import Mark

SPEC = Course(TOY).assignment("words").spec
HEADER = "student,item,points,comment\n"
WAIVER = '[words]\nwaived = ["test_public::test_split[1]"]'
NEARLY = submission(split="return text.lower().split()")  # fails only the check that is waived


def read(folder, name, content):
    rows, _ = read_marking_sheets(write(folder, {name: content}), SPEC)
    return [(row.student, row.item, row.points, row.comment) for row in rows]


def test_a_later_decision_replaces_earlier_ones_and_all_are_kept(staff, tmp_path, capsys):
    sheets = {"first.csv": HEADER + "one,split,8,Harsh\n", "second.csv": HEADER + "one,split,9,\n"}
    write(staff.out / "marking", sheets)
    before = datetime.now(UTC)
    assert staff.grade(write_class(tmp_path / "in", {"one": WRONG})) == {"one": "review"}
    for _ in range(2):
        assert staff.run("mark", "--by", "lead") == 0
    assert not (staff.out / "marking/lead-2.csv").exists()
    fill(staff.out / "marking/lead.csv", "7")
    assert staff.grade() == {"one": "37"}
    assert "Harsh" not in (staff.out / "feedback/one.html").read_text()
    write(staff.out, {"marking/z.csv": "student,item,points,replaces,by\none,split,6,yes,Head\n"})
    assert staff.grade() == {"one": "36"}
    # A change that is not said to replace the others is a disagreement again.
    write(staff.out, {"marking/first.csv": HEADER + "one,split,2,\n"})
    assert staff.grade(None, "--student", "one") == {"one": "review"}
    assert "first: split 8 Harsh (withdrawn)" in capsys.readouterr().out
    marks = Store(staff.out, "words").marks.read()
    assert [(mark.author, mark.points) for mark in marks] == [
        ("first", 8),
        ("second", 9),
        ("lead", 7),
        ("Head", 6),
        ("first", 2),
    ]
    assert before <= marks[0].time < marks[2].time < marks[3].time


def test_a_lost_sheet_is_named_and_its_marks_stay_on_record(staff, tmp_path, capsys):
    write(staff.out, {"marking/a.csv": HEADER + "one,split,8,\n"})
    staff.grade(source := write_class(tmp_path / "in", {"one": WRONG}))
    away = (staff.out / "marking/a.csv").rename(tmp_path / "a.csv")
    assert staff.grade() == {"one": "35"}
    assert "marks from a.csv no longer count" in capsys.readouterr().out
    write(source / "one", RIGHT)
    away.rename(staff.out / "marking/renamed.csv")
    assert staff.grade(source) == {"one": "review"}


@pytest.mark.parametrize("is_read_first", [True, False])
def test_a_mark_below_a_raised_automatic_score_is_flagged(staff, tmp_path, is_read_first):
    work = {"partial": NEARLY, "total": NEARLY, "full": NEARLY, "lowered": RIGHT}
    staff.grade(write_class(tmp_path / "in", work))
    marks = "partial,split,8,\ntotal,total,38,\nfull,split,10,\nlowered,split,3,\n"
    write(staff.out, {"marking/a.csv": HEADER + marks})
    if is_read_first:
        assert staff.grade() == {"partial": "38", "total": "38", "full": "40", "lowered": "33"}
    staff.write("policy.toml", WAIVER)
    assert staff.grade() == {"partial": "review", "total": "review", "full": "40", "lowered": "33"}
    assert "marked 8 (a.csv, line 2), and the automatic score has since risen to 10" in (
        staff.reason("partial")
    )
    assert staff.run("mark") == 0
    fill(staff.out / "marking/marks.csv", "8")
    assert staff.grade() == {"partial": "38", "total": "8", "full": "40", "lowered": "33"}


def test_a_column_that_is_not_read_is_named_with_what_to_do(staff, tmp_path, capsys):
    (staff.out / "marking").mkdir(parents=True)
    (staff.out / "marking/a.csv").write_text("student,item,points,Remark\nOne,split,5,Slow\n")
    assert staff.grade(write_class(tmp_path / "in", {"One": RIGHT})) == {"One": "35"}
    assert "not read: 'Remark'. If they hold marks or comments, move" in capsys.readouterr().out


def test_a_workbook_saved_beside_its_sheet_counts(staff, tmp_path):
    looping = submission(longest="while True: pass")
    assert staff.grade(write_class(tmp_path / "in", {"one": looping})) == {"one": "review"}
    assert staff.run("mark", "--by", "ta") == 0
    header, row = table(staff.out / "marking/ta.csv")
    row[header.index("points")] = 2.5
    write(staff.out, {"marking/ta.xlsx": workbook([["Notes to self"]], [header, row])})
    assert staff.grade() == {"one": "32.5"}


@pytest.mark.parametrize(
    "content, expected",
    [
        ("comment,student,item,points\n# of words is off,a,split,8\n", (8, "# of words is off")),
        (HEADER + '# A comment of its own\na,split,"2,5",\n', (2.5, "")),
        (HEADER + 'a,split,8,"Good" work\n', (8, "Good work")),
        (HEADER + 'a,split,8,"Fine.\nAlso, split, count, and so on."\n', (8, "Fine.\nAlso, split, count, and so on.")),
        ("student;item;points;comment\na;split;2;5\n", (2, "5")),
        ("student,item,points,max,comment\na,split,2,10,\n", (2, "")),
    ],
)  # fmt: skip
def test_unusual_but_clear_rows_are_read(tmp_path, content, expected):
    assert read(tmp_path, "a.csv", content) == [("a", "split", *expected)]


@pytest.mark.parametrize(
    "content, complaint",
    [
        (HEADER + 'a,split,8,"Open\nb,split,9,Private\n', "line 2: a quote opens"),
        (HEADER + 'a,split,8,"Open\nb,split,9,"Private"\n', "line 2: a quote opens"),
        (HEADER + 'a,split,8,"Open\nb,split,9,Cut at 5"\nc,split,1,\n', "line 2: a quote opens"),
        (HEADER + 'a,split,8,\nb,split,9,"Open', "line 3: a quote opens"),
        (HEADER + "a,total,12,5\n", "line 2: 12,5 may be one number"),
        (HEADER + "a,total,12,5,\n", "line 2: 12,5 may be one number"),
        ("student,item,points,max,comment\na,split,2,5,10\n", "2,5 may be one number"),
        (workbook([["student", "item", "points"], ["a", "split", "=4+4"]]), "'=4.4' is not a number"),
        (workbook([["student", "item", "points"], ["a", "split", datetime(2027, 5, 2)]]), "is not a number"),
        (b"\xd0\xcf\x11\xe0", "old or protected workbook"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "workbook",
)  # fmt: skip
def test_a_sheet_that_would_be_misread_is_refused(tmp_path, content, complaint):
    with pytest.raises(UsageError, match=complaint):
        read(tmp_path, "a.csv", content)


def test_marks_can_be_saved_from_many_threads_and_after_a_crash(tmp_path):
    def save(number):
        mark = Mark(
            id=str(number), student="a", item="", author="ta", time=datetime.now(UTC), version=""
        )
        Store(tmp_path, "words").marks.add([mark])

    save(0)
    with (tmp_path / "marks.jsonl").open("ab") as file:
        file.write(b'{"id":"cut off')
    assert len(Store(tmp_path, "words").marks.read()) == 1
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(save, range(1, 20)))
    assert {mark.id for mark in Store(tmp_path, "words").marks.read()} == set(map(str, range(20)))


def test_a_new_course_keeps_in_git_what_staff_typed_and_notices_a_lost_seed(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    kept = ["out/hw/decisions/a.json", "out/hw/marking/a.csv", "out/hw/marks.jsonl"]
    made = ["out/hw/contents/a.json", "out/hw/grades.csv", "out/term.csv", "out/demo/hw/marking/a"]
    write(tmp_path, dict.fromkeys(kept + made, ""))
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    command = ["git", "ls-files", "--others", "--exclude-standard", "out", "course.seed"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).split() == [
        "course.seed",
        *kept,
    ]
    (tmp_path / "course.seed").unlink()
    with pytest.raises(UsageError, match="course.seed is missing"):
        Course(tmp_path).seed()


@pytest.mark.parametrize("is_lost", [True, False])
def test_a_lost_or_empty_seed_stops_grading(course, tmp_path, capsys, is_lost):
    command = ["grade", "words", write_class(tmp_path / "in", {"one": {}}), "--no-sandbox"]
    assert run(course, *command, "--out", tmp_path / "out") == 0
    seed = course.root / "course.seed"
    seed.unlink() if is_lost else seed.write_text("\n")
    assert run(course, *command, "--out", tmp_path / "out") == 2
    assert ("is missing" if is_lost else "is empty") in capsys.readouterr().err
    assert seed.exists() != is_lost


def test_what_git_keeps_is_enough_to_get_the_grades_back(staff, tmp_path):
    rivals = RIGHT | {"old/words.py": WRONG["words.py"]}
    source = write_class(tmp_path / "in", {"one": rivals, "two": WRONG})
    write(staff.out, {"marking/a.csv": HEADER + "two,split,8,\n"})
    staff.grade(source)
    assert staff.run("settle", "one", "--file", "old/words.py") == 0
    lost = staff.out.rename(tmp_path / "lost")
    staff.out.mkdir()
    for name in ("marking", "marks.jsonl", "decisions"):
        (lost / name).rename(staff.out / name)
    assert staff.grade(source) == {"one": "35", "two": "38"}


def test_a_marker_sees_the_text_cells_of_a_notebook(course, tmp_path):
    rubric = course.root / "assignments/means/assignment.toml"
    item = '[[item]]\nid = "why"\ntitle = "Why"\npoints = 0\nfile = "means.ipynb"\nmanual = true\n'
    rubric.write_text(rubric.read_text() + item)
    out = tmp_path / "out"

    def hand_in(answer):
        notebook = json.loads(rubric.with_name("means.ipynb").read_text())
        notebook["cells"].append({"cell_type": "markdown", "source": [answer]})
        write(tmp_path, {"in/one/means.ipynb": json.dumps(notebook)})
        return grade(course, tmp_path / "in", out, id="means")["one"]

    hand_in("Outliers move it.")
    assert run(course, "mark", "means", "--out", out) == 0
    assert [row["text"] for row in fill(out / "marking/marks.csv", 0)] == ["Outliers move it."]
    assert hand_in("Outliers move it.")["status"] == "graded"
    assert "has changed since it was marked" in hand_in("I do not know.")["reason"]
