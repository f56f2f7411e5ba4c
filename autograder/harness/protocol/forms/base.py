"""What a form is: the way to take one type of value apart and to build it again."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

Parts = list[Any]


class NoForm(Exception):
    """This value cannot be copied, although others of its type can."""


@dataclass(frozen=True)
class Form:
    """How values of one type cross. `build` gets untrusted parts, and must check what matters."""

    name: str  # the type's top-level package and its name, such as "numpy.ndarray"
    parts: Callable[[Any], Parts]
    build: Callable[..., Any]  # takes the parts as arguments
    assign: Callable[[Any, Any], None] | None = None  # makes a mutable value equal to another
    covers_subclasses: bool = False  # those of the same library


@dataclass(frozen=True)
class Container:
    """The form of a mutable collection. Its elements keep their identity."""

    kind: type
    parts: Callable[[Any], Parts]
    fill: Callable[[Any, Parts], None]

    @cached_property
    def name(self) -> str:
        return f"{self.kind.__module__}.{self.kind.__name__}"


def check(condition: object, what: str) -> None:
    """Raise ValueError unless the condition holds, for data that the kit would never send."""
    if not condition:
        raise ValueError(f"not a valid {what}")
