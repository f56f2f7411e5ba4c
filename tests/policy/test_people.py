"""Grades reach the right person, or else staff are asked."""

import pytest
from semester import (
    LATE,
    ON_TIME,
    RIGHT,
    WORSE,
    WRONG,
    canvas,
    moodle,
    person,
    sheet,
    table,
    unknown_language,
)
from support import TOY, grade, run, write, write_class

from autograder.authoring.cases import as_handed_in
from autograder.course import Course
from autograder.course.roster import Person
from autograder.intake.layouts import Sender
from autograder.policy.people import People

ROSTER = People(
    [
        Person("Alpha Beta", ("007", "alpha@example.org"), last_name="Beta"),
        Person("Beta Alpha", ("7",), last_name="Alpha"),
        Person("Gamma O'Delta-Zeta", ("gamma",), group="Team A"),
        Person("Éta Theta", ("4711",)),
        Person("कमल", ("k1",)),
    ]
)
TEAMS = {"Team A_1": RIGHT, "Team B_2": WRONG, "Default group": WORSE}
GROUPS = {2: "Team A", 3: "Team A", 1: "Team_B", 4: "Default group"}
TEAM_GRADES = {2: "40", 3: "40", 1: "35", 4: "30"}
CLASS = "name,id\n" + "".join(f"Student {name},{n}\n" for n, name in enumerate("WXYZ", 1))


@pytest.mark.parametrize(
    "sender, expected",
    [
        (Sender("alpha_beta"), "Alpha Beta"),
        (Sender("Alpha, Beta"), "Beta Alpha"),
        (Sender("007"), "Alpha Beta"),
        (Sender("7"), "Beta Alpha"),
        (Sender("ALPHA@example.org"), "Alpha Beta"),
        (Sender("E\u0301ta Theta"), "Éta Theta"),
        (Sender("Gamma ODelta-Zeta", "moodle", "1"), "Gamma O'Delta-Zeta"),
        (Sender("Team A-Gamma ODelta-Zeta", "moodle", "1"), "Gamma O'Delta-Zeta"),
        (Sender("4711 Éta Theta", "moodle", "1"), "Éta Theta"),
        (Sender("betaalpha", "canvas", "7"), "Alpha Beta"),
        (Sender("iotaéta", "canvas", "4711"), "Éta Theta"),
        (Sender("stranger", "canvas", "7"), None),
        (Sender("07"), None),
        (Sender("alpha"), None),
        (Sender("Gamma Omega"), None),
        (Sender("Omega-Alpha Beta", "moodle", "1"), None),
        (Sender("Theta Éta"), None),
        (Sender("Eta Theta"), None),
        (Sender("कमला"), None),
    ],
)
def test_only_an_id_an_address_or_the_exact_name_matches(sender, expected):
    assert [each.name for each in ROSTER.find_sender(sender)] == ([expected] if expected else [])


def test_a_namesake_with_another_address_is_someone_else():
    assert ROSTER.find("Alpha Beta", ["other@example.org"]) == []
    assert ROSTER.find("Alpha Beta", ["private@example.net"]) == ROSTER.all[:1]


def test_a_stranger_is_reviewed_with_a_suggestion(staff, tmp_path):
    staff.write("roster.csv", "name,email\nAlpha Beta,alpha@example.org\n")
    source = moodle(tmp_path, {"Alpha Gamma_1": RIGHT})
    assert staff.grade(source) == {"Alpha Gamma": "review", "Alpha Beta": "missing"}
    assert "Is it Alpha Beta (alpha@example.org)?" in staff.reason("Alpha Gamma")
    assert staff.to_moodle(sheet(tmp_path, [person(1, "Alpha Gamma")])) == {1: ""}


@pytest.mark.parametrize("has_roster", [False, True])
def test_the_term_keeps_similar_people_apart(staff, tmp_path, has_roster):
    work = {"Alpha Beta": RIGHT, "Beta Alpha": WRONG, "007": WORSE, "7": RIGHT}
    if has_roster:
        staff.write("roster.csv", "name,id\nAlpha Beta,a\nBeta Alpha,b\nSame,007\nSame,7\n")
    staff.grade(write_class(tmp_path / "words", work))
    means = Course(TOY).assignment("means")
    notebook = as_handed_in(means.reference(), means.spec)
    source = write_class(tmp_path / "means", {"beta alpha": notebook, "7": notebook})
    grade(staff.course, source, staff.course.root / "out/means", id="means")
    assert run(staff.course, "export", "--to", "term") == 0
    _, *term = table(staff.course.root / "out/term.csv")
    scores = {(id if name == "Same" else name).title(): row[:2] for name, id, *row in term}
    assert scores == {
        "Alpha Beta": ["", "40"],
        "Beta Alpha": ["30", "35"],
        "007": ["", "30"],
        "7": ["30", "40"],
    }


