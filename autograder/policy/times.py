"""Submission times, which Moodle's and Canvas's zips lack. A file's own date proves nothing."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from autograder.intake.attempts import histories
from autograder.policy.decisions import decided, decisions
from autograder.policy.roster import IDS, NAMES, fold
from autograder.policy.rules import Rules
from autograder.policy.sheets import Sheet
from autograder.policy.worksheet import Worksheet

TIMES = {"time", "submitted", "submitted at", "submission time", "timestamp", "date"}


def take_times(path: Path, rules: Rules, out: Path) -> int:
    """Ties each time to the work as it is now, so that it cannot vouch for a later attempt."""
    rows: dict[str, list[tuple[datetime | None, str]]] = defaultdict(list)
    for keys, time, email in _rows(path, rules):
        for key in set(filter(None, keys)):
            rows[key].append((time, email))
    count = 0
    for history in histories(out):
        attempt = history.attempts[-1]
        sender, name = attempt.sender, fold(attempt.sender.name)
        keys = [f"group {name}", fold(sender.number), fold(history.student), name]
        key = next((key for key in keys if key in rows), "")
        is_team = key.startswith("group ")
        if found := rows[key] if key and (is_team or len(rows[key]) == 1) else []:
            record = decided(out, history.student)
            record.email = "" if is_team else found[0][1] or record.email
            if times := [time for time, _ in found if time]:
                record.times[attempt.version] = max(times)
                count += 1
            decisions(out).save(record)
    return count


def _rows(path: Path, rules: Rules) -> Iterator[tuple[list[str], datetime | None, str]]:
    needs = "`student` and `time`, or the columns of Moodle's grading worksheet"
    sheet = Sheet(path, lambda labels: TIMES & set(labels) or sum(map(bool, labels)) > 4, needs)
    if (time := sheet.column(*sorted(TIMES, reverse=True))) is not None:
        columns = [sheet.column(name) for name in (*NAMES, *IDS)]
        for row in sheet.rows:
            yield [fold(row.text(column)) for column in columns], row.time(time, rules.zone), ""
        return
    moodle = Worksheet(path)
    for row in moodle.rows:
        keys = [moodle.participant(row), fold(row.text(moodle.name))]
        keys += [f"group {fold(row.text(moodle.group))}"] * bool(row.text(moodle.group))
        yield keys, row.time(moodle.time_column(), rules.zone), row.text(moodle.email)
