"""A sheet gives the same values however it was saved."""

import csv
import io
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course.rules import Rules
from autograder.course.sheets import read_sheet
from autograder.harness.spec import UsageError


def read(folder, text, encoding="utf-8"):
    (path := folder / "sheet.csv").write_bytes(text.encode(encoding))
    return read_sheet(path, {"student", "value"}.issubset, "`student` and `value`")


@given(
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    above=st.sampled_from(["", "Marks; week 3, final\n\n", "sep=;\n", "```\n"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    case=st.sampled_from([str.lower, str.upper, " {} ".format]),
    number=st.sampled_from(["2.5", "2,5", " 2.50 ", "+2.5", "2.5E+00"]),
)
def test_the_form_changes_nothing(
    tmp_path_factory, separator, encoding, above, ending, case, number
):
    text = io.StringIO()
    table = [
        [case("Value"), case("Student")],
        [number, "One, Zoë"],
        ["", ""],
        ["0", "12.0"],
        ["```"],
    ]
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(table)
    sheet = read(tmp_path_factory.mktemp("sheet"), above + text.getvalue(), encoding)
    values = [
        (r.text(sheet.column("student")), r.number(sheet.column("value"))) for r in sheet.rows
    ]
    assert values == [("One, Zoë", 2.5), ("12", 0)]


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-14 14:05",
        "2027-03-14T13:05:00Z",
        "2027/03/14 14:05",
        "14.03.2027 14:05",
        "14/03/2027 14:05",
        "3/14/2027 2:05 PM",
        "Sunday, 14 March 2027, 2:05 PM",
        "dimanche 14 mars 2027, 14:05",
    ],
)
def test_dates_in_many_spellings(tmp_path, text):
    (row,) = read(tmp_path, f"student;value\na;{text}").rows
    assert Rules(timezone="Europe/Berlin").local(row.time(1)) == datetime(
        2027, 3, 14, 13, 5, tzinfo=UTC
    )


@pytest.mark.parametrize(
    "text", ["02/03/2027 10:00", "46460.58", "tomorrow", "2027-03-14", "14:05"]
)
def test_an_unclear_time_is_refused(tmp_path, text):
    (row,) = read(tmp_path, f"student;value\na;{text}").rows
    with pytest.raises(UsageError, match=f"line 2: '{text}'"):
        row.time(1)
