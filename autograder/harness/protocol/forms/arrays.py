"""The forms of NumPy's values and SciPy's sparse matrices.

The libraries are imported only when such a value crosses, since not every assignment has them.
"""

import math
import re
from typing import Any

from autograder.harness.protocol.forms.base import Form, NoForm, Parts, check
from autograder.harness.protocol.messages import CannotCross

RAW_DTYPE = re.compile(r"[<>|][biufcmMSU]\d{1,7}(\[\w{1,12}\])?")  # never holds a pointer
MAX_EMPTY_SHAPE = 1_000_000  # an empty array needs no bytes, but a list of its rows does
MAX_SPARSE_SIDE = 50_000_000
SPARSE_CLASS = re.compile(r"(csr|csc|coo|lil|dok|bsr|dia)_(array|matrix)")
BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


def _dtype_parts(dtype: Any) -> Parts:
    """A name for a simple dtype, or a name and a dtype for each field of a structured one."""
    if dtype.names:
        fields = [(name, dtype[name]) for name in dtype.names]
        if dtype.hasobject or _dtype(*fields) != dtype:
            raise NoForm
        return list(fields)
    if dtype.kind in "OT":
        return [dtype.kind]
    if not RAW_DTYPE.fullmatch(dtype.str):
        raise NoForm
    return [dtype.str]


def _dtype(*parts: Any) -> Any:
    import numpy

    if type(parts[0]) is str:
        check(parts[0] in ("O", "T") or RAW_DTYPE.fullmatch(parts[0]), "dtype")
        return numpy.dtype(parts[0])
    check(all(issubclass(type(kind), numpy.dtype) for _, kind in parts), "dtype")
    dtype = numpy.dtype(list(parts))
    check(not dtype.hasobject, "dtype")
    return dtype


def _array_parts(array: Any) -> Parts:
    import numpy

    data = numpy.ravel(array).tolist() if array.dtype.kind in "OT" else array.tobytes()
    return [array.shape, data, array.flags.writeable, *_dtype_parts(array.dtype)]


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse the shape of an array or a tensor if it is not valid, or is empty but huge."""
    check(type(shape) is tuple and len(shape) <= 64, "shape")
    check(all(type(size) is int and size >= 0 for size in shape), "shape")
    if 0 in shape:
        check(math.prod(size for size in shape if size) <= MAX_EMPTY_SHAPE, "shape")


def _array(shape: tuple[int, ...], data: Any, is_writeable: bool, *dtype_parts: Any) -> Any:
    import numpy

    check_shape(shape)
    dtype = _dtype(*dtype_parts)
    if dtype.kind in "OT":
        check(type(data) is list, "array")
        array = numpy.fromiter(data, object, len(data)).astype(dtype)
    else:
        check(type(data) is bytes, "array")
        array = numpy.frombuffer(data, dtype)
    array = array.reshape(shape).copy()
    array.flags.writeable = is_writeable is True
    return array


def _assign_array(target: Any, source: Any) -> None:
    if (target.shape, target.dtype) != (source.shape, source.dtype):
        raise CannotCross("an array's shape or dtype was changed in place")
    was_writeable = target.flags.writeable
    if was_writeable:
        target[...] = source
    target.flags.writeable = was_writeable and source.flags.writeable


def _matrix(*parts: Any) -> Any:
    import numpy

    return _array(*parts).view(numpy.matrix)


def _scalar_parts(scalar: Any) -> Parts:
    import numpy

    return _array_parts(numpy.asarray(scalar))


def _generator(state: dict[str, Any]) -> Any:
    from numpy import random

    check(type(state) is dict and state["bit_generator"] in BIT_GENERATORS, "random state")
    check_position(state)
    generator = random.Generator(getattr(random, state["bit_generator"])(0))
    generator.bit_generator.state = state
    return generator


def check_position(state: dict[str, Any]) -> None:
    """Refuse a random state whose positions are out of range. NumPy does not check them."""
    check(type(state) is dict and type(state["state"]) is dict, "random state")
    position, buffered = state["state"].get("pos", 0), state.get("buffer_pos", 0)
    check(type(position) is int and 0 <= position <= 624, "random state")
    check(type(buffered) is int and 0 <= buffered <= 4, "random state")


def _assign_generator(target: Any, source: Any) -> None:
    target.bit_generator.state = source.bit_generator.state


def _legacy_generator(state: dict[str, Any]) -> Any:
    from numpy import random

    generator = random.RandomState(_generator(state).bit_generator)
    generator.set_state(state)
    return generator


def _sparse_parts(matrix: Any) -> Parts:
    entries = matrix.tocoo()
    if entries.ndim > 2 or max(entries.shape) > MAX_SPARSE_SIDE:
        raise NoForm
    coordinates = (entries.row, entries.col) if entries.ndim == 2 else (entries.col,)
    return [type(matrix).__name__, entries.shape, entries.data, coordinates]


def _sparse(name: str, shape: tuple[int, ...], data: Any, coordinates: tuple[Any, ...]) -> Any:
    from scipy import sparse

    check(SPARSE_CLASS.fullmatch(name), "sparse matrix")
    check(type(shape) is tuple and max(shape) <= MAX_SPARSE_SIDE, "shape")
    # This format checks its indices against the shape. The others trust them.
    entries = sparse.coo_array((data, coordinates), shape=shape)
    if name.startswith(("lil", "dia")):  # their memory does not follow the number of entries
        if name.startswith("lil"):
            size = shape[0]
        else:
            diagonals = min(entries.nnz, sum(shape))
            size = diagonals * shape[-1] // 10
        check(size <= MAX_SPARSE_SIDE // 10, "sparse matrix")
    return getattr(sparse, name)(entries)


def _assign_sparse(target: Any, source: Any) -> None:
    check(type(target) is type(source), "sparse matrix")
    vars(target).clear()
    vars(target).update(vars(source))


FORMS = [
    Form("numpy.ndarray", _array_parts, _array, _assign_array),
    Form("numpy.matrix", _array_parts, _matrix, _assign_array),
    Form("numpy.generic", _scalar_parts, lambda *parts: _array(*parts)[()], covers_subclasses=True),
    Form("numpy.dtype", _dtype_parts, _dtype, covers_subclasses=True),
    Form("numpy.Generator", lambda g: [g.bit_generator.state], _generator, _assign_generator),
    Form(
        "numpy.RandomState",
        lambda generator: [generator.get_state(legacy=False)],
        _legacy_generator,
        lambda target, source: target.set_state(source.get_state(legacy=False)),
    ),
    Form("scipy.sparray", _sparse_parts, _sparse, _assign_sparse, covers_subclasses=True),
    Form("scipy.spmatrix", _sparse_parts, _sparse, _assign_sparse, covers_subclasses=True),
]
