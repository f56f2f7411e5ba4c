"""Finds the top-level statements that no check needs, such as an experiment left in a file.

They are left out, which can save minutes. Reading code cannot show every effect of a statement,
so the judge runs them after all if an item fails and they may have had to do with it.
"""

import re
from dataclasses import dataclass, field

from autograder.harness.checking.results import ItemResult
from autograder.harness.protocol.sources import is_code, is_notebook, source_text
from autograder.judge.top_level import top_level_of

SIGNS_OF_ABSENCE = {"NameError", "AttributeError", "ImportError", "FileNotFoundError", "KeyError"}
# Most files have no line at the margin that calls or repeats something, and need not be parsed.
MAY_RUN = re.compile(
    r"(?m)^(?!def |class |async |from |import |if __name__)(\w.*\(|for |while |with |try|if )"
)


@dataclass
class Leftovers:
    lines: dict[str, list[tuple[int, int]]] = field(default_factory=dict)  # first and last, by file
    may_matter: bool = False  # to a check, in a way that the code does not show


def may_lack_something(result: ItemResult, leftovers: Leftovers) -> bool:
    """Whether a failure may come from the statements that were left out."""
    errors = [problem.error.type if problem.error else "" for problem in result.problems]
    if all(error == "NotImplementedError" for error in errors):
        return False
    return leftovers.may_matter or not SIGNS_OF_ABSENCE.isdisjoint(errors)


def is_better(result: ItemResult, other: ItemResult) -> bool:
    """Whether the run with every statement gave more than the run without some."""
    if result.review:
        return False
    is_found = other.is_unwritten and not result.is_unwritten
    return bool(other.review) or result.share > other.share or is_found


def find_leftovers(files: dict[str, bytes], wanted: dict[str, set[str]]) -> Leftovers:
    """Find what to leave out. `wanted` has the names that checks may ask for, by file."""
    found = Leftovers()
    sources = {name: source_text(data) for name, data in files.items() if is_code(name)}
    for name in wanted.keys() & sources.keys():
        source = sources[name]
        if not MAY_RUN.search(source) and not (is_notebook(name) and "__name__" in source):
            continue
        others = (text for other, text in sources.items() if other != name)
        stem = name.rpartition("/")[2].rpartition(".")[0]
        imported = {word for text in others if stem in text for word in re.findall(r"\w+", text)}
        try:
            file = top_level_of(source, is_main=is_notebook(name))
            left_out, may_matter = file.leftovers(wanted[name] | imported)
        except RecursionError:
            continue
        if left_out:
            found.lines[name] = [(node.lineno, node.end_lineno or 0) for node in left_out]
            found.may_matter |= may_matter
    return found
