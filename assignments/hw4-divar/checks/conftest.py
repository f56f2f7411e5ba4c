import sys
from pathlib import Path

import pytest

from .helpers import Data


@pytest.fixture(scope="module")
def data():
    """A check cell judges a run on the course's files. Elsewhere a few ads stand in for them."""
    in_notebook = "autograder.harness.live" in sys.modules
    return Data(Path.cwd()) if in_notebook else Data.to_copy(Path(__file__).parent / "tiny")


@pytest.fixture
def notebook(work, data):
    return work.module("divar", data.files)
