"""From what systems and students really hand in to the files that are graded."""

import gzip
import zipfile
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TOY, grade, run, submission, tarred, under, write, write_class, zipped

from autograder.course import Course
from autograder.files import decode_text, file_name
from autograder.harness.spec import UsageError
from autograder.intake import archives
from autograder.intake.download import open_download
from autograder.intake.matching import Matcher
from autograder.intake.submission import for_staff
from autograder.store.folder import Store
from autograder.workflows.downloads import take_in
from autograder.workflows.gradebook import Records

WORDS = Course(TOY).assignment("words")
WORK = submission(top="# café")
MODULE, REPORT = WORK["words.py"], WORK["report.py"]
OTHER = submission(split="return []")
TEXTS = {name: data.decode() for name, data in WORK.items()}


def take_source(source, out):
    """The sender and the contents of each student's attempt."""
    with open_download(source, WORDS, out) as opened, Store(out, "words").locked(True) as store:
        take_in(records := Records(WORDS, store), opened, None)
    return {a.student: (a.sender, store.contents(a.contents)) for _, a in records.counting()}


def take(tmp_path, files):
    source = write(tmp_path, {"download.zip": zipped(files)}) / "download.zip"
    return take_source(source, tmp_path / "out")


def match(tmp_path, files):
    _, contents = take(tmp_path, under("a/", files) | under("b/", WORK))["a"]
    return Matcher(WORDS).match(contents)


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o120777 << 16
    return entry


def renamed(name):
    return {name: MODULE, "report.py": REPORT}


FOUND = {
    "wrapped": under("hw/final/", WORK) | {"__MACOSX/hw/final/._words.py": "x", ".DS_Store": "x"},
    "nested": {"hw.zip": zipped({"inner.tar-1.gz": tarred(under("./hw/", WORK))})},
    "xz": {"Assignment 2: a_b.tar.xz": tarred(WORK, "w:xz")},
    "misnamed archive": {"homework.dat": zipped(WORK)},
    "backslashes": {"hw.zip": zipped(under("hw\\", WORK))},
    "venv": WORK | {"myenv/pyvenv.cfg": "", "myenv/bin/words.py": "x", ".git/words.py": "y"},
    "corpus": WORK | {f"reviews/pos/{n}.txt": "text" for n in range(3000)},
    "beside the stub": under("mine/", WORK) | {"words/words.py": WORDS.stub("words.py")},
    "twice": WORK | {"backup.zip": zipped(WORK)},
    "beside an unreadable archive": WORK | {"data.rar": b"Rar!\x1a\x07"},
    "beside an old copy": WORK | {"words_old.py": OTHER["words.py"]},
    "utf-16": {"words.py": TEXTS["words.py"].encode("utf-16"), "report.py": REPORT},
    "cp1252": {"words.py": TEXTS["words.py"].encode("cp1252"), "report.py": REPORT},
    "notepad": {"words.py": b"\xef\xbb\xbf" + MODULE.replace(b"\n", b"\r\n"), "report.py": REPORT},
} | {
    name: renamed(name)
    for name in (
        "words (1).py",
        "Words.py.txt",
        "words-2.py",
        "WORDS - Copy.PY",
        "words.py.py",
        "words-0f8fad5b-d9cb-469f-a165-70867728950e.py",
        "my_homework.py",
    )
}
UNSURE = {
    "rivals": (WORK | {"words (1).py": OTHER["words.py"]}, "Which is words.py"),
    "rival in a zip": (WORK | {"old.zip": zipped(OTHER)}, "old.zip/words.py"),
    "rar": ({"hw.rar": b"Rar!\x1a\x07"}, "RAR"),
    "cut short": ({"hw.zip": zipped(WORK)[:150]}, "could not be opened"),
    "escape": ({"hw.zip": zipped(under("../../", WORK))}, "leads outside"),
    "absolute": ({"hw.tgz": tarred(under("/etc/", WORK))}, "leads outside"),
    "link": ({"hw.zip": zipped({link("words.py"): "/etc/passwd"})}, "is a link"),
    "bomb": ({"hw.tgz": gzip.compress(bytes(2**23))}, "unpacks to more than"),
    "huge file": ({"words.py": b"#" * 2**21}, "larger than 1 MB"),
    "deep": (
        {"1.zip": zipped({"2": zipped({"3": zipped({"4": zipped({"5": zipped(WORK)})})})})},
        "nested",
    ),
    "another language": ({"words.cpp": "int main() {}"}, "words.cpp"),
    "only a note": ({"README.md": "sorry"}, "README.md"),
}


@pytest.mark.parametrize("case", FOUND)
def test_the_work_is_found(tmp_path, case):
    found = match(tmp_path, FOUND[case])
    assert {name: found.files[name] for name in WORK} == TEXTS
    assert not found.review and not found.absent and len(found.files) <= 3
    assert bool(found.assumed) == (not FOUND[case].keys() >= WORK.keys() or "unreadable" in case)


@pytest.mark.parametrize("case", UNSURE)
def test_what_cannot_be_told_is_review_with_its_cause(tmp_path, monkeypatch, case):
    monkeypatch.setattr(archives.Unpacker, "budget", 2**22)
    files, cause = UNSURE[case]
    found = match(tmp_path, files)
    assert cause in found.review
    if not found.needs_file_choice:  # it says what the student and the staff should do next
        assert "tell the course staff" in found.review and "by hand" in for_staff(found.review)


