"""What `push` would send, and whom it holds back. Nothing here changes the LMS."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course.rules import Rules
from autograder.files import digest
from autograder.harness.spec import Spec
from autograder.integrations.api.connection import in_parallel
from autograder.integrations.api.lms import Change, Lms, Standing
from autograder.integrations.exports import scaled
from autograder.policy.grades import Grade
from autograder.reports.tables import cell
from autograder.store.records import Pushed

PULL_AGAIN = "Pull and grade again"
OVERWRITE = "To replace it, add --overwrite, or --overwrite NAME"


@dataclass
class Wishes:
    """What staff asked for."""

    public: bool = False  # feedback from the public checks, with no grade
    release: bool = False
    overwrite: set[Grade] = field(default_factory=set)


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    up_to_date: list[Change] = field(default_factory=list)
    left: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by the cause
    capped: list[str] = field(default_factory=list)


@dataclass
class Planner:
    lms: Lms
    spec: Spec
    rules: Rules
    pages: dict[Grade, Path | None]  # every row of the gradebook, with the page for it
    wishes: Wishes
    pushed: dict[str, Pushed]

    def plan(self, standings: list[Standing]) -> Plan:
        plan, now = Plan(), {standing.student.user: standing for standing in standings}
        stale = {}  # partners share their work, so what is new for one holds back all
        for grade in self.pages:
            standing = now.get(grade.enrolled.user) if grade.enrolled else None
            if standing and (cause := self._new_since_pull(grade, standing)):
                stale[grade.work_name] = cause
        rows_of = defaultdict(list)
        wanted: dict[Change, Grade] = {}
        for grade in self.pages:
            user = grade.enrolled.user if grade.enrolled else ""
            rows_of[user].append(grade)
            if cause := stale.get(grade.work_name) or self._nothing_to_send(grade, now.get(user)):
                plan.left[cause].append(grade.student)
            else:
                wanted[self._change(grade, now[user], plan)] = grade
        missing = self.still_missing(list(wanted))
        teams = self.teams(standings)
        for change, grade in wanted.items():
            student = change.standing.student
            if len(rows_of[student.user]) > 1:
                plan.left["Held back, as two rows are the same person"].append(change.name)
            elif change not in missing:
                plan.up_to_date.append(change)
            elif grade not in self.wishes.overwrite and (edit := self._edit(change)):
                cause, detail = edit
                plan.left[f"Held back, as {cause}. {OVERWRITE}"].append(change.name + detail)
            else:
                plan.changes.append(change)
        self._keep_teams_whole(plan, teams)
        plan.left[f"Not pulled yet. {PULL_AGAIN}"] += [
            each.student.name for user, each in now.items() if user not in rows_of and each.files
        ]
        return plan

    def record_of(self, change: Change) -> Pushed:
        user = change.standing.student.user
        return self.pushed.get(user) or Pushed(user=user, graded_at=0)

    def teams(self, standings: list[Standing]) -> dict[str, list[Standing]]:
        """For each owner of a submission, all whose grade changes when one of them gets one."""
        teams = defaultdict(list)
        for standing in standings:
            if self.lms.grades_teams_as_one and not self.wishes.public:
                teams[standing.student.owner].append(standing)
        return teams

    def still_missing(self, changes: list[Change]) -> set[Change]:
        """The changes that the LMS lacks, or lacks a part of. A page that it has is taken out."""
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
        # The page went in one request with the grade, so a grade that has changed vouches for it.
        has_changed = len(record.scores) > 1 and change.standing.score == change.score
        return record.sending == change.key and has_changed

    def _new_since_pull(self, grade: Grade, standing: Standing) -> str:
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
            if standing.score is not None:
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

    def _edit(self, change: Change) -> tuple[str, str] | None:
        """What a person has done in the LMS that this change would undo, and the details."""
        standing, record, system = change.standing, self.record_of(change), self.lms.system
        known = {change.score, *record.scores} if not change.excuses else set(record.scores)
        if record.attempt != standing.student.attempt and system == "Moodle":
            known.add(None)  # each attempt has a grade of its own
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

    def _keep_teams_whole(self, plan: Plan, teams: dict[str, list[Standing]]) -> None:
        """Canvas gives one member's grade to the whole group, so it must be right for them all."""
        wanted = {change.standing: change for change in plan.changes + plan.up_to_date}
        kept = []
        for change in plan.changes:
            members = teams.get(change.standing.student.owner, []) if not change.excuses else []
            others = [wanted.get(each) for each in members if not each.student.excused]
            if not all(others):
                cause = "Held back, as Canvas would give their grade to a partner who is left out"
            elif any(
                other and not other.excuses and other.score != change.score for other in others
            ):
                cause = (
                    "Held back, as partners have different totals. In Canvas, tick "
                    '"Assign Grades to Each Student Individually"'
                )
            else:
                kept.append(change)
                continue
            plan.left[cause].append(change.name)
        plan.changes = kept


def _has_arrived(change: Change) -> bool:
    """Whether the LMS has all of a change, other than its page."""
    standing = change.standing
    if change.excuses:
        return standing.student.excused
    if (change.releases and not standing.is_visible) or (change.clears_late and standing.deducted):
        return False
    return change.score is None or change.score == standing.score
