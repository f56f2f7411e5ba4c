"""Interruption, damage and clusters change no grade."""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from support import RIGHT, ROOT, edit, grade, rows, run, submission, write, write_class

from autograder.judge.judge import Judge, Settings
from autograder.judge.pool import Fault, Job, Pool
from autograder.sandbox import can_sandbox
from autograder.store.folder import Store

pytestmark = pytest.mark.skipif(not can_sandbox(), reason="needs Linux")
SLOW = f"time.sleep(0.02)\n{RIGHT['longest']}"
CLASS = {
    f"s{n}": submission(top=f"# {n}", longest=SLOW, **[{}, {"split": "return text.split()"}][n % 2])
    for n in range(24)
}
EXPECTED = {name: ["40", "35"][n % 2] for n, name in enumerate(CLASS)} | {"s0": "31"}
MARKS = "student,item,points\ns0,split,1\n"


@pytest.fixture
def command(course, tmp_path):
    write(tmp_path / "out/marking", {"ta.csv": MARKS})
    options = ["grade", "words", write_class(tmp_path / "in", CLASS), "--out", tmp_path / "out"]
    return [sys.executable, "-m", "autograder", "--course", course.root, *options]


def totals(out):
    return {name: row["total"] for name, row in rows(out / "grades.csv").items()}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def count(out):
    return len(list(out.glob("results/*.json")))


@pytest.mark.parametrize("victim", ["Ctrl-C", "run", "judge", "warm parent", "sandbox"])
def test_a_killed_run_leaves_nothing_behind_and_can_be_finished(command, tmp_path, victim):
    out, rng = tmp_path / "out", random.Random(victim)
    for _ in range(3):
        process = psutil.Popen(command, start_new_session=True, cwd=ROOT)
        target = count(out) + rng.randint(1, 4)
        wait_until(lambda: count(out) >= target or process.poll() is not None)  # noqa: B023
        time.sleep(rng.random() / 20)
        family = []
        with suppress(psutil.NoSuchProcess, ProcessLookupError, IndexError):
            family, generation = process.children(recursive=True), [process]
            for _ in range(["Ctrl-C", "run", "judge", "warm parent", "sandbox"].index(victim) - 1):
                generation = [child for parent in generation for child in parent.children()]
            os.killpg(process.pid, signal.SIGINT) if victim == "Ctrl-C" else generation[0].kill()
        status = process.wait()
        wait_until(lambda: not any(map(is_running, family)))  # noqa: B023
        assert status in {"Ctrl-C": (130, 0), "run": (-9, 0)}.get(victim, (0,))
        assert len(Store(out, "words").downloads()[0].attempts) == len(CLASS)
        if status == 0:
            assert totals(out) == EXPECTED
            for path in out.glob("results/*"):
                path.unlink()
    subprocess.run(command, check=True, cwd=ROOT)
    assert totals(out) == EXPECTED and (out / "marking/ta.csv").read_text() == MARKS


def test_a_full_disk_damages_nothing(course, tmp_path, monkeypatch, command):
    out, real, rng = tmp_path / "out", Path.write_bytes, random.Random(0)

    def write_bytes(path, data):
        if out in path.parents and rng.random() < 0.15:
            real(path, data[: len(data) // 2])
            raise OSError(28, "No space left on device")
        return real(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_bytes)
        assert [run(course, *command[5:]) for _ in range(6)].count(2) > 2
    assert run(course, *command[5:]) == 0
    assert totals(out) == EXPECTED and not list(out.rglob("*.partial"))


def test_a_full_scratch_disk_is_an_error_and_not_a_score(course, tmp_path, monkeypatch):
    monkeypatch.setattr("autograder.sandbox.channel.MIN_FREE_BYTES", 2**62)
    source = write_class(tmp_path / "in", {"one": submission()})
    assert run(course, "grade", "words", source, "--out", tmp_path / "out") == 1
    assert "is full" in rows(tmp_path / "out/grades.csv")["one"]["reason"]


def test_a_second_run_on_the_same_folder_is_refused(command, tmp_path):
    with Store(tmp_path / "out", "words").locked(create=True):
        done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 2 and "Another run" in done.stderr and not count(tmp_path / "out")


def die_or_answer(judge, number):
    return os._exit(1) if number == 3 else number


def test_a_job_that_always_kills_its_worker_fails_alone(course):
    settings = Settings(course.root, "words", "seed")
    with Pool(2) as pool:
        answers = dict(pool.run(Job(n, settings, die_or_answer, (n,)) for n in range(8)))
    assert isinstance(answers.pop(3), Fault) and answers == {n: n for n in range(8) if n != 3}


@pytest.mark.parametrize(
    "file, old, new, regrades",
    [
        ("assignments/words/assignment.toml", "points = 10", "points = 12", False),
        ("assignments/words/assignment.toml", "Split a text", "Split", False),
        ("assignments/words/assignment.toml", "disk_mb = 4", "disk_mb = 5", True),
        ("assignments/words/checks/test_public.py", '"a b"', '"a  b"', True),
        ("solutions/words/checks/test_hidden.py", "abcdef", "abcdeg", True),
        ("solutions/words/words.py", "key=len", "key=str.__len__", True),
        ("datasets/extra/sample/list.txt", "one", "two", True),
        ("course.seed", "fixed", "other", True),
    ],
)
def test_a_change_regrades_if_it_must(course, tmp_path, monkeypatch, file, old, new, regrades):
    write(course.root, {"datasets/extra/sample/list.txt": "one"})
    edit(
        course,
        "assignments/words/assignment.toml",
        "[limits]",
        '[data]\nx = "extra/list.txt"\n[limits]',
    )
    source = write_class(tmp_path / "in", {"one": submission()})
    grade(course, source, tmp_path / "out")
    edit(course, file, old, new)
    monkeypatch.setattr(Judge, "grade", None)  # any student code that runs now ends in `error`
    assert run(course, "grade", "words", "--out", tmp_path / "out") == regrades


def test_a_cluster_that_loses_a_worker_gives_the_same_grades(course, command, tmp_path):
    pytest.importorskip("distributed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [
        *dask,
        "worker",
        address,
        *local,
        "--no-nanny",
        "--local-directory",
        tmp_path / "dask",
    ]
    starts = [[*dask, "scheduler", "--port", str(port), *local]]
    starts += [[*worker, "--nthreads", threads] for threads in "21"]
    with ExitStack() as stack:
        processes = [stack.enter_context(psutil.Popen(start, cwd=ROOT)) for start in starts]
        for process in processes:
            stack.callback(lambda process=process: is_running(process) and process.kill())
        grading = stack.enter_context(
            subprocess.Popen([*command, "--scheduler", address], cwd=ROOT)
        )
        wait_until(lambda: count(tmp_path / "out") or grading.poll() is not None)
        # From here on the workers have only what they were sent.
        hidden = (course.root / "solutions/words/checks").rename(tmp_path / "away")
        family = wait_until(
            lambda: processes[2].children(recursive=True) or processes[1].children()
        )
        victim = family[0].parent()
        victim.kill()
        assert count(tmp_path / "out") < len(CLASS)
        assert grading.wait() == 0
        wait_until(lambda: not any(map(is_running, family)))
    hidden.rename(course.root / "solutions/words/checks")
    assert totals(tmp_path / "out") == EXPECTED
