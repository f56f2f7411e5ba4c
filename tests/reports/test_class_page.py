"""Who the class page counts as having made one mistake, and what it finds in a pair."""

from support import submission

from autograder.harness.checking.results import ItemResult, Outcome, Problem
from autograder.policy.grades import Grade
from autograder.reports.mistakes import Mistakes
from autograder.reports.pairs import compare
from autograder.reports.rendering import search_text
from autograder.reports.similarity import Similarity
from autograder.store.pulled import Enrolled
from autograder.store.records import Result


def counted(students):
    mistakes = Mistakes()
    for name, items in students.items():
        mistakes.add(name, Result(student=name, attempt="", key="", items=items))
    return mistakes


def answering(answers, known=""):
    """An item with the checks a to d. `answers` has the wrong ones."""
    problems = {id: Problem("wrong", "", fingerprint=text) for id, text in answers.items()}
    outcomes = [Outcome(id, id, id == "d", problems.get(id)) for id in "abcd"]
    return {"item": ItemResult(outcomes, mistake=known, hint=known)}


def test_an_earlier_mistake_does_not_hide_a_shared_one(judge):
    doubles = "for word in split(text):\n    self.counts[word] = self.counts.get(word, 0) + 2\nreturn self.counts"
    work = {
        "also earlier": submission(count=doubles, split="return text.split()"),
        "also unwritten": submission(count=doubles, split="raise NotImplementedError"),
        "alone": submission(count=doubles),
        "another": submission(count=doubles.replace("2", "3"), split="return []"),
    }
    mistakes = counted({name: judge.grade(files)[0] for name, files in work.items()})
    (group,) = mistakes.shared_answers()
    assert group.everyone == ["also earlier", "also unwritten", "alone"]
    assert group.example.problem.actual == "{'a': 5, 'b': 2}"  # from the one without other mistakes
    assert mistakes.unwritten == {"split": ["also unwritten"]}
    assert mistakes.checks["count"]["test_public::test_count"].failed == 4


def test_neither_does_a_second_mistake_in_the_item_or_new_hidden_inputs():
    mistakes = counted(
        {
            "first attempt": answering({"a": "1", "d": "5"}),
            "second attempt": answering({"a": "1", "d": "6"}),
            "and unknown": answering({"a": "1", "b": "2"}),
            "and known": answering({"a": "1", "c": "3"}, known="listed"),
            "known alone": answering({"c": "3"}, known="listed"),
            "different": answering({"a": "9", "c": "3"}),
        }
    )
    (group,) = mistakes.shared_answers()
    assert group.students == ["first attempt", "second attempt"]
    assert group.with_more == ["and unknown", "and known"]
    assert mistakes.known["listed"].students == ["and known", "known alone"]


def test_answers_that_a_known_mistake_explains_make_no_group():
    known = answering({"a": "1", "b": "2"}, known="listed")
    assert (
        counted({"one": known, "two": known, "odd": answering({"a": "1"})}).shared_answers() == []
    )


def test_a_pair_shows_what_both_wrote_but_not_what_the_handout_says():
    stubs = {"a.py": '"""Author:"""\n# Write here.\n', "b.py": "pass\n", "answers.md": "Why?\n"}
    code = '"""Author: Some One"""\n# Write here.\nx = "# no comment"  # very slow\n'
    first = {"a.py": code + "# mine alone\n", "b.py": "pass\n", "answers.md": "Why?\nBecause.\n"}
    second = first | {"a.py": code.replace("x", "y")}
    comparison = compare(Similarity(stubs, {}), first, second)
    assert comparison.same_text == ['"""Author: Some One"""', "# very slow", "Because."]
    assert comparison.identical == ["answers.md"]
    shown = {line.text: line.marked for line in comparison.first[0].lines}
    assert shown["# mine alone"] is False and shown["# Write here."] is False


def test_one_mistake_that_fails_many_single_tests_is_one_group():
    wrong = Problem("wrong", "", fingerprint="1")
    items = {id: ItemResult([Outcome(f"test_{id}", id, problem=wrong)]) for id in "abc"}
    mistakes = counted({"one": items, "two": items})
    (group,) = mistakes.shared_answers(across_items=True)
    assert group.checks == ["test_a", "test_b", "test_c"] and len(mistakes.shared_answers()) == 3


def test_a_pulled_student_is_found_by_their_ids_unless_marking_is_anonymous():
    row = Enrolled(system="canvas", user="41", name="One", ids=("one@example.org",))
    assert "one@example.org" in search_text(Grade("One", enrolled=row))
    row.is_anonymous = True
    assert "one@" not in search_text(Grade("Participant 1", enrolled=row))
