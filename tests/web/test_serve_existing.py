"""The marking app works for folders of tests and for nbgrader courses too."""

import pytest
from existing_courses import Graded, answer, cell, checked, files_in, notebook
from serving import App, key
from support import write

from autograder.course import Course

TEST = "from sums import double\n\ndef test_zero():\n    assert double(0) == 1\n"


def test_a_test_is_waived_with_its_hidden_counterpart_and_changed_tests_are_read_again(tmp_path):
    files = {"unit/test_sums.py": TEST, "unit/test_hidden.py": TEST}
    files |= {f"in/{name}/sums.py": "def double(n):\n    return 2 * n\n" for name in ("ann", "bob")}
    Graded(files_in(tmp_path, files), "unit", "unit", "in")
    app = App(Course(tmp_path), "unit")
    page = app.ta1.open(app.ta1.open("/checks").select_one("td a")["href"])
    assert [cell.text for cell in page.select("#changes td.wide")] == ["0 → 2", "0 → 2"]
    write(tmp_path, {"unit/test_sums.py": f"{TEST}# changed\n"})
    app.ta1.send(page.select("main form")[-1])
    app.ta1.open("/")
    app.finish_regrade()
    assert app.ta1.score("ann", "total") == "2"


def test_a_notebooks_cell_is_marked_with_its_question_guide_and_plot(tmp_path):
    pytest.importorskip("nbgrader")

    def cells(why, plot):
        return [
            answer("double", "def double(n):\n    return 2 * n"),
            checked("test_double", "assert double(2) == 4"),
            cell("Why does it grow?", kind="markdown"),
            cell(why, "why", "markdown", grade=True, solution=True, points=3),
            cell("Draw it.", "draw", "markdown", task=True, locked=True, points=2),
            *plot,
        ]

    drawn = cell("pass") | {"outputs": [{"data": {"image/png": "AAAA"}}]}
    files = {"source/ps1/a.ipynb": notebook(cells("It is doubled.", []))}
    files["submitted/ann/ps1/a.ipynb"] = notebook(cells("Times two.", [drawn]))
    Graded(files_in(tmp_path, files | {"nbgrader_config.py": ""}), "ps1", "ps1")
    marker = App(Course(tmp_path), "ps1").ta1
    shown = marker.open("/mark/why/").select(".question p, .guide p, .answer .prose")
    assert [part.text for part in shown] == ["Why does it grow?", "It is doubled.", "Times two."]
    assert marker.open(f"/mark/draw/{key('ann')}").select_one(".answer img")["src"].endswith("AAAA")
    marker.mark("ann", "why", full="yes")
    marker.mark("ann", "draw", points="1")
    assert Graded(tmp_path, "ps1", "ps1").rows["ann"]["total"] == "5"
