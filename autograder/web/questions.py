"""Finds an item's question and marking guide, and lines up a student's answer with them."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from autograder.authoring.markers import spans
from autograder.authoring.sections import sections
from autograder.course import Assignment
from autograder.harness.notebook import is_notebook
from autograder.harness.spec import Item, UsageError, is_code
from autograder.reports.marking import written_answer
from autograder.store.records import Result
from autograder.workflows.live.analysis import question_of

HTML_COMMENT = re.compile(r"(?s)<!--.*?-->")

# A line break in the middle of a sentence, which only shows how wide the student's editor was.
SOFT_LINE_BREAK = re.compile(r"(?<=[^\n]{60})\n(?=[^\W\d_])")


@dataclass
class Part:
    """One question of a written item. The first two fields are Markdown."""

    question: str
    guide: str
    answer: str = ""
    is_code: bool = False
    is_task: bool = False  # the work for it may be anywhere in the notebook


@lru_cache(maxsize=256)
def _tasks(assignment: Assignment) -> dict[str, str]:
    """Return the handout's section for each item that a heading names."""
    path = assignment.folder / "README.md"
    lines = path.read_text("utf-8").split("\n") if path.is_file() else []
    try:
        found = sections(lines, assignment.spec, path.name)
    except UsageError:
        return {}  # `sync` reports a faulty heading
    return {
        each.item.id: HTML_COMMENT.sub("", "\n".join(lines[each.first + 1 : each.end])).strip()
        for each in found
    }


def task_of(assignment: Assignment, item: Item) -> str:
    """Return the handout's section about an item, or "" if it has none."""
    return _tasks(assignment).get(item.id, "")


def parts_of(assignment: Assignment, item: Item, result: Result | None) -> list[Part]:
    """Split a written item into its questions. All that the student wrote is in one of them."""
    if asked := question_of(assignment, item):
        answer = result.text_cells.get(item.id, "") if result else ""
        return [Part(asked.text, asked.guide, answer, asked.is_code, asked.is_task)]
    stub = assignment.stub(item.file)
    regions = _regions(assignment, item.file)
    if not is_code(item.file) and regions:
        parts = [Part(question, guide) for question, guide in regions]
        _assign_answers(result.sources.get(item.file, "") if result else "", stub, parts)
        return parts
    answer = written_answer(item, result, stub)
    guide = "\n\n".join(filter(None, (guide for _, guide in regions)))
    question = task_of(assignment, item) or _question_in_stub(stub, item)
    return [Part(question, guide, SOFT_LINE_BREAK.sub(" ", answer))]


@lru_cache(maxsize=256)
def _regions(assignment: Assignment, file: str) -> list[tuple[str, str]]:
    """Return a question and a guide for each solution region: the text before it, and in it."""
    source = assignment.reference().get(file, "")
    try:
        found = spans(source, file)
    except UsageError:
        return []  # `sync` and `release` report faulty markers
    lines = source.split("\n")
    regions = []
    start = 0
    for span in found:
        inside = lines[span.begin : span.end - 1]
        if is_code(file):
            # Comments inside a function explain its code. Those at the margin are the answer.
            inside = [line[1:].strip() for line in inside if line.startswith("#")]
        if span.is_prose or not is_notebook(file):
            question = HTML_COMMENT.sub("", "\n".join(lines[start : span.begin - 1]))
            regions.append((question.strip(), "\n".join(inside).strip()))
        start = span.end
    return regions


def _question_in_stub(stub: str, item: Item) -> str:
    """Return the question that an item's own file asks, for when the handout has no section."""
    if not is_code(item.file):
        return stub
    if is_notebook(item.file):
        return ""
    return "\n".join(line[1:].strip() for line in stub.split("\n") if line.startswith("# "))


def _assign_answers(text: str, stub: str, parts: list[Part]) -> None:
    """Put each line that the student wrote under the question that stands above it."""
    given = {line.strip() for line in stub.split("\n")} - {""}
    places = [(line.strip(), part) for part in parts for line in part.question.split("\n")]
    counts = Counter(line for line, _ in places)
    # A line that appears in only one question shows that the student has reached that question.
    part_of = {line: part for line, part in places if line and counts[line] == 1}
    current = parts[0]
    for line in text.split("\n"):
        current = part_of.get(line.strip(), current)
        if line.strip() not in given:
            current.answer += f"{line}\n"
    for part in parts:
        part.answer = SOFT_LINE_BREAK.sub(" ", re.sub(r"\n{3,}", "\n\n", part.answer).strip())
