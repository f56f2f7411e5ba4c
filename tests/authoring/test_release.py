"""`release` accepts the common markers, and hands out no solution whatever the markers say."""

import json
import re
import shutil
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, TOY, edit, run, write, zipped

from autograder.authoring import sync
from autograder.authoring.cases import as_handed_in
from autograder.authoring.lost_markers import lost_markers
from autograder.authoring.markers import spans
from autograder.authoring.removals import nothing_removed
from autograder.authoring.stubs import stub
from autograder.course import Course
from autograder.harness.spec import UsageError

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
REFERENCE = "solutions/words/words.py"
ANSWERS = "solutions/words/answers.md"
RUBRIC = "assignments/words/assignment.toml"
WORDS, MEANS = Course(TOY).assignment("words"), Course(TOY).assignment("means")
SOURCE = WORDS.reference()["words.py"]
WHY = "Capitals would make two words of one, and that splits its count."
HOW = "A dictionary from each word to its count needs only one pass."
ESSAY = f"# Notes\n\n## Why lower case?\n\n{BEGIN}\n{WHY}\n{END}\n\n## How do you count?\n\n{BEGIN}\n{HOW}\n{END}\n"


def written_item(id, file):
    return (
        f'\n[[item]]\nid = "{id}"\ntitle = "On {id}"\npoints = 0\nfile = "{file}"\nmanual = true\n'
    )


def append(course, file, text):
    path = course.root / file
    path.write_text(path.read_text() + text)


@pytest.fixture
def essay(course):
    """The toy course, with two written questions."""
    edit(course, RUBRIC, '"report.py"]', '"report.py", "answers.md"]')
    append(course, RUBRIC, written_item("notes", "answers.md"))
    write(course.root, {ANSWERS: ESSAY})
    return course


def refusal(course, capsys, id="words"):
    out = course.root / "dist"
    assert run(course, "release", id, "--out", out) == 2
    assert not out.exists()
    return capsys.readouterr().err


def respelled(text, spelling):
    return text.replace(BEGIN, spelling.format("BEGIN")).replace(END, spelling.format("END"))


def unmarked(text, number):
    """Without the markers of one region."""
    begin, end = spans(text, "any.md")[number][:2]
    return "\n".join(line for n, line in enumerate(text.split("\n"), 1) if n not in (begin, end))


IN_CODE = ["# {} SOLUTION", "#{} SOLUTION", "## {}  solution ##", "# {} SOLUTION NO PROMPT", "# {}_SOLUTION", "### {} SOLUTION (2 points)"]  # fmt: skip
IN_TEXT = ["<!-- {} SOLUTION -->", "=== {} SOLUTION ===", "**{} Solution**", "{} SOLUTION"]


@pytest.mark.parametrize("spelling", IN_CODE + IN_TEXT)
def test_each_spelling_gives_the_same_stub(spelling):
    blank = stub(respelled(ESSAY, spelling), "answers.md", WORDS.spec)
    assert blank == re.sub(rf"(?s){BEGIN}.*?{END}", "Your answer here.", ESSAY)
    if spelling in IN_CODE:
        source = respelled(SOURCE, spelling)
        assert stub(source, "words.py", WORDS.spec) == WORDS.stub("words.py")
        assert b"SOLUTION" not in as_handed_in({"words.py": source}, WORDS.spec)["words.py"].upper()


def test_markers_at_the_margin_and_at_the_end_of_a_line():
    at_margin = re.sub(r"(?m)^ +###", "###", SOURCE)
    in_line = unmarked(unmarked(unmarked(SOURCE, 0), 0), 0)
    for ending in ('\\w+")', "text.lower())", "in split(text):", "return self.counts", "key=len)"):
        in_line = in_line.replace(f"{ending}\n", f"{ending}  # SOLUTION\n")
    for source in (at_margin, in_line):
        assert stub(source, "words.py", WORDS.spec) == WORDS.stub("words.py")


def test_a_notebook_in_otters_spelling_with_a_written_answer(course, tmp_path):
    path = course.root / "solutions/means/means.py"
    source = respelled(path.read_text(), "# {} SOLUTION")
    source = unmarked(source, 0).replace(".split()]", ".split()]  # SOLUTION")
    cell = (
        f"\n# %% [markdown]\n# Why?\n# <!-- BEGIN SOLUTION -->\n# {WHY}\n# <!-- END SOLUTION -->\n"
    )
    path.write_text(source + cell)
    append(course, "assignments/means/assignment.toml", written_item("why", "means.ipynb"))
    assert run(course, "release", "means", "--out", tmp_path) == 0
    *cells, answer = json.loads((tmp_path / "means/means.ipynb").read_text())["cells"]
    assert cells == json.loads((MEANS.folder / "means.ipynb").read_text())["cells"]
    assert "".join(answer["source"]) == "Why?\nYour answer here."


