"""The types whose values are copied from one process to the other."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from autograder.harness.protocol.forms import arrays, containers, frames, standard, tensors
from autograder.harness.protocol.forms.base import Container, Form

_ALL: list[Form | Container] = [
    *containers.CONTAINERS,
    *containers.FORMS,
    *standard.FORMS,
    *arrays.FORMS,
    *frames.FORMS,
    *tensors.FORMS,
]
BY_NAME = {form.name: form for form in _ALL}


class LookAlikeType(type):
    """The type of every class that only stands for one in the other process."""


def package_of(kind: Any) -> str:
    """The top-level package that defines a class or a function. A look-alike has none."""
    if issubclass(type(kind), LookAlikeType):
        return ""
    return str(kind.__module__).partition(".")[0]


def _find_form(kind: type) -> Form | Container | None:
    """The form of a type, or None. A student's subclass has none, since it may add methods."""
    package = package_of(kind)
    for base in kind.__mro__:
        if package_of(base) != package:
            continue
        form = BY_NAME.get(f"{package}.{base.__name__}")
        covers_subclasses = isinstance(form, Form) and form.covers_subclasses
        if form and (base is kind or covers_subclasses):
            return form
    return None


form_of: Callable[[type], Form | Container | None] = lru_cache(maxsize=256)(_find_form)
