"""Deadlines, extensions and time zones, from the policy, the roster and Moodle's worksheet."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from semester import (
    DUE,
    LATE,
    ON_TIME,
    RIGHT,
    SUBMITTED,
    moodle,
    moodle_time,
    person,
    sheet,
    unknown_language,
    workbook,
)
from support import write, write_class

from autograder.course.roster import read_roster
from autograder.course.rules import Rules, read_policy
from autograder.harness.spec import UsageError
from autograder.integrations.moodle_status import read_status
from autograder.integrations.moodle_worksheet import read_worksheet
from autograder.policy.clocks import on_course_clock
from autograder.policy.deadlines import days_late

DEADLINE = datetime(2027, 3, 1, 23, 59)
DAY, HOUR = timedelta(days=1), timedelta(hours=1)


@pytest.mark.parametrize(
    "due, time, days",
    [
        ("2027-10-30 23:59", "2027-10-31 23:30", 1),  # a day of 25 hours
        ("2027-10-30 23:59", "2027-11-01 00:00", 2),
        ("2027-03-27 23:59", "2027-03-29 00:30", 2),  # a day of 23 hours
        ("2027-10-31 02:30+02:00", "2027-10-31 02:10+01:00", 1),  # the hour that comes twice
        ("2027-03-01 23:59", "2027-03-01 22:59Z", 0),
    ],
)
def test_days_are_counted_on_the_local_clock(due, time, days):
    rules = Rules(due=datetime.fromisoformat(due), timezone="Europe/Berlin")
    assert days_late(rules.local(datetime.fromisoformat(time)), rules.due, rules) == days


def class_in_moodle(shift, has_override):
    """As a teacher sees it whose clock is `shift` ahead of the course's."""
    due = DEADLINE + shift
    extension = f"{SUBMITTED} - Extension granted until: {moodle_time(due + 3 * DAY)}"
    people = [
        person(1, "Punctual", due - HOUR / 2),
        person(2, "Late", due + DAY + HOUR, f"{SUBMITTED} - 1 day 1 hour late"),
        person(3, "Extended", due + 3 * DAY - HOUR / 2, extension),
        person(4, "Overrun", due + 3 * DAY + HOUR, extension),
        person(5, "Draft", due - DAY, "Draft (not submitted)"),
        person(6, "Absent", None, "No submission - Assignment is overdue by: 9 days 2 hours"),
        person(7, "Again", due + 9 * DAY, "Reopened - 9 days late"),
    ]
    if not has_override:
        return people
    override = person(8, "Overridden", due + 2 * DAY, due=due + 3 * DAY)
    return [each | {"due": due} for each in people] + [override]


@pytest.mark.parametrize(
    "hours, has_override, translate",
    [(0, True, str), (8, True, unknown_language), (-6, False, str), (2, False, unknown_language)],
)
def test_moodles_own_deadlines_count_in_any_time_zone(
    staff, tmp_path, capsys, hours, has_override, translate
):
    staff.write("policy.toml", LATE)
    people = class_in_moodle(hours * HOUR, has_override)
    work = {f"{p['name']}_{p['number']}": RIGHT for p in people if p["number"] not in (6, 7)}
    grades = staff.grade(
        moodle(tmp_path, work), "--times", sheet(tmp_path, people, translate=translate)
    )
    expected = {"Punctual": "40", "Late": "32", "Extended": "40", "Overrun": "36", "Draft": "40"}
    expected |= {"Absent": "missing", "Again": "review"}
    assert grades == expected | ({"Overridden": "40"} if has_override else {})
    printed = capsys.readouterr().out
    for words in ("The draft was graded", '"No submission"', '"Reopened"'):
        assert words in printed and words.strip('"') in (staff.out / "index.html").read_text()
    assert (f"clock is {abs(hours)} h" in printed) == bool(hours)


@given(
    zone=st.sampled_from(["Asia/Tokyo", "America/Los_Angeles", "Asia/Kathmandu", "Europe/London"]),
    minutes_late=st.integers(1, 24 * 60 - 1),
)
def test_the_teachers_zone_follows_from_how_late_moodle_says_work_is(
    tmp_path_factory, zone, minutes_late
):
    rules = Rules(due=DEADLINE, timezone="Europe/Berlin")
    time = rules.due + timedelta(minutes=minutes_late)
    status = f"{SUBMITTED} - {minutes_late // 60} hours {minutes_late % 60} mins late"
    rows = [person(1, "One", time.astimezone(ZoneInfo(zone)), status)]
    (row,) = read_worksheet(sheet(tmp_path_factory.mktemp("zone"), rows), []).participants()
    assert on_course_clock(row.time, row.clock, rules) == time