@given(st.integers(0, 400), st.binary(min_size=1, max_size=4), st.sampled_from([zipped, tarred]))
def test_a_damaged_archive_never_stops_the_class(tmp_path_factory, position, damage, pack):
    data = pack(WORK)
    data = data[:position] + damage + data[position + len(damage) :]
    found = match(tmp_path_factory.mktemp("damaged"), {"hw.zip": data})
    assert found.review or found.absent or found.files.keys() == WORK.keys()


def test_own_modules_come_along_under_the_names_that_are_imported(tmp_path):
    report = REPORT.replace(b"from words", b"from my_words")
    files = {"hw/my_words.py": MODULE, "hw/report.py": report, "hw/tools-1.py": "", "hw/a/b.py": ""}
    found = match(tmp_path, files)
    assert found.files.keys() == {"words.py", "my_words.py", "report.py", "tools.py", "a/b.py"}


GRADESCOPE = """
submission_7:
  :submitters:
  - :name: Student One
    :sid: '001'
  :created_at: 2027-03-03 14:05:09.123456000 Z
submission_8:
  :submitters:
"""
LAYOUTS = {
    "moodle 3": (["Student One_4711_assignsubmission_file_/"], ["Student One"]),
    "moodle 4": (["course/Student Öne_4711_assignsubmission_file/"], ["Student Öne"]),
    "moodle flat": (["Student One_4711_assignsubmission_file_"], ["Student One"]),
    "moodle team": (["Team A_52_assignsubmission_file/", "Default_assignsubmission_file/"], ["Default", "Team A"]),
    "moodle blind": ([f"Participant_{n}_assignsubmission_file/" for n in (1, 2)], ["Participant (1)", "Participant (2)"]),
    "canvas": (["onestudent_1234_567890_", "two_student_LATE_1235_567891_"], ["onestudent", "two_student"]),
    "canvas anonymous": (["anon_aB3xZ_567890_", "LATE_anon_k9Q2w_567891_"], ["anon_aB3xZ", "anon_k9Q2w"]),
    "gradescope": (["assignment_1_export/submission_7/", "assignment_1_export/submission_8/"], ["Student One", "submission_8"]),
    "nbgrader": (["submitted/one/words/", "submitted/two/words/"], ["one", "two"]),
    "folders": (["class/one/", "class/two_1_2_b/"], ["one", "two_1_2_b"]),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_recognised(tmp_path, layout):
    prefixes, students = LAYOUTS[layout]
    files = {prefix + name: data for prefix in prefixes for name, data in WORK.items()}
    if layout == "gradescope":
        files["assignment_1_export/submission_metadata.yml"] = GRADESCOPE
    if layout == "nbgrader":
        files["submitted/one/words/timestamp.txt"] = "2027-03-03 15:05:09.123456 Europe/Berlin"
        files["submitted/one/other/words.py"] = "another assignment"
    attempts = take(tmp_path, files)
    assert sorted(attempts) == students
    assert all(contents.files == TEXTS for _, contents in attempts.values())
    first, last = attempts[students[0]][0], attempts[students[-1]][0]
    assert last.late == layout.startswith("canvas")
    if layout in ("gradescope", "nbgrader"):
        assert first.time == datetime(2027, 3, 3, 14, 5, 9, 123456, UTC)


@pytest.mark.parametrize("folder", ["words", "notes"])
def test_a_students_own_timestamp_does_not_make_a_class_nbgraders(tmp_path, folder):
    files = {prefix + name: data for prefix in ("one/", "two/") for name, data in WORK.items()}
    attempts = take(tmp_path, files | {f"one/{folder}/timestamp.txt": "2027-03-03 14:05:09 UTC"})
    assert {name: contents.files for name, (_, contents) in attempts.items()} == {
        "one": TEXTS,
        "two": TEXTS,
    }


def test_a_folder_of_zips(tmp_path):
    source = write(tmp_path / "in", {"one.zip": zipped(WORK), "two.tar.gz": tarred(WORK)})
    assert list(take_source(source, tmp_path / "out")) == ["one", "two"]


def test_one_students_folder_is_not_taken_for_a_class(tmp_path):
    with pytest.raises(UsageError, match="one student's work"):
        take_source(write(tmp_path / "in", WORK), tmp_path / "out")


def test_staff_can_name_the_file(course, tmp_path):
    source = write_class(tmp_path / "in", {"one": WORK | {"old/words.py": OTHER["words.py"]}})
    row = grade(course, source, out := tmp_path / "out")["one"]
    assert (row["status"], row["auto"]) == ("review", "") and "settle words one" in row["reason"]
    assert run(course, "settle", "words", "one", "--file", "typo.py", "--out", out) == 2
    assert run(course, "settle", "words", "one", "--file", "words.py", "--out", out) == 0
    assert grade(course, source, out)["one"]["total"] == "40"


@given(st.text(min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_text_comes_back_as_it_was_saved(text, encoding):
    text = "# " + text.replace("\r", "")
    assert decode_text(text.encode(encoding)) == text


@given(st.text(min_size=1), st.text(min_size=1))
def test_file_names_are_safe_and_distinct(one, other):
    assert (file_name(one) == file_name(other)) == (one == other)
    assert not set(file_name(one)) & set("/\\\0:") and file_name(one)[0] != "."
