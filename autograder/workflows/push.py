"""`autograder push`: grades and feedback pages, straight into Moodle or Canvas."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from autograder.course import Assignment
from autograder.course.names import listed
from autograder.course.rules import Rules
from autograder.harness.spec import UsageError
from autograder.integrations.api.addresses import connect, read_address
from autograder.integrations.api.connection import Failed, Stop
from autograder.integrations.api.lms import Change, Lms, Progress
from autograder.policy.attempts import last_pull
from autograder.policy.deadlines import Deadlines
from autograder.policy.grades import Grade
from autograder.policy.marks import GradeFinder
from autograder.reports.tables import cell
from autograder.store.folder import Store
from autograder.workflows.export import check_samples, current_results
from autograder.workflows.gradebook import Records, gradebook, publish
from autograder.workflows.public_feedback import public_pages
from autograder.workflows.pull import Report, read_class
from autograder.workflows.push_plan import Plan, Planner, PlanOptions
from autograder.workflows.push_sending import MAX_NAMES, PlanSender, about_earlier_attempts


@dataclass
class Options:
    """The options of `autograder push`."""

    timeout: float
    public: bool = False
    early: bool = False
    release: bool = False
    overwrite: list[str] | None = None  # whose changes in the LMS to replace; empty for everyone's
    allow_samples: bool = False
    sandbox: bool = True
    jobs: int | None = None


def push(
    assignment: Assignment,
    store: Store,
    options: Options,
    show: Callable[..., None],
    ask: Callable[[], bool] | None,
    progress: Progress,
) -> Report:
    """Show what would change in the LMS. Then send it, unless `ask` returns False."""
    store.check_owner()
    pulled = last_pull(store.downloads())
    if pulled is None:
        raise UsageError(
            f"Nothing has been pulled into {store.root}. Run `autograder pull {assignment.id} URL` "
            "and grade first, or use `autograder export`."
        )
    check_samples(assignment, options.allow_samples)
    lms = connect(read_address(pulled.url), options.timeout)
    lms.check_can_take(grades=not options.public)
    if options.public and options.early:
        raise UsageError("--public never shows hidden checks. Leave out --early or --public.")
    if options.release and not lms.has_workflow:
        raise UsageError(
            "--release is only for an assignment with Moodle's marking workflow. Leave it out."
        )
    with ExitStack() as stack:
        saved_in_app = store.saved_in_app()
        deadlines, pages = _pages(stack, assignment, store, options, progress)
        if not options.public:
            _check_penalty_is_taken_once(lms, deadlines.rules, list(pages))
        overwrite = _rows_to_overwrite(options.overwrite, list(pages))
        plan_options = PlanOptions(options.public, options.early, options.release, overwrite)
        pushed = store.pushed(lms.url)
        planner = Planner(lms, assignment.spec, deadlines, pages, plan_options, pushed)
        sender = PlanSender(planner, store)
        plan = _plan(planner, store, progress)
        for change in plan.up_to_date:
            sender.confirm(change, has_arrived=True)
        show(*_preview(planner, plan, store))
        if not plan.changes:
            return Report(["There is nothing to send."])
        if ask:
            if not ask():
                return _nothing_sent("With --yes, push does not ask.")
            # The answer may have taken long, so look again for changes.
            if store.saved_in_app() != saved_in_app:
                return _nothing_sent("Marks have changed meanwhile. Push again.")
            agreed = _summary(plan)
            plan = _plan(planner, store, progress)
            if _summary(plan) != agreed:
                return _nothing_sent(f"{lms.system} has changed meanwhile. Push again.")
        try:
            return sender.send(plan, progress)
        except (Stop, Failed) as error:
            advice = "Some may have been sent: pushing again sends only what is missing."
            raise UsageError(f"{error} {advice}") from None


def _nothing_sent(explanation: str) -> Report:
    return Report([f"Nothing was sent. {explanation}"], is_complete=False)


def _pages(
    stack: ExitStack, assignment: Assignment, store: Store, options: Options, progress: Progress
) -> tuple[Deadlines, dict[Grade, Path | None]]:
    """Bring the pages up to date, and return them. The store is locked until `stack` closes."""
    if options.public:
        stack.enter_context(store.locked())
        pages = public_pages(
            assignment,
            store,
            options.sandbox,
            options.jobs,
            lambda students: progress("Checking", students, len(students)),
        )
        return Records(assignment, store).deadlines(), pages
    records, works = stack.enter_context(current_results(assignment, store))
    book = gradebook(records, works)
    publish(records, book)
    pages = {grade: store.feedback_page(grade.student) for grade in book.grades}
    return records.deadlines(), pages


def _plan(planner: Planner, store: Store, progress: Progress) -> Plan:
    """Read the class from the LMS again, and compare it with the kit's grades."""
    snapshots = read_class(planner.lms, store)
    late = {grade.enrolled.user for grade in planner.pages if grade.enrolled and grade.days_late}
    students = [each.student for each in snapshots if each.student.user in late]
    planner.lms.add_deadlines(students, progress)
    return planner.plan(snapshots)


