"""Shows two similar submissions side by side, with all that they have in common."""

from dataclasses import dataclass
from functools import lru_cache

from autograder.harness.notebook import CELL, is_notebook
from autograder.harness.spec import is_code
from autograder.policy.marks import GradeFinder
from autograder.reports import excerpts
from autograder.reports.similarity import Pair, Similarity, comments
from autograder.store.records import Result

MAX_LINES = 300  # of one file
MIN_LETTERS = 4  # a shorter comment is the same in many submissions by chance
TEXT_CELLS = "{}, text cells"


@dataclass
class Comparison:
    """What two submissions have added to the handout, and what they share."""

    first: list[excerpts.Excerpt]
    second: list[excerpts.Excerpt]
    identical: list[str]  # the files that are the same in both, and are not the stub
    same_text: list[str]  # the comments and lines of prose that both have added


def texts_of(result: Result) -> dict[str, str]:
    """Return all that can be compared: a submission's files, and its notebooks' text cells."""
    cells = {TEXT_CELLS.format(name): text for name, text in result.text_cells.items()}
    return result.sources | cells


def works_of(pair: Pair, names: GradeFinder) -> tuple[str, ...]:
    """Return the key under which a verdict on a pair is stored. New work makes it a new pair."""
    works = []
    for name in (pair.first, pair.second):
        grade = names.find(name)
        works.append(f"{grade.work_name} {grade.version('')}" if grade else name)
    return tuple(sorted(works))


def compare(similarity: Similarity, first: dict[str, str], second: dict[str, str]) -> Comparison:
    """Compare the files of two submissions."""
    stubs = similarity.stubs
    given = set(_all_prose(stubs))
    given |= {line.strip() for stub in stubs.values() for line in stub.split("\n")}
    added_by_second = set(_all_prose(second)) - given
    same_text = [text for text in _all_prose(first) if text in added_by_second]
    identical = [
        f"the code of {name}" if is_notebook(name) else name
        for name, source in first.items()
        if source.strip() and source == second.get(name) and source != stubs.get(name)
    ]
    return Comparison(
        _added_lines(first, similarity.shared_lines(first, second), given, set(same_text)),
        _added_lines(second, similarity.shared_lines(second, first), given, set(same_text)),
        identical,
        same_text,
    )


def _added_lines(
    sources: dict[str, str], shared_code: dict[str, set[int]], given: set[str], same_text: set[str]
) -> list[excerpts.Excerpt]:
    """Return the lines that a student has added to each file, with the shared ones marked."""
    shown = []
    for name, source in sources.items():
        lines = source.split("\n")
        added = {n for n, line in enumerate(lines, 1) if line.strip() and line.strip() not in given}
        if not added:
            continue
        shared_prose = {n for n, text in _prose_lines(name, source) if text in same_text}
        marked = shared_code[name] | shared_prose
        numbers = _with_context(lines, added | marked)
        title = name
        if len(numbers) > MAX_LINES:
            title += f": {MAX_LINES} of {len(numbers)} lines, chosen with the shared ones first"
            shared_first = sorted(numbers, key=lambda number: number not in marked)
            numbers = sorted(shared_first[:MAX_LINES])
        shown.append(excerpts.Excerpt(title, excerpts.listing(lines, numbers, marked)))
    return shown


def _with_context(lines: list[str], numbers: set[int]) -> list[int]:
    """Add the `def` lines to some line numbers, and any single line of code between two of them."""
    headings = {n for n, line in enumerate(lines, 1) if line.lstrip().startswith("def ")}
    wanted = numbers | headings
    # A short line such as `else:` may be in the handout too, and must not leave a hole.
    between = {n + 1 for n in wanted if n + 2 in wanted and lines[n].strip()}
    return sorted(wanted | between)


def _all_prose(sources: dict[str, str]) -> list[str]:
    """Return each different line of prose in some files."""
    texts = [text for name, source in sources.items() for _, text in _prose_lines(name, source)]
    return list(dict.fromkeys(texts))


@lru_cache(maxsize=32)  # each comparison reads the stubs again, and the other files twice
def _prose_lines(name: str, source: str) -> list[tuple[int, str]]:
    """Return the numbered lines of prose in a file. In code, those are comments and docstrings."""
    pieces = comments(source) if is_code(name) else [(1, source)]
    found = []
    for first, piece in pieces:
        for number, line in enumerate(piece.split("\n"), first):
            letter_count = sum(map(str.isalnum, line[:200]))
            if letter_count >= MIN_LETTERS and not line.startswith(CELL):
                found.append((number, line.strip()))
    return found
