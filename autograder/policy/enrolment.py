"""Matches the class list from `pull` with the roster, and reports what is unusual in it."""

from collections import Counter

from autograder.course.names import name_key
from autograder.course.roster import Person
from autograder.policy.grades import Grade, Topic, Work
from autograder.policy.people import People, describe
from autograder.store.pulled import Enrolled


def on_roster(
    students: list[Enrolled], works: dict[str, Work], roster: People
) -> dict[str, Person]:
    """Return the roster's entry for each of the LMS's user ids, where the match is certain."""
    found = {}
    for student in students:
        work = works.get(student.work)
        if work and work.decisions.person and not student.team_id:
            people = roster.find(work.decisions.person)
        elif student.is_anonymous:
            people = []
        else:
            people = roster.find(student.name, student.ids)
        if len(people) == 1:
            found[student.user] = people[0]
    times_found = Counter(found.values())
    return {user: person for user, person in found.items() if times_found[person] == 1}


def doubt_about_roster(student: Enrolled, unmatched: People) -> str:
    """Return a question for staff if an unmatched entry of the roster may be this student's.

    It matters only if that entry has an extension, an excuse or a group.
    """
    guesses = unmatched.find(student.name) or unmatched.suggestions(student.name)
    if not any(each.extension or each.excused or each.group for each in guesses):
        return ""
    return (
        f"Is {student.name} the roster's {' or '.join(map(describe, guesses))}? "
        f"Give the roster their name and address as {student.system} has them, "
        "or remove whoever has left the course."
    )


def name_of_row(student: Enrolled, work: Work | None) -> str:
    """Return a student's name in the gradebook.

    After anonymous marking their real name is used, if their marks can still be found through
    the name of their work.
    """
    is_revealed = not student.is_anonymous and name_key(student.name) not in name_key(student.row)
    work_has_old_name = work is not None and work.student == student.row
    return student.name if is_revealed and work_has_old_name else student.row


def report_state(grade: Grade, is_left_out: bool, assignment_id: str) -> None:
    """Add a note or a doubt to a grade if the student's state in the LMS is unusual.

    `is_left_out` means that staff said to ignore the student's work.
    """
    student = grade.enrolled
    if student is None or is_left_out or grade.excused:
        return
    system = student.system
    is_own_upload = grade.own is not None and grade.own.sender.number == student.owner
    if student.has_left:
        grade.notes.append(f"{system} no longer lists them.")
    elif student.problem:
        grade.doubts[Topic.ATTEMPT] = (
            f"Their work could not be downloaded: {student.problem} Run `autograder pull "
            f"{assignment_id}` again, or set `total`."
        )
    elif not grade.work and student.state == "submitted":
        grade.doubts[Topic.ATTEMPT] = (
            f"{system} says that they handed something in, but it has no files. Look at it there, "
            "and add their work in a folder with their name, or set `total`."
        )
    elif grade.own and is_own_upload and not student.stamp and not grade.own.is_empty:
        # Work that staff added by hand has no time of its own.
        if grade.own.sender.time and not grade.own.decisions.chosen_attempt:
            grade.doubts[Topic.ATTEMPT] = (
                f"The work that was pulled has since been removed in {system}. Keep it with "
                "`settle --attempt N`, or leave it out with `settle --ignore`."
            )
    elif grade.work and student.state == "draft":
        grade.notes.append(f"It is a draft in {system}. The draft was graded.")
    elif grade.work and student.state == "reopened":
        grade.notes.append(f"{system} has a new attempt that is not handed in. It was not graded.")
