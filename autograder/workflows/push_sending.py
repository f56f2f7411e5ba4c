"""Sends what `push` has planned and reads it back. It keeps records, in case it is killed."""

from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from autograder.course.names import listed
from autograder.integrations.api.connection import Failed, Unavailable, in_parallel
from autograder.integrations.api.lms import Change, Progress, Snapshot
from autograder.reports.tables import cell
from autograder.store.folder import Store
from autograder.store.records import Pushed
from autograder.workflows.pull import Report, read_class
from autograder.workflows.push_plan import Plan, Planner

MAX_NAMES = 10_000  # nobody whose grade did not arrive may go unnamed


def about_earlier_attempts(changes: list[Change]) -> list[str]:
    """Return a line that names the new grades which Moodle's gradebook will not take, if any."""
    grades = [
        f"{change.name} ({cell(change.score)})"
        for change in changes
        if change.snapshot.is_earlier_attempt and change.score not in (None, change.snapshot.score)
    ]
    if not grades:
        return []
    return [
        f"NOT FOR THE GRADEBOOK: {listed(grades, MAX_NAMES)}. The grade is for the attempt that "
        "was handed in, but Moodle's gradebook takes only a grade for the newest attempt. If they "
        "hand in nothing more, give that attempt this grade in Moodle."
    ]


@dataclass
class PlanSender:
    """Carries out one plan, and keeps the records of what each student was sent."""

    planner: Planner
    store: Store
    errors: dict[Change, str] = field(default_factory=dict)

    def send(self, plan: Plan, progress: Progress) -> Report:
        """Send the changes, and report which of them the LMS now has."""
        changes = plan.changes
        self._send_all(changes, progress)
        # Saving may open a new attempt, so this must be worked out before the class is read again.
        reminders = about_earlier_attempts([each for each in changes if each not in self.errors])
        missing = self._read_back(changes)
        arrived = [change for change in changes if change not in missing]
        system = self.planner.lms.system
        lines = [f"Sent, and read back from {system}: {len(arrived)} of {len(changes)}."]
        lines += self._about_penalties(arrived)
        lines += reminders
        lines += self._about_missing([change for change in changes if change in missing])
        return Report(lines, is_complete=not missing)

    def confirm(self, change: Change, has_arrived: bool) -> None:
        """Record what the LMS holds now, so that a later push can tell if a person changed it."""
        snapshot, record = change.snapshot, self.planner.record_of(change)
        if record.graded_at is None:
            record = replace(record, graded_at=snapshot.graded_at)
        if has_arrived:
            record = replace(record, page=change.key, sending="")
            if not self.planner.options.public:
                record = replace(record, scores=(snapshot.score,), attempt=snapshot.student.attempt)
        self._save(record)

    def _send_all(self, changes: list[Change], progress: Progress) -> None:
        teams: dict[str, list[Change]] = defaultdict(list)  # those who share one grade in the LMS
        for change in changes:
            teams[change.snapshot.grade_owner].append(change)
        answers = in_parallel(self._send_to_team, list(teams.values()))
        for team, answer in progress("Sending", answers, len(teams)):
            if isinstance(answer, Failed):
                for change in team:
                    self.errors.setdefault(change, str(answer))

    def _read_back(self, changes: list[Change]) -> set[Change]:
        """Read the class from the LMS again, and return the changes that it does not have."""
        snapshots = read_class(self.planner.lms, self.store)
        by_user = {snapshot.student.user: snapshot for snapshot in snapshots}
        for change in changes:
            student = change.snapshot.student
            change.snapshot = by_user.get(student.user) or Snapshot(student)
        missing = self.planner.still_missing(changes)
        for change in changes:
            self.confirm(change, has_arrived=change not in missing)
        return missing

    def _send_to_team(self, team: list[Change]) -> None:
        """Send the changes of one team's members, or of one student who works alone."""
        for change in team:
            self.planner.lms.refuse_if_changed(change)
        # The first request changes the grade and status of all members, so record them all first.
        team_scores = [change.score for change in team if change.score is not None]
        is_cleared = any(change.clears_late for change in team)
        for change in team:
            snapshot, record = change.snapshot, self.planner.record_of(change)
            if not self.planner.options.public:
                possible = tuple(dict.fromkeys([snapshot.score, change.score, *team_scores]))
                record = replace(record, scores=possible, attempt=snapshot.student.attempt)
            if is_cleared:
                record = replace(record, cleared_late=snapshot.time)
            self._save(record)
        outage = None
        for change in team:
            record = self.planner.record_of(change)
            self._save(replace(record, sending=change.key if change.page else "", graded_at=None))
            try:
                self.planner.lms.send(change)
            except Failed as error:
                self.errors[change] = str(error)
                if isinstance(error, Unavailable):
                    outage = error
            else:
                self._save(replace(record, page=change.key, sending="", graded_at=None))
        if outage:
            raise outage  # so that a server which is down ends the run

    def _save(self, record: Pushed) -> None:
        self.store.save_pushed(self.planner.lms.url, record)
        self.planner.pushed[record.user] = record

    def _about_missing(self, missing: list[Change]) -> list[str]:
        if not missing:
            return []
        by_reason: dict[str, list[str]] = defaultdict(list)
        for change in missing:
            reason = self.errors.get(change) or self._why_dropped(change)
            score = cell(change.snapshot.score) or "no grade"
            by_reason[reason].append(f"{change.name} has {score}")
        lines = [
            f"DID NOT ARRIVE: {listed(names, MAX_NAMES)}. {reason}"
            for reason, names in by_reason.items()
        ]
        return [*lines, "The same command sends only what is missing."]

    def _why_dropped(self, change: Change) -> str:
        if change.clears_late and change.snapshot.deducted:
            return "Canvas took a second late penalty. Set their status to None there."
        return (
            f"{self.planner.lms.system} reported no error. See whether the grade is locked or "
            "overridden in its gradebook, or whether the assignment has a rubric of its own."
        )

    def _about_penalties(self, arrived: list[Change]) -> list[str]:
        deducted, not_deducted = [], []
        for change in arrived:
            if not change.score:
                continue
            if change.snapshot.deducted:
                deducted.append(f"{change.name} {cell(change.snapshot.deducted)}")
            elif change.snapshot.is_late:
                not_deducted.append(change.name)
        lines = []
        if deducted:
            lines.append(f"Canvas took its own late penalty: {listed(deducted)}.")
        if not_deducted and self.planner.rules.lms_taking_penalty:
            lines.append(
                f"Canvas took no penalty from these late students: {listed(not_deducted)}. Turn "
                'on its late policy, or write penalty_taken_by = "kit" in policy.toml.'
            )
        return lines
