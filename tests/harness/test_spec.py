"""What `assignment.toml` says of `warm_up` and `banned`, and the template of `autograder new`."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from support import all_right, edit, run, shares, submission, write

from autograder.course import Course
from autograder.harness.spec import UsageError
from autograder.judge.judge import Judge, Settings
from autograder.judge.key import assignment_inputs
from autograder.sandbox import can_sandbox

RUBRIC = "assignments/words/assignment.toml"
WARM_UP = "import re\nre.words = re.compile(r'\\w+').findall\n"
NEEDS_WARM_UP = submission(split="return re.words(text.lower())")


def add_setting(course, line):
    edit(course, RUBRIC, "points = 40\n", f"points = 40\n{line}\n")


def python(folder, *args):
    return subprocess.run([sys.executable, *args], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["warm_up.py", "checks/warm_up.py"])
def test_a_warm_up_file_goes_wherever_the_assignment_goes(course, tmp_path, name):
    add_setting(course, f'warm_up = "{name}"')
    write(course.root / "assignments/words", {name: WARM_UP})
    # Gradescope's zip and the Dask workers both get these files and no others.
    files = {
        n: path.read_bytes() for n, path in course.assignment("words").files_for_grading().items()
    }
    judge = Judge(Settings(write(tmp_path / "elsewhere", files), "words", "seed", can_sandbox()))
    try:
        assert shares(judge.grade(NEEDS_WARM_UP)[0]) == all_right()
    finally:
        judge.close()
    assert run(course, "release", "words", "--out", tmp_path / "dist") == 0
    handout = write(tmp_path / "dist/words", NEEDS_WARM_UP)
    assert "4 of 4" in python(handout, "test.py").stdout


def test_a_changed_warm_up_file_makes_results_out_of_date(course):
    add_setting(course, 'warm_up = "warm_up.py"')
    keys = []
    for code in ("import re", "import re", "import json"):
        write(course.root / "assignments/words", {"warm_up.py": code})
        keys.append(assignment_inputs(course.assignment("words")))
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    "line, complaint",
    [
        ('warm_up = "missing.py"', "names missing.py, which cannot be read"),
        ('warm_up = "broken.py"', r"broken.py, line 2"),
        ('warm_up = "../../solutions/words/words.py"', "inside this folder"),
        ('warm_up = "words.py"', "a file of its own"),
        ('banned = ["scikit-learn"]', "write the banned 'scikit-learn' as in an import"),
    ],
)
def test_a_wrong_setting_is_named(course, line, complaint):
    add_setting(course, line)
    write(course.root / "assignments/words", {"broken.py": "import re\nimport (\n"})
    with pytest.raises(UsageError, match=complaint):
        course.assignment("words")


def test_code_that_ends_like_a_file_name_is_still_code(course):
    add_setting(course, 'warm_up = "import tools.py"')
    assert course.assignment("words").spec.warm_up == "import tools.py"


def test_an_item_inherits_adds_to_or_replaces_the_assignments_bans(course):
    add_setting(course, 'banned = ["nltk"]')
    edit(course, RUBRIC, 'id = "longest"', 'id = "longest"\nalso_banned = ["heapq"]')
    edit(course, RUBRIC, 'id = "report"', 'id = "report"\nbanned = []')
    spec = course.assignment("words").spec
    bans = [spec.banned_in(item) for item in spec.items]
    assert bans == [["nltk"], ["collections.Counter"], ["nltk", "heapq"], []]


def test_the_template_works_from_its_released_zip(course, tmp_path):
    assert run(course, "new", "mine") == run(course, "release", "mine", "--out", tmp_path) == 0
    zipfile.ZipFile(tmp_path / "mine.zip").extractall(tmp_path / "home")
    handout = tmp_path / "home/mine"
    assert "0 of 2" in python(handout, "test.py").stdout
    shutil.copy(course.assignment("mine").solution / "answers.py", handout)
    assert "2 of 2" in python(handout, "test.py").stdout
    edit(Course(handout), "answers.py", "word.lower()", "word")
    assert "Is 'O' in 'aeiou'?" in python(handout, "test.py").stdout
    assert "2 failed, 1 passed" in python(handout, "-m", "pytest", "-q").stdout
