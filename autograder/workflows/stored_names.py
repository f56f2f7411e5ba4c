"""Chooses the name under which each submission in a download is stored."""

from collections import Counter

from autograder.course.names import id_key
from autograder.intake.layouts import Sender
from autograder.policy.attempts import History


def stored_names(senders: list[Sender], known: dict[str, History]) -> dict[Sender, str]:
    """Return a different name for each sender. No two differ only in letter case."""
    last_senders = {name: history.arrivals[-1].attempt.sender for name, history in known.items()}
    names = _names_from_before(senders, last_senders)
    used_keys = {id_key(name) for name in names.values()}
    known_by_key = {id_key(name): name for name in known}
    name_counts = Counter(id_key(sender.name) for sender in senders)
    name_counts.update({id_key(sender.name) for sender in last_senders.values() if sender.number})
    for sender in senders:
        if sender in names:
            continue
        name = sender.name
        if sender.number and name_counts[id_key(name)] > 1:  # as under blind marking
            name = f"{name} ({sender.number})"
        names[sender] = _unused_name(name, used_keys, known_by_key)
        used_keys.add(id_key(names[sender]))
    return names


def _names_from_before(senders: list[Sender], last_senders: dict[str, Sender]) -> dict[Sender, str]:
    """Find the senders who are stored already: by their number in the LMS, or else by name."""
    by_number, by_name = {}, {}
    for name, sender in last_senders.items():
        if sender.number:
            by_number[sender.system, sender.number] = name
        else:
            by_name[sender.name] = name
    names = {}
    for sender in senders:
        if (sender.system, sender.number) in by_number:
            names[sender] = by_number[sender.system, sender.number]
        elif not sender.number and sender.name in by_name:
            names[sender] = by_name[sender.name]
    return names


def _unused_name(name: str, used_keys: set[str], known_by_key: dict[str, str]) -> str:
    """Return the name in its stored spelling. If this download uses it already, add a number."""
    if id_key(name) not in used_keys:
        return known_by_key.get(id_key(name), name)
    number = 2
    while True:
        numbered = f"{name} ({number})"
        if id_key(numbered) not in used_keys and id_key(numbered) not in known_by_key:
            return numbered
        number += 1
