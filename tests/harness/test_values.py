"""The comparison and the salvaging of broken files, on inputs that vary widely."""

import ast
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import date
from fractions import Fraction

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from autograder.harness import expect, same
from autograder.harness.checking.link import JudgeLink
from autograder.harness.compare import Failure
from autograder.harness.execution.link import WorkerLink
from autograder.harness.execution.statements import statements


def cross(value):
    """As the `work` fixture brings a value back."""
    sender = WorkerLink(ask=None)
    sender.simplifies = True
    return JudgeLink().decode(msgspec.msgpack.decode(msgspec.msgpack.encode(sender.encode(value))))


@pytest.mark.parametrize(
    "actual, expected",
    [
        (np.float32(0.1), 0.1),
        (np.int64(3), 3.0),
        (np.True_, True),
        (Fraction(1, 4), 0.25),
        (-0.0, 0),
        (0.1 * 3 * 10**7, 3 * 10**6),
        (date(2024, 1, 1), date(2024, 1, 1)),
        (1j * (0.1 + 0.2), 0.3j),
        (pd.Series([0.1 + 0.2, 1]), [0.3, 1]),
        (pd.DataFrame({"a": [0.1 + 0.2, None]}), pd.DataFrame({"a": [0.3, None]})),
        (sparse.csr_array([[0, 0.1 + 0.2]]), sparse.coo_matrix([[0, 0.3]])),
        (sparse.identity(10**5, format="csr"), sparse.identity(10**5)),
        (Counter("aab"), {"a": 2, "b": 1}),
        (defaultdict(dict, a={np.str_("x"): 1}), {"a": {"x": 1}}),
        ([["a", "b"]], [("a", "b")]),
        (np.array([[1, 2]]), [[1.0, 2.0]]),
        (np.array(["a"]), ["a"]),
        ((n for n in range(2)), [0, 1]),
    ],
)
def test_the_same_value_in_another_type_is_the_same(actual, expected):
    assert same(cross(actual), expected)


@pytest.mark.parametrize(
    "actual, expected, difference",
    [
        ([1, 2], [1, 3], "at [1]: expected 3, got 2"),
        ([1], [1, 3], "at [1]: 3 is missing"),
        ({"a": {"b": 1, "c": 0}}, {"a": {"b": 1}}, "at ['a']: the key 'c' should not be there"),
        (float("nan"), 1.0, "expected 1.0, got nan"),
        (1e-9, 2e-9, "expected 2e-09, got 1e-09"),
        ("1", 1, "expected 1, got '1'"),
        (3628800, 3628801, "expected 3628801, got 3628800"),
        (3628800.0, 3628801, "expected 3628801, got 3628800.0"),
        (np.array([10**12]), [10**12 + 1], "at [0]: expected 1000000000001"),
        (10**400, 10**400 + 1, "expected 1000"),
        (pd.Series({"a": 1.0}), {"a": 2}, "at ['a']: expected 2, got 1.0"),
        (pd.Series([1], ["a"]), pd.Series([1], ["b"]), "at ['index'][0]: expected 'b', got 'a'"),
        (pd.DataFrame({"a": [1]}), pd.DataFrame({"a": [2]}), "at ['values'][0][0]: expected 2"),
        (sparse.csr_array([[0, 1]]), [[1, 1]], "at [0][0]: expected 1, got 0"),
        (date(2024, 1, 1), date(2024, 1, 2), "expected datetime.date(2024, 1, 2)"),
        (1j, 2j, "expected 2j, got 1j"),
        (10**400, 1, "expected 1, got 1000"),
    ],
)
def test_the_first_difference_is_named(actual, expected, difference):
    with pytest.raises(Failure) as failure:
        expect(actual, expected)
    assert failure.value.problem.difference.startswith(difference)


def test_a_stated_tolerance_applies_to_whole_numbers_too():
    assert same(101, 100, abs=1) and same(101, 100, rel=0.01)
    assert not same(102, 100, abs=1) and not same(102, 100, rel=0.01)


SOURCE = '''import math

def before():
    """Text.

Unindented text."""
    return 1

class Model:
    """A model."""

    def first(self):
        """One."""
        return 2

    def broken(self, x):
        """Two."""
        total = sum([x, 1])
        if total > 2:
            total -= 1
        return total

    @staticmethod
    def static():
        return 3

    def last(self):
        """Three."""
        return 4

def after():
    return 5
'''
START, END = SOURCE.index("broken"), SOURCE.index("\n    @static")


def answers_of_the_rest(source):
    names = {"__skip_statement__": lambda: None}
    for statement in statements(source, "file.py")[0]:
        with suppress(Exception):
            statement.run(names)
    model = names["Model"]()
    return names["before"](), model.first(), model.static(), model.last(), names["after"]()


@pytest.mark.parametrize("indent", ["\t", " ", "   ", "     ", "        ", "            "])
def test_a_misplaced_def_leaves_the_rest(indent):
    source = SOURCE.replace("    def broken", f"{indent}def broken")
    assert answers_of_the_rest(source) == (1, 2, 3, 4, 5)


@given(
    st.integers(START, END - 1),
    st.integers(0, 8),
    st.sampled_from(["", " ", "\t", "(", "]", '"', '"""', ":", "\n", "\\", "\0", "é?", "else:"]),
)
def test_any_slip_in_one_method_leaves_the_rest(position, removed, typed):
    source = SOURCE[:position] + typed + SOURCE[min(position + removed, END - 1) :]
    with suppress(SyntaxError, ValueError):
        if len(ast.parse(source).body) != len(ast.parse(SOURCE).body):
            return  # still Python, with another meaning
    assert answers_of_the_rest(source) == (1, 2, 3, 4, 5)
