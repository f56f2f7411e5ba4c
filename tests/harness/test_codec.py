"""The codec and the sharing of mutable values, on inputs that vary widely."""

import copy
import random
from collections import Counter, OrderedDict, defaultdict, deque
from contextlib import suppress

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from autograder.harness.checking.link import JudgeLink
from autograder.harness.checking.process import InvalidMessage, Process
from autograder.harness.checking.showing import fingerprint, show
from autograder.harness.execution.link import WorkerLink
from autograder.harness.protocol.codec import MAX_DEPTH, Codec
from autograder.harness.protocol.forms import BY_NAME
from autograder.harness.protocol.messages import CannotCross, Reply, pack, unpack

atoms = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.integers(10**5000, 10**5001)
    | st.floats(allow_nan=False)
    | st.text(st.characters())
    | st.text(st.sampled_from("a\ud800é"))
    | st.binary()
    | st.complex_numbers(allow_nan=False)
    | st.fractions()
    | st.decimals(allow_nan=False)
    | st.dates()
    | st.times()
    | st.datetimes(timezones=st.none() | st.timezones())
    | st.timedeltas()
    | st.uuids()
)
keys = st.recursive(atoms, lambda key: st.tuples(key, key) | st.frozensets(key), max_leaves=4)
values = st.recursive(
    keys | st.sets(keys) | st.binary().map(bytearray) | st.builds(range, st.integers(0, 9)),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.lists(inner).map(deque)
        | st.dictionaries(keys, inner)
        | st.dictionaries(keys, inner).map(OrderedDict)
        | st.dictionaries(keys, inner).map(lambda table: defaultdict(list, table))
        | st.lists(keys).map(Counter)
    ),
    max_leaves=10,
)


def over_the_wire(data):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(data))


def cross(value, is_sharing=False):
    sender, receiver = WorkerLink(ask=None), JudgeLink()
    sender.is_sharing = receiver.is_sharing = is_sharing
    return receiver.decode(over_the_wire(sender.encode(value)))


def types_of(value):
    if isinstance(value, dict):
        return type(value), [(types_of(key), types_of(item)) for key, item in value.items()]
    if isinstance(value, list | tuple | deque):
        return type(value), list(map(types_of, value))
    return type(value)


@given(values, st.booleans())
def test_a_value_crosses_with_its_types(value, is_sharing):
    crossed = cross(value, is_sharing)
    assert crossed == value and types_of(crossed) == types_of(value)
    assert fingerprint(crossed) == fingerprint(value) and show(crossed) == show(value)


dtypes = (
    arrays.scalar_dtypes()
    | arrays.unicode_string_dtypes()
    | arrays.byte_string_dtypes()
    | st.just(np.dtype([("word", "U3"), ("count", "i4")]))
)


@given(arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, min_side=0)), st.booleans())
def test_an_array_keeps_its_dtype_and_shape(array, is_transposed):
    array = array.T if is_transposed else array
    crossed = cross(array)
    assert (crossed.dtype, crossed.shape) == (array.dtype, array.shape)
    assert crossed.tobytes() == array.tobytes()


