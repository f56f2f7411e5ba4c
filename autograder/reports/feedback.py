"""The page of feedback for one student."""

import re
from dataclasses import dataclass, field, replace

import msgspec

from autograder.course import Assignment
from autograder.files import write_if_changed
from autograder.harness.checking.results import ItemResult, Outcome
from autograder.harness.spec import Item
from autograder.policy.grades import Grade, Topic
from autograder.reports import excerpts, explanations, privacy
from autograder.reports.rendering import assignment_environment, state
from autograder.store.folder import Store
from autograder.store.records import Result

MOST_BASIC_FIRST = ["crash", "raised", "overrun", "unsure", "wrong", "unwritten"]
SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
CALLED = re.compile(r"(?:\w+ = )?([\w.]{1,200})\(")
MANY_ITEMS = 30  # with more, the items that have full marks are folded away


@dataclass(eq=False)
class Row:
    """One rubric item as the page shows it."""

    item: Item
    graded: ItemResult | None
    points: float | None = None
    state: str = "open"  # the CSS class of its score
    is_marked: bool = False  # by a person
    failed: list[Outcome] = field(default_factory=list)  # the most basic first
    code: excerpts.Excerpt | None = None
    alike: list["Row"] = field(default_factory=list)  # later items that fail in the same way
    card: str = ""  # the id of the item whose card explains this one

    @property
    def needs_fixing(self) -> bool:
        if self.graded is None or self.graded.passed:
            return False
        if self.is_marked and self.state == "full":
            return False
        return not self.is_secret

    @property
    def is_secret(self) -> bool:
        """Whether it is one secret check, of which there is nothing to say but the verdict."""
        return bool(self.graded and [o.secret for o in self.graded.outcomes] == [True])


class Feedback:
    """Makes the feedback pages of one assignment. Each depends on its own student alone."""

    def __init__(self, assignment: Assignment) -> None:
        self.items = assignment.spec.items
        self.template = assignment_environment(assignment).get_template("feedback.html")
        self.has_test_script = (assignment.folder / "test.py").exists()

    def write(self, grade: Grade, store: Store) -> Result | None:
        """Write a student's page, and return the result that it shows."""
        result = result_of(grade, store)
        write_if_changed(store.feedback_page(grade.student), self.page(grade, result).encode())
        return result

    def page(self, grade: Grade, result: Result | None) -> str:
        result = result and privacy.without_secrets(result)
        rows = [_row(item, result) for item in self.items]
        for row in rows:
            row.points, row.is_marked = grade.points[row.item.id], row.item.id in grade.marked
            row.state = state(row.points, row.item.points)
            if not row.item.points and row.failed and not row.is_marked:
                row.state = "zero"  # it is worth nothing, but must not look right
        return self._render(grade.team or grade.student, grade, result, rows)

    def public_page(self, name: str, result: Result) -> str:
        """A page from the public checks alone, with no points."""
        result = privacy.public_part(result)
        rows = [_row(item, result) for item in self.items]
        for row in rows:
            if row.graded and not row.graded.review:
                checks = len(row.graded.outcomes)
                row.state = state(checks - len(row.failed), checks)
        return self._render(name, None, result, rows)

    def _render(
        self, name: str, grade: Grade | None, result: Result | None, rows: list[Row]
    ) -> str:
        is_long = len(rows) > MANY_ITEMS
        return self.template.render(
            name=name,
            grade=grade,
            result=result,
            rows=rows,
            merged=_merged,
            cards=_cards(rows, result.sources, is_long) if result else [],
            is_long=is_long,
            is_closed=bool(grade and (grade.excused or explanations.is_total_set(grade))),
            is_penalty_open=bool(grade and grade.doubts.keys() & {Topic.TIME, Topic.SLIP_DAYS}),
            has_test_script=self.has_test_script,
        )


def result_of(grade: Grade, store: Store) -> Result | None:
    return store.result(grade.work.student, grade.work.attempt.id) if grade.work else None


def _row(item: Item, result: Result | None) -> Row:
    def rank(outcome: Outcome) -> tuple[bool, int, bool]:
        assert outcome.problem
        return outcome.secret, MOST_BASIC_FIRST.index(outcome.problem.kind), outcome.hidden

    graded = result.items.get(item.id) if result and not item.manual else None
    failed = [outcome for outcome in graded.outcomes if outcome.problem] if graded else []
    return Row(item, graded, failed=sorted(failed, key=rank))


def _cards(rows: list[Row], sources: dict[str, str], is_long: bool) -> list[Row]:
    """The items to fix. On a long page, those that fail in the same way share a card."""
    cards: dict[object, Row] = {}
    for row in sorted((row for row in rows if row.needs_fixing), key=_order):
        cause = _likely_cause(row) if is_long else None
        first = cards.setdefault(cause or row.item.id, row)
        row.card = first.item.id
        if first is not row:
            first.alike.append(row)
        elif row.failed and (problem := row.failed[0].problem) and not row.failed[0].secret:
            row.code = excerpts.excerpt(row.item, problem, sources)
    return list(cards.values())


def _order(row: Row) -> tuple[bool, bool, bool]:
    """Syntax errors go first; items without points, and unwritten ones, go last."""
    assert row.graded
    errors = (problem.error for problem in row.graded.problems if problem.error)
    is_broken = any(error.type in SYNTAX_ERRORS for error in errors)
    return not is_broken, row.graded.is_unwritten, not row.item.points


def _likely_cause(row: Row) -> tuple[object, ...] | None:
    """For an item of one check: the exception and its place, or else the function that it calls."""
    assert row.graded
    if len(row.graded.outcomes) != 1 or not row.failed or row.graded.review or row.is_marked:
        return None
    problem = row.graded.problems[0]
    if error := problem.error:
        return (error.type, error.file, error.line) if error.file else (str(error),)
    called = CALLED.match(problem.calls[-1]) if problem.calls else None
    return (called[1],) if called else None


def _merged(rows: list[Row]) -> list[Row]:
    """Rows for a table, with one for all the secret checks that have the same title and state."""
    groups: dict[object, list[Row]] = {}
    for row in rows:
        is_plain = row.is_secret and not row.is_marked and row.points is not None
        groups.setdefault((row.item.title, row.state) if is_plain else row, []).append(row)
    return [group[0] if len(group) == 1 else _together(group) for group in groups.values()]


def _together(rows: list[Row]) -> Row:
    first, worth = rows[0], round(sum(row.item.points for row in rows), 2)
    title = f"{first.item.title} ({len(rows)} of them)"
    item = msgspec.structs.replace(first.item, title=title, points=worth)
    return replace(first, item=item, points=round(sum(row.points or 0 for row in rows), 2))
