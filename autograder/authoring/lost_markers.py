"""Finds solutions that have lost their markers, in code that no item names.

A helper without markers looks just like one that students are meant to get. Two things can
show the difference: the stub from the last `sync`, and the known mistakes.
"""

import ast
import re
from collections.abc import Iterator

from autograder.authoring.assigned import assigned_reference
from autograder.authoring.cases import read_cases
from autograder.authoring.markers import reference_line
from autograder.authoring.stubs import BLANK_ANSWER, UNWRITTEN, kept_after_end, regions
from autograder.course import Assignment
from autograder.harness.spec import is_code
from autograder.intake.programs import Line, Program


def lost_markers(assignment: Assignment, stubs: dict[str, str]) -> Iterator[str]:
    """Yield a message for each solution that seems to have lost its markers.

    `stubs` holds the text of each file in the handout. For a notebook, it holds the code.
    """
    advice = f"Mark it as a solution, or run `autograder sync {assignment.id}` if students get it."
    for file, reference in assigned_reference(assignment).items():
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
    """Describe what the stub has `now`, did not have `before`, and may be part of a solution."""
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
    """Return whether this is a function that students must write, and not a class around one."""
    unwritten = (line for line in body if line.text.startswith(UNWRITTEN))
    return any(line.indent == body[0].indent for line in unwritten)


def _mistakes_in_given_code(assignment: Assignment) -> Iterator[str]:
    """Yield a message for each given function that has a known mistake in it.

    Students make mistakes only in what they write, so such a function should be a task.
    """
    given = list(_given_functions(assignment))
    reported = set()
    for mistake in read_cases(assignment).mistakes:
        # An edit that keeps the old text only uses it to find a place.
        if not mistake.edits or any(old in new for old, new in mistake.edits):
            continue
        for place, body in given:
            is_inside = all(old in body for old, _ in mistake.edits)
            if is_inside and place not in reported:
                reported.add(place)
                yield (
                    f"{place} would be handed out, but the mistake {mistake.id} is made in it. "
                    "Mark it as a solution, or delete that mistake if students get this code."
                )


def _given_functions(assignment: Assignment) -> Iterator[tuple[str, str]]:
    """Yield the place and text of each unmarked function, and of any code after END SOLUTION."""
    for file, source in assignment.reference().items():
        if not is_code(file):
            continue
        marked, lines = regions(source, file, assignment.spec), source.split("\n")
        for region, kept in kept_after_end(source, file, assignment.spec):
            first = min(statement.lineno for statement in kept)
            last = max(statement.end_lineno or 0 for statement in kept)
            place = f"{reference_line(file, region.end)}: the code after END SOLUTION"
            yield place, "\n".join(lines[first - 1 : last]) + "\n"
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef) and not any(r.overlaps(node) for r in marked):
                place = f"{reference_line(file, node.lineno)}: {node.name}"
                yield place, "\n".join(lines[node.body[0].lineno - 1 : node.end_lineno]) + "\n"
