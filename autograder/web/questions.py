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
from autograder.policy.work import text_to_mark
from autograder.store.records import Result
from autograder.workflows.live.survey import question_of

HTML_COMMENT = re.compile(r"(?s)<!--.*?-->")

# A line break in the middle of a sentence, which only shows how wide the student's editor was.
WRAPPED = re.compile(r"(?<=[^\n]{60})\n(?=[^\W\d_])")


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
    """The handout's section for each item that a heading names."""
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
    return _tasks(assignment).get(item.id, "")


def parts_of(assignment: Assignment, item: Item, result: Result | None) -> list[Part]:
    """A written item, question by question. All that the student wrote is in one of the parts."""
    if asked := question_of(assignment, item):
        answer = result.text_cells.get(item.id, "") if result else ""
        return [Part(asked.text, asked.guide, answer, asked.is_code, asked.is_task)]
    sources = result.sources if result else {}
    stub = assignment.stub(item.file)
    regions = _regions(assignment, item.file)
    if not is_code(item.file) and regions:
        parts = [Part(question, guide) for question, guide in regions]
        _share_out(sources.get(item.file, ""), stub, parts)
        return parts
    cells = result.text_cells.get(item.file, "") if result else ""
    answer = "\n\n".join(filter(None, [cells, text_to_mark(item, sources, stub)]))
    guide = "\n\n".join(filter(None, (guide for _, guide in regions)))
    question = task_of(assignment, item) or _asked_in(stub, item)
    return [Part(question, guide, WRAPPED.sub(" ", answer))]


@lru_cache(maxsize=256)
def _regions(assignment: Assignment, file: str) -> list[tuple[str, str]]:
    """For each solution region, the text that leads up to it and the prose that it holds."""
    source = assignment.reference().get(file, "")
    try:
        found = spans(source, file)
    except UsageError:
        return []  # `sync` and `release` report faulty markers
    lines, start, regions = source.split("\n"), 0, []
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


def _asked_in(stub: str, item: Item) -> str:
    """Where the handout has no section for an item, its own file may ask the question."""
    if not is_code(item.file):
        return stub
    comments = (line[1:].strip() for line in stub.split("\n") if line.startswith("# "))
    return "" if is_notebook(item.file) else "\n".join(comments)


def _share_out(text: str, stub: str, parts: list[Part]) -> None:
    """Put each line that the student wrote under the question that stands above it."""
    given = {line.strip() for line in stub.split("\n")} - {""}
    places = [(line.strip(), part) for part in parts for line in part.question.split("\n")]
    counts = Counter(line for line, _ in places)
    part_of = {line: part for line, part in places if line and counts[line] == 1}
    current = parts[0]
    for line in text.split("\n"):
        current = part_of.get(line.strip(), current)
        if line.strip() not in given:
            current.answer += f"{line}\n"
    for part in parts:
        part.answer = WRAPPED.sub(" ", re.sub(r"\n{3,}", "\n\n", part.answer).strip())
