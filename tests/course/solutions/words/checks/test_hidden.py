import pytest

from autograder.harness import expect


@pytest.fixture(scope="module")
def hidden_marker(seeded):
    rng = seeded("words")
    words = ["".join(rng.choices("abcdef", k=rng.randint(2, 9))) for _ in range(30)]
    return " ".join([*words, words[0].upper()])


@pytest.mark.item("split")
@pytest.mark.parametrize("case", ["lower", "title"])
def test_split(work, hidden_marker, case):
    """Drawn words are split."""
    text = getattr(hidden_marker, case)()
    expect(work.module("words").split(text), text.lower().split())


@pytest.mark.item("count")
def test_count(work, hidden_marker, reference):
    """Drawn words are counted."""
    expected = reference("words").Tally().count(hidden_marker)
    expect(work.module("words").Tally().count(hidden_marker), expected)


@pytest.mark.item("longest")
def test_longest(work, hidden_marker):
    """The longest drawn word is found."""
    words = hidden_marker.split()
    expect(work.module("words").Tally().longest(words), max(words, key=len))


@pytest.mark.item("report")
def test_report(work, hidden_marker):
    """The report is right for drawn words."""
    run = work.run("report.py", {"input.txt": hidden_marker})
    expect(run.printed.split(), ["different", str(len(set(hidden_marker.lower().split())))])
