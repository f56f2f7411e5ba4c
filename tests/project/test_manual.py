"""The manual's commands work as they are shown."""

import csv
import itertools
import re
import shlex
import zipfile
from pathlib import Path

import pytest
from existing_courses import answer, checked, notebook
from large_classes import make_class
from semester import RIGHT, fill, worksheet
from support import ROOT, rows, run, tarred, under, write, zipped

from autograder.arguments import parser
from autograder.authoring.cases import as_handed_in
from autograder.cli import main
from autograder.course import Course

PAGES = [ROOT / "README.md", *sorted((ROOT / "course_docs").glob("*.md"))]
# Downloads, clusters and the app have tests of their own, against servers on this machine.
ELSEWHERE = ("data", "--scheduler", "serve")
OWN_TESTS = ("instructors", "pull-and-push")
PACKINGS = [
    lambda work: work,
    lambda work: {"hw2.zip": zipped(under("hw2/", work) | {"__MACOSX/hw2/._ngram.py": "x"})},
    lambda work: {"hw2.zip": zipped({"inner.tar.gz": tarred(work)})},
    lambda work: {n.replace("ngram.py", "Ngram (1).py.txt"): data for n, data in work.items()},
    lambda work: {name: data.decode().encode("utf-16") for name, data in work.items()},
    lambda work: {
        "all.zip": zipped(work | {"e/pyvenv.cfg": "", "e/lib/ngram.py": "", "pos/1.txt": ""})
    },
]
DOUBLE = "def double(n):\n    return 2 * n\n"
NOTEBOOK = notebook([answer("double", DOUBLE), checked("works", "assert double(3) == 6")])
EXISTING_COURSES = {
    "tests/test_calc.py": "from calc import double\ndef test_it():\n    assert double(3) == 6\n",
    "solution/calc.py": DOUBLE,
    "class/one/calc.py": DOUBLE,
    "class.zip": zipped({"one/calc.py": DOUBLE}),
    "source/ps1/a.ipynb": NOTEBOOK,
    "submitted/one/ps1/a.ipynb": NOTEBOOK,
}


def shown(page):
    """The commands that a page sets apart, rather than mentions."""
    lines = re.findall(r"(?m)^ *(autograder \w.*)", page.read_text("utf-8"))
    return [shlex.split(line, comments=True)[1:] for line in lines]


@pytest.fixture
def new_course(tmp_path, monkeypatch):
    assert main(["init", str(tmp_path / "course")]) == 0
    monkeypatch.chdir(tmp_path / "course")
    return Course(tmp_path / "course")


def run_shown(command):
    parser().parse_args(command)
    if not set(command) & set(ELSEWHERE):
        options = ["--sample"] if command[0] in ("release", "export") else []
        assert run(Course(Path.cwd()), *command, *options) == 0


@pytest.mark.parametrize("size", [9, pytest.param(300, marks=pytest.mark.full)])
def test_from_a_messy_moodle_zip_to_a_worksheet_in_three_steps(new_course, size):
    hw2 = new_course.assignment("hw2-ngrams")
    students, files = make_class(hw2, size), {}
    for (number, sources), pack in zip(enumerate(students.values()), itertools.cycle(PACKINGS)):
        work = as_handed_in(sources, hw2.spec)
        if number == 1:
            work |= {f"sentiment_data/train/pos/{n}_9.txt": b"good" for n in range(80 * size)}
        files |= under(f"Student {number}_{100 + number}_assignsubmission_file/", pack(work))
    files["Student Rar_98_assignsubmission_file/hw2.rar"] = b"Rar!"
    names = {100 + number: f"Student {number}" for number in range(size)} | {
        98: "Student Rar",
        99: "Absent",
    }
    people = [(number, name, "", "Monday, 1 March 2027, 2:05 PM") for number, name in names.items()]
    policy = re.search(r"(?s)```toml\n(.*?)```", (ROOT / "course_docs/instructors.md").read_text())[
        1
    ]
    sheet = worksheet(*people, maximum="200.00")
    write(
        new_course.root,
        {"download.zip": zipped(files), "worksheet.csv": sheet, "policy.toml": policy},
    )
    out = new_course.root / "out/hw2-ngrams"
    for command in shown(ROOT / "course_docs/instructors.md"):
        run_shown(command)
        for path in (out / "marking").glob("*.csv") if command[0] == "mark" else []:
            fill(path, "3")
    with (out / "export/moodle-worksheet.csv").open(encoding="utf-8-sig") as file:
        grades = {row["Full name"]: row["Grade"] for row in csv.DictReader(file)}
    assert grades.pop("Student Rar") == grades.pop("Absent") == ""
    for (name, sources), grade in zip(students.items(), grades.values(), strict=True):
        is_waived = "len(tokens) < 20" in sources["ngram.py"]  # the policy waives its one check
        assert (
            float(grade) == 200 if name.endswith("right") or is_waived else 150 < float(grade) < 200
        )
    assert len(zipfile.ZipFile(out / "export/moodle-feedback.zip").namelist()) == size
    assert rows(out / "grades.csv")["Student Rar"]["status"] == "review"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if shown(page) and page.stem not in OWN_TESTS],
    ids=lambda page: page.name,
)
def test_the_other_commands(new_course, page):
    for id, folder in (
        ("hw2-ngrams", "submissions/one"),
        ("hw4-divar", "COURSE/submitted/one/hw4-divar"),
    ):
        assignment = new_course.assignment(id)
        write(new_course.root / folder, as_handed_in(assignment.reference(), assignment.spec))
    write(new_course.root, EXISTING_COURSES)
    for command in shown(page):
        is_for_tests = "tests/" in command
        if command[0] != "init":
            run_shown(
                [word.replace("submissions", "class") if is_for_tests else word for word in command]
            )


def test_a_week_with_pull_and_push(staff, lms):
    lms.enrol("Ann", RIGHT)
    for name, id, *options in (c for c in shown(ROOT / "course_docs/pull-and-push.md") if c[1:]):
        options = [lms.url if "://" in option else option for option in options]
        assert id == "hw2-ngrams"
        assert staff.run(name, *options, *(["--yes"] if name == "push" else [])) == 0
    assert lms.scores() == {"Ann": 40}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            assert anchor in anchors(target)


def anchors(page):
    """The names by which GitHub links to a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_a_new_assignment_verifies_and_each_course_has_its_own_seed(new_course, tmp_path):
    assert main(["new", "hw6-mine"]) == main(["verify", "hw6-mine", "--mutants"]) == 0
    assert main(["new", "hw6-mine"]) == main(["init", "."]) == 2
    assert main(["init", str(tmp_path / "other")]) == 0
    assert len({new_course.seed(), Course(tmp_path / "other").seed(), Course(ROOT).seed()}) == 3
