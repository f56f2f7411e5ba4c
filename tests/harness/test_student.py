"""`python test.py` in a released handout, without the kit."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from support import run, submission, write

from autograder.harness.checking.local import LocalLauncher

# Runs in the parent and the child alike: no kit outside the handout, and nothing Windows lacks.
LIKE_WINDOWS = """
import os, signal, sys
sys.meta_path[:] = [f for f in sys.meta_path if "editable" not in repr(f).lower()]
sys.path[:] = [p for p in sys.path if not os.path.exists(os.path.join(p, "pyproject.toml"))]
import subprocess
for name in ("fork", "symlink", "killpg", "setsid"):
    delattr(os, name)
for name in ("alarm", "setitimer", "SIGALRM"):
    delattr(signal, name)
sys.modules.update(resource=None, fcntl=None, py_landlock=None, pyseccomp=None)
"""


@pytest.fixture
def handout(course, tmp_path):
    assert run(course, "release", "words", "--out", tmp_path / "dist") == 0
    zipfile.ZipFile(tmp_path / "dist" / "words.zip").extractall(tmp_path / "my wörk")
    write(tmp_path / "site", {"sitecustomize.py": LIKE_WINDOWS})
    return tmp_path / "my wörk" / "words"


def check(handout, *args, **files):
    write(handout, submission(**files) if files else {})
    env = os.environ | {"PYTHONPATH": str(handout.parents[1] / "site"), "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, handout / "test.py", *args]
    done = subprocess.run(command, capture_output=True, text=True, cwd="/", env=env)
    assert not done.stderr
    return done.returncode, done.stdout


def test_stubs_are_not_written_yet(handout):
    status, output = check(handout)
    assert status == 1 and "split is not written yet" in output and "0 of 4" in output


def test_right_work_passes_whatever_runs_at_import(handout):
    status, output = check(handout, top="while True: pass\nprint('é')\nopen('é')")
    assert (
        status == 0
        and "4 of 4" in output
        and "words.py, line 2 failed as the file loaded" in output
    )


def test_a_wrong_answer_shows_call_values_and_hint(handout):
    status, output = check(handout, "--test", "split", split=r"return re.findall(r'\w+', text)")
    assert status == 1 and "count" not in output
    for part in ("words.split('The end.')", "['the', 'end']", "['The', 'end']", "one word?"):
        assert part in output


def test_only_what_ran_decides_the_exit_status(handout):
    assert check(handout, "--test", "longest", split="return None")[0] == 0


@pytest.mark.parametrize("fault", ["while True: pass", "import ctypes; ctypes.string_at(0)", "a b"])
def test_a_fault_stays_in_its_item(handout, fault):
    status, output = check(handout, longest=fault)
    assert status == 1 and "3 of 4" in output and f"line 16:\n      {fault}" in output


def test_plain_pytest_works(handout):
    write(handout, submission(longest="return words[0]"))
    command = [sys.executable, "-m", "pytest", "-q"]
    output = subprocess.run(command, capture_output=True, text=True, cwd=handout).stdout
    assert "1 failed, 4 passed" in output


def test_own_modules_and_data_in_folders_come_along(handout):
    own = {
        "src/text/rules.py": "PATTERN = open('data/patterns/word.txt').read()",
        "data/patterns/word.txt": r"\w+",
        "venv/pyvenv.cfg": "",
        "venv/tool.py": "",
    }
    write(handout, own)
    split = "assert not os.path.exists('venv')\nreturn re.findall(PATTERN, text.lower())"
    assert check(handout, top="from src.text.rules import PATTERN", split=split)[0] == 0


def test_a_notebooks_run_and_writefile_work(course, tmp_path):
    assert run(course, "release", "means", "--out", tmp_path) == 0
    cells = ["%%writefile a.py\nadd = sum", "%run src/b.py", "%run c.ipynb"]
    mean = "def mean(values): return add(values) / len(values)"
    files = {"means.ipynb": cells, "c.ipynb": [mean]}
    files = {n: json.dumps({"cells": [{"source": s} for s in c]}) for n, c in files.items()}
    handout = write(tmp_path / "means", files | {"src/b.py": "from a import add"})
    assert check(handout, "--test", "mean")[0] == 0


def test_spare_processes_start_only_when_many_are_needed_and_none_is_left(course, tmp_path):
    launcher = LocalLauncher(course.assignment("words"), max_spares=2)
    counts, used = [], []
    for _ in range(4):
        used.append(launcher.start(tmp_path))
        counts.append(len(launcher.spares))
    everyone = [*used, *launcher.spares]
    for channel in used:
        channel.close()
    launcher.close()
    assert counts == [0, 0, 2, 2] and len({channel.process.pid for channel in everyone}) == 6
    assert all(channel.process.returncode is not None for channel in everyone)
