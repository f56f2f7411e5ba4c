import pytest

# Each is its own Porter stem, and none is a stop word.
NOUNS = """anchor badger basket bench brick button camel canal carpet cliff coin desk drum falcon
farm flag forest frog garden goat hammer harbor island jacket kitten ladder lamp lemon magnet melon
mirror onion orbit parrot pencil piano pocket rabbit river rocket salad shelf spoon tiger tulip
wagon walnut window"""


@pytest.fixture(scope="module")
def nouns(seeded):
    return seeded("nouns").sample(NOUNS.split(), 8)


@pytest.fixture(scope="module")
def solution(reference):
    return reference("tweets")
