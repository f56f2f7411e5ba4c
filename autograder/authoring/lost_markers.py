"""Finds solutions that have lost their markers, in code that no item names.

A helper without markers looks just like one that students are meant to get. Two things still
tell them apart: the stub from the last `sync`, and the known mistakes.
"""

import ast
import re
from collections.abc import Iterator

from autograder.authoring.as_set import as_set
from autograder.authoring.cases import read_cases
from autograder.authoring.stubs import BLANK_ANSWER, kept_after_end, regions
from autograder.course import Assignment
from autograder.harness.spec import is_code
from autograder.intake.programs import Line, Program

UNWRITTEN = "raise NotImplementedError"


def lost_markers(assignment: Assignment, stubs: dict[str, str]) -> Iterator[str]:
    """`stubs` holds the text of each file in the handout; of a notebook, the code."""
    advice = f"Mark it as a solution, or run `autograder sync {assignment.id}` if students get it."
    for file, reference in as_set(assignment).items():
        try:
            synced = assignment.stub(file)
        except (OSError, ValueError):
            continue  # there is no earlier stub to compare with
        if synced.count(UNWRITTEN) < stubs[file].count(UNWRITTEN):
            continue  # someone has worked in the stub, so it no longer shows what sync wrote
        if is_code(file):
            for what in _newly_given(Program(reference), Program(stubs[file]), Program(synced)):
                yield f"{file}: the last sync removed {what} that is now kept. {advice}"
        elif stubs[file].count(BLANK_ANSWER) < synced.count(BLANK_ANSWER):
            yield f"{file}: the last sync removed an answer that is now kept. {advice}"
    yield from _mistakes_in_given_code(assignment)


def _newly_given(reference: Program, now: Program, before: Program) -> Iterator[str]:
    solutions = " ".join(line.text for line in reference.new_lines(now))
    used_by_solutions = set(re.findall(r"\w+", solutions))
    for module, names in now.imports:
        is_needed = used_by_solutions.intersection(names or module.split("."))
        if is_needed and (module, names) not in before.imports:
            yield f"the import of {module}"
    for name in sorted(now.names):
        if name not in before.names:
            if name in used_by_solutions and now.writing(name, before):
                yield f"code of {name}"
        elif any(map(_is_task, before.bodies.get(name, []))):
            lines = (line for body in now.bodies.get(name, []) for line in body)
            if any(line.does_work and line.key not in before.keys for line in lines):
                yield f"code of {name}"


def _is_task(body: list[Line]) -> bool:
    """Whether this is a function that the student must write, and not a class around one."""
    unwritten = (line for line in body if line.text.startswith(UNWRITTEN))
    return any(line.indent == body[0].indent for line in unwritten)


def _mistakes_in_given_code(assignment: Assignment) -> Iterator[str]:
    """Students make mistakes in what they write, so a function with a known mistake is a task."""
    given = list(_given_functions(assignment))
    reported = set()
    for mistake in read_cases(assignment).mistakes:
        # An edit that keeps the old text only uses it to find a place.
        changed = [old for old, new in mistake.edits if old not in new]
        for place, body in given:
            is_inside = len(changed) == len(mistake.edits) and all(old in body for old in changed)
            if changed and is_inside and place not in reported:
                reported.add(place)
                yield (
                    f"{place} would be handed out, but the mistake {mistake.id} is made in it. "
                    "Mark it as a solution, or delete that mistake if students get this code."
                )


def _given_functions(assignment: Assignment) -> Iterator[tuple[str, str]]:
    """The place and the text of each function that is kept whole, and of each kept ending."""
    for file, source in assignment.reference().items():
        if not is_code(file):
            continue
        marked, lines = regions(source, file, assignment.spec), source.split("\n")
        name = file.replace(".ipynb", ".py")
        for region, kept in kept_after_end(source, file, assignment.spec):
            first, last = min(s.lineno for s in kept), max(s.end_lineno or 0 for s in kept)
            place = f"{name}, line {region.end}: the code after END SOLUTION"
            yield place, "\n".join(lines[first - 1 : last]) + "\n"
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef):
                first, last = node.lineno, node.end_lineno or 0
                if not any(region.begin < last and first < region.end for region in marked):
                    place = f"{name}, line {first}: {node.name}"
                    yield place, "\n".join(lines[node.body[0].lineno - 1 : last]) + "\n"
