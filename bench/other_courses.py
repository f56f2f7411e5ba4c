"""The workloads that were written for other tools. Their files are in `material/`."""

import csv
import io
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tomllib
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from autograder.authoring.notebooks import KERNEL
from bench.students import Solution, Workload, make_students, write_files

MATERIAL = Path(__file__).with_name("material")
CELL_HEADER = re.compile(r"(?m)^# %%(.*)\n")
MARKER = re.compile(r"(?m)^ *### (BEGIN|END) SOLUTION\n")


def numpy_suite(root: Path, size: int) -> Workload:
    """A folder of unittest tests for Gradescope, with a solution and submissions beside it."""
    folder = MATERIAL / "vectors"
    shutil.copytree(folder / "tests", root / "tests")
    source = (folder / "vectors.py").read_text("utf-8")
    write_files(root / "solution", {"vectors.py": source.encode()})
    students = _students(source, folder, size)
    for student, work in students.items():
        write_files(root / "submissions" / student, {"vectors.py": work.encode()})
    arguments = ["tests/", "submissions/", "--solution", "solution/"]
    return Workload(root, "tests", arguments, students)


def pandas_course(root: Path, size: int) -> Workload:
    """An nbgrader course in which `ps1` has been released and collected."""
    folder = MATERIAL / "ps1"
    cells = _cells((folder / "ps1.txt").read_text("utf-8"))
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    data = {"loans.csv": _loans().encode()}
    write_files(root / "source/ps1", data | {"ps1.ipynb": json.dumps(notebook).encode()})
    (root / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "data101"\n')
    release = [sys.executable, "-m", "nbgrader", "generate_assignment", "ps1", "--log-level=40"]
    path = str(Path(sys.executable).parent)  # nbgrader runs `alembic`, which lies there
    subprocess.run(release, cwd=root, env=os.environ | {"PATH": path}, check=True)
    released = (root / "release/ps1/ps1.ipynb").read_text("utf-8")

    answers = "".join(f"# %%\n{cell['source']}\n" for cell in cells if _is_answer(cell))
    students = _students(MARKER.sub("", answers), folder, size)
    for student, work in students.items():
        files = data | {"ps1.ipynb": _filled_in(released, work).encode()}
        write_files(root / "submitted" / student / "ps1", files)
    return Workload(root, "ps1", ["ps1"], students)


def _students(source: str, folder: Path, size: int) -> dict[str, str]:
    mistakes = tomllib.loads((folder / "mistakes.toml").read_text("utf-8"))
    solution = Solution(source, [[(right, wrong)] for right, wrong in mistakes.values()])
    return make_students([solution], re.findall(r"(?m)^def (\w+)", source), size)


def _cells(text: str) -> list[dict[str, Any]]:
    """Each cell begins with `# %% markdown`, `locked ID`, `answer ID` or `test ID POINTS`."""
    parts = CELL_HEADER.split(text)[1:]
    cells: list[dict[str, Any]] = []
    for header, source in zip(parts[::2], parts[1::2], strict=True):
        kind, *details = header.split()
        cell: dict[str, Any] = {"id": f"cell-{len(cells)}", "source": source.strip()}
        if kind == "markdown":
            cells.append(cell | {"cell_type": "markdown", "metadata": {}})
            continue
        role: dict[str, Any] = {"schema_version": 3, "grade_id": details[0]}
        role |= {"solution": kind == "answer", "grade": kind == "test", "locked": kind != "answer"}
        if kind == "test":
            role["points"] = int(details[1])
        cells.append(_code_cell(cell["id"], cell["source"]) | {"metadata": {"nbgrader": role}})
    return cells


def _code_cell(id: str, source: str) -> dict[str, Any]:
    not_run: dict[str, Any] = {"outputs": [], "execution_count": None}
    return {"cell_type": "code", "id": id, "source": source, "metadata": {}} | not_run


def _is_answer(cell: dict[str, Any]) -> bool:
    return bool(cell["metadata"].get("nbgrader", {}).get("solution"))


def _filled_in(released: str, work: str) -> str:
    """The released notebook with a student's answers, and their scratch cell at the end."""
    notebook = json.loads(released)
    *answers, scratch = [source.strip() for source in work.split("# %%\n")[1:]]
    for cell, answer in zip(filter(_is_answer, notebook["cells"]), answers, strict=True):
        cell["source"] = answer
    notebook["cells"].append(_code_cell("scratch", scratch))
    return json.dumps(notebook, indent=1)


def _loans() -> str:
    """A thousand made-up rows, with gaps, untidy names and twenty rows that occur twice."""
    rng = random.Random(0)
    branches = ["Central", "central", "East", " East", "North", "NORTH ", "Harbour"]
    genres = ["crime", "history", "poetry", "science", "travel"]
    rows = []
    for number in range(980):
        borrowed = date(2024, 1, 1) + timedelta(days=rng.randrange(366))
        returned = borrowed + timedelta(days=rng.randint(1, 45))
        row = {
            "loan_id": number,
            "member": f"m{rng.randrange(120):03}",
            "branch": rng.choice(branches),
            "genre": rng.choices(genres, weights=[8, 4, 1, 3, 2])[0],
            "pages": rng.randint(60, 700) if rng.random() > 0.05 else "",
            "rating": rng.randint(1, 5),
            "borrowed": borrowed,
            "returned": returned if rng.random() > 0.08 else "",
        }
        rows.append(row)
    rows += rng.sample(rows, 20)
    rng.shuffle(rows)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
