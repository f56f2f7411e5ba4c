import pytest

from autograder.harness import expect


@pytest.mark.item("load")
def test_load(notebook):
    expect(notebook.numbers, [1, 2, 6])


@pytest.mark.item("mean")
def test_mean(notebook):
    expect(notebook.mean([3, 4, 9]), 16 / 3)


@pytest.mark.item("centre")
def test_centre(notebook):
    expect(notebook.centred, [-2, -1, 3])
