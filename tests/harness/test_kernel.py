"""Check cells in a real Jupyter kernel, on the toy assignment `means`."""

import json
import shutil
import time

import pytest
from support import TOY

jupyter = pytest.importorskip("jupyter_client.manager")
pytestmark = pytest.mark.xdist_group("kernel")

MEAN = "def mean(values):\n    return sum(values) / len(values)"


class Notebook:
    def __init__(self, folder):
        self.folder = folder
        self.manager, self.client = jupyter.start_new_kernel(cwd=folder)

    def run_all(self, *cells):
        """Queues the cells as Run All does. Returns each one's status, text and error."""
        ids = [self.client.execute(cell) for cell in cells]
        return [self.result(id) for id in ids]

    def result(self, id):
        text, error = "", ""
        while True:
            message = self.client.get_iopub_msg(timeout=20)
            content = message["content"]
            text += content.get("text", "") + content.get("data", {}).get("text/html", "")
            error += "\n".join(content.get("traceback", []))
            is_own = message["parent_header"].get("msg_id") == id
            if is_own and content.get("execution_state") == "idle":
                return self.status(id), text, error

    def status(self, id):
        while (reply := self.client.get_shell_msg(timeout=20))["parent_header"]["msg_id"] != id:
            pass
        return reply["content"]["status"]


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    home = tmp_path_factory.mktemp("kernel") / "means"
    notebook = Notebook(shutil.copytree(TOY / "assignments/means", home))
    (home / "numbers.txt").write_text("1 2 6")
    notebook.run_all("from autograder.harness.live import check")
    yield notebook
    notebook.client.stop_channels()
    notebook.manager.shutdown_kernel(now=True)


def test_run_all_passes_what_is_unwritten_and_every_check_still_shows_an_error(notebook):
    saved = json.loads((notebook.folder / "means.ipynb").read_text())["cells"]
    cells = ["".join(cell["source"]) for cell in saved if cell["cell_type"] == "code"]
    cells = ["%reset -f", *cells, "print(centred)"]
    for cell, (status, text, error) in zip(cells, notebook.run_all(*cells), strict=True):
        assert status == "ok" and "\n" not in error
        if cell.startswith("check("):
            assert "to do" in text and "does not pass yet" in error


@pytest.mark.parametrize(
    "cell", ["nmubers", "raise NotImplementedError('later')", "mean = len\ncheck('mean')"]
)
def test_a_real_mistake_still_ends_run_all(notebook, cell):
    _, (status, _, error), (after, _, _) = notebook.run_all("1", cell, "1")
    assert (status, after) == ("error", "aborted")
    assert "Traceback" in error or "check" in cell


@pytest.mark.parametrize(
    "loop", ["while True: pass", "while True:\n        try: sum(range(99))\n        except: pass"]
)
def test_one_press_of_stop_ends_a_check(notebook, loop):
    started = notebook.folder / "started"
    started.unlink(missing_ok=True)
    notebook.run_all(f"def mean(values):\n    open({str(started)!r}, 'w').close()\n    {loop}")
    id = notebook.client.execute("check('mean')")
    wait_for(started)
    notebook.manager.interrupt_kernel()
    status, _, error = notebook.result(id)
    assert (status, error) == ("error", "The check of mean was stopped while `mean` was running.")
    assert "1 of 1 items pass" in notebook.run_all(MEAN, "check('mean')")[1][1]


def wait_for(path):
    for _ in range(6000):
        if path.exists():
            return
        time.sleep(0.01)
    pytest.fail("the check never called the function")


def test_a_stale_default_is_explained_until_its_cell_is_run_again(notebook):
    define = "def mean(values, by=scale):\n    return by * sum(values) / len(values)"
    stale = notebook.run_all("scale = 2", define, "scale = 1", "check('mean')")[-1][1]
    assert "the default `by=scale` still holds an earlier value of `scale`" in stale
    assert "Note" not in notebook.run_all("check('load')")[0][1]
    assert "Note" not in notebook.run_all(define, "check('mean')")[-1][1]


def test_a_banned_library_is_reported_by_cell_until_the_work_is_rewritten(notebook):
    theirs = "print(len(In) - 1)\ndef mean(values):\n    return st.mean(values)"
    _, (_, count, _), checked = notebook.run_all("import statistics as st", theirs, "check('mean')")
    assert f"It uses statistics (means.ipynb, cell [{count.strip()}], line 3)" in checked[1]
    assert checked[0] == "error"
    assert notebook.run_all(MEAN, "st.mean([1])", "check('mean')")[-1][0] == "ok"


def test_persian_words_in_a_check_cell_stand_apart_and_can_be_copied(notebook):
    _, (_, html, _) = notebook.run_all("def mean(values): return {'مبل': 1}", "check('mean')")
    assert "{&#x27;<bdi>مبل</bdi>&#x27;: 1}" in html and "\u200e" not in html
