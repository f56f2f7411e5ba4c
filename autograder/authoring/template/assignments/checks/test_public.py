import pytest

from autograder.harness import expect


@pytest.mark.item("count_vowels")
def test_lower_case(work):
    """Each of the five vowels counts."""
    expect(work.module("answers").count_vowels("education"), 5)


@pytest.mark.item("count_vowels")
def test_upper_case(work):
    """Capital vowels count too."""
    expect(work.module("answers").count_vowels("OBoe"), 3)


@pytest.mark.item("most_vowels")
def test_tie(work):
    """Of the words with the most vowels, the first wins."""
    expect(work.module("answers").most_vowels(["strength", "Ada", "two", "bee"]), "Ada")
