"""Checks that every item has had its solution taken out of the handout."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from autograder.authoring.markers import parse
from autograder.authoring.sections import HEADING, text_cells
from autograder.authoring.stubs import Region, regions
from autograder.harness.notebook import is_notebook
from autograder.harness.outline import Outline, free_names
from autograder.harness.spec import Item, Spec, is_code
from autograder.intake.programs import Program

ADVICE = "Put its solution between `### BEGIN SOLUTION` and `### END SOLUTION`."
NUMBERED = re.compile(r"(?i)(\**)(?:q|question |task |part |exercise |problem )?\d+[a-z]?[.):]")
QUESTION = re.compile(r"(?i)\d|\?|\bquestion\b")  # in a heading; points are digits too


def nothing_removed(file: str, reference: str, stub: str, spec: Spec) -> Iterator[str]:
    """What is wrong with one file. `stub` is its text in the handout; of a notebook, the code."""
    items = [item for item in spec.items if item.file == file]
    written = [item for item in items if item.manual and not (item.defines and is_code(file))]
    lines = reference.split("\n")
    found = [r for r in regions(reference, file, spec) if "".join(_inside(r, lines)).strip(" #")]
    if is_code(file):
        coded = [item for item in items if item not in written]
        yield from _unchanged_code(file, reference, stub, coded)
        answers = [region for region in found if _may_be_answer(region, reference, items)]
    else:
        answers = found
        if items and not written and not found:
            yield f"{file}: nothing was removed for {items[0].id}. {ADVICE}"
    if len(answers) < len(written):
        ids = ", ".join(item.id for item in written)
        yield (
            f"{file}: the written items ({ids}) need a solution region each, but there are "
            f"{len(answers)}. Put each model answer, or a note for markers, in one of its own."
        )
    if written and (is_notebook(file) or not is_code(file)):
        text = text_cells(lines) if is_notebook(file) else lines
        yield from _open_questions(file, text, found, written)


def _inside(region: Region, lines: list[str]) -> list[str]:
    return lines[region.begin : region.end - 1]


def _unchanged_code(file: str, reference: str, stub: str, items: list[Item]) -> Iterator[str]:
    """Compares the handout's own statements with the reference's, so no marker is trusted."""
    whole = Outline(parse(reference, file).body)
    try:
        handed_out = Outline(ast.parse(stub).body)
    except SyntaxError as error:
        yield f"{file}: the stub is not valid Python ({error.msg}). Mark whole statements."
        return
    for item in items:
        if not item.defines and _statements(whole.body) <= _statements(handed_out.body):
            yield f"{file}: nothing was removed for {item.id}. {ADVICE}"
        for name in item.defines:
            nodes = whole.about.get(name, [])
            if nodes and _statements(nodes) <= _statements(handed_out.about.get(name, [])):
                where = f"{file.replace('.ipynb', '.py')}, line {nodes[0].lineno}"
                yield f"{where}: nothing was removed from {name}, of the item {item.id}. {ADVICE}"


def _statements(nodes: list[ast.stmt]) -> set[str]:
    """The simple statements within some code, without docstrings and imports."""
    found = set()
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_idle = isinstance(node, ast.Import | ast.ImportFrom | ast.Pass)
        is_compound = hasattr(node, "body") or hasattr(node, "cases")
        if isinstance(node, ast.stmt) and not (is_text or is_idle or is_compound):
            found.add(ast.dump(node))
    return found


def _may_be_answer(region: Region, reference: str, items: list[Item]) -> bool:
    """Whether a region of a code file can be for a written item, not only for an automatic one."""
    inside = [line.strip() for line in _inside(region, reference.split("\n")) if line.strip()]
    if region.is_prose or not Program("\n".join(inside)).lines:
        return True
    body = ast.parse(reference).body
    own = [n for n in body if n.lineno < region.end and region.begin < (n.end_lineno or 0)]
    names = Outline(own).about.keys()
    if any(name.partition(".")[0] in names for item in items for name in item.defines):
        return False
    if not region.function and inside[0].startswith(("#", '"""', "'''")):
        return True
    # Code that a person marks, such as a plot, is code that nothing else needs.
    return not any(names & free_names(node) for node in body if node not in own)


def _open_questions(
    file: str, lines: list[str], found: list[Region], items: list[Item]
) -> Iterator[str]:
    """The questions that have no region, although others of the same form have one.

    One item often has several questions, and counting regions would not miss one of them.
    """
    names = [name.lower() for item in items for name in (item.title, item.id)]
    forms: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for form, first, last in _sections(lines, found):
        forms[form].append((first, last))
    for form, sections in forms.items():
        is_heading = form.startswith("#")
        unmarked = [s for s in sections if not any(s[0] <= r.begin <= s[1] for r in found)]
        is_usual = (
            len(unmarked) < len(sections) if is_heading else 2 * len(unmarked) <= len(sections)
        )
        # With a heading for each item, two regions under one heading do not excuse another.
        is_one_short = is_heading and len(sections) - len(unmarked) < len(items) <= len(sections)
        for first, last in unmarked:
            title = lines[first - 1].strip("#* ")
            is_asked = is_one_short or QUESTION.search(title)
            is_question = is_usual and is_asked and not is_notebook(file)
            if (is_question or title.lower() in names) and "".join(lines[first:last]).strip():
                where = f"{file.replace('.ipynb', '.py')}, line {first}"
                yield f"{where}: nothing was removed under `{title[:60]}`. {ADVICE}"


def _sections(lines: list[str], found: list[Region]) -> Iterator[tuple[str, int, int]]:
    """The form, first line and last line of each heading's or numbered paragraph's part."""
    starts: list[tuple[int, str]] = []
    in_code_block = False
    for number, line in enumerate(lines, 1):
        if any(region.begin <= number <= region.end for region in found):
            continue
        in_code_block ^= line.startswith("```")
        if (heading := HEADING.match(line)) and not in_code_block and "SOLUTION" not in line:
            starts.append((number, heading[1]))
        elif (numbered := NUMBERED.match(line)) and not in_code_block:
            starts.append((number, f"{numbered[1]}1."))

    def level(form: str) -> int:
        return len(form) if form.startswith("#") else 7 if form.startswith("*") else 8

    for index, (first, form) in enumerate(starts):
        ends = (number - 1 for number, other in starts[index + 1 :] if level(other) <= level(form))
        yield form, first, next(ends, len(lines))
