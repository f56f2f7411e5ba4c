import answers
import pytest


@pytest.fixture(scope="module")
def words(seeded):
    """Random words. They depend on the course's secret seed, so students cannot know them."""
    rng = seeded("words")
    return ["".join(rng.choices("aeiouAEbcdfY", k=rng.randint(4, 12))) + "ea" for _ in range(8)]


@pytest.mark.item("count_vowels")
def test_random_words(reference, words):
    """Vowels are counted in other words."""
    for word in words:
        assert answers.count_vowels(word) == reference("answers").count_vowels(word)


@pytest.mark.item("most_vowels")
def test_random_list(reference, words):
    """The right word is found in another list."""
    # Keep one word for each count, because ties have a check of their own.
    by_count = {reference("answers").count_vowels(word): word for word in words}
    assert answers.most_vowels(list(by_count.values())) == by_count[max(by_count)]
