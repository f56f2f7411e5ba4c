"""Tells which rows of Moodle's worksheet belong to which submission.

The number in a submission's name is a participant's or a group's, and the two series overlap.
So a number counts only where the name beside it agrees.
"""

from collections import defaultdict

from autograder.course.names import id_key, joined, name_key
from autograder.intake.layouts import Sender
from autograder.store.records import Participant


def link_participants(
    participants: list[Participant], senders: dict[str, Sender]
) -> dict[str, str]:
    """Return, for each participant's number, the name under which their work is stored."""
    from_moodle = {name: sender for name, sender in senders.items() if sender.system == "moodle"}
    others = {name: sender for name, sender in senders.items() if name not in from_moodle}
    return _link_by_name(participants, others) | _link_moodle_work(participants, from_moodle)


def _link_moodle_work(
    participants: list[Participant], senders: dict[str, Sender]
) -> dict[str, str]:
    """Link the work from Moodle's own zip, by a group's name or a participant's number."""
    by_number = {sender.number: student for student, sender in senders.items()}
    by_name: dict[str, list[str]] = defaultdict(list)
    for student, sender in senders.items():
        by_name[joined(sender.name)].append(student)
    # Under blind marking, every submission is called "Participant" in some language.
    all_have_one_name = len(by_name) == 1 and len(senders) > 1
    group_spellings: dict[str, set[str]] = defaultdict(set)
    for row in participants:
        group_spellings[joined(row.group)].add(row.group)

    links: dict[str, str] = {}
    for row in participants:
        group = joined(row.group)
        work_of_group = by_name.get(group, []) if row.group else []
        if len(work_of_group) == 1:
            if len(group_spellings[group]) == 1:  # or else two groups fit the name
                links[row.number] = work_of_group[0]
        elif numbered := by_number.get(row.number):
            is_blind = all_have_one_name and not row.name
            if is_blind or _names_agree(senders[numbered], row):
                links[row.number] = numbered
    return links


def is_team(sender: Sender, rows: list[Participant]) -> bool:
    """Return whether a submission is a whole team's, given the rows that are linked to it."""
    is_named_group = any(row.group and joined(row.group) == joined(sender.name) for row in rows)
    return sender.system == "moodle" and (is_named_group or not sender.number)


def _names_agree(sender: Sender, row: Participant) -> bool:
    """Return whether a submission's name ends with the participant's.

    Moodle 3 puts the team before the name, and some sites put a login there.
    """
    if joined(sender.name) == joined(row.name):
        return True
    whole = f" {name_key(sender.name)}"  # the spaces make sure that whole words are compared
    return any(whole.endswith(f" {name_key(name)}") for name in (row.name, row.word) if name)


def _link_by_name(participants: list[Participant], senders: dict[str, Sender]) -> dict[str, str]:
    """Link the work that came without Moodle's number, such as a folder that staff added."""
    if not senders:
        return {}
    numbers: dict[str, set[str]] = defaultdict(set)
    for row in participants:
        for key in (name_key(row.name), *map(id_key, row.ids)):
            numbers[key].add(row.number)
    links = {}
    for student, sender in senders.items():
        found = numbers[id_key(sender.name)] or numbers[name_key(sender.name)]
        if len(found) == 1:
            (number,) = found
            links[number] = student
    return links
