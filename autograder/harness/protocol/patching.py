"""Replaces attributes for a while. Each side takes a check's patches off while the kit runs."""

import os
from builtins import delattr, reversed, setattr, vars  # a check may patch even these
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

ABSENT: Any = object()


class Patch(NamedTuple):
    owner: Any  # a module or a class
    name: str
    value: Any  # ABSENT if the owner has no such attribute of its own


def current_value(owner: Any, name: str) -> Any:
    return vars(owner).get(name, ABSENT)


@contextmanager
def swapped(patches: list[Patch]) -> Iterator[list[Patch]]:
    """Put these values in place for a while. The context's value is what they have replaced."""
    originals = [Patch(p.owner, p.name, current_value(p.owner, p.name)) for p in patches]
    try:
        for patch in patches:
            put(patch)
        yield originals
    finally:
        for patch in reversed(originals):
            put(patch)


def set_environment(variables: dict[str, str | None]) -> dict[str, str | None]:
    """Set or remove variables, and return their earlier values."""
    earlier = {name: os.environ.pop(name, None) for name in variables}
    os.environ.update({name: value for name, value in variables.items() if value is not None})
    return earlier


def put(patch: Patch) -> None:
    """Give an attribute its new value."""
    if patch.value is not ABSENT:
        setattr(patch.owner, patch.name, patch.value)
    elif patch.name in vars(patch.owner):
        delattr(patch.owner, patch.name)
