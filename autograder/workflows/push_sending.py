"""Sends what `push` has planned, reads it back, and records both so that a kill loses nothing."""

from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from autograder.course.names import listed
from autograder.integrations.api.connection import Failed, Unavailable, in_parallel
from autograder.integrations.api.lms import Change, Progress, Standing
from autograder.reports.tables import cell
from autograder.store.folder import Store
from autograder.store.records import Pushed
from autograder.workflows.pull import Report, read_class
from autograder.workflows.push_plan import Plan, Planner

MAX_NAMES = 10_000  # nobody whose grade did not arrive may go unnamed


def about_earlier_attempts(changes: list[Change]) -> list[str]:
    """A line that names the new grades which Moodle will keep out of its gradebook, if any."""
    grades = [
        f"{change.name} ({cell(change.score)})"
        for change in changes
        if change.standing.is_earlier_attempt and change.score not in (None, change.standing.score)
    ]
    if not grades:
        return []
    return [
        f"NOT FOR THE GRADEBOOK: {listed(grades, MAX_NAMES)}. The grade is for the attempt that "
        "was handed in, but Moodle's gradebook takes only a grade for the newest attempt. If they "
        "hand in nothing more, give that attempt this grade in Moodle."
    ]


@dataclass
class Sending:
    """Carries out one plan, and keeps the records of what each student was sent."""

    planner: Planner
    store: Store
    errors: dict[Change, str] = field(default_factory=dict)

    def send(self, plan: Plan, progress: Progress) -> Report:
        lms = self.planner.lms
        teams: dict[str, list[Change]] = defaultdict(list)  # those who share one grade in the LMS
        for change in plan.changes:
            teams[change.standing.grade_owner].append(change)
        answers = in_parallel(self._send_to_team, list(teams.values()))
        for team, answer in progress("Sending", answers, len(teams)):
            if isinstance(answer, Failed):
                for change in team:
                    self.errors.setdefault(change, str(answer))

        # Saving may open a new attempt, so this must be worked out before the class is read again.
        reminders = about_earlier_attempts([c for c in plan.changes if c not in self.errors])
        now = {standing.student.user: standing for standing in read_class(lms, self.store)}
        for change in plan.changes:
            student = change.standing.student
            change.standing = now.get(student.user) or Standing(student)
        missing = self.planner.still_missing(plan.changes)
        for change in plan.changes:
            self.confirm(change, has_arrived=change not in missing)
        arrived = [change for change in plan.changes if change not in missing]
        lines = [f"Sent, and read back from {lms.system}: {len(arrived)} of {len(plan.changes)}."]
        lines += self._about_penalties(arrived) + reminders
        causes: dict[str, list[str]] = defaultdict(list)
        for change in plan.changes:
            if change in missing:
                has = f"{change.name} has {cell(change.standing.score) or 'no grade'}"
                causes[self.errors.get(change) or self._why_dropped(change)].append(has)
        for cause, names in causes.items():
            lines.append(f"DID NOT ARRIVE: {listed(names, MAX_NAMES)}. {cause}")
        if missing:
            lines.append("The same command sends only what is missing.")
        return Report(lines, is_complete=not missing)

    def confirm(self, change: Change, has_arrived: bool) -> None:
        """Record what the LMS holds now, so that a later push can tell if a person changed it."""
        standing, record = change.standing, self.planner.record_of(change)
        if record.graded_at is None:
            record = replace(record, graded_at=standing.graded_at)
        if has_arrived:
            record = replace(record, page=change.key, sending="")
            if not self.planner.wishes.public:
                record = replace(record, scores=(standing.score,), attempt=standing.student.attempt)
        self._save(record)

    def _send_to_team(self, team: list[Change]) -> None:
        for change in team:
            self.planner.lms.refuse_if_changed(change)
        # The first request changes the grade and status of all members, so record them all first.
        spread = [change.score for change in team if change.score is not None]
        is_cleared = any(change.clears_late for change in team)
        for change in team:
            standing, record = change.standing, self.planner.record_of(change)
            if not self.planner.wishes.public:
                may_hold = tuple(dict.fromkeys([standing.score, change.score, *spread]))
                record = replace(record, scores=may_hold, attempt=standing.student.attempt)
            self._save(replace(record, cleared_late=standing.time) if is_cleared else record)
        fault = None
        for change in team:
            record = self.planner.record_of(change)
            self._save(replace(record, sending=change.key if change.page else "", graded_at=None))
            try:
                self.planner.lms.send(change)
            except Failed as error:
                self.errors[change] = str(error)
                fault = error if isinstance(error, Unavailable) else fault
            else:
                self._save(replace(record, page=change.key, sending="", graded_at=None))
        if fault:
            raise fault  # so that a server which is down ends the run

    def _save(self, record: Pushed) -> None:
        self.store.save_pushed(self.planner.lms.url, record)
        self.planner.pushed[record.user] = record

    def _why_dropped(self, change: Change) -> str:
        if change.clears_late and change.standing.deducted:
            return "Canvas took a second late penalty. Set their status to None there."
        return (
            f"{self.planner.lms.system} reported no error. See whether the grade is locked or "
            "overridden in its gradebook, or whether the assignment has a rubric of its own."
        )

    def _about_penalties(self, arrived: list[Change]) -> list[str]:
        rules, lines = self.planner.rules, []
        graded = [change for change in arrived if change.score]
        deducted = [f"{c.name} {cell(c.standing.deducted)}" for c in graded if c.standing.deducted]
        if deducted:
            lines.append(f"Canvas took its own late penalty: {listed(deducted)}.")
        spared = [c.name for c in graded if c.standing.is_late and not c.standing.deducted]
        if spared and rules.lms_taking_penalty:
            lines.append(
                f"Canvas took no penalty from these late students: {listed(spared)}. Turn on its "
                'late policy, or write penalty_taken_by = "kit" in policy.toml.'
            )
        return lines