def test_where_the_zone_cannot_be_told_the_policy_must_name_it(staff, tmp_path):
    staff.write("policy.toml", LATE)
    times = sheet(tmp_path, [person(1, "Early"), person(2, "Unclear", DEADLINE + 7 * HOUR)])
    source = moodle(tmp_path, {"Early_1": RIGHT, "Unclear_2": RIGHT})
    assert staff.grade(source, "--times", times) == {"Early": "40", "Unclear": "review"}
    staff.write("policy.toml", LATE + 'worksheet_timezone = "Asia/Tokyo"\n')
    assert staff.grade() == {"Early": "40", "Unclear": "40"}
    staff.write("policy.toml", LATE + 'worksheet_timezone = "Europe/Berlin"\n')
    assert staff.grade() == {"Early": "40", "Unclear": "36"}


@pytest.mark.parametrize(
    "text",
    [
        "Отправлено для оценивания - Срок выполнения закончился 1 день 2 ч. назад - Оценено - Продлено до: четверг, 4 марта 2027, 23:59",
        "Zur Bewertung abgegeben - 1 Tag 2 Stunden zu spät - Verlängert bis: Donnerstag, 4. März 2027, 23:59",
        "Remis - En retard de 1 jour 2 heures - Prolongation jusqu'au jeudi 4 mars 2027, 23:59",
    ],
)
def test_a_status_is_read_in_other_languages(text):
    status = read_status(text)
    assert status.extension == datetime(2027, 3, 4, 23, 59)
    assert status.late_by == (DAY + 2 * HOUR, DAY + 3 * HOUR)


def test_reopening_does_not_make_earlier_work_late(staff, tmp_path):
    staff.write("policy.toml", LATE)
    staff.grade(moodle(tmp_path, {"One_1": RIGHT}), "--times", sheet(tmp_path, [person(1, "One")]))
    again = sheet(tmp_path, [person(1, "One", DEADLINE + 9 * DAY, "Reopened - 9 days late")])
    assert staff.grade(None, "--times", again) == {"One": "40"}
    assert "Reopened" in staff.reason("One")


def test_an_extension_reaches_the_export_and_an_old_worksheet_does_not_undo_it(staff, tmp_path):
    staff.write("policy.toml", LATE)
    late = person(1, "One", DEADLINE + DAY, f"{SUBMITTED} - 1 day late")
    old = sheet(tmp_path, [late], "old.csv")
    assert staff.grade(moodle(tmp_path, {"One_1": RIGHT}), "--times", old) == {"One": "36"}
    status = f"{SUBMITTED} - Extension granted until: {moodle_time(DEADLINE + 2 * DAY)}"
    assert staff.to_moodle(sheet(tmp_path, [late | {"status": status}])) == {1: "40"}
    assert staff.to_moodle(old) == {1: "40"}
    assert staff.grade(None, "--times", old) == {"One": "36"}


def test_extensions_on_the_roster(staff, tmp_path):
    later = '[means]\ndue = 2027-03-10T23:59:00\ntimezone = "Europe/Berlin"\n'
    staff.write("policy.toml", LATE + later)
    cases = {  # the three columns of extensions, the day of handing in, and the total
        "left over": ("2027-02-01,,", 1, "40"),
        "left over and late": ("2027-02-01,,", 2, "36"),
        "general": ("2,,", 3, "40"),
        "own wins": ("2,0,", 3, "32"),
        "for a later one": ("2027-03-12,,", 3, "review"),
        "own and long": (",2027-03-12,", 3, "40"),
        "misspelt": (",,2", 3, "review"),
        "misspelt but on time": (",,2", 1, "40"),
    }
    lines = [f"{name},{cells}" for name, (cells, _, _) in cases.items()]
    staff.write("roster.csv", "\n".join(["name,extension,words extension,extention", *lines]))
    lines = [f"{name},{ON_TIME.replace(day=day)}" for name, (_, day, _) in cases.items()]
    times = staff.write("times.csv", "\n".join(["student,time", *lines]))
    source = write_class(tmp_path / "in", dict.fromkeys(cases, RIGHT))
    assert staff.grade(source, "--times", times) == {n: case[2] for n, case in cases.items()}


