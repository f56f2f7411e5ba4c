"""Turns the way in which a check ended into a problem that a student can act on."""

import ast
import re
import traceback
from typing import Any, NamedTuple

import pytest

from autograder.harness.checking import problems
from autograder.harness.checking.calls import error_behind
from autograder.harness.checking.compare import exact_difference, mismatch
from autograder.harness.checking.link import resolved
from autograder.harness.checking.proxies import is_mirror_of
from autograder.harness.checking.results import Failure, Problem
from autograder.harness.checking.session import Session, StuckInImport
from autograder.harness.checking.showing import clip, fingerprint, show, without_addresses
from autograder.harness.checking.try_it import TryIt
from autograder.harness.outline import parts_of, shared_parse
from autograder.harness.protocol.forms import package_of
from autograder.harness.protocol.messages import WHOLE_FILE, CannotCross, Error
from autograder.harness.protocol.sources import is_notebook, source_text

NOT_AS_EXPECTED = "The result is not as expected."
# These come from a slip in the check or from the machine, whatever the student's code returned.
NEVER_EVIDENCE = (NameError, ImportError, MemoryError, RecursionError, pytest.FixtureLookupError)
FUNCTION = re.compile(r"<(?:function|bound method) (?:[\w<>]+\.)*([\w<>]+)(?: of <.*?>)?>")
BARE_VALUES = ("False", "True", "None", "np.False_", "np.True_")  # these explain nothing


class Comparison(NamedTuple):
    """The two sides of a failed `assert`."""

    operator: str
    left: Any
    right: Any


def problem_of(
    session: Session, exception: BaseException | None, comparison: Comparison | None
) -> Problem | None:
    """Describe what went wrong in a check that has ended. Return None if it has passed."""
    state = session.state
    if exception is None and not state.verdict and not state.unwritten:
        return None
    try_it = TryIt(session)  # before the comparison below asks for more
    if state.verdict:
        problem = state.verdict.problem
    elif exception is not None:
        try:
            problem = _from_exception(session, exception, comparison)
        except Exception:
            problem = Problem("wrong", NOT_AS_EXPECTED, fingerprint=fingerprint(NOT_AS_EXPECTED))
        if problem.kind == "wrong" and (stub := _caught_unwritten_error(session)):
            problem = problems.raised(stub)
    elif stub := _caught_unwritten_error(session):
        problem = problems.raised(stub)
    else:
        return None
    return _explained(session, problem, try_it)


def _from_exception(
    session: Session, exception: BaseException, comparison: Comparison | None
) -> Problem:
    if type(exception) in (Failure, StuckInImport):
        assert isinstance(exception, Failure)
        return exception.problem
    place = session.places.of(exception)
    is_assertion = isinstance(exception, AssertionError | pytest.fail.Exception)
    is_from_a_fake = session.link and id(exception) in session.link.lent_numbers
    if (error := error_behind(exception)) and not (is_assertion and is_from_a_fake):
        return problems.raised(error)
    if is_assertion:
        return _from_assertion(session, exception, comparison)
    if isinstance(exception, CannotCross):
        return problems.cannot_cross(str(exception), place)
    name, detail = type(exception).__name__, clip(without_addresses(str(exception)), 200)
    what = f"{name}: {detail}" if detail else name
    # The reference passes this check, so it is the student's result that the check cannot use.
    # That is no evidence if a proxy may have fallen short of the real object.
    is_evidence = session.state.as_local and not isinstance(exception, NEVER_EVIDENCE)
    if is_evidence and session.link and not session.link.has_library_proxy:
        message = f"The check could not use the result ({what}; {place})."
        actual = show(session.state.last_value)
        return Problem("wrong", message, actual=actual, fingerprint=fingerprint(name))
    return Problem("unsure", f"The check could not make sense of the result ({what}; {place}).")


def _from_assertion(
    session: Session, exception: BaseException, comparison: Comparison | None
) -> Problem:
    """Describe a failed assertion, with both of its values if it compared two."""
    text = FUNCTION.sub(r"\1", without_addresses(str(exception)))
    author_message, is_rewritten, explanation = f"\n{text}".partition("\nassert ")
    author_message = clip(author_message.strip().replace("\n  ", "\n"))
    if not is_rewritten:
        comparison = _unittest_comparison(exception)
    if (
        comparison
        and comparison.operator == "is"
        and is_mirror_of(comparison.left, comparison.right)
    ):
        reason = "`is` cannot compare a library's class across the sandbox, as `isinstance` can"
        return problems.cannot_cross(reason, session.places.of(exception))
    if comparison and comparison.operator == "==":
        actual, expected = resolved(comparison.left), resolved(comparison.right)
        if expected is session.state.last_value or package_of(type(actual)) == "_pytest":
            actual, expected = expected, actual
        message = author_message if is_rewritten and author_message else NOT_AS_EXPECTED
        return mismatch(message, actual, expected, _where_they_differ(actual, expected))
    claim = _claim(explanation) if is_rewritten else ""
    sentences = [author_message] if author_message else []
    if claim:
        sentences.append(f"This should hold: {clip(claim)}")
    message = " ".join(sentences) or NOT_AS_EXPECTED
    problem = Problem("wrong", message, fingerprint=fingerprint(author_message or message))
    if session.state.last_value is not None:
        problem.actual = show(session.state.last_value)
    return problem


