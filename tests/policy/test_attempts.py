"""Which attempt counts, whatever the order and the paths of the downloads."""

import itertools
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from semester import LATE, ON_TIME, RIGHT, WORSE, WRONG, canvas, moodle, person, sheet
from support import ROOT, run, submission, under, write, write_class, zipped

from autograder.authoring.cases import as_handed_in
from autograder.course import Course
from autograder.course.rules import Rules
from autograder.harness.spec import UsageError
from autograder.intake.canvas_names import read_canvas_names
from autograder.intake.download import open_download
from autograder.intake.layouts import Sender
from autograder.judge.judge import Judge
from autograder.policy.attempts import histories
from autograder.store.records import Attempt, Download

NEXT_DAY = ON_TIME + timedelta(days=1)


def download(kind, folder, work, day):
    """What `grade` is given for one student's work, in a form that says on which day it came."""
    if kind == "canvas":
        return [canvas(folder, {("one_7", 100 * day): work})]
    if kind == "moodle dates":
        return [moodle(folder, {"one_7": work}, date=(2027, 2, day, 9, 0, 0))]
    if kind == "moodle times":
        times = sheet(folder, [person(7, "one", datetime(2027, 2, day))])
        return [moodle(folder, {"one_7": work}), "--times", times]
    files = work | {"timestamp.txt": f"2027-02-0{day} 09:00:00 UTC"}
    return [write(folder, under("submitted/one/words/", files))]


@pytest.mark.parametrize("kind", ["canvas", "moodle dates", "moodle times", "nbgrader"])
def test_an_older_download_that_comes_later_does_not_count(staff, tmp_path, kind, capsys):
    assert staff.grade(*download(kind, tmp_path / "new", RIGHT, 2)) == {"one": "40"}
    assert staff.grade(*download(kind, tmp_path / "old", WRONG, 1)) == {"one": "40"}
    assert "Other work counts instead of what this download has for: one" in capsys.readouterr().out
    # The student goes back to the first version, and the LMS shows that this is the latest.
    assert staff.grade(*download(kind, tmp_path / "back", WRONG, 3)) == {"one": "35"}


def test_a_moved_copy_of_an_old_download_changes_nothing(staff, tmp_path):
    first = moodle(tmp_path, {"One_1": WRONG, "Two_2": RIGHT}, "first.zip")
    staff.grade(first)
    late = moodle(tmp_path, {"One_1": RIGHT, "One_3": WORSE}, "late.zip")
    expected = {"One": "40", "One (3)": "30", "Two": "40"}
    assert staff.grade(late) == expected
    assert staff.grade(shutil.copy(first, tmp_path / "moved.zip")) == expected
    assert staff.grade(moodle(tmp_path, {"One_1": WRONG}, "late.zip")) == expected


def test_a_folder_that_is_changed_back_counts_but_a_copy_does_not(staff, tmp_path):
    source = write_class(tmp_path / "in", {"one": WRONG})
    staff.grade(source)
    backup = shutil.copytree(source, tmp_path / "backup")
    write(source / "one", RIGHT)
    assert staff.grade(source) == staff.grade(backup) == {"one": "40"}
    write(source / "one", WRONG)
    assert staff.grade(source) == {"one": "35"}


@given(st.lists(st.integers(1, 5), min_size=1, max_size=8), st.booleans())
def test_the_order_of_downloads_makes_no_difference(days, by_time):
    def attempt(day):
        time = datetime(2027, 1, day, tzinfo=UTC) if by_time else None
        sender = Sender("one", time=time, attachment=0 if by_time else day)
        return Attempt(student="one", id=str(day), contents="", version="", sender=sender)

    downloads = [
        Download(number=number, source="", taken=ON_TIME, attempts=[attempt(day)])
        for number, day in enumerate(days)
    ]
    assert histories(downloads, {})["one"].counting(Rules()).id == str(max(days))


def test_handing_in_the_same_files_again_is_not_late(staff, tmp_path):
    staff.write("policy.toml", LATE)
    staff.grade(canvas(tmp_path, {("one_7", 100): RIGHT}))
    assert staff.grade(canvas(tmp_path, {("one_LATE_7", 200): RIGHT})) == {"one": "40"}


def test_a_worksheet_and_a_download_of_different_ages_are_not_mixed(staff, tmp_path):
    staff.write("policy.toml", LATE)
    old = sheet(tmp_path, [person(1, "One")], "old.csv")
    new = sheet(
        tmp_path, [person(1, "One", NEXT_DAY, "Submitted for grading - 12 hours 1 min late")]
    )
    assert staff.grade(moodle(tmp_path, {"One_1": WRONG}), "--times", old) == {"One": "35"}
    assert staff.to_moodle(new) == {1: ""}
    assert "later than the download" in staff.reason("One")
    resubmitted = moodle(tmp_path, {"One_1": RIGHT})
    assert staff.grade(resubmitted, "--times", old) == {"One": "review"}
    assert staff.grade(None, "--times", new) == {"One": "36"}