COLUMNS = [
    pd.Series([1, 2, 3], dtype="int32"),
    pd.Series([0.5, None, 2.0]),
    pd.Series(["a", None, "é"]),
    pd.Series(["a", None, "b"], dtype="string"),
    pd.Series([["a"], [], None], dtype=object),
    pd.Series([1, None, 3], dtype="Int64"),
    pd.Series([True, None, False], dtype="boolean"),
    pd.Series(pd.Categorical(["x", "y", None], ["y", "x"], ordered=True)),
    pd.Series(pd.to_datetime(["2024-01-01", None, "2024-03-31"])),
    pd.Series(pd.date_range("2024-03-30", periods=3, tz="Europe/Berlin")),
    pd.Series(pd.to_timedelta([1, 2, None], "s")),
    pd.Series(pd.period_range("2024-01", periods=3, freq="M")),
    pd.Series(pd.cut([1, 5, 9], 2)),
]
INDEXES = [
    pd.RangeIndex(3),
    pd.Index([7, 7, 1], name="id"),
    pd.Index(["a", "b", "c"]),
    pd.date_range("2024-01-01", periods=3),
    pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["word", "n"]),
    pd.CategoricalIndex(["x", "y", "x"]),
]


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(range(len(COLUMNS))), max_size=4), st.sampled_from(range(len(INDEXES)))
)
def test_a_data_frame_keeps_its_dtypes_and_labels(columns, index):
    frame = pd.DataFrame({n: COLUMNS[column] for n, column in enumerate(columns)}, index=range(3))
    frame.index, frame.columns = INDEXES[index], [f"c{column}" for column in columns]
    pd.testing.assert_frame_equal(cross(frame), frame)
    for _, column in frame.items():
        pd.testing.assert_series_equal(cross(column), column)


@pytest.mark.parametrize(
    "kind", ["csr_array", "csc_matrix", "coo_array", "lil_matrix", "dok_array"]
)
def test_a_sparse_matrix_keeps_its_format(kind):
    matrix = getattr(sparse, kind)(np.array([[0, 2], [3, 0], [0, 0]], dtype=np.int8))
    crossed = cross(matrix)
    assert (type(crossed), crossed.dtype) == (type(matrix), matrix.dtype)
    assert (crossed.toarray() == matrix.toarray()).all()


def test_limits_are_refused_and_what_is_below_them_crosses():
    nested = []
    for _ in range(MAX_DEPTH - 1):
        nested = [nested]
    assert cross(nested) == nested
    with pytest.raises(CannotCross, match="nested"):
        cross([[nested]])
    with pytest.raises(CannotCross, match="larger"):
        pack(Reply(value=bytes(2**27)))


def send(sender, receiver, value=None):
    """One message from one side to the other, with all that it syncs."""
    with sender.writing(message := Reply()):
        message.value = sender.encode(value)
    with receiver.reading(message := unpack(pack(message))):
        return receiver.decode(message.value)


def containers_in(value, seen):
    if isinstance(value, list | dict) and not any(value is known for known in seen):
        seen.append(value)
        for part in value.values() if isinstance(value, dict) else value:
            containers_in(part, seen)
    return seen


def shape_of(root):
    """The contents of every container, with references to containers by their positions."""
    found = containers_in(root, [])
    position = {id(container): ("container", n) for n, container in enumerate(found)}
    parts = (c.items() if isinstance(c, dict) else enumerate(c) for c in found)
    return [[(key, position.get(id(part), part)) for key, part in each] for each in parts]


def change(root, generator):
    known = containers_in(root, [])
    target = generator.choice(known)
    new = generator.choice([generator.randrange(9), [], {}, generator.choice(known)])
    if target and generator.random() < 0.3:
        target.pop(next(iter(target)) if isinstance(target, dict) else 0)
    elif isinstance(target, dict):
        target[generator.randrange(4)] = new
    else:
        target.append(new)


@given(st.integers(0, 10**6))
def test_two_copies_behave_like_one_object(seed):
    """Both sides change a structure with shared parts and cycles. A local twin shows what is right."""
    sides = JudgeLink(), WorkerLink(ask=None)
    for side in sides:
        side.is_sharing = True
    twin = [[1], {0: [2]}]
    roots = [copy.deepcopy(twin)]
    roots.append(send(*sides, roots[0]))
    for turn in range(1, 9):
        here, there = turn % 2, 1 - turn % 2
        for step in range(3):
            for root in (twin, roots[here]):
                change(root, random.Random(f"{seed} {turn} {step}"))
        send(sides[here], sides[there])
        assert shape_of(roots[there]) == shape_of(twin)


