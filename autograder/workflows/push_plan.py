"""Works out what `push` would send, and whom it holds back. Nothing here changes the LMS."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.rules import Rules
from autograder.files import digest
from autograder.harness.spec import Spec
from autograder.integrations.api.connection import in_parallel
from autograder.integrations.api.lms import Change, Lms, Snapshot
from autograder.integrations.exports import scaled
from autograder.policy.deadlines import Deadlines
from autograder.policy.grades import Grade
from autograder.reports.tables import cell
from autograder.store.records import Pushed

UNCHANGED = "Left as they were"
PULL_AGAIN = "Pull and grade again"
OVERWRITE = "To replace it, add --overwrite, or --overwrite NAME"
INDIVIDUALLY = 'In Canvas, tick "Assign Grades to Each Student Individually"'


@dataclass
class PlanOptions:
    """The options that decide what is sent."""

    public: bool = False  # feedback from the public checks, with no grade
    early: bool = False  # the full page, even before the deadline
    release: bool = False
    overwrite: set[Grade] = field(default_factory=set)


@dataclass
class Plan:
    """What one push will do. The lists of names are for the preview."""

    changes: list[Change] = field(default_factory=list)
    up_to_date: list[Change] = field(default_factory=list)
    not_sent: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason
    capped: list[str] = field(default_factory=list)
    before_deadline: list[str] = field(default_factory=list)  # they get a grade, but no page


@dataclass
class Planner:
    """Compares the kit's grades with the LMS, and with the records of earlier pushes."""

    lms: Lms
    spec: Spec
    deadlines: Deadlines
    pages: dict[Grade, Path | None]  # every row of the gradebook, with the page for it
    options: PlanOptions
    pushed: dict[str, Pushed]

    @property
    def rules(self) -> Rules:
        return self.deadlines.rules

    def plan(self, snapshots: list[Snapshot]) -> Plan:
        """Decide what to send, given the class as the LMS has it now."""
        plan = Plan()
        by_user = {snapshot.student.user: snapshot for snapshot in snapshots}
        row_counts = Counter(_user_of(grade) for grade in self.pages)
        wanted = self._wanted_changes(by_user, plan)
        missing = self.still_missing(list(wanted))
        for change, grade in wanted.items():
            if row_counts[_user_of(grade)] > 1:
                plan.not_sent["Held back, as two rows are the same person"].append(change.name)
            elif change not in missing:
                plan.up_to_date.append(change)
            elif grade not in self.options.overwrite and (edit := self._manual_edit(change)):
                cause, detail = edit
                plan.not_sent[f"Held back, as {cause}. {OVERWRITE}"].append(change.name + detail)
            else:
                plan.changes.append(change)
        self._hold_back_mixed_teams(plan, snapshots)
        for user, snapshot in by_user.items():
            if snapshot.files and user not in row_counts:
                plan.not_sent[f"Not pulled yet. {PULL_AGAIN}"].append(snapshot.student.name)
        return plan

    def _wanted_changes(self, by_user: dict[str, Snapshot], plan: Plan) -> dict[Change, Grade]:
        """Return what each student should have in the LMS. The others are noted in `plan`."""
        # Partners share their work, so what holds for one of them holds for all.
        why_outdated: dict[str, str] = {}
        before_deadline: set[str] = set()
        for grade in self.pages:
            snapshot = by_user.get(_user_of(grade))
            if snapshot is None:
                continue
            if reason := self._why_outdated(grade, snapshot):
                why_outdated[grade.work_name] = reason
            if self._is_too_early_for_page(grade, snapshot):
                before_deadline.add(grade.work_name)
        wanted = {}
        for grade in self.pages:
            snapshot = by_user.get(_user_of(grade))
            reason = why_outdated.get(grade.work_name) or self._why_nothing_to_send(grade, snapshot)
            if reason:
                plan.not_sent[reason].append(grade.student)
                continue
            assert snapshot
            change = self._change(grade, snapshot, plan)
            if change.page and grade.work_name in before_deadline:
                change.page, change.key = None, ""
                plan.before_deadline.append(change.name)
            wanted[change] = grade
        return wanted

    def record_of(self, change: Change) -> Pushed:
        """Return the record of what earlier pushes have sent to this student."""
        user = change.snapshot.student.user
        return self.pushed.get(user) or Pushed(user=user, graded_at=0)

    def still_missing(self, changes: list[Change]) -> set[Change]:
        """Return the changes that have not fully arrived.

        Where the page has arrived, this sets `change.page` to None.
        """
        with_page = [change for change in changes if change.page]
        for change, has_page in list(in_parallel(self._has_page, with_page)):
            if has_page is True:
                change.page = None
        return {change for change in changes if change.page or not _has_arrived(change)}

    def _has_page(self, change: Change) -> bool:
        record = self.record_of(change)
        if record.page == change.key and not record.sending:
            return True
        answer = self.lms.has_page(change)
        if answer is not None:
            return answer
        # The page and the grade went in one request. If the new grade is there, so is the page.
        has_changed = len(record.scores) > 1 and change.snapshot.score == change.score
        return record.sending == change.key and has_changed

    def _is_too_early_for_page(self, grade: Grade, snapshot: Snapshot) -> bool:
        """Return whether a deadline is still ahead. A full page shows hidden checks."""
        if self.options.public or self.options.early:
            return False
        dues = (self.lms.due, snapshot.student.due, self.rules.due, self.deadlines.due_of(grade))
        return any(due > datetime.now(UTC) for due in dues if due)

    def _why_outdated(self, grade: Grade, snapshot: Snapshot) -> str:
        """Return why the kit's grade may be out of date, or "" if it is not."""
        then, now = grade.enrolled, snapshot.student
        system = self.lms.system
        assert then
        if now.problem:
            return f"Held back, as their work cannot be looked up ({now.problem})"
        if now.owner != then.owner:
            return f"Held back, as their group has changed since the last pull. {PULL_AGAIN}"
        if snapshot.stamp != then.stamp:
            return f"Held back, as they have resubmitted since the last pull. {PULL_AGAIN}"
        is_same = (now.due, now.is_lateness_waived) == (then.due, then.is_lateness_waived)
        if grade.days_late and not is_same and not self.options.public:
            return f"Held back, as their deadline in {system} has changed. {PULL_AGAIN}"
        return ""

    def _why_nothing_to_send(self, grade: Grade, snapshot: Snapshot | None) -> str:
        """Return why this student gets nothing, or "" if they get something."""
        system = self.lms.system
        if snapshot is None:
            return f"{UNCHANGED}, not in {system}'s class list"
        if snapshot.student.excused:
            return f"{UNCHANGED}, excused in {system}"
        if grade.excused:
            is_by_roster = grade.person and grade.person.excused
            can_excuse = is_by_roster and system == "Canvas" and not self.options.public
            return "" if can_excuse else f"{UNCHANGED}, excused"
        if self.options.public:
            # Feedback with no grade would erase an earlier attempt's grade in Moodle's gradebook.
            if snapshot.score is not None or snapshot.has_earlier_grade:
                return f"{UNCHANGED}, graded in {system} already"
            if not self.pages[grade]:
                return f"{UNCHANGED}, {'with no result' if grade.work else 'missing'}"
            return ""
        if grade.total is None:
            return f"{UNCHANGED}, {grade.status}"
        was_cleared = snapshot.late_status == "none" and not snapshot.student.is_lateness_waived
        if was_cleared and grade.days_late and self.rules.lms_taking_penalty:
            return "Held back, as an earlier push cleared their status. Set it to Late in Canvas"
        return ""

    def _change(self, grade: Grade, snapshot: Snapshot, plan: Plan) -> Change:
        change = Change(grade.student, snapshot)
        if grade.excused:
            change.excuses = True
            return change
        page = self.pages[grade]
        assert page
        change.page = page
        change.releases = self.options.release
        change.key = digest([page.read_bytes(), str(snapshot.student.attempt)])[:12]
        if self.options.public:
            return change
        assert grade.total is not None
        maximum = self.lms.maximum
        score = scaled(grade.total, self.spec, maximum) if maximum else grade.total
        change.score = max(0, score)
        if maximum and self.lms.drops_bonus and change.score > maximum:
            plan.capped.append(f"{grade.student} had {cell(change.score)}")
            change.score = maximum
        change.clears_late = self.rules.kit_takes_penalty and snapshot.is_late
        return change

    def _manual_edit(self, change: Change) -> tuple[str, str] | None:
        """Return what a person did in the LMS that this change would undo, and its details."""
        snapshot, record, system = change.snapshot, self.record_of(change), self.lms.system
        replaceable = set(record.scores)
        if record.attempt != snapshot.student.attempt and system == "Moodle":
            replaceable = {None}  # each attempt has a grade of its own
        if not change.excuses:
            replaceable.add(change.score)
        if snapshot.score not in replaceable and not self.options.public:
            ours = "excused" if change.excuses else cell(change.score)
            detail = f" ({cell(snapshot.score) or 'no grade'} there, {ours} here)"
            return f"someone has set or changed their grade in {system}", detail
        if change.clears_late and snapshot.is_lateness_edited:
            return "someone has set their days late in Canvas", ""
        is_hidden = self.lms.has_workflow and not snapshot.is_visible
        if is_hidden and snapshot.graded_at and record.graded_at not in (None, snapshot.graded_at):
            return "someone has saved feedback that Moodle hides until it is released", ""
        return None

    def _hold_back_mixed_teams(self, plan: Plan, snapshots: list[Snapshot]) -> None:
        """Hold back any grade that is wrong for a partner: Canvas gives it to the whole group."""
        if self.options.public:
            return
        teams = defaultdict(list)
        for snapshot in snapshots:
            teams[snapshot.grade_owner].append(snapshot)
        wanted = {change.snapshot: change for change in plan.changes + plan.up_to_date}
        kept = []
        for change in plan.changes:
            if cause := _harm_to_partners(change, teams[change.snapshot.grade_owner], wanted):
                plan.not_sent[f"Held back, as {cause}"].append(change.name)
            else:
                kept.append(change)
        plan.changes = kept


def _user_of(grade: Grade) -> str:
    """Return the LMS's id for a student, or "" if `pull` did not bring them."""
    return grade.enrolled.user if grade.enrolled else ""


def _harm_to_partners(change: Change, team: list[Snapshot], wanted: dict[Snapshot, Change]) -> str:
    """Return what would go wrong if Canvas applied a change to the team, or "" if nothing."""
    if change.excuses:  # an excuse is for one student only
        return ""
    for member in team:
        theirs = wanted.get(member)
        if member.student.excused or (theirs and theirs.excuses):
            if change.clears_late:
                return f"clearing their status Late would end a partner's excuse. {INDIVIDUALLY}"
        elif theirs is None:
            return "Canvas would give their grade to a partner who is left out"
        elif theirs.score != change.score:
            return f"partners have different totals. {INDIVIDUALLY}"
    return ""


def _has_arrived(change: Change) -> bool:
    """Return whether the LMS has all of a change, other than its page."""
    snapshot = change.snapshot
    if change.excuses:
        return snapshot.student.excused
    if change.releases and not snapshot.is_visible:
        return False
    if change.clears_late and snapshot.deducted:
        return False
    return change.score is None or change.score == snapshot.score