def test_undo_takes_back_one_download_at_a_time_and_runs_no_code(staff, tmp_path, monkeypatch):
    staff.grade(moodle(tmp_path, {"One_1": RIGHT}))
    second = moodle(tmp_path, {"One_1": WRONG, "Two_2": RIGHT}, "second.zip")
    write(staff.out, {"marking/a.csv": "student,item,points\nTwo,split,1\n"})
    assert staff.grade(second) == {"One": "35", "Two": "31"}
    monkeypatch.setattr(Judge, "grade", None)  # any student code that runs now ends in `error`
    assert staff.run("undo") == 0
    assert staff.totals() == staff.grade() == {"One": "40"}
    assert staff.grade(second) == {"One": "35", "Two": "31"}
    assert [staff.run("undo") for _ in range(3)] == [0, 0, 2]
    assert staff.totals() == {}


def test_staff_choose_an_attempt_until_new_work_comes(staff, tmp_path, capsys):
    for work in (RIGHT, WRONG):
        staff.grade(moodle(tmp_path, {"One_1": work}))
    assert staff.run("settle", "One") == 0
    assert "Attempt 2 (counts)" in capsys.readouterr().out
    assert staff.run("settle", "One", "--attempt", 3) == 2
    assert staff.run("settle", "One", "--attempt", 1) == 0
    assert staff.grade() == {"One": "40"}
    assert staff.grade(moodle(tmp_path, {"One_1": WORSE})) == {"One": "review"}
    assert staff.run("settle", "One", "--undo") == 0
    assert staff.grade() == {"One": "30"}


def test_ignoring_hides_only_what_has_come_so_far(staff, tmp_path):
    times = sheet(tmp_path, [person(1, "One"), person(2, "Two")])
    first = moodle(tmp_path, {"One_1": WRONG, "Two_2": RIGHT}, "first.zip")
    staff.grade(first, "--times", times)
    assert staff.run("settle", "One", "--ignore") == 0
    assert staff.grade(first) == {"Two": "40"}
    assert staff.grade(moodle(tmp_path, {"One_1": RIGHT})) == {"One": "40", "Two": "40"}


def test_a_choice_of_file_is_about_one_attempt(staff, tmp_path):
    rivals = WRONG | {"old/words.py": WORSE["words.py"]}
    staff.grade(moodle(tmp_path, {"One_1": rivals}))
    assert staff.run("settle", "One", "--file", "old/words.py") == 0
    assert staff.grade() == {"One": "30"}
    assert staff.grade(moodle(tmp_path, {"One_1": rivals | RIGHT})) == {"One": "40"}


def test_a_download_for_another_assignment_stores_nothing(staff, tmp_path, capsys):
    source = moodle(tmp_path, {"One_1": RIGHT, "Two_2": WRONG, "Three_3": {"a.rar": "Rar!"}})
    assert run(staff.course, "grade", "means", source, "--no-sandbox") == 2
    assert "does not look like work for means" in capsys.readouterr().err
    assert not (staff.course.root / "out").exists()


def test_each_real_assignment_refuses_the_others(tmp_path):
    assignments = list(map(Course(ROOT).assignment, Course(ROOT).ids()))
    for done, graded in itertools.product(assignments, repeat=2):
        source = moodle(tmp_path, {"One_1": as_handed_in(done.reference(), done.spec)})
        try:
            with open_download(source, graded, tmp_path / "out"):
                assert done is graded
        except UsageError:
            assert done is not graded


def test_one_student_with_the_wrong_homework_does_not_stop_the_class(staff, tmp_path):
    work = {"one": RIGHT, "two": {"other.py": "def other(): pass"}}
    assert staff.grade(write_class(tmp_path / "in", work)) == {"one": "40", "two": "review"}


@pytest.mark.parametrize(
    "names, first",
    [
        (["team_1_4711_90001_a.py"], ("team_1", "4711", "a.py")),
        (["team_1_LATE_4711_90001_2_a.py"], ("team_1", "4711", "2_a.py")),
        (["team_2027_4711_90001_a.py", "team_2027_4711_90002_b.py"], ("team_2027", "4711", "a.py")),
        (["team_1_2_4711_90001_a.py", "one_4712_90002_a.py"], ("team_1_2", "4711", "a.py")),
        (["team_1_4711_text.html", "one_4712_90002_a.py"], ("team_1", "4711", "text.html")),
        (["one_4711_90001_20271234_a.py"], ("one", "4711", "20271234_a.py")),
        (["one_12_501_2_a.py", "two_13_502_a.py"], ("one", "12", "2_a.py")),
        (["one_12_501_502_a.py", "one_12_500_b.py"], ("one", "12", "502_a.py")),
    ],
)
def test_numbers_in_a_canvas_name_are_told_apart(names, first):
    name = read_canvas_names(names)[0]
    assert (name.sender, name.user, name.file) == first