def test_a_value_that_one_side_drops_is_forgotten_by_both():
    judge, worker = JudgeLink(), WorkerLink(ask=None)
    judge.is_sharing = worker.is_sharing = True
    arguments = [[[number]] for number in range(50)]
    for argument in arguments:
        send(judge, worker, argument)
        send(worker, judge)
    assert not judge.shared.entries and not worker.shared.entries


tags = st.sampled_from(
    [name for name in BY_NAME if not name.startswith("torch")]
    + ["tuple", "int", "text", "shared", "yours", "common", "class", "object", "pickle", "function"]
)
words = st.sampled_from(
    ["<f8", "O", "|O", "<U999999", "ValueError", "object", "os", "csr_array", "UTC"]
)
leaves = st.none() | st.integers(-(2**63), 2**63 - 1) | st.integers(0, 3) | st.binary() | words
garbage = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=7) | st.tuples(tags, st.lists(inner, max_size=5))
)


def decodes_safely(data):
    """The judge may refuse it. If not, the value can be shown, and holds nothing foreign."""
    link = JudgeLink()
    link.handler, link.is_sharing = None, True
    try:
        value = link.decode(over_the_wire(data))
    except Exception:
        return False
    assert isinstance(show(value), str) and fingerprint(value)
    assert not link.lent
    return True


@settings(max_examples=500)
@given(garbage)
def test_garbage_is_refused_or_harmless(data):
    decodes_safely(data)


SAMPLES = [
    {"a": [1, (2, {3})]},
    np.arange(6.0).reshape(2, 3),
    np.array(["a", None], dtype=object),
    pd.DataFrame({"a": COLUMNS[7], "b": COLUMNS[9]}),
    sparse.csr_array(np.eye(2)),
    random.Random(0),
    np.random.default_rng(0),
    KeyError("a"),
]


@settings(max_examples=500)
@given(st.sampled_from(range(len(SAMPLES))), st.integers(0, 10**6), garbage)
def test_a_damaged_value_is_refused_or_harmless(sample, seed, replacement):
    data = over_the_wire(WorkerLink(ask=None).encode(SAMPLES[sample]))
    assert decodes_safely(data)
    generator = random.Random(seed)
    target = generator.choice([part for part in containers_in(data, []) if part])
    target[generator.randrange(len(target))] = replacement
    decodes_safely(data)


@pytest.mark.parametrize(
    "data",
    [
        ["pickle", 1, b"cos\nsystem\n."],
        ["common", "eval"],
        ["numpy.ndarray", [["tuple", [1]], b"\x01" * 8, True, "|O"]],
        ["numpy.ndarray", [["tuple", [10**12, 0]], b"", True, "<f8"]],
        ["builtins.bytearray", [10**12]],
        ["builtins.range", [0, 10**15, 1]],
        ["builtins.set", [["int", hex(n * (2**61 - 1))] for n in range(3000)]],
        ["class", 1, ["m", "C", [], ["__del__"], [], None, True]],
        ["class", 1, ["m", "C", [], [], ["__origin_of_proxy__"], None, True]],
        ["builtins.list", [], 2],
    ],
)
def test_a_dangerous_reply_is_refused(data):
    assert not decodes_safely(data)


@given(st.binary() | st.builds(lambda n: pack(Reply(value=[1, "a"]))[:n], st.integers(0, 15)))
def test_bytes_that_are_no_message_count_as_interference(data):
    class Channel:
        def receive(self, seconds):
            return data, 0

    process = Process.__new__(Process)
    process.channel = Channel()
    with suppress(InvalidMessage):
        message, _ = process._receive(1)
        assert type(message).__name__ in ("Reply", "Request", "Progress")


def test_a_value_that_unfolds_into_billions_is_shown_briefly():
    value = [1]
    for _ in range(60):
        value = [value, value]
    crossed = cross(value, is_sharing=True)
    assert len(show(crossed)) < 2000 and fingerprint(crossed)


def test_without_a_link_only_data_crosses():
    with pytest.raises(CannotCross):
        Codec(0).encode(object())
