"""Joins a student's notebook with the one that nbgrader released.

Cells are known by nbgrader's ids. Editors copy and lose those, so a cell's text and its place
count too. Every cell that has an id in the release comes out exactly once.
"""

import ast
import re
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache, lru_cache
from typing import Any, NamedTuple

import msgspec

from autograder.course.notebook_marks import ANSWER, TEST, without_marks
from autograder.harness.magics import plain_cell
from autograder.harness.notebook import CELL
from autograder.harness.outline import DEFINITIONS, IMPORTS, Outline, parse

Cell = dict[str, Any]
ROLES = ("grade", "solution", "locked", "task")
ALIKE = 0.5  # the share of a released cell's lines that an edited copy of it still has
STUB_RAISES = re.compile(r"(?ms)^(raise NotImplementedError[^\n]*).*")


class Placed(NamedTuple):
    """One cell of the joined notebook."""

    own: Cell | None  # None if the student has deleted it
    released: Cell | None  # None if the student has added it
    number: int  # in the student's notebook

    @property
    def id(self) -> str:
        return id_of(self.released) if self.released else ""

    @property
    def kind(self) -> str:
        """The cell's type. As in nbgrader, a cell with an id keeps its released type."""
        cell = self.released if self.id else self.own
        assert cell is not None
        return str(cell.get("cell_type", "code"))

    @property
    def text(self) -> str:
        return text_of(self.own or {})


def role(cell: Cell) -> dict[str, Any]:
    """A cell's nbgrader metadata, which is empty if it has none."""
    metadata = cell.get("metadata")
    found = metadata.get("nbgrader") if isinstance(metadata, dict) else None
    return found if isinstance(found, dict) else {}


def id_of(cell: Cell) -> str:
    """A cell's `grade_id`, or "" if nbgrader does not track the cell."""
    noted = role(cell)
    has_role = any(map(noted.get, ROLES))
    return str(noted.get("grade_id", "")) if has_role else ""


def is_answer(cell: Cell) -> bool:
    return bool(role(cell).get("solution"))


def is_test(cell: Cell) -> bool:
    return bool(role(cell).get("grade")) and not is_answer(cell) and cell["cell_type"] == "code"


def text_of(cell: Cell) -> str:
    return joined_text(cell.get("source"))


def joined_text(value: object) -> str:
    """The text of a notebook's field: a string or a list of lines. Other values are ignored."""
    if isinstance(value, list):
        return "".join([part for part in value if isinstance(part, str)])
    return value if isinstance(value, str) else ""


def dicts_in(value: object) -> list[Cell]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def cells_of(json: str) -> list[Cell]:
    """The cells in a notebook's JSON, or none if it is damaged."""
    with suppress(msgspec.DecodeError, RecursionError, KeyError):
        return dicts_in(msgspec.json.decode(json, type=dict[str, Any])["cells"])
    return []


def code_cells(source: str) -> list[Cell]:
    """The cells of a notebook of which only the code is known, such as one saved as a script."""
    parts = re.split(rf"(?m)^(?:{CELL} .*|# In\[.*\]:)\n", source)
    return [{"cell_type": "code", "source": part.strip("\n")} for part in parts if part.strip()]


def joined(released: list[Cell], own: list[Cell]) -> list[Placed]:
    """The student's cells in their order, with those put back that nbgrader needs."""
    places = matches(released, own)
    _match_by_place(released, own, places)
    by_position = {position: released[index] for index, position in places.items()}
    originals = {id_of(cell): _lines(cell) for cell in released if id_of(cell)}
    cells: list[tuple[float, Placed]] = []
    for position, cell in enumerate(own):
        # An untouched copy of a stub would undo the answer above it.
        is_copy = position not in by_position and originals.get(id_of(cell)) == _lines(cell)
        if not is_copy:
            cells.append((position, Placed(cell, by_position.get(position), position + 1)))
    for index, cell in enumerate(released):
        if id_of(cell) and index not in places:
            above, below = _gap(index, places, len(own))
            is_set_up = not (role(cell).get("grade") or is_answer(cell))
            # Set-up goes just after the known cell above, and the rest just before the one below.
            place = above + 0.25 if is_set_up else below - 0.25
            cells.append((place, Placed(None, cell, round(place) + 1)))
    return [placed for _, placed in sorted(cells, key=lambda pair: pair[0])]


def matches(released: list[Cell], own: list[Cell]) -> dict[int, int]:
    """For each released cell that is known by its id or its whole text, its place in `own`."""
    by_id: dict[str, list[int]] = {}
    for position, cell in enumerate(own):
        by_id.setdefault(str(role(cell).get("grade_id", "")), []).append(position)
    places = {}
    for index, cell in enumerate(released):
        if id_of(cell) and (positions := by_id.get(id_of(cell))):
            places[index] = max(positions, key=lambda p: _fit(cell, own[p], p))
    # The cells that are left on both sides are compared by their text.
    free = [i for i in range(len(released)) if i not in places and _lines(released[i])]
    ids = {id_of(cell) for cell in released} - {""}
    own_free = [p for p, cell in enumerate(own) if id_of(cell) not in ids and _lines(cell)]
    texts = [_lines(released[index]) for index in free]
    own_texts = [_lines(own[position]) for position in own_free]
    for start, own_start, size in SequenceMatcher(None, texts, own_texts).get_matching_blocks():
        for step in range(size):
            # Many stubs read the same, so their text does not tell which one this is.
            if not is_answer(released[free[start + step]]):
                places[free[start + step]] = own_free[own_start + step]
    return places