NEAR_MISSES = ["### BEGIN SOLUTON", "### BEGN SOLUTION", "### START SOLUTION", "### SOLUTION BEGIN", "### BEGINSOLUTION", "### BEGIN SOLUTIONS", "# begin answer", "# Start of the solution", "### BEGIN SOLN", "# SOLUTION", "x = 1  ### BEGIN SOLUTION", "### BEGIN HIDDEN TESTS", "### START CODE HERE ###"]  # fmt: skip


@pytest.mark.parametrize("file", ["words.py", "words.ipynb", "words.md"])
@pytest.mark.parametrize("line", NEAR_MISSES)
def test_a_near_miss_is_refused_with_its_place(line, file):
    with pytest.raises(UsageError, match=r"^words\.(py|md), line 2: "):
        spans(f"a = 1\n{line}\nb = 2\n# END\n", file)


@given(st.sampled_from([BEGIN, END]), st.integers(4, 17), st.sampled_from(["", "X", "E"]), st.booleans())  # fmt: skip
def test_no_slip_of_one_key_goes_unnoticed(marker, position, typed, replaces):
    slip = marker[:position] + typed + marker[position + replaces :]
    try:
        spans(f"a = 1\n{slip}\n", "words.py")
    except UsageError as error:
        assert "line 2" in str(error)
    else:
        pytest.fail(f"{slip} was taken for an ordinary comment")


@pytest.mark.parametrize("line", ["## Solution", "# The solution ends here if n is 0.", "Start your answer here.", "# End of file", "# and so on", "# Send answers"])  # fmt: skip
def test_ordinary_words_are_no_marker(line):
    assert spans(f"{line}\n", "answers.md") == []


