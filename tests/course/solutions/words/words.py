"""Counts words."""

import re


def split(text):
    """The lower-case words of a text.

    >>> split("Hi, you")
    ['hi', 'you']
    """
    ### BEGIN SOLUTION
    reference_marker = re.compile(r"\w+")
    return reference_marker.findall(text.lower())
    ### END SOLUTION


class Tally:
    def __init__(self):
        self.counts = {}

    def count(self, text):
        """Add the words of a text to `self.counts`, and return that."""
        ### BEGIN SOLUTION
        for word in split(text):
            self.counts[word] = self.counts.get(word, 0) + 1
        return self.counts
        ### END SOLUTION

    def longest(self, words):
        """The first of the longest words."""
        ### BEGIN SOLUTION
        return max(words, key=len)
        ### END SOLUTION
