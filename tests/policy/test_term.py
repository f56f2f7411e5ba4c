"""Slip days across assignments, and the term's total."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lms_servers import DAY, DUE, Moodle
from semester import RIGHT, WORSE, WRONG, totals
from support import rows, run, write_class

from autograder.course.rules import Rules, read_policy
from autograder.harness.spec import UsageError
from autograder.policy.term import term_total
from autograder.sandbox import can_sandbox

POLICY = """
[term]
slip_days = 3
[words]
percent_per_day = 10
max_slip_days = 2
[again]
percent_per_day = 10
weight = 3
"""


@pytest.fixture
def two(staff, open_site):
    """The course with a copy of `words`, called `again`, which sorts before it."""
    for folder in ("assignments", "solutions"):
        shutil.copytree(staff.course.root / folder / "words", staff.course.root / folder / "again")
    return staff


def grade(staff, id, *args):
    assert run(staff.course, "grade", id, *args, *([] if can_sandbox() else ["--no-sandbox"])) == 0
    return totals(rows(staff.course.root / "out" / id / "grades.csv"))


def term(staff):
    assert run(staff.course, "export", "--to", "term") == 0
    return rows(staff.course.root / "out/term.csv")


def test_slip_days_are_spent_in_the_order_of_the_deadlines(two, open_site):
    two.write("policy.toml", POLICY)
    first, second, later = open_site(Moodle), open_site(Moodle), DUE + 30 * DAY
    first.settings["blindmarking"], second.settings["duedate"] = 1, int(later.timestamp())
    for name, days in {"Ann": (3, 2), "Bob": (0, 2), "Cem": (1, 0)}.items():
        first.enrol(name, RIGHT, DUE + days[0] * DAY)
        second.enrol(name, RIGHT, later + days[1] * DAY)
    assert run(two.course, "pull", "words", first.url) == 0
    assert run(two.course, "pull", "again", second.url) == 0
    assert grade(two, "again") == {"Ann": "36", "Bob": "40", "Cem": "40"}
    assert grade(two, "words")["Participant 87"] == "36"  # only two may be spent here
    page = (two.course.root / "out/again/feedback/Cem.html").read_text()
    assert "2 slip days" in page
    table = {name: (row["total"], row["slip days used"]) for name, row in term(two).items()}
    assert table == {"Ann": ("90", "3"), "Bob": ("100", "2"), "Cem": ("100", "1")}

    two.write("out/words/marking/ta.csv", "student,item,points\nParticipant 87,total,40\n")
    grade(two, "words")
    assert grade(two, "again")["Ann"] == "40"  # a total that staff set gives the days back


def test_unknown_slip_days_matter_only_for_late_work(two, tmp_path):
    dues = "[words]\ndue = 2020-01-01T00:00:00Z", "[again]\ndue = 2020-02-01T00:00:00Z"
    two.write("policy.toml", POLICY.replace("[words]", dues[0]).replace("[again]", dues[1]))
    work = write_class(tmp_path / "work", dict.fromkeys(["Late", "Little", "Punctual"], RIGHT))
    days = {"Late": "02-03", "Little": "02-02", "Punctual": "01-01"}
    lines = "".join(f"{name},2020-{day} 00:00\n" for name, day in days.items())
    times = two.write("times.csv", "student,time\n" + lines)
    expected = {"Late": "review", "Little": "40", "Punctual": "40"}
    assert grade(two, "again", work, "--times", times) == expected
    assert set(grade(two, "words", work).values()) == {"review"}  # it has no times
    assert grade(two, "again") == expected
    assert term(two)["Punctual"]["total"] == ""


def test_the_total_with_weights_a_dropped_score_and_excuses(two, tmp_path):
    two.write("roster.csv", "name,excused\nAnn,\nBob,\nCem,again\nDee,\n")
    grade(two, "words", write_class(tmp_path / "1", {"Ann": WORSE, "Bob": RIGHT, "Cem": WRONG}))
    grade(two, "again", write_class(tmp_path / "2", {"Ann": RIGHT, "Dee": {"a.rar": b"Rar!"}}))
    for policy, expected in (
        ("", ["87.5", "50", "87.5", ""]),
        ("[again]\nweight = 3", ["93.75", "25", "87.5", ""]),
        ("[term]\ndrop_lowest = 1", ["100", "100", "87.5", ""]),
        ("[term]\ndrop_lowest = 1\n[again]\ndroppable = false", ["100", "0", "87.5", ""]),
    ):
        two.write("policy.toml", policy)
        assert [row["total"] for row in term(two).values()] == expected


@given(st.lists(st.tuples(st.floats(0, 1.2), st.integers(1, 9)), min_size=1), st.integers(0, 5))
def test_dropping_never_lowers_the_total(scores, drop):
    shares = {str(n): share for n, (share, _) in enumerate(scores)}
    policy = {str(n): Rules(weight=weight) for n, (_, weight) in enumerate(scores)}
    fewer, more = (term_total(shares, policy, n).percent for n in (drop, drop + 1))
    assert 100 * min(shares.values()) - 0.02 <= fewer <= more + 0.02
    assert more <= 100 * max(shares.values()) + 0.02


@pytest.mark.parametrize(
    "policy, words",
    [
        ("slip_days = 2", "below a line with term"),
        ("[term]\nslip_day = 2", "slip_day"),
        ("[term]\nslip_days = 2", "percent_per_day"),
        ("[term]\ndrop_lowest = -1", "drop_lowest"),
        ("[words]\nweight = nan", "weight"),
        ('[term]\nslip_days = 2\n[words]\npenalty_taken_by = "canvas"', "knows nothing of slip"),
    ],
)
def test_policies_that_are_refused(staff, policy, words):
    staff.write("policy.toml", policy)
    with pytest.raises(UsageError, match=words):
        read_policy(staff.course)


def test_a_penalty_needs_a_deadline_from_somewhere(staff, tmp_path, capsys):
    staff.write("policy.toml", "[words]\npercent_per_day = 10")
    assert staff.run("grade", write_class(tmp_path / "work", {"Ann": RIGHT})) == 2
    assert "needs `due`" in capsys.readouterr().err
