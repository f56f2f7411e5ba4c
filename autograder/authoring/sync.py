"""Writes the files of a handout that are generated from other files."""

from typing import NamedTuple

import msgspec

from autograder.authoring.assigned import assigned_reference
from autograder.authoring.cases import as_submission, patched, read_cases
from autograder.authoring.dropped import read_dropped
from autograder.authoring.handout import readme
from autograder.authoring.jobs import ROUNDING_ERROR, run_jobs
from autograder.authoring.notebooks import student_notebook
from autograder.authoring.pairs import ResultsAlone, grade_pairs, pairs_of, with_pairs
from autograder.authoring.stubs import stub, with_todos
from autograder.course import Assignment
from autograder.files import decode_text
from autograder.harness.checking.hints import Hint, read_hints
from autograder.harness.notebook import is_notebook
from autograder.harness.spec import Spec, UsageError
from autograder.judge.judge import Judge, Settings
from autograder.judge.pool import Job, Pool

HINTS = "checks/hints.json"
TEST = '''"""Check your work: `python test.py`, or `python test.py --test NAME` for one item."""

import sys
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    if not (here / "autograder").is_dir():  # inside a course, rather than an unzipped handout
        sys.path.append(str(here.parents[1]))
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("This assignment needs Python 3.11 or later.")
    try:
        from autograder.harness.student import main

        sys.exit(main(here))
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. Run: {sys.executable} -m pip install -r {here / 'requirements.txt'}")
'''
CONFTEST = '''"""Lets plain `pytest` run the public checks."""

from pathlib import Path

from autograder.harness.plugin import Plugin


def pytest_configure(config):
    config.pluginmanager.register(Plugin(Path(__file__).parent))
'''


class Synced(NamedTuple):
    changed: list[str]  # the names of files
    notes: list[str]


def stubs(assignment: Assignment) -> dict[str, str]:
    """Return the text of each file that students complete, by its name."""
    reference = assigned_reference(assignment)
    try:
        return {name: stub(source, name, assignment.spec) for name, source in reference.items()}
    except UsageError as error:
        raise UsageError(f"In {assignment.solution}: {error}") from None


def generated(assignment: Assignment) -> dict[str, str]:
    """Return the text of each generated file, except the hints, for which checks must be run."""
    links = "".join(f"/{name}\n" for name in assignment.spec.data)
    files = stubs(assignment)
    for name, source in assigned_reference(assignment).items():
        if is_notebook(name):
            files[name] = student_notebook(
                with_todos(source, name, assignment.spec), assignment.spec
            )
    return files | {
        "README.md": readme(assignment),
        "test.py": TEST,
        "conftest.py": CONFTEST,
        "checks/__init__.py": "",
        ".gitignore": f"# Links to the course's data\n{links}",
    }


def hints_of(assignment: Assignment, results: ResultsAlone) -> list[Hint]:
    """Return a hint for each mistake that public checks catch. Its stored pairs are kept."""
    pairs = {hint.id: hint.pairs for hint in read_hints(assignment.folder)}
    hints = []
    for mistake in read_cases(assignment).mistakes:
        if answers := results[mistake.id].public_answers:
            stored_pairs = pairs.get(mistake.id, [])
            hints.append(Hint(mistake.id, mistake.item, mistake.hint, answers, stored_pairs))
    return hints


def hints_file(hints: list[Hint]) -> str:
    return msgspec.json.format(msgspec.json.encode(hints), indent=1).decode() + "\n"


def sync(assignment: Assignment, settings: Settings, pool: Pool) -> Synced:
    """Generate all files, including the hints, and write those that have changed."""
    files, cases = generated(assignment), read_cases(assignment)
    jobs = []
    for mistake in cases.mistakes:
        work = as_submission(patched(assignment, mistake))
        jobs.append(Job(mistake.id, settings, Judge.grade, (work, (mistake.item,))))
    answers = run_jobs(pool, jobs)
    results = {mistake.id: answers[mistake.id][0][mistake.item] for mistake in cases.mistakes}
    pairs = grade_pairs(pairs_of(assignment, results), settings, pool)
    files[HINTS] = hints_file(with_pairs(hints_of(assignment, results), pairs))
    notes = [*read_dropped(assignment).notes(), *cases.broken, wrong_total(assignment.spec)]
    return Synced(write(assignment, files), [note for note in notes if note])


def write(assignment: Assignment, files: dict[str, str]) -> list[str]:
    """Write generated files, and return the names of those that have changed."""
    changed = outdated(assignment, files)
    for name in changed:
        (assignment.folder / name).write_text(files[name], "utf-8", newline="\n")
    for item in assignment.spec.dropped:
        if item.file not in assignment.spec.files:
            (assignment.folder / item.file).unlink(missing_ok=True)
    (assignment.solution / ".gitignore").write_text(files[".gitignore"], newline="\n")
    assignment.link_data_everywhere()
    return changed


def wrong_total(spec: Spec) -> str:
    """Return a message if the total in assignment.toml is not the sum of the items, or else ""."""
    if abs(spec.sum_of_items - spec.points) <= ROUNDING_ERROR:
        return ""
    return (
        f"The items add up to {spec.sum_of_items:g} points, not {spec.points:g}. Delete the first "
        "`points` line of assignment.toml, and the total will follow the items."
    )


def outdated(assignment: Assignment, files: dict[str, str]) -> list[str]:
    """Return the names of the generated files that are missing or different in the course."""
    names = []
    for name, text in files.items():
        path = assignment.folder / name
        if not path.exists() or decode_text(path.read_bytes()) != text:
            names.append(name)
    return names
