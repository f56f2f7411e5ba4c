"""Makes the rows of the gradebook: who handed in what, who shares a grade, and who is missing."""

from autograder.course.roster import Roster
from autograder.intake.layouts import Sender
from autograder.policy.enrolment import report_state
from autograder.policy.grades import Grade, Work
from autograder.policy.participants import link_participants
from autograder.policy.row_builder import RowBuilder
from autograder.policy.row_names import make_names_unique
from autograder.policy.shared_work import merge_duplicates, share_within_teams
from autograder.store.pulled import Pulled
from autograder.store.records import Participant


def class_list(
    assignment_id: str,
    works: list[Work],
    roster: Roster | None,
    participants: list[Participant],
    left_out: dict[str, Sender],
    pulled: Pulled | None = None,
) -> list[Grade]:
    """Return a row for each student, sorted by name and not yet scored.

    `participants` are the rows of Moodle's worksheet. `left_out` are the submissions that staff
    said to ignore.
    """
    rows = RowBuilder(assignment_id, roster)
    links = link_participants(participants, {work.student: work.sender for work in works})
    linked: dict[str, list[Participant]] = {}  # by the name of their work
    for participant in participants:
        if participant.number in links:
            linked.setdefault(links[participant.number], []).append(participant)

    if pulled:
        rows.add_enrolled(pulled.students, {work.student: work for work in works}, linked)
        placed = {student.work for student in pulled.students}
        works = [work for work in works if work.student not in placed]
    rows.add_works(works, linked)
    unlinked = [each for each in participants if each.number not in links]
    rows.add_missing_participants(unlinked, link_participants(unlinked, left_out).keys())
    rows.add_missing_people()

    grades = _finish(rows, assignment_id)
    for grade in grades:
        if grade.person in rows.enrolled:
            grade.enrolled = rows.enrolled[grade.person]
            report_state(grade, grade.enrolled.work in left_out, assignment_id)
    return grades


def _finish(rows: RowBuilder, assignment_id: str) -> list[Grade]:
    """Merge the rows of one person, give partners the same work, and name and sort the rows."""
    merged: set[Grade] = set()
    for own_rows in rows.rows_of.values():
        merged.update(merge_duplicates(own_rows, assignment_id))
    main_rows = {person: own_rows[0] for person, own_rows in rows.rows_of.items()}
    share_within_teams(main_rows, rows.teams, list(rows.people.groups.values()), assignment_id)
    grades = [grade for grade in rows.grades if grade not in merged]
    make_names_unique(grades)
    return sorted(grades, key=lambda grade: grade.student.casefold())
