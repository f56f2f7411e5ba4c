"""One edit changes points or drops an item, and everything else follows."""

import json
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from semester import fill
from support import ROOT, edit, run, shares, submission, write

from autograder.authoring import sync
from autograder.authoring.handout import for_students, readme
from autograder.course import Course
from autograder.judge.judge import Judge, Settings
from autograder.sandbox import can_sandbox

RUBRIC = "assignments/words/assignment.toml"
README = "assignments/words/README.md"
REFERENCE = "solutions/words/words.py"
TASKS = """
Hand in `words.py`<!-- if report --> and `report.py`<!-- /if -->.

## 1. Splitting: 10 points, `--test split`

Lower-case first.

## 2. The longest word (10 points) <!-- item longest -->

Take the first of a tie. <!-- an arrow: -->

```python
# not a heading: 3 points
```

### An example

`abc` is long.

## 3. The report: 10 points, `--test report`

Print a number.

<!-- rules -->
<!-- /rules -->
"""
KIT = Course(ROOT)


@pytest.fixture
def course(course):
    edit(course, RUBRIC, "points = 40\n", "")
    edit(course, RUBRIC, "cpu_seconds = 0.6", "cpu_seconds = 3")
    edit(course, RUBRIC, "cpu_seconds = 1.5", "cpu_seconds = 3")
    edit(course, README, "<!-- /rubric -->\n", "<!-- /rubric -->\n" + TASKS)
    return course


def drop(course, *items, id="words"):
    for item in items:
        line = f'id = "{item}"\n'
        edit(course, f"assignments/{id}/assignment.toml", line, line + "dropped = true\n")


def released(course, id="words"):
    assert run(course, "release", id, "--out", course.root / "dist") == 0
    folder = course.root / "dist" / id
    return {path.name: path.read_text("utf-8") for path in folder.iterdir() if path.is_file()}


def test_points_are_changed_in_one_place(course):
    edit(course, RUBRIC, "points = 10", "points = 2.5")
    files = released(course)
    assert "Splitting: 2.5 points" in files["README.md"] and "**32.5**" in files["README.md"]
    assert "TODO (2.5 points)" in files["words.py"] and "<!-- item" not in files["README.md"]
    assert course.assignment("words").spec.points == 32.5


def test_a_total_that_is_stated_and_wrong_is_never_released(course, capsys):
    edit(course, RUBRIC, "files =", "points = 45\nfiles =")
    assert run(course, "release", "words", "--out", course.root / "dist") == 2
    assert "add up to 40 points, not 45" in capsys.readouterr().err


def test_dropped_work_is_given_if_it_is_needed_and_otherwise_removed(course, capsys):
    drop(course, "split", "longest", "report")
    assert run(course, "sync", "words") == 0
    assert "Students get its solution, because Tally.count" in capsys.readouterr().out
    assert run(course, "verify", "words", "--mutants") == 0
    files = released(course)
    assert "findall(text.lower())" in files["words.py"] and "longest" not in files["words.py"]
    assert "report.py" not in files and "report.py" not in files["README.md"]
    assert "**10**" in files["README.md"] and "Lower-case first." in files["README.md"]
    for gone in "first of a tie", "`abc`", "Print a number", "--test split", "<!--":
        assert gone not in files["README.md"]
    home = write(course.root / "dist/words", {"words.py": submission()["words.py"]})
    for command, said in (["test.py"], "1 of 1 items pass"), (["-m", "pytest"], "1 passed"):
        done = subprocess.run([sys.executable, *command], cwd=home, capture_output=True, text=True)
        assert done.returncode == 0 and said in done.stdout


def test_dropping_can_be_taken_back(course):
    before = sync.generated(course.assignment("words"))
    drop(course, "split", "longest", "report")
    for _ in range(2):
        sync.write(course.assignment("words"), sync.generated(course.assignment("words")))
    assert not (course.root / "assignments/words/report.py").exists()
    for _ in range(3):
        edit(course, RUBRIC, "dropped = true\n", "")
    assert sync.generated(course.assignment("words")) == before


