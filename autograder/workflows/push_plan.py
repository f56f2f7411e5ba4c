"""What `push` would send, and whom it holds back. Nothing here changes the LMS."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.rules import Rules
from autograder.files import digest
from autograder.harness.spec import Spec
from autograder.integrations.api.connection import in_parallel
from autograder.integrations.api.lms import Change, Lms, Standing
from autograder.integrations.exports import scaled
from autograder.policy.deadlines import Deadlines
from autograder.policy.grades import Grade
from autograder.reports.tables import cell
from autograder.store.records import Pushed

PULL_AGAIN = "Pull and grade again"
OVERWRITE = "To replace it, add --overwrite, or --overwrite NAME"
INDIVIDUALLY = 'In Canvas, tick "Assign Grades to Each Student Individually"'


@dataclass
class Wishes:
    """What staff asked for."""

    public: bool = False  # feedback from the public checks, with no grade
    early: bool = False  # the full page, even before the deadline
    release: bool = False
    overwrite: set[Grade] = field(default_factory=set)


@dataclass
class Plan:
    """What one push will do. The lists of names are for the preview."""

    changes: list[Change] = field(default_factory=list)
    up_to_date: list[Change] = field(default_factory=list)
    left: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by the cause
    capped: list[str] = field(default_factory=list)
    before_deadline: list[str] = field(default_factory=list)  # they get a grade, but no page


@dataclass
class Planner:
    """Compares the kit's grades with the LMS, and with the records of earlier pushes."""

    lms: Lms
    spec: Spec
    deadlines: Deadlines
    pages: dict[Grade, Path | None]  # every row of the gradebook, with the page for it
    wishes: Wishes
    pushed: dict[str, Pushed]

    @property
    def rules(self) -> Rules:
        return self.deadlines.rules

    def plan(self, standings: list[Standing]) -> Plan:
        plan, now = Plan(), {standing.student.user: standing for standing in standings}
        # Partners share their work, so what holds for one of them holds for all.
        stale, still_open = {}, set()
        for grade in self.pages:
            standing = now.get(grade.enrolled.user) if grade.enrolled else None
            if standing and (cause := self._new_since_pull(grade, standing)):
                stale[grade.work_name] = cause
            if standing and self._is_too_early_for_page(grade, standing):
                still_open.add(grade.work_name)
        rows_of = defaultdict(list)
        wanted: dict[Change, Grade] = {}
        for grade in self.pages:
            user = grade.enrolled.user if grade.enrolled else ""
            rows_of[user].append(grade)
            if cause := stale.get(grade.work_name) or self._nothing_to_send(grade, now.get(user)):
                plan.left[cause].append(grade.student)
                continue
            change = self._change(grade, now[user], plan)
            if change.page and grade.work_name in still_open:
                change.page, change.key = None, ""
                plan.before_deadline.append(change.name)
            wanted[change] = grade
        missing = self.still_missing(list(wanted))
        for change, grade in wanted.items():
            student = change.standing.student
            if len(rows_of[student.user]) > 1:
                plan.left["Held back, as two rows are the same person"].append(change.name)
            elif change not in missing:
                plan.up_to_date.append(change)
            elif grade not in self.wishes.overwrite and (edit := self._manual_edit(change)):
                cause, detail = edit
                plan.left[f"Held back, as {cause}. {OVERWRITE}"].append(change.name + detail)
            else:
                plan.changes.append(change)
        self._keep_teams_whole(plan, standings)
        plan.left[f"Not pulled yet. {PULL_AGAIN}"] += [
            each.student.name for user, each in now.items() if user not in rows_of and each.files
        ]
        return plan

    def record_of(self, change: Change) -> Pushed:
        user = change.standing.student.user
        return self.pushed.get(user) or Pushed(user=user, graded_at=0)

    def still_missing(self, changes: list[Change]) -> set[Change]:
        """The changes that have not fully arrived. If the page has, `change.page` becomes None."""
        with_page = [change for change in changes if change.page]
        for change, has_page in list(in_parallel(self._has_page, with_page)):
            if has_page is True:
                change.page = None
        return {change for change in changes if change.page or not _has_arrived(change)}

    def _has_page(self, change: Change) -> bool:
        record = self.record_of(change)
        if record.page == change.key and not record.sending:
            return True
        if (answer := self.lms.has_page(change)) is not None:
            return answer
        # The page and the grade went in one request. If the new grade is there, so is the page.
        has_changed = len(record.scores) > 1 and change.standing.score == change.score
        return record.sending == change.key and has_changed

    def _is_too_early_for_page(self, grade: Grade, standing: Standing) -> bool:
        """A full page shows hidden checks, so it waits for the class's deadline and their own."""
        if self.wishes.public or self.wishes.early:
            return False
        dues = (self.lms.due, standing.student.due, self.rules.due, self.deadlines.due_of(grade))
        return any(due > datetime.now(UTC) for due in dues if due)

    def _new_since_pull(self, grade: Grade, standing: Standing) -> str:
        """Why the kit's grade may be out of date, or "" if it is not."""
        then, now, system = grade.enrolled, standing.student, self.lms.system
        assert then
        if now.problem:
            return f"Held back, as their work cannot be looked up ({now.problem})"
        if now.owner != then.owner:
            return f"Held back, as their group has changed since the last pull. {PULL_AGAIN}"
        if standing.stamp != then.stamp:
            return f"Held back, as they have resubmitted since the last pull. {PULL_AGAIN}"
        is_same = (now.due, now.is_lateness_waived) == (then.due, then.is_lateness_waived)
        if grade.days_late and not is_same and not self.wishes.public:
            return f"Held back, as their deadline in {system} has changed. {PULL_AGAIN}"
        return ""

    def _nothing_to_send(self, grade: Grade, standing: Standing | None) -> str:
        """Why this student gets nothing, or "" if they get something."""
        system, left = self.lms.system, "Left as they were"
        if standing is None:
            return f"{left}, not in {system}'s class list"
        if standing.student.excused:
            return f"{left}, excused in {system}"
        if grade.excused:
            is_by_roster = grade.person and grade.person.excused
            can_excuse = is_by_roster and system == "Canvas" and not self.wishes.public
            return "" if can_excuse else f"{left}, excused"
        if self.wishes.public:
            # Feedback with no grade would erase an earlier attempt's grade in Moodle's gradebook.
            if standing.score is not None or standing.has_earlier_grade:
                return f"{left}, graded in {system} already"
            if not self.pages[grade]:
                return f"{left}, {'with no result' if grade.work else 'missing'}"
            return ""
        if grade.total is None:
            return f"{left}, {grade.status}"
        was_cleared = standing.late_status == "none" and not standing.student.is_lateness_waived
        if was_cleared and grade.days_late and self.rules.lms_taking_penalty:
            return "Held back, as an earlier push cleared their status. Set it to Late in Canvas"
        return ""

    def _change(self, grade: Grade, standing: Standing, plan: Plan) -> Change:
        change, page = Change(grade.student, standing), self.pages[grade]
        if grade.excused:
            change.excuses = True
            return change
        assert page
        change.page, change.releases = page, self.wishes.release
        change.key = digest([page.read_bytes(), str(standing.student.attempt)])[:12]
        if self.wishes.public:
            return change
        assert grade.total is not None
        maximum = self.lms.maximum
        change.score = max(0, scaled(grade.total, self.spec, maximum) if maximum else grade.total)
        if maximum and self.lms.drops_bonus and change.score > maximum:
            plan.capped.append(f"{grade.student} had {cell(change.score)}")
            change.score = maximum
        change.clears_late = self.rules.kit_takes_penalty and standing.is_late
        return change

    def _manual_edit(self, change: Change) -> tuple[str, str] | None:
        """What a person has done in the LMS that this change would undo, and the details."""
        standing, record, system = change.standing, self.record_of(change), self.lms.system
        known = set(record.scores)  # the grades that the kit may replace
        if record.attempt != standing.student.attempt and system == "Moodle":
            known = {None}  # each attempt has a grade of its own
        if not change.excuses:
            known.add(change.score)
        if standing.score not in known and not self.wishes.public:
            ours = "excused" if change.excuses else cell(change.score)
            detail = f" ({cell(standing.score) or 'no grade'} there, {ours} here)"
            return f"someone has set or changed their grade in {system}", detail
        if change.clears_late and standing.is_lateness_edited:
            return "someone has set their days late in Canvas", ""
        is_hidden = self.lms.has_workflow and not standing.is_visible
        if is_hidden and standing.graded_at and record.graded_at not in (None, standing.graded_at):
            return "someone has saved feedback that Moodle hides until it is released", ""
        return None

    def _keep_teams_whole(self, plan: Plan, standings: list[Standing]) -> None:
        """Canvas gives one member's grade to the whole group, so it must be right for them all."""
        if self.wishes.public:
            return
        teams = defaultdict(list)
        for standing in standings:
            teams[standing.grade_owner].append(standing)
        wanted = {change.standing: change for change in plan.changes + plan.up_to_date}
        kept = []
        for change in plan.changes:
            if cause := _harm_to_partners(change, teams[change.standing.grade_owner], wanted):
                plan.left[f"Held back, as {cause}"].append(change.name)
            else:
                kept.append(change)
        plan.changes = kept


def _harm_to_partners(change: Change, team: list[Standing], wanted: dict[Standing, Change]) -> str:
    """What would go wrong when Canvas applies a change to the whole team, or "" if nothing."""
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
    """Whether the LMS has all of a change, other than its page."""
    standing = change.standing
    if change.excuses:
        return standing.student.excused
    if (change.releases and not standing.is_visible) or (change.clears_late and standing.deducted):
        return False
    return change.score is None or change.score == standing.score
