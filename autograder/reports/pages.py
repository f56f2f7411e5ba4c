"""The feedback pages and the class page."""

import jinja2

from autograder.course import Assignment
from autograder.files import write_if_changed
from autograder.harness.checking.results import ItemResult, Outcome
from autograder.harness.spec import Item
from autograder.policy.grades import Grade
from autograder.reports import excerpts
from autograder.reports.overview import Overview
from autograder.reports.rendering import environment
from autograder.reports.similarity import REFERENCE, Pair, Similarity
from autograder.store.folder import Store
from autograder.store.records import Result

MAX_PAIRS = 20  # shown side by side; the rest are listed
MOST_BASIC_FIRST = ["crash", "raised", "overrun", "unsure", "wrong", "unwritten"]


def write_pages(
    assignment: Assignment, grades: list[Grade], store: Store, notes: list[str]
) -> None:
    """Write all the pages. It holds one result at a time, however large the class."""
    spec, templates = assignment.spec, _templates(assignment)
    overview = Overview(spec, grades)
    similarity = Similarity({n: assignment.stub(n) for n in spec.files}, assignment.reference())
    feedback = templates.get_template("feedback.html")
    pages = {store.feedback_page(grade.student): grade for grade in grades}
    for stale in set(store.feedback_folder.glob("*.html")) - pages.keys():
        stale.unlink()

    def result_of(grade: Grade) -> Result | None:
        return store.result(grade.work.student, grade.work.attempt.id) if grade.work else None

    counted: dict[str, Grade] = {}  # partners' one piece of work is counted once
    for path, grade in pages.items():
        result = result_of(grade)
        lost = _lost(spec.automatic, result) if result else []
        write_if_changed(path, feedback.render(grade=grade, result=result, lost=lost).encode())
        if result and grade.work_name not in counted:
            counted[grade.work_name] = grade
            overview.add(grade.student, result)
            similarity.add(grade.student, result.sources)
    by_name = {grade.student: grade for grade in counted.values()}

    def side_by_side(pair: Pair) -> list[tuple[str, list[excerpts.Excerpt]]]:
        names = pair.first, pair.second
        loaded = [None if name == REFERENCE else result_of(by_name[name]) for name in names]
        first, second = (result.sources if result else assignment.reference() for result in loaded)
        sides = _shared(similarity, first, second), _shared(similarity, second, first)
        return list(zip(names, sides, strict=True))

    pairs = similarity.pairs()
    index = templates.get_template("index.html").render(
        grades=grades,
        notes=notes,
        overview=overview,
        shown=[(pair, side_by_side(pair)) for pair in pairs[:MAX_PAIRS]],
        listed=pairs[MAX_PAIRS:],
    )
    write_if_changed(store.class_page, index.encode())


def _lost(items: list[Item], result: Result) -> list[tuple[Item, ItemResult, list[Outcome]]]:
    """The items that lost points and their failed checks, each with the most basic first."""

    def rank(outcome: Outcome) -> tuple[int, bool]:
        assert outcome.problem
        return MOST_BASIC_FIRST.index(outcome.problem.kind), outcome.hidden

    def is_broken(failed: list[Outcome]) -> bool:
        errors = (o.problem.error for o in failed if o.problem and o.problem.error)
        return any(
            error.type in ("SyntaxError", "IndentationError", "TabError") for error in errors
        )

    lost = [
        (item, graded, sorted((o for o in graded.outcomes if o.problem), key=rank))
        for item in items
        if (graded := result.items.get(item.id)) and not graded.passed
    ]
    # Otherwise rubric order stands, since later items build on earlier ones.
    return sorted(lost, key=lambda entry: (not is_broken(entry[2]), entry[1].is_unwritten))


def _shared(
    similarity: Similarity, sources: dict[str, str], other: dict[str, str]
) -> list[excerpts.Excerpt]:
    shown = []
    for name, marked in similarity.shared_lines(sources, other).items():
        lines = sources[name].split("\n")
        near = sorted({n for line in marked for n in (line - 1, line, line + 1)})
        numbers = [n for n in near if 0 < n <= len(lines) and lines[n - 1].strip()][:150]
        shown.append(excerpts.Excerpt(name, excerpts.listing(lines, numbers, marked)))
    return shown


def _templates(assignment: Assignment) -> jinja2.Environment:
    templates = environment()
    templates.globals |= {"spec": assignment.spec, "id": assignment.id}
    templates.globals |= {"datasets": assignment.datasets()}
    return templates
