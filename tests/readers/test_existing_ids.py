"""After a folder of tests is graded, later commands find it by its id."""

from existing_courses import Graded, command, files_in

TEST = "import words\ndef test_two(): assert words.two() == 2"
RIGHT = "def two(): return 2"


def graded(course, tests, submissions):
    files = {f"{tests}/test_words.py": TEST, f"{submissions}/a/words.py": RIGHT}
    return Graded(files_in(course, files), "week3", tests, submissions)


def test_the_id_is_also_the_folder_above_the_tests(tmp_path):
    before = graded(tmp_path, "week3/tests", "class").rows
    assert command(tmp_path, "mark", "week3")[0] == 0
    assert Graded(tmp_path, "week3", "week3", "class").rows == before


def test_it_still_means_those_tests_after_the_course_has_moved(tmp_path):
    graded(tmp_path / "old", "week3/tests", "class")
    course = (tmp_path / "old").rename(tmp_path / "new")
    more = "\ndef test_three(): assert words.two() != 3"
    files_in(course, {"week3/tests/test_words.py": TEST + more, "week3/test_draft.py": TEST})
    assert Graded(course, "week3", "week3").points("a") == {"test_two": 1, "test_three": 1}


def test_the_id_is_also_the_folder_of_the_submissions(tmp_path):
    before = graded(tmp_path, "course/week3/tests", "week3").rows
    assert command(tmp_path, "mark", "week3")[0] == 0
    assert Graded(tmp_path, "week3", "week3").rows == before


def test_other_tests_with_the_same_id_are_refused(tmp_path):
    graded(tmp_path, "course/week3/tests", "class")
    files_in(tmp_path, {"week3/test_words.py": TEST})
    status, printed = command(tmp_path, "grade", "week3", "class")
    assert status and "Choose another --out" in printed
