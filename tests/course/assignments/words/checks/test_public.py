import pytest

from autograder.harness import expect


@pytest.mark.item("split")
@pytest.mark.parametrize("text, words", [("a b", ["a", "b"]), ("The end.", ["the", "end"])])
def test_split(work, text, words):
    """Words are split and lower-cased."""
    expect(work.module("words").split(text), words)


@pytest.mark.item("count")
def test_count(work):
    """Counts add up."""
    tally = work.module("words").Tally()
    tally.counts = {"a": 1}
    expect(tally.count("A b a"), {"a": 3, "b": 1})


@pytest.mark.item("longest")
def test_longest(work):
    """The first of the longest wins."""
    assert work.module("words").Tally().longest(["a", "bb", "cc"]) == "bb"


@pytest.mark.item("report")
def test_report(work):
    """The report counts different words."""
    run = work.run("report.py", {"input.txt": "A a b"})
    expect(run.printed.split(), ["different", "2"])
