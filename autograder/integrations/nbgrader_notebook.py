"""The notebook that formgrader shows: the student's own, with the kit's feedback in its tests."""

import copy
import re
from contextlib import suppress

from autograder.authoring.assigned import assigned_reference
from autograder.authoring.notebooks import CHECK_CELL, notebook
from autograder.course import Assignment
from autograder.harness.frontends.terminal import describe_item
from autograder.harness.outline import Outline, parse
from autograder.intake.nbgrader_cells import Cell, cells_of, code_cells, dicts_in, joined_text, role
from autograder.store.records import Result

IMAGES = ("image/png", "image/jpeg", "image/gif")
BASE64 = re.compile(r"[A-Za-z0-9+/=\s]*")
TAG_START = re.compile(r"<(?=[A-Za-z/!?])")


def answer_cells(assignment: Assignment, name: str) -> dict[str, set[str]]:
    """Return the graded names that each answer cell defines, to recognise students' cells by."""
    graded = {n.partition(".")[0] for item in assignment.spec.items for n in item.defines}
    return {
        role(cell)["grade_id"]: Outline(parse(cell["source"])).about.keys() & graded
        for cell in notebook(assigned_reference(assignment)[name], assignment.spec)["cells"]
        if role(cell).get("solution")
    }


def graded_cells(
    released: list[Cell], answers: dict[str, set[str]], handed_in: str, result: Result, name: str
) -> list[Cell]:
    """Return the student's cells, with each cell id that the gradebook knows exactly once.

    `handed_in` is the notebook's JSON. Without it, only the code that was graded is shown.
    """
    unused = {role(cell)["grade_id"]: cell for cell in released if role(cell)}
    cells = []
    for own in cells_of(handed_in) or code_cells(result.sources.get(name, "")):
        cell = plain_copy(own)
        if cell["cell_type"] == "code" and (id := _id_of(own, cell["source"], unused, answers)):
            cell["metadata"] = copy.deepcopy(unused.pop(id)["metadata"])
        cells.append(cell)
    for id, cell in unused.items():
        cells.append({**cell, "source": "" if id in answers else cell["source"]})
    files = {name: text.encode() for name, text in result.sources.items()}
    for number, cell in enumerate(cells):
        cell["id"] = f"cell-{number}"
        id = role(cell).get("grade_id", "")
        if graded := result.items.get(id):
            cell["outputs"] = [stream(describe_item(id, graded, files))]
    return cells


def _id_of(cell: Cell, code: str, unused: dict[str, Cell], answers: dict[str, set[str]]) -> str:
    """Return the unused id that fits a cell, or "". Code counts first: editors lose metadata."""
    if check := CHECK_CELL.fullmatch(code.strip()):
        return check[1] if check[1] in unused else ""
    names: set[str] = set()
    with suppress(RecursionError):
        names = set(Outline(parse(code)).about)
    free = [id for id in answers if id in unused]
    for id in free:
        if names & answers[id]:
            return id
    claimed = role(cell).get("grade_id", "")
    return str(claimed) if claimed in free else ""


def plain_copy(cell: Cell) -> Cell:
    """Copy only a cell's text and images, since formgrader would run a script as the teacher."""
    source = joined_text(cell.get("source"))
    if cell.get("cell_type", "code") == "code":
        copies = [_plain_output(output) for output in dicts_in(cell.get("outputs"))]
        outputs = [output for output in copies if output]
        code = {"cell_type": "code", "execution_count": None, "outputs": outputs}
        return code | {"metadata": {}, "source": source}
    text: Cell = {"cell_type": "markdown", "metadata": {}, "source": TAG_START.sub("&lt;", source)}
    if isinstance(attachments := cell.get("attachments"), dict):
        images = {name: _images(data) for name, data in attachments.items()}
        text["attachments"] = {name: data for name, data in images.items() if data}
    return text


def _plain_output(output: Cell) -> Cell | None:
    data = output.get("data")
    if images := _images(data):
        return {"output_type": "display_data", "metadata": {}, "data": images}
    if isinstance(data, dict):
        return stream(joined_text(data.get("text/plain")) + "\n")
    if output.get("output_type") == "error":
        return stream(f"{joined_text(output.get('ename'))}: {joined_text(output.get('evalue'))}\n")
    text = joined_text(output.get("text"))
    return stream(text) if text else None


def _images(data: object) -> dict[str, str]:
    """Return the images in an output's or attachment's data that are valid base64."""
    if not isinstance(data, dict):
        return {}
    found = {kind: joined_text(data.get(kind)) for kind in IMAGES}
    return {kind: text for kind, text in found.items() if text and BASE64.fullmatch(text)}


def stream(text: str) -> Cell:
    """Return a cell's output that shows this text."""
    return {"output_type": "stream", "name": "stdout", "text": text}
