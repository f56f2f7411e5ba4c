import pytest

from .drawn import write_slice
from .helpers import Data


@pytest.fixture(scope="module")
def data(seeded, dataset, scratch):
    """A random part of the data. Public checks use it too, so that the notebook runs only once."""
    write_slice(dataset("divar"), scratch, seeded("slice"))
    return Data.to_copy(scratch)