@pytest.mark.parametrize("split", ["raise NotImplementedError", "return [text]"])
def test_an_item_that_is_dropped_after_the_release_costs_nothing(course, split):
    drop(course, "split")
    sync.write(course.assignment("words"), sync.generated(course.assignment("words")))
    with closing(Judge(Settings(course.root, "words", "seed", can_sandbox()))) as judge:
        results, _ = judge.grade(submission(split=split, longest="return ''"))
    assert shares(results) == {"count": 1, "longest": 0, "report": 1}


def test_marks_and_waivers_of_a_dropped_item_wait_until_it_is_set_again(course, staff):
    notes = '\n[[item]]\nid = "notes"\ntitle = "Explain"\npoints = 5\nmanual = true\n'
    staff.write(RUBRIC, (course.root / RUBRIC).read_text() + notes)
    staff.write("policy.toml", "[words]\nwaived = ['test_public::test_count']\n")
    staff.grade(write(course.root / "class/ann", submission()).parent)
    assert staff.run("mark") == 0
    fill(staff.out / "marking/marks.csv", "3", "Too short")
    assert staff.grade() == {"ann": "43"}
    drop(course, "notes", "count", "report")
    assert staff.grade() == {"ann": "20"}
    assert "Too short" not in (staff.out / "feedback/ann.html").read_text("utf-8")
    for _ in range(3):
        edit(course, RUBRIC, "dropped = true\n", "")
    assert staff.grade() == {"ann": "43"}


def test_dropping_never_gives_away_a_helper_of_an_item_that_is_still_set(course):
    helper = "### BEGIN SOLUTION\ndef secret(text):\n    return text\n### END SOLUTION\n\n\n"
    edit(course, REFERENCE, "def split(", helper + "def split(")
    edit(course, REFERENCE, "findall(text.lower())", "findall(secret(text.lower()))")
    edit(course, REFERENCE, "in split(text)", "in split(secret(text))")
    drop(course, "count")
    files = released(course)
    assert "secret" not in files["words.py"] and "TODO: write this." in files["words.py"]


def test_a_check_that_needs_removed_code_is_found(course, capsys):
    check = "def test_count(work):\n"
    use = '    work.module("words").Tally().longest(["a"])\n'
    edit(course, "assignments/words/checks/test_public.py", check, check + use)
    drop(course, "longest")
    assert run(course, "verify", "words") == 1
    assert "a check needs it" in capsys.readouterr().out


@pytest.mark.parametrize(
    "file, old, new, complaint",
    [
        (RUBRIC, 'id = "longest"', 'id = "other"', "add `dropped = true`"),
        (README, "<!-- if report -->", "<!-- if reprot -->", "names no item"),
        (README, "<!-- /if -->", "", "close each"),
    ],
)
def test_a_deleted_or_misspelt_item_is_named(course, capsys, file, old, new, complaint):
    edit(course, file, old, new)
    assert run(course, "sync", "words") == 2
    assert complaint in capsys.readouterr().err


def test_a_notebook_follows_too(course):
    source = "solutions/means/means.py"
    heading = "# %% [markdown]\n# ## Centring (10 points) <!-- item centre -->\n# Subtract.\n\n"
    cell = "# %%\n### BEGIN SOLUTION\nmiddle"
    edit(course, source, cell, heading + cell)

    def cells():
        notebook = json.loads(sync.generated(course.assignment("means"))["means.ipynb"])
        return ["".join(cell["source"]) for cell in notebook["cells"]]

    edit(course, "assignments/means/assignment.toml", '10\ndefines = ["c', '1\ndefines = ["c')
    assert "## Centring (1 point)\nSubtract." in cells()
    drop(course, "load", "centre", id="means")
    assert cells()[-2:] == [
        'check("mean")',
        "## Centring (not graded)\n\nThis task is not set. There is nothing to do for it.",
    ]
    assert 'check("load")' not in cells()


@pytest.mark.parametrize("id", KIT.ids())
def test_every_item_of_the_kit_has_a_heading_that_follows_it(id, tmp_path):
    for half in "assignments", "solutions":
        shutil.copytree(ROOT / half / id, tmp_path / half / id, symlinks=True)
    assignment = Course(tmp_path).assignment(id)
    for number, item in enumerate(assignment.spec.items, 1000):
        item.points = number
    handout = for_students(readme(assignment))
    assert all(f"{item.points} points" in handout for item in assignment.spec.items)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_the_rules_of_the_course_reach_every_handout(course, encoding):
    rules = "<!-- for staff -->\r\nName each tool, café chat included. \\1\r\n"
    (course.root / "rules.md").write_bytes(rules.encode(encoding))
    drop(course, "report")
    for id in "words", "means":  # the second has no place marked for them
        handout = for_students(readme(course.assignment(id)))
        assert handout.endswith("\n## Course rules\n\nName each tool, café chat included. \\1\n")


