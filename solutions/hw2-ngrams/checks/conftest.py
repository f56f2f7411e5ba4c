import pytest

from .drawn import Language


@pytest.fixture(scope="module")
def language(seeded, reference, scratch):
    return Language(seeded("language"), reference("ngram"), scratch)
