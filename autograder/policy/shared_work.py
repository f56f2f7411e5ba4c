"""Chooses the work that counts where one person, or one team, has several submissions."""

from autograder.course.roster import Person
from autograder.policy.grades import Grade, Topic, Work
from autograder.policy.work import settle_command
from autograder.store.records import WHOLE_WORK


def merge_duplicates(rows: list[Grade], assignment_id: str) -> list[Grade]:
    """Sort one person's rows with the main one first, and return those that were merged into it.

    Two submissions stay two rows, unless they are equal or one of them is empty.
    """
    # Rows with work go first, and of those the earliest.
    rows.sort(key=lambda grade: (grade.work is None, _timestamp(grade.work)))
    first = rows[0]
    merged = []
    for other in rows[1:]:
        if first.work and other.work and first.version(WHOLE_WORK) != other.version(WHOLE_WORK):
            settle = settle_command(assignment_id, first.work.student)
            doubt = (
                f"{first.work.student} and {other.work.student} are the same person. Leave "
                f"one out: {settle} --ignore, or likewise the other."
            )
            first.doubts[Topic.PERSON] = other.doubts[Topic.PERSON] = doubt
        elif has_moodle_row(first) and has_moodle_row(other):
            continue  # Moodle has two accounts, and each needs its grade
        else:
            first.participants += other.participants
            merged.append(other)
    return merged


def share_within_teams(
    rows: dict[Person, Grade],
    lms_teams: list[list[Person]],
    roster_groups: list[list[Person]],
    assignment_id: str,
) -> None:
    """Give all partners their team's latest work."""
    team_of = {person: number for number, team in enumerate(lms_teams) for person in team}

    def mixes_teams(group: list[Person]) -> bool:
        return len({team_of[person] for person in group if person in team_of}) > 1

    # A roster's group that mixes the LMS's teams is left over from another assignment.
    current_groups = [group for group in roster_groups if not mixes_teams(group)]
    for team in current_groups + lms_teams:
        _share([rows[person] for person in team if person in rows], assignment_id)


def has_moodle_row(grade: Grade) -> bool:
    """Return whether a row has its own number in Moodle, so that it cannot be someone else's."""
    if grade.participants:
        return True
    if grade.own is None or grade.team:
        return False
    return grade.own.sender.system == "moodle" and bool(grade.own.sender.number)


def _share(team: list[Grade], assignment_id: str) -> None:
    works = [grade.work for grade in team if grade.work]
    if not works:
        return
    chosen = _latest_work(works)
    for grade in team:
        if chosen:
            grade.work = chosen
        else:
            grade.doubts[Topic.PERSON] = (
                "Partners handed in different work. Leave out what should not count: "
                f"{settle_command(assignment_id, works[0].student)} --ignore, or likewise another."
            )


def _latest_work(works: list[Work]) -> Work | None:
    """Return the latest of a team's submissions, or None if the LMS does not say which it is."""
    if all(work.time for work in works):
        last_time = max(_timestamp(work) for work in works)
        latest = [work for work in works if _timestamp(work) == last_time]
    elif all(work.sender.attachment for work in works):
        last_attachment = max(work.sender.attachment for work in works)
        latest = [work for work in works if work.sender.attachment == last_attachment]
    else:
        latest = works
    versions = {work.version(WHOLE_WORK) for work in latest}
    if len(versions) > 1:
        return None
    # Of equal copies, one that is not late is best, and then the earliest.
    copies = [work for work in works if work.version(WHOLE_WORK) in versions]
    return min(copies, key=lambda work: (work.first_copy.sender.late, _timestamp(work)))


def _timestamp(work: Work | None) -> float:
    """Return the time of the work for sorting. Work with no time sorts last."""
    return work.time.timestamp() if work and work.time else float("inf")