def _where_they_differ(actual: Any, expected: Any) -> tuple[str, str] | None:
    if package_of(type(expected)) in ("_pytest", "unittest"):
        return None
    if found := exact_difference(actual, expected):
        return found
    expected_type, actual_type = type(expected).__name__, type(actual).__name__
    if expected_type == actual_type:
        return "", "a type differs"
    return "", f"expected a {expected_type}, got a {actual_type}"


def _claim(explanation: str) -> str:
    """The line of pytest's explanation that says most: `isinstance(1, str)` rather than `False`."""
    first, *details = explanation.split("\n")
    value = first.removeprefix("not ")
    if details and value in BARE_VALUES and f"where {value} = " in details[0]:
        return first.removesuffix(value) + details[0].partition(" = ")[2]
    return first


def _unittest_comparison(exception: BaseException) -> Comparison | None:
    """The two values of a failed `assertEqual`, `assertAlmostEqual` or `assertIs`."""
    for frame, _ in traceback.walk_tb(exception.__traceback__):
        is_unittest = frame.f_globals.get("__name__") == "unittest.case"
        if is_unittest and frame.f_code.co_name in ("assertEqual", "assertAlmostEqual"):
            return Comparison("==", frame.f_locals["first"], frame.f_locals["second"])
        if is_unittest and frame.f_code.co_name == "assertIs":
            return Comparison("is", frame.f_locals["expr1"], frame.f_locals["expr2"])
    return None


def _caught_unwritten_error(session: Session) -> Error | None:
    """The error of unwritten code, if the check has taken it for an exception that it wanted."""
    for error in session.state.unwritten[:20]:
        source = source_text(session.workspace.files.get(error.file, b""))
        if error.type != "NotImplementedError" or _is_unconditional(source, error.line):
            return error
    return None


def _is_unconditional(source: str, line: int) -> bool:
    """Whether the statement on this line runs every time that its function does."""
    try:
        parts = [part for statement in shared_parse(source) for part in parts_of(statement)]
    except RecursionError:
        return True
    blocks = (node for node in parts if isinstance(node, ast.If | ast.Try | ast.Match))
    for block in blocks:
        is_indented = block.col_offset > 0
        if is_indented and block.lineno < line <= (block.end_lineno or 0):
            return False
    return True


def _explained(session: Session, problem: Problem, try_it: TryIt) -> Problem:
    """Add the calls, the output and any script error that led to a failure."""
    state = session.state
    problem = _with_script_error(session, problem)
    if state.output.truncated and problem.kind == "wrong":
        message = "It printed too much for the answer to be found. Remove the extra print calls."
        problem = Problem("unsure", message)
    if not problem.undecided and (unfinished := _unfinished_code(session)):
        problem.kind = "unsure"
        problem.message += f" It may need {unfinished} that did not finish."
    problem.is_private = session.workspace.has_seen_secret
    if not session.workspace.holds_reference:  # nothing of such a run is shown
        try_it.add_to(problem)
    problem.chatter = state.output.chatter
    return problem


def _unfinished_code(session: Session) -> str:
    """What kind of top-level code has been skipped because it never ended, or "" if none has."""
    for file, line in session.workspace.stuck:
        if is_notebook(file) and line < session.reached.get(file, 0):
            return "a cell"
        # A file is also run again when its statements are only slow together. None is lost then.
        if not is_notebook(file) and line != WHOLE_FILE:
            return f"a part of {file}"
    return ""


def _with_script_error(session: Session, problem: Problem) -> Problem:
    """Add a script's exception to a problem, as the likely cause of its wrong output."""
    error = session.state.script_error
    if not error or problem.kind not in ("wrong", "unsure"):
        return problem
    cause = problems.raised(error)
    if cause.kind == "raised" and problem.kind == "wrong":
        problem.message = f"The script raised {error.type}. {problem.message}"
    # Files that it wrote may be wrong whatever came after.
    is_own_fault = session.state.script_wrote_files and problem.actual
    if cause.kind != "raised" and not is_own_fault:
        return cause
    problem.error = error
    return problem
