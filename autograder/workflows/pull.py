"""`autograder pull`: the class and its submissions, straight from Moodle or Canvas."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from autograder.course import Assignment
from autograder.course.names import listed
from autograder.harness.spec import UsageError
from autograder.intake.download import OpenDownload, refuse_other_assignment
from autograder.intake.layouts import Sender
from autograder.integrations.api.addresses import Address, connect, read_address
from autograder.integrations.api.connection import Failed, in_parallel
from autograder.integrations.api.fetching import fetch
from autograder.integrations.api.lms import Lms, Progress, Snapshot
from autograder.policy.attempts import last_pull
from autograder.policy.pulled_names import give_names
from autograder.store.folder import Store
from autograder.store.pulled import Enrolled, Pulled
from autograder.store.records import Download
from autograder.workflows.downloads import about_older_work, new_attempt
from autograder.workflows.gradebook import Records


@dataclass
class Report:
    """What `pull` or `push` tells staff."""

    lines: list[str]
    is_complete: bool = True


def pull(
    assignment: Assignment, store: Store, url: str, timeout: float, progress: Progress
) -> Report:
    """Store the class list and the new work. Files that have arrived are kept if it fails."""
    store.check_owner()
    lms = connect(_address(url, store), timeout)
    snapshots = read_class(lms, store)
    if not snapshots:
        raise UsageError(
            f"{lms.system} lists no students at {lms.url} for the token's owner. Check the "
            "address, and that the token belongs to a teacher of that course."
        )
    with store.locked(create=True):
        records = Records(assignment, store)
        before = records.pulled.students if records.pulled else []
        students = [snapshot.student for snapshot in snapshots]
        for snapshot in snapshots:
            snapshot.student.stamp = snapshot.stamp
        give_names(students, before, records.histories())
        lms.add_deadlines([student for student in students if student.stamp], progress)

        download = records.new_download(lms.url)
        problems = _download_work(records, lms, _new_work(snapshots, before), download, progress)
        for student in students:
            student.problem = problems.get(student.work) or student.problem
        everyone = sorted(students + _who_left(students, before), key=lambda each: each.user)
        download.pulled = Pulled(system=lms.system, url=lms.url, due=lms.due, students=everyone)
        if download.attempts or download.pulled != records.pulled:
            store.save_download(download)
            records.downloads.append(download)
        return _report(records, lms, students, download)


def read_class(lms: Lms, store: Store) -> list[Snapshot]:
    """Read the class from the LMS.

    In Canvas, a teacher excuses lateness with the status None. `push` sets the same status to
    prevent a second penalty, and then it must not count as an excuse.
    """
    snapshots = lms.snapshots()
    pushed = store.pushed(lms.url)
    cleared = [each for each in snapshots if each.late_status == "none"]
    not_excused = set()
    for snapshot in cleared:
        student = snapshot.student
        record = pushed.get(student.user)
        was_cleared_by_push = record and record.cleared_late == snapshot.time
        if was_cleared_by_push or not student.is_lateness_waived:
            not_excused.add(student.owner)
    for snapshot in cleared:
        if snapshot.student.owner in not_excused:
            snapshot.student.is_lateness_waived = False
    return snapshots


def _address(url: str, store: Store) -> Address:
    """Return the address to pull from: the one that was given, or else the one used before."""
    downloads = store.downloads()
    in_use = last_pull(downloads)
    if url:
        address = read_address(url)
        if in_use and in_use.url != address.url:
            raise UsageError(
                f"{store.root} holds the class from {in_use.url}. For another class, choose "
                "another --out. If that address was wrong, run "
                f"`autograder undo {store.assignment_id}` first."
            )
        return address
    if in_use:
        return read_address(in_use.url)
    undone_urls = [each.pulled.url for each in downloads if each.pulled]
    if undone_urls:
        return read_address(undone_urls[-1])
    raise UsageError(
        "Give the address of the assignment's page in Moodle or Canvas: "
        f"autograder pull {store.assignment_id} URL"
    )


def _new_work(snapshots: list[Snapshot], before: list[Enrolled]) -> list[Snapshot]:
    """Return one student for each submission that has not been downloaded yet."""
    downloaded = {(each.work, each.stamp) for each in before if not each.problem}
    by_work = {
        snapshot.student.work: snapshot
        for snapshot in snapshots
        if snapshot.files and (snapshot.student.work, snapshot.stamp) not in downloaded
    }
    return list(by_work.values())


def _download_work(
    records: Records, lms: Lms, new: list[Snapshot], download: Download, progress: Progress
) -> dict[str, str]:
    """Add the new work to `download`. Returns the reason for each that failed, by its name."""
    spec, folder = records.assignment.spec, records.store.pulled_folder
    opened = OpenDownload(Path(lms.title or lms.system), spec, {})
    names, problems = {}, {}
    fetched = in_parallel(lambda snapshot: fetch(lms, snapshot, folder, spec), new)
    for snapshot, entries in progress("Downloading", fetched, len(new)):
        student = snapshot.student
        if isinstance(entries, Failed):
            problems[student.work] = str(entries)
            continue
        sender = Sender(student.team or student.name, number=student.owner, time=snapshot.time)
        opened.entries[sender] = entries
        names[sender] = student.work
    known = records.histories()
    had_work = records.pulled and any(student.stamp for student in records.pulled.students)
    if not had_work:
        refuse_other_assignment(opened, records.assignment)
    for sender, name in progress("Reading", names.items(), len(names)):
        contents = opened.read(sender)
        download.attempts.append(new_attempt(records, name, sender, contents, known.get(name)))
    return problems


def _who_left(students: list[Enrolled], before: list[Enrolled]) -> list[Enrolled]:
    """Return the students who have work but are no longer listed.

    They are kept because their partners' marks may be stored under their names.
    """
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
        return Report([*lines, f"Run `autograder pull {id}` again to get the rest."], False)
    return Report([*lines, f"Next: autograder grade {id}"])


def _labels(student: Enrolled, lms: Lms) -> list[str]:
    """Return the headings under which the report lists a student."""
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