@pytest.mark.parametrize(
    "file, text, complaint",
    [
        (REFERENCE, unmarked(SOURCE, 2), "line 30: nothing was removed from Tally.longest"),
        (REFERENCE, respelled(SOURCE, "# {}"), "earns 100% of split"),
        (REFERENCE, SOURCE.replace("return max(words, key=len)\n        " + END, f"# Use max.\n        {END}\n        return max(words, key=len)"), "nothing was removed from Tally.longest"),
        (REFERENCE, SOURCE.replace("        return self.counts\n        " + END, f"        {END}\n        return self.counts"), "code of count that is now kept"),
        ("solutions/words/report.py", unmarked(WORDS.reference()["report.py"], 0), "nothing was removed for report"),
        (ANSWERS, respelled(ESSAY, "### {} SOLUTOIN"), "answers.md, line 5: `### BEGIN SOLUTOIN`"),
        (ANSWERS, respelled(ESSAY, "--- {}"), "written items (notes)"),
        (ANSWERS, unmarked(ESSAY, 1), "answers.md, line 9: nothing was removed under `How do you count?`"),
        (ANSWERS, unmarked(ESSAY, 0).replace("## Why", "1. Why").replace("## How", "2. How"), "under `1. Why"),
        (ANSWERS, ESSAY.replace(f"{HOW}\n{END}", f"{END}\n{HOW}"), "nothing was removed under `How"),
        (ANSWERS, f"{ESSAY}\n**SOLUTION:** Sorting.\n", "line 15"),
        (ANSWERS, f"{ESSAY}\n> {WHY}\n", "answers.md holds the solution from answers.md, line 5"),
        ("assignments/words/checks/oracle.py", unmarked(SOURCE, 1)[SOURCE.index("class") :].partition("    def longest")[0], "checks/oracle.py holds the solution"),
        ("assignments/words/checks/words.py.bak", SOURCE, "is a copy of solutions/words/words.py"),
        ("assignments/words/checks/old.zip", zipped({"w.py": SOURCE + "#"}), "checks/old.zip/w.py holds the solution"),
        ("assignments/words/checks/notes.txt", WHY.replace(", ", ",\n"), "checks/notes.txt holds the solution"),
        ("assignments/words/checks/more.py", f"{BEGIN}\nx = 1\n{END}\n", "checks/more.py, line 1"),
        ("assignments/words/checks/hidden.txt", (WORDS.solution / "checks/test_hidden.py").read_text(), "is a copy of solutions/words/checks/test_hidden.py"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "zip",
)  # fmt: skip
def test_a_leak_is_refused_and_nothing_is_written(essay, capsys, file, text, complaint):
    write(essay.root, {file: text})
    assert complaint in refusal(essay, capsys)


def test_a_solution_among_the_given_files(course, capsys):
    edit(course, RUBRIC, "\n[limits]", 'given = ["tools.py"]\n[limits]')
    write(course.root, {"assignments/words/tools.py": "def f(words):\n  return max(words,key=len)"})
    assert "tools.py holds the solution from words.py, line 32" in refusal(course, capsys)


def test_one_of_an_items_two_functions(course, capsys):
    edit(course, RUBRIC, '["split"]', '["split", "lower"]')
    append(course, REFERENCE, "\n\ndef lower(text):\n    return text.lower()\n")
    assert "nothing was removed from lower, of the item split" in refusal(course, capsys)


def test_each_written_item_needs_a_region_of_its_own(course, capsys, tmp_path):
    append(course, RUBRIC, written_item("why", "words.py") + written_item("how", "words.py"))
    append(course, REFERENCE, f"\n{BEGIN}\n# {WHY}\n{END}\n\n# {HOW}\n")
    assert "(why, how) need a solution region each, but there are 1" in refusal(course, capsys)
    edit(course, REFERENCE, f"# {HOW}", f"{BEGIN}\n# {HOW}\n{END}")
    assert run(course, "release", "words", "--out", tmp_path) == 0


def test_two_regions_of_one_item_do_not_stand_for_another(essay, capsys):
    append(essay, RUBRIC, written_item("more", "answers.md"))
    region = f"{BEGIN}\nYes.\n{END}\n"
    write(essay.root, {ANSWERS: f"## Case\n{region}And?\n{region}## Counting\n{HOW}\n"})
    assert "nothing was removed under `Counting`" in refusal(essay, capsys)


def test_a_refusal_leaves_the_last_release_and_fails_verify(essay, capsys, tmp_path):
    assert run(essay, "release", "words", "--out", out := tmp_path / "dist") == 0
    assert WHY.encode() not in zipfile.ZipFile(out / "words.zip").read("words/answers.md")
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    write(essay.root, {ANSWERS: unmarked(ESSAY, 0)})
    assert run(essay, "sync", "words") == 0
    assert run(essay, "release", "words", "--out", out) == 2
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before
    assert run(essay, "verify", "words") == 1
    assert re.search(r"release +FAILED *\n.*under `Why lower case\?`", capsys.readouterr().out)


def test_a_function_with_a_known_mistake_is_not_given_even_after_a_sync(course, capsys):
    edit(course, REFERENCE, "findall(text.lower())", "findall(lowered(text))")
    append(course, REFERENCE, "\n\ndef lowered(text):\n    return text.lower()\n")
    assert "the last sync removed code of lowered" in refusal(course, capsys)
    write(course.root / "assignments/words", sync.stubs(course.assignment("words")))
    assert "lowered would be handed out, but the mistake keeps-case" in refusal(course, capsys)


@pytest.mark.parametrize("id", Course(ROOT).ids())
def test_no_region_of_a_real_assignment_can_lose_its_markers(id, tmp_path):
    for half in ("assignments", "solutions"):
        shutil.copytree(ROOT / half / id, tmp_path / half / id, symlinks=True)
    assignment = Course(tmp_path).assignment(id)
    spec, stubs = assignment.spec, sync.stubs(assignment)
    for file, source in assignment.reference().items():
        path = assignment.solution / file.replace(".ipynb", ".py")
        for number, span in enumerate(spans(source, file)):
            path.write_text(leaking := unmarked(source, number))
            blank = stub(leaking, file, spec)
            faults = list(nothing_removed(file, leaking, blank, spec))
            faults = faults or list(lost_markers(assignment, stubs | {file: blank}))
            assert faults, f"{file}, line {span.begin}"
        path.write_text(source)


@pytest.mark.parametrize(
    "ending, first_line, complaint",
    [
        ("return max(words, key=len)", "assert words", "after END SOLUTION solves longest"),
        ("return reference_marker.findall(text.lower())", "", "the mistake keeps-case is made"),
    ],
)
def test_an_early_end_marker_is_noticed_after_a_sync(course, capsys, ending, first_line, complaint):
    moved = re.sub(
        rf"( +)({re.escape(ending)})\n +{END}", rf"\1{first_line}\n\1{END}\n\1\2", SOURCE
    )
    write(course.root, {REFERENCE: moved})
    write(course.root / "assignments/words", sync.stubs(course.assignment("words")))
    assert complaint in refusal(course, capsys)


def test_code_after_the_end_marker_may_be_given_and_is_pointed_out(course, capsys, tmp_path):
    ending = "        return self.counts\n"
    edit(course, REFERENCE, f"{ending}        {END}\n", f"        {END}\n{ending}")
    write(course.root / "assignments/words", sync.stubs(course.assignment("words")))
    assert run(course, "release", "words", "--out", tmp_path) == 0
    assert "students get the code after END SOLUTION" in capsys.readouterr().out
