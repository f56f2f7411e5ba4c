"""Checks a finished handout for solutions, whatever the markers in the reference say."""

from collections.abc import Iterator
from pathlib import Path

from autograder.authoring.as_set import as_set
from autograder.authoring.copies import copies
from autograder.authoring.lost_markers import UNWRITTEN, lost_markers
from autograder.authoring.removals import nothing_removed
from autograder.authoring.stubs import kept_after_end
from autograder.course import Assignment
from autograder.harness.notebook import is_notebook, notebook_text
from autograder.harness.spec import UsageError
from autograder.judge.judge import Judge, Settings
from autograder.judge.pool import Fault, Job, Pool

SEARCHED_IN_DATA = (".py", ".ipynb", ".md")  # a corpus is too large to search whole
MAX_SEARCHED_BYTES = 2**24


def leaks(
    assignment: Assignment, files: dict[str, bytes | Path], settings: Settings, pool: Pool
) -> list[str]:
    """Every reason not to hand out these files."""
    work = {name: _as_graded(name, as_bytes(files[name])) for name in assignment.spec.files}
    found: list[str] = []
    for name, reference in as_set(assignment).items():
        found += nothing_removed(name, reference, work[name], assignment.spec)
    if not found:  # otherwise these would only repeat the same faults
        found += lost_markers(assignment, work)
    found += copies(assignment, _searched(assignment, files))
    return found + list(_earnings(assignment, work, settings, pool))


def _searched(assignment: Assignment, files: dict[str, bytes | Path]) -> dict[str, bytes]:
    data = tuple(f"{name}/" for name in assignment.spec.data)
    searched = {}
    for name, content in files.items():
        is_corpus = f"{name}/".startswith(data) and not name.endswith(SEARCHED_IN_DATA)
        if not is_corpus and not name.startswith("autograder/"):
            searched[name] = as_bytes(content)
    return {name: data for name, data in searched.items() if len(data) <= MAX_SEARCHED_BYTES}


def _earnings(
    assignment: Assignment, work: dict[str, str], settings: Settings, pool: Pool
) -> Iterator[str]:
    """Grade the handout as if a student had sent it straight back."""
    for id, share in _shares(assignment, work, settings, pool).items():
        if share:
            yield (
                f"The handout as it is earns {share:.0%} of {id}. "
                "Mark more of its solution, or make its checks stricter."
            )
    # A stub stops at its `raise`, which hides what the code after an early END marker can do.
    early = {
        region.item.id: f"{file.replace('.ipynb', '.py')}, line {region.end}"
        for file, source in as_set(assignment).items()
        for region, _ in kept_after_end(source, file, assignment.spec)
        if region.item
    }
    if early:
        unstopped = {name: text.replace(UNWRITTEN, "pass") for name, text in work.items()}
        for id, share in _shares(assignment, unstopped, settings, pool).items():
            if id in early and share == 1:
                yield f"{early[id]}: the code after END SOLUTION solves {id}. Move the marker."


def _shares(
    assignment: Assignment, work: dict[str, str], settings: Settings, pool: Pool
) -> dict[str, float]:
    files = {name: text.encode() for name, text in work.items()}
    ((_, answer),) = pool.run([Job(None, settings, Judge.grade, (files,))])
    if isinstance(answer, Fault):
        raise UsageError(f"The handout of {assignment.id} could not be graded: {answer.reason}")
    return {id: result.share for id, result in answer[0].items()}


def _as_graded(name: str, data: bytes) -> str:
    return notebook_text(data) if is_notebook(name) else data.decode()


def as_bytes(content: bytes | Path) -> bytes:
    return content.read_bytes() if isinstance(content, Path) else content
