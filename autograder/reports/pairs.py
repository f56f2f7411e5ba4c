"""Two similar submissions side by side, with all that they have in common."""

from collections.abc import Iterator
from dataclasses import dataclass

from autograder.harness.notebook import CELL, is_notebook
from autograder.harness.spec import is_code
from autograder.policy.marks import GradeFinder
from autograder.reports import excerpts
from autograder.reports.similarity import NOISE, Pair, Similarity
from autograder.store.records import Result

MAX_LINES = 300  # of one file
MIN_LETTERS = 4  # of a comment that is worth pointing at
TEXT_CELLS = "{}, text cells"


@dataclass
class Comparison:
    first: list[excerpts.Excerpt]
    second: list[excerpts.Excerpt]
    identical: list[str]  # the files that are the same in both, and are not the stub
    same_text: list[str]  # the comments and lines of prose that both have added


def texts_of(result: Result) -> dict[str, str]:
    """All that a submission holds to compare: its files, and the text cells of its notebooks."""
    cells = {TEXT_CELLS.format(name): text for name, text in result.text_cells.items()}
    return result.sources | cells


def works_of(pair: Pair, names: GradeFinder) -> tuple[str, ...]:
    """What a verdict on a pair is about. New work makes it a new pair."""
    grades = [(name, names.find(name)) for name in (pair.first, pair.second)]
    return tuple(sorted(f"{g.work_name} {g.version('')}" if g else name for name, g in grades))


def compare(similarity: Similarity, first: dict[str, str], second: dict[str, str]) -> Comparison:
    stubs = similarity.stubs
    given = {text for name, stub in stubs.items() for _, text in _written_text(name, stub)}
    given |= {line.strip() for stub in stubs.values() for line in stub.split("\n")}
    theirs = {text for name, source in second.items() for _, text in _written_text(name, source)}
    own = (text for name, source in first.items() for _, text in _written_text(name, source))
    same_text = [text for text in dict.fromkeys(own) if text in theirs and text not in given]
    identical = [
        f"the code of {name}" if is_notebook(name) else name
        for name, source in first.items()
        if source.strip() and source == second.get(name) and source != stubs.get(name)
    ]
    return Comparison(
        _side(similarity, first, second, given, set(same_text)),
        _side(similarity, second, first, given, set(same_text)),
        identical,
        same_text,
    )


def _side(
    similarity: Similarity,
    sources: dict[str, str],
    other: dict[str, str],
    given: set[str],
    same_text: set[str],
) -> list[excerpts.Excerpt]:
    """Every line that the student has added, comments too, with the shared ones marked."""
    shown, shared = [], similarity.shared_lines(sources, other)
    for name, source in sources.items():
        lines = source.split("\n")
        marked = shared[name] | {n for n, text in _written_text(name, source) if text in same_text}
        added = {n for n, line in enumerate(lines, 1) if line.strip() and line.strip() not in given}
        if not added:
            continue
        headings = {n for n, line in enumerate(lines, 1) if line.lstrip().startswith("def ")}
        wanted = added | marked | headings
        # A short line such as `else:` may be in the handout too, and must not leave a hole.
        between = {n + 1 for n in wanted if n + 2 in wanted and lines[n].strip()}
        numbers = sorted(wanted | between)
        title = name
        if len(numbers) > MAX_LINES:
            title = (
                f"{name}: {MAX_LINES} of {len(numbers)} lines, chosen with the shared ones first"
            )
            numbers = sorted(sorted(numbers, key=lambda n: n not in marked)[:MAX_LINES])
        shown.append(excerpts.Excerpt(title, excerpts.listing(lines, numbers, marked)))
    return shown


def _written_text(name: str, source: str) -> Iterator[tuple[int, str]]:
    """The numbered lines of prose in a file. In code, those are comments and docstrings."""
    pieces = _comments(source) if is_code(name) else [(1, source)]
    for first, piece in pieces:
        for number, line in enumerate(piece.split("\n"), first):
            has_words = sum(map(str.isalnum, line[:200])) >= MIN_LETTERS
            if has_words and not line.startswith(CELL):
                yield number, line.strip()


def _comments(source: str) -> Iterator[tuple[int, str]]:
    number, position = 1, 0
    for found in NOISE.finditer(source):
        if found[1]:
            number += source.count("\n", position, found.start())
            position = found.start()
            yield number, found[1]
