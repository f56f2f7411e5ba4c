"""`autograder grade`, from a folder of students to grades.csv and pages."""

import subprocess
import sys

from support import RIGHT, grade, rows, run, submission, write_class

from autograder.intake.submission import ASK_ABOUT_FILE, HAND_IN_AGAIN, SAY_WHICH_FILE, STAFF_ADVICE

CLASS = {
    "right": submission(),
    "wrong": submission(split="return text.split()"),
    "looping": submission(longest="while True: pass"),
    "slow": submission(longest=f"sum(range(10**6))\n{RIGHT['longest']}"),
    "empty": {},
    "essay": {"essay.docx": b"PK"},
    "=1+1 <b>": submission(split="return ['<script>']"),
}


def test_each_row_tells_what_is_known_and_no_more(course, tmp_path):
    grades = grade(course, write_class(tmp_path / "in", CLASS), tmp_path / "out")
    summary = {n: (r["status"], r["auto"], r["total"], r["longest"]) for n, r in grades.items()}
    assert summary == {
        "right": ("graded", "40", "40", "10"),
        "slow": ("graded", "40", "40", "10"),
        "wrong": ("graded", "35", "35", "10"),
        "looping": ("review", "30", "", ""),
        "empty": ("missing", "", "", ""),
        "essay": ("review", "", "", ""),
        "'=1+1 <b>": ("graded", "30", "30", "10"),
    }
    assert "limit on time" in grades["looping"]["reason"]
    pages = "".join(path.read_text() for path in (tmp_path / "out").rglob("*.html"))
    assert "&lt;script&gt;" in pages and "[&#39;<script>" not in pages and "1 <b>" not in pages
    assert "hidden_marker" not in pages and "reference_marker" not in pages


def test_students_and_staff_each_read_their_own_next_step(course, tmp_path):
    unreadable = {"notes.zip": b"PK broken"}
    students = {
        "right": submission(),
        "damaged": unreadable,
        "essay": {"essay.docx": b"PK"},
        "failing": submission(split="return text.split()") | unreadable,
    }
    out = tmp_path / "out"
    grades = grade(course, write_class(tmp_path / "in", students), out)
    steps = {"damaged": HAND_IN_AGAIN, "essay": SAY_WHICH_FILE, "failing": ASK_ABOUT_FILE}
    class_page = (out / "index.html").read_text()
    for student, step in steps.items():
        page = (out / "feedback" / f"{student}.html").read_text()
        assert step in page and "by hand" not in page
        assert grades[student]["reason"].endswith(STAFF_ADVICE[step])
        assert step not in class_page


def test_load_and_the_number_of_jobs_change_nothing(course, tmp_path):
    source = write_class(tmp_path / "in", CLASS)
    idle = grade(course, source, tmp_path / "idle", "--jobs", 1)
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(6)]
    try:
        loaded = grade(course, source, tmp_path / "loaded", "--jobs", 4)
    finally:
        for process in busy:
            process.kill()
            process.wait()
    assert loaded == idle


def test_a_link_to_the_solution_is_not_followed(course, tmp_path):
    source = write_class(tmp_path / "in", {"sly": {"report.py": submission()["report.py"]}})
    (source / "sly/words.py").symlink_to(course.root / "solutions/words/words.py")
    row = grade(course, source, tmp_path / "out")["sly"]
    assert (row["status"], row["split"]) == ("review", "")


def test_a_broken_machine_gives_error_rather_than_zero(course, tmp_path):
    rubric = course.root / "assignments/words/assignment.toml"
    rubric.write_text(
        'warm_up = "import re; re.compile = re.findall = None"\n' + rubric.read_text()
    )
    (course.root / "solutions/words/checks/test_hidden.py").unlink()
    source = write_class(tmp_path / "in", {"right": submission()})
    assert run(course, "grade", "words", source, "--out", tmp_path / "out") == 1
    row = rows(tmp_path / "out/grades.csv")["right"]
    assert (row["status"], row["auto"]) == ("error", "") and "reference itself" in row["reason"]