@pytest.mark.parametrize("translate", [str, unknown_language])
@pytest.mark.parametrize("is_blind", [False, True])
@pytest.mark.parametrize("with_times", [False, True])
def test_a_groups_id_is_not_a_participants(staff, tmp_path, translate, is_blind, with_times):
    staff.write("roster.csv", CLASS)
    people = [
        person(n, "" if is_blind else f"Student {'WXYZ'[n - 1]}", group=group)
        for n, group in GROUPS.items()
    ]
    worksheet = sheet(tmp_path, people, translate=translate)
    options = ["--times", worksheet] if with_times else []
    assert set(staff.grade(moodle(tmp_path, TEAMS), *options).values()) == {"40", "35", "30"}
    assert staff.to_moodle(worksheet) == TEAM_GRADES
    assert staff.feedback_folders() == ["Default group", "Team A_1", "Team B_2"]
    # Moodle may skip a folder without a number, so that feedback also takes other ways.
    assert "Split a text 0/10" in table(staff.out / "export/moodle-worksheet.csv")[-1][-1]
    assert len(list((staff.out / "export/moodle-feedback-by-hand").iterdir())) == 1


def test_teams_are_never_placed_by_number_alone(staff, tmp_path, capsys):
    staff.grade(moodle(tmp_path, TEAMS))
    worksheet = sheet(tmp_path, [person(1), person(2)])
    assert staff.run("export", "--to", "moodle", "--sheet", worksheet) == 2
    assert "names none of the submissions" in capsys.readouterr().err


@pytest.mark.parametrize("word", ["Participant", "Deelnemer"])
def test_a_roster_does_not_hold_up_blind_marking(staff, tmp_path, word):
    staff.write("roster.csv", CLASS)
    source = moodle(tmp_path, {f"{word}_1": RIGHT, f"{word}_2": WRONG})
    assert staff.grade(source) == {f"{word} (1)": "40", f"{word} (2)": "35"}
    assert staff.to_moodle(sheet(tmp_path, [person(2), person(1)])) == {2: "35", 1: "40"}


def test_late_anonymous_work_may_have_an_extension_on_the_roster(staff, tmp_path):
    staff.write("policy.toml", LATE)
    staff.write("roster.csv", "name,extension\nStudent W,2\nStudent X,\n")
    late = person(
        2, time=ON_TIME.replace(day=3), status="Submitted for grading - 1 day 12 hours late"
    )
    source = moodle(tmp_path, {"Participant_1": RIGHT, "Participant_2": RIGHT})
    grades = staff.grade(source, "--times", sheet(tmp_path, [person(1), late]))
    assert grades == {"Participant (1)": "40", "Participant (2)": "review"}


def test_work_added_by_hand_finds_its_row_but_not_a_namesakes(staff, tmp_path):
    staff.grade(moodle(tmp_path, {"Same Name_1": RIGHT}))
    staff.grade(write_class(tmp_path / "in", {"other person": WRONG}))
    people = [person(1, "Same Name"), person(2, "Same Name", None, "No submission")]
    people.append(person(3, "Other Person", None, "No submission"))
    assert staff.to_moodle(sheet(tmp_path, people)) == {1: "40", 2: "", 3: "35"}
    assert staff.feedback_folders() == ["Other Person_3", "Same Name_1"]


def test_a_canvas_group_with_a_number_reaches_its_members(staff, tmp_path):
    staff.write("roster.csv", "name,group\nStudent W,\nStudent X,Team 1\nStudent Y,Team 1\n")
    staff.grade(canvas(tmp_path, {("team_1_12", 500): WRONG}))
    lines = ["Student,ID,Section,Counting words (9)", '"W, Student",1,A,']
    lines += ['"X, Student",12,A,', '"Y, Student",13,A,']
    book = write(tmp_path, {"book.csv": "\n".join(lines)}) / "book.csv"
    assert staff.run("export", "--to", "canvas", "--sheet", book) == 0
    _, *people = table(staff.out / "export/canvas-gradebook.csv")
    assert [(row[1], row[3]) for row in people] == [("12", "35"), ("13", "35")]


def test_moodles_teams_win_over_old_groups_on_the_roster(staff, tmp_path):
    staff.write("roster.csv", "name,group\nStudent W,Old\nStudent X,Old\nStudent Y,\nStudent Z,\n")
    people = [person(n, f"Student {'WXYZ'[n - 1]}", group=group) for n, group in GROUPS.items()]
    staff.grade(moodle(tmp_path, TEAMS), "--times", worksheet := sheet(tmp_path, people))
    assert staff.to_moodle(worksheet) == TEAM_GRADES


@pytest.mark.parametrize(
    "row", ["2,Total", "Total,2", ",Total: 2 students", ",    Points Possible"]
)
def test_a_summary_row_of_the_roster_is_no_student(staff, tmp_path, capsys, row):
    staff.write("roster.csv", f"id,name\n1,One\n7,Count Basie\n{row}\n")
    grades = staff.grade(moodle(tmp_path, {"One_1": RIGHT}))
    assert grades == {"One": "40", "Count Basie": "missing"}
    assert "Line 4 of roster.csv" in capsys.readouterr().out
