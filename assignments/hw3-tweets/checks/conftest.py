import pytest
import tweets

from .helpers import column, flat


@pytest.fixture
def shape():
    """The function that gives labels or weights the shape that the student asks for."""
    return column if getattr(tweets, "COLUMNS", False) else flat


@pytest.fixture
def freqs():
    in_both_classes = {("sun", 1): 7, ("sun", 0): 2, ("rain", 1): 3, ("rain", 0): 11}
    return in_both_classes | {("cake", 1): 5, ("mud", 0): 4}
