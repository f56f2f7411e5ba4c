"""Gives each row of the gradebook its points, total and status."""

from collections import defaultdict

from autograder.policy.deadlines import Deadlines
from autograder.policy.grades import Grade, Topic
from autograder.policy.marks import GradeFinder
from autograder.policy.scoring import Scorer
from autograder.store.records import Mark


def score_class(
    grades: list[Grade], marks: list[Mark], scorer: Scorer, deadlines: Deadlines
) -> None:
    """Fill in every grade. Partners share their marks and their deadline."""
    finder = GradeFinder(grades)
    marks_by_work: dict[str, list[Mark]] = defaultdict(list)
    for mark in marks:
        grade = None if mark.withdrawn else finder.find(mark.student)
        if grade:
            marks_by_work[grade.work_name].append(mark)
    partners: dict[str, list[Grade]] = defaultdict(list)
    for grade in grades:
        partners[grade.work_name].append(grade)
    for name, team in partners.items():
        deadlines.apply(team)
        for grade in team:
            _report_moodle_state(grade)
            scorer.score(grade, marks_by_work[name])


def _report_moodle_state(grade: Grade) -> None:
    """Say what is unusual in Moodle: a draft, a reopened attempt, or work that is not here."""
    if not grade.participants:
        return
    row = grade.participants[0]
    says = f'Moodle says "{row.status}"'
    if grade.work:
        if row.state == "draft":
            grade.notes.append(f"{says}. The draft was graded.")
        elif row.state in ("reopened", "other"):
            grade.notes.append(f"{says}. The work from the download was graded.")
        return
    is_empty_draft = grade.own is not None and row.state == "draft"
    if row.state == "none":
        grade.notes.append(f"{says}.")
    elif not grade.excused and not is_empty_draft:
        grade.doubts[Topic.ATTEMPT] = (
            f"{says}, but none of their files are here. A download holds only the latest "
            "attempt: add their work in a folder with their name, or set `total`."
        )
