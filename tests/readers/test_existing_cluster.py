"""A Dask cluster gives existing courses the same grades as this machine does."""

import pytest
import test_existing_nbgrader as nbgrader
import test_existing_suites as suites
from existing_courses import Graded, files_in, notebook
from support import write, write_class

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def address():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        yield cluster.scheduler_address


def folder_of_tests(root):
    files_in(root, suites.TESTS | {"solution/words.py": suites.SOLUTION})
    write_class(root / "class", suites.CLASS)
    return "tests", "tests", "class", "--solution", "solution"


def nbgrader_course(root):
    source = {"a.ipynb": notebook(nbgrader.CELLS), "words.txt": "red blue"}
    write(root / "source/ps1", source | {"private_cases.py": "CASE = 289"})
    for student, cells in nbgrader.CLASS.items():
        write(root / "submitted" / student / "ps1", {"a.ipynb": notebook(cells)})
    return "ps1", "ps1"


@pytest.mark.parametrize("make", [folder_of_tests, nbgrader_course])
def test_the_same_grades(tmp_path, address, make):
    here = Graded(tmp_path / "here", *make(tmp_path / "here"))
    there = Graded(tmp_path / "there", *make(tmp_path / "there"), "--scheduler", address)
    assert {name: there.points(name) for name in there.rows} == {
        name: here.points(name) for name in here.rows
    }