def test_a_broken_mistake_does_not_stop_sync(course, capsys):
    edit(course, REFERENCE, "for word in split", "for word  in split")
    edit(course, REFERENCE, '"""Counts words.', '"""Tallies.')
    assert run(course, "sync", "words") == 0
    assert "forgets: " in capsys.readouterr().out
    assert "Tallies" in (course.root / "assignments/words/words.py").read_text()
    assert "keeps-case" in (course.root / "assignments/words/checks/hints.json").read_text()


@pytest.mark.parametrize(
    "body, example",
    [
        ("return (word for word in words)", "list(Tally().longest(['a']))\n        ['a']"),
        ("while True: yield words[0]", "next(Tally().longest(['a']))\n        'a'"),
        ("return lambda: words", "Tally().longest(['a'])()\n        ['a']"),
        ("return self", "Tally().longest([]).counts\n        {}"),
    ],
)
def test_a_docstring_example_may_return_anything(course, body, example):
    from autograder.authoring.cheats import cheats, run_examples
    from autograder.judge.pool import Job, Pool

    edit(course, REFERENCE, "return max(words, key=len)", body)
    edit(course, REFERENCE, 'longest words."""', f'words.\n\n        >>> {example}\n        """')
    with Pool(1) as pool:
        job = Job(None, Settings(course.root, "words", "seed", can_sandbox()), run_examples, ())
        ((_, (failures, answers)),) = pool.run([job])
    assert failures == "" and answers["split"]
    assert "docstring answers" in cheats(course.assignment("words"), answers)


@pytest.mark.parametrize(
    "folder, named",
    [
        ("corpora/poems", "corpora/poems"),
        ("corpora/poems", ".\\corpora\\poems\\"),
        ("datasets/mine/poems", "mine/poems"),
        ("data/mine/poems", "mine/poems"),
    ],
)
def test_a_folder_of_the_course_is_a_corpus(course, folder, named):
    from autograder.judge.key import assignment_inputs

    write(course.root / folder, {"one/rose.txt": "A rose"})
    edit(course, RUBRIC, "[limits]", f"[data]\ntexts = '{named}'\n\n[limits]")
    assert "`texts`" in released(course)["DATA.md"]
    assert (course.root / "dist/words/texts/one/rose.txt").read_text() == "A rose"
    assignment = course.assignment("words")
    assert f"{folder}/one/rose.txt" in assignment.files_for_grading()
    before = assignment_inputs(assignment)
    write(course.root / folder, {"one/rose.txt": "A sick rose"})
    assert assignment_inputs(assignment)["the data"] != before["the data"]


@pytest.mark.parametrize("named", ["/srv/poems", "../poems", "C:\\poems", "~/poems", "."])
def test_a_folder_outside_the_course_is_refused_with_advice(course, capsys, named):
    edit(course, RUBRIC, "[limits]", f"[data]\ntexts = '{named}'\n\n[limits]")
    assert run(course, "sync", "words") == 2
    assert "--own" in capsys.readouterr().err


def test_a_folder_takes_the_place_of_a_data_set(course, tmp_path, capsys):
    shutil.copytree(ROOT / "datasets/yelp", course.root / "datasets/yelp")
    edit(course, RUBRIC, "[limits]", "[data]\n'test.txt' = 'yelp/testSet.txt'\n\n[limits]")
    mine = write(tmp_path / "mine", {"trainingSet.txt": "Good\t1\n"})
    assert run(course, "data", "yelp", "--own", mine) == 2
    assert "testSet.txt" in capsys.readouterr().err and not (course.root / "data/yelp").exists()
    write(mine, {"testSet.txt": "Bad\t0\n"})
    assert run(course, "data", "yelp", "--own", mine) == 0
    assert run(course, "data", "--from", mine) == 0  # this must not replace it
    files = released(course)
    assert files["test.txt"] == "Bad\t0\n" and "Kotzias" not in files["DATA.md"]
