"""Counts words."""

import re


def split(text):
    """The lower-case words of a text.

    >>> split("Hi, you")
    ['hi', 'you']

    TODO (10 points): write this, then run `python test.py --test split`.
    """
    raise NotImplementedError


class Tally:
    def __init__(self):
        self.counts = {}

    def count(self, text):
        """Add the words of a text to `self.counts`, and return that.

        TODO (10 points): write this, then run `python test.py --test count`.
        """
        raise NotImplementedError

    def longest(self, words):
        """The first of the longest words.

        TODO (10 points): write this, then run `python test.py --test longest`.
        """
        raise NotImplementedError
