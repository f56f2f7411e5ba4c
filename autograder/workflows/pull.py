"""`autograder pull`: the class and its submissions, straight from Moodle or Canvas."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from autograder.course import Assignment
from autograder.course.names import listed
from autograder.harness.spec import UsageError
from autograder.intake.download import OpenDownload, refuse_other_assignment
from autograder.intake.layouts import Sender
from autograder.integrations.api.addresses import Address, connect, read_address
from autograder.integrations.api.connection import Failed, in_parallel
from autograder.integrations.api.fetching import fetch
from autograder.integrations.api.lms import Lms, Progress, Standing
from autograder.policy.attempts import last_pull
from autograder.policy.pulled_names import give_names
from autograder.store.folder import Store
from autograder.store.pulled import Enrolled, Pulled
from autograder.store.records import Download
from autograder.workflows.downloads import about_older_work, new_attempt
from autograder.workflows.gradebook import Records


@dataclass
class Report:
    lines: list[str]
    is_complete: bool = True


def pull(
    assignment: Assignment, store: Store, url: str, timeout: float, progress: Progress
) -> Report:
    """Store the class list and the new work. Files that have arrived are kept if it fails."""
    store.check_owner()
    lms = connect(_address(url, store), timeout)
    standings = read_class(lms, store)
    if not standings:
        raise UsageError(f"{lms.system} lists no students at {lms.url} for the token's owner.")
    with store.locked(create=True):
        records = Records(assignment, store)
        before = records.pulled.students if records.pulled else []
        students = [standing.student for standing in standings]
        for standing in standings:
            standing.student.stamp = standing.stamp
        give_names(students, before, records.histories())
        lms.add_deadlines([student for student in students if student.stamp], progress)

        here = {(each.work, each.stamp) for each in before if not each.problem}
        new = {
            standing.student.work: standing
            for standing in standings
            if standing.files and (standing.student.work, standing.stamp) not in here
        }
        download = Download(
            number=max((each.number for each in records.downloads), default=0) + 1,
            source=lms.url,
            taken=datetime.now(UTC),
        )
        problems = _take_in(records, lms, list(new.values()), download, progress)
        for student in students:
            student.problem = problems.get(student.work) or student.problem
        everyone = sorted(students + _who_left(students, before), key=lambda each: each.user)
        download.pulled = Pulled(system=lms.system, url=lms.url, due=lms.due, students=everyone)
        if download.attempts or download.pulled != records.pulled:
            store.save_download(download)
            records.downloads.append(download)
        return _report(records, lms, students, download)


def read_class(lms: Lms, store: Store) -> list[Standing]:
    """Read the class from the LMS.

    In Canvas, a teacher excuses lateness with the status None. `push` sets the same status to
    prevent a second penalty, and then it must not count as an excuse.
    """
    standings, pushed = lms.standings(), store.pushed(lms.url)
    cleared = [each for each in standings if each.late_status == "none"]
    by_kit = set()
    for standing in cleared:
        student, record = standing.student, pushed.get(standing.student.user)
        if not student.is_lateness_waived or (record and record.cleared_late == standing.time):
            by_kit.add(student.owner)
    for standing in cleared:
        if standing.student.owner in by_kit:
            standing.student.is_lateness_waived = False
    return standings


def _address(url: str, store: Store) -> Address:
    downloads = store.downloads()
    if not url:
        if not (remembered := [each.pulled.url for each in downloads if each.pulled]):
            raise UsageError(
                "Give the address of the assignment's page in Moodle or Canvas: "
                f"autograder pull {store.assignment_id} URL"
            )
        in_use = last_pull(downloads)
        return read_address(in_use.url if in_use else remembered[-1])
    address = read_address(url)
    if (in_use := last_pull(downloads)) and in_use.url != address.url:
        raise UsageError(
            f"{store.root} holds the class from {in_use.url}. For another class, choose another "
            f"--out. If that address was wrong, run `autograder undo {store.assignment_id}` first."
        )
    return address


def _take_in(
    records: Records, lms: Lms, new: list[Standing], download: Download, progress: Progress
) -> dict[str, str]:
    """Add the new work to `download`. Returns why any of it could not be had, by its name."""
    spec, folder = records.assignment.spec, records.store.pulled_folder
    opened = OpenDownload(Path(lms.title or lms.system), spec, {})
    names, problems = {}, {}
    fetched = in_parallel(lambda standing: fetch(lms, standing, folder, spec), new)
    for standing, entries in progress("Downloading", fetched, len(new)):
        student = standing.student
        if isinstance(entries, Failed):
            problems[student.work] = str(entries)
            continue
        sender = Sender(student.team or student.name, number=student.owner, time=standing.time)
        opened.entries[sender], names[sender] = entries, student.work
    known = records.histories()
    if not any(student.stamp for student in (records.pulled.students if records.pulled else [])):
        refuse_other_assignment(opened, records.assignment)
    for sender, name in progress("Reading", names.items(), len(names)):
        contents = opened.read(sender)
        download.attempts.append(new_attempt(records, name, sender, contents, known.get(name)))
    return problems


def _who_left(students: list[Enrolled], before: list[Enrolled]) -> list[Enrolled]:
    """Those with work who are no longer listed. Partners' marks may be under their names."""
    users = {student.user for student in students}
    return [each.as_left() for each in before if each.user not in users and each.stamp]


def _report(records: Records, lms: Lms, students: list[Enrolled], download: Download) -> Report:
    id = records.assignment.id
    submissions = {student.work for student in students if student.stamp}
    due = f"due {records.rules.shown(lms.due)}" if lms.due else "with no general deadline"
    new = len(download.attempts)
    lines = [
        f'{lms.system}: "{lms.title}", {due}.',
        f"Students: {len(students)}. Submissions: {len(submissions)}, {new} new.",
    ]
    groups: dict[str, list[str]] = defaultdict(list)
    for student in students:
        for label in _labels(student, lms):
            groups[label].append(student.row)
    lines += [f"{label}: {listed(names)}." for label, names in groups.items()]
    lines += about_older_work(records, download)
    if any(student.problem for student in students):
        return Report([*lines, f"Run `autograder pull {id}` again for what is not here."], False)
    return Report([*lines, f"Next: autograder grade {id}"])


def _labels(student: Enrolled, lms: Lms) -> list[str]:
    """What is worth telling about a student."""
    is_default_group = lms.system == "Moodle" and student.team_id == "0"
    labels = {
        "Excused": student.excused,
        "Nothing handed in": student.state == "none" and not student.excused and not student.stamp,
        "Only a draft, which will be graded": student.state == "draft",
        "Reopened, so the attempt that was handed in will be graded": student.state == "reopened",
        "A deadline of their own": student.stamp and lms.due and student.due != lms.due,
        "In no group, so Moodle gives them one submission to share": is_default_group,
        f"Deadline not known ({student.unread})": student.unread,
        f"Not downloaded ({student.problem})": student.problem,
    }
    return [label for label, applies in labels.items() if applies]
