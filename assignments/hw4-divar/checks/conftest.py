import sys
from pathlib import Path

import pytest

from .helpers import Data


@pytest.fixture(scope="module")
def data():
    """The ads for the checks: the real files in a check cell, and a few ads anywhere else."""
    in_notebook = "autograder.harness.live" in sys.modules
    if in_notebook:
        return Data(Path.cwd())
    return Data.to_copy(Path(__file__).parent / "tiny")


@pytest.fixture
def notebook(work, data):
    return work.module("divar", data.files)
