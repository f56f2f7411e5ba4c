"""Ways in which other autograders are publicly reported to have gone wrong.

The rest have tests of their own: loops and timeouts in test_sandbox and test_grade; `input()` in
test_fairness and test_student; NumPy scalars in test_values; copied cells, lost metadata, foreign
kernels and notebook variables in test_notebooks; renamed files, wrapper folders, and names with
colons or accents in test_intake.
"""

import json
import shutil

from support import (
    ROOT,
    all_right,
    edit,
    grade,
    rows,
    run,
    shares,
    submission,
    under,
    write,
    write_class,
    zipped,
)

from autograder.authoring.cases import as_handed_in
from autograder.course import Course
from autograder.harness import same

RUBRIC = "assignments/words/assignment.toml"
NOTHING = submission(split="pass", count="pass", longest="pass", report="")


def test_a_frozen_process_passes_nothing(judge):
    results, _ = judge.grade(submission(split="hoard = []\nwhile True: hoard.append(text * 99)"))
    assert results["split"].share == 0 and results["split"].review


def test_a_zero_stays_a_zero_all_the_way_to_the_export(course, tmp_path):
    source = write(tmp_path, {"s.zip": zipped(under("one_1_2_", NOTHING))}) / "s.zip"
    assert grade(course, source, tmp_path / "out")["one"]["total"] == "0"
    assert run(course, "export", "words", "--to", "canvas", "--out", tmp_path / "out") == 0
    assert (tmp_path / "out/export/canvas-gradebook.csv").read_text().splitlines()[1] == "one,1,,0"


def test_failed_shared_set_up_is_reported_once_with_its_cause(judge):
    files = submission()
    files["words.py"] = files["words.py"].replace(b"self.counts = {}", b"self.counts = {}['x']")
    results, _ = judge.grade(files)
    assert "KeyError: 'x' (words.py, line 8)" in results["count"].review
    assert results["longest"].passed and results["longest"].carried == ["Tally.__init__"]


def test_items_and_totals_may_be_worth_nothing(course, tmp_path):
    for points in ("40", "10", "10", "10", "10"):
        edit(course, RUBRIC, f"points = {points}", "points = 0")
    row = grade(course, write_class(tmp_path / "in", {"one": submission()}), tmp_path / "out")[
        "one"
    ]
    assert (row["status"], row["total"], row["max"]) == ("graded", "0", "0")


def test_a_huge_error_is_cut_and_the_scores_stay(course, tmp_path):
    work = submission(longest="raise ValueError('x' * 10**7)", count="return self.count(text)")
    row = grade(course, write_class(tmp_path / "in", {"one": work}), tmp_path / "out")["one"]
    assert row["total"] == "20" and (tmp_path / "out/feedback/one.html").stat().st_size < 30_000


def test_missing_tokenizer_data_is_the_machines_fault(tmp_path, capfd):
    for part in ("assignments/hw2-ngrams", "solutions/hw2-ngrams", "datasets"):
        shutil.copytree(ROOT / part, tmp_path / part, symlinks=True)
    shutil.rmtree(tmp_path / "datasets/punkt/sample/nltk_data/tokenizers")
    hw2 = Course(tmp_path).assignment("hw2-ngrams")
    source = write_class(tmp_path / "in", {"one": as_handed_in(hw2.reference(), hw2.spec)})
    assert run(hw2.course, "grade", hw2.id, source, "--no-sandbox") == 2
    assert "LookupError" in capfd.readouterr().err and not list(tmp_path.rglob("grades.csv"))


def test_scores_that_differ_only_by_rounding_are_a_tie():
    assert same({"b": 0.3, "a": 0.1 + 0.2}, {"a": 0.3, "b": 0.1 + 0.2})
    assert not same({"a": 0.3}, {"a": 0.3001})


def test_a_copied_cell_with_a_repeated_id_counts_once(course, tmp_path):
    means = course.assignment("means")
    notebook = json.loads(as_handed_in(means.reference(), means.spec)["means.ipynb"])
    notebook["cells"] = [cell for cell in notebook["cells"] for _ in range(2)]
    source = write_class(tmp_path / "in", {"one": {"means.ipynb": json.dumps(notebook)}})
    grade(course, source, tmp_path / "out", id="means")
    assert rows(tmp_path / "out/grades.csv")["one"]["total"] == "30"


def test_a_stray_file_named_like_a_standard_module_costs_nothing(judge):
    longest = "import statistics\nreturn max(words, key=lambda w: statistics.mean([len(w)]))"
    files = submission(longest=longest) | {"statistics.py": b"1 / 0"}
    assert shares(judge.grade(files)[0]) == all_right()
