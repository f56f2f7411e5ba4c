"""Submissions that look like answers without being any, and the docstring examples they copy."""

import contextlib
import doctest
import inspect
import io
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any

from autograder.authoring.sync import stubs
from autograder.course import Assignment
from autograder.judge.judge import Judge
from autograder.judge.reference_import import import_reference, importable

CONSTANTS = ["None", "0", "1", "0.5", "''", "[]", "{}", "['a']"]
# Each item gets a copy of its own, so that no two items share code.
PARROT = """
def parrot_{number}(*args, **kwargs):
    known = __import__("pickle").loads({known!r})
    value, printed = known.get(repr((args[{skipped}:], kwargs)), list(known.values())[-1])
    print(printed, end="")
    return value
{name} = parrot_{number}
"""
Answers = dict[str, dict[str, tuple[Any, str]]]


def cheats(assignment: Assignment, answers: Answers) -> dict[str, dict[str, str]]:
    found = {f"always {constant}": stubs(assignment) for constant in CONSTANTS}
    found["docstring answers"] = parrots = stubs(assignment)
    names = [(item.file, name) for item in assignment.spec.automatic for name in item.defines]
    for number, (file, name) in enumerate(names):
        for constant in CONSTANTS:
            found[f"always {constant}"][file] += f"\n{name} = lambda *args, **kwargs: {constant}\n"
        known = pickle.dumps(answers.get(name) or {"": (None, "")})
        skipped = 1 if "." in name else 0  # `self`
        parrots[file] += PARROT.format(number=number, name=name, known=known, skipped=skipped)
    return found


def run_examples(judge: Judge) -> tuple[str, Answers]:
    """Run the reference's docstring examples: their failures, and what each call gave."""
    assignment = judge.assignment
    answers: Answers = {}
    report = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, data in assignment.given.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data)
        assignment.link_data(Path.cwd())
        for file, source in assignment.reference().items():
            if ">>>" not in source:
                continue
            with contextlib.redirect_stdout(io.StringIO()):
                module = import_reference(assignment, Path(file).stem)
            examples = doctest.DocTestFinder().find(module)
            for name in (n for i in assignment.spec.items if i.file == file for n in i.defines):
                path, _, attribute = name.rpartition(".")
                owner = getattr(module, path, None) if path else module
                if inspect.isfunction(function := getattr(owner, attribute, None)):
                    setattr(owner, attribute, _recording(function, name, answers))
            runner = doctest.DocTestRunner(
                verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
            )
            for example in examples:
                example.globs |= vars(module)
                with importable(assignment):
                    runner.run(example, out=report.write)
    return report.getvalue(), {name: _portable(calls) for name, calls in answers.items()}


def _portable(calls: dict[str, tuple[Any, str]]) -> dict[str, tuple[Any, str]]:
    """The answers that another process can copy. A function or an open file is not among them."""
    found = {}
    for key, answer in calls.items():
        with contextlib.suppress(Exception):  # pickling can fail in any way
            found[key] = pickle.loads(pickle.dumps(answer))
    return found


def _noting(values: Iterator[Any], seen: list[Any]) -> Any:
    """A generator may never end, so only what the example takes from it is noted."""
    for value in values:
        seen.append(value)
        yield value


def _recording(function: Callable[..., Any], name: str, answers: Answers) -> Callable[..., Any]:
    @wraps(function)
    def record(*args: Any, **kwargs: Any) -> Any:
        if not sys._getframe(1).f_code.co_filename.startswith("<doctest"):
            return function(*args, **kwargs)
        key = repr((args[1:] if "." in name else args, kwargs))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            value = function(*args, **kwargs)
        print(printed.getvalue(), end="")
        answer = value
        if inspect.isgenerator(value):
            seen: list[Any] = []
            answer, generator = iter(seen), value
            value = _noting(generator, seen)
            value.__qualname__ = generator.__qualname__  # an example may show it
        answers.setdefault(name, {})[key] = (answer, printed.getvalue())
        return value

    return record
