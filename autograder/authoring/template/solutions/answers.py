"""Vowels in words."""


def count_vowels(word: str) -> int:
    """How many of the letters are a, e, i, o or u, in either case.

    >>> count_vowels("Idea")
    3
    """
    ### BEGIN SOLUTION
    return sum(letter in "aeiou" for letter in word.lower())
    ### END SOLUTION


def most_vowels(words: list[str]) -> str:
    """The first of the words that have the most vowels."""
    ### BEGIN SOLUTION
    return max(words, key=count_vowels)
    ### END SOLUTION