def as_text(cells: list[Placed]) -> str:
    """The code that runs in the student's process. Of a test cell there is only a mark."""
    parts = []
    for cell in cells:
        if cell.kind != "code":
            continue
        parts.append(f"{CELL} {cell.number}\n{without_marks(_code_of(cell))}\n")
        if cell.released and is_test(cell.released):
            parts.append(f"{TEST}{cell.id}\n")
        elif cell.released and is_answer(cell.released):
            parts.append(f"{ANSWER}{cell.id}\n")
    return "".join(parts)


def written_answers(cells: list[Placed]) -> dict[str, str]:
    """What the student wrote for each cell with an id: in it, and in the new cells below it."""
    texts: dict[str, list[str]] = {}
    id = ""
    for cell in cells:
        if cell.id or (cell.released and cell.kind != "code"):
            id = cell.id
        is_new = cell.released is None or (
            is_answer(cell.released) and _lines(cell.own or {}) != _lines(cell.released)
        )
        if not id:
            continue
        texts.setdefault(id, [])
        if is_new and cell.text.strip():
            texts[id].append(cell.text.strip())
    return {id: "\n\n".join(parts) for id, parts in texts.items()}


def _code_of(cell: Placed) -> str:
    """The code to run for a cell. A locked cell is restored, but keeps what the student added."""
    own = plain_cell(cell.text)
    if not cell.released or not cell.id:
        return own
    released = plain_cell(text_of(cell.released))
    is_unchanged = cell.own is None or _lines(cell.own) == _lines(cell.released)
    if is_answer(cell.released):
        # In Jupyter, nothing below the stub's `raise` would run.
        return STUB_RAISES.sub(r"\1", own) if is_unchanged else own
    kept = released
    if is_test(cell.released):
        kept = _imports_in(released)
    if cell.own is None or is_unchanged:
        return kept
    if _likeness(cell.released, cell.own) < ALIKE:
        return f"{kept}\n{own}"  # the student has used the cell for work of their own
    return f"{kept}\n{_added_definitions(own, released)}"


@cache
def _imports_in(released: str) -> str:
    """The import statements of a released cell."""
    return "\n".join(ast.unparse(node) for node in parse(released) if isinstance(node, IMPORTS))


def _added_definitions(own: str, released: str) -> str:
    """The imports and functions that a student has added to a cell that is put back."""
    with suppress(RecursionError):
        known = Outline(parse(released)).about.keys()
        nodes = (node for node in parse(own) if isinstance(node, (*DEFINITIONS, *IMPORTS)))
        return "\n".join(
            ast.unparse(node) for node in nodes if Outline([node]).about.keys() - known
        )
    return ""


def _match_by_place(released: list[Cell], own: list[Cell], places: dict[int, int]) -> None:
    """Find the cells that have lost their ids, among those between their known neighbours."""
    taken = set(places.values())
    for wants_answers in (False, True):
        for index, cell in enumerate(released):
            if index in places or not id_of(cell) or is_answer(cell) != wants_answers:
                continue
            above, below = _gap(index, places, len(own))
            free = [p for p in range(above + 1, below) if p not in taken]
            free = [p for p in free if own[p].get("cell_type", "code") == cell["cell_type"]]
            best = max(free, key=lambda p: _likeness(cell, own[p]), default=None)
            if best is not None and (wants_answers or _likeness(cell, own[best]) > ALIKE):
                places[index] = best
                taken.add(best)


def _gap(index: int, places: dict[int, int], end: int) -> tuple[int, int]:
    """The places of the nearest known cells above and below a released one."""
    above = next((places[i] for i in reversed(range(index)) if i in places), -1)
    later = (place for i, place in places.items() if i > index and place > above)
    return above, min(later, default=end)


def _fit(released: Cell, own: Cell, position: int) -> tuple[float, ...]:
    """A sort key for cells with one id: the last written answer wins, or the least changed test."""
    is_same_kind = own.get("cell_type") == released["cell_type"]
    if is_answer(released):
        return bool(_lines(own)) and _lines(own) != _lines(released), is_same_kind, position
    return _likeness(released, own), is_same_kind, position


def _likeness(released: Cell, own: Cell) -> float:
    """The share of a released cell's lines that the student's cell has too."""
    lines = set(_lines(released))
    return len(lines.intersection(_lines(own))) / len(lines) if lines else 0


def _lines(cell: Cell) -> tuple[str, ...]:
    return _filled_lines(text_of(cell))


@lru_cache(maxsize=256)  # every notebook is compared with the same released cells
def _filled_lines(text: str) -> tuple[str, ...]:
    return tuple(line.rstrip() for line in text.split("\n") if line.strip())
