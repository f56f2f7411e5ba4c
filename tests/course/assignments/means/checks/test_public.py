import pytest

from autograder.harness import expect, require


@pytest.mark.item("load")
def test_load(notebook):
    """The numbers are a list."""
    require(notebook.numbers == [1, 2, 6], "These are not the numbers of the file.")


@pytest.mark.item("mean")
def test_mean(notebook):
    """The mean of 1 and 2 is 1.5."""
    expect(notebook.mean([1, 2]), 1.5)


@pytest.mark.item("centre")
def test_centre(notebook):
    """The mean is taken from each number."""
    expect(notebook.centred, [-2, -1, 3])
