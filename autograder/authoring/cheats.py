"""Submissions that look like answers without being any, and the docstring examples they copy."""

import contextlib
import doctest
import inspect
import io
import pickle
import sys
import tempfile
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from autograder.authoring.sync import stubs
from autograder.course import Assignment
from autograder.judge.judge import Judge, import_reference

CONSTANTS = ["None", "0", "1", "0.5", "''", "[]", "{}", "['a']"]
PARROT = """
def parrot(name, is_method, answers=__import__("pickle").loads({answers!r})):
    def answer(*args, **kwargs):
        known = answers.get(name) or {{"": (None, "")}}
        value, printed = known.get(repr((args[is_method:], kwargs)), list(known.values())[-1])
        print(printed, end="")
        return value
    return answer
"""
Answers = dict[str, dict[str, tuple[Any, str]]]


def cheats(assignment: Assignment, answers: Answers) -> dict[str, dict[str, str]]:
    found = {
        f"always {constant}": _overriding(assignment, "", f"lambda *args, **kwargs: {constant}")
        for constant in CONSTANTS
    }
    parrot = PARROT.format(answers=pickle.dumps(answers))
    return found | {
        "docstring answers": _overriding(assignment, parrot, "parrot({0!r}, '.' in {0!r})")
    }


def _overriding(assignment: Assignment, preamble: str, value: str) -> dict[str, str]:
    sources = stubs(assignment)
    for item in assignment.spec.automatic:
        lines = (f"{name} = {value.replace('{0!r}', repr(name))}\n" for name in item.defines)
        sources[item.file] += "\n" + preamble + "".join(lines)
    return sources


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
                runner.run(example, out=report.write)
    return report.getvalue(), answers


def _recording(function: Callable[..., Any], name: str, answers: Answers) -> Callable[..., Any]:
    @wraps(function)
    def record(*args: Any, **kwargs: Any) -> Any:
        if not sys._getframe(1).f_code.co_filename.startswith("<doctest"):
            return function(*args, **kwargs)
        key = repr((args["." in name :], kwargs))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            value = function(*args, **kwargs)
        print(printed.getvalue(), end="")
        answers.setdefault(name, {})[key] = (value, printed.getvalue())
        return value

    return record
