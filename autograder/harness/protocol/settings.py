"""Settings of Python and of libraries that a test may change for the code that it calls."""

import decimal
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple

Values = dict[str, Any]  # plain data, by the name of the setting


class Setting(NamedTuple):
    words: tuple[str, ...]  # code that changes it has one of these
    default: Any
    read: Callable[[], Any]
    write: Callable[[Any], Any]


def _decimal_rules() -> list[Any]:
    context = decimal.getcontext()
    return [context.prec, context.rounding]


def _set_decimal_rules(rules: list[Any]) -> None:
    context = decimal.getcontext()
    context.prec, context.rounding = rules


SETTINGS = {
    "recursion limit": Setting(
        words=("setrecursionlimit",),
        default=1000,
        read=sys.getrecursionlimit,
        write=sys.setrecursionlimit,
    ),
    "NumPy's errors": Setting(
        words=("errstate(", "seterr("),
        default={"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"},
        read=lambda: import_module("numpy").geterr(),
        write=lambda rules: import_module("numpy").seterr(**rules),
    ),
    "decimal numbers": Setting(
        words=("getcontext(", "setcontext(", "localcontext("),
        default=[28, decimal.ROUND_HALF_EVEN],
        read=_decimal_rules,
        write=_set_decimal_rules,
    ),
}


def read_settings(names: Iterable[str]) -> Values:
    return {name: SETTINGS[name].read() for name in names}


def changed_settings(names: Iterable[str]) -> Values:
    """Return those of these settings that differ from their defaults."""
    values = read_settings(names)
    return {name: value for name, value in values.items() if value != SETTINGS[name].default}


def write_settings(values: Values) -> Values:
    """Change some settings, and return their earlier values."""
    earlier = read_settings(values)
    for name, value in values.items():
        SETTINGS[name].write(value)
    return earlier
