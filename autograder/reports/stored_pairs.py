"""Keeps the similar pairs that `grade` has found, so that the app need not search again."""

from itertools import chain
from pathlib import Path

from autograder.course import Assignment
from autograder.files import digest
from autograder.reports import similarity
from autograder.reports.pairs import texts_of
from autograder.reports.similarity import Pair
from autograder.store.folder import Store, StoredPairs
from autograder.store.records import Result

Digests = dict[str, str]  # the `digest_of_work` of each student who is compared


def digest_of_work(result: Result) -> str:
    """Return a digest that is equal for submissions with identical graded files."""
    return _digest_of_files(texts_of(result))


def save_pairs(store: Store, assignment: Assignment, digests: Digests, pairs: list[Pair]) -> None:
    rows = [(pair.first, pair.second, pair.share) for pair in pairs]
    store.save_similar_pairs(StoredPairs(key=_key(assignment, digests), pairs=rows))


def load_pairs(store: Store, assignment: Assignment, digests: Digests) -> list[Pair] | None:
    """Return the stored pairs, or None if anything that they depend on has changed."""
    stored = store.similar_pairs()
    if stored is None or stored.key != _key(assignment, digests):
        return None
    return [Pair(*row) for row in stored.pairs]


def _key(assignment: Assignment, digests: Digests) -> str:
    """Return a digest of the work, the stubs, the reference and the code that compares them."""
    stubs = {name: assignment.stub(name) for name in assignment.spec.files}
    method = Path(similarity.__file__).read_bytes()
    course_files = _digest_of_files(stubs), _digest_of_files(assignment.reference())
    return digest([method, *course_files, *chain.from_iterable(digests.items())])


def _digest_of_files(files: dict[str, str]) -> str:
    return digest(chain.from_iterable(sorted(files.items())))
