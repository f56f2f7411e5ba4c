import pytest

from autograder.harness import expect


@pytest.fixture(scope="module")
def words(seeded):
    rng = seeded("words")
    return ["".join(rng.choices("aeiouAEbcdfY", k=rng.randint(4, 12))) + "ea" for _ in range(8)]


@pytest.mark.item("count_vowels")
def test_drawn_words(work, reference, words):
    """Vowels are counted in other words."""
    for word in words:
        expect(work.module("answers").count_vowels(word), reference("answers").count_vowels(word))


@pytest.mark.item("most_vowels")
def test_drawn_list(work, reference, words):
    """The right word is found in another list."""
    expect(work.module("answers").most_vowels(words), reference("answers").most_vowels(words))
