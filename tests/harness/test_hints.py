"""Hints must survive a second mistake, and must not be given on a chance resemblance."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import edit, grade, run, submission, write_class

from autograder.harness.checking.hints import Hint, add_hints
from autograder.harness.checking.results import ItemResult, Outcome, Problem
from autograder.harness.checking.showing import fingerprint
from autograder.harness.frontends.terminal import describe_item

CHECKS = "abcdef"
PUBLIC = "assignments/words/checks/test_public.py"
MISTAKES = "solutions/words/mistakes.toml"
DROPS_DIGITS = """
[[mistake]]
id = "drops-digits"
item = "split"
hint = "Is 42 a word?"
edits = [['r"\\w+"', '"[A-Za-z]+"']]

[[variant]]"""


def failing(answers):
    problems = {id: Problem("wrong", "No.", fingerprint=answer) for id, answer in answers.items()}
    return ItemResult([Outcome(id, f"Rule {id}.", problem=problems.get(id)) for id in CHECKS])


def hinted(answers, waived=(), **mistakes):
    hints = [Hint(id, "item", f"Mind {id}.", known) for id, known in mistakes.items()]
    result = failing(answers)
    add_hints(result, "item", hints, waived)
    return list(result.hints)


@pytest.mark.parametrize(
    "answers, expected",
    [
        ({"a": "1", "b": "2"}, ["first"]),
        ({"a": "1", "b": "2", "c": "3"}, ["first", "second"]),
        ({"a": "1", "b": "2", "f": "unknown"}, ["first"]),
        ({"a": "1", "b": "changed by an unknown mistake"}, ["first"]),
        ({"a": "1"}, []),  # it passes a check that the mistake fails
        ({"a": "other", "b": "answers"}, []),
        ({"c": "3", "d": "3", "e": "3"}, []),  # the same error everywhere has another cause
        ({}, []),
    ],
)
def test_a_mistake_is_known_by_some_of_its_answers(answers, expected):
    assert hinted(answers, first={"a": "1", "b": "2"}, second={"c": "3"}) == expected


def test_a_mistake_that_includes_another_gets_only_its_own_hint():
    mistakes = {"small": {"a": "1"}, "large": {"a": "1", "b": "2"}}
    assert hinted({"a": "1", "b": "2", "f": "unknown"}, **mistakes) == ["large"]


def test_an_answer_that_fits_two_mistakes_gives_no_hint():
    mistakes = {"one": {"a": "1", "b": "2"}, "other": {"a": "1", "b": "3"}}
    assert hinted({"a": "1", "b": "unknown"}, **mistakes) == []


def test_a_waived_check_is_not_needed():
    assert hinted({"a": "1"}, waived={"b"}, first={"a": "1", "b": "2"}) == ["first"]


@given(st.permutations(CHECKS), st.integers(1, 2), st.integers(3, 4), st.integers(4, 6))
def test_mistakes_in_different_checks_all_show(checks, first_end, second_end, unknown_end):
    one = {id: f"one {id}" for id in checks[:first_end]}
    other = {id: f"other {id}" for id in checks[first_end:second_end]}
    unknown = {id: f"unknown {id}" for id in checks[second_end:unknown_end]}
    assert sorted(hinted(one | other | unknown, one=one, other=other)) == ["one", "other"]


def test_the_terminal_gives_each_hint_and_every_failed_rule():
    answers = {"a": "both", "f": "both too"}
    pairs = [fingerprint(answers)]
    hints = [Hint(id, "item", f"Mind\n{id}.", {"a": id}, pairs) for id in ("sign", "sum")]
    result = failing(answers)
    add_hints(result, "item", hints)
    lines = [line.strip() for line in describe_item("item", result, {}).splitlines()]
    assert lines[0] == "item: Rule a."
    assert lines[2:] == ["Hint: Mind sign.", "Hint: Mind sum.", "Also fails: Rule f."]


def test_a_stored_hint_of_several_lines_stays_whole():
    assert ItemResult(mistake="old", hint="One.\nTwo.").hints == {"old": "One.\nTwo."}


@pytest.fixture
def two_mistakes(course):
    """Both mistakes change the answer to the one public check that they fail."""
    edit(course, "assignments/words/assignment.toml", "cpu_seconds = 0.6", "cpu_seconds = 3")
    edit(course, "assignments/words/assignment.toml", "cpu_seconds = 1.5", "cpu_seconds = 3")
    edit(course, PUBLIC, '"The end.", ["the", "end"]', '"The 2 ends.", ["the", "2", "ends"]')
    edit(course, MISTAKES, "\n[[variant]]", DROPS_DIGITS)
    assert run(course, "sync", "words") == 0
    return course


def test_both_hints_reach_the_feedback_page_and_the_class_page(two_mistakes, tmp_path):
    students = {
        "both": submission(split="return re.sub('[^a-zA-Z]', ' ', text).split()"),
        "one": submission(split="return re.findall(r'\\w+', text)"),
    }
    grade(two_mistakes, write_class(tmp_path / "in", students), tmp_path / "out")
    page = (tmp_path / "out/feedback/both.html").read_text("utf-8")
    assert page.count("<b>Hint.</b>") == 2 and "Is 42 a word?" in page
    overview = (tmp_path / "out/index.html").read_text("utf-8")
    assert "<b>2</b></td><td><b>keeps-case</b>" in overview
    assert "<b>1</b></td><td><b>drops-digits</b>" in overview


def test_verify_reports_pairs_with_and_without_their_stored_answers(two_mistakes, capsys):
    assert run(two_mistakes, "verify", "words", "--mutants") == 0
    printed = capsys.readouterr().out
    assert "1: both hints in 100%" in printed and "of pairs: both hints in 0%" in printed


def test_hints_without_pairs_still_pass_plain_verify(two_mistakes):
    path = two_mistakes.root / "assignments/words/checks/hints.json"
    hints = [{k: v for k, v in h.items() if k != "pairs"} for h in json.loads(path.read_text())]
    path.write_text(json.dumps(hints, indent=1) + "\n")
    assert run(two_mistakes, "verify", "words") == 0


def test_a_pair_that_cancels_fails_verify_until_it_is_listed(two_mistakes, capsys):
    # A mistake that lower-cases the words, and so undoes keeps-case, but loses 'The'.
    edit(two_mistakes, MISTAKES, """['r"\\w+"', '"[A-Za-z]+"']""", """[
        "reference_marker = re", "text = text.replace('The', '').casefold(); reference_marker = re"]""")  # fmt: skip
    assert run(two_mistakes, "sync", "words") == 0
    assert run(two_mistakes, "verify", "words", "--mutants") != 0
    printed = capsys.readouterr().out
    assert "Under 80% of the pairs get both hints" in printed
    assert "keeps-case with drops-digits keeps 75% of split, but keeps-case alone" in printed
    listed = '[[cancelling]]\nmistakes = ["drops-digits", "keeps-case"]\nwhy = "."\n[[variant]]'
    edit(two_mistakes, MISTAKES, "[[variant]]", listed)
    assert run(two_mistakes, "verify", "words", "--mutants") == 0
