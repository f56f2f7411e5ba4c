"""Reads the file names in Canvas's zip: `<name>_[LATE_]<user id>_<attachment id>_<file>`.

A group's name and a student's own file name may hold numbers too, so `team_1_12_500_a.py` can be
split in two ways. The other names in the download show which is meant.
"""

import re
from collections import Counter
from statistics import median
from typing import NamedTuple

IDS = re.compile(
    r"_(?:(?P<late>LATE|late)_)?(?P<user>\d{1,20})_"
    r"(?:(?P<attachment>\d{1,20})_|(?=(?:text|link)\.html))(?P<file>.+)"
)
ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?(?P<name>anon_(?P<user>\w{5}))_(?P<attachment>\d{1,20})_(?P<file>.+)"
)
GROUP_NUMBER = re.compile(r"_\d{1,3}$")


class CanvasName(NamedTuple):
    sender: str
    late: bool
    user: str
    attachment: int  # 0 for text typed into Canvas
    file: str


def read_canvas_names(names: list[str]) -> list[CanvasName | None]:
    """The parts of each name, or None where it is not one of Canvas's."""
    readings = [_readings(name) for name in names]
    certain = [options[0] for options in readings if len(options) == 1]
    known_senders = {(name.sender, name.user) for name in certain}
    uses = Counter(name.attachment for options in readings for name in options)
    uploads = [name for name in certain if name.attachment]
    usual_user = median([len(name.user) for name in uploads] or [0])
    usual_attachment = median([len(str(name.attachment)) for name in uploads] or [0])

    def doubts(name: CanvasName) -> tuple[bool, bool, float, bool]:
        """What speaks against a reading, the strongest reason first."""
        unusual_lengths = 0.0
        if uploads:
            unusual_lengths += abs(len(name.user) - usual_user)
            if name.attachment:
                unusual_lengths += abs(len(str(name.attachment)) - usual_attachment)
        return (
            (name.sender, name.user) not in known_senders,
            bool(name.attachment) and uses[name.attachment] > 1,  # each upload has its own id
            unusual_lengths,
            not GROUP_NUMBER.search(name.sender),
        )

    return [min(options, key=doubts, default=None) for options in readings]


def _readings(name: str) -> list[CanvasName]:
    """Every way in which a file name can be split into Canvas's parts."""
    if match := ANONYMOUS.fullmatch(name):
        return [_from_match(match["name"], match)]
    found = []
    for underscore in re.finditer("_", name):
        if match := IDS.fullmatch(name, underscore.start()):
            found.append(_from_match(name[: match.start()], match))
    late = [reading for reading in found if reading.late]
    return late[:1] or found


def _from_match(sender: str, match: re.Match[str]) -> CanvasName:
    attachment = int(match["attachment"] or 0)
    return CanvasName(sender, bool(match["late"]), match["user"], attachment, match["file"])
