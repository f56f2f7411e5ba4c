"""What the judge concludes from reading top-level code is compared with running that code."""

import ast
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.judge.top_level import TopLevel

START = """
import copy, heapq, operator
answer, a, b = [[0]], [[1]], [[2]]
def same(rows): return rows
def current(): return answer
def total(rows): return sum(len(row) for row in rows)
def fill(rows):
    for row in rows: row.append(1)
def fill_first(rows):
    for _ in range(1):
        first = rows[0]
        first.append(1)
    return 1
def fill_current():
    for _ in range(1):
        rows = current()
        rows.append([1])
def take(rows):
    return [rows.pop() for _ in range(1)]
def push(rows):
    for n in range(1): heapq.heappush(rows, [n])
class Box:
    def __init__(self, rows=None): self.rows = rows or [[]]
    def put(self, rows): self.rows = rows
    def fit(self, rows=None):
        self.rows = rows or self.rows
        for row in self.rows: row.append(1)
box = Box()
"""
# Statements that give an object a second name, and statements that change one.
STATEMENTS = [
    *("{x} = {y}", "{x} = same({y})", "{x} = current()", "{x} = {y}[:]", "{x} = [{y}[0]]"),
    *("{x} = copy.copy({y})", "{x} = {x} + {y}", "{x}.append({y}[0])", "{x} = [[]]"),
    *("box = Box({y})", "box.put({y})", "box.rows = {y}", "{x} = box.rows", "box = Box()"),
    *("{x}[0].append(1)", "{x}[0] += [1]", "{x}.pop()", "for row in {x}: row.append(1)"),
    *("fill({x})", "n = fill_first({x})", "fill_current()", "n = take({x})", "push({x})"),
    *("box.fit()", "box.fit({x})", "n = box.fit()", "[row.append(1) for row in {x}]"),
    *("n = [row.pop() for row in {x}]", "for n in range(1): operator.setitem({x}, 0, [5])"),
    *("n = {x}.pop()", "print(total({x}))", "n = total({x})", "for row in {x}: n = len(row)"),
]
NAMES = st.sampled_from(["answer", "a", "b"])
PROGRAMS = st.lists(
    st.builds(str.format, st.sampled_from(STATEMENTS), x=NAMES, y=NAMES), min_size=1, max_size=5
)


def answer_after(statements):
    names = {"print": lambda value: None}
    for node in statements:
        with suppress(Exception):
            exec(compile(ast.Module([node], []), "work", "exec"), names)
    return repr(names["answer"])


@settings(max_examples=600)
@given(PROGRAMS)
def test_a_statement_that_cannot_matter_changes_no_answer(lines):
    body = ast.parse(START + "\n".join(lines)).body
    left_out, may_matter = TopLevel(body, is_main=True).leftovers({"answer"})
    if not may_matter:
        assert answer_after(node for node in body if node not in left_out) == answer_after(body)


@pytest.mark.parametrize(
    "last",
    ["a[0].append(1)", "fill(a)", "n = fill_first(a)", "box.fit()", "open('a.txt', 'w').close()"],
)
def test_a_change_under_another_name_may_change_an_answer(last):
    body = ast.parse(f"{START}a = same(answer)\nbox = Box(answer)\n{last}").body
    below = range(body[-1].lineno, body[-1].lineno + 1)
    assert TopLevel(body, is_main=True).may_change({"answer"}, below, set())


def test_code_that_only_reads_or_trains_its_own_model_changes_nothing():
    harmless = "class Model:\n    def fit(self, rows): self.size = total(rows)\nmodel = Model()\n"
    harmless += "model.fit(answer)\nn = total(answer)\nprint(total(a))"
    top_level = TopLevel(ast.parse(START + harmless).body, is_main=True)
    assert not top_level.may_change({"answer"}, range(START.count("\n") + 1, 99), set())


@pytest.mark.parametrize(
    "statement", ["globals()[n] = 1", "setattr(module, n, 1)", "exec(f'{n} = 1')"]
)
def test_a_loop_that_may_define_any_name_is_never_left_out(statement):
    body = ast.parse(f"for n in ['answer']: {statement}\nfor n in range(9): print(n)").body
    left_out, _ = TopLevel(body, is_main=False).leftovers({"answer"})
    assert body[0] not in left_out
