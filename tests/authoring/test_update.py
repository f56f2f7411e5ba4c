"""`autograder update` takes the kit's changes, and loses none of the teacher's."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, TOY, edit, write

from autograder import __version__
from autograder.authoring import kit_files, sync, update
from autograder.authoring.merge import OPEN_CONFLICT, merge
from autograder.cli import main
from autograder.course import Course

RUBRIC = "assignments/words/assignment.toml"
PUBLIC = "assignments/words/checks/test_public.py"
MISTAKES = "solutions/words/mistakes.toml"
REFERENCE = "solutions/words/words.py"


@pytest.fixture
def kit(tmp_path, monkeypatch):
    """A small kit that a test may change."""
    root = shutil.copytree(TOY, tmp_path / "kit", ignore=shutil.ignore_patterns("means"))
    edit(Course(root), RUBRIC, "points = 40\n", "")
    for module in kit_files, update:
        monkeypatch.setattr(module, "kit_folder", lambda: root)
    return Course(root)


@pytest.fixture
def course(kit, tmp_path):
    assert main(["init", str(tmp_path / "course")]) == 0
    return Course(tmp_path / "course")


def updated(course, *options):
    return main(["--course", str(course.root), "update", *options])


def read(course, name):
    return (course.root / name).read_text("utf-8")


def snapshot(course):
    return {path: path.read_bytes() for path in course.root.rglob("*") if path.is_file()}


LINES = [f"line {number}\n" for number in range(12)]
edits = st.dictionaries(st.integers(0, 11), st.sampled_from(["", "{}\n", "@{}\n", "{}\n{}!\n"]))


@given(edits, edits)
def test_a_merge_loses_no_change_without_a_conflict(yours, kits):
    def applied(side, name):
        changed = {
            n: t.replace("{}", f"{name} {n}").replace("@", LINES[n]) for n, t in side.items()
        }
        return [changed.get(number, line) for number, line in enumerate(LINES)]

    base, first, second = map("".join, (LINES, applied(yours, "yours"), applied(kits, "kit")))
    assert (
        merge(base, first, base) == merge(base, base, first) == merge(base, first, first) == first
    )
    text = merge(base, first, second)
    lines = [set(version.splitlines()) for version in (base, first, second, text)]
    assert (lines[1] | lines[2]) - lines[0] <= lines[3]
    if not OPEN_CONFLICT.search(text):
        assert lines[3] & lines[0] == lines[1] & lines[2]
    if any(yours[n].startswith("{") and kits[n].startswith("{") for n in yours.keys() & kits):
        assert OPEN_CONFLICT.search(text)


def test_the_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"autograder {__version__}\n"


def test_both_sides_changes_are_kept(course, kit, capsys):
    edit(course, RUBRIC, "points = 10", "points = 15")
    write(course.root, {PUBLIC.replace("public", "mine"): "# mine\n"})
    windows = read(course, MISTAKES).replace("one word?", "one café?").replace("\n", "\r\n")
    write(course.root, {MISTAKES: windows.encode("utf-8-sig")})
    edit(kit, RUBRIC, "Split a text", "Split some text")
    edit(kit, MISTAKES, 'item = "split"\n', 'item = "split"\nshare = 0.5\n')
    edit(kit, REFERENCE, "Counts words", "Tallies words")
    write(kit.root, {"assignments/words/new.txt": "new"})
    (kit.root / "solutions/words/checks/test_hidden.py").unlink()
    before = snapshot(course)
    assert updated(course, "--dry-run") == 0 and snapshot(course) == before
    assert updated(course) == 0
    assert "| Split some text | 15 |" in read(course, "assignments/words/README.md")
    stub = read(course, "assignments/words/words.py")
    assert "Tallies" in stub and "TODO (15 points)" in stub
    assert "share = 0.5" in read(course, MISTAKES) and "café" in read(course, MISTAKES)
    assert read(course, PUBLIC.replace("public", "mine")) == "# mine\n"
    assert read(course, "assignments/words/new.txt") == "new"
    assert not (course.root / "solutions/words/checks/test_hidden.py").exists()
    before = snapshot(course)
    assert updated(course) == 0 and snapshot(course) == before
    assert "up to date" in capsys.readouterr().out


def test_a_conflict_changes_nothing_until_it_is_answered(course, kit, capsys):
    edit(course, RUBRIC, "Split a text", "Mine")
    edit(kit, RUBRIC, "Split a text", "Theirs")
    edit(kit, PUBLIC, "Counts add up", "Counts are added")
    copy = f"update/conflicts/{RUBRIC}"
    for _ in range(2):
        assert updated(course) == 1
        assert 'title = "Theirs"' in capsys.readouterr().out
        assert "Mine" in read(course, RUBRIC) and "Counts add up" in read(course, PUBLIC)
    write(course.root, {copy: "title = "})
    assert updated(course) == 1 and "cannot be read" in capsys.readouterr().out
    # This answer is overtaken by a later edit, which it must not undo.
    write(course.root, {copy: read(course, RUBRIC).replace("Mine", "Early")})
    edit(course, RUBRIC, "points = 10", "points = 12")
    assert updated(course) == 1
    assert any(b"Early" in data for data in snapshot(course).values())
    write(course.root, {copy: read(course, RUBRIC).replace("Mine", "Ours")})
    assert updated(course) == 0 and not (course.root / copy).exists()
    assert "| Ours | 12 |" in read(course, "assignments/words/README.md")
    assert "Counts are added" in read(course, PUBLIC)
    assert updated(course) == 0 and "Ours" in read(course, RUBRIC)


@pytest.mark.parametrize("deletes", ["course", "kit"])
def test_a_file_that_one_side_deletes_and_the_other_changes_is_a_conflict(course, kit, deletes):
    first, second = (course, kit) if deletes == "course" else (kit, course)
    (first.root / PUBLIC).unlink()
    edit(second, PUBLIC, "Counts add up", "Counts are added")
    assert updated(course) == 1
    write(course.root, {f"update/conflicts/{PUBLIC}": ""})
    assert updated(course) == 0 and not (course.root / PUBLIC).exists()


def test_an_edited_stub_is_saved_before_it_is_made_again(course, kit, capsys):
    write(course.root, {"assignments/words/words.py": "# my notes\n"})
    edit(kit, PUBLIC, "Counts add up", "Counts are added")
    assert updated(course) == 0
    (saved,) = course.root.glob("update/before-*/assignments/words/words.py")
    assert saved.read_text() == "# my notes\n"
    assert "You had changed assignments/words/words.py" in capsys.readouterr().out


def test_new_assignments_arrive_and_removed_ones_stay_away(course, kit):
    for half in "assignments", "solutions":
        shutil.copytree(kit.root / half / "words", kit.root / half / "more")
        shutil.rmtree(course.root / half / "words")
    edit(kit, PUBLIC, "Counts add up", "Counts are added")
    assert updated(course, "words") == 0 and course.ids() == []
    assert updated(course) == 0 and course.ids() == ["more"]


def test_what_cannot_be_updated_is_refused(course, kit, monkeypatch, capsys):
    assert updated(course, "wrods") == updated(kit) == 2
    monkeypatch.setattr(update, "__version__", "0.0.9")
    assert updated(course) == 2
    write(course.root, {kit_files.RECORD: "broken"})
    assert updated(course) == 2
    said = capsys.readouterr().err
    assert all(words in said for words in ("Choose from", "kit itself", "newer one", "is damaged"))


def test_a_course_of_the_first_release_is_updated(tmp_path):
    course = Course(write(tmp_path, kit_files.read_record(tmp_path).files))
    rubric, handout = (f"assignments/hw3-tweets/{n}" for n in ("assignment.toml", "README.md"))
    edit(course, rubric, "points = 100", "points = 105")
    edit(course, rubric, 'points = 5\nfile = "answers.md"', 'points = 10\nfile = "answers.md"')
    edit(course, handout, "The leak: 5 points", "The leak: 10 points")
    edit(course, handout, "| **100** |", "| **105** |")
    edit(course, handout, "## Shapes\n", "Due on Friday.\n\n## Shapes\n")
    assert updated(course) == 0
    hw3 = course.assignment("hw3-tweets")
    assert hw3.spec.points == 105 and not sync.outdated(hw3, sync.generated(hw3))
    assert "Due on Friday." in read(course, handout) and "leak: 10 points" in read(course, handout)
    kits = kit_files.kit_files()
    different = {name for name, data in kits.items() if (tmp_path / name).read_bytes() != data}
    assert different == {rubric, handout} and course.ids() == Course(ROOT).ids()
    assert not (tmp_path / kit_files.FIRST_RELEASE).exists()
