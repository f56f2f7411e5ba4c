"""Whatever a check does, "Try it" runs and gives "Actual", or says that it is an outline."""

import datetime
import io
import zipfile
from base64 import b64decode
from collections import Counter, defaultdict, deque
from decimal import Decimal
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from replay import replay
from support import small_judge, unsettled, write

from autograder.harness.checking.freezing import Large, frozen
from autograder.harness.checking.retyping import Writer
from autograder.harness.checking.showing import show
from autograder.harness.checking.side_effects import DRAWING, effects_of
from autograder.reports.rendering import zip_address

ANSWERS = """
import random

SEEN = []

class Stack:
    def __init__(self, *items):
        self.items = list(items)
    def push(self, item):
        self.items.append(item)
        print("pushed")
        return len(self.items)
    def pop(self):
        return self.items.pop()
    def total(self):
        return sum(self.items)

STACK = Stack()

class Shared:
    names = []
    def add(self, name):
        self.names.append(name)
        return self.names

class Box:
    def __init__(self, stack):
        self.stack = stack
    def total(self):
        return self.stack.total()

def same(value): return value
def size(value): return len(value)
def totals(stacks): return [stack.total() for stack in stacks]
def two(): return Stack(1), Stack(2)
def note(word): SEEN.append(word); return True
def noted(): return len(SEEN)
def gather(word, words=[]): words.append(word); return words
def draw(): return random.random()
def save(name): open(name, "w").write("saved"); return True
def read(name): return open(name).read()
def numbers(): yield from range(500)
def apply(function): return function([1, 2])
def ask(): return input()
def drop_last(items): return items.pop()
"""
CHECKS = """
import subprocess, sys
from unittest import mock
import pytest
import answers
from autograder.harness import expect, in_sandbox, require

def test_earlier_calls_that_return_and_print():
    stack = answers.Stack()
    for n in range(30):
        stack.push(n)
    stack.pop()
    assert stack.total() == 0

def test_an_earlier_call_that_raises():
    stack = answers.Stack()
    with pytest.raises(IndexError):
        stack.pop()
    assert stack.push(4) == 0

def test_an_object_that_changes_after_it_was_passed():
    box = answers.Box(stack := answers.Stack(1))
    stack.push(5)
    box.stack.push(7)
    assert box.total() == 0

def test_objects_in_a_list_and_from_a_tuple():
    first, second = answers.two()
    second.push(3)
    assert answers.totals(stacks=[first, second, answers.Stack(9)]) == []

@pytest.fixture(scope="module")
def old_stack():
    return answers.Stack(100)

@pytest.mark.parametrize("n", [1, 2])
def test_an_inherited_object(old_stack, n):
    old_stack.push(n)
    assert answers.totals([answers.Stack(n), old_stack]) == []

def test_a_global_variable():
    answers.note("a")
    assert answers.noted() == 0

@pytest.mark.parametrize("word", ["a", "b"])
def test_a_mutable_default_across_checks(word):
    assert answers.gather(word) == []

@pytest.mark.parametrize("name", ["a", "b"])
def test_a_class_attribute_across_checks(name):
    assert answers.Shared().add(name) == []

@pytest.mark.parametrize("n", [1, 2])
def test_a_global_object_across_checks(n):
    assert answers.STACK.push(n) == 0

def test_random_numbers():
    answers.draw()
    assert answers.draw() == 0

def test_a_file_that_their_code_wrote():
    answers.save("note.txt")
    assert answers.read("note.txt") == ""

def test_a_file_that_the_check_wrote(work):
    expect(work.module("answers").read(work.write("given.txt", "one\\ntwo")), "")

def test_a_long_argument():
    assert answers.size([f"word {n}" for n in range(1000)]) == 0

def test_a_changed_argument_and_a_changed_result():
    stack, row = answers.Stack(), [3, 1, 2]
    stack.push(row)
    answers.drop_last(row)
    result = answers.same(row)
    result.sort()
    assert result == []

def test_a_value_that_the_check_worked_out(work):
    require(False, "Too many.", actual=len(work.module("answers").same("abc")))

def test_a_result_that_was_not_the_last(work):
    module = work.module("answers")
    found = module.same("first")
    module.size("second")
    expect(found, "")

def test_a_generator():
    assert list(answers.numbers()) == []

def test_part_of_a_generator():
    stream = answers.numbers()
    assert [next(stream) for _ in range(300)][-1] == 0

def test_a_library_function():
    assert answers.apply(sum) == 0

def test_a_script():
    done = subprocess.run([sys.executable, "answers.py"], capture_output=True, text=True)
    assert done.stdout == "something"

def test_outline_of_a_huge_argument():
    assert answers.size(list(range(100_000))) == 0

def test_outline_of_a_lambda():
    assert answers.apply(lambda row: row[0]) == 0

def test_outline_of_a_patch():
    with mock.patch("builtins.input", return_value="typed"):
        assert answers.ask() == ""

def test_outline_of_a_replaced_function():
    with mock.patch.object(answers, "same", len):
        with mock.patch.object(answers, "noted", lambda: 1):
            found = answers.size("ab")
    require(found == 0, "Wrong.")

def test_outline_of_a_temporary_file(tmp_path):
    (tmp_path / "a.txt").write_text("text")
    assert answers.read(tmp_path / "a.txt") == ""

def test_outline_of_too_many_calls():
    stack = answers.Stack()
    for n in range(250):
        stack.push(n)
    assert stack.total() == 0

@in_sandbox
def doubled(function):
    return 2 * function("ab")

def test_a_function_in_the_sandbox():
    assert doubled(answers.size) == 0
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return tmp_path_factory.mktemp("try")


@pytest.fixture(scope="module")
def problems(course):
    with small_judge(course, CHECKS, ANSWERS) as judge:
        return {id: result.problems[-1] for id, result in unsettled(judge, ANSWERS).items()}


def test_the_lines_give_what_the_feedback_says(course, problems):
    runnable = [problem for id, problem in problems.items() if not id.startswith("outline")]
    assert [p.caveat for p in runnable if p.is_outline or p.kind != "wrong"] == []
    assert len([problem for problem in runnable if problem.actual]) == len(runnable) - 2
    folder = write(course / "assignments/small", {"answers.py": dedent(ANSWERS)})
    assert replay(folder, runnable) == []


def test_the_replay_notices_a_wrong_value_and_a_missing_line(course, problems):
    right = problems["a_global_variable"]
    wrong = [replace(right, actual="7"), replace(right, calls=right.calls[-1:])]
    folder = write(course / "assignments/small", {"answers.py": dedent(ANSWERS)})
    assert len(replay(folder, wrong)) == 2


def test_what_cannot_be_retyped_is_called_an_outline(course, problems):
    outlines = [problem for id, problem in problems.items() if id.startswith("outline")]
    assert len(outlines) == 6
    assert problems["outline_of_a_replaced_function"].calls[-1] == "answers.size('ab')"
    for problem in outlines:
        assert problem.is_outline and "only an outline" in problem.caveat and problem.actual
        assert len("".join(problem.calls)) < 1000 and "/tmp" not in "".join(problem.calls)


def test_actual_is_what_the_call_gives_and_the_judged_value_stands_beside_it(problems):
    problem = problems["a_value_that_the_check_worked_out"]
    assert (problem.actual, problem.compared) == ("'abc'", "3")
    assert problems["a_result_that_was_not_the_last"].calls[1:] == ["answers.same('first')"]
    assert problems["a_generator"].calls[-1] == "list(my_generator)"
    assert "keeps values in gather(words)" in problems["a_mutable_default_across_checks"].calls[0]


def test_a_method_of_a_string_is_not_taken_for_the_students_function():
    source = b"import random\ndef split(x): random.shuffle(x)\ndef f(text): return text.split()"
    effects = effects_of((source,))
    assert "random" in effects.reached_from(["split"]) - effects.reached_from(["f"])


def retyped(value):
    writer = Writer(None)
    code = writer.code(frozen(value, None))
    assert not writer.obstacle
    exec("\n".join(writer.imports), names := {})
    return eval(code, names)


KEYS = st.text() | st.integers() | st.binary() | st.none() | st.tuples(st.booleans())
LEAVES = KEYS | st.floats() | st.fractions() | st.dates() | st.sets(KEYS, max_size=1)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@settings(max_examples=60)
@given(VALUES)
def test_plain_data_is_retyped_exactly(value):
    assert repr(retyped(value)) == repr(value)


def test_so_are_the_values_of_libraries():
    np, pd = pytest.importorskip("numpy"), pytest.importorskip("pandas")
    sparse = pytest.importorskip("scipy.sparse")
    ads = pd.DataFrame({"title": ["مبل", None], "n": np.array([1, 2], "int8")}, index=[5, 9])
    values = [
        *(Counter("aab"), defaultdict(list, a=[1]), deque([1], 3), frozenset([1]), range(3)),
        *(Decimal("1.10"), datetime.timedelta(1), Path("a/b"), str.split, np.argmax),
        *(np.array([[1.5, np.nan]], "float32"), np.zeros((0, 3)), np.array(["a", "bc"])),
        *({"cat": np.arange(3)}, ads, ads["n"], ads.astype("category"), sparse.eye(2).tocsr()),
    ]
    for value in values:
        again = retyped(value)
        assert type(again) is type(value) and str(again) == str(value)
        assert str(getattr(again, "dtypes", "")) == str(getattr(value, "dtypes", ""))
        assert getattr(again, "dtype", None) == getattr(value, "dtype", None)


def test_a_numpy_generator_is_retyped_by_its_seed_unless_it_was_used():
    rng = pytest.importorskip("numpy").random.default_rng(7)
    before, writer = frozen(rng, None), Writer(None)
    first = rng.random()
    assert retyped(before).random() == first
    writer.code(frozen(rng, None))
    assert "drawn from before" in writer.obstacle


@pytest.mark.parametrize(
    "call, is_random",
    [("np.random.default_rng(n)", False), ("random.Random(n)", False), ("random.Random()", True)],
)
def test_a_generator_with_a_seed_is_not_called_random(call, is_random):
    effects = effects_of((f"def weights(n): return {call}.uniform(0, 1)".encode(),))
    assert bool(effects.reached_from(["weights"]) & DRAWING) == is_random


def test_one_tolerance_is_shown_once():
    assert show(pytest.approx([1.5, -20], abs=2e-4)) == "[1.5, -20] ± 2.0e-04"
    assert show(pytest.approx([1, 100], rel=0.1)).count("±") == 2


def test_a_value_that_holds_itself_many_times_is_not_copied_for_ever():
    value = []
    value += [value] * 1000
    assert type(frozen(value, None)) is Large


def test_the_files_of_a_script_can_be_downloaded():
    files = {"a.txt": "é\r\n", "folder/b.txt": ""}
    archive = zipfile.ZipFile(io.BytesIO(b64decode(zip_address(files).partition(",")[2])))
    assert {name: archive.read(name).decode() for name in archive.namelist()} == files


@pytest.mark.torch
def test_tensors_are_retyped_with_their_types_and_as_they_were():
    torch = pytest.importorskip("torch")
    tensors = [torch.rand(2, 2), torch.ones(2, requires_grad=True), torch.zeros(0, 3).long()]
    for tensor in [*tensors, torch.tensor(1.5).double(), torch.tensor([True])]:
        again = retyped(tensor)
        assert torch.equal(again, tensor) and repr(again) == repr(tensor)
    kept = frozen(tensor := torch.ones(1), None)
    tensor += 1
    assert kept.item() == 1