@pytest.mark.parametrize(
    "name, content",
    [
        ("Roster.csv", "Name,Extension (days)\nOne,2"),
        ("roster.CSV", "name;Extensions\nOne;2 days"),
        ("roster.tsv", "name\tExtension (hours)\nOne\t48"),
        ("roster.csv", "name,Extension for words,means extension\nOne,2,9"),
        ("roster.xlsx", workbook([["Class list"], [], ["Name", "Extension"], ["One", 2]])),
    ],
    ids=lambda value: value[:11] if isinstance(value, str) else "workbook",
)
def test_a_clear_roster_is_read_under_any_usual_name(course, name, content):
    write(course.root, {name: content})
    roster = read_roster(course, "words")
    assert [each.extension for each in roster.people] == [2 * DAY] and not roster.notes


@pytest.mark.parametrize(
    "files, complaint",
    [
        ({"roster (1).csv": "name\nOne"}, r"roster \(1\).csv is not read"),
        ({"roster.ods": "PK"}, "roster.ods is not read"),
        ({"roster.csv": "name\nOne", "roster.xlsx": workbook([["name"], ["Two"]])}, "differ"),
        ({"roster.csv": "name,extension,Extensions\nOne,1,2"}, "has both"),
        ({"roster.csv": "name,extension\nOne,yes"}, "line 2: the extension 'yes' is neither"),
        ({"roster.csv": "name,extension,group\nOne,1,5,"}, "line 2: 1,5 may be one number"),
        ({"roster.csv": 'name,id\n"One,1\nTwo,2\n'}, "line 2: a quote opens here"),
    ],
)
def test_an_unclear_roster_is_refused_by_name(course, files, complaint):
    write(course.root, files)
    with pytest.raises(UsageError, match=complaint):
        read_roster(course, "words")


def test_what_is_not_read_is_named(staff, tmp_path, capsys):
    staff.write("roster.csv", "name,id,Phone\nOne,s1,123\n")
    times = staff.write("t.xlsx", workbook([["ID", "Time"], ["s1", ON_TIME], ["s9", ON_TIME]]))
    staff.write("policy.toml", LATE)
    assert staff.grade(write_class(tmp_path / "in", {"One": RIGHT}), "--times", times) == {
        "One": "40"
    }
    printed = capsys.readouterr().out
    assert "not read: 'Phone'" in printed and "fit no single submission: s9" in printed
    assert "rename it to `id`, `email`, `group`, `extension words` or" in printed


@pytest.mark.parametrize(
    "policy",
    [
        DUE.replace("Berlin", "Berln"),
        '[words]\ntimezone = "europe/berlin"',
        '[words]\ndue = 2027-03-01T23:59:00Z\ntimezone = "Europe/Berlim"',
        '[words]\nworksheet_timezone = "../Europe/Berlin"',
    ],
)
def test_a_misspelt_time_zone_is_named(course, policy):
    write(course.root, {"policy.toml": policy})
    with pytest.raises(UsageError, match='is not a time zone. Write it like "Europe/Berlin"'):
        read_policy(course)


@pytest.mark.parametrize("minutes, total", [(15, "40"), (30, "40"), (90, "40"), (120, "36")])
def test_only_a_gap_that_a_time_zone_has_is_taken_for_one(staff, tmp_path, minutes, total):
    staff.write("policy.toml", DUE + "percent_per_day = 10\n")
    due = DEADLINE - timedelta(minutes=minutes)
    row = person(1, "One", due + timedelta(minutes=10), f"{SUBMITTED} - 10 mins late", due=due)
    source = moodle(tmp_path, {"One_1": RIGHT})
    assert staff.grade(source, "--times", sheet(tmp_path, [row])) == {"One": total}
    assert ("worksheet_timezone" in staff.reason("One")) == (total == "36")


@pytest.mark.parametrize(
    "style, end",
    [("yyyy-mm-dd", "23:59"), ("yyyy-mm-dd h:mm:ss", "23:59"), ("m/d/yy h:mm", "00:00")],
)
def test_a_workbooks_date_lasts_all_day_unless_a_time_was_typed(course, style, end):
    book = openpyxl.Workbook()
    book.active.append(["name", "extension"])
    book.active.append(["One", datetime(2027, 3, 5)])
    book.active["B2"].number_format = style
    book.save(course.root / "roster.xlsx")
    (one,) = read_roster(course, "words").people
    assert f"{one.extension:%d %H:%M}" == f"05 {end}"
