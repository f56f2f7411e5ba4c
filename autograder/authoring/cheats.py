"""Submissions that try to earn points without solving anything, for `verify`.

Some always return a constant. One returns the answers of the examples in the docstrings.
"""

import contextlib
import doctest
import inspect
import io
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.authoring.sync import stubs
from autograder.course import Assignment
from autograder.judge.judge import Judge
from autograder.judge.reference_import import import_reference, importable

CONSTANTS = ["None", "0", "1", "0.5", "''", "[]", "{}", "['a']"]
# Each item gets a copy of its own, so that no two items share code.
MEMORISED_FUNCTION = """
def memorised_{number}(*args, **kwargs):
    known = __import__("pickle").loads({known!r})
    value, printed = known.get(repr((args[{skipped}:], kwargs)), list(known.values())[-1])
    print(printed, end="")
    return value
{name} = memorised_{number}
"""
# For each function, and each call of it in an example: what it returned and what it printed.
Answers = dict[str, dict[str, tuple[Any, str]]]


def cheats(assignment: Assignment, answers: Answers) -> dict[str, dict[str, str]]:
    """Return the files of each cheating submission, by a label."""
    found = {f"always {constant}": stubs(assignment) for constant in CONSTANTS}
    memorised = stubs(assignment)
    names = [(item.file, name) for item in assignment.spec.automatic for name in item.defines]
    for number, (file, name) in enumerate(names):
        for constant in CONSTANTS:
            found[f"always {constant}"][file] += f"\n{name} = lambda *args, **kwargs: {constant}\n"
        known = pickle.dumps(answers.get(name) or {"": (None, "")})
        skipped = 1 if _is_method(name) else 0  # `self`
        memorised[file] += MEMORISED_FUNCTION.format(
            number=number, name=name, known=known, skipped=skipped
        )
    return found | {"docstring answers": memorised}


def run_examples(judge: Judge) -> tuple[str, Answers]:
    """Run the reference's docstring examples. Return a report of failures, and the answers."""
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
            for item in assignment.spec.items:
                if item.file == file:
                    _record_calls(module, item.defines, answers)
            runner = doctest.DocTestRunner(
                verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
            )
            for example in examples:
                example.globs |= vars(module)
                with importable(assignment):
                    runner.run(example, out=report.write)
    return report.getvalue(), {name: _picklable(calls) for name, calls in answers.items()}


def _is_method(name: str) -> bool:
    return "." in name


def _record_calls(module: ModuleType, names: Iterable[str], answers: Answers) -> None:
    """Replace these functions of the module by ones that also store their answers."""
    for name in names:
        class_name, _, attribute = name.rpartition(".")
        owner = getattr(module, class_name, None) if class_name else module
        function = getattr(owner, attribute, None)
        if inspect.isfunction(function):
            setattr(owner, attribute, _recording(function, name, answers))


def _picklable(calls: dict[str, tuple[Any, str]]) -> dict[str, tuple[Any, str]]:
    """Return the answers that can be sent to another process, unlike a function or a file."""
    found = {}
    for key, answer in calls.items():
        with contextlib.suppress(Exception):  # pickling can fail in any way
            found[key] = pickle.loads(pickle.dumps(answer))
    return found


def _recording_values(values: Iterator[Any], seen: list[Any]) -> Any:
    """Yield the values and add each to `seen`. None is read early: there may be no end to them."""
    for value in values:
        seen.append(value)
        yield value


def _recording(function: Callable[..., Any], name: str, answers: Answers) -> Callable[..., Any]:
    @wraps(function)
    def record(*args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(1).f_code.co_filename
        if not caller.startswith("<doctest"):
            return function(*args, **kwargs)
        key = repr((args[1:] if _is_method(name) else args, kwargs))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            value = function(*args, **kwargs)
        print(printed.getvalue(), end="")
        answer = value
        if inspect.isgenerator(value):
            seen: list[Any] = []
            answer, generator = iter(seen), value
            value = _recording_values(generator, seen)
            value.__qualname__ = generator.__qualname__  # an example may show it
        answers.setdefault(name, {})[key] = (answer, printed.getvalue())
        return value

    return record
