"""Finds the places in a notebook at which an item is checked.

A student sees a check cell pass with the values as they stand there. A later cell may reuse a name,
so the notebook is stopped at that cell. The end is tried too, in case the work stands below it.
"""

import re

from autograder.harness.protocol.messages import END_OF_FILE
from autograder.harness.protocol.sources import is_notebook, source_text
from autograder.harness.spec import Item, Spec

CELL_MARKS = ("# %%", "# In[")  # the second is in scripts that Jupyter exports
MAX_CHECK_CELLS = 3  # of one item; the last ones count


def stops_of(item: Item, spec: Spec, files: dict[str, bytes]) -> list[int]:
    """The lines of its file at which an item is checked, in order. The last is the end."""
    if not is_notebook(item.file):
        return [END_OF_FILE]
    lines = source_text(files.get(item.file, b"")).split("\n")
    names = "|".join(re.escape(name) for name in (item.id, item.test, "all"))
    call = re.compile(rf"""(\w+\.)?check\(\s*["']({names})["']\s*\)""")
    check_cells = [number for number, line in enumerate(lines, 1) if call.match(line)]
    stops = check_cells[-MAX_CHECK_CELLS:]
    defined_at = max(_first_definitions(item, lines), default=0)
    if defined_at and not any(stop > defined_at for stop in stops):
        stops.append(_end_of_task(item, spec, lines, defined_at))
    return sorted({*stops, END_OF_FILE})


def _end_of_task(item: Item, spec: Spec, lines: list[str], defined_at: int) -> int:
    """Where a deleted check cell would stand: before the cell that begins the next task."""
    others = (other for other in spec.automatic if other is not item and other.file == item.file)
    later = [n for other in others for n in _first_definitions(other, lines) if n > defined_at]
    # With no later task, the item's own last cell ends it, and experiments may follow.
    starts = (n for n, line in enumerate(lines, 1) if line.startswith(CELL_MARKS))
    cells = [n for n in starts if n > defined_at]
    if not later:
        return cells[0] if cells else END_OF_FILE
    return max((cell for cell in cells if cell < min(later)), default=min(later))


def _first_definitions(item: Item, lines: list[str]) -> list[int]:
    """The line on which each of the item's names is first bound."""
    found = []
    for dotted_name in item.defines:
        name = re.escape(dotted_name.rpartition(".")[2])
        binding = re.compile(
            rf"\s*(def|class)\s+{name}\b|([\w, ]*,\s*)?{name}\s*([,:][^=]*)?=(?!=)"
        )
        for number, line in enumerate(lines, 1):
            if binding.match(line[:300]):
                found.append(number)
                break
    return found
