"""Jobs that describe a teacher's tests: what pytest finds, and how the solution does on them."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from types import CodeType, FunctionType, MethodType
from typing import Any

import pytest

from autograder.harness.checking.checks import case_label
from autograder.harness.checking.deferred import Deferred
from autograder.harness.outline import FUNCTIONS, parse
from autograder.judge.existing.judge import TestJudge

SET_UP = ("setUp", "setUpClass", "asyncSetUp", "setup_method", "setup_class")


@dataclass
class Found:
    """One test, as pytest has collected it."""

    check: str
    place: str
    name: str
    title: str
    names: set[str] = field(default_factory=set)  # the names used by its code and its fixtures
    weight: Any = None
    number: str = ""
    visibility: str = ""
    failure_message: str = ""
    refusal: str = ""  # why it cannot be run, if it cannot


@dataclass
class Trial:
    """What happened when the tests were run on the teacher's solution."""

    seconds: dict[str, float]  # by the ids of items
    loading_seconds: float
    skipped: set[str]
    failed: list[str]


def survey(judge: TestJudge) -> list[Found]:
    """Describe each test that is worth points, including those in files that do not load."""
    suite = judge.suite
    graded = {id: node for id, node in suite.nodes.items() if _is_graded(node)}
    found = [_describe(id, node, suite.folder) for id, node in graded.items()]
    for path, cause in suite.collection.unloaded.items():
        found += _tests_in_text(path, suite.folder, cause)
    return found


def try_solution(judge: TestJudge) -> Trial:
    """Run the tests on the solution, and say how long they take and which ones fail."""
    results, observed = judge.reference_run
    skipped = {id for id, seen in observed.items() if seen.skipped}
    failed = [id for id, result in results.items() if not (result.passed or result.credit)]
    failed = [id for id in failed if id not in skipped]
    return Trial(judge.usual_seconds, judge.runner.slowest_loading, skipped, failed)


def _is_graded(node: pytest.Function) -> bool:
    """Return False for a test that is skipped, must fail, or is only for a leaderboard."""
    for holder in (node.function, node.cls):
        if getattr(holder, "__unittest_skip__", False):
            return False
        if getattr(holder, "__unittest_expecting_failure__", False):
            return False
    for mark in node.iter_markers():
        conditions = mark.args or [mark.kwargs.get("condition", True)]
        if mark.name == "skip" or (mark.name in ("skipif", "xfail") and True in conditions):
            return False
    return not hasattr(node.function, "__leaderboard_column__")


def _describe(id: str, node: pytest.Function, folder: Path) -> Found:
    """Read a test's title, and what its pytest marks and Gradescope decorators say."""
    function = node.function
    first_line = (inspect.getdoc(function) or "").strip().partition("\n")[0]
    title = first_line or node.originalname
    if hasattr(node, "callspec"):
        title += f" ({case_label(node) or node.callspec.id[:60]})"
    line = (node.location[1] or 0) + 1
    place = f"{node.path.relative_to(folder).as_posix()}, line {line}"
    found = Found(id, place, node.originalname, title, _names_of(node, str(folder)))
    found.weight = getattr(function, "__weight__", None)
    if found.weight is None and (mark := node.get_closest_marker("weight")):
        found.weight = next(iter(mark.args), None)
    found.number = getattr(function, "__number__", "")
    marked_hidden = "hidden" if node.get_closest_marker("hidden") else ""
    found.visibility = getattr(function, "__visibility__", marked_hidden)
    found.failure_message = str(getattr(function, "__hide_errors__", ""))
    return found


def _names_of(node: pytest.Function, folder: str) -> set[str]:
    """Return the names used by a test, its fixtures and the helpers that they call."""
    definitions = chain.from_iterable(node._fixtureinfo.name2fixturedefs.values())
    fixtures = [definition.func for definition in definitions]
    parameters = node.callspec.params.values() if hasattr(node, "callspec") else ()
    pending: list[Any] = [node.function, *fixtures, *parameters]
    pending += [getattr(node.cls, name, None) for name in SET_UP]
    names: set[str] = set()
    seen: set[int] = set()
    while pending:
        value = pending.pop()
        if type(value) is Deferred:  # a placeholder for something of the student's
            names.update(repr(value).removesuffix("(...)").split(".")[1:])
            continue
        if type(value) in (MethodType, classmethod, staticmethod):
            value = value.__func__
        if type(value) is not FunctionType or id(value) in seen:
            continue
        seen.add(id(value))
        function = inspect.unwrap(value)
        if isinstance(function, FunctionType) and function.__code__.co_filename.startswith(folder):
            mentioned = set(_mentioned(function.__code__))
            names |= mentioned
            pending += [function.__globals__.get(name) for name in mentioned]
            pending += [inspect.getattr_static(node.cls, name, None) for name in mentioned]
    return names


def _mentioned(code: CodeType) -> Iterator[str]:
    """Yield the global names and attributes in some code, and in the functions inside it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _mentioned(constant)


def _tests_in_text(path: Path, folder: Path, cause: str) -> Iterator[Found]:
    """Find the tests in a file that does not load, so that a person can give their points."""
    file = path.relative_to(folder)
    body = parse(path.read_text("utf-8"))
    statements = [("", node) for node in body]  # each with the name of its class, if it has one
    for top in body:
        if isinstance(top, ast.ClassDef):
            statements += [(top.name, node) for node in top.body]
    for class_name, node in statements:
        if isinstance(node, FUNCTIONS) and node.name.startswith("test"):
            stem = "/".join(file.with_suffix("").parts[1:])
            id = "::".join(filter(None, [stem, class_name, node.name]))
            found = Found(id, f"{file.as_posix()}, line {node.lineno}", node.name, node.name)
            found.refusal = f"its file does not load ({cause})"
            arguments = _decorator_arguments(node)
            found.weight = arguments.get("weight", arguments.get("partial_credit"))
            found.number = str(arguments.get("number", ""))
            found.visibility = arguments.get("visibility", "")
            yield found


def _decorator_arguments(function: ast.FunctionDef | ast.AsyncFunctionDef) -> dict[str, Any]:
    """Return each decorator's first argument: `@weight(2)` gives `{"weight": 2}`."""
    found = {}
    for call in function.decorator_list:
        if isinstance(call, ast.Call) and call.args and isinstance(call.args[0], ast.Constant):
            found[ast.unparse(call.func).rpartition(".")[2]] = call.args[0].value
    return found
