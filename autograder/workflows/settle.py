"""`autograder settle` and `undo`: what staff decide about people, files and attempts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from autograder.course import Assignment
from autograder.course.names import id_key, listed, name_key
from autograder.harness.spec import UsageError
from autograder.policy.attempts import History, class_in_moodle, latest
from autograder.policy.clocks import time_of
from autograder.policy.marks import GradeFinder
from autograder.store.folder import Store
from autograder.store.records import Decisions, Download
from autograder.workflows.gradebook import Gradebook, Records, gradebook, publish


@dataclass
class AttemptInfo:
    """What staff are shown about one attempt."""

    number: int
    time: datetime | None
    sources: list[str]
    files: list[str]
    counts: bool


def find_student(name: str, records: Records) -> str:
    """Return the name of the submission that staff mean.

    They may give that name, the student's name or id, or some whole words of the name.
    """
    students = list(records.histories())
    found = [student for student in students if id_key(student) == id_key(name)]
    if not found:
        works = [records.summarise(history, each, None) for history, each in records.counting()]
        grade = GradeFinder(records.class_list(works)).find(name)
        if grade:
            work = grade.own or grade.work
            if work is None:
                raise UsageError(f"{grade.student} has handed in nothing.")
            return work.student
        found = [student for student in students if _has_words(student, name)]
    if len(found) == 1:
        return found[0]
    similar = found or [student for student in students if id_key(name) in id_key(student)]
    advice = f"It could be {listed(similar, 5)}." if similar else "Use a name from grades.csv."
    raise UsageError(f"{name!r} does not name exactly one student. {advice}")


def attempts(assignment: Assignment, store: Store, student: str) -> list[AttemptInfo]:
    """Return what a student has handed in, in the order in which the kit first saw it."""
    with store.locked():
        records = Records(assignment, store)
        return attempts_of(records, records.histories()[find_student(student, records)])


def attempts_of(records: Records, history: History) -> list[AttemptInfo]:
    """Describe each attempt in a student's history."""
    counting = history.counting(records.rules)
    found = []
    for number, id in enumerate(history.attempt_ids, 1):
        copies = history.copies(id)
        attempt = history.first_copy(copies[0].attempt, records.rules)
        contents = records.store.contents(attempt.contents)
        info = AttemptInfo(
            number=number,
            time=time_of(attempt, records.rules),
            sources=list(dict.fromkeys(copy.download.source for copy in copies)),
            files=[*contents.files, *contents.data, *contents.others],
            counts=counting is not None and counting.id == id,
        )
        found.append(info)
    return found


def settle(
    assignment: Assignment,
    store: Store,
    student: str,
    *,
    files: Sequence[str] = (),
    person: str = "",
    attempt: int | None = None,
    ignore: bool = False,
    forget: bool = False,
) -> str:
    """Record a decision, and return the name of the submission that it is about."""
    if ignore and (files or attempt):
        raise UsageError("--ignore leaves the submission out, so it takes no --file or --attempt.")
    with store.locked():
        records = Records(assignment, store)
        history = records.histories()[find_student(student, records)]
        if forget:
            history.decisions = Decisions(student=history.student, email=history.decisions.email)
        decisions = history.decisions
        decisions.person = person or decisions.person
        if ignore:
            decisions.ignored_attempts = history.attempt_ids
            decisions.chosen_attempt = ""
            decisions.ignored_until = records.downloads[-1].number
        elif attempt or history.counting(records.rules) is None:
            decisions.ignored_attempts = []  # a new decision brings back work that was left out
        if attempt:
            _choose_attempt(history, attempt)
        if files:
            _choose_files(records, history, files)
        store.save_decisions(decisions)
        return history.student


def undo(assignment: Assignment, store: Store) -> tuple[Download, Gradebook]:
    """Take back the last download, with the times that were given for it. No code runs."""
    with store.locked():
        records = Records(assignment, store)
        if not records.active_downloads:
            raise UsageError(f"There is no download left to take back in {store.root}.")
        last = records.active_downloads[-1]
        last.undone = True
        records.participants = class_in_moodle(records.downloads)
        # If a marking sheet is refused here, nothing is undone, and the command can be repeated.
        book = gradebook(records, records.works())
        store.save_download(last)
        publish(records, book)
        return last, book


def _choose_attempt(history: History, number: int) -> None:
    ids = history.attempt_ids
    if not 1 <= number <= len(ids):
        raise UsageError(
            f"{history.student} has no attempt {number}. Choose a number from 1 to {len(ids)}."
        )
    history.decisions.chosen_attempt = ids[number - 1]
    history.decisions.chosen_from = ids


def _choose_files(records: Records, history: History, files: Sequence[str]) -> None:
    attempt = history.counting(records.rules) or latest(history.arrivals, records.rules).attempt
    paths = list(records.store.contents(attempt.contents).files)
    if unknown := set(files) - set(paths):
        raise UsageError(
            f"{history.student} has no file {min(unknown)}. Choose from: {', '.join(paths)}"
        )
    chosen = history.decisions.files
    chosen[attempt.id] = [*files, *chosen.get(attempt.id, [])]


def _has_words(name: str, words: str) -> bool:
    """Return whether `words` appear in a name as whole words, in the same order."""
    return f" {name_key(words)} " in f" {name_key(name)} "
