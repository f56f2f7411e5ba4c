"""Makes a notebook from its source: a .py file whose cells begin with `# %%`."""

import json
import re
from typing import Any

from autograder.authoring.markers import has_marker
from autograder.authoring.stubs import BLANK_ANSWER
from autograder.harness.spec import Spec, require_library

CHECK_CELL = re.compile(r"""check\(["'](\w+)["']\)""")
WRITTEN_ANSWER = re.compile(r"(?s)# ### BEGIN SOLUTION\n.*?# ### END SOLUTION")
RELEASE_STEPS = """LockCells ClearSolutions ClearOutput CheckCellMetadata ComputeChecksums
    ClearHiddenTests ClearMarkScheme ComputeChecksums CheckCellMetadata"""
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def notebook(source: str, spec: Spec) -> dict[str, Any]:
    """Return the notebook for a source, with nbgrader's metadata."""
    parts = re.split(r"(?m)^# %%(.*)\n", source)[1:]
    headers, bodies = parts[::2], parts[1::2]
    cells = []
    for number, (header, body) in enumerate(zip(headers, bodies, strict=True), 1):
        body = body.strip("\n")
        cell: dict[str, Any] = {"cell_type": "code", "id": f"cell-{number}", "metadata": {}}
        if "[markdown]" in header:
            # nbgrader would want points on a text cell that holds an answer, so it is cleared here.
            body = WRITTEN_ANSWER.sub(f"# {BLANK_ANSWER}", body)
            cell |= {"cell_type": "markdown", "source": re.sub(r"(?m)^# ?", "", body)}
        else:
            cell |= {"execution_count": None, "outputs": [], "source": body}
            cell["metadata"] = _nbgrader_metadata(body, number, spec)
        cells.append(cell)
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def _nbgrader_metadata(code: str, number: int, spec: Spec) -> dict[str, Any]:
    """Describe a cell with solution markers as an answer, and a `check("item")` cell as a test."""
    defaults = {"grade": False, "locked": False, "schema_version": 3, "solution": False}
    if has_marker(code):
        return {"nbgrader": defaults | {"solution": True, "grade_id": f"answer-{number}"}}
    items = {name: item for item in spec.automatic for name in (item.id, item.test)}
    match = CHECK_CELL.fullmatch(code)
    if not match or match[1] not in items:
        return {}
    item = items[match[1]]
    points = 0 if item.bonus else item.points  # nbgrader's maximum is without bonus too
    test = {"grade": True, "locked": True, "grade_id": item.id, "points": points}
    return {"nbgrader": defaults | test}


def student_notebook(source: str, spec: Spec) -> str:
    """Return the students' notebook as JSON, made by nbgrader's own release steps."""
    require_library("nbgrader")  # imported late, because that takes seconds
    import nbformat
    from nbgrader import preprocessors

    node = nbformat.reads(json.dumps(notebook(source, spec)), 4)
    resources: dict[str, Any] = {}
    for step in RELEASE_STEPS.split():
        node, resources = getattr(preprocessors, step)().preprocess(node, resources)
    return str(nbformat.writes(node)) + "\n"
