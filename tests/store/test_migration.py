"""An output folder of format version 1 opens whole.

`version_1/` is what version 0.1.0 of the kit wrote for the two downloads below, with marks and
decisions in between. Only its pages are left out.
"""

import json
import os
import shutil
from datetime import timedelta
from itertools import count

import pytest
from semester import LATE, ON_TIME, RIGHT, WORSE, WRONG, moodle, person, sheet, totals
from support import ROOT, rows, submission, write

from autograder.store.folder import Store

OLD = ROOT / "tests" / "version_1"
WORDS_AND_SETTINGS = WRONG | {"words.ini": "[a]", "notes.pdf": "%PDF"}
FIRST = {
    "Late_1": RIGHT,
    "Marked_2": WORDS_AND_SETTINGS,
    "Changed_3": WORSE,
    "Rivals_4": RIGHT | {"old/words.py": WRONG["words.py"]},
    "Ignored_5": WRONG,
    "Alias_6": RIGHT,
    "Looping_7": submission(longest="while True: pass"),
}
SECOND = {"Changed_3": WRONG}
PEOPLE = [person(1, "Late", ON_TIME + timedelta(days=1), "Submitted - 12 hours 1 min late")]
PEOPLE += [person(int(name[-1]), name[:-2]) for name in list(FIRST)[1:]]
EXPECTED = {
    "Alias": "40",
    "Changed": "review",
    "Late": "36",
    "Looping": "34",
    "Marked": "38",
    "Rivals": "35",
}


@pytest.fixture
def upgraded(staff):
    shutil.copytree(OLD, staff.out)
    staff.write("policy.toml", LATE)
    return staff


def files(folder):
    paths = (
        path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(".lock")
    )
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_grades_marks_and_decisions_are_as_they_were(upgraded):
    assert totals(rows(OLD / "grades.csv")) == EXPECTED
    assert upgraded.run("mark") == 0  # it runs no code, so these are the old results
    assert upgraded.totals() == EXPECTED
    assert "changed since it was marked" in upgraded.reason("Changed")
    assert upgraded.run("export", "--to", "canvas") == 2
    assert upgraded.grade() == EXPECTED
    assert Store(upgraded.out, "words").decisions()["Alias"].person == "Student One"
    for folder in ("attempts", "decisions"):
        assert files(upgraded.out / "version-1" / folder) == files(OLD / folder)
    assert files(upgraded.out / "marking").items() >= files(OLD / "marking").items()


def test_its_downloads_are_recognised_and_can_be_undone(upgraded, tmp_path):
    assert upgraded.run("undo") == 0
    assert upgraded.grade() == EXPECTED | {"Changed": "39"}
    times = sheet(tmp_path, PEOPLE)
    assert upgraded.grade(moodle(tmp_path, FIRST), "--times", times) == EXPECTED | {"Changed": "39"}
    assert upgraded.grade(moodle(tmp_path, {"Ignored_5": RIGHT}))["Ignored"] == "review"


def test_a_download_that_is_given_again_gets_its_date(upgraded, tmp_path):
    assert upgraded.run("undo") == 0
    before = upgraded.grade(moodle(tmp_path, FIRST, date=(2027, 2, 2, 0, 0, 0)))
    older = moodle(tmp_path, {"Marked_2": WORSE}, date=(2027, 2, 1, 0, 0, 0))
    assert upgraded.grade(older) == before


def test_it_can_be_killed_at_any_step(upgraded, monkeypatch):
    def records():
        store = Store(upgraded.out, "words")
        with store.locked():
            attempts = [download.attempts for download in store.downloads()]
            contents = [store.contents(each.contents) for own in attempts for each in own]
            marks = [(mark.id, mark.version) for mark in store.marks.read()]
            return attempts, contents, store.decisions(), marks

    expected, real_replace = records(), os.replace
    for step in count():
        shutil.rmtree(upgraded.out)
        shutil.copytree(OLD, upgraded.out)
        calls = count()

        def replace(source, target, step=step, calls=calls):
            if next(calls) == step:
                raise KeyboardInterrupt
            real_replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", replace)
            try:
                records()
                break
            except KeyboardInterrupt:
                pass
        assert records() == expected
    assert step > 20


@pytest.mark.parametrize("name", ["store.json", "attempts/Late.json"])
def test_a_file_from_a_later_version_is_refused_and_nothing_is_moved(upgraded, capsys, name):
    write(upgraded.out, {name: json.dumps({"version": 3})})
    before = files(upgraded.out)
    assert upgraded.run("grade") == 2
    assert "newer version" in capsys.readouterr().err
    assert files(upgraded.out) == before
