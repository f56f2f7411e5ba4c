"""The lines that the commands print about grades."""

from collections import Counter
from pathlib import Path

from autograder.harness.frontends.terminal import describe_item
from autograder.harness.spec import Spec
from autograder.policy.grades import Grade
from autograder.reports.tables import cell
from autograder.store.folder import Scores
from autograder.store.records import Mark, Result

MAX_LISTED = 8


def summary(grades: list[Grade], class_page: Path) -> list[str]:
    """Return the count of each status, and the first few students who need attention."""
    counts = Counter(grade.status for grade in grades)
    statuses = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    lines = [f"{len(grades)} students: {statuses}." if grades else "There are no students."]
    urgent = [g for g in grades if g.status == "error"]
    urgent += [g for g in grades if g.status == "review"]
    noted = [g for g in grades if g.notes and g.status not in ("error", "review")]
    for group in (urgent, noted):
        lines += [f"  {g.status:<8}{g.student}: {g.reason[:300]}" for g in group[:MAX_LISTED]]
        if len(group) > MAX_LISTED:
            lines.append(f"  and {len(group) - MAX_LISTED} more")
    return [*lines, f"Open {class_page.resolve()}"]


def scores_of(grades: list[Grade]) -> Scores:
    return {grade.student: grade.points | {"total": grade.total} for grade in grades}


def changes(before: Scores | None, grades: list[Grade]) -> list[str]:
    """Return a line for each student whose scores differ from those of the last report."""
    if before is None:
        return []
    now = scores_of(grades)
    lines = []
    for student, scores in now.items():
        old = before.get(student)
        if old is None:
            lines.append(f"  {student}: new")
        elif old != scores:
            moves = (
                f"{name} {cell(old.get(name)) or '?'} -> {cell(points) or '?'}"
                for name, points in scores.items()
                if old.get(name) != points
            )
            lines.append(f"  {student}: {', '.join(moves)}")
    lines += [f"  {student}: no longer listed" for student in before if student not in now]
    return [f"Scores changed for {len(lines)}:", *lines] if lines else ["No score changed."]


def failures(grade: Grade, result: Result | None, marks: list[Mark], spec: Spec) -> list[str]:
    """Describe one student's grade in detail, with every mark that they were ever given."""
    total = cell(grade.total) or "?"
    lines = [f"{grade.student}: {grade.status}, {total} of {spec.points:g}. {grade.reason}\n"]
    if result:
        files = {name: text.encode() for name, text in result.sources.items()}
        for item in spec.automatic:
            graded = result.items.get(item.id)
            if graded and (graded.carried or not graded.passed):
                name = f"{item.id} ({cell(grade.points[item.id]) or '?'} of {item.points:g})"
                lines.append(describe_item(name, graded, files))
        if result.unused:
            lines.append(f"Handed in, but not used: {', '.join(result.unused)}")
    return lines + [_describe_mark(mark) for mark in marks]


def _describe_mark(mark: Mark) -> str:
    text = " ".join(filter(None, [mark.item, cell(mark.points), mark.comment]))
    if mark.full:
        text += f" (full marks, deductions: {len(mark.deductions)})"
    elif mark.deductions:
        text += f" (deductions: {len(mark.deductions)})"
    if mark.withdrawn:
        text += " (withdrawn)"
    return f"{mark.time:%Y-%m-%d %H:%M} UTC, {mark.author}: {text}"
