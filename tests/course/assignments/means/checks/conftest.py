import pytest


@pytest.fixture
def notebook(work):
    return work.module("means", {"numbers.txt": "1 2 6"})
