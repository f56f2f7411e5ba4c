"""The forms of lists, dictionaries, sets and their relatives."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

from autograder.harness.protocol.forms.base import Container, Form, Parts, check

MAX_COLLISIONS = 1000


def _as_keys(keys: Parts) -> Parts:
    """Return the keys, unless too many of them have the same hash.

    Such keys would take quadratic time, in a process that has no time limit.
    """
    if len(keys) > MAX_COLLISIONS:
        check(len(set(map(hash, keys))) >= len(keys) - MAX_COLLISIONS, "set of keys")
    return keys


def _mapping_parts(mapping: Any) -> Parts:
    return [*mapping, *mapping.values()]


def _pairs(parts: Parts) -> Iterable[tuple[Any, Any]]:
    half = len(parts) // 2
    return zip(_as_keys(parts[:half]), parts[half:], strict=True)


def _fill_list(target: list[Any], parts: Parts) -> None:
    target[:] = parts


def _fill_set(target: set[Any], parts: Parts) -> None:
    target.clear()
    target.update(_as_keys(parts))


def _fill_dict(target: dict[Any, Any], parts: Parts) -> None:
    target.clear()
    dict.update(target, _pairs(parts))  # Counter's own `update` would add the counts


def _fill_ordered(target: OrderedDict[Any, Any], parts: Parts) -> None:
    target.clear()
    target.update(_pairs(parts))


def _fill_default(target: defaultdict[Any, Any], parts: Parts) -> None:
    target.default_factory = parts[0]
    _fill_dict(target, parts[1:])


def _fill_deque(target: deque[Any], parts: Parts) -> None:
    deque.__init__(target, parts[1:], parts[0])


CONTAINERS = [
    Container(list, list, _fill_list),
    Container(set, list, _fill_set),
    Container(dict, _mapping_parts, _fill_dict),
    Container(Counter, _mapping_parts, _fill_dict),
    Container(OrderedDict, _mapping_parts, _fill_ordered),
    Container(defaultdict, lambda d: [d.default_factory, *_mapping_parts(d)], _fill_default),
    Container(deque, lambda queue: [queue.maxlen, *queue], _fill_deque),
    Container(
        SimpleNamespace,
        lambda namespace: _mapping_parts(vars(namespace)),
        lambda namespace, parts: _fill_dict(vars(namespace), parts),
    ),
]
FORMS = [
    Form("builtins.frozenset", list, lambda *items: frozenset(_as_keys(list(items)))),
    Form("builtins.dict_keys", list, lambda *keys: dict.fromkeys(_as_keys(list(keys))).keys()),
    Form("builtins.dict_values", list, lambda *values: dict(enumerate(values)).values()),
    Form(
        "builtins.dict_items",
        lambda items: _mapping_parts(dict(items)),
        lambda *parts: dict(_pairs(list(parts))).items(),
    ),
]
