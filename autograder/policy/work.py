"""Reduces a stored result to what is needed to compute a grade."""

import re
import shlex
from dataclasses import dataclass

from autograder.course.rules import Rules
from autograder.files import digest
from autograder.harness.spec import Item, Spec
from autograder.intake.submission import for_staff
from autograder.policy.attempts import History, latest
from autograder.policy.clocks import time_of
from autograder.policy.grades import Topic, Work
from autograder.store.records import Attempt, Result

# A regular expression finds these even in a file with a syntax error.
DOCSTRING = r"""(?:^|(?<=\n))[ \t]*r?(?:"{3}(.*?)"{3}|'{3}(.*?)'{3})"""
COMMENT = r"#([^\n]*)"
PROSE = re.compile(f"{DOCSTRING}|{COMMENT}", re.DOTALL)


@dataclass
class Task:
    """The parts of an assignment that are needed to compute grades, already read from files."""

    id: str
    spec: Spec
    stubs: dict[str, str]
    rules: Rules


def settle_command(assignment_id: str, student: str) -> str:
    """Return the start of the `settle` command for a student, for a message."""
    return f"autograder settle {assignment_id} {shlex.quote(student)}"


def summarise(history: History, attempt: Attempt, result: Result | None, task: Task) -> Work:
    """Return what is needed of an attempt to compute a grade.

    `result` is None if the attempt has not been graded.
    """
    first_copy = history.first_copy(attempt, task.rules)
    time = time_of(first_copy, task.rules)
    work = Work(history.student, attempt, first_copy, time, history.decisions)
    if result is None:
        work.doubts[Topic.ATTEMPT] = f"It is not graded yet. Run: autograder grade {task.id}"
        return work
    if doubt := _doubt_about_attempt(history, attempt, task):
        work.doubts[Topic.ATTEMPT] = doubt
    work.error, work.lowest_shares = result.error, result.lowest_shares
    if result.needs_file_choice:
        settle = settle_command(task.id, history.student)
        work.doubts[Topic.FILES] = f"{result.review} Settle it with: {settle} --file PATH"
    elif result.review:
        work.doubts[Topic.FILES] = for_staff(result.review)
    for item in task.spec.items:
        graded = result.items.get(item.id)
        if item.manual or item.id in result.text_cells:
            work.versions[item.id] = _version_of_answer(item, attempt, result, task)
        elif graded and graded.review:
            work.doubts[item.id] = for_staff(graded.review)
        elif graded:
            work.shares[item.id] = graded.share
            if graded.is_unwritten:
                work.unwritten.add(item.id)
    return work


def _doubt_about_attempt(history: History, attempt: Attempt, task: Task) -> str:
    """Return why this may be the wrong attempt to count, or ""."""
    if newer_work := latest(history.arrivals, task.rules).attempt.newer_work:
        return (
            f"Moodle has work from {newer_work:%Y-%m-%d %H:%M}, later than the download. "
            "Grade a new download, with its worksheet as --times."
        )
    choose = f"{settle_command(task.id, history.student)} --attempt N"
    sign = history.copies(attempt.id)[0].attempt.looks_older
    if sign and history.unordered_with(attempt, task.rules):
        return (
            f"The work that came last may be the older one: {sign}. Take the download back with "
            f"`autograder undo {task.id}`, or choose: {choose}"
        )
    if history.has_new_attempt_since_choice:
        return f"New work has come since an attempt was chosen. Choose again: {choose}"
    return ""


def _version_of_answer(item: Item, attempt: Attempt, result: Result, task: Task) -> str:
    """Return a digest of the text that a person marks for an item."""
    if item.id in result.text_cells:  # it is one cell of an nbgrader notebook
        text = result.text_cells[item.id]
        # With nothing in that cell, the mark may be for work anywhere in the notebook.
        return digest([text])[:10] if text else attempt.version
    parts = [text_to_mark(item, result.sources, task.stubs[item.file])]
    cells = result.text_cells.get(item.file)
    # Marks from format version 1 must stay valid when its downloads are read again.
    if cells and not attempt.is_from_version_1:
        parts.append(cells)
    return digest(parts)[:10]


def text_to_mark(item: Item, sources: dict[str, str], stub: str) -> str:
    """Return what the student added to the stub. Of code, only comments and docstrings count."""

    def prose(text: str) -> list[str]:
        if item.file.endswith(".py"):
            text = "\n".join("".join(parts) for parts in PROSE.findall(text))
        return [line.strip() for line in text.split("\n") if line.strip()]

    given = set(prose(stub))
    return "\n".join(line for line in prose(sources.get(item.file, "")) if line not in given)