def _summary(plan: Plan) -> set[tuple[object, ...]]:
    """Return the parts of a plan that staff agree to when they say yes."""
    return {
        (each.name, each.snapshot.score, each.score, each.key, each.snapshot.is_visible)
        for each in plan.changes
    }


def _rows_to_overwrite(names: list[str] | None, grades: list[Grade]) -> set[Grade]:
    """Return the students whom --overwrite names. `names` is None without that option."""
    if names is None:
        return set()
    if not names:  # --overwrite with no name means everyone
        return set(grades)
    finder = GradeFinder(grades)
    found = set()
    for name in names:
        grade = finder.find(name)
        if grade is None:
            raise UsageError(f"--overwrite: {name!r} is not exactly one student in grades.csv.")
        found.add(grade)
    return found


def _check_penalty_is_taken_once(lms: Lms, rules: Rules, grades: list[Grade]) -> None:
    if rules.kit_takes_penalty and lms.takes_penalty:
        raise UsageError(
            'Both the kit and Moodle would take a late penalty. Turn off "Grade penalties" in '
            'the assignment\'s settings, or write penalty_taken_by = "moodle" in policy.toml.'
        )
    left_to = rules.lms_taking_penalty
    will_be_taken = left_to == lms.system and lms.takes_penalty is not False
    if left_to and not will_be_taken and any(grade.days_late for grade in grades):
        raise UsageError(
            f"policy.toml leaves the late penalty to {left_to}, but this assignment in "
            f'{lms.system} would take none. Write penalty_taken_by = "kit".'
        )


def _preview(planner: Planner, plan: Plan, store: Store) -> list[str]:
    """Return the lines that tell staff what a push would do."""
    lms, changes, is_public = planner.lms, plan.changes, planner.options.public
    lines = [f'{lms.system}: "{lms.title}", {lms.url}']
    if changes:
        what = "feedback from the public checks, with no grade" if is_public else "grades"
        lines.append(f"To send, {what}:")
        lines += [f"  {change.name}: {_described(change)}" for change in changes]
    for reason, names in plan.not_sent.items():
        lines.append(f"{reason}: {listed(names, MAX_NAMES)}.")
    if plan.capped:
        capped = listed(plan.capped, MAX_NAMES)
        lines.append(f"Capped at {cell(lms.maximum)}, as Moodle drops a higher grade: {capped}.")
    if plan.before_deadline:
        lines.append(
            "No feedback page yet, as it shows hidden checks and their deadline has not passed: "
            f"{listed(plan.before_deadline)}. Push again after the deadline, or add --early."
        )
    lines.append(f"{len(changes)} to send, {len(plan.up_to_date)} up to date.")
    if not changes:
        return lines
    if is_public:
        folder = store.for_public_checks().feedback_folder
        return [*lines, f"The pages are in {folder}.", *lms.remarks(changes)]
    if lms.maximum and lms.maximum != planner.spec.points:
        points = cell(planner.spec.points)
        lines.append(f"Totals are scaled from {points} points to {cell(lms.maximum)}.")
    if any(change.clears_late for change in changes):
        lines.append("The kit takes the late penalty, so it clears Canvas's status Late.")
    return lines + lms.remarks(changes) + about_earlier_attempts(changes)


def _described(change: Change) -> str:
    """Say in a few words what one student will be sent."""
    before = change.snapshot.score
    parts = []
    if change.excuses or change.score not in (None, before):
        after = "excused" if change.excuses else cell(change.score)
        parts.append(f"{cell(before) or 'no grade'} -> {after}")
    if change.page:
        parts.append("feedback page")
    if change.releases and not change.snapshot.is_visible:
        parts.append("release")
    if change.clears_late:
        parts.append("no penalty by Canvas")
    return ", ".join(parts)
