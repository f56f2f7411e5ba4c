"""`verify` must be able to fail, and say why."""

import zipfile

import pytest
from support import edit, run, submission, write

from autograder.authoring.verify import Verifier
from autograder.judge.judge import Settings
from autograder.judge.pool import Pool
from autograder.sandbox import can_sandbox

PUBLIC = "assignments/words/checks/test_public.py"
HIDDEN = "solutions/words/checks/test_hidden.py"
REFERENCE = "solutions/words/words.py"
MISTAKES = "solutions/words/mistakes.toml"
RUBRIC = "assignments/words/assignment.toml"


@pytest.fixture
def roomy(course):
    edit(course, RUBRIC, "cpu_seconds = 0.6", "cpu_seconds = 3")
    edit(course, RUBRIC, "cpu_seconds = 1.5", "cpu_seconds = 3")
    return course


def test_a_sound_rubric_passes(roomy, capsys):
    assert run(roomy, "verify", "words", "--mutants") == 0
    assert "7 of 7 killed" in capsys.readouterr().out


@pytest.mark.parametrize(
    "file, old, new, complaint",
    [
        (RUBRIC, "points = 40", "points = 50", "add up to 40"),
        (RUBRIC, "points = 10", "points = 11", "README.md is out of date"),
        (REFERENCE, '"""Counts words.', '"""Tallies.', "words.py is out of date"),
        (REFERENCE, "['hi', 'you']", "['hi']", "Docstring examples do not hold"),
        (REFERENCE, "max(words", "min(words", "the reference loses on longest"),
        (REFERENCE, "return max(", "sum(range(10**7))\n        return max(", "allow 100 times"),
        (HIDDEN, "expect(work.module(\"words\").split(text), text.lower().split())", "pass", "stubs do not get"),
        (HIDDEN, "expect(work.module(\"words\").split(text), text.lower().split())", "work.module('words').split(text)", "always 0: earns 50% of split"),
        (HIDDEN, 'item("longest")', 'item("count")', "longest needs both public and hidden"),
        (MISTAKES, 'item = "split"', 'item = "count"', "keeps-case loses on split"),
        (MISTAKES, '"text"]]', '"text.casefold()"]]', "keeps-case loses nothing"),
        (MISTAKES, "return tuple(", "return set(", "tuples loses on split"),
        (PUBLIC, '"The end."', '"the end."', "Public checks miss too many: keeps-case"),
        (REFERENCE, "return max(", "words = words[:99]\n        return max(", "No check notices this change to line 33: words.py: words = words[:99] => pass"),
        (REFERENCE, "    ### END SOLUTION\n", "", "words.py, line 12: this BEGIN SOLUTION has no END SOLUTION"),
        (MISTAKES, '"text.lower()"', '"text.upper()"', "keeps-case: 'text.upper()' occurs 0 times"),
        (RUBRIC, "points = 10", "pionts = 10", "assignment.toml: Object contains unknown field `pionts`"),
        (RUBRIC, '["split"]', '["splat"]', "does not define splat"),
    ],
)  # fmt: skip
def test_an_unsound_rubric_is_named(roomy, capsys, file, old, new, complaint):
    edit(roomy, file, old, new)
    options = ["--mutants"] if "notices" in complaint else []
    assert run(roomy, "verify", "words", *options) != 0
    assert complaint in "".join(capsys.readouterr())


def test_a_docstring_example_may_import_a_given_module(roomy, capsys):
    write(roomy.root / "assignments/words", {"phrases.py": "GREETING = 'Hi, you'\n"})
    edit(roomy, RUBRIC, "files = [", 'given = ["phrases.py"]\nfiles = [')
    example = ">>> import phrases\n    >>> phrases.GREETING\n    'Hi, you'\n    >>> split("
    edit(roomy, REFERENCE, ">>> split(", example)
    assert run(roomy, "sync", "words") == run(roomy, "verify", "words") == 0, capsys.readouterr()


def test_a_mistake_that_excuses_one_in_another_item_is_named(roomy):
    edit(roomy, MISTAKES, '"text"]]', '"text"], ["import re", "import re\\nLUCKY = 1"]]')
    edit(roomy, MISTAKES, "self.counts = {}", "if 'LUCKY' not in globals(): self.counts = {}")
    with Pool(1) as pool:
        settings = Settings(roomy.root, "words", "seed", can_sandbox())
        faults = list(Verifier(roomy.assignment("words"), settings, pool).twice())
    assert any("keeps 100% of count, but forgets alone keeps" in fault for fault in faults)


def test_work_done_in_the_course_never_reaches_a_release(course, tmp_path):
    write(course.root / "assignments/words", submission() | {"notes.py": "secret"})
    assert run(course, "release", "words", "--out", tmp_path) == 0
    assert "NotImplementedError" in (tmp_path / "words/words.py").read_text()
    assert not (tmp_path / "words/notes.py").exists()


def test_a_release_never_replaces_another_folder(course):
    assert run(course, "release", "words", "--out", course.root / "solutions") == 2
    assert (course.root / REFERENCE).exists()


def test_a_second_release_updates_everything_but_the_students_files(course, tmp_path):
    dist = tmp_path / "dist"
    for _ in range(2):
        run(course, "release", "words", "--out", dist)
    assert not (dist / "words-update.zip").exists()
    zipfile.ZipFile(dist / "words.zip").extractall(tmp_path)
    home = write(tmp_path / "words", submission())
    edit(course, PUBLIC, "Counts add up", "Counts are added")
    edit(course, REFERENCE, "Counts words", "Tallies words")
    run(course, "release", "words", "--out", dist)
    zipfile.ZipFile(dist / "words-update.zip").extractall(home)
    assert (home / "VERSION").read_text().startswith("2 ")
    assert "Counts are added" in (home / "checks/test_public.py").read_text()
    assert (home / "words.py").read_bytes() == submission()["words.py"]
    assert "Tallies" in (home / "words.py.new").read_text()


@pytest.mark.parametrize("command", ["release", "sync", "verify"])
def test_a_check_that_does_not_load_is_named(course, tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    edit(course, PUBLIC, "def test_count(work):", "def test_count(work)")
    assert run(course, command, "words") == 2
    message = capsys.readouterr().err
    assert "test_public.py does not load" in message and "SyntaxError" in message
