"""Grades with real installs of gradescope-utils and nbgrader, each in a lean environment."""

import csv
import io
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from autograder.authoring.cases import as_submission
from autograder.authoring.notebooks import notebook
from autograder.course import Assignment
from autograder.harness.checking.calls import Call
from autograder.harness.checking.proxies import is_proxy
from autograder.harness.checking.session import Session
from autograder.harness.checking.state import CheckState
from autograder.judge.judge import Judge, Settings
from bench.classes import Sources

# A small process of its own, because a child's peak memory starts at that of its parent.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)
"""
GRADESCOPE = """
import unittest
from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
import replay

tests = {
    f"test_{number:03}": weight(1)(lambda self, steps=steps: replay.run(steps))
    for number, (item, steps) in enumerate(replay.load())
}
Checks = type("Checks", (unittest.TestCase,), tests)
suite = unittest.defaultTestLoader.loadTestsFromTestCase(Checks)
with open("results.json", "w") as results:
    JSONTestRunner(stream=results).run(suite)
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # of the largest single process

    def per(self, count: int) -> "Cost":
        return Cost(self.cpu / count, self.wall / count, self.megabytes)


def measure(*command: Any, cwd: Path | None = None, env: dict[str, str] | None = None) -> Cost:
    """CPU time includes every process that the command started and waited for."""
    line = [sys.executable, "-S", "-c", STOPWATCH, *map(str, command)]
    figures = subprocess.check_output(line, cwd=cwd, env=os.environ | (env or {}))
    return Cost(*map(float, figures.split()))


def environment(folder: Path, *packages: str) -> Path:
    if not (folder / "ready").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        pins = Path(__file__).parents[1] / "constraints.txt"
        install = ["pip", "install", "--compile-bytecode", "-c", str(pins), "--python", str(folder)]
        subprocess.run([*uv, *install, *packages], check=True)
        (folder / "ready").touch()
    return folder / "bin"


def record(assignment: Assignment) -> dict[str, bytes]:
    """The files with which a peer repeats every call that the kit's checks make."""
    checks: list[tuple[str, list[Any]]] = []
    files = {"replay.py": Path(__file__).with_name("replay.py").read_bytes()} | assignment.given
    begin, request = Session.begin, Session.request

    def on_begin(session: Session, state: CheckState) -> None:
        checks.append((state.item.id, []))
        begin(session, state)

    def on_request(session: Session, operation: str, args: Any, *rest: Any) -> Call:
        written = dict(session.state.unsent)
        if operation == "module":  # what a notebook reads before any check runs
            files.update(written)
        asked = _recorded((written, operation, args, (rest and rest[0]) or {}), session)
        call = request(session, operation, args, *rest)
        step = asked, _recorded(call.value, session), call.error and call.error.type, call.printed
        checks[-1][1].append(step)
        return call

    judge = Judge(Settings(assignment.course.root, assignment.id, assignment.course.seed()))
    with patch.object(Session, "begin", on_begin), patch.object(Session, "request", on_request):
        results, _ = judge.grade(as_submission(assignment.reference()))
    judge.close()
    assert all(result.passed for result in results.values()), "the recording broke a check"
    return files | {"checks.pickle": pickle.dumps(checks)}


def _recorded(value: Any, session: Session) -> Any:
    """A copy of a value, with a `slice` that holds a number in place of each proxy."""

    numbers = session.link.borrowed_numbers if session.link else {}

    class Recorder(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            return (slice, (numbers[id(part)],)) if is_proxy(part) else NotImplemented

    Recorder(stream := io.BytesIO()).dump(value)
    return pickle.loads(stream.getvalue())


def gradescope_utils(
    bin: Path,
    assignment: Assignment,
    students: dict[str, Sources],
    files: dict[str, bytes],
    top: Path,
) -> tuple[Cost, set[str]]:
    """The cost per submission, one process each, and who got full marks."""
    for student, sources in students.items():
        _write(top / student, files | as_submission(sources) | {"run.py": GRADESCOPE.encode()})
    (top / "students").write_text("\n".join(students))
    each = f"cd {{}} && {bin / 'python'} run.py"
    parallel = ["xargs", "-a", "students", "-P", os.cpu_count(), "-I{}", "sh", "-c", each]
    cost = measure(*parallel, cwd=top, env=assignment.environment())
    tests = {s: json.loads((top / s / "results.json").read_text())["tests"] for s in students}
    return cost.per(len(students)), {s for s in students if all(t["score"] for t in tests[s])}


def nbgrader(
    bin: Path,
    assignment: Assignment,
    students: dict[str, Sources],
    files: dict[str, bytes],
    top: Path,
    size: int,
) -> tuple[Cost, set[str]]:
    """Its start-up is measured apart, and spread over a class of `size`."""
    id = assignment.id
    env = assignment.environment() | {"PATH": f"{bin}{os.pathsep}{os.defpath}"}
    del env["MPLBACKEND"]  # a kernel draws inline, as nbgrader's users have it
    _write(top / "source" / id, files | _as_notebook(assignment, assignment.reference()))
    measure(bin / "nbgrader", "generate_assignment", id, cwd=top, env=env)
    costs = []
    for names in (list(students)[:1], list(students)):
        shutil.rmtree(top / "autograded", ignore_errors=True)
        for student in names:
            _write(top / "submitted" / student / id, _as_notebook(assignment, students[student]))
        costs.append(measure(bin / "nbgrader", "autograde", id, cwd=top, env=env))
    measure(bin / "nbgrader", "export", cwd=top, env=env)
    with (top / "grades.csv").open() as file:
        full = {r["student_id"] for r in csv.DictReader(file) if r["score"] == r["max_score"]}
    one, many = costs
    cpu, wall = (
        a + (b - a) / (len(students) - 1) * (size - 1)
        for a, b in zip(one[:2], many[:2], strict=True)
    )
    return Cost(cpu, wall, many.megabytes).per(size), full


def _as_notebook(assignment: Assignment, sources: Sources) -> dict[str, bytes]:
    spec = assignment.spec
    source = sources[spec.files[0]]
    if spec.files[0].endswith(".py"):
        source = "# %%\n__file__ = 'work.py'\n" + source
        source += "".join(f'\n# %%\ncheck("{item.id}")\n' for item in spec.automatic)
    cells = notebook(source, spec)
    for cell in cells["cells"]:
        cell["source"] = re.sub(r"from autograder.* import check", "", cell["source"])
        if (role := cell["metadata"].get("nbgrader", {})).get("grade"):
            cell["source"] = f"import replay\nreplay.run_item(replay.load(), {role['grade_id']!r})"
            role["points"] = role["points"] or 1
    return {"work.ipynb": json.dumps(cells).encode()}


def _write(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
