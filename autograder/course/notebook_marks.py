"""The comments that say where nbgrader's cells stand in the text of a student's notebook."""

import re

from autograder.harness.notebook import CELL

TEST = "# %% test "  # in place of a test cell
ANSWER = "# %% end of answer "
ANY_MARK = re.compile(r"(?m)^# %%")


def without_marks(code: str) -> str:
    """Change any of a student's own comments that look like these marks."""
    return ANY_MARK.sub("#  %%", code)


def lines_of_tests(text: str) -> dict[str, int]:
    """Return the line number of each test cell, by its id."""
    lines = enumerate(text.split("\n"), 1)
    return {line.removeprefix(TEST): number for number, line in lines if line.startswith(TEST)}


def lines_of_answers(text: str) -> dict[str, tuple[int, int]]:
    """Return the numbers of the first and the last line of each answer cell, by its id."""
    found = {}
    first = 1
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(CELL):
            first = number + 1
        elif line.startswith(ANSWER):
            found[line.removeprefix(ANSWER)] = first, number
    return found


def answers_in(text: str) -> dict[str, str]:
    """Return the code of each answer cell, by its id."""
    lines = text.split("\n")
    places = lines_of_answers(text).items()
    return {id: "\n".join(lines[first - 1 : last - 1]) for id, (first, last) in places}
