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
    """Partners share their marks and their deadline."""
    names = GradeFinder(grades)
    shared: dict[str, list[Mark]] = defaultdict(list)
    for mark in marks:
        if not mark.withdrawn and (grade := names.find(mark.student)):
            shared[grade.work_name].append(mark)
    partners: dict[str, list[Grade]] = defaultdict(list)
    for grade in grades:
        partners[grade.work_name].append(grade)
    for name, team in partners.items():
        deadlines.apply(team)
        for grade in team:
            _report_moodle_state(grade)
            scorer.score(grade, shared[name])


def _report_moodle_state(grade: Grade) -> None:
    """Say what is unusual in Moodle: a draft, a reopened attempt, or work that is not here."""
    for row in grade.participants[:1]:
        says = f'Moodle says "{row.status}"'
        if grade.work and row.state == "draft":
            grade.notes.append(f"{says}. The draft was graded.")
        elif grade.work and row.state in ("reopened", "other"):
            grade.notes.append(f"{says}. The work from the download was graded.")
        elif not grade.work and row.state == "none":
            grade.notes.append(f"{says}.")
        elif not grade.work and not grade.excused and not (grade.own and row.state == "draft"):
            grade.doubts[Topic.ATTEMPT] = (
                f"{says}, but none of their files are here. A download holds only the latest "
                "attempt: add their work in a folder with their name, or set `total`."
            )
