"""The feedback pages and the class page."""

from autograder.course import Assignment
from autograder.files import write_if_changed
from autograder.policy.grades import Grade
from autograder.reports import excerpts
from autograder.reports.feedback import Feedback, result_of
from autograder.reports.overview import Overview
from autograder.reports.rendering import assignment_environment
from autograder.reports.similarity import REFERENCE, Pair, Similarity
from autograder.store.folder import Store

MAX_PAIRS = 20  # shown side by side; the rest are listed


def write_pages(
    assignment: Assignment, grades: list[Grade], store: Store, notes: list[str]
) -> None:
    """Write all the pages. It holds one result at a time, however large the class."""
    spec, templates = assignment.spec, assignment_environment(assignment)
    overview = Overview(spec, grades)
    similarity = Similarity({n: assignment.stub(n) for n in spec.files}, assignment.reference())
    feedback = Feedback(assignment)
    pages = {store.feedback_page(grade.student): grade for grade in grades}
    for stale in set(store.feedback_folder.glob("*.html")) - pages.keys():
        stale.unlink()

    counted: dict[str, Grade] = {}  # partners' one piece of work is counted once
    for grade in grades:
        result = feedback.write(grade, store)
        if result and grade.work_name not in counted:
            counted[grade.work_name] = grade
            overview.add(grade.student, result)
            similarity.add(grade.student, result.sources)
    by_name = {grade.student: grade for grade in counted.values()}

    def side_by_side(pair: Pair) -> list[tuple[str, list[excerpts.Excerpt]]]:
        names = pair.first, pair.second
        loaded = [None if name == REFERENCE else result_of(by_name[name], store) for name in names]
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