def test_folders_that_differ_only_in_case_are_two_students(staff, tmp_path):
    files = under("one/", RIGHT) | under("One/", WRONG)
    source = write(tmp_path, {"class.zip": zipped(files)}) / "class.zip"
    assert staff.grade(source) == staff.grade(source) == {"one": "40", "One (2)": "35"}
    for folder in ("feedback", "results"):
        assert len({path.name.casefold() for path in (staff.out / folder).iterdir()}) == 2


def test_a_class_of_essays_is_refused(staff, tmp_path):
    essays = {(f"student{n}_{n}", n): {"essay.pdf": "%PDF"} for n in range(1, 4)}
    assert staff.run("grade", canvas(tmp_path, essays)) == 2
    assert not staff.out.exists()


def test_a_chosen_attempt_is_exported_and_can_be_given_its_time(staff, tmp_path):
    staff.write("policy.toml", LATE)
    staff.grade(moodle(tmp_path, {"One_1": RIGHT}), "--times", sheet(tmp_path, [person(1, "One")]))
    later = sheet(tmp_path, [person(1, "One", ON_TIME + timedelta(hours=1))])
    staff.grade(moodle(tmp_path, {"One_1": WRONG}), "--times", later)
    assert staff.run("settle", "One", "--attempt", 1) == 0
    assert staff.to_moodle(later) == {1: "40"}
    times = staff.write("times.csv", f"student,time\nOne,{NEXT_DAY}\n")
    assert staff.grade(None, "--times", times) == {"One": "36"}


def test_ignoring_covers_older_work_but_not_the_same_files_handed_in_anew(staff, tmp_path):
    staff.grade(canvas(tmp_path, {("one_7", 200): RIGHT}))
    assert staff.run("settle", "one", "--ignore") == 0
    assert staff.grade(canvas(tmp_path, {("one_7", 100): WRONG})) == {}
    assert staff.grade(canvas(tmp_path, {("one_7", 300): RIGHT})) == {"one": "40"}


def test_a_zip_without_dates_is_not_an_old_one(staff, tmp_path, capsys):
    staff.grade(moodle(tmp_path, {"One_1": WRONG}))
    undated = moodle(tmp_path, {"One_1": RIGHT}, date=(1980, 1, 1, 0, 0, 0))
    assert staff.grade(undated) == {"One": "40"}
    assert "does not say whether this download is later" in capsys.readouterr().out


def test_work_with_older_files_does_not_replace_other_work_unasked(staff, tmp_path):
    staff.grade(write_class(tmp_path / "new", {"one": RIGHT}))
    old = write_class(tmp_path / "old", {"one": WRONG})
    for path in old.glob("one/*"):
        os.utime(path, (10**9, 10**9))
    assert staff.grade(old) == staff.grade(tmp_path / "new") == {"one": "review"}
    assert staff.run("settle", "one", "--attempt", 1) == 0
    assert staff.grade() == {"one": "40"}


def test_a_download_with_known_old_work_is_doubted_for_the_others_too(staff, tmp_path):
    staff.grade(moodle(tmp_path, {"One_1": WRONG}))
    staff.grade(moodle(tmp_path, {"One_1": RIGHT, "Two_2": RIGHT}))
    between = moodle(tmp_path, {"One_1": WRONG, "Two_2": WORSE})
    assert staff.grade(between) == {"One": "40", "Two": "review"}
    assert staff.run("undo") == 0
    assert staff.totals() == {"One": "40", "Two": "40"}


def test_hidden_files_count_if_the_work_is_or_needs_them(staff, tmp_path):
    reads = submission(split="return re.findall(open('.pattern').read(), text.lower())")
    work = {
        "hidden": under(".homework/", RIGHT),
        "in the kit": under("autograder/harness/", RIGHT),
        "stale": RIGHT | under(".backup/", WRONG) | {".gitignore": "*.pyc"},
        "reads": reads | {".pattern": r"\w+"},
        "nothing": {".gitignore": "*.pyc", "autograder/harness/spec.py": "x = 1"},
    }
    expected = dict.fromkeys(work, "40") | {"nothing": "missing", "unsaved": "review"}
    work["unsaved"] = {"words.py": "", ".ipynb_checkpoints/words-checkpoint.py": RIGHT["words.py"]}
    folder = write_class(tmp_path / "in", work | {".trash": WRONG})
    assert staff.grade(folder) == expected
    shutil.rmtree(staff.out)
    assert staff.grade(shutil.make_archive(tmp_path / "in", "zip", tmp_path, "in")) == expected
