"""The kit's checks as a peer runs them: the same calls, in the student's own process.

The reference's answers were recorded beforehand, so a peer pays neither for them nor for pytest.
A `slice` in the recording stands for the object with that number.
"""

import contextlib
import importlib
import io
import math
import pickle
import random
import re
import sys
from pathlib import Path
from typing import Any

NUMBER = r"[ \t]+(-?\d[\d.e+-]*)"
ROW = re.compile(rf"(\S+){NUMBER}{NUMBER}{NUMBER}")
objects: dict[int, Any] = {}


def load() -> list[tuple[str, list[Any]]]:
    """For each check, the id of its item and its steps."""
    return pickle.loads(Path("checks.pickle").read_bytes())


def run_item(checks: list[tuple[str, list[Any]]], item: str) -> None:
    for owner, steps in checks:
        if owner == item:
            run(steps)


def run(steps: list[Any]) -> None:
    """Run one check. It raises an exception if the check fails."""
    random.seed(0)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(0)
    for (files, operation, args, kwargs), expected, error, text in steps:
        value = raised = None
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                write(files)
                value = perform(operation, resolve(args), resolve(kwargs))
            except Exception as exception:
                raised = type(exception).__name__
        assert raised == error
        if operation == "call_method" and args[1] == "generate":
            assert has_same_words(value, expected)
        else:
            assert is_close(value, expected)
        assert not text or is_same_table(printed.getvalue(), text)


def has_same_words(sentences: Any, expected: list[str]) -> bool:
    """Right solutions draw different sentences, so only their number and words are compared."""
    words, expected_words = set(" ".join(sentences).split()), set(" ".join(expected).split())
    return len(sentences) == len(expected) and words == expected_words


def is_same_table(printed: str, expected: str) -> bool:
    """Only the rows of a word and three numbers count, and two decimals are enough."""
    for row, expected_row in zip(ROW.findall(printed), ROW.findall(expected), strict=True):
        numbers = zip(map(float, row[1:]), map(float, expected_row[1:]), strict=True)
        if row[0] != expected_row[0] or any(abs(a - b) > 0.01 for a, b in numbers):
            return False
    return True


def resolve(value: Any) -> Any:
    """An argument as the student's code gets it: a fresh copy, or one of its own objects."""
    if isinstance(value, slice):
        return objects[value.stop]
    if type(value) is tuple:
        return tuple(map(resolve, value))
    return pickle.loads(pickle.dumps(value)) if type(value) in (dict, list) else value


def write(files: dict[str, bytes]) -> None:
    """Write the files that a check gives to the student's code."""
    for name, data in files.items():
        if not Path(name).exists() or Path(name).read_bytes() != data:
            Path(name).write_bytes(data)


def perform(operation: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    match operation, args:
        case "module", (name, _):
            is_module = name in sys.modules or Path(f"{name}.py").exists()
            return importlib.import_module(name if is_module else "__main__")  # or a notebook
        case "call", (function, *rest):
            return function(*rest, **kwargs)
        case "call_method" | "special", (target, name, *rest):
            return getattr(target, name)(*rest, **kwargs)
        case "get", (target, name):
            return getattr(target, name)
        case "set", (target, name, value):
            return setattr(target, name, value)
    raise ValueError(f"{operation} cannot be replayed")


def is_close(actual: Any, expected: Any) -> bool:
    """Whether an answer is the recorded one. An object is kept, for later calls to use."""
    if isinstance(expected, slice):
        objects[expected.stop] = actual
        return True
    if hasattr(expected, "equals"):  # a data frame or a series
        return bool(expected.equals(actual))
    if hasattr(expected, "toarray"):
        return is_close(actual.toarray(), expected.toarray())
    if hasattr(expected, "shape") and expected.ndim:
        numpy = sys.modules["numpy"]
        return bool(numpy.shape(actual) == expected.shape and numpy.allclose(actual, expected))
    if isinstance(expected, dict):
        return set(actual) == set(expected) and all(
            is_close(actual[k], v) for k, v in expected.items()
        )
    if isinstance(expected, list | tuple):
        actual = list(actual)
        return len(actual) == len(expected) and all(map(is_close, actual, expected))
    if isinstance(expected, float):
        return math.isclose(actual, expected, rel_tol=1e-6, abs_tol=1e-6)
    return bool(actual == expected)
