"""Checks a finished handout for solutions, whatever the markers in the reference say."""

from collections.abc import Iterator
from pathlib import Path

from autograder.authoring.assigned import assigned_reference
from autograder.authoring.copies import copies
from autograder.authoring.jobs import run_job
from autograder.authoring.lost_markers import lost_markers
from autograder.authoring.markers import reference_line
from autograder.authoring.removals import nothing_removed
from autograder.authoring.stubs import UNWRITTEN, kept_after_end
from autograder.course import Assignment
from autograder.harness.notebook import is_notebook, notebook_text
from autograder.judge.judge import Judge, Settings
from autograder.judge.pool import Job, Pool

SEARCHED_IN_DATA = (".py", ".ipynb", ".md")  # a corpus is too large to search whole
MAX_SEARCHED_BYTES = 2**24


def leaks(
    assignment: Assignment, files: dict[str, bytes | Path], settings: Settings, pool: Pool
) -> list[str]:
    """Return a message for each way in which these handout files would give a solution away."""
    work = {name: _as_graded(name, as_bytes(files[name])) for name in assignment.spec.files}
    found: list[str] = []
    for name, reference in assigned_reference(assignment).items():
        found += nothing_removed(name, reference, work[name], assignment.spec)
    if not found:  # otherwise these would only repeat the same faults
        found += lost_markers(assignment, work)
    found += copies(assignment, _files_to_search(assignment, files))
    return found + list(_points_for_handout(assignment, work, settings, pool))


def _files_to_search(assignment: Assignment, files: dict[str, bytes | Path]) -> dict[str, bytes]:
    data = tuple(f"{name}/" for name in assignment.spec.data)
    searched = {}
    for name, content in files.items():
        is_corpus = f"{name}/".startswith(data) and not name.endswith(SEARCHED_IN_DATA)
        if not is_corpus and not name.startswith("autograder/"):
            searched[name] = as_bytes(content)
    return {name: data for name, data in searched.items() if len(data) <= MAX_SEARCHED_BYTES}


def _points_for_handout(
    assignment: Assignment, work: dict[str, str], settings: Settings, pool: Pool
) -> Iterator[str]:
    """Grade the handout as if a student had sent it back unchanged. Report any points it earns."""
    for id, share in _shares(assignment, work, settings, pool).items():
        if share:
            yield (
                f"The handout as it is earns {share:.0%} of {id}. "
                "Mark more of its solution, or make its checks stricter."
            )
    # A stub stops at its `raise`, which hides what the code after its END marker can do.
    early_ends = {}
    for file, source in assigned_reference(assignment).items():
        for region, _ in kept_after_end(source, file, assignment.spec):
            if region.item:
                early_ends[region.item.id] = reference_line(file, region.end)
    if early_ends:
        without_raises = {name: text.replace(UNWRITTEN, "pass") for name, text in work.items()}
        for id, share in _shares(assignment, without_raises, settings, pool).items():
            if id in early_ends and share == 1:
                place = early_ends[id]
                yield f"{place}: the code after END SOLUTION solves {id}. Move the marker down."


def _shares(
    assignment: Assignment, work: dict[str, str], settings: Settings, pool: Pool
) -> dict[str, float]:
    files = {name: text.encode() for name, text in work.items()}
    job = Job(f"the handout of {assignment.id}", settings, Judge.grade, (files,))
    results = run_job(pool, job)[0]
    return {id: result.share for id, result in results.items()}


def _as_graded(name: str, data: bytes) -> str:
    return notebook_text(data) if is_notebook(name) else data.decode()


def as_bytes(content: bytes | Path) -> bytes:
    return content.read_bytes() if isinstance(content, Path) else content
