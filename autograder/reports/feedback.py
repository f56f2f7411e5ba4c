"""Makes the page of feedback for each student."""

import re
from dataclasses import dataclass, field, replace

import msgspec

from autograder.course import Assignment
from autograder.files import write_if_changed
from autograder.harness.checking.results import ItemResult, Outcome
from autograder.harness.spec import Item
from autograder.policy.grades import Grade, Topic
from autograder.reports import excerpts, explanations, privacy
from autograder.reports.rendering import page_renderer, score_state
from autograder.store.folder import Store
from autograder.store.records import Result

MOST_BASIC_FIRST = ["crash", "raised", "overrun", "unsure", "wrong", "unwritten"]
SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
CALLED_NAME = re.compile(r"(?:\w+ = )?([\w.]{1,200})\(")
MANY_ITEMS = 30  # with more, the items that have full marks are folded away


@dataclass(eq=False)
class Row:
    """One rubric item as the page shows it."""

    item: Item
    graded: ItemResult | None
    points: float | None = None
    state: str = "open"  # see `score_state`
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
        """Whether the item is one secret check. The page then says only whether it passed."""
        outcomes = self.graded.outcomes if self.graded else []
        return len(outcomes) == 1 and outcomes[0].secret


class Feedback:
    """Makes the feedback pages of one assignment. Each depends on its own student alone."""

    def __init__(self, assignment: Assignment) -> None:
        self.items = assignment.spec.items
        self.render_page = page_renderer(assignment, "feedback.html")
        self.has_test_script = (assignment.folder / "test.py").exists()

    def write(self, grade: Grade, store: Store) -> Result | None:
        """Write a student's page, and return the result that it shows."""
        result = result_of(grade, store)
        write_if_changed(store.feedback_page(grade.student), self.page(grade, result).encode())
        return result

    def page(self, grade: Grade, result: Result | None) -> str:
        """Return a student's page as HTML."""
        if result:
            result = privacy.without_secrets(result)
        rows = [_row(item, result) for item in self.items]
        for row in rows:
            row.points = grade.points[row.item.id]
            row.is_marked = row.item.id in grade.marked
            row.state = score_state(row.points, row.item.points)
            if not row.item.points and row.failed and not row.is_marked:
                row.state = "zero"  # it is worth nothing, but must not look right
        return self._render(grade.team or grade.student, grade, result, rows)

    def public_page(self, name: str, result: Result) -> str:
        """Return a page that shows the public checks alone, with no points."""
        result = privacy.public_part(result)
        rows = [_row(item, result) for item in self.items]
        for row in rows:
            if row.graded and not row.graded.review:
                checks = len(row.graded.outcomes)
                row.state = score_state(checks - len(row.failed), checks)
        return self._render(name, None, result, rows)

    def _render(
        self, name: str, grade: Grade | None, result: Result | None, rows: list[Row]
    ) -> str:
        is_long = len(rows) > MANY_ITEMS
        is_final = is_penalty_open = False
        if grade:
            is_final = grade.excused or explanations.is_total_set(grade)
            is_penalty_open = Topic.TIME in grade.doubts or Topic.SLIP_DAYS in grade.doubts
        return self.render_page(
            name=name,
            grade=grade,
            result=result,
            rows=rows,
            check_state=_check_state,
            merge_secret_rows=_merge_secret_rows,
            cards=_cards(rows, result.sources, is_long) if result else [],
            is_long=is_long,
            is_final=is_final,  # nothing more will be marked
            is_penalty_open=is_penalty_open,
            has_test_script=self.has_test_script,
        )


def result_of(grade: Grade, store: Store) -> Result | None:
    """Read the stored result of the work that counts for a student."""
    return store.result(grade.work.student, grade.work.attempt.id) if grade.work else None


def _row(item: Item, result: Result | None) -> Row:
    def rank(outcome: Outcome) -> tuple[bool, int, bool]:
        assert outcome.problem
        return outcome.secret, MOST_BASIC_FIRST.index(outcome.problem.kind), outcome.hidden

    graded = result.items.get(item.id) if result and not item.manual else None
    failed = [outcome for outcome in graded.outcomes if outcome.problem] if graded else []
    return Row(item, graded, failed=sorted(failed, key=rank))


def _check_state(outcome: Outcome) -> str:
    """Return the state of one check, in the words of `score_state`."""
    if outcome.problem is None:
        return "full"
    return "open" if outcome.problem.undecided else "zero"


def _cards(rows: list[Row], sources: dict[str, str], is_long: bool) -> list[Row]:
    """Return the items to fix. On a long page, those that fail in the same way share a card."""
    cards: list[Row] = []
    card_by_cause: dict[tuple[object, ...], Row] = {}
    for row in sorted((row for row in rows if row.needs_fixing), key=_card_order):
        cause = _likely_cause(row) if is_long else None
        card = card_by_cause.setdefault(cause, row) if cause else row
        row.card = card.item.id
        if card is row:
            row.code = _code_to_show(row, sources)
            cards.append(row)
        else:
            card.alike.append(row)
    return cards


def _code_to_show(row: Row, sources: dict[str, str]) -> excerpts.Excerpt | None:
    """Return the student's code for an item's most basic failure, unless that check is secret."""
    if not row.failed or row.failed[0].secret:
        return None
    problem = row.failed[0].problem
    assert problem
    return excerpts.excerpt(row.item, problem, sources)


def _card_order(row: Row) -> tuple[bool, bool, bool]:
    """Sort syntax errors first, and unwritten items and those without points last."""
    assert row.graded
    errors = (problem.error for problem in row.graded.problems if problem.error)
    has_syntax_error = any(error.type in SYNTAX_ERRORS for error in errors)
    return not has_syntax_error, row.graded.is_unwritten, not row.item.points


def _likely_cause(row: Row) -> tuple[object, ...] | None:
    """Return a key that is equal for items that probably fail for the same reason.

    It is the exception and its place, or else the function that the check calls. Only an item
    with a single check has one.
    """
    assert row.graded
    if len(row.graded.outcomes) != 1 or not row.failed or row.graded.review or row.is_marked:
        return None
    problem = row.graded.problems[0]
    if error := problem.error:
        return (error.type, error.file, error.line) if error.file else (str(error),)
    called = CALLED_NAME.match(problem.calls[-1]) if problem.calls else None
    return (called[1],) if called else None


def _merge_secret_rows(rows: list[Row]) -> list[Row]:
    """Return the rows, with one row for all secret checks that have the same title and state."""
    groups: dict[object, list[Row]] = {}
    for row in rows:
        can_merge = row.is_secret and not row.is_marked and row.points is not None
        key = (row.item.title, row.state) if can_merge else row
        groups.setdefault(key, []).append(row)
    return [group[0] if len(group) == 1 else _as_one_row(group) for group in groups.values()]


def _as_one_row(rows: list[Row]) -> Row:
    first = rows[0]
    worth = round(sum(row.item.points for row in rows), 2)
    title = f"{first.item.title} ({len(rows)} of them)"
    item = msgspec.structs.replace(first.item, title=title, points=worth)
    return replace(first, item=item, points=round(sum(row.points or 0 for row in rows), 2))
