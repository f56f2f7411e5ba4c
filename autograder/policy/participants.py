"""Tells which rows of Moodle's worksheet belong to which submission.

The number in a submission's name is a participant's or a group's, and the two series overlap.
So a number counts only where the name beside it agrees.
"""

from collections import Counter, defaultdict

from autograder.course.names import id_key, joined, name_key
from autograder.intake.layouts import Sender
from autograder.store.records import Participant


def link_participants(
    participants: list[Participant], senders: dict[str, Sender]
) -> dict[str, str]:
    """For each participant's number, the student or team under which their work is stored."""
    from_moodle = {name: sender for name, sender in senders.items() if sender.system == "moodle"}
    by_number = {sender.number: name for name, sender in from_moodle.items()}
    labels = Counter(joined(sender.name) for sender in from_moodle.values())
    teams = {joined(s.name): name for name, s in from_moodle.items() if labels[joined(s.name)] == 1}
    group_names: dict[str, set[str]] = defaultdict(set)
    for row in participants:
        group_names[joined(row.group)].add(row.group)
    all_labelled_alike = len(labels) == 1 and len(from_moodle) > 1

    links: dict[str, str] = {}
    for row in participants:
        student = by_number.get(row.number)
        is_blind = all_labelled_alike and not row.name
        if row.group and joined(row.group) in teams:
            if len(group_names[joined(row.group)]) == 1:
                links[row.number] = teams[joined(row.group)]
        elif student and (is_blind or _agree(senders[student], row)):
            links[row.number] = student
    others = {name: sender for name, sender in senders.items() if name not in from_moodle}
    return _link_by_name(participants, others) | links


def is_team(sender: Sender, rows: list[Participant]) -> bool:
    """Whether a submission is a whole team's, given the rows that are linked to it."""
    is_named_group = any(row.group and joined(row.group) == joined(sender.name) for row in rows)
    return sender.system == "moodle" and (is_named_group or not sender.number)


def _agree(sender: Sender, row: Participant) -> bool:
    """Moodle 3 puts the team before the name, and some sites put a login there."""
    label = f" {name_key(sender.name)}"
    endings = (f" {name_key(name)}" for name in (row.name, row.word) if name)
    return label.endswith(tuple(endings)) or joined(sender.name) == joined(row.name)


def _link_by_name(participants: list[Participant], senders: dict[str, Sender]) -> dict[str, str]:
    """Work that came without Moodle's number, such as a folder that staff added."""
    rows: dict[str, set[str]] = defaultdict(set)
    for row in participants if senders else []:
        for key in (name_key(row.name), *map(id_key, row.ids)):
            rows[key].add(row.number)
    links = {}
    for student, sender in senders.items():
        found = rows.get(id_key(sender.name)) or rows.get(name_key(sender.name)) or set()
        if len(found) == 1:
            links[min(found)] = student
    return links
