"""Sums up a stored result for the rest of policy."""

import re
import shlex
from dataclasses import dataclass

from autograder.course.rules import Rules
from autograder.files import digest
from autograder.harness.spec import Item, Spec
from autograder.policy.attempts import History, latest
from autograder.policy.clocks import time_of
from autograder.policy.grades import Topic, Work
from autograder.store.records import Attempt, Result

PROSE = re.compile(r"""(?s)(?:^|(?<=\n))[ \t]*r?(?:\"{3}(.*?)\"{3}|'{3}(.*?)'{3})|\#([^\n]*)""")


@dataclass
class Task:
    """An assignment as policy sees it, with nothing left to read from files."""

    id: str
    spec: Spec
    stubs: dict[str, str]
    rules: Rules


def settle_command(assignment_id: str, student: str) -> str:
    return f"autograder settle {assignment_id} {shlex.quote(student)}"


def summarise(history: History, attempt: Attempt, result: Result | None, task: Task) -> Work:
    """What policy needs of an attempt. `result` is None if it has not been graded."""
    rules = task.rules
    first_copy = history.first_copy(attempt, rules)
    work = Work(history.student, attempt, first_copy, time_of(first_copy, rules), history.decisions)
    settle = settle_command(task.id, history.student)
    if history.has_new_attempt_since_choice:
        work.doubts[Topic.ATTEMPT] = (
            f"New work has come since an attempt was chosen. Choose again: {settle} --attempt N"
        )
    sign = history.copies(attempt.id)[0].attempt.looks_older
    if sign and history.unordered_with(attempt, rules):
        work.doubts[Topic.ATTEMPT] = (
            f"The work that came last may be the older one: {sign}. Take the download back with "
            f"`autograder undo {task.id}`, or choose: {settle} --attempt N"
        )
    if newer_work := latest(history.arrivals, rules).attempt.newer_work:
        work.doubts[Topic.ATTEMPT] = (
            f"Moodle has work from {newer_work:%Y-%m-%d %H:%M}, later than the download. "
            "Grade a new download, with its worksheet as --times."
        )
    if result is None:
        work.doubts[Topic.ATTEMPT] = f"It is not graded yet. Run: autograder grade {task.id}"
        return work
    work.error, work.lowest_shares = result.error, result.lowest_shares
    if result.needs_file_choice:
        work.doubts[Topic.FILES] = f"{result.review} Settle it with: {settle} --file PATH"
    elif result.review:
        work.doubts[Topic.FILES] = result.review
    for item in task.spec.items:
        graded = result.items.get(item.id)
        if item.id in result.text_cells:  # it is one cell of an nbgrader notebook
            text = result.text_cells[item.id]
            # With nothing in that cell, the mark may be for work anywhere in the notebook.
            work.versions[item.id] = digest([text])[:10] if text else attempt.version
        elif item.manual:
            text = text_to_mark(item, result.sources, task.stubs[item.file])
            cells = result.text_cells.get(item.file)
            # Marks from format version 1 must stay valid when its downloads are read again.
            parts = [text, cells] if cells and not attempt.is_from_version_1 else [text]
            work.versions[item.id] = digest(parts)[:10]
        elif graded and graded.review:
            work.doubts[item.id] = graded.review
        elif graded:
            work.shares[item.id] = graded.share
    return work


def text_to_mark(item: Item, sources: dict[str, str], stub: str) -> str:
    """What the student added to the stub: of a file of code, the comments and docstrings."""

    def prose(text: str) -> list[str]:
        if item.file.endswith(".py"):
            text = "\n".join("".join(parts) for parts in PROSE.findall(text))
        return [line.strip() for line in text.split("\n") if line.strip()]

    given = set(prose(stub))
    return "\n".join(line for line in prose(sources.get(item.file, "")) if line not in given)
