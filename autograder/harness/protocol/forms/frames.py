"""The forms of pandas's values. The library is imported only when such a value crosses."""

import re
from functools import cache
from importlib import import_module
from typing import Any

from autograder.harness.protocol.forms.base import Form, NoForm, Parts, check

DTYPE_NAME = re.compile(r"[A-Za-z]\w*(\[[\w\[\], /+:-]{1,80}\])?")


@cache
def _pandas() -> Any:
    return import_module("pandas")


def _is_a(value: Any, *kinds: type) -> bool:
    """Like isinstance, except that a proxy cannot pass for one of the kinds."""
    return issubclass(type(value), kinds)


def _values_of(column: Any) -> Any:
    """The values of a series or an index: a NumPy array, or one of pandas's own arrays."""
    is_extension = isinstance(column.dtype, _pandas().api.extensions.ExtensionDtype)
    return column.array if is_extension else column.to_numpy()


def _checked_values(values: Any) -> Any:
    kinds = import_module("numpy").ndarray, _pandas().api.extensions.ExtensionArray
    check(_is_a(values, *kinds) and values.ndim == 1, "column")
    return values.copy()  # pandas hands out read-only arrays


def _checked_index(index: Any) -> Any:
    check(_is_a(index, _pandas().Index), "index")
    return index


def _extension_parts(values: Any) -> Parts:
    if not DTYPE_NAME.fullmatch(str(values.dtype)):
        raise NoForm
    is_text = str(values.dtype) in ("str", "string")  # much quicker as a whole than one by one
    return [str(values.dtype), values.to_numpy(object).tolist() if is_text else list(values)]


def _extension(dtype: str, values: list[Any]) -> Any:
    check(DTYPE_NAME.fullmatch(dtype) and type(values) is list, "column")
    return _pandas().array(values, dtype=dtype)


def _categorical(codes: Any, categories: Any, is_ordered: bool) -> Any:
    codes, categories = _checked_values(codes), _checked_index(categories)
    return _pandas().Categorical.from_codes(codes, categories, is_ordered)


def _index_parts(index: Any) -> Parts:
    has_steps = isinstance(index, _pandas().DatetimeIndex | _pandas().TimedeltaIndex)
    return [_values_of(index), index.name, index.freqstr if has_steps else None]


def _index(values: Any, name: Any, frequency: str | None) -> Any:
    values = _checked_values(values)
    index = _pandas().Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=frequency) if frequency else index


def _range_index(numbers: range, name: Any) -> Any:
    check(type(numbers) is range, "index")
    return _pandas().RangeIndex(numbers, name=name)


def _series(values: Any, index: Any, name: Any) -> Any:
    values = _checked_values(values)
    return _pandas().Series(values, _checked_index(index), dtype=values.dtype, name=name)


def _frame_parts(frame: Any) -> Parts:
    return [frame.index, frame.columns, *(_values_of(column) for _, column in frame.items())]


def _column(values: Any, rows: Any) -> Any:
    values = _checked_values(values)
    # Given plain objects, pandas would guess another dtype. A series prevents that, but is slow.
    return _series(values, rows, None) if values.dtype == object else values


def _frame(index: Any, names: Any, *columns: Any) -> Any:
    rows = _pandas().RangeIndex(len(_checked_index(index)))
    numbered = {number: _column(values, rows) for number, values in enumerate(columns)}
    frame = _pandas().DataFrame(numbered, index=rows, copy=False)
    frame.index, frame.columns = index, _checked_index(names)
    return frame


def _assign(target: Any, source: Any) -> None:
    """Replace all that a frame or series holds. Its constructor is the only public way."""
    type(target).__init__(target, source)


def _timestamp(moment: Any, zone: Any) -> Any:
    stamp = _pandas().Timestamp(moment)
    return stamp.tz_localize("UTC").tz_convert(zone) if zone else stamp


FORMS = [
    Form("pandas.DataFrame", _frame_parts, _frame, _assign),
    Form("pandas.Series", lambda s: [_values_of(s), s.index, s.name], _series, _assign),
    Form("pandas.Index", _index_parts, _index, covers_subclasses=True),
    Form("pandas.RangeIndex", lambda i: [range(i.start, i.stop, i.step), i.name], _range_index),
    Form(
        "pandas.MultiIndex",
        lambda index: [index.get_level_values(level) for level in range(index.nlevels)],
        lambda *levels: _pandas().MultiIndex.from_arrays(list(map(_checked_index, levels))),
    ),
    Form("pandas.ExtensionArray", _extension_parts, _extension, covers_subclasses=True),
    Form("pandas.Categorical", lambda c: [c.codes, c.categories, bool(c.ordered)], _categorical),
    Form("pandas.Timestamp", lambda stamp: [stamp.to_datetime64(), stamp.tzinfo], _timestamp),
    Form("pandas.Timedelta", lambda t: [t.to_timedelta64()], lambda t: _pandas().Timedelta(t)),
    Form(
        "pandas.Period",
        lambda period: [period.ordinal, period.freqstr],
        lambda ordinal, frequency: _pandas().Period(ordinal=ordinal, freq=frequency),
    ),
    Form(
        "pandas.Interval",
        lambda interval: [interval.left, interval.right, interval.closed],
        lambda left, right, closed: _pandas().Interval(left, right, closed),
    ),
    Form("pandas.NAType", lambda _: [], lambda: _pandas().NA),
    Form("pandas.NaTType", lambda _: [], lambda: _pandas().NaT),
]
