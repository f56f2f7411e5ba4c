"""Vowels in words."""


def count_vowels(word: str) -> int:
    """Return how many of the letters are a, e, i, o or u, in upper or lower case.

    >>> count_vowels("Idea")
    3
    """
    ### BEGIN SOLUTION
    return sum(letter in "aeiou" for letter in word.lower())
    ### END SOLUTION


def most_vowels(words: list[str]) -> str:
    """Return the word with the most vowels. If several tie, return the first of them."""
    ### BEGIN SOLUTION
    return max(words, key=count_vowels)
    ### END SOLUTION
