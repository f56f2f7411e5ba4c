"""Gradescope's autograder zip, and the results file that it expects."""

import io
import json
import sys
import zipfile
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

import msgspec

from autograder.course import BUNDLED, KIT, Assignment, files_in
from autograder.course.rules import Rules
from autograder.files import write_atomically
from autograder.harness.checking.results import ItemResult
from autograder.harness.frontends.terminal import describe_item
from autograder.harness.spec import Item, Spec
from autograder.policy.grades import Grade
from autograder.reports.privacy import without_secrets
from autograder.store.records import Result

SETUP = """#!/usr/bin/env bash
# The system's own python3 belongs to Gradescope's harness, so the kit gets another.
set -euo pipefail
apt-get update && apt-get install -y libseccomp2 python3-pip
python3 -m pip install --target /opt/uv uv
export UV_PYTHON_INSTALL_DIR=/opt/python
/opt/uv/bin/uv venv --python {python} /opt/autograder
/opt/uv/bin/uv pip install --python /opt/autograder --compile-bytecode \\
    --requirement /autograder/source/requirements.txt
"""
RUN = """#!/usr/bin/env bash
cd "$(dirname "$0")/source"
exec "${{AUTOGRADER_PYTHON:-/opt/autograder/bin/python}}" -m autograder.workflows.gradescope {id}
"""
EXECUTABLE_FILE = 0o100755 << 16  # a zip keeps the Unix mode in the upper 16 bits


def write_zip(assignment: Assignment, rules: Rules, folder: Path) -> Path:
    """Write the zip that Gradescope builds its container from."""
    course = assignment.course
    own = (assignment.folder / "requirements.txt").read_text("utf-8")
    texts = {
        "setup.sh": SETUP.format(python=f"{sys.version_info.major}.{sys.version_info.minor}"),
        "run_autograder": RUN.format(id=assignment.id),
        "requirements.txt": _kit_requirements() + own,
        "policy.toml": f"[{assignment.id}]\nwaived = {json.dumps(rules.waived)}\n",
    }
    files = assignment.files_for_grading()
    if assignment.seed():
        files["course.seed"] = course.root / "course.seed"
    own_files = (path for path in files_in(KIT) if BUNDLED not in path.parents)
    files |= {path.relative_to(KIT.parent).as_posix(): path for path in own_files}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, text in texts.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = EXECUTABLE_FILE
            zipped.writestr(entry, text)
        for inner, path in files.items():
            zipped.write(path, inner)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / "gradescope.zip", archive.getvalue())
    return folder / "gradescope.zip"


def _kit_requirements() -> str:
    """Return the libraries that the kit needs on Linux, pinned to the installed versions."""
    lines = []
    for requirement in requires("nlp-homework-kit") or []:
        is_conditional = ";" in requirement
        if not is_conditional or "'linux'" in requirement:
            name = requirement.partition(">")[0]
            lines.append(f"{name}=={version(name)}\n")
    return "".join(lines)


def failure_report(cause: str = "") -> dict[str, Any]:
    """Return a `results.json` with no score, which Gradescope shows as a failure and not a 0."""
    output = f"Grading did not finish. This is not a score: tell the course staff.\n{cause}"
    return {"output": output.strip(), "output_format": "text", "tests": []}


def report(spec: Spec, grade: Grade, result: Result) -> dict[str, Any]:
    """Return the contents of `results.json`."""
    if result.error:
        return failure_report(result.error)
    result = without_secrets(result)
    notes = list(result.assumed)
    tests = []
    if not result.items:
        notes = [
            result.review or "There are no files.",
            f"Nothing could be graded, so the score is 0 for now. Hand in {', '.join(spec.files)} "
            "under these names, or tell the course staff.",
        ]
    graded_items = spec.automatic if result.items else []
    for item in graded_items:
        tests.append(_test(item, grade.points[item.id], result.items[item.id], result.sources))
        if item.id in grade.doubts:
            doubt = result.items[item.id].review or grade.doubts[item.id]
            notes.append(f"{item.id} has no score yet, and a person must look at it: {doubt}")
    if result.unused:
        notes.append(f"Handed in, but not used: {', '.join(result.unused)}")
    output = "\n".join(notes)
    return {"score": grade.auto or 0, "output": output, "output_format": "text", "tests": tests}


def _test(
    item: Item, points: float | None, graded: ItemResult, sources: dict[str, str]
) -> dict[str, Any]:
    """Return Gradescope's record of one item."""
    test: dict[str, Any] = {
        "name": item.title,
        "max_score": 0 if item.bonus else item.points,
        "status": "passed" if graded.passed else "failed",
    }
    if points is None:
        test["name"] += " (needs review)"
    else:
        test["score"] = points
    # Students can resubmit here, so the inputs of hidden checks would soon be known.
    hidden_failures = len([each for each in graded.outcomes if each.hidden and each.problem])
    public = msgspec.structs.replace(graded, outcomes=[o for o in graded.outcomes if not o.hidden])
    test["output"] = ""
    if public.problems or not hidden_failures:
        files = {name: text.encode() for name, text in sources.items()}
        test["output"] = describe_item(item.id, public, files)
    if hidden_failures == 1:
        test["output"] += "1 hidden check fails."
    elif hidden_failures:
        test["output"] += f"{hidden_failures} hidden checks fail."
    return test
